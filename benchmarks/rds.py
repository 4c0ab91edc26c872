"""RDS beside gr-rds as noise rises, and what it costs.

gr-rds encodes the station, and both decoders get the same cu8 file. A trial counts for gr-rds if
the text that it would display is ever whole and right, and for airsift only if it is confirmed.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.receiver import Receiver
from airsift_dsp.fm.transmitter import CU8_FULL_SCALE_LSB, Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ
from benchmarks import gnuradio_peer

RATE_HZ = 250_000
STATION = StationInfo(0xD393, "WDR 3", 14, "Concert: Mahler, Symphony No. 5, live from Cologne")
AMPLITUDE_LSB = 20


def broadcast(seconds, ppm=40):
    """IQ of a stereo station with 2 kHz of gr-rds's bits, heard with a clock that is off."""
    fields = {key: getattr(STATION, key) for key in ("pi", "name", "programme_type", "radiotext")}
    bits = gnuradio_peer.run("encode_rds", **fields, bits=int(seconds * 1200))
    time_s = np.arange(int(seconds * RATE_HZ)) / RATE_HZ * (1 + ppm * 1e-6)
    clock = 1187.5 * time_s
    symbols = 1 - 2 * (np.cumsum(bits) % 2)
    rds = symbols[clock.astype(int)] * np.sin(2 * np.pi * clock)
    pilot = 2 * np.pi * 19e3 * time_s
    left, right = (np.sin(2 * np.pi * hz * time_s) for hz in (440, 1730))
    audio = (left + right) / 2 + (left - right) / 2 * np.sin(2 * pilot)
    frequency_hz = 50e3 * audio + 6750 * np.sin(pilot) + 2000 * rds * np.sin(3 * pilot)
    return np.exp(2j * np.pi * np.cumsum(frequency_hz) / RATE_HZ).astype(np.complex64)


def with_noise(iq, snr_db, seed):
    """`snr_db` is carrier to noise in 180 kHz, as `Reception` has it."""
    noise_lsb = AMPLITUDE_LSB * np.sqrt(RATE_HZ / 180e3 / 2) * 10 ** (-snr_db / 20)
    scaled = iq * (AMPLITUDE_LSB / CU8_FULL_SCALE_LSB)
    return to_cu8(scaled, noise_lsb=noise_lsb, rng=np.random.default_rng(seed))


def ours(samples):
    """Every name and every radiotext that airsift reports."""
    receiver = Receiver(RATE_HZ, [Channel(0)])
    pieces = np.array_split(samples, len(samples) // 50_000)
    infos = [receiver(piece)[0].station_info for piece in pieces]
    infos = [info for info in [*infos, receiver.flush()[0].station_info] if info]
    return {i.name for i in infos} - {None}, {i.radiotext for i in infos} - {None}


def theirs(samples):
    """Every whole name and radiotext that the groups of gr-rds spell."""
    with tempfile.TemporaryDirectory() as folder:
        samples.tofile(path := Path(folder, "station.cu8"))
        groups = gnuradio_peer.run("decode_rds", path=path, rate_hz=RATE_HZ)
    name, text, names, texts = {}, {}, set(), set()
    for _, header, third, fourth in groups:
        if header >> 11 == 0:
            name[header & 3] = fourth.to_bytes(2)
        elif header >> 11 == 4:
            text[header & 15] = third.to_bytes(2) + fourth.to_bytes(2)
        for parts, count, seen in ((name, 4, names), (text, 16, texts)):
            if len(parts) == count:
                seen.add(b"".join(parts[n] for n in range(count)).decode("latin-1").strip())
    return names, texts


def cost_ms(station_info, seconds=300):
    """CPU ms that RDS adds to a second of one station."""
    rng = np.random.default_rng(0)
    transmitter = Transmitter(RATE_HZ, station_info=station_info)
    receivers = [Receiver(RATE_HZ, [Channel(0)], rds=rds) for rds in (True, False)]
    cpu_s = np.zeros((seconds + 1, 2))
    for second in cpu_s:
        iq = transmitter(rng.normal(0, 0.04, AUDIO_RATE_HZ).astype(np.float32))
        samples = with_noise(iq, 30, rng)
        for n in rng.permutation(2):
            start_s = time.process_time()
            receivers[n](samples)
            second[n] = time.process_time() - start_s
    with_rds, without = cpu_s[1:].mean(axis=0)  # the first second loads the kernels
    return 1e3 * (with_rds - without)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    trials = parser.parse_args().trials
    iq = broadcast(30)
    print(
        f"Of {trials} trials of 30 s: right names, right radiotexts, wrong names, wrong radiotexts"
    )
    print(f"{'SNR dB':>6} {'airsift':>16} {'gr-rds':>16}")
    for snr_db in (25, 20, 18, 16, 15, 14, 13, 12, 11, 10, 8):
        counts = np.zeros((2, 4), int)
        for seed in range(trials):
            samples = with_noise(iq, snr_db, [snr_db, seed])
            for row, (names, texts) in zip(counts, (ours(samples), theirs(samples)), strict=True):
                wrong = names - {STATION.name}, texts - {STATION.radiotext}
                row += STATION.name in names, STATION.radiotext in texts, *map(bool, wrong)
        print(f"{snr_db:6}", *("".join(f"{n:4}" for n in row) for row in counts), flush=True)
    print(f"CPU ms a station-second: {cost_ms(STATION):.2f} with RDS, {cost_ms(None):.2f} without")


if __name__ == "__main__":
    main()
