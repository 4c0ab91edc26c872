"""Which stations the dongles at hand should record."""

import functools
from collections.abc import Sequence

from airsift.config.tuning import fits
from airsift.scan.found import Found

Groups = tuple[tuple[Found, ...], ...]


def choose(stations: Sequence[Found], dongles: int) -> Groups:
    """A group for each dongle: the most stations in all, and of equally many, the clearest."""
    ordered = sorted(stations, key=lambda station: station.frequency_hz)

    @functools.cache
    def best(first: int, free: int) -> Groups:
        if not free or first == len(ordered):
            return ()
        low_hz = ordered[first].frequency_hz
        group = tuple(s for s in ordered[first:] if fits([low_hz, s.frequency_hz], None, None))
        return max((group, *best(first + len(group), free - 1)), best(first + 1, free), key=_merit)

    return best(0, dongles)


def _merit(groups: Groups) -> tuple[int, float]:
    chosen = [station for group in groups for station in group]
    return len(chosen), sum(station.snr_db for station in chosen)
