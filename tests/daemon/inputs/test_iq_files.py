"""Captures as other programs write them."""

import json
import os
import struct
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
import sigmf
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift.config.plan import load_plan
from airsift.errors import InputError
from airsift.sources.iq_file import IqFile
from airsift.sources.pipe import describe_capture
from airsift.sources.stated import Stated
from tests.support import needs
from tests.support.archives import NOON, pcm, sidecars
from tests.support.cli import AIRSIFT, airsift, wait_for
from tests.support.radio import pattern, write_capture, write_config

IQ = np.random.default_rng(0).uniform(-0.9, 0.9, (1000, 2)).astype(np.float32)
NAME = "SDRSharp_20260101_120000Z_97300000Hz_IQ.wav"


def describe(path, **given):
    return IqFile.describe(path, Stated(**given))


def read(path):
    """All its samples, at a full scale of 1."""
    with closing(describe(path).open()) as feed:
        samples = feed.read()
        assert feed.read() is None
    if samples.dtype.kind == "f":
        return samples
    return samples / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body


def wav(before=b"", after=b"", size=None):
    fmt = chunk(b"fmt ", struct.pack("<HHIIHH", 3, 2, 2_048_000, 0, 8, 32))
    return b"RIFF\0\0\0\0WAVE" + fmt + before + chunk(b"data", IQ.tobytes(), size) + after


AUXI = chunk(b"auxi", struct.pack("<8H16xI128x", 2026, 1, 4, 1, 12, 0, 0, 500, 100_100_123))


def write_sigmf(folder, data, datatype="cf32_le", captures=({},), **fields):
    first = {
        "core:sample_start": 0,
        "core:frequency": 98e6,
        "core:datetime": "2026-01-01T12:00:00Z",
    }
    meta = {
        "global": {"core:datatype": datatype, "core:sample_rate": 2e6, "core:version": "1.0.0"}
        | {f"core:{key}": value for key, value in fields.items()},
        "captures": [first | capture for capture in captures],
        "annotations": [],
    }
    (folder / "a.b.sigmf-data").write_bytes(data)
    (folder / "a.b.sigmf-meta").write_text(json.dumps(meta))
    return folder / "a.b.sigmf-meta"


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", s) for s in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAVEX", "FLOAT"), ("RF64", "PCM_16")),
    ],
)
def test_every_wav_that_libsndfile_writes_is_read(tmp_path, container, subtype):
    soundfile.write(tmp_path / NAME, IQ, 2_400_000, subtype, format=container)
    np.testing.assert_allclose(read(tmp_path / NAME), IQ, atol=0.01 if "U8" in subtype else 1e-4)
    assert describe(tmp_path / NAME).sample_rate_hz == 2_400_000


@pytest.mark.parametrize("size", [None, 0, 800, 2**32 - 1])
def test_a_wrong_length_loses_nothing(tmp_path, size):
    (tmp_path / NAME).write_bytes(wav(size=size) + b"odd")
    np.testing.assert_array_equal(read(tmp_path / NAME), IQ)


@pytest.mark.parametrize("place", ["before", "after"])
def test_the_auxi_chunk_gives_centre_and_start_and_is_no_samples(tmp_path, place):
    (path := tmp_path / "renamed.wav").write_bytes(wav(**{place: AUXI}))
    assert (describe(path).center_hz, describe(path).start) == (100_100_123, NOON + 0.5)
    np.testing.assert_array_equal(read(path), IQ)


@pytest.fixture
def zone_ahead_by_two_hours(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("zone_ahead_by_two_hours")
@pytest.mark.parametrize(
    "name",
    [
        NAME,
        "HDSDR_20260101_120000Z_97300kHz_RF.wav",
        "SDRuno_20260101_120000Z_97300kHz (1).WAV",
        "baseband_97300000Hz_14-00-00_01-01-2026.wav",
        "gqrx_20260101_120000_97300000_2048000_fc.raw",
    ],
)
def test_the_name_gives_what_the_header_does_not(tmp_path, name):
    xml = chunk(b"auxi", '<?xml version="1.0"?><SDR-XML-Root/>'.encode("utf-16-le"))
    (tmp_path / name).write_bytes(IQ.tobytes() if "gqrx" in name else wav(xml))
    file = describe(tmp_path / name)
    assert (file.center_hz, file.sample_rate_hz, file.start) == (97_300_000, 2_048_000, NOON)
    np.testing.assert_array_equal(read(tmp_path / name), IQ)


def test_what_a_file_states_yields_to_the_config(tmp_path):
    (tmp_path / NAME).write_bytes(wav(AUXI))
    config = write_config(tmp_path, {"source": NAME, "start": "2026-01-01T13:00Z"})
    file = load_plan(config).receivers["roof"].source
    assert (file.center_hz, file.sample_rate_hz, file.start) == (100e6, 250e3, NOON + 3600)


@pytest.mark.parametrize(
    ("datatype", "data"),
    [
        ("cf32_le", IQ),
        ("cf64_be", IQ.astype(">f8")),
        ("ci16_be", (IQ * 32768).astype(">i2")),
        ("cu16_le", (IQ * 32768 + 32768).astype("<u2")),
        ("ci8", (IQ * 128).astype("i1")),
    ],
)
def test_sigmf_is_read_by_either_name_as_far_as_it_goes(tmp_path, datatype, data):
    meta = write_sigmf(tmp_path, data.tobytes()[:-1], datatype)
    file = describe(meta)
    assert file == describe(meta.with_suffix(".sigmf-data"))
    assert (file.center_hz, file.sample_rate_hz, file.start) == (98e6, 2e6, NOON)
    np.testing.assert_allclose(read(meta), IQ[:-1], atol=0.01)


def test_a_sigmf_archive_is_read_in_place(tmp_path):
    sigmf.fromfile(write_sigmf(tmp_path, IQ.tobytes())).archive(tmp_path / "packed.sigmf")
    np.testing.assert_array_equal(read(tmp_path / "packed.sigmf"), IQ)


def test_a_real_sigmf_recording_states_everything():
    file = describe(needs.shared("captures/nostation_hackrf_98M_2M.sigmf-meta"))
    assert (file.center_hz, file.sample_rate_hz, round(file.start)) == (98e6, 2e6, 1_781_545_693)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"datatype": "rf32_le"}, "one channel of I and Q"),
        ({"datatype": 7}, "not valid SigMF"),
        ({"sample_rate": None}, "Set `sample_rate`"),
        ({"captures": []}, "Set `center`"),
        ({"captures": [{}, {"core:frequency": 99e6}]}, "several captures"),
        ({"captures": [{}, {"core:datetime": "2026-01-02T12:00:00Z"}]}, "Set `start`"),
    ],
)
def test_sigmf_that_cannot_be_used_says_why(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        describe(write_sigmf(tmp_path, IQ.tobytes(), **options))


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.iq", "Set `format`"), ("a.cu8", "Set `center`"), ("a_100MHz.bin", "Set `sample_rate`")],
)
def test_what_is_unknown_is_asked_for_by_its_key(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"\x80" * 100)
    with pytest.raises(InputError, match=message):
        describe(tmp_path / name)


def test_an_audio_file_is_not_taken_for_a_capture(tmp_path):
    soundfile.write(tmp_path / NAME, IQ, 48_000)
    with pytest.raises(InputError, match="airsift sift"):
        describe(tmp_path / NAME)


@settings(max_examples=150)
@given(st.integers(0, 260), st.binary(max_size=6), st.integers(0, 300) | st.none())
def test_a_damaged_wav_is_read_or_refused(tmp_path_factory, place, damage, length):
    data, path = bytearray(wav(AUXI)), tmp_path_factory.getbasetemp() / NAME
    data[place : place + len(damage)] = damage
    path.write_bytes(data[:length])
    try:
        file = describe(path)
    except InputError as error:
        refusal = str(error)
    else:
        with closing(file.open()) as feed:
            samples = feed.read()
        refusal = None
    assert str(path) in refusal if refusal else samples is None or samples.shape[1] == 2


def test_a_pipe_that_cuts_samples_in_two_loses_none(tmp_path):
    os.mkfifo(path := tmp_path / "a.cf32")
    with closing(describe_capture(path, Stated(None, 98_000_000, 250_000)).open()) as feed:
        blocks = [feed.read()]  # no writer has come yet
        with path.open("wb", buffering=0) as writer:
            writer.write(IQ.tobytes()[:1003])
            blocks.append(feed.read())
            writer.write(IQ.tobytes()[1003:])
        blocks.append(feed.read())
        assert feed.read() is None
    np.testing.assert_array_equal(np.concatenate(blocks), IQ)


def test_standard_input_ends_like_a_file(tmp_path):
    with write_capture(tmp_path / "air.cu8", {0: pattern("S")}).open("rb") as capture:
        airsift("run", write_config(tmp_path, {"source": "-"}), stdin=capture)
    (sidecar,) = sidecars(tmp_path / "archive")
    assert (pcm(sidecar["path"])[: len(pattern("S"))] / 32768 - pattern("S")).std() < 0.01


def test_a_silent_standard_input_does_not_keep_the_daemon_from_stopping(tmp_path):
    command, log = [*AIRSIFT, "run", write_config(tmp_path, {"source": "-"})], tmp_path / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=file) as run,
    ):
        wait_for(lambda: "listening: standard input" in log.read_text())
        run.terminate()
        assert run.wait(60) == 0
