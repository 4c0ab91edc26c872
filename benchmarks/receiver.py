"""The receiver's CPU time beside GNU Radio's, on the same 2.4 MS/s cu8 file.

Both sides read the file and give 22,050 Hz audio. airsift also measures reception and decodes RDS.
Start-up is left out on both sides.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver
from benchmarks import gnuradio_peer

BLOCK_BYTES = 262_144  # as a dongle delivers them


def cpu_per_second(path, offsets_hz, *, rate_hz=gnuradio_peer.RATE_HZ, rds=True):
    receiver = Receiver(rate_hz, [Channel(hz) for hz in offsets_hz], rds=rds)
    receiver(np.zeros((rate_hz // 2, 2), np.uint8))  # loads the kernels
    receiver.flush()
    start_s = time.process_time()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            receiver(np.frombuffer(block, np.uint8).reshape(-1, 2))
    receiver.flush()
    return (time.process_time() - start_s) / (path.stat().st_size / 2 / rate_hz)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=33, help="of signal")
    seconds = parser.parse_args().seconds
    print("CPU ms a second of signal")
    print(f"{'stations':>8} {'airsift':>8} {'no RDS':>7} {'GNU Radio':>10} {'ratio':>6}  flowgraph")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "band.cu8")
        gnuradio_peer.write_band(path, seconds)
        for count in (1, 8):
            offsets_hz = gnuradio_peer.OFFSETS_HZ[:count]
            theirs, flowgraph = gnuradio_peer.cpu_per_second(path, offsets_hz)
            ours, plain = (cpu_per_second(path, offsets_hz, rds=rds) for rds in (True, False))
            print(
                f"{count:8} {1e3 * ours:8.1f} {1e3 * plain:7.1f} {1e3 * theirs:10.1f} "
                f"{ours / theirs:6.3f}  {flowgraph}"
            )


if __name__ == "__main__":
    main()
