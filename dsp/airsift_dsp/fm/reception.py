"""How well one chunk of one station was received."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reception:
    level_dbfs: float
    """All the power in the channel; a carrier that fills the converter is 0."""
    snr_db: float
    """Carrier to noise in the channel's 180 kHz, before demodulation; from -10 to 60."""
    offset_hz: float
    """How far above the wanted frequency the carrier lies."""
    pilot: bool
    """The 19 kHz stereo pilot is there."""
    carrier: bool
    """A station is there. Without one the audio is hiss."""
