"""Known sounds through station processing and weak FM: found, falsely found, and at what cost."""

import argparse
import math
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from airsift.archive import layout
from airsift.archive.index import Selection
from airsift.archive.publish import publish
from airsift.archive.recorder import Recorder
from airsift.archive.spool import spools
from airsift.errors import InputError
from airsift.pipeline.clock import RecordedClock
from airsift.pipeline.station import Settings, Station
from airsift.sounds.adding import add_sound
from airsift.sounds.known import load_kernels, load_sounds
from airsift.sounds.library import list_sounds
from airsift.sounds.suggest import suggest
from airsift.training.recipe.corpus import seeded
from airsift_dsp.signals import AUDIO_RATE_HZ as RATE
from airsift_dsp.signals import CHUNK_SAMPLES
from benchmarks import sounds_material as material

TIMING_S = 0.2
NOON = 1_767_268_800.0
KEEP_ALL = InputError("no detector")


def build_library(root, clips, work):
    """Every other clip is itself off the air of another station, as one from an archive is."""
    refused = []
    for number, (name, clip) in enumerate(clips.items()):
        if number % 2:
            clip = material.on_air([clip], work / f"{name}.npy", cnr_db=15)
        try:
            add_sound(root, name, clip, "drop")
        except InputError:
            refused.append(name)
    began = time.process_time()
    known = load_sounds(root, list_sounds(root))
    print(f"{len(known.sounds)} sounds, loaded in {time.process_time() - began:.2f} CPU s")
    print(f"{len(refused)} more were refused as too plain: {', '.join(refused)}")
    return known


class Listener:
    def __init__(self, known):
        self.known, self.cpu_s, self.seconds = known, 0.0, 0.0

    def __call__(self, audio):
        began, matcher = time.process_time(), self.known.matcher()
        matches = matcher(audio) + matcher.flush()
        self.cpu_s += time.process_time() - began
        self.seconds += len(audio) / RATE
        return [(self.known.sounds[match.clip].name, match) for match in matches]

    @property
    def cost(self):
        return f"{1e3 * self.cpu_s / self.seconds:.2f} CPU ms a station-second"


def between_talk(items, filler):
    rng = seeded("gaps")
    for item in items:
        yield filler[rng.integers(len(filler) - 3 * RATE) :][: rng.integers(RATE, 3 * RATE)], None
        yield item


def airings(listen, items, filler, work, prefix):
    """Each labelled item's start, length and label, with the matches of its sound that touch it."""
    for number, programme in enumerate(material.programmes(between_talk(items, filler))):
        found = listen(material.on_air(programme.pieces, work / f"{prefix}-{number}.npy"))
        for start, samples, label in programme.notes:
            own = [
                m for n, m in found if n == label and m.start < start + samples and m.end > start
            ]
            if label:
                yield start, samples, label, own


def dropped_chunks(matches):
    spans = [span for match in matches for span in match.clean]
    return {k for a, b in spans for k in range(math.ceil(a / CHUNK_SAMPLES), b // CHUNK_SAMPLES)}


def measure_finding(known, clips, filler, work):
    listen, names = Listener(known), {sound.name for sound in known.sounds.values()}
    items = [(clip, name) for name, clip in clips.items()]
    seeded("airings").shuffle(items)
    errors_s, chunks = {"jingle": [], "advert": []}, Counter()
    for start, samples, name, own in airings(listen, items, filler, work, "airings"):
        if name in names:
            error_s = abs(own[0].start - start) / RATE if len(own) == 1 else math.inf
            errors_s[name.split()[0]].append(error_s)
            inside = set(range(-(-start // CHUNK_SAMPLES), (start + samples) // CHUNK_SAMPLES))
            dropped = dropped_chunks(own)
            chunks.update(
                inside=len(inside), right=len(dropped & inside), wrong=len(dropped - inside)
            )
    for kind, errors in errors_s.items():
        timed = [error for error in errors if error <= TIMING_S]
        print(
            f"{kind}s found once and timed within {TIMING_S} s: {len(timed)} of {len(errors)}; "
            f"the worst of them by {1e3 * max(timed):.0f} ms"
        )
    print("Chunks inside adverts: {right} of {inside} dropped; others: {wrong}".format_map(chunks))
    print(f"With a sound always on the air: {listen.cost}")


def measure_tails(known, adverts, filler, work):
    """Talk begins 12 s into each advert."""
    rng, cut = seeded("tails"), 12 * RATE
    for case, advert_gain, talk_gain in (("cut short", 0, 1), ("0 dB", 1, 1), ("-6 dB", 1, 0.5)):
        items = []
        for name, clip in adverts:
            talk = filler[rng.integers(len(filler) - 12 * RATE) :]
            talk = talk[np.argmax(np.abs(talk) > 0.1) :][: len(clip) - cut]
            tail = np.float32(advert_gain) * clip[cut:] + np.float32(talk_gain) * talk
            items.append((np.concatenate([clip[:cut], tail]), name))
        found = lost = 0
        for start, _, _, own in airings(Listener(known), items, filler, work, case):
            found += bool(own)
            ends = [(k + 1) * CHUNK_SAMPLES for k in dropped_chunks(own)]
            lost += any(end > start + cut + TIMING_S * RATE for end in ends)
        print(f"Talk in the tail, {case}: {found} of {len(items)} found; talk dropped in {lost}")


def measure_false_matches(known, items, hours, work):
    listen, seconds, false, snrs_db, heard = Listener(known), Counter(), 0, [], []
    for number, programme in enumerate(material.programmes(items)):
        heard.append(work / f"unrelated-{number}.npy")
        for name, match in listen(material.on_air(programme.pieces, heard[-1])):
            false += 1
            print(
                f"  {name} in {heard[-1].name}, {match.start / RATE:.1f}-{match.end / RATE:.1f} s"
            )
        for _, samples, label in programme.notes:
            seconds[label] += samples / RATE
        if number % 30 == 0:
            snrs_db.append(material.audio_snr_db(programme))
        if listen.seconds >= hours * 3600:
            break
    print(f"Unplanned matches: {false} in {listen.seconds / 3600:.2f} hours, at {listen.cost}")
    print("  " + "; ".join(f"{label} {total / 3600:.2f} h" for label, total in seconds.items()))
    print(
        f"Audio SNR: median {np.median(snrs_db):.1f} dB, {min(snrs_db):.1f} to {max(snrs_db):.1f}"
    )
    return heard


def record(root, station, start, audio):
    stage, recorder = (
        Station(station, Settings(KEEP_ALL), RecordedClock(start)),
        Recorder(root, station),
    )
    for decided in stage(audio) + stage.flush():
        recorder.add(decided, 900)
    recorder.finish()
    for spool in spools(root):
        publish(root, spool, "flac")


def measure_suggest(root, heard, adverts, work):
    """Two stations. Every two minutes or so, one of them airs one of the adverts."""
    layout.own_folder(root).mkdir(parents=True)
    rng, truth, clock = seeded("suggest"), [], NOON
    for number, path in enumerate(heard):
        name, clip = adverts[rng.integers(len(adverts))]
        advert = material.on_air([clip], work / f"spot-{number}.npy")
        before, after = np.split(np.load(path) / np.float32(32768), [rng.integers(100 * RATE)])
        record(root, station := "ab"[number % 2], clock, np.concatenate([before, advert, after]))
        truth.append((name, station, clock + len(before) / RATE))
        clock += (len(before) + len(advert) + len(after)) / RATE
    suggest(root, Selection(end=NOON + 1800))  # compiles
    print(
        f"{'suggest: hours':>14} {'CPU s':>6} {'an hour':>8} {'adverts':>9} {'airings':>11} others"
    )
    for hours in (h for h in (1, 2, 4) if NOON + h * 3600 <= clock):
        began, end = time.process_time(), NOON + hours * 3600
        found = suggest(root, Selection(end=end))
        cpu_s = time.process_time() - began
        aired = [each for each in truth if each[2] + material.ADVERT_S < end]
        counts = Counter(name for name, *_ in aired)
        aired = [each for each in aired if counts[each[0]] > 1]
        named = [
            [
                name
                for name, station, start in aired
                for place in each.airings
                if place.station == station
                and abs(place.start - start) + abs(each.duration_s - material.ADVERT_S) < 2.5
            ]
            for each in found
        ]
        right = [names for names in named if len(set(names)) == 1]
        print(
            f"{hours:14} {cpu_s:6.1f} {cpu_s / hours:8.1f} "
            f"{len({n[0] for n in right}):3} of {sum(n > 1 for n in counts.values()):2} "
            f"{sum(map(len, right)):4} of {len(aired):3} {len(found) - len(right):6}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("extra", type=Path, help="the corpus's extra part")
    parser.add_argument("more", type=Path, help="what docs/training-data/listing.csv lists")
    parser.add_argument("--hours", type=float, default=10, help="of unrelated audio")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the received audio, to reuse (2 GB)"
    )
    given = parser.parse_args()
    talk, other = material.read_sources(given.corpus, given.extra, given.more)
    jingles, adverts = material.make_sounds(talk, other, 510)
    clips = {f"jingle {n}": clip for n, clip in enumerate(jingles)}
    clips |= (spots := {f"advert {n}": advert.clip for n, advert in enumerate(adverts)})
    filler = np.concatenate([source.take(3) for source in talk[-100:] if source.left_s > 3])
    load_kernels()
    with tempfile.TemporaryDirectory() as folder:
        work = given.keep or Path(folder)
        work.mkdir(exist_ok=True)
        layout.own_folder(Path(folder)).mkdir()
        known = build_library(Path(folder), clips, work)
        measure_finding(known, clips, filler, work)
        measure_tails(known, list(spots.items())[:50], filler, work)
        items = material.unrelated_items(talk, other, adverts)
        heard = measure_false_matches(known, items, given.hours, work)
        measure_suggest(Path(folder, "archive"), heard[-110:], list(spots.items())[-20:], work)


if __name__ == "__main__":
    main()
