"""RDS from one station's multiplex, listening only as long as there is something to learn.

A spell of listening ends when everything has been confirmed, or when nothing comes. A rest follows,
in which a block costs nothing. All times are counted in samples.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.rds import blocks, symbols
from airsift_dsp.fm.rds.station import Majority, Station, StationInfo

_BIT_S = float(1 / symbols.BIT_RATE_HZ)
_WINDOW_S = 0.9

_SEARCH_S = 2.5  # with no PI for this long, there is no RDS
_LAPSE_S = 10.0  # nor, after this long, is there any more
_FIRST_SPELL_S = 12.0  # at least, to catch a name that scrolls
_SPELL_S = (3.0, 30.0)
_REST_S = (20.0, 60.0)
_REST_PER_SPELL = 6


class Decoder:
    """Decides at the ends of the blocks that it is given, which the receiver keeps to one size."""

    info: StationInfo | None
    """What is confirmed as of now."""
    _station: Station | None
    _pi: Majority
    _samples: int
    _spell_start_s: float
    _window_start_s: float
    _heard_s: float
    _last_group_s: float

    def __init__(self, rate_hz: Fraction) -> None:
        self._rate_hz = float(rate_hz)
        self._subcarrier = symbols.Subcarrier(rate_hz, overlap_bits=blocks.GROUP_BITS + 2)
        self._start()

    def __call__(self, multiplex: NDArray[np.float32]) -> None:
        if self._time_s >= self._spell_start_s:
            self._subcarrier.add(multiplex)
        self._samples += len(multiplex)
        if self._time_s >= self._window_start_s + _WINDOW_S:
            self._decode()
            if self._has_heard_enough():
                self._rest()
            self.info = self._station.info if self._station else None

    def flush(self) -> StationInfo | None:
        """Gives what is known at the end of the stream, and starts afresh."""
        self._decode()
        info = self._station.info if self._station else None
        self._start()
        return info

    @property
    def _time_s(self) -> float:
        return self._samples / self._rate_hz

    def _start(self) -> None:
        self._station, self._pi, self.info = None, Majority(), None
        self._samples, self._identified_s, self._last_group_s = 0, 0.0, -np.inf
        self._listen_from(0.0)

    def _listen_from(self, time_s: float) -> None:
        self._spell_start_s = self._window_start_s = self._heard_s = time_s
        self._subcarrier.clear()

    def _decode(self) -> None:
        self._window_start_s = self._time_s
        start_s, llr = self._subcarrier.symbols()
        groups = []
        for start, words in blocks.decode(llr):
            # A group that lies in two windows must not pass for its own repetition.
            time_s = self._spell_start_s + start_s + start * _BIT_S
            if time_s > self._last_group_s + blocks.GROUP_BITS / 2 * _BIT_S:
                self._last_group_s = time_s
                groups.append((words, time_s))
                if words[0] is not None:
                    self._pi.add(words[0])
                    self._heard_s = time_s
        if self._pi.value is None:
            return
        if self._station is None or self._station.pi != self._pi.value:
            self._station, self._identified_s = Station(self._pi.value), self._time_s
        for words, time_s in groups:
            if words[0] in (None, self._station.pi):
                self._station.add(words, time_s)
        self._station.confirm()

    def _has_heard_enough(self) -> bool:
        if self._time_s - self._heard_s > (_LAPSE_S if self._station else _SEARCH_S):
            self._station, self._pi = None, Majority()
            return True
        shortest_s, longest_s = _SPELL_S
        spell_s = self._time_s - self._spell_start_s
        settled = spell_s > shortest_s and self._time_s - self._identified_s > _FIRST_SPELL_S
        return spell_s > longest_s or bool(settled and self._station and self._station.complete)

    def _rest(self) -> None:
        rest_s = float(np.clip(_REST_PER_SPELL * (self._time_s - self._spell_start_s), *_REST_S))
        self._listen_from(self._time_s + rest_s)
        if self._station:
            self._station.pause()
