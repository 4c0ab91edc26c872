"""Jingles, adverts and programmes for `benchmarks.sounds`. No second of a source is used twice,
except the music beds, and none is from the corpus's train split, on which the matcher was tuned.
"""

import csv
import itertools
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import soundfile

from airsift.archive.codecs import to_pcm
from airsift.training.recipe.corpus import seeded
from airsift_dsp.augment import channels, levels
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.signals import AUDIO_RATE_HZ as RATE

CNR_FOR_20_DB_SNR = 4.1
JINGLE_S, ADVERT_S = 3, 20
JINGLES_A_PIECE, ADVERTS_A_BED = 4, 5
PROGRAMME_S = 120


@dataclass
class Source:
    path: object
    group: str
    seconds: float
    used_s: float = 0

    @property
    def left_s(self):
        return self.seconds - self.used_s

    def take(self, seconds):
        start, self.used_s = self.used_s, self.used_s + seconds
        audio, _ = soundfile.read(
            self.path, int(seconds * RATE), int(start * RATE), dtype="float32"
        )
        return levels.at_level(audio, -23)


@dataclass
class Advert:
    clip: np.ndarray
    bed: np.ndarray
    voice: str


@dataclass
class Programme:
    """Items end to end, as one station airs them. `notes` has each item's start and label."""

    pieces: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    samples: int = 0

    def add(self, audio, label=None):
        self.notes.append((self.samples, len(audio), label))
        self.pieces.append(audio)
        self.samples += len(audio)


def read_sources(corpus, extra, more):
    """Talk and everything else, each shuffled."""
    talk, other = [], []
    for listing, folder in (
        (corpus / "manifest.csv", corpus),
        (corpus / "extra.csv", extra),
        (more / "listing.csv", more),
    ):
        with listing.open(encoding="utf-8", newline="") as file:
            groups = {row["file"]: row["group"] for row in csv.DictReader(file)}
        for name, group in sorted(groups.items()):
            if folder == more or not name.startswith("train/"):
                source = Source(folder / name, group, soundfile.info(folder / name).duration)
                (talk if "/speech/" in name or "okapi" in name else other).append(source)
    for sources in (talk, other):
        seeded("order").shuffle(sources)
    return talk, other


def make_sounds(talk, other, count):
    """Three in five are jingles. Music may loop, so a piece that gives a sound leaves `other`."""
    rng = seeded("sounds")
    music = (s for s in list(other) if s.path.parent.name == "music" and 20 <= s.seconds <= 32)
    jingles, adverts = [], []
    while len(jingles) < count * 3 // 5:
        other.remove(piece := next(music))
        piece.take(2)  # often a fade
        jingles += [piece.take(4.5)[: JINGLE_S * RATE] for _ in range(JINGLES_A_PIECE)]
    del jingles[count * 3 // 5 :]
    for source in itertools.islice((s for s in talk if s.seconds >= 22), count - len(jingles)):
        if len(adverts) % ADVERTS_A_BED == 0:
            other.remove(piece := next(music))
            tune = piece.take(ADVERT_S)
        # The last advert on each bed is a voice alone.
        is_dry = len(adverts) % ADVERTS_A_BED == ADVERTS_A_BED - 1
        bed = tune * np.float32(0 if is_dry else levels.amplitude(rng.uniform(-15, -5)))
        adverts.append(Advert(source.take(ADVERT_S) + bed, bed, source.group))
    return jingles, adverts


def unrelated_items(talk, other, adverts):
    """All that is left of the sources, with labels. The adverts' own speakers get their beds."""
    by_voice = defaultdict(list)
    for source in talk:
        by_voice[source.group].append(source)
    voices = {advert.voice for advert in adverts}
    for advert in adverts:
        for sources, label in (
            (by_voice[advert.voice], "same voice, same bed"),
            (talk, "same bed"),
        ):
            source = next((s for s in sources if s.left_s >= ADVERT_S), None)
            if source and advert.bed.any():
                yield source.take(ADVERT_S) + advert.bed, label
    rest = [(s, "same voice" if s.group in voices else "other talk") for s in talk]
    rest += [(source, "music and noise") for source in other]
    seeded("rest").shuffle(rest)
    for source, label in rest:
        while source.left_s > 1:
            yield source.take(min(source.left_s, 60)), label


def programmes(items):
    programme = Programme()
    for item in items:
        programme.add(*item)
        if programme.samples >= PROGRAMME_S * RATE:
            yield programme
            programme = Programme()
    if programme.samples:
        yield programme


def process(audio, rng):
    """Each station has a multiband compressor and an equaliser of its own."""
    uniform = rng.uniform
    audio = levels.broadcast(
        audio, ratio=uniform(1.5, 8), depth_db=uniform(4, 20), release_s=uniform(0.05, 0.6)
    )
    return channels.equalise(audio, rng, spread_db=2, tilt_db=uniform(-1.5, 1))


def on_air(pieces, path, cnr_db=CNR_FOR_20_DB_SNR):
    """Through a station of its own and weak FM. That is most of the work, so `path` keeps it."""
    if not path.exists():
        rng = seeded(path.name)
        audio = process(np.concatenate(pieces), rng)
        np.save(path, to_pcm(over_the_air(audio, rng, cnr_db=cnr_db)))
    return np.load(path).astype(np.float32) / np.float32(32768)


def audio_snr_db(programme):
    audio = process(np.concatenate(programme.pieces)[: 30 * RATE], seeded(programme.samples))
    clean, weak = (over_the_air(audio, seeded(0), cnr_db=db) for db in (60, CNR_FOR_20_DB_SNR))
    gain = clean @ weak / (clean @ clean)
    return 20 * np.log10(levels.rms(gain * clean) / levels.rms(weak - gain * clean))
