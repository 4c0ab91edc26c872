"""Where to tune a dongle, and how fast to sample, to hear a set of stations."""

from collections.abc import Iterable, Sequence

# Multiples of the channel rate, in the range that an RTL2832U delivers without loss.
DONGLE_RATES_HZ = (960_000, 1_200_000, 1_440_000, 1_920_000, 2_400_000)
DC_CLEARANCE_HZ = 100_000  # a station's sidebands have died away by here
_HALF_CHANNEL_HZ = 125_000
_FLAT_SHARE = 0.4  # of the rate, each side: beyond it the dongle's filter droops and aliases
_CENTER_STEP_HZ = 5_000


def is_dongle_rate(rate_hz: int) -> bool:
    return 225_000 < rate_hz <= 300_000 or 900_000 < rate_hz <= 3_200_000


def reach_hz(rate_hz: int) -> int:
    """How far from the centre a carrier may lie."""
    return max(0, rate_hz // 2 - _HALF_CHANNEL_HZ)


def flat_hz(rate_hz: int) -> int:
    """How far from the centre a dongle hears a station at its best."""
    return min(reach_hz(rate_hz), int(_FLAT_SHARE * rate_hz))


def fits(frequencies_hz: Sequence[int], center_hz: int | None, rate_hz: int | None) -> bool:
    """Whether one receiver can hear them all. None leaves that setting free."""
    reach = reach_hz(rate_hz or DONGLE_RATES_HZ[-1])
    if center_hz is None:
        return max(frequencies_hz) - min(frequencies_hz) <= 2 * reach
    return all(abs(frequency - center_hz) <= reach for frequency in frequencies_hz)


def tune(
    frequencies_hz: Sequence[int], center_hz: int | None = None, rate_hz: int | None = None
) -> tuple[int, int]:
    """The centre, and the lowest rate, that keep stations off the DC spike and the band edges.

    The stations must fit. Where no rate clears both, the highest comes as close as it can.
    """
    for rate in [rate_hz] if rate_hz else DONGLE_RATES_HZ:
        center = center_hz or _best_center(frequencies_hz, flat_hz(rate))
        distances = [abs(frequency - center) for frequency in frequencies_hz]
        if max(distances) <= flat_hz(rate) and (center_hz or min(distances) >= DC_CLEARANCE_HZ):
            return center, rate
    return center_hz or _best_center(frequencies_hz, reach_hz(rate)), rate


def _best_center(frequencies_hz: Sequence[int], reach: int) -> int:
    low, high = min(frequencies_hz), max(frequencies_hz)

    def merit(center: int) -> tuple[int, int]:
        distances = [abs(frequency - center) for frequency in frequencies_hz]
        # The extra half leaves room for a crystal's error.
        return min(*distances, 3 * DC_CLEARANCE_HZ // 2), -max(distances)

    candidates = range(high - reach, low + reach + 1, _CENTER_STEP_HZ)
    return max([(low + high) // 2, *candidates], key=merit)


def group(frequencies_hz: Iterable[int], rate_hz: int | None = None) -> list[list[int]]:
    """The fewest groups that each fit one dongle. Filling from the lowest up is optimal."""
    groups: list[list[int]] = []
    for frequency in sorted(frequencies_hz):
        if groups and fits([groups[-1][0], frequency], None, rate_hz):
            groups[-1].append(frequency)
        else:
            groups.append([frequency])
    return groups
