"""Any number of channels to one: their mean, unless that would cancel the programme.

downmix = Downmix()
mono = downmix(samples)  # a row a sample, a column a channel
"""

import numpy as np
from numpy.typing import NDArray

_LOUDEST = 2.0**15  # some programs write floats on the scale of 16 bits; nothing real is louder
# Wide stereo has about as much difference as sum. Only a wiring fault gives this much more.
_CANCELLING_POWER_RATIO = 4.0


class Downmix:
    """Judges the polarity of a stereo pair on each block, so give it a second or so at a time."""

    def __init__(self) -> None:
        self._polarity = np.float32(1)

    def __call__(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """What is not a number becomes silence."""
        if not -_LOUDEST <= samples.min(initial=0) <= samples.max(initial=0) <= _LOUDEST:
            samples = np.where(np.abs(samples) <= _LOUDEST, samples, np.float32(0))
        channels = samples.shape[1]
        if channels == 1:
            return samples[:, 0].copy()
        if channels > 2:
            return samples @ np.full(channels, 1 / channels, np.float32)
        left, right = samples[:, 0], samples[:, 1] * self._polarity
        mixed, other = left + right, left - right
        if other @ other > _CANCELLING_POWER_RATIO * (mixed @ mixed):
            self._polarity, mixed = -self._polarity, other
        return mixed * np.float32(0.5)
