"""One recording, into the bucket: its audio first and its sidecar last, once and whole."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from airsift.archive import durable, layout
from airsift.archive.codecs import Pcm, read_audio, stored_rate_hz, write_audio
from airsift.archive.publish import sha256_of
from airsift.archive.sidecar import Sidecar, read_sidecar
from airsift.config.upload import UploadConfig
from airsift.fleet import wire
from airsift.fleet.access import RefusedError, StoreError
from airsift.fleet.bucket import Bucket
from airsift.fleet.ledger import Ledger, Transfer
from airsift.fleet.outbox import Parcel

PART_BYTES = 5 * 2**20  # the least that S3 allows, and the most that a broken link costs


class Shipper:
    """`pause` is called between the steps of long work. It may raise, and the work resumes."""

    def __init__(
        self, config: UploadConfig, bucket: Bucket, ledger: Ledger, pause: Callable[[], None]
    ) -> None:
        self._config, self._bucket, self._ledger, self._pause = config, bucket, ledger, pause

    def __call__(self, parcel: Parcel) -> str:
        """Returns the sidecar's key. Raises ValueError if the recording is not fit to send."""
        local = read_sidecar(parcel.sidecar)
        if not local or local.station != parcel.place.station:
            parcel.sidecar.stat()  # one that has just been deleted is no fault
            raise ValueError("its sidecar is damaged, or is another station's")
        wire.central_name(self._config.box, local.station)
        key, remote = self._find_key(local)
        if remote:
            sidecar = wire.with_audio_of(remote, local)
        else:
            audio, sidecar = self._prepare(parcel.sidecar.with_suffix(f".{local.codec}"), local)
            self._put_audio(wire.audio_key(key, sidecar.codec), audio, sidecar)
        if sidecar != remote:
            self._bucket.put(key, sidecar.encode(), ContentType="application/json")
        self._discard_copies()
        return key

    def _find_key(self, local: Sidecar) -> tuple[str, Sidecar | None]:
        """A free key, or the one that this recording has already. Another's is never taken."""
        start = local.start.timestamp()
        for stem in layout.stems(local.station, start):
            key = wire.sidecar_key(self._config.box, local.station, layout.day_of(start), stem)
            if (data := self._bucket.get(key, wire.MAX_MESSAGE_BYTES)) is None:
                break
            try:
                remote = wire.decode(data, Sidecar)
            except ValueError:
                raise ValueError("the bucket holds something else under its name") from None
            if remote.id == local.id:
                return key, remote
        return key, None

    def _prepare(self, audio: Path, local: Sidecar) -> tuple[Path, Sidecar]:
        if sha256_of(audio) != local.sha256:
            raise ValueError("its audio has been changed or damaged")
        if self._config.format != "opus" or local.codec == "opus":
            return audio, local

        def blocks() -> Iterator[Pcm]:
            for block in read_audio(audio):
                self._pause()
                yield block

        copy = self._ledger.folder / f"{local.sha256}.copy"  # it stays while the link is down
        if not copy.exists():
            self._discard_copies()
            write_audio(part := copy.with_name("part.copy"), "opus", blocks())
            durable.sync(part)
            part.rename(copy)
        return copy, msgspec.structs.replace(
            local,
            codec="opus",
            sample_rate=stored_rate_hz("opus"),
            size_bytes=copy.stat().st_size,
            sha256=sha256_of(copy),
        )

    def _discard_copies(self) -> None:
        for copy in self._ledger.folder.glob("*.copy"):
            copy.unlink()

    def _put_audio(self, key: str, audio: Path, sidecar: Sidecar) -> None:
        transfer = self._ledger.transfer()
        if transfer and (transfer.key, transfer.sha256) == (key, sidecar.sha256):
            if self._bucket.metadata(key).get("sha256") == sidecar.sha256:
                return  # it had arrived when the link broke
        else:
            if transfer and transfer.upload:
                self._bucket.abandon_parts(transfer.key, transfer.upload)
            self._ledger.note_transfer(transfer := Transfer(key=key, sha256=sidecar.sha256))
        headers = {
            "ContentType": layout.MEDIA_TYPES[sidecar.codec],
            "Metadata": {"sha256": sidecar.sha256},
        }
        if sidecar.size_bytes <= PART_BYTES:
            self._bucket.put(key, audio.read_bytes(), **headers)
            return
        if not transfer.upload:
            transfer.upload = self._bucket.begin_parts(key, **headers)
            self._ledger.note_transfer(transfer)
        try:
            self._put_parts(audio, transfer, transfer.upload)
        except RefusedError as error:
            if error.code not in ("NoSuchUpload", "InvalidPart"):
                raise
            with suppress(StoreError):
                self._bucket.abandon_parts(key, transfer.upload)
            self._ledger.note_transfer(Transfer(key=key, sha256=sidecar.sha256))
            raise StoreError("the store has dropped an unfinished upload") from None
        self._ledger.note_transfer(Transfer(key=key, sha256=sidecar.sha256))

    def _put_parts(self, audio: Path, transfer: Transfer, upload: str) -> None:
        with audio.open("rb") as file:
            file.seek(len(transfer.tags) * PART_BYTES)
            while data := file.read(PART_BYTES):
                number = len(transfer.tags) + 1
                transfer.tags.append(self._bucket.put_part(transfer.key, upload, number, data))
                self._ledger.note_transfer(transfer)
                self._pause()
        self._bucket.join_parts(transfer.key, upload, transfer.tags)
