"""Labels, and the model that a station learns from them."""

import heapq
import time
from bisect import bisect_right

from msgspec.structs import asdict, replace
from pydantic import Field
from starlette.exceptions import HTTPException

from airsift.archive import durable, index, layout
from airsift.archive.index import Selection
from airsift.archive.layout import midnight_of
from airsift.archive.overrides import read_overrides, write_overrides
from airsift.archive.timeline import Chunk, Label, State
from airsift.errors import InputError
from airsift.models.store import load_model, save_model
from airsift.training.labels import Class, add_label, covering, overlay
from airsift.web.api.audio import Range
from airsift.web.endpoint import OfStation, endpoint
from airsift.web.site import Site
from airsift_dsp.signals import CHUNK_S
from airsift_dsp.speech.model import Model

_UNSURE_DAYS = 2
_MAX_KEEP_ALL_S = 7 * layout.DAY_S


class _Labelling(Range):
    label: Class | None


class _Unsure(OfStation):
    limit: int = Field(20, ge=1, le=200)


class _Apply(OfStation):
    model: str


class _KeepAll(OfStation):
    duration_s: float = Field(ge=0, le=_MAX_KEEP_ALL_S)


def _label(site: Site, given: _Labelling) -> object:
    """Cut to what was heard, so that no label lies in wait for the future."""
    given.limit(layout.DAY_S, "a day")
    if not (chunks := list(site.summaries.chunks(given.station, given.start, given.end))):
        raise HTTPException(404, "nothing was heard in this range")
    start = max(given.start, min(chunk.start for chunk in chunks))
    end = min(given.end, max(chunk.end for chunk in chunks))
    add_label(site.root, given.station, start, end, given.label)
    return {"start": start, "end": end, "label": given.label}


def _labels_of(site: Site, station: str, days: list[str]) -> list[Label]:
    summaries = filter(None, (site.summaries.get(station, day) for day in days))
    return overlay(label for summary in summaries for label in summary.labels)


def _labels(site: Site, given: OfStation) -> object:
    labels = _labels_of(site, given.station, layout.days(site.root, given.station))
    return {"labels": list(map(asdict, labels))}


def _unsure(site: Site, given: _Unsure) -> object:
    """Of the newest recordings, the unlabelled chunks whose scores lie closest to zero."""
    if not (days := layout.days(site.root, given.station)[-_UNSURE_DAYS:]):
        return {"chunks": []}
    start, end = midnight_of(days[0]), midnight_of(days[-1]) + layout.DAY_S
    recordings = index.find(site.root, Selection([given.station], start, end))
    starts, labels = [r.start for r in recordings], _labels_of(site, given.station, days)

    def can_be_asked(chunk: Chunk) -> bool:
        at = bisect_right(starts, middle := chunk.start + chunk.duration_s / 2)
        return (
            chunk.state in (State.SPEECH, State.GARBAGE)
            and chunk.score is not None
            and chunk.duration_s > CHUNK_S / 2
            and at > 0
            and middle < recordings[at - 1].end
            and covering(labels, chunk.start, chunk.duration_s) is None
        )

    chunks = filter(can_be_asked, site.summaries.chunks(given.station, start, end))
    closest = heapq.nsmallest(given.limit, chunks, key=lambda chunk: abs(chunk.score or 0))
    fields = ("start", "duration_s", "score", "state")
    return {"chunks": [{name: getattr(chunk, name) for name in fields} for chunk in closest]}


def _model_in_use(site: Site, station: str) -> Model:
    configured = site.config.stations.get(station) if site.config else None
    taught = read_overrides(site.root, station).model_path(site.root, station)
    return load_model(taught or (configured.model if configured else None))


def _state(site: Site, given: OfStation) -> object:
    overrides = read_overrides(site.root, given.station)
    configured = site.config.stations.get(given.station) if site.config else None
    until = overrides.keep_all_until
    model, problem = None, None
    try:
        model = _model_in_use(site, given.station).id
    except InputError as error:  # undoing must stay possible
        problem = str(error)
    return {
        "model": model,
        "problem": problem,
        "can_undo": bool(overrides.models),
        "keep_all_until": until if until and until > time.time() else None,
        "always_keeps_all": bool(configured and configured.keep == "all"),
    }


def _train(site: Site, given: OfStation) -> object:
    from airsift.training.teaching import teach  # most daemons never need it

    training = teach(site.root, given.station, _model_in_use(site, given.station))
    site.candidates[given.station] = training.model
    fields = ("speech_chunks", "garbage_chunks", "old_error", "new_error", "better", "objection")
    return {
        "model": training.model.id,
        "miss_cost": training.miss_cost,
        "old": training.old,
        "new": training.new,
        **{name: getattr(training, name) for name in fields},
    }


def _apply(site: Site, given: _Apply) -> object:
    model = site.candidates.get(given.station)
    if not model or model.id != given.model:
        raise HTTPException(409, "that is not the model that was last trained. Train again")
    path = layout.station_folder(site.root, given.station) / f"{model.id}.json"
    save_model(model, path)
    durable.sync(path.parent)
    before = read_overrides(site.root, given.station)
    write_overrides(site.root, given.station, replace(before, models=(*before.models, path.name)))
    del site.candidates[given.station]
    return _state(site, given)


def _undo(site: Site, given: OfStation) -> object:
    before = read_overrides(site.root, given.station)
    if not before.models:
        raise HTTPException(409, "this station has no taught model to undo")
    write_overrides(site.root, given.station, replace(before, models=before.models[:-1]))
    return _state(site, given)


def _keep_all(site: Site, given: _KeepAll) -> object:
    until = round(time.time() + given.duration_s, 3) if given.duration_s else None
    before = read_overrides(site.root, given.station)
    write_overrides(site.root, given.station, replace(before, keep_all_until=until))
    return _state(site, given)


ROUTES = [
    endpoint("POST", "/api/labels", _label),
    endpoint("GET", "/api/labels", _labels, slow=True),
    endpoint("GET", "/api/unsure", _unsure, slow=True),
    endpoint("GET", "/api/model", _state),
    endpoint("POST", "/api/model/train", _train, slow=True),
    endpoint("POST", "/api/model/apply", _apply),
    endpoint("POST", "/api/model/undo", _undo),
    endpoint("POST", "/api/keep-all", _keep_all),
]
