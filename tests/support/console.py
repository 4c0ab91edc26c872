"""A real console on a free port of the loopback, and an archive to show in it."""

from contextlib import closing, contextmanager

import httpx

from airsift.config.schema import Config
from airsift.config.web import WebConfig
from airsift.models.store import save_model
from airsift.web.console import Console
from airsift.web.site import Site
from tests.support.archives import NOON, decide, store
from tests.support.radio import loudness_model, pattern

# Kept with their padding: chunks 0 to 5, and 10 to 17.
PROGRAMME = "SSSSS......SSSSSS....."
MARKUP = '<img src=x onerror="window.hacked=1">'


def record_programme(root, station="news"):
    return store(root, decide(pattern(PROGRAMME), station))


def between(start_s, end_s, station="news"):
    return {"station": station, "start": NOON + start_s, "end": NOON + end_s}


def deaf_config(root):
    """Its station, `news`, has a model that takes everything for garbage."""
    model = loudness_model()
    save_model(type(model)("deaf", model.fusion.with_threshold(50)), path := root.parent / "deaf")
    stations = {"news": {"frequency": 100, "model": path}}
    return Config.model_validate({"storage": {"path": root}, "stations": stations})


def client_of(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=120)


@contextmanager
def serving(root, config=None, daemon=None, **web):
    """Yields a client. Its `base_url` is the console's address."""
    web = WebConfig.model_validate({"listen": "127.0.0.1:0", **web})
    with (
        closing(Console(Site(root, config, daemon), web)) as console,
        client_of(console.server.url) as client,
    ):
        yield client


def get(client, path, **query):
    response = client.get(f"/api/{path}", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def post(client, path, method="POST", **body):
    response = client.request(method, f"/api/{path}", json=body)
    assert response.status_code == 200, response.text
    return response.json()
