import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift.archive import layout
from airsift.config import quantities
from airsift.config.load import load_config
from airsift.config.plan import load_plan
from airsift.errors import InputError
from tests.support import needs
from tests.support.cli import airsift

BASE = "storage:\n  path: archive\nstations:\n  news:\n    frequency: 101.1\n"


def write(folder, text=BASE, encoding="utf-8", name="airsift.yaml"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    "text",
    [
        *("101.1", "101,1 MHz", "101.1M", "101100 kHz", "101100000", "101.1 mhz", "1.011e8"),
        *("101,100 kHz", "101.100.000 Hz", "101 100 000", "101.100", "101.1\xa0MHz", "101.1 FM"),
    ],
)
def test_spellings_of_one_frequency(tmp_path, text):
    config = load_config(write(tmp_path, BASE.replace("101.1", text)))
    assert config.stations["news"].frequency_hz == 101_100_000


@pytest.mark.parametrize(
    ("quantity", "text", "value"),
    [
        (quantities.sample_rate, "2.4e6", 2.4e6),
        (quantities.sample_rate, "2,048 MS/s", 2.048e6),
        (quantities.size, "1,5 GB", 1.5e9),
        (quantities.size, "1 500 MB", 1.5e9),
        (quantities.duration, "90 Days", 90 * 86400),
        (quantities.deemphasis, "75 µs", 75e-6),
        (quantities.ppm, "\N{MINUS SIGN}12", -12),
    ],
)
def test_other_quantities(quantity, text, value):
    assert quantity(text) == value


@given(st.text() | st.text("0123456789.,e- kMHz", max_size=12))
def test_any_text_is_a_frequency_or_a_value_error(text):
    try:
        frequency_hz = quantities.station_frequency(text)
    except ValueError as error:
        frequency_hz = None
        message = str(error)
    assert 64e6 <= frequency_hz <= 108e6 if frequency_hz else "Write" in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    text = BASE.replace("news", "Ràdio")
    clean = load_config(write(tmp_path, text))
    assert load_config(write(tmp_path, text.replace("\n", "\r\n"), encoding)) == clean


def test_a_file_pasted_from_a_web_page_reads_the_same(tmp_path):
    clean = load_config(write(tmp_path))
    assert load_config(write(tmp_path, BASE.replace(" ", "\xa0"))) == clean


def test_yaml_does_not_retype_serials_or_names(tmp_path):
    text = BASE.replace("news", "NO") + "web: off\nreceivers:\n  1:\n    serial: 00000010\n"
    config = load_config(write(tmp_path, text))
    assert (list(config.stations), config.receivers["1"].serial) == (["NO"], "00000010")
    assert config.web is None


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        (BASE + "    frequncy: 99\n", 6, "Did you mean 'frequency'"),
        (BASE.replace("frequency", "Frequency"), 5, "Did you mean 'frequency'"),
        (BASE + "    frequency: 99\n", 6, "repeated from .*:5"),
        (BASE + "\tkeep: all\n", 6, "tab.*Use spaces"),
        (BASE.replace(" 101.1", "\t101.1"), 5, "tab.*Use spaces"),
        (BASE.replace("101.1", "1011"), 5, "out of range. Write a frequency from 64 to 108"),
        (BASE.replace("101.1", ".nan"), 5, "cannot be read"),
        (BASE.replace("101.1", ""), 5, "'frequency' is missing"),
        (BASE.replace("\n    frequency:", ""), 4, "indented `key: value`"),
        (BASE + "    keep: music\n", 6, "Write 'speech' or 'all'"),
        (BASE + "    padding: maybe\n", 6, "true or false"),
        (BASE + "    deemphasis: 60 us\n", 6, "50 us or 75 us"),
        (BASE + "    max_age: 6m\n", 6, "6 months"),
        (BASE + "    max_age: 30\n", 6, "with its unit"),
        (BASE + "    max_size: 0 GB\n", 6, "leave the key out"),
        (BASE + "    max_size: 1.500 GB\n", 6, "ambiguous"),
        (BASE + "    model: nowhere.json\n", 6, "there is no file"),
        (BASE + "    receiver: roof\n", 6, "no receiver 'roof'"),
        (BASE + "  NEWS:\n    frequency: 101.3\n", 6, "too like 'news'"),
        (BASE + '  "a\\nb":\n    frequency: 101.3\n', 6, "printable"),
        (BASE + "receivers:\n  a:\n    sample_rate: 500k\n", 8, "Leave the key out"),
        (BASE + "receivers:\n  a:\n    gain: 80 dB\n", 8, "0 to 50 dB"),
        (BASE + "receivers:\n  a:\n    source: http://x\n", 8, "rtl_tcp://host:1234"),
        (BASE + "receivers:\n  a:\n    source: rtl_tcp://x:99999\n", 8, "[Pp]ort"),
        (BASE + "receivers:\n  a:\n    source: none.cu8\n", 8, "there is no file"),
        (BASE + "receivers:\n  a:\n  b:\n", 8, "needs a `serial`"),
        (BASE + "hook: {command: [a\n", 6, "not valid YAML"),
        (BASE + "hook: &a [*a]\n", 1, "alias"),
        (BASE.replace("news", "Ràdio"), 4, "Save the file as UTF-8"),
        ("storage:\n  path: x\n", 1, "no stations"),
        ("", 1, "'storage' is missing"),
        ("- a\n", 1, "key: value"),
    ],
)
def test_each_mistake_gets_file_line_and_remedy(tmp_path, text, line, remedy):
    path = write(tmp_path, text, "latin-1")
    with pytest.raises(InputError, match=f"(?s)^{re.escape(str(path))}:{line}: .*{remedy}"):
        load_plan(path)


def test_an_alias_bomb_is_refused(tmp_path):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(InputError, match="fewer aliases"):
        load_config(write(tmp_path, "\n".join(["a0: &a0 [x]", *lines])))


def test_a_station_file_has_its_own_folder_and_lines(tmp_path):
    model = write(tmp_path, "", name="stations/taught.json")
    write(tmp_path, "frequency: 101.5\nmodel: taught.json\n", name="stations/Первый.yaml")
    assert load_config(write(tmp_path)).stations["Первый"].model == model
    write(tmp_path, "frequency: 101.5\nkeep: no\n", name="stations/Первый.yaml")
    with pytest.raises(InputError, match=r"Первый\.yaml:2: "):
        load_config(write(tmp_path))


def test_a_station_in_both_places_is_refused(tmp_path):
    write(tmp_path, "frequency: 101.5\n", name="stations/news.yaml")
    with pytest.raises(InputError, match="'news' is repeated"):
        load_config(write(tmp_path))


@given(
    st.text(min_size=1, max_size=20) | st.sampled_from(["..", "../x", "/etc", ".airsift", "%2F"])
)
def test_any_name_is_refused_or_is_one_folder_inside(tmp_path_factory, name):
    root = tmp_path_factory.mktemp("names")
    try:
        layout.check_station_name(name)
    except ValueError:
        assert not name.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in name)
        return
    layout.day_folder(root, name, "2026-01-01").mkdir(parents=True)
    assert [path.parent.parent for path in root.rglob("2026-01-01")] == [root]
    assert not layout.own_folder(root).exists()
    assert layout.stations(root) == [name]


@pytest.mark.parametrize("path", sorted(needs.ROOT.glob("config/**/airsift.yaml")), ids=str)
def test_the_examples_load(path):
    assert load_plan(path).receivers


def test_the_shipped_config_deletes_nothing_and_all_its_comments_are_valid(tmp_path):
    path = needs.ROOT / "config/airsift.yaml"
    storage = load_config(path).storage
    assert (storage.when_full, storage.max_age_s, storage.max_bytes) == ("wait", None, None)
    text = re.sub(r"(?m)^( *)# ( *[a-z_]+:( |$))", r"\1\2", path.read_text())
    config = load_plan(write(tmp_path, text)).config
    assert config.storage.when_full == "delete_oldest"
    assert config.hook.command == ("/usr/local/bin/tell-me",)


def test_check_prints_the_plan_and_creates_nothing(tmp_path):
    output = airsift("check", write(tmp_path)).stdout
    assert "101.1 MHz" in output
    assert re.search(r"holds [\d,]+ days", output)
    assert not (tmp_path / "archive").exists()


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_bad_config_is_one_message_and_exit_2(tmp_path, command):
    done = airsift(command, write(tmp_path, BASE + "    colour: red\n"), code=2)
    assert len(done.stderr.splitlines()) == 1
