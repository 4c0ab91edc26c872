"""Recordings, audio, teaching and sounds, over HTTP."""

import csv
import io
import shutil
import time

import numpy as np
import pytest
import soundfile

from airsift.archive import index, layout, timeline
from airsift.archive.index import Selection
from airsift.archive.layout import DAY_S
from airsift.archive.overrides import read_overrides
from airsift.archive.recorder import Recorder
from airsift.archive.retention import Retention
from airsift.service.settings import SettingsReader
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_S
from tests.support import sounds
from tests.support.archives import NOON, decide, pcm, sidecars, store
from tests.support.cli import wait_for
from tests.support.console import PROGRAMME, between, deaf_config, get, post, serving
from tests.support.fleet import plant
from tests.support.radio import pattern


def samples(response):
    return soundfile.read(io.BytesIO(response.raise_for_status().content), dtype="int16")[0]


def table(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def first(client):
    listed = get(client, "recordings", order="oldest")["recordings"][0]
    return {"station": listed["station"], "id": listed["id"]}


def test_a_close_view_has_every_chunk_and_takes_iso_times(client):
    (news,) = get(client, "timeline", start="2026-01-01T13:00+01:00", end=NOON + 600)["stations"]
    assert "".join(".S"[state == "speech"] for state in news["chunks"]["state"]) == PROGRAMME
    assert news["chunks"]["kept"].count(True) == 14


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_pages_of_recordings_agree_with_the_index(tmp_path, order):
    midnight = NOON + DAY_S / 2
    for day in (0, 1, 2, 5, 9):
        plant(tmp_path, midnight + day * DAY_S - 2, "a", duration_s=4)  # runs into the next day
        plant(tmp_path, midnight + day * DAY_S + 60, "box/b")
    with serving(tmp_path) as client:
        for start, end in (
            (0, 2**33),
            (midnight + 1, midnight + 5 * DAY_S),
            (midnight + DAY_S, 2**33),
        ):
            expected = [r.start for r in index.find(tmp_path, Selection((), start, end))]
            wanted = {"start": start, "end": end, "order": order, "limit": 3}
            pages = [
                get(client, "recordings", **wanted, skip=n) for n in range(0, len(expected), 3)
            ]
            found = [each["start"] for page in pages for each in page["recordings"]]
            assert found == sorted(expected, reverse=order == "newest")
            assert [page["more"] for page in pages] == [True] * (len(pages) - 1) + [False]
        assert len(get(client, "recordings", min_duration_s=2)["recordings"]) == 5
        assert len(get(client, "recordings", station="box/b")["recordings"]) == 5
        assert get(client, "recordings", layer="telephone")["recordings"] == []


def test_stars_notes_and_labels_survive_a_rebuild_and_retention_spares_the_star(client, root):
    post(client, "note", "PUT", **first(client), starred=True)
    post(client, "note", "PUT", **first(client), note="=HYPERLINK(1) é")
    post(client, "labels", **between(0, 20), label="speech")
    shutil.rmtree(layout.own_folder(root), ignore_errors=True)
    assert len(Retention(root).free(10**12)) == 1
    (kept,) = get(client, "recordings", starred=True)["recordings"]
    assert kept["note"] == "=HYPERLINK(1) é"
    assert len(get(client, "labels", station="news")["labels"]) == 1
    assert table(client.get("/api/recordings.csv"))[0]["note"] == "'=HYPERLINK(1) é"


def test_a_range_is_joined_sample_for_sample_and_leaves_no_file(client, root):
    one, two = sidecars(root)
    get(client, "export/size", **between(10, 60))
    before = {path for path in root.rglob("*") if "summaries1" not in path.parts}
    joined = samples(client.get("/api/export", params=between(10, 60)))
    tail = round((60 - round(two["offset_s"], 3)) * AUDIO_RATE_HZ)
    expected = [pcm(one["path"])[10 * AUDIO_RATE_HZ :], pcm(two["path"])[:tail]]
    assert np.array_equal(joined, np.concatenate(expected))
    assert {path for path in root.rglob("*") if "summaries1" not in path.parts} == before
    assert client.get("/api/export", params=between(35, 45)).status_code == 404


@pytest.mark.parametrize("damage", ["shorter", "truncated"])
def test_an_export_names_a_recording_that_is_not_whole(client, root, damage):
    path = sidecars(root)[0]["path"]
    if damage == "shorter":
        soundfile.write(path, pcm(path)[:AUDIO_RATE_HZ], AUDIO_RATE_HZ)
    else:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    answer = client.get("/api/export", params=between(0, 60))
    assert answer.status_code == 500
    assert answer.json()["error"].startswith(f"{path.name}: ")
    assert "restore it" in answer.json()["error"]


def test_audio_can_be_sought_and_its_peaks_follow_its_level(client, root):
    part = client.get("/api/audio", params=first(client), headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.content) == (
        206,
        sidecars(root)[0]["path"].read_bytes()[100:200],
    )
    peaks = get(client, "peaks", **first(client))["peaks"]
    assert (peaks[10], peaks[-10]) == pytest.approx((0.3, 0.03), abs=0.005)


def test_a_recording_can_be_heard_while_it_is_made(client, root):
    recorder, decided = Recorder(root, "news"), decide(pattern("SSS"), start=NOON + 600)
    for each in decided[:2]:
        recorder.add(each, 900)
    found = get(client, "unfinished", station="news", start=NOON + 605)["recording"]
    recorder.add(decided[2], 900)
    named = {key: found[key] for key in ("station", "id", "samples")}
    whole = client.get("/api/unfinished/audio", params=named)
    assert samples(whole).tobytes() == decided[0].pcm + decided[1].pcm
    part = client.get("/api/unfinished/audio", params=named, headers={"Range": "bytes=220000-"})
    assert (part.status_code, part.content) == (206, whole.content[220_000:])
    assert get(client, "unfinished", station="news", start=NOON + 700)["recording"] is None


def test_the_least_sure_chunks_are_recorded_unlabelled_ones(client):
    def asked():
        chunks = get(client, "unsure", station="news", limit=3)["chunks"]
        return {round((chunk["start"] - NOON) / CHUNK_S) for chunk in chunks}

    assert asked() == {5, 10, 17}  # the padding: garbage scores -1, and speech 3.5
    post(client, "labels", **between(25, 55), label="garbage")
    assert asked() & {5, 10, 17} == {17}


def test_a_label_never_reaches_beyond_what_was_heard(client):
    stored = post(client, "labels", **between(-3600, 3600), label="speech")
    assert (stored["start"], stored["end"]) == pytest.approx((NOON, NOON + 22 * CHUNK_S), abs=0.01)
    assert client.post("/api/labels", json=between(900, 999) | {"label": None}).status_code == 404


def test_a_taught_model_reaches_the_daemon_only_when_applied_and_can_be_undone(client, root):
    def in_use():
        return SettingsReader(deaf_config(root))()["news"].model.id

    deaf = in_use()
    assert "Label at least" in client.post("/api/model/train", json={"station": "news"}).text
    for start_s, end_s, label in (
        (0, 25, "speech"),
        (25, 55, "garbage"),
        (55, 85, "speech"),
        (85, 110, "garbage"),
    ):
        post(client, "labels", **between(start_s, end_s), label=label)
    trained = post(client, "model/train", station="news")
    assert trained["new_error"] < trained["old_error"]
    assert in_use() == deaf
    stale = client.post("/api/model/apply", json={"station": "news", "model": "../other"})
    assert stale.status_code == 409
    post(client, "model/apply", station="news", model=trained["model"])
    assert in_use() == trained["model"]
    assert post(client, "model/undo", station="news")["model"] == in_use() == deaf


def test_everything_is_kept_for_the_stated_time(client, root):
    post(client, "keep-all", station="news", duration_s=3600)
    assert read_overrides(root, "news").keep_all_until == pytest.approx(time.time() + 3600, abs=60)
    post(client, "keep-all", station="news", duration_s=0)
    assert read_overrides(root, "news").keep_all_until is None


def test_a_repeated_clip_is_suggested_accepted_heard_and_removed(tmp_path):
    for n in (2, 3):
        audio = sounds.join(sounds.talk(n, 0, 7), sounds.advert(), sounds.talk(n, 20, 6))
        store(tmp_path, decide(audio, start=NOON + 600 * n, model=sounds.speech_model()))
    with serving(tmp_path) as client:
        post(client, "suggestions", start=NOON, end=NOON + DAY_S)
        wait_for(lambda: not get(client, "suggestions")["running"], 240)
        (found,) = get(client, "suggestions")["suggestions"]
        assert len(found["airings"]) == 2
        clip = {
            "station": "news",
            "start": found["start"],
            "end": found["start"] + found["duration_s"],
        }
        post(client, "sounds", **clip, name="soap", action="drop")
        heard = samples(client.get("/api/sounds/clip", params={"name": "soap"}))
        assert len(heard) / AUDIO_RATE_HZ == pytest.approx(20, abs=1)
        refused = client.post("/api/sounds", json=clip | {"name": "SOAP", "action": "mark"})
        assert "there is a sound 'soap'" in refused.json()["error"]
        client.delete("/api/sounds", params={"name": "soap"}).raise_for_status()
        assert get(client, "sounds")["sounds"] == []


def test_airings_are_on_the_timeline_and_in_the_report(client, root):
    timeline.append(root, "news", layout.day_of(NOON), [timeline.Airing(NOON + 7, 3, "@x", "mark")])
    (news,) = get(client, "timeline", **between(0, DAY_S))["stations"]
    assert news["airings"] == [{"start": NOON + 7, "duration_s": 3, "name": "@x", "action": "mark"}]
    assert [
        row["sound"] for row in table(client.get("/api/airings.csv", params=between(0, 60)))
    ] == ["'@x"]
