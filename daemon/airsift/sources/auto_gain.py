"""A tuner that sets its own gain while it delivers."""

from airsift.sources.source import Samples, TunerFeed
from airsift_dsp.fm.gain import AutoGain


class AutoGainFeed:
    """FM audio does not depend on the level, so a change leaves no mark in it."""

    def __init__(self, feed: TunerFeed, control: AutoGain) -> None:
        self._feed, self._control = feed, control

    def read(self) -> Samples:
        samples, before_db = self._feed.read(), self._control.gain_db
        if (gain_db := self._control(samples)) != before_db:
            self._feed.set_gain(gain_db)
        return samples

    def close(self) -> None:
        self._feed.close()
