"""How many stations `airsift scan` misses and invents on simulated bands.

    python -m benchmarks.scan [BANDS] [FIRST_SEED]

A station is listenable if the receiver, told its frequency, gets 10 dB of SNR from it.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from airsift.scan.capture import scan_capture
from airsift.sources.iq_file import IqFile
from airsift.sources.stated import Stated
from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver
from tests.support.bands import band, crowded

CENTER_HZ, RATE_HZ, SECONDS = 98_000_000, 10_000_000, 0.5


def listenable(samples, stations, shift_hz):
    receiver = Receiver(RATE_HZ, [Channel(s.offset_hz + shift_hz) for s in stations], rds=False)
    receiver(samples)
    receptions = [heard.receptions[0] for heard in receiver.flush()]
    # An image of another station can be clear too, where it covers a weak one.
    return [
        s
        for s, r in zip(stations, receptions, strict=True)
        if abs(r.offset_hz) < 10e3 and 10 <= r.snr_db < s.snr_db + 2
    ]


def trial(seed, path):
    rng = np.random.default_rng(seed)
    signals, ppm = crowded(rng, RATE_HZ), rng.uniform(-100, 100)
    stations, shift_hz = [s for s in signals if s.kind != "spur"], -ppm * CENTER_HZ / 1e6
    samples = band(
        signals, RATE_HZ, SECONDS, rng, shift_hz=shift_hz, image_db=rng.uniform(-45, -25)
    )
    samples.tofile(path)
    began = time.process_time()
    scan = scan_capture(IqFile.describe(path, Stated(None, CENTER_HZ, RATE_HZ)), (0, 2e8))
    cpu_s = time.process_time() - began
    found = {s.frequency_hz - CENTER_HZ: s for s in scan.stations}
    wanted = listenable(samples, stations, shift_hz)
    missed = [s for s in wanted if s.offset_hz not in found]
    invented = [s for at, s in found.items() if at not in {each.offset_hz for each in stations}]
    for each in missed + invented:
        print(f"band {seed}: {'missed' if each in missed else 'invented'} {each}")
    counts = {"on the air": stations, "listenable": wanted, "found": found}
    counts |= {"listenable but missed": missed, "invented": invented}
    return {name: len(each) for name, each in counts.items()}, abs(scan.ppm - ppm), cpu_s


def main(bands=20, first_seed=0):
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(first_seed, first_seed + bands)
        counts, errors_ppm, cpu_s = zip(
            *(trial(s, Path(folder, "band.cs16")) for s in seeds), strict=True
        )
    totals = Counter()
    for each in counts:
        totals.update(each)
    for name, total in totals.items():
        print(f"{name:24}{total}")
    print(f"{'worst error in ppm':24}{max(errors_ppm):.1f}")
    print(f"{'CPU s a band, median':24}{np.median(cpu_s):.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
