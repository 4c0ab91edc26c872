"""The band as a picture, in text."""

import itertools
from statistics import quantiles

from airsift.scan.found import Scan

_ROWS = 8
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_MIN_RANGE_DB = 30.0  # so that an empty band looks empty
_MARGIN = 7
_LABEL_STEPS_HZ = (0.1e6, 0.2e6, 0.5e6, 1e6, 2e6, 5e6, 10e6, 20e6, 50e6)
_LABEL_COLUMNS = 8


def draw(scan: Scan, width: int) -> str:
    """Level above the noise by frequency, with a mark under each station."""
    spectrum = sorted(scan.spectrum)
    low_hz, high_hz = spectrum[0][0], spectrum[-1][0]
    columns = max(2 * _LABEL_COLUMNS, width - _MARGIN - 1)

    def column(frequency_hz: float) -> int:
        share = (frequency_hz - low_hz) / (high_hz - low_hz)
        return min(max(round(share * (columns - 1)), 0), columns - 1)

    peaks = {
        place: max(level for _, level in points)
        for place, points in itertools.groupby(spectrum, lambda point: column(point[0]))
    }
    levels = [peaks[min(peaks, key=lambda known: abs(known - n))] for n in range(columns)]
    floor = quantiles((level for _, level in spectrum), n=10, method="inclusive")[0]
    range_db = max(max(levels) - floor, _MIN_RANGE_DB)
    heights = [max(1, round(8 * _ROWS * (level - floor) / range_db)) for level in levels]
    lines = [
        (f"{range_db * (row + 1) / _ROWS:3.0f} dB" if row % 2 else "").ljust(_MARGIN)
        + "".join(_EIGHTHS[min(max(height - 8 * row, 0), 8)] for height in heights)
        for row in reversed(range(_ROWS))
    ]
    marked = {column(station.frequency_hz) for station in scan.stations}
    lines.append(" " * _MARGIN + "".join("^" if n in marked else " " for n in range(columns)))

    step_hz = next(s for s in _LABEL_STEPS_HZ if s * columns >= _LABEL_COLUMNS * (high_hz - low_hz))
    axis = "MHz"
    for multiple in range(-int(-low_hz // step_hz), int(high_hz // step_hz) + 1):
        label = f"{multiple * step_hz / 1e6:g}"
        axis = axis.ljust(_MARGIN + column(multiple * step_hz) - len(label) // 2) + label
    return "\n".join(line.rstrip() for line in [*lines, axis])
