"""Safe by default: passwords, other sites, paths, sizes and bad input."""

import asyncio
import re
import threading
from pathlib import Path

import pytest
from starlette.exceptions import HTTPException

from airsift.config.web import WebConfig
from airsift.errors import InputError
from airsift.web import app
from airsift.web.lane import Lane
from tests.support.archives import NOON, sidecars
from tests.support.console import between, get, serving

ROUTES = [
    (method, route.path)
    for topic in app.TOPICS
    for route in topic.ROUTES
    for method in sorted(route.methods - {"HEAD"})
]


def password_of(**web):
    return WebConfig.model_validate(web).password()


@pytest.mark.parametrize(
    "web",
    [{"listen": "0.0.0.0:1"}, {"listen": "[::]:1"}, {"listen": "pi.test:1"}, {"hosts": "a.test"}],
)
def test_an_open_address_needs_a_password(web, monkeypatch):
    monkeypatch.setenv("AIRSIFT_PASSWORD", " ")
    with pytest.raises(InputError, match="needs a password"):
        password_of(**web)
    monkeypatch.setenv("AIRSIFT_PASSWORD", "sesame")
    assert password_of(**web) == "sesame"


def test_a_password_file_is_read_as_editors_save_it_and_is_never_quoted(tmp_path):
    (path := tmp_path / "password").write_bytes("\ufeffsésame\r\n".encode())
    assert password_of(password_file=path) == "sésame"
    for content in b"", b"sesame\nsesame", "sesame".encode("utf-16"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="password file") as refusal:
            password_of(password_file=path)
        assert "sesame" not in str(refusal.value)


def test_with_a_password_every_route_needs_it(root, monkeypatch):
    monkeypatch.setenv("AIRSIFT_PASSWORD", "sésame")
    with serving(root) as client:
        assert {client.request(*route).status_code for route in ROUTES} == {401}
        assert client.get("/api/stations", auth=("anyone", "sésame")).is_success
        assert client.get(
            "/api/stations", headers={"Authorization": "Bearer sésame".encode()}
        ).is_success
        cookie = client.post("/api/session", json={"password": "sésame"}).headers["set-cookie"]
        assert "HttpOnly" in cookie
        assert "SameSite=strict" in cookie
        assert client.get("/api/stations").is_success
        client.delete("/api/session")
        assert (
            client.get("/api/stations", headers={"Cookie": cookie.split(";")[0]}).status_code == 401
        )


def test_wrong_passwords_are_slowed_down(root, monkeypatch):
    monkeypatch.setenv("AIRSIFT_PASSWORD", "sesame")
    with serving(root) as client:
        codes = [client.get("/api/stations", auth=("", str(n))).status_code for n in range(11)]
        assert codes == [401] * 10 + [429]
        assert client.post("/api/session", json={"password": "sesame"}).status_code == 429


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_gets_nothing_from_any_route(client, headers):
    assert {client.request(*route, headers=headers).status_code for route in ROUTES} == {403}


def test_the_console_answers_to_a_tunnel_and_to_its_configured_names(root, monkeypatch):
    monkeypatch.setenv("AIRSIFT_PASSWORD", "sesame")
    with serving(root, hosts="https://Radio.test/") as client:
        hosts = ["localhost:9000", "[::1]:9000", "192.0.2.7:8750", "radio.test", "other.test"]
        assert [client.get("/", headers={"Host": h}).status_code for h in hosts] == [200] * 4 + [
            403
        ]


def test_a_form_cannot_post(client):
    form = {
        "content": '{"station": "news", "duration_s": 60}',
        "headers": {"Content-Type": "text/plain"},
    }
    assert client.post("/api/keep-all", **form).status_code == 415


def test_no_path_leaves_the_archive(client, root, tmp_path):
    inside, linked = (sidecar["path"] for sidecar in sidecars(root))
    linked.symlink_to(linked.rename(tmp_path / "outside.flac"))
    day = inside.parent.name
    for station, name in [
        ("news", f"{day}/{linked.name}"),
        ("news", f"{day}/timeline.jsonl"),
        ("news", f"{day}/.."),
        ("news", f"{day}/../../../outside.flac"),
        ("news", f"{day}/{'é' * 200}.flac"),
        ("news", str(tmp_path / "outside.flac")),
        ("../archive/news", f"{day}/{inside.name}"),
        (".airsift", f"{day}/{inside.name}"),
        ("\0", f"{day}/{inside.name}"),
    ]:
        named = {"station": station, "id": name}
        assert client.get("/api/audio", params=named).status_code in (400, 404), named
        assert client.put("/api/note", json=named | {"note": "x"}).status_code in (400, 404), named
    assert client.get("/api/export", params=between(60, 70)).status_code == 404
    assert client.get("/static/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("path", "query", "cause"),
    [
        ("timeline", {"start": 0, "end": NOON}, "62 days"),
        ("export", {"station": "news", "start": 0, "end": NOON}, "62 days"),
        ("timeline", {"start": "nan", "end": NOON}, "start"),
        ("timeline", {"start": "yesterday", "end": NOON}, "is not a time"),
        ("timeline", {"start": NOON, "end": NOON}, "after start"),
        ("timeline", between(0, 60) | {"bins": 10**9}, "bins"),
        ("recordings", {"order": "1; DROP"}, "order"),
        ("recordings", {"staton": "news"}, "staton"),
    ],
)
def test_bad_input_is_refused_with_its_cause(client, path, query, cause):
    response = client.get(f"/api/{path}", params=query)
    assert response.status_code == 400
    assert cause in response.json()["error"]


def test_an_oversized_or_broken_body_is_refused(client):
    assert client.put("/api/note", json={"note": "x" * 200_000}).status_code == 413
    for body in b"", b"[1]", b'{"station": "\\ud800"}', b"\xff", b"[" * 50_000:
        response = client.post(
            "/api/model/undo", content=body, headers={"Content-Type": "application/json"}
        )
        assert response.status_code == 400
    assert get(client, "stations")["stations"]


def test_a_full_lane_refuses_at_once():
    async def crowd():
        lane, go = Lane("test", max_waiting=2), threading.Event()
        jobs = [asyncio.create_task(lane(go.wait)) for _ in range(3)]
        with pytest.raises(HTTPException, match="busy"):
            await jobs.pop()
        go.set()
        assert await asyncio.gather(*jobs) == [True, True]
        assert await lane(go.wait)

    asyncio.run(crowd())


def test_every_route_is_documented():
    text = (Path(__file__).parents[3] / "docs/api.md").read_text()
    documented = set(re.findall(r"`(GET|PUT|POST|DELETE) (/[^` ]+)`", text))
    assert {route for route in documented if route[1] != "/api/session"} == set(ROUTES)
