"""GNU Radio as the peer to measure against, and the band that both sides receive.

Debian's packages: gnuradio, and gr-rds for RDS.
"""

import json
import subprocess
from pathlib import Path

import numpy as np

from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.transmitter import CU8_FULL_SCALE_LSB, Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ

PYTHON = "/usr/bin/python3"  # GNU Radio is not installed into virtual environments
RATE_HZ = 2_400_000
OFFSETS_HZ = (-1050e3, -750e3, -450e3, -150e3, 150e3, 450e3, 750e3, 1050e3)

_FLOWGRAPHS = Path(__file__).with_name("gnuradio_flowgraphs.py")
_VARIANTS = [(kind, decimation) for kind in ("fir", "fft") for decimation in (5, 10)]


def has(module):
    """Whether the system's Python has `gnuradio`, or `rds`."""
    command = [PYTHON, "-I", "-c", f"import {module}"]
    return Path(PYTHON).exists() and not subprocess.run(command, capture_output=True).returncode


def run(function, **arguments):
    """Calls a function of `gnuradio_flowgraphs`."""
    command = [PYTHON, "-I", _FLOWGRAPHS, function, json.dumps(arguments, default=str)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output.splitlines()[-1])


def cpu_per_second(path, offsets_hz, rate_hz=RATE_HZ):
    """CPU seconds a second of this cu8 file, in GNU Radio's cheapest flowgraph; and its name."""
    seconds = Path(path).stat().st_size / 2 / rate_hz
    band = {"path": path, "rate_hz": rate_hz, "offsets_hz": list(offsets_hz)}
    return min(
        (
            run("receive", **band, channel_filter=kind, audio_decimation=decimation) / seconds,
            f"freq_xlating_{kind}_filter, wfm_rcv decimating by {decimation}",
        )
        for kind, decimation in _VARIANTS
    )


def write_band(path, seconds, programmes=None, offsets_hz=OFFSETS_HZ, rate_hz=RATE_HZ):
    """Writes a cu8 file of stereo stations with RDS, each of amplitude 10 LSB.

    `programmes` holds each station's audio, which is repeated as needed; the default is noise.
    """
    rng = np.random.default_rng(0)
    if programmes is None:
        programmes = rng.normal(0, 0.04, (len(offsets_hz), 5 * AUDIO_RATE_HZ)).astype(np.float32)
    transmitters = [
        Transmitter(rate_hz, hz, station_info=StationInfo(0xC200 + n, f"RADIO {n}", 1, "The news"))
        for n, hz in enumerate(offsets_hz)
    ]
    piece = AUDIO_RATE_HZ // 10
    with Path(path).open("wb") as file:
        for start in range(0, round(seconds * AUDIO_RATE_HZ), piece):
            span = np.arange(start, start + piece)
            stations = zip(transmitters, programmes, strict=True)
            iq = sum(send(audio[span % len(audio)]) for send, audio in stations)
            file.write(to_cu8(iq * (10 / CU8_FULL_SCALE_LSB), noise_lsb=0.5, rng=rng))
