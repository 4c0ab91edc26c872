"""A box's archive, into a real S3 server."""

import hashlib
import io
import json
import re
import shutil

import pytest
import soundfile

from airsift.archive import index, layout, timeline
from airsift.archive.layout import DAY_S
from airsift.config.upload import UploadConfig
from airsift.fleet.access import Credentials, StoreError
from airsift.fleet.ledger import Ledger
from tests.support.archives import NOON, entries, sidecars
from tests.support.cli import wait_for
from tests.support.fleet import WELL, chunk, new_sender, plant
from tests.support.s3 import KEY_ID, SECRET

KEY = "north/news/2026-01-01/news_20260101T120000Z"
AUDIO_PUT = r"^PUT .*\.(flac|wav|opus)"


def lacking(root, endpoint, bucket, box="north"):
    ledger = Ledger(root, UploadConfig(endpoint=endpoint, bucket=bucket, box=box))
    return [ledger.lacks(recording) for recording in index.find(root, index.Selection())]


def break_at(link, pattern, offset=0):
    link.meddle = lambda request, at, data: (
        None if re.search(pattern, request) and at + len(data) > offset else data
    )


def test_audio_goes_first_and_its_sidecar_last(store, link, bucket, north, upload):
    audio = plant(north)
    upload()
    assert [r.split(bucket)[1] for r in link.take("^PUT .*/news/")] == [
        f"/{KEY}.flac",
        f"/{KEY}.json",
    ]
    assert store.get(bucket, f"{KEY}.flac") == audio.read_bytes()
    assert store.get(bucket, f"{KEY}.json") == audio.with_suffix(".json").read_bytes()


def test_an_opus_sidecar_describes_the_uploaded_audio(store, bucket, north, upload):
    plant(north, duration_s=3)
    upload(format="Opus")
    sidecar, audio = json.loads(store.get(bucket, f"{KEY}.json")), store.get(bucket, f"{KEY}.opus")
    info = soundfile.info(io.BytesIO(audio))
    assert (sidecar["codec"], info.subtype) == ("opus", "OPUS")
    assert sidecar["sha256"] == hashlib.sha256(audio).hexdigest()
    assert (sidecar["size_bytes"], sidecar["sample_rate"]) == (len(audio), info.samplerate)
    assert sidecar["duration_s"] == pytest.approx(info.duration, abs=0.02)
    assert [s["codec"] for s in sidecars(north)] == ["flac"]
    assert not list(north.rglob("*.copy"))


def test_nothing_is_sent_twice_whatever_the_box_forgets(link, north, upload):
    plant(north)
    upload()
    link.take()
    upload()
    assert not link.take("/news/|journal")
    shutil.rmtree(layout.own_folder(north))
    upload(format="opus")
    assert not link.take("^PUT .*/news/")


def test_uploaded_means_in_this_bucket_under_this_name(store, link, bucket, north, upload):
    plant(north)
    assert lacking(north, link.endpoint, bucket) == [True]
    upload()
    other = store.new_bucket()
    assert lacking(north, link.endpoint, bucket) == [False]
    assert lacking(north, link.endpoint, other) == [True]
    assert lacking(north, link.endpoint, bucket, "south") == [True]
    assert lacking(north, store.endpoint, bucket) == [True]
    upload(bucket=other)
    assert f"{KEY}.json" in store.keys(other)


def test_a_bucket_that_was_emptied_is_filled_again(store, bucket, north, upload):
    plant(north)
    upload()
    for key in store.keys(bucket):
        store.delete(bucket, key)
    upload()
    assert {f"{KEY}.flac", f"{KEY}.json"} <= set(store.keys(bucket))


@pytest.mark.parametrize(
    "request_", [AUDIO_PUT, r"^PUT .*Z\.json", r"^PUT .*journal.*01\.json", r"^PUT .*reports"]
)
def test_a_break_at_any_step_loses_and_doubles_nothing(
    link, bucket, north, central, upload, mirror, request_
):
    audio = plant(north)
    break_at(link, request_)
    with pytest.raises(StoreError):
        upload()
    assert lacking(north, link.endpoint, bucket) == [True]
    sent = link.take(AUDIO_PUT) if request_ != AUDIO_PUT else link.take("^$")
    break_at(link, "^$")
    mirror()
    upload()
    assert len(sent + link.take(AUDIO_PUT)) == 1
    mirror()
    assert [s["path"].read_bytes() for s in sidecars(central)] == [audio.read_bytes()]
    assert entries(central, timeline.Chunk, "north/news") == [chunk(NOON)]


def test_a_long_recording_resumes_at_the_part_that_broke(store, link, bucket, north, upload):
    audio = plant(north, duration_s=260, codec="wav")  # three parts
    break_at(link, "partNumber=2", 1_000_000)
    with pytest.raises(StoreError):
        upload()
    assert not [key for key in store.keys(bucket) if key.startswith(KEY)]
    break_at(link, "^$")
    link.take()
    upload()
    assert [r[-1] for r in link.take("partNumber")] == ["2", "3"]
    assert store.get(bucket, f"{KEY}.wav") == audio.read_bytes()


def test_parts_that_the_store_has_dropped_are_sent_again(store, link, bucket, north, upload):
    audio = plant(north, duration_s=130, codec="wav")
    break_at(link, "partNumber=2")
    with pytest.raises(StoreError):
        upload()
    upload_id = re.search(r"uploadId=([^&]+)", link.take("partNumber")[0])[1]
    key = f"{bucket.split('/')[1]}/{KEY}.wav"
    store.client.abort_multipart_upload(Bucket="radio", Key=key, UploadId=upload_id)
    break_at(link, "^$")
    with pytest.raises(StoreError):
        upload()
    upload()
    assert store.get(bucket, f"{KEY}.wav") == audio.read_bytes()


def test_audio_that_is_damaged_on_its_way_does_not_count(store, link, bucket, north, upload):
    plant(north)
    link.meddle = lambda request, at, data: data.replace(b"fLaC", b"fLaX")
    with pytest.raises(StoreError):
        upload()
    assert f"{KEY}.json" not in store.keys(bucket)
    assert lacking(north, link.endpoint, bucket) == [True]


def test_damaged_recordings_are_set_aside_and_hold_up_nothing(link, bucket, north, upload):
    rotten, unreadable, _ = (plant(north, NOON + n) for n in range(3))
    rotten.write_bytes(rotten.read_bytes()[:-1])
    unreadable.with_suffix(".json").write_text("{")
    sender = upload()
    assert {path.stem for path in sender.outbox.set_aside} == {rotten.stem, unreadable.stem}
    assert sender.waiting == 2
    assert lacking(north, link.endpoint, bucket) == [True, False]


def test_a_replaced_box_overwrites_nothing_of_the_old_one(tmp_path, north, central, upload, mirror):
    old, new = plant(north), plant(tmp_path / "new")
    timeline.append(tmp_path / "new", "news", "2026-01-01", [chunk(NOON + 5)])
    upload()
    upload(tmp_path / "new")
    assert mirror().recordings == 2
    found = {sidecar["path"].read_bytes() for sidecar in sidecars(central)}
    assert found == {old.read_bytes(), new.read_bytes()}
    assert entries(central, timeline.Chunk, "north/news") == [chunk(NOON), chunk(NOON + 5)]


def test_a_disk_restored_from_a_backup_carries_on_the_journal(tmp_path, north, upload, mirror):
    plant(north)
    upload()
    shutil.copytree(north, tmp_path / "backup")
    plant(north, NOON + 10)
    upload()
    assert mirror().recordings == 2
    plant(tmp_path / "backup", NOON + 20)
    upload(tmp_path / "backup")
    assert mirror().recordings == 1


def test_a_timeline_costs_only_its_new_lines(link, north, central, upload, mirror):
    day = [chunk(NOON - DAY_S / 2 + 5 * n) for n in range(17_000)]
    north.mkdir()
    timeline.append(north, "news", "2026-01-01", day[:-10])
    upload()
    timeline.append(north, "news", "2026-01-01", day[-10:])
    link.bytes_up = 0
    upload()
    assert link.bytes_up < 6000  # four requests' headers; the day is 1.5 MB
    mirror()
    assert entries(central, timeline.Chunk, "north/news") == day


def test_an_outage_is_waited_out_and_alarms_only_if_it_lasts(link, bucket, north):
    from airsift.fleet.courier import Courier

    plant(north)
    layout.own_folder(north).mkdir()
    config = UploadConfig(endpoint=link.endpoint, bucket=bucket, box="north", report_every="1 s")
    courier = Courier(north, config, Credentials(KEY_ID, SECRET, None), lambda: WELL)
    break_at(link, "")
    courier.step()
    assert "cannot reach" in courier.problem
    assert not courier.lasting_problem
    wait_for(lambda: courier.step() or courier.lasting_problem)
    assert len(link.take()) <= 8  # three seconds, at half a second or more apart
    break_at(link, "^$")
    wait_for(lambda: courier.step() or not courier.problem)
    assert lacking(north, link.endpoint, bucket) == [False]


def test_a_box_whose_disk_is_gone_still_reports(store, link, bucket, north):
    sender = new_sender(north, link.endpoint, bucket)
    shutil.rmtree(north)
    with pytest.raises(FileNotFoundError):
        sender.send()
    assert store.keys(bucket) == [".reports/north.json"]
    assert not north.exists()
