"""Which station of a capture to receive."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Channel:
    offset_hz: float
    """From the centre of the capture to the carrier."""
    deemphasis_s: float = 50e-6
