"""The pages, in headless Chromium."""

import re
import time
from contextlib import contextmanager

import msgspec
import pytest
import soundfile

from airsift.archive import layout, timeline
from airsift.archive.overrides import read_overrides
from airsift.archive.recorder import Recorder
from airsift.archive.sidecar import Rds
from airsift.fleet.boxes import Received, write_checked, write_received
from airsift.fleet.wire import Report
from airsift.health.status import Alarm, StationStatus
from airsift.sounds.library import list_sounds
from airsift.web.search import Progress
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import needs, sounds
from tests.support.archives import NOON, decide, store
from tests.support.cli import wait_for
from tests.support.console import MARKUP, get, post, serving
from tests.support.fleet import WELL, plant
from tests.support.radio import pattern

VIEW = "#/timeline?from=2026-01-01T12:00:00Z&span=120"
PATIENCE_MS = 60_000
EAVESDROP = """() => {
    AudioBufferSourceNode.prototype.start = function () {
        window.heard = Math.max(window.heard ?? 0, ...this.buffer.getChannelData(0));
    };
}"""


@pytest.fixture(scope="module")
def browser():
    chromium, playwright = needs.program("chromium"), needs.module("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def expect(browser):
    expect = needs.module("playwright.sync_api").expect
    expect.set_options(timeout=PATIENCE_MS)
    return expect


@pytest.fixture
def visit(browser):
    """Opens an address. Any script error, or request to another server, fails the test."""
    contexts, faults = [], []

    def visit(client, address=VIEW, **device):
        contexts.append(browser.new_context(timezone_id="Asia/Kolkata", locale="en-GB", **device))
        page, home = contexts[-1].new_page(), str(client.base_url)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((home, "data:")) or faults.append(r.url))
        page.goto(home + address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def point(page, second):
    """Where the first bar has that second of `VIEW`."""
    box = page.locator(".bar").first.bounding_box()
    return box["x"] + box["width"] * second / 120, box["y"] + box["height"] / 2


def drag(page, start_s, end_s):
    page.mouse.move(*point(page, start_s))
    page.mouse.down()
    page.mouse.move(*point(page, end_s), steps=2)
    page.mouse.up()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def audio(page, attribute):
    return page.evaluate(f"import('./static/js/player/player.js').then((m) => m.audio.{attribute})")


def blueness(page, second):
    script = """(canvas, share) => {
        const [r, , b] = canvas.getContext("2d").getImageData(canvas.width * share, 30, 1, 1).data;
        return b - r;
    }"""
    return page.locator(".bar canvas").first.evaluate(script, second / 120)


def test_open_and_zoom_from_a_minute_to_a_month_in_either_zone(client, visit, expect):
    page = visit(client)
    wait_for(lambda: blueness(page, 10) > 100 and blueness(page, 40) < -100)
    expect(page.locator(".axis")).to_contain_text("17:31")
    press(page, "Local")
    expect(page.locator(".axis")).to_contain_text("12:01")
    page.mouse.move(*point(page, 42))
    expect(page.locator(".tooltip")).to_contain_text("Garbage, not kept")
    page.mouse.wheel(0, -1000)
    expect(page).to_have_url(re.compile(r"from=2026-01-01T12:00:21Z&span=60$"))
    with page.expect_response(
        lambda r: "api/timeline" in r.url and r.json()["stations"][0]["bins"]
    ):
        press(page, "Month")
    expect(page.locator(".axis")).to_contain_text("Dec")


def test_play_seek_and_run_on_past_the_music(client, visit, expect):
    page = visit(client)
    page.mouse.click(*point(page, 10.2))
    when = page.locator(".dock time")
    expect(when).to_contain_text(re.compile("17:30:1[1-9]"))
    page.keyboard.press("Space")
    wait_for(lambda: audio(page, "paused"))
    expect(page.locator(".waveform canvas").first).to_be_visible()
    width = page.locator(".waveform").bounding_box()["width"]
    page.locator(".waveform").click(position={"x": width * 23.5 / 30, "y": 20})
    expect(when).to_contain_text("17:30:23")
    for key in ("ArrowRight", "]", "]", "]", "]", "Space"):
        page.keyboard.press(key)
    expect(when).to_contain_text(re.compile("17:30:5[1-9]|17:31"))
    assert "120049Z.flac" in audio(page, "src")
    assert audio(page, "playbackRate") == 2


def test_a_link_opens_its_moment_and_the_player_stars_and_annotates(client, visit, expect):
    page = visit(
        client,
        "#/timeline?station=news&t=2026-01-01T12:01:02.500Z",
        permissions=["clipboard-read", "clipboard-write"],
    )
    expect(page.locator(".dock time")).to_contain_text("17:31:02")
    press(page, "Copy a link to this moment")
    expect(page.locator("#toasts")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("t=2026-01-01T12:01:02.500Z")
    press(page, "Star")
    page.get_by_label("Note").fill("the mayor")
    page.keyboard.press("Enter")
    wait_for(
        lambda: [r for r in get(client, "recordings", starred=True)["recordings"] if r["note"]]
    )
    page.get_by_role("link", name="Recordings").click()
    expect(page.locator(".recordings li")).to_have_count(2)
    page.get_by_label("Starred").check()
    expect(page.locator(".recordings li")).to_have_count(1)
    expect(page.locator(".recordings input")).to_have_value("the mayor")


def test_music_inside_a_recording_is_skipped_and_one_under_way_is_played(
    root, client, visit, expect
):
    store(root, decide(pattern("SS......S"), start=NOON + 200, keep_all_until=2e9))
    Recorder(root, "news").add(decide(pattern("S"), start=NOON + 600)[0], 900)
    page = visit(client, "#/timeline?station=news&t=2026-01-01T12:03:34Z")
    expect(page.locator(".dock time")).to_contain_text("17:33:34")
    page.keyboard.press("Space")
    wait_for(lambda: audio(page, "currentTime") > 34)
    assert audio(page, "played.end(0)") < 25
    press(page, "Next")
    expect(page.locator(".dock time")).to_contain_text(re.compile("17:40:0[1-5]"))


def test_a_dragged_range_downloads_as_one_file(client, visit):
    page = visit(client)
    drag(page, 20, 60)
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename.endswith("Z-joined.flac")
    assert soundfile.info(download.value.path()).duration == pytest.approx(20, abs=0.3)


def test_label_retrain_apply_and_undo(root, client, visit, expect):
    page = visit(client)
    for start_s, end_s, name in (0.5, 25, "Speech"), (27, 55, "Garbage"), (56, 85, "Speech"):
        drag(page, start_s, end_s)
        press(page, name)
        expect(page.get_by_label("Selected range")).to_be_hidden()
    page.get_by_role("link", name="Teach").click()
    page.locator("li", has_text="17:31:24").get_by_role("button", name="Garbage").click()
    expect(page.get_by_text("33 s of garbage")).to_be_visible()
    press(page, "Retrain from the labels")
    missed = page.locator("tr", has_text="Speech missed").get_by_role("cell")
    expect(missed).to_have_text(["100.0 %", re.compile(r"^\d\d?\.\d %$")])
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("In use: taught")).to_be_visible()
    assert read_overrides(root, "news").models
    press(page, "Undo")
    expect(page.get_by_text("In use: deaf")).to_be_visible()
    press(page, "Keep everything")
    expect(page.get_by_text("Keeping everything until")).to_be_visible()


def test_a_range_or_a_suggestion_becomes_a_sound_or_is_refused_with_the_reason(
    tmp_path, visit, expect
):
    store(tmp_path, decide(sounds.advert(), model=sounds.speech_model()))
    with serving(tmp_path) as client:
        page = visit(client)
        for end_s in 40, 15:
            drag(page, 2, end_s)
            press(page, "Use as a sound")
            page.get_by_label("Name").fill(MARKUP)
            press(page, "Add the sound")
            if end_s == 40:
                expect(page.get_by_role("alert")).to_contain_text("Select audio that was kept")
                press(page, "Cancel")
                press(page, "Clear the range")
        expect(page.locator("dialog")).to_have_count(0)
        place = {"station": "news", "start": NOON + 5}
        found = [place | {"duration_s": 12, "airings": [place, place]}]
        progress = msgspec.to_builtins(Progress(running=False, done=1, suggestions=found))
        page.route("**/api/suggestions*", lambda route: route.fulfill(json=progress))
        page.get_by_role("link", name="Sounds").click()
        expect(page.locator("li h3")).to_have_text(MARKUP)
        page.locator("li", has_text="2 airings").get_by_role("button", name="Play").click()
        expect(page.locator(".dock time")).to_contain_text(re.compile("17:30:(0[5-9]|1)"))
        press(page, "Accept")
        page.get_by_label("Name").fill("soap")
        press(page, "Add the sound")
        expect(page.locator("li", has_text="soap")).to_contain_text("drop")
    assert list_sounds(tmp_path)[0].duration_s == pytest.approx(13, abs=0.2)


def test_log_in_and_out(root, visit, expect, monkeypatch):
    monkeypatch.setenv("AIRSIFT_PASSWORD", "sesame")
    with serving(root) as client:
        page = visit(client)
        page.get_by_label("Password").fill("barley")
        press(page, "Log in")
        expect(page.get_by_role("alert")).to_have_text("Wrong password")
        assert "news" not in page.content()
        page.get_by_label("Password").fill("sesame")
        press(page, "Log in")
        expect(page.get_by_role("heading", name="news")).to_be_visible()
        press(page, "Log out")
        expect(page.get_by_label("Password")).to_be_visible()


class OnAir:
    """A daemon whose station and broadcaster have markup for names."""

    def status(self):
        station = StationStatus(
            name=MARKUP,
            frequency_hz=100_000_000,
            receiver="roof",
            state=timeline.State.SPEECH,
            signal=timeline.Signal(-20, 33.3, 0, True),
            rds=Rds("C201", "<b>FM", 1, f"now {MARKUP}"),
            model=None,
            problem=None,
            speech_s=0,
            kept_s=0,
        )
        return msgspec.structs.replace(
            WELL, stations=[station], alarms=[Alarm("x", MARKUP, MARKUP, NOON)]
        )

    @contextmanager
    def listening_to(self, station, tap):
        tap(pattern("S")[:AUDIO_RATE_HZ])
        yield


def test_on_a_phone_it_follows_live_fits_and_keeps_all_text_as_text(tmp_path, visit, expect):
    plant(tmp_path, time.time() - 100, MARKUP)
    plant(tmp_path, time.time() - 100, "north/news")
    layout.own_folder(tmp_path).mkdir()
    report = Report(
        sent=NOON,
        interval_s=300,
        stopped=False,
        journal=None,
        entries=0,
        waiting=4,
        status=msgspec.Raw(b"{}"),
    )
    write_received(tmp_path, Received(box="north", at=NOON, version="1", report=report))
    write_checked(tmp_path, time.time())
    with serving(tmp_path, daemon=OnAir()) as client:
        (listed,) = get(client, "recordings", station=MARKUP)["recordings"]
        post(client, "note", "PUT", station=MARKUP, id=listed["id"], note=MARKUP)
        page = visit(
            client, "", viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True
        )
        expect(page.get_by_role("button", name="Live", exact=True)).to_have_attribute(
            "aria-pressed", "true"
        )
        expect(page.locator(".station").last).to_contain_text("Box has gone quiet")
        page.evaluate(EAVESDROP)
        page.get_by_label("Listen live to").tap()
        expect(page.locator(".on-air")).to_contain_text("SNR 33.3 dB")
        assert wait_for(lambda: page.evaluate("window.heard")) == pytest.approx(0.3, abs=0.01)
        for name, text in [
            ("Recordings", MARKUP),
            ("Teach", "In use"),
            ("Sounds", "No sounds"),
            ("Health", f"now {MARKUP}"),
            ("Timeline", "<b>FM"),
        ]:
            page.get_by_role("link", name=name).tap()
            expect(page.locator("main")).to_contain_text(text)
            assert page.locator("main img").count() == 0
            assert page.locator("main").evaluate("(e) => e.scrollWidth") <= 360, name
