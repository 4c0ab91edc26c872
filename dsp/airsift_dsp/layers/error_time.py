"""Class error time, as the Albayzin evaluations score it.

error = (missed time + false alarm time) / reference time

Nobody can place a boundary exactly, so the time near each one in the reference is not scored.
"""

from dataclasses import dataclass

import numpy as np

from airsift_dsp.layers.stretches import Stretch, covers, union

COLLAR_S = 1.0
"""On each side of a boundary."""


@dataclass(frozen=True, slots=True)
class ErrorTime:
    """Sums over recordings and over layers."""

    reference_s: float = 0.0
    missed_s: float = 0.0
    false_alarm_s: float = 0.0

    def __add__(self, other: "ErrorTime") -> "ErrorTime":
        return ErrorTime(
            self.reference_s + other.reference_s,
            self.missed_s + other.missed_s,
            self.false_alarm_s + other.false_alarm_s,
        )

    @property
    def error_s(self) -> float:
        return self.missed_s + self.false_alarm_s


def error_time(
    reference: list[Stretch], found: list[Stretch], *, collar_s: float = COLLAR_S
) -> ErrorTime:
    """Of one layer of one recording. Where two reference stretches touch there is no boundary."""
    collars = [(edge - collar_s, edge + collar_s) for pair in union(reference) for edge in pair]
    edges_s = np.unique([*reference, *found, *collars])
    starts_s = edges_s[:-1]
    scored_s = np.diff(edges_s) * ~covers(collars, starts_s)
    true, said = covers(reference, starts_s), covers(found, starts_s)
    return ErrorTime(*(float(scored_s[each].sum()) for each in (true, true & ~said, said & ~true)))
