"""Simulated bands, straight from the equations, with the faults of a real receiver."""

import functools
from dataclasses import dataclass

import numpy as np

from airsift.demo.band import clip
from airsift_dsp.signals import AUDIO_RATE_HZ

_CHANNEL_RATE_HZ = 500_000
_CLIPS = [f"{kind}-{n}" for kind in ("talk", "music") for n in (1, 2, 3)]
KINDS = ("stereo", "stereo", "loud", "mono", "tone", "silent")


@dataclass(frozen=True)
class OnAir:
    offset_hz: float
    snr_db: float
    """Against the noise alone, in 180 kHz."""
    kind: str = "stereo"
    """One of `KINDS`, or "spur"."""


def _multiplex_hz(kind, time_s, rng, clips):
    def programme():
        audio = clips[rng.integers(len(clips))]
        count = round(len(time_s) * AUDIO_RATE_HZ / _CHANNEL_RATE_HZ)
        piece = np.roll(audio, rng.integers(len(audio)))[:count]
        spectrum = np.fft.rfft(piece) * (
            1 + 2j * np.pi * 50e-6 * np.fft.rfftfreq(count, 1 / AUDIO_RATE_HZ)
        )
        spectrum[0] = 0
        return np.fft.irfft(spectrum, len(time_s)) * len(time_s) / count / 0.33

    pilot = 2 * np.pi * 19e3 * time_s + rng.uniform(0, 7)
    if kind == "spur":
        return 0 * time_s
    if kind == "mono":
        return np.clip(75e3 * programme(), -75e3, 75e3)
    if kind == "tone":
        return 75e3 * np.sin(2 * np.pi * rng.choice([50, 120, 400, 1000, 3000]) * time_s)
    audio = (programme() + 0.3 * programme() * np.sin(2 * pilot)) * (kind != "silent")
    scale = 32e3 / audio.std() if kind == "loud" else 68e3
    return np.clip(scale * audio, -68e3, 68e3) + 6750 * np.sin(pilot)


@functools.cache
def _clips():
    return [clip(name) for name in _CLIPS]


def channel_spectra(signals, seconds, rng):
    """Each signal's spectrum around its carrier, for a power of 1 at 0 dB."""
    time_s = np.arange(round(seconds * _CHANNEL_RATE_HZ)) / _CHANNEL_RATE_HZ
    spectra = []
    for signal in signals:
        frequency_hz = _multiplex_hz(signal.kind, time_s, rng, _clips())
        phase = 2 * np.pi * np.cumsum(frequency_hz) / _CHANNEL_RATE_HZ + rng.uniform(0, 7)
        spectra.append(np.fft.fft(np.exp(1j * phase), norm="forward") * 10 ** (signal.snr_db / 20))
    return spectra


def mix(signals, spectra, rate_hz, seconds, rng, *, shift_hz=0.0):
    """They are added as spectra, which costs one long FFT however many they are."""
    count = round(rate_hz * seconds)
    total = np.zeros(count, np.complex64)
    for signal, spectrum in zip(signals, spectra, strict=True):
        places = np.fft.fftfreq(len(spectrum), 1 / len(spectrum)).round().astype(int)
        total[(places + round((signal.offset_hz + shift_hz) * seconds)) % count] += spectrum
    noise = rng.standard_normal(2 * count, np.float32).view(np.complex64)
    return np.fft.ifft(total, norm="forward") + noise * np.float32(np.sqrt(rate_hz / 180e3 / 2))


def band(signals, rate_hz, seconds, rng, *, shift_hz=0.0, image_db=-35, dc_db=25):
    """cs16, with a DC spike and with the images of unequal I and Q."""
    spectra = channel_spectra(signals, seconds, rng)
    iq = mix(signals, spectra, rate_hz, seconds, rng, shift_hz=shift_hz)
    iq += np.complex64(10 ** (image_db / 20) * np.exp(1j * rng.uniform(0, 7))) * iq.conj()
    parts = (iq + np.complex64(10 ** (dc_db / 20))).view(np.float32).reshape(-1, 2)
    return np.rint(parts * (30_000 / np.abs(parts).max())).astype(np.int16)


def crowded(rng, rate_hz, count=25, snrs_db=(12, 52), spurs=4):
    """Stations on the 50 kHz raster, a third of them 200 kHz from the last, and spurs between."""
    reach = int((rate_hz / 2 - 150e3) // 50e3)
    steps = np.where(np.arange(count) % 3 == 2, 4, 6)
    free = np.flatnonzero(steps == 6)
    np.add.at(steps, rng.choice(free, 2 * reach - steps.sum()), 1)
    offsets_hz = 50e3 * (np.cumsum(steps) - reach)
    levels_db = rng.permutation(np.linspace(*snrs_db, count))
    signals = [OnAir(f, db, rng.choice(KINDS)) for f, db in zip(offsets_hz, levels_db, strict=True)]
    places = [f for f in 50e3 * np.arange(-reach, reach) if np.abs(offsets_hz - f).min() >= 200e3]
    return signals + [OnAir(f, rng.uniform(5, 40), "spur") for f in rng.choice(places, spurs)]
