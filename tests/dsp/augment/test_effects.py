import numpy as np
import pytest

from airsift_dsp.augment import channels, levels, noises, psola, spectra, voices
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from airsift_dsp.speech.spectrogram import CENTRES_HZ, mel_power
from tests.support.voices import demo_audio, tone

TALK = demo_audio("talk-1")[: 2 * CHUNK_SAMPLES]


def rng():
    return np.random.default_rng(0)


def ratio_db(first, second):
    return 20 * np.log10(levels.rms(first) / levels.rms(second))


def test_compression_divides_a_step_in_level_by_its_ratio():
    audio = np.concatenate([tone(500) * 0.1, tone(500)])
    quiet, loud = levels.compress(audio, ratio=4, depth_db=40, release_s=0.1).reshape(2, -1)
    assert ratio_db(loud[-5000:], quiet[-5000:]) == pytest.approx(20 / 4, abs=0.2)


def test_a_processor_makes_talk_denser_within_legal_deviation():
    dense = levels.broadcast(TALK)
    assert np.abs(dense).max() <= 0.5
    assert ratio_db(dense / np.abs(dense).max(), TALK / np.abs(TALK).max()) > 3


def test_a_telephone_passes_the_voice_band_alone():
    def spectrum_db(audio):
        return 20 * np.log10(np.abs(np.fft.rfft(audio[-AUDIO_RATE_HZ:]))[[100, 1000, 6000]])

    low, middle, high = spectrum_db(channels.telephone(tone(100) + tone(1000) + tone(6000)))
    assert max(low, high) < middle - 40


def test_a_room_has_the_stated_direct_ratio():
    click = np.eye(1, AUDIO_RATE_HZ, dtype=np.float32)[0]
    response = channels.reverberate(click, rng(), decay_s=0.5, direct_db=6)
    assert -10 * np.log10(np.sum(response[1:] ** 2)) == pytest.approx(6, abs=0.1)


def test_a_flat_equaliser_neither_colours_nor_delays():
    flat = channels.equalise(TALK, rng(), spread_db=0, tilt_db=0)
    np.testing.assert_allclose(flat, TALK, atol=1e-4)


def test_a_carrier_4_db_over_the_noise_gives_20_db_of_audio_snr():
    audio = levels.broadcast(TALK)
    clean, weak = (over_the_air(audio, rng(), cnr_db=cnr_db) for cnr_db in (50, 4.1))
    assert np.corrcoef(clean, audio)[0, 1] > 0.99
    assert ratio_db(clean, weak - clean) == pytest.approx(20, abs=2)


@pytest.mark.parametrize("pitch_hz", [85, 140, 310])
def test_pitch_is_measured_and_changed_apart_from_tempo(pitch_hz):
    voice = tone(pitch_hz, harmonics=12)
    changed = voices.restyle(voice, pitch=1.15, liveliness=1, tempo=0.5)
    assert np.median(psola.analyse(voice).pitch_hz) == pytest.approx(pitch_hz, rel=0.01)
    assert np.median(psola.analyse(changed).pitch_hz) == pytest.approx(1.15 * pitch_hz, rel=0.02)
    assert len(changed) == pytest.approx(2 * len(voice), rel=0.02)


def test_song_holds_its_pitch_longer_than_the_talk_it_came_from():
    def drift_semitones(audio):
        voice = psola.analyse(audio)
        change = np.abs(12 * np.log2(voice.pitch_hz[10:] / voice.pitch_hz[:-10]))
        return np.median(change[voice.voiced[10:] & voice.voiced[:-10]])

    assert drift_semitones(voices.sing(TALK, rng())) < 0.6 * drift_semitones(TALK)


@pytest.mark.parametrize(
    "effect",
    [
        levels.broadcast,
        channels.telephone,
        lambda audio: voices.sing(audio, rng(), singers=2),
        lambda audio: voices.restyle(audio, pitch=2, liveliness=1.5, tempo=1.2),
    ],
)
def test_silence_stays_silent(effect):
    assert np.abs(effect(np.zeros(AUDIO_RATE_HZ, np.float32))).max() < 1e-6


def test_made_up_noises_differ_widely_in_colour():
    mels = [mel_power(noises.ambience(np.random.default_rng(n), 20_000)) for n in range(20)]
    centroids_hz = [np.average(CENTRES_HZ, weights=mel.mean(axis=0)) for mel in mels]
    assert max(centroids_hz) > 8 * min(centroids_hz)


def test_mixing_melsis_as_rough_as_mixing_waveforms():
    first, second = rng().standard_normal((2, 4 * CHUNK_SAMPLES), np.float32)
    mixed = spectra.add(mel_power(first), mel_power(second), rng())
    true = mel_power(first + second)
    assert mixed.mean() == pytest.approx(true.mean(), rel=0.01)
    np.testing.assert_allclose(np.log(mixed).std(axis=0), np.log(true).std(axis=0), rtol=0.2)


def test_transposing_a_spectrum_moves_a_tone():
    moved = spectra.transpose(mel_power(tone(1000)), 1.2)
    assert CENTRES_HZ[moved.mean(axis=0).argmax()] == pytest.approx(1200, rel=0.03)
