"""The layout of an RDS group: the PI, a header, and two words whose meaning the header gives."""

from typing import TypeAlias

Words: TypeAlias = tuple[int, int, int, int]

# The header, from its top: 4 bits of type, the version, a traffic flag, 5 bits of programme type,
# and 5 bits that belong to the type.
TYPE_SHIFT = 12
VERSION_B = 1 << 11
"""The third word repeats the PI, and holds no text."""
PROGRAMME_TYPE_SHIFT = 5
NEW_TEXT = 1 << 4
"""Flips when the radiotext changes."""

NAME, RADIOTEXT = 0, 2
NAME_LENGTH, RADIOTEXT_LENGTH = 8, 64
