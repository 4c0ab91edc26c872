"""Labelled recordings, and random excerpts of them.

A corpus folder holds `SPLIT/LABEL/SOURCE-ID.ogg` (or `.flac`) at 22.05 kHz, mono. A listing is a
CSV file with the columns `file`, `seconds`, `group` (a speaker or an artist) and maybe `detail`.
"""

import csv
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
import soundfile

from airsift_dsp.augment.levels import at_level
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

LEVEL_DBFS = -23.0
"""Of every excerpt."""

_VOICES_ALONE = re.compile("acapella|folk_nhs")
_UNKNOWN_BACKGROUND = re.compile("excited_(?!ased|emodb|hedgewars|nemo|ravdess)|reportaje|_news")
# Radio is mostly spontaneous talk, and rap is the music most like it. Acted shouts are rarer.
_EMPHASIS = {
    "excited_": 0.6,
    "phone_|urdu_|interviews|_news|radio_|podcast|nypl_|marg_|ami$|emilia|reportaje": 1.8,
    "adverts|voxceleb": 1.8,
    "^rap_|rapstems|kanye|_latin": 1.5,
    "esc10|moodist": 2.0,
}


class Kind(StrEnum):
    SPEECH = "speech"
    SPEECH_OVER_MUSIC = "speech_over_music"
    MUSIC = "music"
    A_CAPPELLA = "a_cappella"
    NOISE = "noise"

    @property
    def is_speech(self) -> bool:
        return self in (Kind.SPEECH, Kind.SPEECH_OVER_MUSIC)


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    kind: Kind
    source: str
    group: str
    seconds: float
    detail: str = ""
    start_s: float = 0.0
    """Where the recording begins in its file."""

    def read(self, start: int, samples: int) -> Audio:
        """Fewer samples where the recording ends."""
        samples = min(samples, int(self.seconds * AUDIO_RATE_HZ) - start)
        start += int(self.start_s * AUDIO_RATE_HZ)
        return np.asarray(soundfile.read(self.path, samples, start, dtype="float32")[0])


def read_corpus(corpus: Path, extra: Path | None, split: str) -> list[Recording]:
    """One split of the corpus, with its extra part if that has been cut."""
    recordings = read_listing(corpus / "manifest.csv", corpus, split)
    return recordings + (read_listing(corpus / "extra.csv", extra, split) if extra else [])


def read_listing(listing: Path, folder: Path, split: str) -> list[Recording]:
    recordings = []
    with listing.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            name, detail = Path(row["file"]), row.get("detail", "")
            if name.parts[0] == split:
                source = name.stem.rpartition("-")[0]
                kind = Kind.A_CAPPELLA if _VOICES_ALONE.search(source) else Kind(name.parent.name)
                seconds = float(row["seconds"])
                recordings.append(
                    Recording(folder / name, kind, source, row["group"], seconds, detail)
                )
    return sorted(recordings, key=lambda recording: recording.path.name)


def read_radio_news(extra: Path) -> list[Recording]:
    """The talk between the jingles of the unlabelled bulletins, as labelled by an earlier model."""
    with Path(__file__).with_name("radio_news.csv").open(encoding="utf-8", newline="") as file:
        return [
            Recording(
                extra / row["file"],
                Kind.SPEECH,
                source="radio_okapi",
                group=row["file"],
                seconds=float(row["seconds"]),
                start_s=float(row["start_s"]),
            )
            for row in csv.DictReader(file)
        ]


def seeded(*names: object) -> np.random.Generator:
    """A generator that depends on `names` alone, whatever else has been drawn."""
    return np.random.default_rng([zlib.crc32(str(name).encode()) for name in names])


class Shelf:
    """The recordings of one kind from one source."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings
        self.kind, self.source = recordings[0].kind, recordings[0].source
        seconds = np.array([recording.seconds for recording in recordings])
        self.minutes = float(seconds.sum() / 60)
        self.unknown_background = bool(_UNKNOWN_BACKGROUND.search(self.source))
        self._shares = seconds / seconds.sum()
        # Variety counts for more than length: an hour of one voice teaches little.
        groups = len({recording.group for recording in recordings})
        self.weight = float(min(self.minutes, 8 + 4 * groups) ** 0.6)
        for sources, emphasis in _EMPHASIS.items():
            if re.search(sources, self.source):
                self.weight *= emphasis

    def excerpt(self, rng: np.random.Generator, samples: int) -> Audio:
        """From a random place, going on with other recordings where one ends."""
        pieces = []
        while samples > 0:
            recording = self.recordings[rng.choice(len(self.recordings), p=self._shares)]
            spare = int(recording.seconds * AUDIO_RATE_HZ) - samples
            piece = recording.read(int(rng.integers(max(1, spare))), samples)
            pieces.append(at_level(piece, LEVEL_DBFS))
            samples -= len(piece)
        return np.concatenate(pieces)


class Library:
    def __init__(self, recordings: Iterable[Recording]) -> None:
        shelved = defaultdict(list)
        for recording in recordings:
            shelved[recording.kind, recording.source].append(recording)
        self.shelves = [Shelf(shelved[key]) for key in sorted(shelved)]

    def excerpt(self, kind: Kind, rng: np.random.Generator, samples: int) -> Audio:
        """From one source, drawn by weight."""
        shelves = [shelf for shelf in self.shelves if shelf.kind == kind]
        weights = np.array([shelf.weight for shelf in shelves])
        shelf: Shelf = shelves[rng.choice(len(shelves), p=weights / weights.sum())]
        return shelf.excerpt(rng, samples)
