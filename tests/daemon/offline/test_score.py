import csv
import os
import pty
import signal
import subprocess
from contextlib import suppress

import numpy as np
import pytest

from airsift import api
from airsift.errors import InputError
from airsift.offline.batch import Batch
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_S, CHUNK_SAMPLES
from tests.support.cli import AIRSIFT, airsift
from tests.support.files import invoke, loudness_file, write
from tests.support.radio import loudness_model, pattern
from tests.support.voices import demo_audio


def rows(text):
    return list(csv.reader(text.splitlines()))


def test_rows_come_in_the_order_given_and_a_broken_file_costs_only_itself(tmp_path):
    write(tmp_path / "z, 1.wav", "S.S" * 4)
    write(tmp_path / "a.flac", ".")
    (tmp_path / "bad.mp3").write_text("no")
    arguments = ["./z, 1.wav", "bad.mp3", "a.flac", "--model", loudness_file(tmp_path), "-j", 2]
    done = airsift("score", *arguments, cwd=tmp_path, code=2)
    header, *table = rows(done.stdout)
    assert header == ["file", "start_s", "score", "speech"]
    assert [row[0] for row in table] == ["./z, 1.wav"] * 12 + ["a.flac"]
    assert [row[1] for row in table[:3]] == ["0.000", "4.999", "9.997"]
    assert "".join(row[3] for row in table) == "101" * 4 + "0"
    assert float(table[0][2]) == pytest.approx(100 * 0.3**2 / 2 - 1, abs=0.01)
    assert "bad.mp3" in done.stderr


def test_a_terminal_gets_a_bar_while_the_rows_go_to_their_pipe(tmp_path):
    ours, theirs = pty.openpty()
    command = [*AIRSIFT, "score", write(tmp_path / "a.wav", "SS"), "-m", loudness_file(tmp_path)]
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=theirs, env=environment, check=True
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while data := terminal.read(4096):
            shown += data
    assert len(rows(done.stdout.decode())) == 3
    assert b"of 1 files" in shown
    assert b"a.wav" not in shown


def test_the_default_model_tells_talk_from_music_even_in_under_a_chunk(tmp_path):
    for name in ("music-1", "talk-1"):
        write(tmp_path / f"{name}.wav", demo_audio(name)[CHUNK_SAMPLES:][: 3 * AUDIO_RATE_HZ])
    assert [row[3] for row in rows(invoke("score", tmp_path, "-j", 1))[1:]] == ["0", "1"]


@pytest.mark.parametrize(("samples", "speech"), [(1, True), (50_000, True), (60_000, False)])
def test_a_short_end_follows_its_neighbour_and_a_long_one_is_scored(samples, speech):
    audio = pattern("S.")[: CHUNK_SAMPLES + samples]
    _, end = api.score_audio(audio, AUDIO_RATE_HZ, model=loudness_model())
    assert (end.start_s, end.duration_s, end.speech) == (CHUNK_S, samples / AUDIO_RATE_HZ, speech)


@pytest.mark.parametrize("samples", [1, 2, 700, 3000])
def test_the_least_audio_gets_a_finite_score(samples):
    [chunk] = api.score_audio(demo_audio("talk-1")[40_000:][:samples], AUDIO_RATE_HZ)
    assert np.isfinite(chunk.score)


def test_the_api_scores_an_array_as_the_command_scores_its_file(tmp_path):
    stereo = (np.tile(demo_audio("talk-2")[:500_000, None], 2) * 20_000).astype(np.int16)
    path = write(tmp_path / "a.wav", stereo, 32_000)
    chunks = api.score_audio(stereo, 32_000)
    assert chunks == list(api.score_file(path))
    printed = [float(row[2]) for row in rows(invoke("score", path))[1:]]
    assert printed == pytest.approx([chunk.score for chunk in chunks], rel=1e-5)


def test_the_api_refuses_channels_first():
    with pytest.raises(ValueError, match="a column a channel"):
        api.score_audio(np.zeros((2, 44_100)), 44_100)


def test_speech_stretches_are_filtered_and_padded():
    chunks = api.score_audio(pattern("..S...SS.SS.."), AUDIO_RATE_HZ, model=loudness_model())
    np.testing.assert_allclose(api.speech_stretches(chunks), [(5 * CHUNK_S, 12 * CHUNK_S)])


def _fragile(path, _progress):
    if path == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    return 1 / int(path)


def test_a_file_that_kills_its_worker_or_trips_a_bug_is_skipped_alone(caplog):
    batch = Batch(["1", "2", "crash", "0", "4"], workers=2)
    assert list(batch.run(_fragile)) == [("1", 1), ("2", 0.5), ("4", 0.25)]
    assert "cannot read crash" in caplog.text
    with pytest.raises(InputError, match="2 of 5"):
        batch.check()
