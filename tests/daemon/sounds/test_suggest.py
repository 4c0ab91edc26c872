import math

import numpy as np
import pytest

from airsift.archive.index import Selection
from airsift.sounds.adding import add_sound, read_range
from airsift.sounds.known import load_sounds
from airsift.sounds.library import list_sounds
from airsift.sounds.suggest import suggest
from airsift_dsp.augment.levels import broadcast
from tests.support.archives import NOON, decide, store
from tests.support.sounds import advert, bed, hiss, jingle, join, part, talk

EDGE_S = 0.6  # silence at a clip's ends is not part of it


def air(root, station, start_s, *pieces, **options):
    audio = join(*pieces)
    audio = audio + hiss(len(audio) / 22_050, seed=start_s, level=0.003)
    return store(root, decide(audio, station, NOON + start_s, keep_all_until=math.inf), **options)


def found(root, selection=None):
    return [
        (each.duration_s, *(x for a in each.airings for x in (a.station, a.start - NOON)))
        for each in suggest(root, selection or Selection())
    ]


def near(*values):
    return pytest.approx(values, abs=EDGE_S)


def other(seed, duration_s=4):
    """Loud, and unlike anything else."""
    return hiss(duration_s, seed, level=0.1)


def test_an_advert_is_found_across_stations_codecs_and_files_and_can_be_accepted(tmp_path):
    air(tmp_path, "news", 0, talk(2, 0, 7), advert(), talk(2, 8, 9), advert(), split_after_s=16)
    air(tmp_path, "hits", 100, broadcast(join(talk(3, 0, 3), advert(), other(1))), codec="opus")
    assert found(tmp_path) == [near(20, "news", 7, "news", 36, "hits", 103)]
    assert found(tmp_path, Selection(start=NOON + 30)) == [near(20, "news", 36, "hits", 103)]
    assert found(tmp_path, Selection(["hits"])) == []
    shares = []
    [best] = suggest(tmp_path, Selection(), shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert list_sounds(tmp_path) == []
    clip = read_range(tmp_path, best.station, best.start, best.start + best.duration_s)
    add_sound(tmp_path, "soap", clip, "drop")
    assert found(tmp_path) == []
    known = load_sounds(tmp_path, list_sounds(tmp_path))
    decided = decide(join(talk(3, 9, 4), advert()), sounds=known)
    assert [a.start - NOON for d in decided for a in d.airings] == near(4)


def test_adverts_that_run_together_or_are_cut_short_are_still_told_apart(tmp_path):
    soap, cars = advert(), talk(3, 0, 12)
    for n, pieces in enumerate(
        [(soap, cars), (soap,), (soap, cars), (part(soap, 0, 17),), (soap,)]
    ):
        air(tmp_path, "news", 100 * n, other(n), *pieces, other(n + 10))
    assert found(tmp_path) == [
        near(20, "news", 4, "news", 104, "news", 204, "news", 304, "news", 404),
        near(12, "news", 24, "news", 224),
    ]


def test_jingles_beds_simulcasts_and_long_repeats_are_not_suggested(tmp_path):
    long = join(talk(1, 0, 44), talk(2, 0, 44), talk(3, 0, 8))
    for n in (0, 1):
        air(tmp_path, "long", 200 * n, other(n), long, other(n + 2))
        air(tmp_path, "short", 200 * n, jingle(), talk(3, 8, 5), other(n + 4))
        air(tmp_path, "bed", 200 * n, talk(3, 14 + 15 * n, 15) + part(bed(), 0, 15))
        air(tmp_path, f"relay {n}", 500, np.flip(talk(1, 0, 15)))
    assert found(tmp_path) == []


def test_a_damaged_recording_is_passed_over(tmp_path, caplog):
    paths = [air(tmp_path, "news", 100 * n, other(n), talk(3, 0, 12))[0] for n in range(3)]
    paths[1].write_bytes(b"")
    assert found(tmp_path) == [near(12, "news", 4, "news", 204)]
    assert caplog.text.count("is left out") == 1
