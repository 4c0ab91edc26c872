"""A test bench for the receiver: signals straight from their equations, and audio meters."""

import numpy as np

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Heard, Receiver
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.streams import feed


def times(rate_hz, seconds):
    return np.arange(round(rate_hz * seconds)) / rate_hz


def tone(time_s, offset_hz=0.0, tone_hz=1000, deviation_hz=75e3):
    """A carrier whose frequency is offset + deviation sin(2 pi tone t)."""
    swing = -deviation_hz / tone_hz * np.cos(2 * np.pi * tone_hz * time_s)
    return np.exp(1j * (2 * np.pi * offset_hz * time_s + swing))


def modulate(time_s, frequency_hz):
    return np.exp(2j * np.pi * np.cumsum(frequency_hz) * (time_s[1] - time_s[0]))


def stereo_station(time_s, offset_hz=0.0, seed=0):
    """Noise up to 3 kHz, the side 10 dB under the mid: 30 kHz rms, limited to the legal 75 kHz."""
    rng = np.random.default_rng(seed)
    bins = int(3000 * time_s[-1])
    spectra = rng.normal(size=(2, bins)) + 1j * rng.normal(size=(2, bins))
    spectra[:, : bins // 100] = 0
    mid, side = np.fft.irfft(spectra, len(time_s))
    pilot = 2 * np.pi * 19e3 * time_s
    audio = mid + 0.3 * side * np.sin(2 * pilot)
    multiplex = np.clip(audio * 30.2e3 / audio.std(), -68e3, 68e3) + 6750 * np.sin(pilot)
    return modulate(time_s, offset_hz + multiplex)


def cu8(iq_lsb, noise_lsb=0.5, seed=0):
    parts = np.asarray(iq_lsb, complex).view(float).reshape(-1, 2)
    noise = np.random.default_rng(seed).standard_normal(parts.shape, np.float32) * noise_lsb
    return np.clip(np.rint(parts + noise + 127.5), 0, 255).astype(np.uint8)


def cf32(iq):
    return np.asarray(iq, np.complex64).view(np.float32).reshape(-1, 2)


def join(returns, station=0):
    """One station's whole stream, from a list of a receiver's returns."""
    heard = [each[station] for each in returns]
    receptions = [reception for each in heard for reception in each.receptions]
    return Heard(np.concatenate([each.audio for each in heard]), receptions, heard[-1].station_info)


def receive(samples, rate_hz, offset_hz=0.0, deemphasis_s=50e-6):
    return join(feed(Receiver(rate_hz, [Channel(offset_hz, deemphasis_s)]), [samples]))


def phasor(audio, tone_hz):
    """The complex amplitude of sin(2 pi tone t) in the audio."""
    window = np.kaiser(len(audio), 12)
    turn = np.exp(-2j * np.pi * tone_hz * np.arange(len(audio)) / AUDIO_RATE_HZ)
    return 2j * (audio * window) @ turn / window.sum()


def sinad_db(audio, tone_hz=1000):
    """Unweighted, from 30 Hz to 11 kHz."""
    power = np.abs(np.fft.rfft(audio * np.kaiser(len(audio), 14))) ** 2
    frequency_hz = np.fft.rfftfreq(len(audio), 1 / AUDIO_RATE_HZ)
    signal = np.abs(frequency_hz - tone_hz) < 6 * frequency_hz[1]
    band = (frequency_hz >= 30) & (frequency_hz <= 11e3)
    return 10 * np.log10(power[signal].sum() / power[band & ~signal].sum())
