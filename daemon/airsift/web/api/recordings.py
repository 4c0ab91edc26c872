"""Finding recordings, and starring and annotating them."""

import io
import math
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from airsift.archive import export, index, layout, notes
from airsift.archive.index import Recording, Selection
from airsift.archive.layout import midnight_of
from airsift.archive.sidecar import Layer, Sidecar, read_sidecar
from airsift.errors import InputError
from airsift.web.endpoint import Moment, OfStation, Parameters, csv_response, endpoint
from airsift.web.site import Site

_MAX_CSV_ROWS = 100_000


class _Filter(Parameters):
    station: list[str] = Field([])
    start: Moment | None = None
    end: Moment | None = None
    min_duration_s: float = 0.0
    max_duration_s: float = math.inf
    layer: list[Layer] = Field([])
    without: list[Layer] = Field([])
    starred: bool | None = None

    def selection(self) -> Selection:
        return Selection(
            list(set(self.station)),
            -math.inf if self.start is None else self.start,
            math.inf if self.end is None else self.end,
            self.min_duration_s,
            self.max_duration_s,
            list(set(self.layer)),
            list(set(self.without)),
            self.starred,
        )


class _Page(_Filter):
    order: Literal["oldest", "newest"] = "newest"
    limit: int = Field(100, ge=1, le=1000)
    skip: int = Field(0, ge=0, le=_MAX_CSV_ROWS)

    @property
    def is_slow(self) -> bool:
        """A filter that few recordings pass may have to index the whole archive."""
        return not self.model_fields_set <= {"station", "start", "end", "order", "limit"}


class Named(OfStation):
    id: str = Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}/[^/\x00]{1,250}$")

    def open(self, site: Site) -> tuple[Path, Sidecar]:
        """Only what airsift recorded, and never through a link that leads out of the archive."""
        audio = layout.station_folder(site.root, self.station) / self.id
        beside, root = audio.with_name(f"{audio.stem}.json"), site.root.resolve()
        if len(audio.name.encode()) < 250 and all(
            path.resolve().is_relative_to(root) and path.is_file() for path in (audio, beside)
        ):
            sidecar = read_sidecar(beside)
            if sidecar and audio.suffix == f".{sidecar.codec}":
                return audio, sidecar
        raise HTTPException(404, "there is no such recording. It may have been deleted")


class _Note(Named):
    starred: bool | None = None
    note: str | None = Field(None, max_length=10_000)


def _list(site: Site, given: _Page) -> object:
    found = _find(site, given, given.skip + given.limit + 1)[given.skip :]
    return {
        "recordings": list(map(_describe, found[: given.limit])),
        "more": len(found) > given.limit,
    }


def _find(site: Site, page: _Page, count: int) -> list[Recording]:
    """Looks at ever more days, so that the first page of a long archive is as quick as any."""
    wanted, newest = page.selection(), page.order == "newest"
    stations = wanted.stations or layout.stations(site.root)
    earliest = wanted.start - layout.DAY_S
    days = {day for s in stations for day in layout.days(site.root, s, earliest, wanted.end)}
    ahead, found, reach = sorted(days, reverse=newest), list[Recording](), 1
    while ahead and len(found) < count:
        batch, ahead, reach = sorted(ahead[:reach]), ahead[reach:], 2 * reach
        low, high = midnight_of(batch[0]), midnight_of(batch[-1]) + layout.DAY_S
        # Whatever starts on these days and overlaps the wanted time overlaps this too.
        part = replace(
            wanted,
            stations=stations,
            start=max(wanted.start, low),
            end=min(wanted.end, max(high, wanted.start + 1)),
        )
        order = f"day NOT BETWEEN '{batch[0]}' AND '{batch[-1]}', start {'DESC' * newest}, station"
        rows = index.find(site.root, part, order=order, limit=count - len(found))
        found += [row for row in rows if batch[0] <= row.day <= batch[-1]]
    return found


def _describe(recording: Recording) -> object:
    return {
        "station": recording.station,
        "id": f"{recording.day}/{recording.name}",
        "start": recording.start,
        "duration_s": recording.duration_s,
        "size_bytes": recording.size_bytes,
        "layers": recording.layers.split(),
        "starred": recording.starred,
        "note": recording.note,
    }


def _table(site: Site, given: _Filter) -> Response:
    found = index.find(site.root, given.selection(), limit=_MAX_CSV_ROWS + 1)
    if len(found) > _MAX_CSV_ROWS:
        raise InputError(
            f"over {_MAX_CSV_ROWS:,} recordings match. Narrow it, or use airsift export"
        )
    rows = (export.describe(Path(), recording) for recording in found)
    export.write_csv(text := io.StringIO(), export.COLUMNS, rows)
    return csv_response("recordings", text.getvalue())


def _details(site: Site, given: Named) -> object:
    audio, sidecar = given.open(site)
    note = notes.read_note(audio)
    return {"sidecar": sidecar, "starred": note.starred, "note": note.text}


def _annotate(site: Site, given: _Note) -> object:
    audio, _ = given.open(site)
    changes = {"starred": given.starred, "text": given.note}
    note = msgspec.structs.replace(
        notes.read_note(audio), **{key: v for key, v in changes.items() if v is not None}
    )
    notes.write_note(audio, note)
    return {"starred": note.starred, "note": note.text}


ROUTES = [
    endpoint("GET", "/api/recordings", _list),
    endpoint("GET", "/api/recordings.csv", _table, slow=True),
    endpoint("GET", "/api/recording", _details),
    endpoint("PUT", "/api/note", _annotate),
]
