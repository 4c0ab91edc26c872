import os
import subprocess
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift.audio_files import duration_of, find_audio_files, read_audio_file, start_of
from airsift.errors import InputError
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import needs
from tests.support.archives import NOON
from tests.support.files import write


def tone(rate_hz=AUDIO_RATE_HZ, seconds=3.0):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate_hz)) / rate_hz)


def read(path):
    return np.concatenate(list(read_audio_file(path)))


def error_db(audio, expected):
    inner = slice(2000, len(expected) - 2000)
    return 10 * np.log10(np.mean((audio[inner] - expected[inner]) ** 2) / 0.125 + 1e-20)


def ffmpeg(source, target, *options):
    subprocess.run(
        [needs.program("ffmpeg"), "-v", "error", "-i", source, *options, target], check=True
    )
    return target


@pytest.mark.parametrize(
    ("name", "subtype", "rate_hz", "channels", "worst_db"),
    [
        ("a.wav", "PCM_16", 22_050, 1, -80),
        ("a.wav", "PCM_U8", 8_000, 1, -35),
        ("a.wav", "PCM_24", 96_000, 6, -80),
        ("a.wav", "DOUBLE", 44_100, 2, -80),
        ("a.wav", "ULAW", 8_000, 1, -30),
        ("a.flac", "PCM_24", 48_000, 8, -80),
        ("a.ogg", "VORBIS", 44_100, 8, -15),  # the encoder spares little for the bass channel
        ("a.ogg", "OPUS", 48_000, 1, -25),
        ("a.mp3", "MPEG_LAYER_III", 44_100, 2, -30),
    ],
)
def test_any_format_gives_the_same_audio(tmp_path, name, subtype, rate_hz, channels, worst_db):
    samples = np.tile(tone(rate_hz)[:, None], channels)
    audio = read(write(tmp_path / name, samples, rate_hz, subtype=subtype))
    assert audio.dtype == np.float32
    assert abs(len(audio) - 3 * AUDIO_RATE_HZ) <= 1
    assert error_db(audio, tone()) < worst_db


def test_m4a_keeps_its_time_and_raw_aac_its_level(tmp_path):
    source = write(tmp_path / "a.wav", tone(44_100), 44_100)
    assert error_db(read(ffmpeg(source, tmp_path / "a.m4a")), tone()) < -25
    assert read(ffmpeg(source, tmp_path / "a.aac")).std() == pytest.approx(tone().std(), rel=0.03)


def test_the_rate_and_channels_may_change_midway(tmp_path):
    source = write(tmp_path / "a.wav", tone())
    parts = [
        ffmpeg(source, tmp_path / f"{n}.aac", "-ar", f"{16 * n}k", "-ac", f"{n}") for n in (1, 2)
    ]
    (joined := tmp_path / "joined.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    np.testing.assert_allclose(len(read(joined)) / AUDIO_RATE_HZ, 6, atol=0.25)


def test_stereo_in_opposite_phase_does_not_cancel(tmp_path):
    path = write(tmp_path / "a.wav", np.stack([tone(), -tone()], axis=1))
    assert error_db(read(path), tone()) < -80


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_a_sample_that_is_no_number_becomes_silence(tmp_path, value):
    samples = tone(44_100)
    samples[50_000] = value
    assert error_db(read(write(tmp_path / "a.wav", samples, 44_100, subtype="FLOAT")), tone()) < -40


@pytest.mark.parametrize("stated_bytes", [0, 2000, 2**32 - 37])
def test_a_wav_file_with_a_stale_header_is_read_to_its_end(tmp_path, stated_bytes):
    data = bytearray((path := write(tmp_path / "a.wav", tone())).read_bytes())
    data[4:8], data[40:44] = ((stated_bytes + n).to_bytes(4, "little") for n in (36, 0))
    path.write_bytes(data)
    assert len(read(path)) == len(tone())
    assert duration_of(path) == pytest.approx(3)


def test_a_tag_after_a_wav_file_is_not_audio(tmp_path):
    with (path := write(tmp_path / "a.wav", tone())).open("ab") as file:
        file.write(b"TAG" + b"x" * 125)
    assert len(read(path)) == len(tone())


@pytest.mark.parametrize("name", ["a.flac", "a.wav"])
def test_a_file_cut_short_gives_what_it_holds_and_says_so(tmp_path, caplog, name):
    path = write(tmp_path / name, tone(seconds=10))
    os.truncate(path, path.stat().st_size // 2)
    assert 4 < len(read(path)) / AUDIO_RATE_HZ < 5.5
    assert f"{path} is damaged or cut short" in caplog.text


@pytest.mark.parametrize(
    "content",
    [b"", b"hello", np.random.default_rng(0).bytes(20_000), None],
    ids=["empty", "text", "noise", "missing"],
)
@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a", "a.flac"])
def test_a_broken_file_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3"])
def test_damage_anywhere_gives_finite_audio_or_an_input_error(tmp_path, name):
    whole = (path := write(tmp_path / name, tone(seconds=0.5))).read_bytes()

    @settings(max_examples=30)
    @given(st.integers(0, 60) | st.integers(0, len(whole)), st.binary(min_size=1, max_size=8))
    def check(at, damage):
        path.write_bytes(whole[:at] + damage + whole[at + len(damage) :])
        with suppress(InputError):
            assert np.isfinite(read(path)).all()

    check()


@pytest.mark.parametrize("name", ["news 18:30.wav", "-.wav", "caf\udce9.wav", "100%d.wav"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(write(tmp_path / name, tone()).parent)
    assert len(read(name)) == len(tone())


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = write(tmp_path / "a.wav", np.zeros(120 * 44_100, np.int16), 44_100)
    tracemalloc.start()
    samples = sum(map(len, read_audio_file(path)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert samples == 120 * AUDIO_RATE_HZ
    assert peak_bytes < 2e6  # the whole would take 10 MB


def test_folders_give_their_audio_and_files_stay_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["b.MP3", "a.wav", "._a.wav", "notes.txt", "deep/c.flac"]:
        (path := tmp_path / "tapes" / name).parent.mkdir(exist_ok=True)
        path.touch()
    (tmp_path / "tapes/deep/circle").symlink_to("..")
    found = find_audio_files(["./z.bin", "./tapes"])
    assert found == ["./z.bin", "./tapes/a.wav", "./tapes/b.MP3", "./tapes/deep/c.flac"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no audio file in empty"):
        find_audio_files(["empty"])


def test_a_file_began_when_it_says_or_else_a_duration_before_it_was_modified(tmp_path):
    assert start_of(write(tmp_path / "a.mp3", tone())) == pytest.approx(NOON, abs=0.1)
    assert start_of(write(tmp_path / "news_20260101T130000Z-2.flac", tone())) == NOON + 3600
    tag = "creation_time=2026-01-01T14:00:00Z"
    assert start_of(ffmpeg(tmp_path / "a.mp3", tmp_path / "a.m4a", "-metadata", tag)) == NOON + 7200


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    plain, latin_title = write(tmp_path / "a.wav", tone()), os.fsdecode(b"title=caf\xe9")
    tagged = ffmpeg(plain, tmp_path / "b.wav", "-metadata", latin_title)
    assert b"caf\xe9" in tagged.read_bytes()
    assert error_db(read(tagged), tone()) < -60


@pytest.mark.parametrize("suffix", ["flac", "ogg", "ts"])
def test_a_hole_becomes_silence_and_leaves_later_times_right(tmp_path, caplog, suffix):
    audio = np.random.default_rng(0).normal(0, 0.05, 60 * AUDIO_RATE_HZ)
    audio[50 * AUDIO_RATE_HZ :] *= 4
    path = ffmpeg(write(tmp_path / "a.wav", audio), tmp_path / f"b.{suffix}")
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    path.write_bytes(data)
    heard = read(path)
    assert np.argmax(np.abs(heard[40 * AUDIO_RATE_HZ :]) > 0.4) / AUDIO_RATE_HZ == pytest.approx(
        10, abs=0.3
    )
    assert duration_of(path) == pytest.approx(60, abs=0.3)
    assert f"{path} is damaged or cut short" in caplog.text
