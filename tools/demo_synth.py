"""A small studio for the demo's music: instruments, drums, and a tape to lay them on.

An instrument takes a MIDI note number and a length in seconds, and returns its samples.
"""

import numpy as np
from scipy import signal

RATE_HZ = 24_000  # One of the rates that Opus takes.
_noise = np.random.default_rng(0).standard_normal(3 * RATE_HZ)


def _time(seconds):
    return np.arange(round(seconds * RATE_HZ)) / RATE_HZ


def _hz(note):
    return 440 * 2 ** ((note - 69) / 12)


def _gate(t, attack_s, release_s):
    return np.minimum(t / attack_s, 1) * np.minimum((t[-1] - t) / release_s, 1)


def _partials(hz, t, amplitude, vibrato=0.0):
    """Harmonic k at `amplitude(k)`, up to 9 kHz so that none aliases."""
    wobble = vibrato * np.minimum(t / 0.4, 1) * np.sin(2 * np.pi * 5.3 * t)
    phase = 2 * np.pi * hz * np.cumsum(1 + wobble) / RATE_HZ
    return sum(amplitude(k) * np.sin(k * phase) for k in range(1, min(int(9000 / hz), 20) + 1))


def _hiss(t, band_hz):
    sections = signal.butter(2, band_hz, "bandpass", fs=RATE_HZ, output="sos")
    return signal.sosfilt(sections, _noise[: len(t)])


def electric_piano(note, seconds):
    t = _time(seconds + 0.25)
    phase = 2 * np.pi * _hz(note) * t
    tone = np.sin(phase + 1.5 * np.exp(-3 * t) * np.sin(phase))
    tine = 0.08 * np.exp(-18 * t) * np.sin(7 * phase)
    return (tone + tine) * np.exp(-1.1 * t) * _gate(t, 0.003, 0.25)


def guitar(note, seconds):
    """A string plucked at a fifth of its length, whose high partials die first."""
    t = _time(seconds + 0.5)
    tone = _partials(_hz(note), t, lambda k: np.sin(0.6 * k) / k * np.exp(-(1.4 + 0.7 * k) * t))
    return 1.5 * tone * _gate(t, 0.002, 0.3)


def bass(note, seconds):
    t = _time(seconds + 0.05)
    tone = _partials(_hz(note), t, lambda k: k**-1.5 * np.exp(-(0.4 + 0.9 * k) * t))
    return tone * _gate(t, 0.005, 0.05)


def strings(note, seconds):
    t = _time(seconds + 0.4)
    players = (_partials(_hz(note + detune), t, lambda k: k**-1.4) for detune in (-0.08, 0, 0.07))
    return sum(players) / 2 * _gate(t, 0.25, 0.5)


def flute(note, seconds):
    t = _time(seconds + 0.08)
    tone = _partials(_hz(note), t, lambda k: k**-2.4, vibrato=0.005)
    return (tone + 0.04 * _hiss(t, (1500, 5000))) * _gate(t, 0.04, 0.1)


def square_lead(note, seconds):
    t = _time(seconds + 0.06)
    tone = _partials(_hz(note), t, lambda k: (0.25 + k % 2) * k**-1.4, vibrato=0.004)
    return 0.8 * tone * np.exp(-0.8 * t) * _gate(t, 0.008, 0.08)


def vibraphone(note, seconds):
    t = _time(seconds + 0.7)
    phase = 2 * np.pi * _hz(note) * t
    bar = np.sin(phase) * np.exp(-1.6 * t) + 0.3 * np.sin(4 * phase) * np.exp(-7 * t)
    return bar * (1 + 0.2 * np.sin(2 * np.pi * 4.5 * t)) * _gate(t, 0.002, 0.5)


def kick():
    t = _time(0.35)
    return np.sin(2 * np.pi * (50 * t + 2.5 * (1 - np.exp(-35 * t)))) * np.exp(-14 * t)


def snare():
    t = _time(0.3)
    shell = 0.5 * np.sin(2 * np.pi * 190 * t) * np.exp(-30 * t)
    return shell + 0.6 * _hiss(t, (1200, 8000)) * np.exp(-20 * t)


def cymbal(decay_s):
    t = _time(6 * decay_s)
    return _hiss(t, (5500, 10_500)) * np.exp(-t / decay_s)


class Tape:
    """Mono tape, counted in beats. `swing` delays each off-beat by that part of a beat."""

    def __init__(self, bpm, beats, swing=0.0):
        self._beat_s = 60 / bpm
        self._swing = swing
        self._end = round((beats * self._beat_s + 1.5) * RATE_HZ)
        self._dry, self._sent = np.zeros((2, self._end + 4 * RATE_HZ))
        self._rng = np.random.default_rng(bpm)

    def hit(self, beat, sound, gain, reverb=0.1):
        beat += self._swing * (beat % 1 == 0.5)
        start = round(beat * self._beat_s * RATE_HZ)
        sound = sound * gain * self._rng.uniform(0.88, 1)  # No player hits twice alike.
        self._dry[start : start + len(sound)] += sound
        self._sent[start : start + len(sound)] += reverb * sound

    def play(self, beat, instrument, notes, beats, gain, reverb=0.4):
        for note in notes:
            self.hit(beat, instrument(note, beats * self._beat_s), gain, reverb)

    def mix(self):
        """With a hall's reverberation, gentle saturation, and a fade at the end."""
        t = _time(1.8)
        hall = _hiss(t, (200, 4500)) * np.exp(-3.8 * t) * (t > 0.02)
        wet = signal.fftconvolve(self._sent, hall / np.linalg.norm(hall))
        audio = self._dry[: self._end] + wet[: self._end]
        return np.tanh(1.3 * audio / np.abs(audio).max()) * _gate(
            _time(self._end / RATE_HZ), 0.01, 1
        )
