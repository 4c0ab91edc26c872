import math

import msgspec
import numpy as np
import pytest

from airsift.archive.codecs import to_pcm
from airsift.errors import InputError
from airsift.models.store import load_model
from airsift.pipeline.clock import RecordedClock
from airsift.pipeline.station import Settings, Station
from airsift_dsp.fm.reception import Reception
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from airsift_dsp.speech.detector import Detector
from airsift_dsp.speech.fusion import Fusion
from tests.support.archives import NOON, decide
from tests.support.radio import loudness_model, pattern
from tests.support.streams import cuts, feed


def kept(decided):
    return "".join("k" if each.chunk.kept else "." for each in decided)


def station(model=None):
    return Station("news", Settings(model or loudness_model()), RecordedClock(NOON))


def test_speech_is_kept_with_its_padding_and_garbage_carries_no_audio():
    audio = pattern("...SS..S.__")
    decided = decide(audio)
    assert kept(decided) == "..kkkk....."
    assert "".join(each.chunk.state[0] for each in decided) == "gggssggggdd"
    assert [each.chunk.overruled for each in decided].index(True) == 7
    expected = to_pcm(audio[2 * CHUNK_SAMPLES : 6 * CHUNK_SAMPLES]).tobytes()
    assert b"".join(each.pcm for each in decided) == expected


def test_a_decision_is_final_three_chunks_after_its_chunk():
    stage = station()
    assert [len(stage(chunk)) for chunk in np.split(pattern("SS..SS"), 6)] == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_cutting_changes_nothing(seed):
    audio, model = pattern("..SS...S")[:-777], load_model()
    whole, pieces = (sum(feed(station(model), p), []) for p in ([audio], cuts(audio, seed)))  # noqa: RUF017
    assert len(whole) == 8
    assert pieces == whole


@pytest.mark.parametrize(
    ("chunks", "expected"), [("..SS.", "..kkk"), ("SS..S", "kk..."), ("S", "k")]
)
def test_a_partial_chunk_follows_its_neighbour_or_stands_alone(chunks, expected):
    assert kept(decide(pattern(chunks)[:-50_000], padding=False)) == expected


def test_hiss_is_never_speech():
    heard = [
        Reception(-30, 20 * carrier, 0, False, bool(carrier)) for carrier in (1, 1, 0, 1, 0, 0, 0)
    ]
    stage = station()
    decided = stage(pattern("SSSSSSS"), heard) + stage.flush()
    assert "".join(each.chunk.state[0] for each in decided) == "ssngnnn"
    assert kept(decided) == "kkk...."


def test_keep_all_keeps_garbage_until_its_time():
    assert kept(decide(pattern("...."), keep_all_until=math.inf)) == "kkkk"
    assert kept(decide(pattern("...."), keep_all_until=NOON + 7)) == "kk.."


@pytest.mark.parametrize(
    ("target", "name", "fault"),
    [(Detector, "__call__", lambda *_: 1 / 0), (Fusion, "score", lambda *_: math.nan)],
)
def test_audio_is_kept_while_the_detector_fails_and_it_recovers(monkeypatch, target, name, fault):
    stage = station()
    decided = stage(pattern("...."))
    with monkeypatch.context() as patch:
        patch.setattr(target, name, fault)
        decided += stage(pattern("..."))
        assert "detector failed" in stage.problem
    decided += stage(pattern(".....")) + stage.flush()
    unscored = [each.chunk.kept for each in decided if each.chunk.score is None]
    assert len(decided) == 12
    assert len(unscored) >= 3
    assert all(unscored)
    assert not decided[-1].chunk.kept
    assert stage.problem is None


def test_a_damaged_model_keeps_everything():
    assert kept(decide(pattern("..."), model=InputError("damaged"))) == "kkk"


def test_a_new_model_takes_over_without_losing_a_chunk():
    stage = station()
    decided = stage(pattern("SSS"))
    stage.settings = Settings(default := load_model())
    decided += stage(pattern("SSS")) + stage.flush()
    assert [each.scorer.model for each in decided] == [loudness_model().id] * 3 + [default.id] * 3


@pytest.mark.parametrize("step_s", [0.2, 3600, -3600])
def test_a_clock_step_moves_later_chunks_and_a_nudge_is_absorbed(step_s):
    class Stepping(RecordedClock):
        def utc(self, offset_s):
            return super().utc(offset_s) + step_s * (offset_s > 12)

    stage = Station("news", Settings(loudness_model()), Stepping(NOON))
    chunks = [each.chunk for each in stage(pattern("SSSS")) + stage.flush()]
    assert chunks[3].start == pytest.approx(NOON + 3 * CHUNK_S + step_s, abs=0.002)
    assert (abs(chunks[2].start - chunks[1].end) < 0.002) == (abs(step_s) < 0.5)


def test_a_year_of_timeline_stays_under_a_gigabyte():
    stage = station(load_model())
    audio = np.random.default_rng(0).normal(0, 0.05, 6 * CHUNK_SAMPLES).astype(np.float32)
    decided = stage(audio, [Reception(-23.4, 31.2, -1234.5, False, True)] * 6)
    line_bytes = max(len(msgspec.json.encode(each.chunk)) + 1 for each in decided)
    assert line_bytes * 365 * 86_400 / CHUNK_S < 1e9
