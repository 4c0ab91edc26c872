import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift.archive.overrides import Overrides, write_overrides
from airsift.config.plan import load_plan
from airsift.config.tuning import DONGLE_RATES_HZ, group, reach_hz, tune
from airsift.errors import InputError
from tests.support.cli import airsift
from tests.support.radio import write_config


def plan(folder, megahertz, receivers=""):
    stations = "".join(f"  s{n}:\n    frequency: {f}\n" for n, f in enumerate(megahertz))
    (folder / "c.yaml").write_text(f"storage:\n  path: a\n{receivers}stations:\n{stations}")
    return load_plan(folder / "c.yaml")


@pytest.mark.parametrize(
    ("megahertz", "rate_hz"),
    [
        ([100.0], 960_000),
        ([100.0, 100.6], 960_000),
        ([100.0, 101.0], 1_440_000),
        ([99.3 + 0.2 * n for n in range(8)], 1_920_000),
        ([99.0 + 0.3 * n for n in range(8)], 2_400_000),
    ],
)
def test_the_lowest_rate_that_serves_is_chosen(tmp_path, megahertz, rate_hz):
    chosen = plan(tmp_path, [round(f, 1) for f in megahertz])
    (receiver,) = chosen.receivers.values()
    assert receiver.source.sample_rate_hz == rate_hz
    assert min(abs(channel.offset_hz) for channel in receiver.channels.values()) >= 100_000
    assert not list(chosen.warnings())


@given(st.sets(st.integers(0, 43), min_size=1, max_size=10))
def test_stations_are_in_reach_and_off_the_spike_whenever_that_is_possible(steps):
    frequencies = [98_000_000 + 50_000 * step for step in steps]

    def is_clear(center, rate):
        return all(100_000 <= abs(f - center) <= reach_hz(rate) for f in frequencies)

    center, rate = tune(frequencies)
    assert all(abs(f - center) <= reach_hz(rate) for f in frequencies)
    possible = any(is_clear(c, DONGLE_RATES_HZ[-1]) for c in range(96_000_000, 102_000_000, 25_000))
    assert is_clear(center, rate) == possible


@given(st.sets(st.integers(875, 1080), min_size=1))
def test_groups_are_the_fewest(steps):
    groups = group(100_000 * step for step in steps)
    assert all(each[-1] - each[0] <= 2_150_000 for each in groups)
    # No two of their lowest stations could share a dongle, so fewer cannot do.
    assert all(b[0] - a[0] > 2_150_000 for a, b in zip(groups, groups[1:], strict=False))  # noqa: RUF007


def test_a_misfit_names_the_stations_and_the_dongles_needed(tmp_path):
    with pytest.raises(
        InputError, match=r"(?s):7: .*s1 \(95 MHz\), s2 \(104 MHz\).*need 3 dongles"
    ):
        plan(tmp_path, [88, 95, 104])


def test_stations_are_shared_out_among_dongles(tmp_path):
    receivers = "receivers:\n  free: {serial: a}\n  fixed: {serial: b, center: 88.5}\n"
    chosen = plan(tmp_path, [88, 104, 89, 105], receivers).receivers
    assert {name: list(r.channels) for name, r in chosen.items()} == {
        "free": ["s1", "s3"],
        "fixed": ["s0", "s2"],
    }


def test_with_a_given_centre_the_spike_only_warns_and_the_edge_refuses(tmp_path):
    receivers = "receivers:\n  a: {center: 100, sample_rate: 2.4M}\n"
    assert "DC spike" in next(plan(tmp_path, [100, 101.075], receivers).warnings())
    with pytest.raises(InputError, match=r"covers 98\.925 MHz to 101\.075 MHz"):
        plan(tmp_path, [101.1], receivers)


def test_what_the_console_has_overridden_is_told(tmp_path):
    config, root = write_config(tmp_path, {}), tmp_path / "archive"
    root.mkdir()
    write_overrides(root, "news", Overrides(models=("taught.json",), keep_all_until=2e10))
    printed = airsift("check", config).stdout
    assert "news uses the model that was taught in the console" in printed
    assert "news keeps everything until 2603" in printed
