"""All the speech of some sifted inputs, joined into one audio file."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

from airsift.archive import durable, layout
from airsift.archive.codecs import check_length, read_audio, write_audio
from airsift.archive.layout import AudioFormat
from airsift.archive.publish import sha256_of
from airsift.archive.storage import fingerprint
from airsift.errors import InputError
from airsift.offline.receipts import Receipt
from airsift.user_files import check_folder_of, check_free


class SpeechFile:
    """Refuses a bad name at once, before the work. It replaces only a file that it wrote."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path, self._root = path, root
        self._mark = layout.own_folder(root) / "sifted" / f"{fingerprint(path)}.sha256"
        if (kind := path.suffix.lower()[1:]) not in get_args(AudioFormat):
            raise InputError(f"cannot write {path}. End its name in .flac, .wav or .opus")
        self._codec = cast("AudioFormat", kind)
        if path.parent.resolve() != root.resolve():
            check_folder_of(path)
        if not self._is_ours():
            check_free(path)

    def write(self, receipts: Sequence[Receipt]) -> None:
        check_length(self._codec, sum(receipt.kept_s for receipt in receipts))
        recordings = [path for receipt in receipts for path in receipt.audio_files(self._root)]
        recordings = [path for path in recordings if path.exists()]  # less what was weeded out
        part = self.path.with_name(f".{self._mark.stem}.part")
        try:
            write_audio(part, self._codec, (pcm for path in recordings for pcm in read_audio(path)))
            durable.sync(part)
            with self._mark.open("a") as marks:
                print(sha256_of(part), file=marks)
            part.replace(self.path)
        except PermissionError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        finally:
            part.unlink(missing_ok=True)

    def _is_ours(self) -> bool:
        both_exist = self._mark.exists() and self.path.is_file()
        return both_exist and sha256_of(self.path) in self._mark.read_text()
