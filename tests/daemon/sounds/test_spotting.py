"""In these streams every chunk of talk or advert is speech to the detector, and hiss is not."""

import math

import numpy as np
import pytest

from airsift.pipeline.clock import RecordedClock
from airsift.pipeline.station import Settings, Station
from airsift.sounds.adding import add_sound
from airsift.sounds.known import load_sounds
from airsift.sounds.library import list_sounds
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from airsift_dsp.sounds.catalogue import Catalogue
from tests.support.archives import NOON, decide
from tests.support.sounds import advert, hiss, jingle, join, part, speech_model, talk


@pytest.fixture
def known(tmp_path):
    def load(**sounds):
        for name, (clip, action, *record_s) in sounds.items():
            add_sound(tmp_path, name, clip, action, record_s=next(iter(record_s), None))
        return load_sounds(tmp_path, list_sounds(tmp_path))

    return load


def kept(decided):
    return "".join("k" if each.chunk.kept else "." for each in decided)


def run(audio, sounds, **settings):
    return decide(audio, model=speech_model(), sounds=sounds, **settings)


def airings(decided):
    return [(a.name, a.action, a.start - NOON, a.duration_s) for d in decided for a in d.airings]


def near(*values):
    return pytest.approx(values, abs=0.02)


@pytest.mark.parametrize("gate", [{}, {"padding": False, "filter_isolated": False}])
def test_drop_takes_the_chunks_inside_an_advert_and_padding_does_not_return_them(known, gate):
    audio = join(talk(2, 0, 7), advert(), talk(3, 0, 12))
    decided = run(audio, known(soap=(advert(), "drop")), **gate)
    assert kept(decided) == "kk...kkk"
    assert airings(decided) == [near("soap", "drop", 7, 20)]


def test_a_dropped_advert_gets_no_padding(known):
    audio = join(hiss(14.98), advert(), hiss(9))
    assert kept(run(audio, None)) == "..kkkkkk."
    assert kept(run(audio, known(soap=(advert(), "drop")))).startswith(".....")


@pytest.mark.parametrize("covered", [False, True], ids=["cut short", "talked over"])
def test_talk_in_place_of_an_adverts_tail_or_over_it_is_kept(known, covered):
    tail = talk(3, 1, 8) + covered * part(advert(), 12, 8)
    audio = join(talk(2, 0, 2), part(advert(), 0, 12), tail, talk(3, 10, 7))
    assert kept(run(audio, known(soap=(advert(), "drop")))) == "k.kkkk"


def test_a_chunk_across_two_adverts_is_dropped_unless_a_word_lies_between(known):
    sounds = known(soap=(advert(), "drop"), cars=(talk(3, 0, 12), "drop"))
    for between, expected in ((hiss(0.1), "k.....kk"), (talk(2, 9, 0.6), "k...k.kk")):
        audio = join(talk(2, 0, 2), advert(), between, talk(3, 0, 12), talk(2, 20, 5))
        assert kept(run(audio, sounds)) == expected


@pytest.mark.parametrize(("lead_s", "expected"), [(9.9, ".kkkk...."), (10.1, "..kkk....")])
def test_record_keeps_its_time_from_the_start_of_the_match(known, lead_s, expected):
    audio = join(hiss(lead_s), jingle() * np.float32(0.05), hiss(30, seed=1))
    assert "k" not in kept(run(audio, None))
    decided = run(audio, known(news=(jingle(), "record", 12)))
    assert kept(decided) == expected
    assert airings(decided) == [near("news", "record", lead_s, 3)]


def test_record_and_keep_all_win_over_drop_and_mark_changes_nothing(known):
    audio = join(jingle(), advert(), talk(2, 0, 6))
    sounds = known(soap=(advert(), "drop"), news=(jingle(), "record", 8))
    assert kept(run(audio, sounds)) == "kk..kk"
    assert kept(run(audio, sounds, keep_all_until=math.inf)) == "kkkkkk"
    decided = run(join(hiss(12), talk(3, 0, 12), hiss(15)), known(cars=(talk(3, 0, 12), "mark")))
    assert kept(decided) == ".kkkkk.."
    assert airings(decided) == [near("cars", "mark", 12, 12)]


def test_a_chunk_is_still_final_three_chunks_after_it_ends(known):
    stage = Station(
        "news", Settings(speech_model(), sounds=known(soap=(advert(), "drop"))), RecordedClock(NOON)
    )
    chunks = np.split(join(advert(), talk(2, 0, 12))[: 6 * CHUNK_SAMPLES], 6)
    assert [len(stage(chunk)) for chunk in chunks] == [0, 0, 0, 1, 1, 1]


def test_a_recording_that_a_jingle_started_outlasts_a_gap(known):
    settings = Settings(speech_model(), sounds=known(news=(jingle(), "record", 30)))
    stage = Station("news", settings, RecordedClock(NOON))
    before = stage(join(jingle(), hiss(4))) + stage.flush()
    stage.begin(RecordedClock(NOON + 22), 0)
    assert (kept(before), kept(stage(hiss(4 * CHUNK_S)) + stage.flush())) == ("kk", "kk..")


def test_a_match_carries_on_when_the_library_changes_under_it(known, tmp_path):
    sounds = known(soap=(advert(), "drop"))
    stage = Station("news", Settings(speech_model()), RecordedClock(NOON))
    decided = stage(talk(2, 0, 7))
    stage.settings = Settings(speech_model(), sounds=sounds)
    decided += stage(part(advert(), 0, 15))
    add_sound(tmp_path, "news", jingle(), "mark")
    sounds = load_sounds(tmp_path, list_sounds(tmp_path), sounds)
    stage.settings = Settings(speech_model(), sounds=sounds)
    decided += stage(join(part(advert(), 15, 5), jingle(), talk(3, 0, 4))) + stage.flush()
    assert kept(decided) == "kk...kk"
    assert airings(decided) == [near("soap", "drop", 7, 20), near("news", "mark", 27, 3)]


def test_audio_is_kept_while_matching_fails_and_it_recovers(known, monkeypatch):
    sounds = known(soap=(advert(), "drop"), news=(jingle(), "record", 9))
    stage = Station("news", Settings(speech_model(), sounds=sounds), RecordedClock(NOON))
    decided = stage(hiss(6 * CHUNK_S))
    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "search", lambda *_: 1 / 0)
        decided += stage(hiss(CHUNK_S))
        assert "matching known sounds failed" in stage.problem
    decided += stage(join(hiss(4 * CHUNK_S - 0.1), advert())) + stage.flush()
    assert kept(decided).startswith("...kkkkkk....")
    assert [name for name, *_ in airings(decided)] == ["soap"]
    assert stage.problem is None
