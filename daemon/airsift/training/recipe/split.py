"""Which training recordings the network learns from, and which it never hears."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

from airsift.training.recipe.corpus import Recording

_WHOLE_SOURCES = {
    *("freesound_speech", "phone_pca", "excited_luide", "excited_bendita"),
    *("excited_carlos", "player_ru_pop", "rap_hangman2", "folk_voyager", "acapella_popbutfy"),
}
_ONE_GROUP_IN = 9
_FEWEST_GROUPS = 6  # a source with fewer has none to spare


def hold_out(recordings: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Recordings to learn from, and whole speakers, artists and sources to fit the fusion on."""
    groups = defaultdict(set)
    for recording in recordings:
        groups[recording.source].add(recording.group)
    held = set()
    for source, names in groups.items():
        if source in _WHOLE_SOURCES:
            held |= names
        elif len(names) >= _FEWEST_GROUPS:
            held.update(sorted(names, key=lambda name: zlib.crc32(name.encode()))[::_ONE_GROUP_IN])
    return (
        [recording for recording in recordings if recording.group not in held],
        [recording for recording in recordings if recording.group in held],
    )
