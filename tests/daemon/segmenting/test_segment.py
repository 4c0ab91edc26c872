import csv
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from airsift.cli.main import build_app
from airsift.errors import InputError
from airsift.models.store import DEFAULT_PATH as DETECTOR
from airsift.models.store import save_model
from airsift.segmenting import training
from airsift.segmenting.evaluation import class_errors, evaluate_layers
from airsift.segmenting.examples import Examples
from airsift.segmenting.formats import Document, Format
from airsift.segmenting.method import Method, segmenter
from airsift.segmenting.references import read_reference
from airsift.segmenting.store import DEFAULT_PATH, load_gmms
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from airsift_dsp.speech.frames import FrameClass
from tests.support import needs
from tests.support.cli import airsift
from tests.support.layers import programme
from tests.support.radio import loudness_model
from tests.support.streams import cuts


@pytest.fixture
def show(tmp_path, monkeypatch):
    """show.wav in the working folder, with its labels beside it. Returns its layers."""
    monkeypatch.chdir(tmp_path)
    segmenter.cache_clear()  # it knows models by their path, here a relative one
    audio, layers = programme()
    soundfile.write("show.wav", audio, AUDIO_RATE_HZ)
    Path("show.txt").write_text(Document(Format.AUDACITY).add("show.wav", layers))
    return layers


def run(*arguments):
    """In this process, which saves a second of start-up."""
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def error_of(errors):
    return errors["overall"].error_s / errors["overall"].reference_s


def test_segment_prints_csv_and_goes_on_past_a_broken_file(show):
    Path("broken.wav").write_text("not audio")
    done = airsift("segment", "broken.wav", "./show.wav", code=2)
    assert "cannot read broken.wav" in done.stderr
    heading, *rows = csv.reader(done.stdout.splitlines())
    assert heading == ["file", "start_s", "end_s", "layer"]
    assert {row[0] for row in rows} == {"./show.wav"}
    Path("found.csv").write_text(done.stdout)
    found = read_reference(Path("found.csv"), Path("show.wav"))
    assert error_of(class_errors([(show, found)])) < 0.15


def test_the_shipped_mixtures_are_the_papers_nine_and_find_talk_and_music(show):
    gmms = load_gmms()
    assert set(gmms.classes) == set(FrameClass) - {FrameClass.NOISE}
    assert gmms.second_pass
    assert error_of(evaluate_layers([(Path("show.wav"), Path("show.txt"))], Method.GMM)) < 0.3


@pytest.mark.parametrize("method", Method)
def test_neither_cutting_nor_gain_changes_the_layers(method):
    audio, segment = programme()[0], segmenter(method, None)
    whole = segment([audio])
    assert segment(cuts(audio)) == whole
    assert error_of(class_errors([(whole, segment([audio / 8]))])) == 0


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("samples", [0, 1, 3000, CHUNK_SAMPLES + 1, 3 * CHUNK_SAMPLES])
def test_silence_has_no_layers(method, samples):
    assert not any(segmenter(method, None)([np.zeros(samples, np.float32)]).values())


@pytest.mark.parametrize("method", Method)
def test_memory_does_not_grow_with_the_recording(method):
    audio, segment = programme()[0][:CHUNK_SAMPLES], segmenter(method, None)

    def peak(chunks):
        tracemalloc.start()
        segment(audio.copy() for _ in range(chunks))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(60) < peak(6) + audio.nbytes


def test_every_format_says_the_same_and_telephone_comes_only_on_request(show):
    found = []
    for kind in Format:
        run("segment", "show.wav", "-f", kind, "-o", "out")
        path = Path("out/show").with_suffix(kind.suffix)
        found.append(np.concatenate([*filter(None, read_reference(path, path).values())]))
    np.testing.assert_allclose(found, [found[0]] * len(Format), atol=1e-6)
    for options, layers in (([], 3), (["--telephone"], 4)):
        [entry] = json.loads(run("segment", "show.wav", "-f", "json", *options))
        assert (entry["format"], entry["file"], len(entry["layers"])) == (1, "show.wav", layers)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-f", "audacity", "-o", "."], "show.txt exists"),
        (["-f", "audacity", "other.wav"], "Add --output"),
        (["-f", "rttm", "old/show.mp3"], "the same name"),
        (["-o", "out", "old/Show.mp3"], "the same name"),
        (["-o", "show.txt"], "not a folder"),
        (["--model", "missing.json", "--method", "gmm"], "cannot read a model"),
        (["--model", DETECTOR, "--method", "gmm"], "not a model of this kind.*train-layers"),
        (["--model", DEFAULT_PATH, "--method", "network"], "holds mixtures"),
        (["--model", "eight.json"], "has no network"),
    ],
)
def test_segment_refuses_before_it_starts(show, options, message):
    save_model(loudness_model(), Path("eight.json"))
    with pytest.raises(InputError, match=message):
        run("segment", "show.wav", *options)
    assert read_reference(Path("show.txt"), Path("show.wav")) == show


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 2},
        {"classes": {}},
        {"classes": {"jazz": {"weights": "", "means": "", "variances": ""}}},
        {"classes": {"music": {"weights": "", "means": "", "variances": ""}}},
        {"classes": {"music": dict.fromkeys(["weights", "means", "variances"], "AACAPw==")}},
    ],
)
def test_damaged_mixtures_are_refused(tmp_path, damage):
    (tmp_path / "gmms.json").write_text(json.dumps(json.loads(DEFAULT_PATH.read_text()) | damage))
    with pytest.raises(InputError, match="is damaged"):
        load_gmms(tmp_path / "gmms.json")


def test_mixtures_learn_the_users_own_labels_and_the_same_seed_gives_the_same_file(show):
    needs.module("sklearn")
    Path("show.txt").write_text("0\t20\tspeech\n20\t40\tnoise\n40\t60\tspeech+music\n")
    for name in ("mine.json", "again.json"):
        report = run("train-layers", ".", "-o", name, "--mixtures", 4, "--steps", 30)
    assert Path("mine.json").read_bytes() == Path("again.json").read_bytes()
    assert "none: too little" in report
    assert load_gmms(Path("mine.json")).second_pass
    pairs = [(Path("show.wav"), Path("show.txt"))]
    assert error_of(evaluate_layers(pairs, model=Path("mine.json"))) < 0.1
    assert error_of(evaluate_layers(pairs, Method.GMM)) > 0.3  # which hear music in that "noise"


def test_a_class_with_enough_examples_can_have_the_papers_1024_mixtures():
    needs.module("sklearn")
    rng = np.random.default_rng(0)
    pieces = rng.standard_normal((120, 264, 2), np.float32)
    assert len(training.fit(pieces, 1024, rng, iterations=1).weights) == 1024
    assert len(training.fit(pieces[:4], 1024, rng, iterations=1).weights) == 35


def test_time_after_the_last_label_teaches_nothing():
    examples, (audio, layers) = Examples(np.random.default_rng(0)), programme()
    examples.add([audio], layers | {"speech": [(5, 15)], "music": [(25, 35)]})
    assert examples.seconds(FrameClass.SILENCE) == pytest.approx(8, abs=0.1)  # two pieces


@pytest.mark.parametrize(
    ("labels", "message"),
    [("0\t60\tspeech\n", "cover too little"), ("0\t60000\tspeech\n", r"lasts 60\.0 s")],
)
def test_training_refuses_labels_that_cannot_teach(show, labels, message):
    needs.module("sklearn")
    Path("show.txt").write_text(labels)
    with pytest.raises(InputError, match=message):
        run("train-layers", "show.wav", "-o", "mine.json")
    assert not Path("mine.json").exists()


def test_training_without_scikit_learn_names_the_extra(show, monkeypatch):
    monkeypatch.setattr(training, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="extra `train`"):
        run("train-layers", "show.wav", "-o", "mine.json")
