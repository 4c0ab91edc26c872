import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.rds import blocks, charset, group, symbols
from airsift_dsp.fm.rds.decoder import Decoder
from airsift_dsp.fm.rds.encoder import Encoder, groups
from airsift_dsp.fm.rds.station import Station, StationInfo
from airsift_dsp.fm.receiver import Receiver
from airsift_dsp.fm.transmitter import Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import fm
from tests.support.streams import cuts, feed

INFO = StationInfo(0xC201, "Türk €1", 10, "Now: Dvořák, Symphony No. 9")
OTHER = StationInfo(0x5432, "PIRATE", 3, "x" * 64)
GROUP_S = 104 / 1187.5
RATE_HZ = 228_000  # four samples a cycle of the subcarrier
BLOCK = RATE_HZ // 5


def sent(info, seconds):
    return list(itertools.islice(groups(info), round(seconds / GROUP_S)))


def listen(words, seconds, *, ppm=0, silent_from_s=np.inf):
    """What a decoder knows after each fifth of a second."""
    encoder = Encoder(Fraction(RATE_HZ), itertools.cycle(words))
    decoder = Decoder(RATE_HZ * (1 + Fraction(ppm, 10**6)))
    subcarrier = np.resize(np.float32([0.02, 0, -0.02, 0]), BLOCK)
    noise = np.random.default_rng(0).standard_normal(2 * BLOCK, np.float32) * 0.01
    infos = []
    for n in range(5 * seconds):
        decoder(encoder(BLOCK) * subcarrier * (n < 5 * silent_from_s) + noise[n * 7 :][:BLOCK])
        infos.append(decoder.info)
    return infos


def reports(words, loss=0.0, seed=0):
    """What a station shows after each group, if each block is lost with this probability."""
    station, rng, infos = Station(words[0][0]), np.random.default_rng(seed), []
    for n, each in enumerate(words):
        station.add([None if rng.random() < loss else word for word in each], n * GROUP_S)
        station.confirm()
        infos.append(station.info)
    return infos


def soft_symbols(words):
    bits = [0, *itertools.chain.from_iterable(map(blocks.encode, words))]
    return (1 - 2 * (np.cumsum(bits) % 2)).astype(np.float32)


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    mid, side = rng.normal(0, 0.04, (2, 6 * AUDIO_RATE_HZ))
    return to_cu8(0.3 * Transmitter(250e3, station_info=INFO)(mid, side), noise_lsb=1, rng=rng)


def test_the_receiver_reads_what_the_transmitter_sends_however_it_is_cut(samples):
    for pieces in ([samples], cuts(samples)):
        assert fm.join(feed(Receiver(250e3, [Channel(0)]), pieces)).station_info == INFO


def test_rds_can_be_turned_off(samples):
    assert fm.join(feed(Receiver(250e3, [Channel(0)], rds=False), [samples])).station_info is None


@pytest.mark.parametrize("ppm", [-200, 200])
def test_a_dongles_clock_error_does_no_harm(ppm):
    assert listen(sent(INFO, 6), 6, ppm=ppm)[-1] == INFO


def test_another_station_on_the_frequency_is_noticed_with_nothing_of_the_first():
    infos = listen(sent(INFO, 20) + sent(OTHER, 70), 90)
    assert (infos[5 * 19], infos[-1]) == (INFO, OTHER)
    assert not any(i.pi == OTHER.pi and i.name == INFO.name for i in infos if i)


def test_what_is_known_lapses_when_rds_stops():
    infos = listen(sent(INFO, 20), 90, silent_from_s=20)
    assert (infos[5 * 19], infos[-1]) == (INFO, None)


@pytest.mark.parametrize("silent_from_s", [0, np.inf])
def test_most_of_the_time_is_not_listened_to(monkeypatch, silent_from_s):
    listened, add = [], symbols.Subcarrier.add
    monkeypatch.setattr(symbols.Subcarrier, "add", lambda *args: listened.append(add(*args)))
    listen(sent(INFO, 20), 120, silent_from_s=silent_from_s)
    assert 0.05 < len(listened) / (5 * 120) < 0.25


@given(
    st.lists(st.tuples(*[st.integers(0, 0xFFFF)] * 4), min_size=3, max_size=5), st.integers(0, 99)
)
def test_two_weak_wrong_symbols_a_block_are_corrected(words, seed):
    llr = 8 * soft_symbols(words)
    rng = np.random.default_rng(seed)
    for start in range(blocks.GROUP_BITS, len(llr) - 1, blocks.BLOCK_BITS):
        llr[start + rng.choice(np.arange(1, 26), 2, replace=False)] *= -0.1
    assert [each.words for each in blocks.decode(llr)] == words


def test_noise_gives_few_wrong_words_at_any_level():
    rng = np.random.default_rng(0)
    words = list(map(tuple, rng.integers(0, 0x10000, (500, 4)).tolist()))
    clean = soft_symbols(words)
    for sigma, least in ((0.4, 0.95), (0.55, 0.4), (0.7, 0.01)):
        llr = (2 * (clean + rng.normal(0, sigma, len(clean))) / sigma**2).astype(np.float32)
        read = np.array([each.words for each in blocks.decode(llr)], float)
        right, unread = np.mean(read == words), np.isnan(read).mean()
        assert right > least
        assert 1 - right - unread < 0.03 * right  # each is accepted at 97 % or more


def test_nothing_counts_until_it_is_repeated():
    infos = reports(sent(INFO, 4))
    assert infos[1] == StationInfo(INFO.pi)
    assert (infos[13].name, infos[13].radiotext) == (None, None)  # each has been sent whole
    assert infos[-1] == INFO


def test_one_misread_block_neither_shows_nor_drops_the_name():
    words = sent(INFO, 10)
    words[60] = (*words[60][:3], 0x5858)
    assert {info.name for info in reports(words)[40:]} == {INFO.name}


@pytest.mark.parametrize("loss", [0, 0.2, 0.5])
@pytest.mark.parametrize("page_s", [0.7, 1.5, 4, 8])
def test_text_scrolled_through_the_name_is_not_a_name(page_s, loss):
    pages = ["93XRT", "BLACK", "GOLD BY", "SOUL", "ASYLUM"] * 3
    words = [each for page in pages for each in sent(StationInfo(0x9331, page), page_s)]
    for seed in range(3):
        names = [info.name for info in reports(words, loss, seed)]
        # Until it has been seen to move, a page that is held for 2 s looks like any other name.
        assert set(names) <= ({None} if page_s < 2 else {None, *pages[:2]})
        assert set(names[len(names) // 5 :]) == {None}


def test_a_new_name_counts_once_it_has_stayed():
    names = [i.name for i in reports(sent(INFO, 5) + sent(StationInfo(INFO.pi, "NEW NAME"), 17))]
    assert [name for name, _ in itertools.groupby(names)] == [None, INFO.name, None, "NEW NAME"]


@pytest.mark.parametrize("loss", [0, 0.2])
def test_radiotexts_never_mix_even_unannounced(loss):
    texts = ["The first song, by one band", "Another song, by the other", "News"]
    words = [each for text in texts for each in sent(StationInfo(1, "A", 0, text), 15)]
    assert {info.radiotext for info in reports(words, loss)} == {None, *texts}


def test_a_short_radiotext_of_version_b_needs_no_end_mark():
    header = group.RADIOTEXT << group.TYPE_SHIFT | group.VERSION_B
    words = [(7, header | n, 7, int.from_bytes(pair)) for n, pair in enumerate([b"Ja", b"zz"])]
    assert listen(words, 2)[-1] == StationInfo(7, None, 0, "Jazz")


def test_the_character_set_is_not_latin_1_and_lets_no_control_code_through():
    assert charset.decode(bytes([0x24, 0xAB, 0x91, 0xA9, 0xDB, 0xF7, 0xFE])) == "¤$ä€čøŧ"
    assert charset.decode(bytes(range(256))).isprintable()


@pytest.mark.parametrize(
    "info", [StationInfo(1, "Радио"), StationInfo(1, "NINE LONG"), StationInfo(-1)]
)
def test_what_rds_cannot_carry_is_refused(info):
    with pytest.raises(ValueError, match="RDS"):
        Transmitter(250e3, station_info=info)
