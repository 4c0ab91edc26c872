import errno
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from airsift.archive import layout, timeline
from airsift.archive.codecs import read_audio, to_pcm
from airsift.archive.timeline import Airing
from airsift.errors import InputError
from airsift.sounds import adding, library
from airsift.sounds.adding import add_sound, read_range
from airsift.sounds.fingerprints import load_fingerprint
from airsift.sounds.follower import Follower
from airsift.sounds.library import clip_path, list_sounds, remove_sound
from airsift.sounds.report import read_airings, write_report
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.archives import NOON, decide, store
from tests.support.radio import write_config
from tests.support.sounds import advert, hiss, jingle, join, part, speech_model, talk


def files(root):
    return sorted(path.name for path in library.folder(root).iterdir())


def following(follower, station="news"):
    follower.refresh()
    known = follower.for_station(station)
    return known and [sound.name for sound in known.sounds.values()]


def test_a_sound_keeps_its_clip_and_leaves_nothing_when_removed(tmp_path):
    root = tmp_path / "new" / "archive"
    sound = add_sound(root, " ../Café/News ", jingle(), "record", stations=["news"])
    assert list_sounds(root) == [sound]
    assert (sound.name, sound.duration_s, sound.record_s) == ("../Café/News", 3, 300)
    assert json.loads(library.entry_path(root, sound).read_bytes())["format"] == 1
    np.testing.assert_array_equal(join(*read_audio(clip_path(root, sound))), to_pcm(jingle()))
    assert layout.stations(root) == []
    assert remove_sound(root, "../CAFE\u0301/news") == sound
    assert files(root) == []
    with pytest.raises(InputError, match="no sound"):
        remove_sound(root, sound.name)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"name": "NEWS"}, "there is a sound 'news'"),
        ({"name": " "}, "printable"),
        ({"name": "a\nb"}, "printable"),
        ({"name": "n" * 201}, "200 characters"),
        ({"action": "erase"}, "no action"),
        ({"record_s": 60}, "means nothing"),
        ({"action": "record", "record_s": 0}, "out of range"),
        ({"action": "record", "record_s": np.nan}, "out of range"),
        ({"audio": hiss(1)}, "too short"),
        ({"audio": hiss(4)}, "too plain"),
        ({"audio": hiss(4) * np.nan}, "not numbers"),
        ({"audio": np.broadcast_to(np.float32(0), 601 * AUDIO_RATE_HZ)}, "10 minutes"),
    ],
)
def test_a_refusal_gives_its_reason_and_changes_nothing(tmp_path, change, reason):
    add_sound(tmp_path, "news", jingle(), "mark")
    before = files(tmp_path)
    with pytest.raises(InputError, match=reason):
        add_sound(tmp_path, **{"name": "soap", "audio": jingle(), "action": "drop"} | change)
    assert files(tmp_path) == before


def test_a_full_disk_leaves_no_half_of_a_sound(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(adding, "save_fingerprint", fail)
    with pytest.raises(OSError, match="No space"):
        add_sound(tmp_path, "news", jingle(), "mark")
    assert files(tmp_path) == []


def test_a_sound_is_not_written_beneath_a_disk_that_is_away(tmp_path):
    add_sound(root := tmp_path / "archive", "news", jingle(), "mark")
    root.rename(tmp_path / "unmounted")
    with pytest.raises(OSError, match="mount its disk"):
        add_sound(root, "soap", jingle(), "mark")
    assert not root.exists()


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:999] + bytes(99) + b[1098:]]
)
def test_a_damaged_fingerprint_is_rebuilt_from_the_clip(tmp_path, damage):
    sound = add_sound(tmp_path, "news", jingle() * np.float32(9), "mark")
    path = library.fingerprint_path(tmp_path, sound)
    whole, before = path.read_bytes(), load_fingerprint(tmp_path, sound)
    path.write_bytes(damage(whole))
    np.testing.assert_array_equal(load_fingerprint(tmp_path, sound).shapes, before.shapes)
    assert path.read_bytes() == whole


def test_one_damaged_sound_does_not_cost_the_others(tmp_path, caplog):
    lost, newer, _ = (add_sound(tmp_path, name, jingle(), "mark") for name in "abc")
    library.fingerprint_path(tmp_path, lost).unlink()
    clip_path(tmp_path, lost).write_bytes(b"fLaC")
    entry = library.entry_path(tmp_path, newer)
    entry.write_text(entry.read_text().replace('"format": 1', '"format": 2'))
    assert following(Follower(tmp_path)) == ["c"]
    assert "'a' is left out" in caplog.text
    assert "newer airsift" in caplog.text


def test_the_follower_sees_each_change_and_outlasts_a_missing_disk(tmp_path):
    follower = Follower(root := tmp_path / "archive")
    assert following(follower) is None
    add_sound(root, "soap", jingle(), "drop", stations=["Hits"])
    assert (following(follower), following(follower, "hits")) == (None, ["soap"])
    add_sound(root, "pips", jingle(), "mark")
    assert (following(follower), following(follower, "hits")) == (["pips"], ["pips", "soap"])
    root.rename(tmp_path / "away")
    assert following(follower) == ["pips"]
    (tmp_path / "away").rename(root)
    remove_sound(root, "pips")
    assert following(follower) is None
    shutil.rmtree(library.folder(root))
    assert following(follower, "hits") is None


def test_a_daemon_without_sounds_does_not_load_the_matcher(tmp_path):
    (tmp_path / "band.cu8").write_bytes(bytes(2000))
    config = write_config(tmp_path, {"source": "band.cu8"})
    script = """
import pathlib, sys
from airsift.config.load import load_config
from airsift.service.settings import SettingsReader
assert SettingsReader(load_config(pathlib.Path(sys.argv[1])))()["news"].sounds is None
assert "airsift_dsp.sounds" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, config], check=True)


def test_a_range_is_read_across_recordings_and_refused_where_nothing_was_kept(tmp_path):
    audio = join(talk(2, 0, 5), advert(), hiss(30))
    assert len(store(tmp_path, decide(audio, model=speech_model()), split_after_s=11)) > 2
    clip = read_range(tmp_path, "news", NOON + 5, NOON + 25)
    # Recordings start on whole milliseconds, which are 22 samples apart.
    assert len(clip) == pytest.approx(20 * AUDIO_RATE_HZ, abs=22)
    np.testing.assert_allclose(part(clip, 0, 19), part(advert(), 0, 19), atol=1 / 32768)
    for start_s, end_s in ((-3, 5), (20, 50), (45, 50)):
        with pytest.raises(InputError, match="no recording of news"):
            read_range(tmp_path, "news", NOON + start_s, NOON + end_s)


def test_the_report_is_by_sound_station_and_time_and_names_stay_text(tmp_path):
    for station, day, name in [("news", 1, "soap"), ("news", 0, "soap"), ("hits", 1, "=1+1")]:
        start = NOON + day * layout.DAY_S
        store(tmp_path, decide(hiss(1), station, start))
        timeline.append(tmp_path, station, layout.day_of(start), [Airing(start, 20, name, "drop")])
    write_report(text := io.StringIO(), read_airings(tmp_path))
    assert text.getvalue().splitlines() == [
        "sound,station,start,end,duration_s,action",
        "'=1+1,hits,2026-01-02T12:00:00.000Z,2026-01-02T12:00:20.000Z,20.0,drop",
        "soap,news,2026-01-01T12:00:00.000Z,2026-01-01T12:00:20.000Z,20.0,drop",
        "soap,news,2026-01-02T12:00:00.000Z,2026-01-02T12:00:20.000Z,20.0,drop",
    ]
    assert len(read_airings(tmp_path, names=["SOAP"], start=NOON + 1)) == 1
    assert len(read_airings(tmp_path, ["news"], end=NOON + 1)) == 1
