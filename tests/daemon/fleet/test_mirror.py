"""The bucket, into a central archive."""

import gzip
import json
import shutil

import msgspec
import pytest

from airsift.archive import index, layout, timeline
from airsift.archive.layout import DAY_S
from airsift.archive.sidecar import read_sidecar
from airsift.fleet import boxes, wire
from tests.support.archives import NOON, pcm, sidecars
from tests.support.cli import airsift
from tests.support.fleet import WELL, plant
from tests.support.s3 import CREDENTIALS

KEY = "north/news/2026-01-01/news_20260101T120000Z"


def announce(store, bucket, *entries):
    """Adds to north's journal, as anybody who has that box's key can."""
    report = json.loads(store.get(bucket, ".reports/north.json"))
    for entry in entries:
        data = entry if isinstance(entry, bytes) else gzip.compress(json.dumps(entry).encode())
        store.put(bucket, wire.entry_key("north", report["journal"], report["entries"]), data)
        report["entries"] += 1
    store.put(bucket, ".reports/north.json", json.dumps(report))


def entry(recordings=(), timelines=()):
    return {"format": 1, "recordings": list(recordings), "timelines": list(timelines)}


def test_the_mirror_is_an_archive_in_which_boxes_stay_apart(
    tmp_path, store, bucket, central, upload
):
    names = [("north", "news"), ("Zürich + 100%", "news"), ("..", "R&B / Küste?")]
    originals = {}
    for number, (box, station) in enumerate(names):
        originals[f"{box}/{station}"] = plant(tmp_path / str(number), station=station)
        upload(tmp_path / str(number), box=box)
    done = airsift("mirror", bucket, central, "--endpoint", store.endpoint, env=CREDENTIALS)
    assert "Mirrored 3 recordings" in done.stdout
    found = {r.station: r.path(central) for r in index.find(central, index.Selection())}
    assert {name: path.read_bytes() for name, path in found.items()} == {
        name: path.read_bytes() for name, path in originals.items()
    }
    airsift("export", central, "--station", "north/news", "-o", tmp_path / "out.wav")
    assert (pcm(tmp_path / "out.wav") == pcm(originals["north/news"])).all()


def test_requests_follow_the_news_and_not_the_size_of_the_archive(link, north, upload, mirror):
    for day in range(8):
        plant(north, NOON + day * DAY_S)
    upload()
    assert mirror().recordings == 8
    link.take()
    assert mirror().recordings == 0
    assert len(link.take()) == 1
    plant(north, NOON - 40 * DAY_S)
    upload()
    link.take()
    assert mirror().recordings == 1
    # The reports, this one, its journal, two entries, the sidecar and the audio.
    assert len(link.take()) == 7


def test_a_revised_sidecar_travels_without_its_audio(link, north, central, upload, mirror):
    beside = plant(north).with_suffix(".json")
    upload()
    mirror()
    revised = msgspec.structs.replace(read_sidecar(beside), layers={"speech": [(0, 1)]})
    (beside.parent / "new").write_bytes(revised.encode())
    (beside.parent / "new").replace(beside)
    link.take()
    upload()
    mirror()
    assert not link.take("flac")
    assert [r.layers for r in index.find(central, index.Selection())] == ["speech"]


def test_a_mirror_that_forgets_its_place_doubles_nothing(link, north, central, upload, mirror):
    for n in range(2):
        plant(north, NOON + 5 * n)
        upload()
    mirror()
    before = {path: path.read_bytes() for path in central.glob("north*/*/*")}
    shutil.rmtree(layout.own_folder(central))
    link.take()
    mirror()
    assert not link.take("flac")
    assert {path: path.read_bytes() for path in central.glob("north*/*/*")} == before


def test_a_catch_up_can_be_taken_in_turns(north, central, upload, mirror):
    plant(north)
    upload()
    assert [mirror(for_s=0).unfinished for _ in range(3)] == [True, True, False]
    assert len(sidecars(central)) == 1


def test_a_rescan_finds_what_no_journal_names(store, bucket, north, upload, mirror):
    plant(north)
    upload()
    for key in store.keys(bucket):
        if ".journal" in key:
            store.delete(bucket, key)
    assert mirror().recordings == 0
    assert mirror(rescan=True).recordings == 1


@pytest.mark.parametrize("damage", [lambda good: good[::-1], lambda good: good + b"more"])
def test_damaged_audio_stays_out_until_it_is_mended(
    store, bucket, north, central, upload, mirror, damage
):
    good, _ = plant(north).read_bytes(), plant(north, NOON + 5)
    upload()
    store.put(bucket, f"{KEY}.flac", damage(good))
    tally = mirror()
    assert (tally.recordings, len(tally.problems), len(sidecars(central))) == (1, 1, 1)
    store.put(bucket, f"{KEY}.flac", good)
    assert mirror().recordings == 1


def test_nothing_in_the_bucket_leads_outside_its_box(
    tmp_path, store, bucket, north, central, upload, mirror
):
    audio = plant(north)
    upload()
    mirror()
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    good, keys = json.loads(audio.with_suffix(".json").read_bytes()), []
    changes = [
        {"station": "../../escape"},
        {"station": "news\0"},
        {"codec": "flac/../../escape"},
        {"start": "0001-01-01T00:00:00+23:00"},
        {"size_bytes": 10**30},
        {"duration_s": 1e300},
        {"scores": "many"},
    ]
    for number, change in enumerate(changes, 2):
        keys.append(f"{KEY}-{number}.json")
        store.put(bucket, keys[-1], json.dumps(good | {"id": str(number)} | change))
        store.put(bucket, f"{KEY}-{number}.flac", audio.read_bytes())
    keys += [f"south/{KEY[6:]}.json", "north/../../escape.json", "/escape"]
    piece = {"station": "news", "day": "2026-01-01", "after": "", "lines": '["gap",0,1,"x"]\n'}
    pieces = [piece | {"day": "../../escape"}, piece | {"station": "x" * 300}]
    junk = [b"not gzip", gzip.compress(b" " * 20_000_000), gzip.compress(b'{"a":' * 100_000)]
    announce(store, bucket, entry(keys, [*pieces, piece]), *junk)
    store.put(bucket, ".reports/..%2F..%2Fescape.json", store.get(bucket, ".reports/north.json"))
    store.put(bucket, ".reports/junk.json", b"[]")

    assert len(mirror().problems) == len(keys) + len(pieces) + len(junk) + 1
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == before
    assert len(list(timeline.read_day(central, "north/news", "2026-01-01"))) == 2
    plant(north, NOON + 5)
    upload()
    assert mirror().recordings == 1


def test_news_in_a_newer_format_waits_for_an_upgrade(store, bucket, north, upload, mirror):
    upload()
    announce(store, bucket, {"format": 2})
    for _ in range(2):
        assert mirror().problems == ["north: it is from a newer airsift. Upgrade"]


def test_a_box_is_quiet_once_it_has_missed_three_reports(central, upload, mirror):
    assert boxes.read_boxes(central) == []
    upload(report_every="5 min")
    mirror()
    (box,) = boxes.read_boxes(central)
    assert (box.name, box.status, box.quiet, box.stopped) == ("north", WELL, False, True)
    for later_s, quiet in (899, False), (901, True):
        boxes.write_checked(central, box.reported + later_s)
        assert boxes.read_boxes(central)[0].quiet is quiet
