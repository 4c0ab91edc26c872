import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from airsift.errors import InputError
from airsift.models.store import load_model, save_model
from airsift.training.labels import add_label
from airsift.training.teaching import teach
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from tests.support.archives import NOON, decide, store
from tests.support.files import invoke, loudness_file, write
from tests.support.radio import loudness_model, pattern
from tests.support.voices import demo_audio


def clip(name):
    return demo_audio(name)[: 6 * CHUNK_SAMPLES]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("labelled")
    for folder, name in [("Speech", "talk"), ("garbage/songs", "music")]:
        for number in (1, 2):
            write(root / folder / f"{number}.flac", clip(f"{name}-{number}"))
    (root / "Speech/1.txt").write_text("A transcript, and no label file.")
    return root


def evaluate(*arguments):
    return json.loads(invoke("evaluate", *arguments, "--json", "-j", 1))


def test_folders_train_a_model_that_works_on_other_audio(tmp_path, folders):
    printed = invoke("train", folders, "-o", (model := tmp_path / "news.json"), "-j", 1)
    assert "12 chunks of speech and 12 of garbage" in printed
    assert load_model(model).network == load_model().network
    show = write(tmp_path / "show.wav", np.concatenate([clip("music-3"), clip("talk-3")]))
    show.with_suffix(".txt").write_text("0\t30\tMusic\n30\t60\tspeech\n")
    assert evaluate(show, "-m", model)["by_chunk"]["equal_error_rate"] == 0


def test_the_papers_experts_alone_need_no_network(tmp_path, folders):
    invoke(
        "train",
        folders,
        "-o",
        tmp_path / "a.json",
        "--experts",
        "paper",
        "--miss-rate",
        "0,5 %",
        "-j",
        1,
    )
    model = load_model(tmp_path / "a.json")
    assert (model.network, len(model.fusion.weights)) == (None, 8)


def test_a_better_model_is_not_replaced_by_a_worse(tmp_path, folders, monkeypatch):
    save_model(load_model(), model := tmp_path / "a.json")
    before = model.read_bytes()
    monkeypatch.setattr("airsift_dsp.speech.adaptation._threshold", lambda *_: 1e9)
    assert "the new model is worse" in invoke("train", folders, "-o", model, "-j", 1)
    assert model.read_bytes() == before
    invoke("train", folders, "-o", model, "--force", "-j", 1)
    assert load_model(model).fusion.threshold == 1e9


def test_a_file_that_is_no_model_is_not_replaced(tmp_path, folders):
    (config := tmp_path / "airsift.yaml").write_text("stations: {}")
    with pytest.raises(InputError, match="not a model"):
        invoke("train", folders, "-o", config, "--force")
    assert config.read_text() == "stations: {}"


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (None, [], "a.wav has no labels"),
        ("0\t10\tspeach", [], "the label at 0 s is 'speach'"),
        ("0\t20\tspeech", [], "--unlabelled garbage"),
        ("0\t20\tspeech", ["--miss-rate", "0.5"], "unclear"),
        ("0\t20\tspeech", ["--station", "news"], "config or archive"),
    ],
)
def test_a_mistake_is_named(tmp_path, labels, options, cause):
    audio = write(tmp_path / "a.wav", "SSSS....")
    if labels:
        audio.with_suffix(".txt").write_text(labels)
    with pytest.raises(InputError, match=cause):
        invoke("train", audio, "-o", tmp_path / "a.json", *options)
    assert not (tmp_path / "a.json").exists()


def test_the_timelines_labels_teach_without_audio(tmp_path):
    """The station's model is deaf to all of its talk, and the operator says so."""
    audio = np.concatenate([clip("talk-1"), clip("music-1")] * 2)
    deaf = replace(load_model(), fusion=load_model().fusion.with_threshold(1e4))
    root = tmp_path / "archive"
    assert not store(root, decide(audio, model=deaf))
    for number, label in enumerate(["speech", "garbage", "speech", "garbage"]):
        add_label(root, "news", NOON + 6 * number * CHUNK_S, NOON + 200, label)
    add_label(root, "news", NOON, NOON + 2 * CHUNK_S, None)
    training = teach(root, "news", deaf)
    assert (training.speech_chunks, training.garbage_chunks) == (10, 12)
    assert training.old.false_rejection == 1
    assert training.better
    assert "10 chunks of speech" in invoke("train", root, "-s", "NEWS", "-o", tmp_path / "a.json")
    assert evaluate(root, "-s", "news", "--from", "2026-01-01T12:00:30")["speech_chunks"] == 6
    with pytest.raises(InputError, match="0 chunks of speech"):
        teach(root, "news", replace(deaf, network=b"another network"))


def test_errors_are_counted_by_chunk_and_after_the_gate(tmp_path):
    show = write(tmp_path / "show.wav", pattern("SS.SS" + "....S.....")[:-1000])
    show.with_suffix(".txt").write_text("0\t25\tspeech\n")
    write(tmp_path / "music/clean.wav", "." * 10)
    result = evaluate(tmp_path, "-m", loudness_file(tmp_path), "--unlabelled", "garbage")
    stages = [result[stage] for stage in ("by_chunk", "after_filter", "after_padding")]
    shares = [(each["false_acceptance"], each["false_rejection"]) for each in stages]
    assert shares == [(1 / 20, 1 / 5), (0, 0), (1 / 20, 0)]
    assert result["after_filter"]["equal_error_rate"] == 0
    assert result["experts"]["energy"] == result["by_chunk"]["equal_error_rate"] > 0
    assert result["worst"] == [
        {"name": str(show), "chunks": 15, "accepted": 1, "missed": 1, "first_s": 2 * CHUNK_S}
    ]


def test_talk_over_music_is_speech_and_a_label_within_another_corrects_it(tmp_path):
    show = write(tmp_path / "show.wav", "SS.SS..")
    show.with_suffix(".txt").write_text("0\t25\tspeech\n10\t15\tgarbage\n20\t35\tmusic\n")
    assert evaluate(show, "-m", loudness_file(tmp_path))["worst"] == []


def test_the_picture_shows_both_curves_and_three_operating_points(tmp_path, folders):
    save_model(replace(loudness_model(), name="<b>&"), model := tmp_path / "a.json")
    plot = tmp_path / "figure.svg"
    printed = invoke(
        "evaluate", folders, "-m", model, "--plot", plot, "--training", folders, "-j", 1
    )
    assert "after the padding" in printed
    svg = ElementTree.parse(plot)
    assert len(svg.findall("{*}polyline")) == 2
    assert len(svg.findall("{*}g")) == 2 * 3 * 2  # each also in the legend
    assert any(text.text.startswith("<b>&") for text in svg.findall("{*}text"))


def test_layers_are_scored_by_class_error_time(tmp_path):
    show = write(tmp_path / "show.wav", np.concatenate([clip("music-3"), clip("talk-3")]))
    show.with_suffix(".txt").write_text("0\t30\tmusic\n30\t59.9\tspeech\n")
    errors = evaluate(show, "--layers")
    assert errors["speech"]["missed_s"] < errors["speech"]["reference_s"] / 4
