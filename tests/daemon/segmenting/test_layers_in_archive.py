import json

import msgspec
import numpy as np
import pytest

from airsift.archive.index import Selection, find
from airsift.models.store import load_model
from airsift_dsp.layers import by_network
from airsift_dsp.speech.frames import FrameClass
from tests.support.archives import NOON, decide, pcm, sidecars, store
from tests.support.cli import airsift
from tests.support.layers import frames_of, programme
from tests.support.radio import pattern

CLEAN, CALLER, OVER_MUSIC, IN_NOISE, MUSIC, *_ = FrameClass


def chunks(*frames, start=NOON):
    """A kept chunk for each class, or for each string of bytes that stands as its frames."""
    frames = [
        f if isinstance(f, bytes) else frames_of((f, 5)).astype("<f2").tobytes() for f in frames
    ]
    decided = decide(pattern("S" * len(frames)), start=start)
    return [msgspec.structs.replace(d, frames=f) for d, f in zip(decided, frames, strict=True)]


def test_a_sidecar_holds_its_layers_and_telephone_stretches(tmp_path):
    store(tmp_path, chunks(MUSIC, OVER_MUSIC, CALLER, IN_NOISE))
    assert sidecars(tmp_path)[0]["layers"] == {
        "speech": [[4.999, 19.995]],
        "music": [[0, 9.997]],
        "noise": [[14.996, 19.995]],
        "telephone": [[9.997, 14.996]],
    }


def test_a_chunk_that_was_not_judged_is_in_no_layer_and_shifts_nothing(tmp_path):
    store(tmp_path, chunks(CLEAN, b"", CLEAN))
    assert sidecars(tmp_path)[0]["layers"]["speech"] == [[0, 4.999], [9.997, 14.996]]


def test_a_model_without_a_network_leaves_the_layers_unknown(tmp_path):
    store(tmp_path, chunks(b"", b""))
    assert sidecars(tmp_path)[0]["layers"] is None


@pytest.mark.parametrize("frames", [b"odd", bytes(16), np.full(440, np.nan, "<f2").tobytes()])
def test_broken_frames_cost_no_recording(tmp_path, caplog, frames):
    decided = chunks(CLEAN, frames)
    assert pcm(*store(tmp_path, decided)).tobytes() == b"".join(each.pcm for each in decided)
    assert sidecars(tmp_path)[0]["layers"] is None
    assert "kept without them" in caplog.text


def test_a_failing_decoder_costs_no_recording(tmp_path, monkeypatch):
    def fail(_):
        raise MemoryError

    monkeypatch.setattr(by_network, "layers_from_frames", fail)
    store(tmp_path, chunks(CLEAN))
    assert sidecars(tmp_path)[0]["layers"] is None


def test_the_daemon_finds_the_layers_that_segment_finds(tmp_path):
    audio, model = programme()[0], load_model()
    store(tmp_path, decide(audio, model=model, keep_all_until=np.inf))
    stored, found = sidecars(tmp_path)[0]["layers"], by_network.segment_by_network([audio], model)
    assert found["speech"]
    for layer, stretches in found.items():  # the spool rounds the scores to half precision
        np.testing.assert_allclose(stored[layer], stretches, atol=0.2)


def test_list_filters_on_layers(tmp_path):
    for minute, label in enumerate((CLEAN, OVER_MUSIC, CALLER)):
        store(tmp_path, chunks(label, label, start=NOON + 60 * minute))

    def listed(*options):
        rows = json.loads(airsift("list", tmp_path, "--json", *options).stdout)
        return [row["layers"] for row in rows]

    assert listed("--with", "telephone") == ["speech telephone"]
    assert listed("--with", "speech", "--without", "music") == ["speech", "speech telephone"]


def test_music_counts_for_a_list_unless_it_is_only_padding(tmp_path):
    recordings = [
        ((MUSIC, CLEAN, CLEAN, MUSIC), "speech"),
        ((CLEAN, MUSIC, CLEAN), "speech music"),
        ((MUSIC, OVER_MUSIC, CLEAN), "speech music"),
        ((MUSIC, MUSIC, MUSIC, CLEAN), "speech music"),
        ((MUSIC,), "music"),
    ]
    for minute, (classes, _) in enumerate(recordings):
        store(tmp_path, chunks(*classes, start=NOON + 60 * minute))
    assert [r.layers for r in find(tmp_path, Selection())] == [layers for _, layers in recordings]
