from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift.errors import InputError
from airsift.segmenting.evaluation import class_errors, error_table
from airsift.segmenting.formats import Document, Format
from airsift.segmenting.references import read_reference, reference_for
from airsift_dsp.layers.stretches import union
from tests.support import needs

NONE = {"speech": [], "music": [], "noise": [], "telephone": []}
TRUTH = NONE | {"speech": [(1.5, 9.0)], "music": [(4.0, 9.0)]}
AUDIO = Path('tapes/a "b", é.wav')


def written(folder, kind, recordings):
    document, path = Document(kind), folder / f"labels{kind.suffix}"
    body = "".join(document.add(str(name), layers) for name, layers in recordings.items())
    path.write_text(document.opening + body + document.closing, encoding="utf-8")
    return path


stretches = st.lists(st.tuples(*[st.integers(0, 700_000).map(lambda n: n / 8)] * 2), max_size=4)


@given(st.sampled_from(Format), stretches, stretches)
def test_what_is_written_is_read_back(tmp_path_factory, kind, speech, noise):
    layers = NONE | {"speech": union(speech), "noise": union(noise)}
    path = written(tmp_path_factory.getbasetemp(), kind, {AUDIO: layers})
    assert read_reference(path, AUDIO) == layers


@pytest.mark.parametrize("kind", [Format.CSV, Format.RTTM, Format.JSON])
def test_a_recording_is_picked_from_labels_of_several(tmp_path, kind):
    path = written(tmp_path, kind, {"other.wav": NONE | {"noise": [(0, 5)]}, AUDIO: TRUTH})
    assert read_reference(path, Path("moved") / AUDIO.name) == TRUTH
    with pytest.raises(InputError, match=r"names 0 recordings like third\.wav"):
        read_reference(path, Path("third.wav"))


def test_pyannote_reads_our_rttm(tmp_path):
    load_rttm = needs.module("pyannote.database.util").load_rttm
    annotation = load_rttm(written(tmp_path, Format.RTTM, {"in/my show.mp3": TRUTH}))["my_show"]
    found = [(*span, label) for span, _, label in annotation.itertracks(yield_label=True)]
    assert found == [(1.5, 9, "speech"), (4, 9, "music")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeff1,5\t4\tSpeech \r\n4\t9\tspeech + MUSIC\r\n9\t12\tsilence\r\n"),
        ("a.txt", "4\t9\tspeech_music\n1.5\t5\tspeech\n"),
        ("a.csv", "\ufeffLayer;File;start_s;end_s\r\nspeech;a;1,5;9\r\nmusic;a;4;9\r\n;;;\r\n"),
        ("a.csv", "start,end,label\n1.5,9,speech\n4,9,music\n"),
        ("a.RTTM", ";; made\nSPEAKER a 1 1.5 7.5 - - speech -\n\nSEGMENT a 1 4 5 - - music\n"),
    ],
)
def test_labels_as_people_save_them_are_the_same_labels(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_reference(tmp_path / name, AUDIO) == TRUTH


def test_a_caller_is_speech_too(tmp_path):
    (tmp_path / "a.txt").write_text("1\t2\ttelephone\n")
    expected = NONE | {"speech": [(1, 2)], "telephone": [(1, 2)]}
    assert read_reference(tmp_path / "a.txt", AUDIO) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "1\t2\tno music\n", "'no music' at 1 s is no layer"),
        ("a.txt", "1\t2\t\n", "is no layer"),
        ("a.csv", "file,start_s,end_s,layer\na,1,speech\n", "line 2"),
        ("a.csv", "file,start_s,end_s,layer\na,1,nan,speech\n", "from 1 s to nan s"),
        ("a.rttm", "SPEAKER a 1 5 -2 - - speech\n", "from 5 s to 3 s"),
        ("a.rttm", "SPEAKER a 1 5\n", "line 1 is not RTTM"),
        ("a.json", '{"layers": 1}', "Expected `object`"),
        ("a.json", '{"format": 2, "layers": {}}', "format 2"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_reference(tmp_path / name, AUDIO)


def test_the_labels_beside_a_recording_are_found_unless_there_are_two(tmp_path):
    audio = tmp_path / "show.2027.mp3"
    (tmp_path / "show.2027.json").touch()
    with pytest.raises(InputError, match="has no labels"):
        reference_for(audio)
    (tmp_path / "show.2027.txt").touch()
    assert reference_for(audio) == tmp_path / "show.2027.txt"
    (tmp_path / "show.2027.mp3.rttm").touch()
    with pytest.raises(InputError, match="both"):
        reference_for(audio)


def test_overall_is_summed_error_time_over_summed_reference_time():
    truth = NONE | {"speech": [(0, 92)], "music": [(100, 112)]}
    found = NONE | {"speech": [(0, 92)], "noise": [(50, 55)], "telephone": [(0, 92)]}
    assert error_table(class_errors([(truth, found)])) == (
        ["Class time", "Speech", "Music", "Noise", "Overall"],
        [
            ["Missed", "0.00 %", "100.00 %", "0 s", "10.00 %"],
            ["False alarm", "0.00 %", "0.00 %", "5 s", "5.00 %"],
            ["Total error", "0.00 %", "100.00 %", "5 s", "15.00 %"],
            ["Reference time", "90 s", "10 s", "0 s", "100 s"],
        ],
    )
