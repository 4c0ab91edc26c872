"""Each sound's airings, from the timelines."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from airsift.archive import layout, timeline
from airsift.archive.export import write_csv
from airsift.archive.timeline import Airing

COLUMNS = ("sound", "station", "start", "end", "duration_s", "action")
_AIRING = b'["sound",'


def read_airings(
    root: Path,
    stations: Sequence[str] = (),
    start: float = -math.inf,
    end: float = math.inf,
    names: Sequence[str] = (),
) -> list[tuple[str, Airing]]:
    """Those that start in the given time, with their stations; by sound, station and time.

    No stations or no names means all. Sounds that have since been removed are among them.
    """
    wanted = {layout.comparable(name.strip()) for name in names}
    found = {  # a capture that was run twice has left each airing twice
        (station, airing)
        for station in dict.fromkeys(stations or layout.stations(root))
        for day in layout.days(root, station, start, end)
        for airing in _airings_of(root, station, day)
        if start <= airing.start < end and (not wanted or layout.comparable(airing.name) in wanted)
    }
    return sorted(found, key=lambda each: (layout.comparable(each[1].name), each[0], each[1].start))


def write_report(file: TextIO, airings: Iterable[tuple[str, Airing]]) -> None:
    rows = (
        {
            "sound": airing.name,
            "station": station,
            "start": layout.iso_time(airing.start),
            "end": layout.iso_time(airing.end),
            "duration_s": airing.duration_s,
            "action": airing.action,
        }
        for station, airing in airings
    )
    write_csv(file, COLUMNS, rows)


def _airings_of(root: Path, station: str, day: str) -> list[Airing]:
    """Skips the chunks' lines unparsed, which is most of the work of a year's report."""
    header, *others = timeline.read_bytes(root, station, day).split(b"\n" + _AIRING)
    lines = [header.partition(b"\n")[0], *(_AIRING + o.partition(b"\n")[0] for o in others)]
    return [entry for entry in timeline.parse(b"\n".join(lines)) if type(entry) is Airing]
