import numpy as np
import pytest

from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from airsift_dsp.speech.experts import MAX_BASS_RATIO, experts, measure
from tests.support.voices import demo_audio, tone

M = 660


def local_energy(chunk):
    return np.convolve(chunk**2, np.ones(M) / M, "valid")


def autocorrelation(signal, lag):
    return sum(signal[lag:] * signal[: len(signal) - lag]) / sum(signal * signal)


def paper(before, chunk, after):
    """Section 3.1, a step a sentence, in double precision."""
    average = np.mean(chunk**2)
    local = local_energy(chunk)
    tenths = [local[n * len(local) // 10 : (n + 1) * len(local) // 10] for n in range(10)]
    starts = []
    for start in np.argsort(-local, kind="stable"):
        if len(starts) < 5 and all(abs(start - other) >= M for other in starts):
            starts.append(start)
    top = [chunk[start : start + M] for start in starts]
    pitch_lags = [lag for lag in range(1, M) if 75 <= AUDIO_RATE_HZ / lag <= 350]
    hz = np.arange(M // 2 + 1) * AUDIO_RATE_HZ / M
    spectra = [np.abs(np.fft.rfft(frame)) ** 2 for frame in top]
    delta = np.abs(np.diff(chunk))
    slow = np.concatenate([local_energy(c)[::M] for c in (before, chunk, after) if c is not None])
    onsets = slow[2:] - slow[:-2]
    beat_lags = [n for n in range(1, len(onsets)) if 5 <= 60 * AUDIO_RATE_HZ / (n * M) <= 120]
    return [
        average,
        np.var(local),
        np.mean(local < average / 2),
        np.mean([tenth.min() for tenth in tenths]) / average,
        np.mean([max(autocorrelation(frame, lag) for lag in pitch_lags) for frame in top]),
        np.mean([s[hz < 100].sum() / s[(hz >= 200) & (hz <= 4000)].sum() for s in spectra]),
        np.mean(delta > 2 * delta.mean()),
        max(autocorrelation(onsets, lag) for lag in beat_lags),
    ]


@pytest.mark.parametrize("name", ["talk-1", "music-1"])
@pytest.mark.parametrize("place", ["middle", "first", "last, partial"])
def test_each_expert_equals_the_paper_read_literally(name, place):
    before, chunk, after = demo_audio(name)[CHUNK_SAMPLES : 4 * CHUNK_SAMPLES].reshape(3, -1)
    chunks = {
        "middle": (before, chunk, after),
        "first": (None, chunk, after),
        "last, partial": (before, chunk[:30_001], None),
    }[place]
    before, chunk, after = (None if c is None else measure(c) for c in chunks)
    expected = paper(*(None if c is None else c.astype(np.float64) for c in chunks))
    # Local energies are kept in single precision, which can move one sample across a threshold.
    np.testing.assert_allclose(experts(chunk, before, after), expected, rtol=1e-4)


def test_only_the_first_two_experts_depend_on_level():
    chunk = demo_audio("talk-2")[:CHUNK_SAMPLES]
    loud, quiet = (experts(measure(chunk * gain), None, None) for gain in (1, 2**-6))
    np.testing.assert_allclose(quiet / loud, [2**-12, 2**-24, 1, 1, 1, 1, 1, 1], rtol=1e-9)


def test_a_steady_beat_has_rhythm_and_random_beats_do_not():
    rng = np.random.default_rng(0)

    def rhythm(beats):
        audio = np.zeros(3 * CHUNK_SAMPLES, np.float32)
        for start in beats:
            audio[start : start + 1000] = rng.standard_normal(1000)
        before, chunk, after = map(measure, audio.reshape(3, -1))
        return experts(chunk, before, after)[7]

    assert rhythm(range(0, 320_000, 20 * M)) > 0.9
    assert rhythm(rng.integers(0, 320_000, 25)) < 0.35


def test_an_offset_has_a_bounded_bass_ratio():
    assert measure(tone(1000) * 1e-4 + 0.5).own[5] == MAX_BASS_RATIO
