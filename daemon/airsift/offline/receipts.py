"""What each input has put into an archive, so that it goes in exactly once.

A receipt is written before anything is moved, and marked whole afterwards. Whatever a receipt
lists can be taken out again: after a crash, or when its input is sifted anew.
"""

import re
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from airsift.archive import durable, layout, notes, timeline
from airsift.archive.publish import sha256_of
from airsift.archive.sidecar import read_sidecar
from airsift.archive.storage import fingerprint
from airsift.errors import InputError
from airsift.label_files import Region, format_labels
from airsift.offline.staging import Method, Opening, Staged

FORMAT = 1
_SCORER_LINE = re.compile(rb'^\["model"', re.MULTILINE)


class Lines(msgspec.Struct, frozen=True):
    """An input's part of one day's timeline, which was appended in one piece."""

    day: str
    size_bytes: int
    crc: int


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    """The file's name without its suffix, made unique in the archive."""
    stamp: tuple[int, int]
    """The file's size, and its modification time in nanoseconds."""
    method: Method
    opening: Opening
    duration_s: float
    speech: list[tuple[float, float]]
    kept_s: float = 0.0
    recordings: dict[str, str] = {}
    """The id of each, by its path below the station's folder, in order of time."""
    lines: list[Lines] = []
    whole: bool = False

    def audio_files(self, root: Path) -> list[Path]:
        return [layout.station_folder(root, self.method.station) / name for name in self.recordings]

    def stands(self, root: Path) -> bool:
        """It went in whole, and the user has not deleted all of it since."""
        timelines = (timeline.path_of(root, self.method.station, each.day) for each in self.lines)
        return self.whole and any(path.exists() for path in timelines)

    def label_file(self, root: Path) -> Path:
        name = f"{layout.folder_name(self.name)}.txt"
        return layout.station_folder(root, self.method.station) / name

    def labels(self) -> bytes:
        return format_labels(Region(*stretch, "speech") for stretch in self.speech).encode()


class Ledger:
    """For the one process that holds the archive's claim."""

    def __init__(self, root: Path) -> None:
        self.root, self._folder = root, layout.own_folder(root) / "sifted"
        durable.make_folder(root, self._folder)
        self.receipts = {path.stem: _read(path) for path in self._folder.glob("*.receipt")}

    def get(self, source: Path) -> Receipt | None:
        return self.receipts.get(fingerprint(source))

    def enter(self, source: Path, receipt: Receipt, staged: Staged) -> None:
        """Moves the staged output in. It replaces any that was made from the same audio."""
        if (earlier := self.get(source)) and (staged.continues or not earlier.whole):
            self._write(source, msgspec.structs.replace(earlier, whole=False))
            self._take_out(earlier)
        station = receipt.method.station
        days = {
            day: timeline.read_day(staged.root, station, day)[1:]  # without the header
            for day in layout.days(staged.root, station)
        }
        moves, recordings, kept_s = self._place(staged.root, station)
        encoded = {day: msgspec.json.Encoder().encode_lines(days[day]) for day in days}
        lines = [Lines(day, len(data), zlib.crc32(data)) for day, data in encoded.items()]
        receipt = msgspec.structs.replace(
            receipt, kept_s=kept_s, recordings=recordings, lines=lines
        )
        self._write(source, receipt)
        paths = [timeline.append(self.root, station, day, days[day]) for day in days]
        for old, new in moves:
            old.rename(new)
        for path in paths:
            durable.sync(path)
            durable.sync(path.parent)
        self._write(source, msgspec.structs.replace(receipt, whole=True))

    def _place(
        self, staged: Path, station: str
    ) -> tuple[list[tuple[Path, Path]], dict[str, str], float]:
        """Finds each recording a free name. Its audio moves before its sidecar does."""
        moves, recordings, kept_s = [], dict[str, str](), 0.0
        for beside in sorted(layout.station_folder(staged, station).glob("*/*.json")):
            sidecar = read_sidecar(beside)
            assert sidecar, "the job wrote it"
            folder = layout.day_folder(self.root, station, beside.parent.name)
            suffixes = (f".{sidecar.codec}", ".json")
            stem = next(
                stem
                for stem in layout.stems(station, sidecar.start.timestamp())
                if not any((folder / (stem + suffix)).exists() for suffix in suffixes)
            )
            moves += [(beside.with_suffix(suffix), folder / (stem + suffix)) for suffix in suffixes]
            recordings[f"{folder.name}/{stem}.{sidecar.codec}"] = sidecar.id
            kept_s += sidecar.duration_s
        return moves, recordings, kept_s

    def _take_out(self, receipt: Receipt) -> None:
        """Spares what the user has starred, noted or edited, and their labels in the timeline."""
        folders = set()
        for audio, id_ in zip(
            receipt.audio_files(self.root), receipt.recordings.values(), strict=True
        ):
            folders.add(audio.parent)
            _remove_recording(audio, id_)
        for lines in receipt.lines:
            path = timeline.path_of(self.root, receipt.method.station, lines.day)
            folders.add(path.parent)
            with suppress(FileNotFoundError):
                _remove_lines(path, lines)
        with suppress(FileNotFoundError):
            if receipt.label_file(self.root).read_bytes() == receipt.labels():
                receipt.label_file(self.root).unlink()
        for folder in [*folders, layout.station_folder(self.root, receipt.method.station)]:
            with suppress(OSError):  # unless it is empty
                folder.rmdir()

    def _write(self, source: Path, receipt: Receipt) -> None:
        key = fingerprint(source)
        durable.replace(self._folder / f"{key}.receipt", msgspec.json.encode(receipt))
        self.receipts[key] = receipt


def _read(path: Path) -> Receipt:
    try:
        receipt = msgspec.json.decode(path.read_bytes(), type=Receipt)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it to sift its file again") from None
    if receipt.format > FORMAT:
        raise InputError(f"{path} is from a newer airsift. Upgrade")
    return receipt


def _remove_recording(audio: Path, id_: str) -> None:
    sidecar = read_sidecar(beside := audio.with_suffix(".json"))
    if sidecar and (sidecar.id != id_ or notes.read_note(audio) != notes.Note()):
        return
    with suppress(FileNotFoundError):
        if sidecar and sha256_of(audio) != sidecar.sha256:
            return
    for path in (beside, audio, audio.with_suffix(notes.SUFFIX)):
        path.unlink(missing_ok=True)


def _remove_lines(path: Path, lines: Lines) -> None:
    data = path.read_bytes()
    for match in _SCORER_LINE.finditer(data):
        start, end = match.start(), match.start() + lines.size_bytes
        if zlib.crc32(data[start:end]) == lines.crc:
            data = data[:start] + data[end:]
            durable.replace(path, data, temporary=path.with_name(".timeline.part"))
            break
    if data.count(b"\n") <= 1:  # only the header
        path.unlink()
