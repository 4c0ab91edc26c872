"""The library, loaded for matching."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from airsift.sounds.fingerprints import load_fingerprint
from airsift.sounds.library import Sound
from airsift_dsp.signals import CHUNK_SAMPLES
from airsift_dsp.sounds.catalogue import Catalogue
from airsift_dsp.sounds.fingerprint import Fingerprint, fingerprint
from airsift_dsp.sounds.matcher import Matcher

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class KnownSounds:
    catalogue: Catalogue
    """One for all stations, so it may hold clips that `sounds` does not."""
    sounds: Mapping[Fingerprint, Sound]

    def for_station(self, station: str) -> "KnownSounds | None":
        sounds = {clip: sound for clip, sound in self.sounds.items() if sound.is_for(station)}
        return KnownSounds(self.catalogue, sounds) if sounds else None

    def matcher(self) -> Matcher:
        return Matcher(self.catalogue, self.sounds)


def load_sounds(root: Path, sounds: list[Sound], before: KnownSounds | None = None) -> KnownSounds:
    """Takes over the fingerprints of `before`, so that a match under way carries on."""
    clips = {sound.id: clip for clip, sound in before.sounds.items()} if before else {}
    loaded = {}
    for sound in sounds:
        try:
            loaded[clips.get(sound.id) or load_fingerprint(root, sound)] = sound
        except OSError as error:
            log.warning("The sound '%s' is left out: %s. Add it again", sound.name, error.strerror)
    return KnownSounds(Catalogue(list(loaded)), loaded)


def load_kernels() -> None:
    """The first match compiles them, which takes seconds that a receiver's thread does not have."""
    noise = np.random.default_rng(0).standard_normal(CHUNK_SAMPLES, np.float32)
    Matcher(Catalogue([fingerprint(noise)]))(noise)
