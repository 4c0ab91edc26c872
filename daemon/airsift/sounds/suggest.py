"""Clips that repeat in the archive, and so may be adverts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from airsift.archive.index import Selection, find
from airsift.archive.kept import without_twins
from airsift.errors import InputError
from airsift.sounds.known import KnownSounds, load_sounds
from airsift.sounds.library import list_sounds
from airsift.sounds.reel import Reel
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.sounds.echoes import Echoes
from airsift_dsp.sounds.fingerprint import fingerprint
from airsift_dsp.sounds.links import Links
from airsift_dsp.sounds.repeats import Repeat, find_repeats
from airsift_dsp.sounds.suitability import flaw

_MOST_HOURS = 2000
_PIECE_SAMPLES = 60 * AUDIO_RATE_HZ
_SIMULCAST_S = 2.0
_KNOWN_SHARE = 0.8


@dataclass(frozen=True)
class Place:
    station: str
    start: float


@dataclass(frozen=True)
class Suggestion:
    station: str
    start: float
    """With `station`, its clearest airing."""
    duration_s: float
    airings: tuple[Place, ...]
    """All of them, in order of time."""


def suggest(
    root: Path, selection: Selection, progress: Callable[[float], None] = lambda _: None
) -> list[Suggestion]:
    """Most airtime first, without the known sounds. `progress` is told the share that is done."""
    reel = Reel(root, without_twins(find(root, selection)), selection)
    parts = reel.parts()
    total = sum(end - start for start, end in parts)
    if (hours := total / AUDIO_RATE_HZ / 3600) > _MOST_HOURS:
        raise InputError(
            f"{hours:,.0f} hours are too many to search: the limit is {_MOST_HOURS:,}. "
            "Select fewer days or stations"
        )
    echoes, links, done = Echoes(total), Links(reel.read), 0
    for start, end in parts:
        for position in range(start, end, _PIECE_SAMPLES):
            piece = reel.read(position, min(end, position + _PIECE_SAMPLES))
            for echo in echoes(piece, position):
                links.check(echo)
            progress((done := done + len(piece)) / total)
    known, suggestions = load_sounds(root, list_sounds(root)), []
    for repeat in find_repeats(links):
        progress(1.0)
        suggestion = _describe(reel, repeat)
        aired_again = suggestion.airings[-1].start - suggestion.airings[0].start > _SIMULCAST_S
        clip = reel.read(repeat.starts[0], repeat.starts[0] + repeat.samples)
        if aired_again and not flaw(fingerprint(clip)) and not _is_known(clip, known):
            suggestions.append(suggestion)
    return suggestions


def _describe(reel: Reel, repeat: Repeat) -> Suggestion:
    places = [reel.place(start, start + repeat.samples) for start in repeat.starts]
    airings = [Place(station, round(start, 3)) for station, start, _ in places]
    station, start, end = places[0]
    airings.sort(key=lambda airing: (airing.start, airing.station))
    return Suggestion(station, round(start, 3), round(end - start, 3), tuple(airings))


def _is_known(clip: Audio, known: KnownSounds) -> bool:
    matcher = known.matcher()
    matches = matcher(clip) + matcher.flush()
    return sum(match.end - match.start for match in matches) > _KNOWN_SHARE * len(clip)
