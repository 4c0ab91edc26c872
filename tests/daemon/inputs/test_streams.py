"""Internet streams, from real Icecast and from FFmpeg's HLS, on loopback."""

import functools
import http.server
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from scipy.signal import correlate

from airsift.archive.timeline import Chunk, Gap
from airsift.config.plan import load_plan
from airsift.demo.band import clip
from airsift.errors import InputError
from airsift.service.inputs import StreamInput
from airsift.sources import stream_feed
from airsift.sources.source import SourceError
from airsift.sources.stream import Stream
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import needs
from tests.support.archives import entries, pcm, sidecars
from tests.support.cli import Running, airsift
from tests.support.icecast import Icecast

TALK = clip("talk-1")
MP3, AAC = ["-ar", "44100", "-b:a", "64k"], ["-ar", "48000", "-b:a", "64k", "-c:a", "aac"]


def encode(audio, *options):
    command = [needs.program("ffmpeg"), "-v", "error", "-f", "f32le", "-ar", "22050", "-i", "-"]
    run = subprocess.run(
        [*command, *options], input=audio.tobytes(), capture_output=True, check=True
    )
    return run.stdout


def place_in_talk(audio):
    """Where it begins, in seconds. It must be one unbroken piece."""
    start = int(correlate(TALK, audio, "full").argmax()) - len(audio) + 1
    original = np.roll(TALK, -start)[: len(audio)]
    assert np.corrcoef(original, audio)[0, 1] > 0.95
    return start / AUDIO_RATE_HZ


def write_config(folder, station, rest=""):
    text = f"storage: {{path: archive}}\nweb: off\n{rest}stations:\n  news:\n    {station}\n"
    (folder / "airsift.yaml").write_text(text)
    return folder / "airsift.yaml"


@contextmanager
def serving(folder, tls=None):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def listen(source, seconds=np.inf):
    """The audio of one connection, and why it ended."""
    source = StreamInput(Stream(source)) if isinstance(source, str) else source
    audio = np.empty(0, np.float32)
    try:
        with closing(source.events(threading.Event())) as events:
            while len(audio) < seconds * AUDIO_RATE_HZ:
                audio = np.append(audio, next(events).samples)
    except SourceError as error:
        return audio, str(error)
    return audio, None


def test_icecast_is_killed_and_restarted_and_the_recording_carries_on(tmp_path):
    halves = [encode(half, *MP3, "-f", "mp3", "-") for half in (TALK, TALK[25 * AUDIO_RATE_HZ :])]
    with Icecast() as icecast:
        url = f"http://me:hunter2@127.0.0.1:{icecast.port}/live?key=hunter2"
        config = write_config(tmp_path, f"stream: {url}\n    keep: all")
        with Running(config) as daemon:
            daemon.wait_for_state("down")
            on_air = time.time() - 4
            icecast.start(halves[0], "audio/mpeg", 8000, lead_s=4)
            daemon.wait_for_state("listening")
            icecast.kill()
            status = daemon.wait_for_state("down")
            time.sleep(1)  # for the outage to be one
            icecast.start(halves[1], "audio/mpeg", 8000)
            daemon.wait_for_state("listening")
            daemon.stop()
    assert "leak" not in daemon.log
    first, second = sidecars(daemon.root)
    place_s = place_in_talk(pcm(first["path"]))
    assert place_in_talk(pcm(second["path"])) > 24
    assert entries(daemon.root, Chunk)[0].start == pytest.approx(on_air + place_s, abs=3)
    assert entries(daemon.root, Gap)
    assert (first["source"], first["frequency_hz"]) == (url.replace("me:hunter2@", "")[:-12], None)
    stored = b"".join(path.read_bytes() for path in daemon.root.rglob("*") if path.is_file())
    assert b"hunter2" not in stored + daemon.log.encode() + repr(status).encode()


@pytest.mark.parametrize(
    ("options", "content_type"),
    [([*MP3, "-f", "mp3"], "audio/mpeg"), ([*AAC, "-f", "adts"], "audio/aac")],
)
def test_icecasts_burst_is_not_heard_twice(options, content_type):
    data = encode(TALK, *options, "-")
    with Icecast() as icecast:
        icecast.start(data, content_type, len(data) / len(TALK) * AUDIO_RATE_HZ, lead_s=10)
        source = StreamInput(Stream(f"http://127.0.0.1:{icecast.port}/live"))
        (first, _), (second, _) = listen(source, 1), listen(source, 1)
    assert len(first) > 6 * AUDIO_RATE_HZ
    end_s = place_in_talk(first) + len(first) / AUDIO_RATE_HZ
    assert place_in_talk(second) == pytest.approx(end_s, abs=0.001)


@pytest.mark.parametrize("segments", ["mpegts", "fmp4"])
def test_hls_is_heard(tmp_path, segments):
    hls = ["-f", "hls", "-hls_time", "2", "-hls_segment_type", segments, tmp_path / "live.m3u8"]
    encode(TALK[: 6 * AUDIO_RATE_HZ], *AAC, *hls)
    with serving(tmp_path) as server:
        audio, cause = listen(f"{server}/live.m3u8")
    assert place_in_talk(audio) == pytest.approx(0, abs=0.1)
    assert (round(len(audio) / AUDIO_RATE_HZ), cause) == (6, "the stream ended")


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.m3u", "\ufeff{}/a.mp3\r\n"), ("a.PLS", "[playlist]\nFile1={}/a.mp3\nTitle1=Ràdio\n")],
)
def test_the_playlist_that_a_station_links_to_is_followed(tmp_path, name, text):
    encode(TALK[: 3 * AUDIO_RATE_HZ], *MP3, tmp_path / "a.mp3")
    with serving(tmp_path) as server:
        (tmp_path / name).write_text(text.format(server), encoding="utf-8")
        assert len(listen(f"{server}/{name}")[0]) == pytest.approx(3 * AUDIO_RATE_HZ, rel=0.05)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nfile://{}\n#EXT-X-ENDLIST\n"),
        (
            "a.m3u8",
            "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\ncrypto+file://{}\n#EXT-X-ENDLIST",
        ),
        ("a.m3u", "file://{}\n"),
        ("a.mp3", "ffconcat version 1.0\nfile 'file://{}'\n"),
    ],
)
def test_a_playlist_cannot_open_a_local_file(tmp_path, name, text):
    os.mkfifo(private := tmp_path / "private.mp3")
    (tmp_path / name).write_text(text.format(private))
    with serving(tmp_path) as server:
        audio, cause = listen(f"{server}/{name}")
    assert not len(audio)
    assert "not an audio stream" in cause
    with pytest.raises(OSError, match="No such device"):  # nobody has it open for reading
        os.open(private, os.O_WRONLY | os.O_NONBLOCK)


def test_a_certificate_is_checked(tmp_path, monkeypatch):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(
        [needs.program("openssl"), *request.split(), *names], capture_output=True, check=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    encode(TALK[: 4 * AUDIO_RATE_HZ], *AAC, "-f", "hls", "-hls_time", "2", tmp_path / "a.m3u8")
    with serving(tmp_path, tls) as server:
        assert "certificate" in listen(f"{server}/a.m3u8")[1]
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert len(listen(f"{server}/a.m3u8")[0]) >= 4 * AUDIO_RATE_HZ


def test_a_server_that_hangs_or_has_no_such_stream_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(stream_feed, "SOCKET_SILENCE_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as hung:
        _, cause = listen(f"http://127.0.0.1:{hung.getsockname()[1]}/live")
    assert cause == "the server sends nothing"
    monkeypatch.undo()
    with serving(tmp_path) as server:
        assert "404" in listen(f"{server}/none.mp3")[1]
        assert "404" in listen(f"{server}/none.m3u")[1]


def test_an_hls_playlist_that_stands_still_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(stream_feed, "AUDIO_SILENCE_S", 2.0)
    hls = ["-f", "hls", "-hls_time", "2", "-hls_flags", "omit_endlist", tmp_path / "live.m3u8"]
    encode(TALK[: 6 * AUDIO_RATE_HZ], *AAC, *hls)
    with serving(tmp_path) as server:
        assert listen(f"{server}/live.m3u8")[1] in ("no audio arrives", "the server sends nothing")


@pytest.mark.parametrize(
    ("station", "message"),
    [
        ("stream: file:///hunter2", "5: .*not the address of a stream"),
        ("stream: http://me:hunter2/x@127.0.0.1/live", "5: .*%2F"),
        ("stream: http://me:hunter2@127.0.0.1/\n    frequency: 100", "6: .*no `frequency`"),
        ("frequency: 100\n    pi: C2", "6: .*four hex digits"),
    ],
)
def test_a_mistake_is_named_without_the_password(tmp_path, station, message):
    with pytest.raises(InputError, match=message) as raised:
        load_plan(write_config(tmp_path, station))
    assert "hunter2" not in str(raised.value)


def test_a_stream_needs_no_dongle_and_takes_no_receivers_name(tmp_path):
    config = write_config(tmp_path, "stream: HTTP://me:hunter@2@127.0.0.1:9/Ràdio 1?key=hunter")
    output = airsift("check", config).stdout
    assert "Stream news: http://127.0.0.1:9/R%C3%A0dio%201," in output
    assert not any(word in output + repr(load_plan(config)) for word in ("hunter", "Warning"))
    both = "stream: http://127.0.0.1:9/\n  fm:\n    frequency: 100"
    assert len(load_plan(write_config(tmp_path, both, "receivers: {news: }\n")).receivers) == 2


def test_the_daemon_loads_pyav_only_for_a_stream():
    code = "import sys, airsift.service.daemon; assert not {'av', 'sigmf'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
