"""The receiver on signals that airsift did not make."""

import numpy as np
import pytest

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver
from benchmarks import gnuradio_peer, rds
from tests.support import fm, needs
from tests.support.streams import feed


def need(module):
    if not gnuradio_peer.has(module):
        needs.missing(f"{module} in the system's Python")


def capture(name, dtype):
    return np.fromfile(needs.shared(f"captures/{name}"), dtype).reshape(-1, 2)


@pytest.mark.parametrize("emphasis_s", [50e-6, 75e-6])
def test_gnu_radios_transmitter_is_received_flat_and_clean(tmp_path, emphasis_s):
    need("gnuradio")
    tones_hz, time_s = (50, 1000, 5000, 10_000), fm.times(48_000, 0.6)
    sent = np.concatenate([0.15 * np.sin(2 * np.pi * hz * time_s) for hz in tones_hz])
    paths = {"audio_path": tmp_path / "audio.f32", "iq_path": tmp_path / "iq.cf32"}
    sent.astype(np.float32).tofile(paths["audio_path"])
    gnuradio_peer.run(
        "transmit", **paths, audio_rate_hz=48_000, rate_hz=480_000, preemphasis_s=emphasis_s
    )
    samples = np.fromfile(paths["iq_path"], np.float32).reshape(-1, 2)
    audio = fm.receive(samples, 480_000, 0, emphasis_s).audio
    parts = [part[500:-500] for part in np.array_split(audio, len(tones_hz))]
    gains = np.abs([fm.phasor(part, hz) for part, hz in zip(parts, tones_hz, strict=True)]) / 0.075
    assert np.abs(20 * np.log10(gains)).max() < 1
    assert fm.sinad_db(parts[1]) > 70


def test_a_real_station_is_heard_and_identified():
    heard = fm.receive(capture("wxrt_93.1M_256k.cs16", "<i2"), 256e3, 0, 75e-6)
    (reception,) = heard.receptions
    assert (reception.carrier, reception.pilot) == (True, True)
    assert reception.offset_hz == pytest.approx(2000, abs=300)
    assert 0.05 < heard.audio.std() < 0.3
    assert np.abs(heard.audio[200:]).max() < 0.6
    # It scrolls song titles through its name, and nothing is sent twice within this second.
    assert heard.station_info.pi == 0x9331
    assert (heard.station_info.name, heard.station_info.radiotext) == (None, None)


@pytest.mark.parametrize(
    ("name", "dtype", "rate_hz"),
    [("nostation_rtl_2048k.cu8", "u1", 2_048e3), ("nostation_hackrf_98M_2M.sigmf-data", "i1", 2e6)],
)
def test_empty_captures_hold_no_station(name, dtype, rate_hz):
    channels = [Channel(offset_hz) for offset_hz in np.arange(-850e3, 851e3, 50e3)]
    *_, last = feed(Receiver(rate_hz, channels), [capture(name, dtype)])
    assert {(h.receptions[0].carrier, h.station_info) for h in last} == {(False, None)}


@pytest.fixture(scope="module")
def gr_rds_station():
    need("rds")
    return rds.broadcast(12)


def test_all_that_gr_rds_sends_is_read(gr_rds_station):
    samples = rds.with_noise(gr_rds_station, 25, seed=0)
    assert fm.receive(samples, rds.RATE_HZ).station_info == rds.STATION


@pytest.mark.parametrize("snr_db", [20, 17, 14, 11])
def test_rds_is_read_as_well_as_gr_rds_reads_it_and_never_wrongly(gr_rds_station, snr_db):
    samples = rds.with_noise(gr_rds_station, snr_db, seed=snr_db)
    rights = {rds.STATION.name}, {rds.STATION.radiotext}
    for ours, theirs, right in zip(rds.ours(samples), rds.theirs(samples), rights, strict=True):
        assert theirs & right <= ours <= right
        assert snr_db < 20 or theirs == right
