"""Training examples, mixed afresh from the pool in the mel domain."""

from dataclasses import dataclass

import numpy as np
import scipy.ndimage
from numpy.random import Generator

from airsift.training.recipe.corpus import Kind
from airsift.training.recipe.marks import MUSIC, NARROW, NOISE, SPEECH, TALK, UNCLEAR, Marks
from airsift.training.recipe.pool import AMBIENCE, CROWD, HISS, PROGRAMME, SONG, Pool
from airsift_dsp.augment import spectra
from airsift_dsp.speech.frames import HOP_RATE_HZ
from airsift_dsp.speech.spectrogram import BANDS, Mel

_NARROW_BELOW_HZ = 3800
_UNCLEAR_WITHIN_DB = 24


@dataclass(slots=True)
class Scene:
    mel: Mel
    marks: Marks


class Mixer:
    """Every part has a mean power of 1 until it is turned down."""

    def __init__(self, pool: Pool, rng: Generator) -> None:
        self._pool, self._rng = pool, rng

    def __call__(self, hops: int) -> Scene:
        draw = self._rng.random()
        if draw < 0.12:
            return self._cut(PROGRAMME, hops)
        if draw < 0.16:
            scene = self._talk_over_song(hops)
        elif draw < 0.16 + 0.012 * hops / HOP_RATE_HZ:
            scene = self._change(self._item(hops), self._item(hops))
        else:
            scene = self._item(hops)
        return self._transmit(scene)

    def _item(self, hops: int) -> Scene:
        return self._talk(hops) if self._rng.random() < 0.49 else self._garbage(hops)

    def _talk(self, hops: int) -> Scene:
        draw, uniform = self._rng.random(), self._rng.uniform
        if draw < 0.02:
            return self._cut(Kind.SPEECH_OVER_MUSIC, hops)
        talk = self._cut(Kind.SPEECH, hops)
        while self._rng.random() < 0.13:
            talk = self._add(talk, self._cut(Kind.SPEECH, hops), uniform(0, 12))
        if draw < 0.37:
            down_db = uniform(2, 12) if self._rng.random() < 0.4 else uniform(5, 26)
            talk = self._add(talk, self._cut(Kind.MUSIC, hops), down_db)
        if 0.34 < draw < 0.64:
            talk = self._add(talk, self._noise(hops), uniform(0, 23))
        elif draw > 0.88:  # a room's own tone is no layer
            talk.mel = self._add(talk, self._noise(hops), uniform(28, 45)).mel
        return talk

    def _garbage(self, hops: int) -> Scene:
        draw, uniform = self._rng.random(), self._rng.uniform
        if draw < 0.015:
            return self._dead_air(hops)
        if draw < 0.15:
            return self._noise(hops)
        if draw < 0.38:
            scene = self._cut(Kind.A_CAPPELLA if self._rng.random() < 0.6 else SONG, hops)
            if self._rng.random() < 0.3:  # else any voice that stands above music would be talk
                scene = self._add(scene, self._cut(Kind.MUSIC, hops), uniform(0, 22))
        else:
            scene = self._cut(Kind.MUSIC, hops)
            if self._rng.random() < 0.06:
                scene = self._add(scene, self._cut(Kind.MUSIC, hops), uniform(0, 20))
        if self._rng.random() < 0.08:
            scene = self._add(scene, self._noise(hops), uniform(8, 28))
            scene.marks |= UNCLEAR
        return scene

    def _noise(self, hops: int) -> Scene:
        rng = self._rng
        holds = rng.choice([Kind.NOISE, AMBIENCE, CROWD, HISS], p=[0.52, 0.3, 0.15, 0.03])
        scene = self._cut(holds, hops)
        return (
            self._add(scene, self._noise(hops), rng.uniform(0, 12))
            if rng.random() < 0.25
            else scene
        )

    def _dead_air(self, hops: int) -> Scene:
        """Silence is only silence beside something louder; alone, it is noise to the network."""
        scene = self._cut(HISS if self._rng.random() < 0.5 else Kind.NOISE, hops)
        scene.mel *= spectra.power(-self._rng.uniform(40, 70)) * (self._rng.random() < 0.7)
        scene.marks[:] = 0
        return scene

    def _change(self, first: Scene, second: Scene) -> Scene:
        """A cut, a cross-fade or a gap."""
        hops, rng = len(first.mel), self._rng
        at = rng.uniform(0.1, 0.9) * hops
        gap = rng.uniform(-1, 2.5) * HOP_RATE_HZ * (rng.random() < 0.4)
        first = _fade(first, self._ramp(at - gap / 2 - np.arange(hops)))
        second = _fade(second, self._ramp(np.arange(hops) - at - gap / 2))
        return self._add(first, second, rng.normal(0, 4))

    def _talk_over_song(self, hops: int) -> Scene:
        """A presenter comes in over a song, which ducks; or leaves, and it comes up."""
        rng = self._rng
        after = (np.arange(hops) - rng.uniform(0.15, 0.85) * hops) * rng.choice([-1, 1])
        music = self._cut(Kind.MUSIC, hops)
        ducked = self._ramp(after + rng.uniform(0, 1) * HOP_RATE_HZ)
        music.mel *= (spectra.power(-rng.uniform(5, 22)) ** ducked)[:, None]
        return self._add(music, _fade(self._cut(Kind.SPEECH, hops), np.float32(1) * (after > 0)), 0)

    def _ramp(self, hops_after: np.ndarray) -> Mel:
        width = 1 if self._rng.random() < 0.5 else self._rng.uniform(0.2, 2) * HOP_RATE_HZ
        return np.asarray(np.clip(0.5 + hops_after / width, 0, 1), np.float32)

    def _transmit(self, scene: Scene) -> Scene:
        rng, uniform, mel = self._rng, self._rng.uniform, scene.mel
        if rng.random() < 0.06:
            mel = spectra.denoise(mel, uniform(0.3, 3))
            scene.marks |= UNCLEAR
        if rng.random() < 0.15:
            mel = spectra.ride(mel, rng, spread_db=uniform(1, 5))
        if rng.random() < 0.35:
            mel = spectra.compress(
                mel,
                ratio=uniform(1.5, 8),
                depth_db=uniform(0, 20),
                release_s=uniform(0.06, 0.8),
                linked=rng.random() < 0.4,
            )
        if rng.random() < 0.35:
            low_hz = np.exp(uniform(np.log(50), np.log(450)))
            high_hz = uniform(2500, 7000) if rng.random() < 0.45 else 20_000
            mel = spectra.band_limit(mel, low_hz, high_hz, order=uniform(3, 12))
            scene.marks |= NARROW * (high_hz < _NARROW_BELOW_HZ)
        if rng.random() < 0.25:
            start = rng.integers(BANDS)
            mel[:, start : start + rng.integers(2, 14)] *= spectra.power(-uniform(8, 30))
        if rng.random() < 0.3:
            down_db = uniform(8, 55)
            hiss = self._cut(HISS, len(mel)).mel * (mel.mean() * spectra.power(-down_db))
            mel = spectra.add(mel, hiss, rng)
            scene.marks |= UNCLEAR * (down_db < _UNCLEAR_WITHIN_DB)
        return Scene(mel, scene.marks)

    def _cut(self, holds: str, hops: int) -> Scene:
        """From anywhere in the pool, at another tempo, pitch and tone."""
        rng, reels = self._rng, self._pool[holds]
        reel = reels[rng.integers(len(reels))]
        tempo = np.exp(rng.uniform(-0.16, 0.16)) if rng.random() < 0.4 else 1
        # Presenters leave no gaps, and neither do editors.
        spare = int(hops * rng.uniform(0.1, 0.45)) * (holds == Kind.SPEECH and rng.random() < 0.15)
        rows = (np.arange(hops + spare) * tempo).astype(int)
        rows += rng.integers(len(reel.marks) - rows[-1])
        mel = np.square(reel.magnitude[rows], dtype=np.float32)
        if spare:
            loudness = scipy.ndimage.maximum_filter1d(mel.sum(axis=1), 7)
            kept = np.sort(np.argsort(loudness, kind="stable")[spare:])
            mel, rows = mel[kept], rows[kept]
        if rng.random() < 0.3:
            mel = spectra.transpose(mel, np.exp(rng.uniform(-0.14, 0.14)))
        if rng.random() < 0.8:
            mel = spectra.equalise(
                mel, rng, spread_db=rng.uniform(0, 6), tilt_db=rng.normal(0, 1.6)
            )
        return Scene(mel / (mel.mean() + np.float32(1e-6)), reel.marks[rows])

    def _add(self, front: Scene, back: Scene, down_db: float) -> Scene:
        mel = spectra.add(front.mel, back.mel * spectra.power(-down_db), self._rng)
        narrow = front.marks & NARROW | back.marks & NARROW * (back.marks & SPEECH > 0)
        marks = (front.marks | back.marks) & (TALK | SPEECH | MUSIC | NOISE | UNCLEAR) | narrow
        return Scene(mel, marks.astype(np.uint8))


def _fade(scene: Scene, gain: Mel) -> Scene:
    return Scene(scene.mel * np.square(gain)[:, None], scene.marks * (gain > 0.1))
