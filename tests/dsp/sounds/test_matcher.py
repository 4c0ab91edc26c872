import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift_dsp.augment import channels, levels
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.signals import AUDIO_RATE_HZ as RATE
from airsift_dsp.signals import CHUNK_SAMPLES
from airsift_dsp.sounds.catalogue import Catalogue
from airsift_dsp.sounds.fingerprint import fingerprint
from airsift_dsp.sounds.matcher import Matcher
from airsift_dsp.sounds.spectrogram import Spectrogram
from airsift_dsp.sounds.suitability import flaw
from tests.support.sounds import advert, bed, hiss, jingle, join, music, part, talk
from tests.support.streams import assert_cutting_changes_nothing, cuts, feed

TIMING_S = 0.02  # a hop is 12 ms
EDGE_S = 0.5  # where a match ends of itself, it is blurred by the 0.4 s that similarity spans


def matches(audio, **clips):
    """Name, start, end and clean stretches, in seconds."""
    names = {fingerprint(clip): name for name, clip in clips.items()}
    matcher = Matcher(Catalogue(list(names)))
    return [
        (names[m.clip], m.start / RATE, m.end / RATE, np.array(m.clean) / RATE)
        for m in matcher(audio) + matcher.flush()
    ]


def spans(found, *expected, tolerance_s=TIMING_S):
    assert [each[0] for each in found] == [each[0] for each in expected]
    times = [each[1:3] for each in found]
    np.testing.assert_allclose(times, [each[1:] for each in expected], atol=tolerance_s)


def test_sounds_are_found_and_timed_through_a_processor_and_weak_fm():
    rng = np.random.default_rng(0)
    audio = join(talk(2, 0, 3.7), jingle(), talk(2, 4, 2), advert(), talk(3, 0, 2))
    audio = channels.equalise(levels.broadcast(audio), rng, spread_db=2, tilt_db=-1)
    found = matches(over_the_air(audio, rng, cnr_db=4.1), jingle=jingle(), advert=advert())
    spans(found, ("jingle", 3.7, 6.7), ("advert", 8.7, 28.7))
    np.testing.assert_allclose(found[1][3], [[8.7, 28.7]], atol=TIMING_S)


@settings(max_examples=25)
@given(st.integers(0, 2 * CHUNK_SAMPLES), st.sampled_from([0.003, 1, 5]))
def test_a_jingle_is_found_once_at_any_alignment_and_level(lead, gain):
    audio = join(talk(2, 0, 11)[:lead], jingle(), talk(3, 0, 6)) * np.float32(gain)
    spans(matches(audio, jingle=jingle()), ("jingle", lead / RATE, lead / RATE + 3))


def test_cutting_changes_nothing():
    audio = join(talk(2, 0, 4), jingle(), advert(), jingle())
    assert_cutting_changes_nothing(Spectrogram, audio, atol=1e-7)
    matcher = Matcher(Catalogue([fingerprint(jingle()), fingerprint(advert())]))
    whole, pieces = (sum(feed(matcher, p), []) for p in ([audio], cuts(audio)))  # noqa: RUF017
    assert len(whole) == 3
    assert pieces == whole


@pytest.mark.parametrize(
    "impostor",
    [
        lambda: talk(1, 22, 20),
        lambda: talk(1, 22, 20) + bed(),
        lambda: talk(2, 0, 20) + bed(),
        bed,
        lambda: part(advert(), 15, 5),
        lambda: np.zeros(20 * RATE, np.float32),
    ],
    ids=["same voice", "same voice and bed", "same bed", "bed alone", "closing line", "silence"],
)
def test_what_only_resembles_an_advert_is_no_match(impostor):
    assert matches(join(hiss(1), impostor(), hiss(1)), advert=advert()) == []


def test_an_advert_cut_short_ends_where_it_is_cut():
    found = matches(join(hiss(2), part(advert(), 0, 12), talk(2, 1, 8)), advert=advert())
    spans(found, ("advert", 2, 14), tolerance_s=EDGE_S)
    assert 14 - EDGE_S < found[0][3].max() <= 14


@pytest.mark.parametrize("gain", [2, 1, 0.5])
def test_talk_over_an_adverts_tail_is_not_clean(gain):
    tail = gain * talk(2, 1, 8) + part(advert(), 12, 8)
    [(*_, clean)] = matches(join(hiss(2), part(advert(), 0, 12), tail), advert=advert())
    assert clean[0] == pytest.approx((2, 14), abs=EDGE_S)
    assert np.diff(clean[1:]).max(initial=0) < 2.5  # pauses, far short of a chunk


def test_a_word_over_the_middle_leaves_one_airing_and_two_clean_stretches():
    audio = advert() + join(np.zeros(9 * RATE, np.float32), 2 * talk(2, 1, 1), hiss(10, level=0))
    [(_, start, end, clean)] = matches(audio, advert=advert())
    assert (start, end) == pytest.approx((0, 20), abs=TIMING_S)
    np.testing.assert_allclose(clean, [[0, 9], [10, 20]], atol=EDGE_S)


def test_an_advert_joined_late_starts_where_it_is_heard():
    found = matches(join(talk(2, 0, 9), part(advert(), 6, 14), hiss(3)), advert=advert())
    spans(found, ("advert", 9, 23), tolerance_s=EDGE_S)


def test_a_clip_that_loops_airs_once_and_two_in_a_row_air_twice():
    loop = np.tile(music(1, 10, 1.9), 10)
    spans(matches(join(hiss(3), loop, hiss(9)), loop=loop), ("loop", 3, 22))
    found = matches(join(hiss(1), jingle(), jingle()), jingle=jingle())
    spans(found, ("jingle", 1, 4), ("jingle", 4, 7))


def test_of_two_versions_of_an_advert_only_the_one_that_aired_is_reported():
    other = join(part(advert(), 0, 14), talk(3, 0, 6))
    found = matches(join(hiss(2), other, hiss(6)), advert=advert(), other=other, tag=talk(3, 3, 3))
    spans(found, ("other", 2, 22), ("tag", 19, 22))


def test_a_long_clip_is_followed_though_the_clocks_differ():
    clip = join(talk(1, 0, 44), talk(2, 0, 44), talk(3, 0, 44))
    [(*_, clean)] = matches(channels.change_speed(clip, 1 + 200e-6), clip=clip)
    np.testing.assert_allclose(clean, [[0, 132]], atol=0.05)


def sung(seed):
    """Five seconds of one note. Each singer wavers in their own way."""
    waver = np.interp(np.arange(5 * RATE), np.arange(51) * RATE / 10, hiss(1, seed, 0.006)[:51])
    phase = 2 * np.pi * np.cumsum(220 * (1 + waver)) / RATE
    return sum(0.1 / n * np.sin(n * phase) for n in range(1, 11)).astype(np.float32)


def test_another_singer_on_the_same_held_note_is_no_match():
    clip = join(sung(0), talk(2, 1, 2.5))
    assert flaw(fingerprint(clip)) is None
    spans(matches(join(hiss(1), clip, hiss(1)), clip=clip), ("clip", 1, 8.5))
    for singer in range(1, 6):
        assert matches(join(hiss(1), sung(singer), hiss(3)), clip=clip) == []


def tone(*frequencies_hz):
    time_s = np.arange(5 * RATE) / RATE
    return sum(0.1 * np.sin(2 * np.pi * hz * time_s) for hz in frequencies_hz).astype(np.float32)


@pytest.mark.parametrize(
    ("clip", "reason"),
    [
        (lambda: hiss(0), "too short"),
        (lambda: talk(1, 1, 1.9), "too short"),
        (lambda: join(talk(1, 1, 1), hiss(4, level=1e-4)), "is silence"),
        (lambda: hiss(5, level=0), "silent"),
        (lambda: tone(1000), "held tone"),
        (lambda: tone(262, 330, 392) + hiss(5), "held tone"),
        (lambda: tone(1000) * (np.arange(5 * RATE) % RATE < RATE / 2), "too plain"),
        (lambda: hiss(5, level=0.1), "steady noise"),
    ],
)
def test_a_clip_too_short_or_too_plain_has_its_flaw_named(clip, reason):
    assert reason in flaw(fingerprint(clip()))


def test_talk_and_music_have_no_flaw():
    clips = [source(n, 5, 3) for source in (talk, music) for n in (1, 2, 3)]
    assert [flaw(fingerprint(clip)) for clip in clips] == [None] * 6
