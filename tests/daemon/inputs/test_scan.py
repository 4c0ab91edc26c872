import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift.config.plan import load_plan
from airsift.config.tuning import group
from airsift.errors import InputError
from airsift.scan.choice import choose
from airsift.scan.found import Found, Scan, on_channels
from airsift.scan.picture import draw
from airsift.scan.ready_config import render
from airsift.scan.request import Request
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.reception import Reception
from tests.support import needs
from tests.support.airwaves import Airwaves, Broadcast
from tests.support.bands import OnAir, band
from tests.support.cli import airsift


def scan(band=None, **keys):
    return Request(keys, band, None).run(lambda _: None)


def station(frequency_hz, name=None):
    return Found(frequency_hz, 30, -20, 0, True, StationInfo(0x1234, name))


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    signals = [OnAir(-750e3, 50), OnAir(-550e3, 20, "mono"), OnAir(100e3, 30, "spur")]
    signals.append(OnAir(450e3, 12))
    path = tmp_path_factory.mktemp("band") / "it's: #1.cs16"
    band(signals, 2_048_000, 0.5, np.random.default_rng(0), shift_hz=-6000).tofile(path)
    return path


def test_a_capture_gives_json_and_a_config_that_is_never_overwritten(capture, tmp_path):
    options = ["--source", capture, "--center", "100M", "--sample-rate", "2.048e6"]
    found = json.loads(airsift("scan", *options, "--json", "-o", "a.yaml", cwd=tmp_path).stdout)
    assert [(each["frequency_hz"], each["stereo"]) for each in found] == [
        (99_250_000, True),
        (99_450_000, False),
        (100_450_000, True),
    ]
    assert list(load_plan(tmp_path / "a.yaml").config.stations) == [
        "fm-99.25",
        "fm-99.45",
        "fm-100.45",
    ]
    assert "a.yaml exists" in airsift("scan", "-o", "a.yaml", code=2, cwd=tmp_path).stderr

    (tmp_path / "airsift.yaml").write_text("mine")
    assert "off by about +60 ppm" in airsift("scan", *options, cwd=tmp_path).stdout
    assert (tmp_path / "airsift.yaml").read_text() == "mine"
    assert (tmp_path / "airsift-2.yaml").read_text() == (tmp_path / "a.yaml").read_text()


def test_the_real_station_is_found_with_its_pi():
    (found,) = scan(source=needs.shared("captures/wxrt_93.1M_256k.cs16")).stations
    assert (found.frequency_hz, found.stereo, found.rds.pi) == (93_100_000, True, 0x9331)


def test_nothing_is_found_in_real_empty_captures():
    rtl = needs.shared("captures/nostation_rtl_2048k.cu8")
    assert not scan(source=rtl, center="100M", sample_rate="2.048M").stations
    assert not scan(source=needs.shared("captures/nostation_hackrf_98M_2M.sigmf-meta")).stations


def test_a_sweep_finds_names_and_the_crystals_error_and_no_alias(tmp_path):
    broadcasts = [
        Broadcast(98_700_000, 2.0),  # outside the band, clipping, and aliased into it
        Broadcast(100_350_000, 0.05, StationInfo(0xC201, "NEWS: #1")),
        Broadcast(100_900_000, 0.03),
    ]
    with Airwaves(broadcasts, ppm=45) as air:
        request = Request({"source": air.source}, "99.9-101.3", None)
        found = request.run(lambda _: None)
    assert [s.frequency_hz for s in found.stations] == [100_350_000, 100_900_000]
    assert found.stations[0].rds.name == "NEWS: #1"
    (tmp_path / "a.yaml").write_text(request.config(found)[0])
    (receiver,) = load_plan(tmp_path / "a.yaml").receivers.values()
    assert (str(receiver.source), len(receiver.channels)) == (air.source, 2)
    assert receiver.source.settings.ppm == pytest.approx(45, abs=2)


def test_a_dongle_is_retuned_and_every_dongle_gets_stations(tmp_path, fake_dongle, monkeypatch):
    np.random.default_rng(0).integers(100, 156, 2**21, np.uint8).tofile(tmp_path / "hiss.cu8")
    env = fake_dongle.play(tmp_path / "hiss.cu8") | {"FAKE_RTLSDR_SERIALS": "00000010,7,7,8"}
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    request = Request({"serial": "8"}, "100-100.3", None)
    assert not request.run(lambda _: None).stations
    assert "8 set_center_freq 100325000 -> 0" in fake_dongle.calls
    stations = [station(100_000 * tenths) for tenths in (880, 950, 960, 1040, 1050, 1060)]
    (tmp_path / "a.yaml").write_text(request.config(Scan(stations, None, []))[0])
    receivers = load_plan(tmp_path / "a.yaml").receivers.values()
    assert {r.source.serial: len(r.channels) for r in receivers} == {"8": 2, "00000010": 3}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "centre frequency. Give --center"),
        ({"center": "100M"}, "Give --sample-rate"),
        ({"center": "100M", "sample_rate": "fast"}, "--sample-rate: 'fast' cannot be read"),
        ({"center": "100M", "sample_rate": "20M"}, "holds 0.05 s"),
        ({"center": "100M", "sample_rate": "2M", "band": "108-88"}, "--band"),
        ({"center": "100M", "source": "rtlsdr"}, "use --band"),
    ],
)
def test_a_mistake_names_its_option(capture, keys, message):
    with pytest.raises(InputError, match=message):
        scan(**{"source": capture} | keys)


@pytest.mark.parametrize(
    ("true_hz", "ppm"),
    [([87.6e6, 99.95e6, 107.9e6], 0), ([87.6e6, 99.95e6, 107.9e6], -240), ([66.02e6, 73.13e6], 50)],
)
def test_carriers_are_put_on_their_channels_despite_the_crystal(true_hz, ppm):
    carriers = [Reception(-20, 30, f / (1 + ppm / 1e6), True, True) for f in true_hz]
    stations, measured_ppm = on_channels(carriers)
    assert [s.frequency_hz for s in stations] == true_hz
    assert measured_ppm == pytest.approx(ppm, abs=0.01)


@given(st.sets(st.integers(875, 980), max_size=8), st.integers(1, 3))
def test_no_choice_holds_more_stations(tenths, dongles):
    frequencies = [100_000 * each for each in tenths]
    subsets = (s for n in range(len(tenths) + 1) for s in itertools.combinations(frequencies, n))
    most = max(len(subset) for subset in subsets if len(group(subset)) <= dongles)
    groups = choose([station(f) for f in frequencies], dongles)
    assert len(groups) <= dongles
    assert all(len(group(s.frequency_hz for s in each)) == 1 for each in groups)
    assert len({s for each in groups for s in each}) == most


@settings(max_examples=40)
@given(st.text(max_size=8) | st.sampled_from(["../..", "a\nweb: 1", "\x85\u2028x: y", "\ufeff"]))
def test_no_rds_name_can_break_the_config_or_reach_a_path(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "named.yaml"
    text = render([({"source": "rtlsdr"}, [station(10**8, name)])], [station(9 * 10**7, name)], 75)
    path.write_text(text, encoding="utf-8")
    assert list(load_plan(path).config.stations) == ["fm-100"]


@pytest.mark.parametrize("width", [0, 40, 200])
def test_the_picture_marks_a_station_under_its_peak(width):
    spectrum = [(f, -20.0 if f == 95e6 else -60.0) for f in np.arange(87.5e6, 108e6, 25e3)]
    top, *_, marks, _ = draw(Scan([station(95_000_000)], None, spectrum), width).splitlines()
    assert top.index("█") == marks.index("^")
