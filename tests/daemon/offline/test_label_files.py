import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift.errors import InputError
from airsift.label_files import Region, format_labels, read_label_file

CLEAN = "0.000000\t12.500000\tspeech\n12.500000\t83.250000\tgarbage\n"


def read(folder, content):
    (path := folder / "a.txt").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return read_label_file(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(".", ","),
        "# 1.0\t2.0\tmusic\n" + CLEAN.replace("12.500000", "1.25E+01"),
        CLEAN.replace("\n", "\n\\\t100.0\t4000.0\n"),
        CLEAN + "20.0\t20.0\ta point\n\t\t\n",
        "Show of 2 May\n\nstart\tend\tlabel\n" + CLEAN,
        CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace("\t", ", "),
        '"0","12.5","speech"\n"12.5","83.25","garbage",,\n',
        "0  12.5 speech\n0:12.5  1:23,25\tgarbage \n".replace("\t", " "),
    ],
)
def test_labels_as_people_save_them_read_the_same(tmp_path, content):
    assert read(tmp_path, content) == [(0, 12.5, "speech"), (12.5, 83.25, "garbage")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("5\t2\tspeech", "line 1: it ends at 2"),
        ("-1\t2\tspeech\n" + CLEAN, "line 1"),
        ("O.5\t2.5\tspeech\n" + CLEAN, "line 1"),
        (CLEAN + "90\tnan\tspeech", "line 3: 'nan' is not a time"),
        ("#N/A\t2.5\tspeech\n" + CLEAN, "line 1"),
        ("0,5,12,5,speech", "commas"),
        ("Good evening.", "no labels"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@given(st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 10**5))))
def test_what_is_written_reads_back(tmp_path_factory, spans):
    regions = [Region(start / 8, (start + length) / 8, "a, b; c") for start, length in spans]
    assert read(tmp_path_factory.getbasetemp(), format_labels(regions)) == regions
