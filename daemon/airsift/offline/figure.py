"""Figure 1 of Pigeon and Verlinde, as SVG: missed speech against accepted garbage."""

import math
from html import escape
from typing import TypeAlias

from airsift_dsp.speech import rates
from airsift_dsp.speech.fusion import Values

Scores: TypeAlias = tuple[Values, Values]
"""Of speech, and of garbage."""

_LEFT, _TOP, _SIDE = 80, 56, 440
_INK, _GRID, _CURVE = "#222", "#ddd", "#1766ab"
_MARKERS = {
    "Equal error": '<circle r="6"/>',
    "Miss no speech": '<rect x="-5.5" y="-5.5" width="11" height="11"/>',
    "Model's threshold": '<path d="M0-8 7 5H-7Z"/>',
}


def draw(title: str, test: Scores, training: Scores | None = None) -> str:
    """With `training`, the operating points are set on it and shown on both, as in the paper."""
    curves = {"Test": test} | ({"Training": training} if training else {})
    axes = _Axes(max(len(scores) for curve in curves.values() for scores in curve))
    thresholds = [
        rates.at_equal_error(*training or test).threshold,
        rates.at_miss_rate(*training or test, 0.0).threshold,
        0.0,
    ]
    parts = [*axes.grid(), _text(_LEFT, 30, title, 'font-size="16" font-weight="bold"')]
    legend_x, legend_y = _LEFT + _SIDE + 24, _TOP + 12
    for name, scores in curves.items():
        dots = ' stroke-dasharray="1 5" stroke-linecap="round"' * (name == "Training")
        pen = f'fill="none" stroke="{_CURVE}" stroke-width="2"{dots}'
        _, acceptance, rejection = rates.curve(*scores)
        points = dict.fromkeys(map(axes.place, acceptance.tolist(), rejection.tolist()))
        parts.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" {pen}/>')
        parts.append(f'<path d="M{legend_x} {legend_y}h28" {pen}/>')
        parts.append(_text(legend_x + 38, legend_y + 4, name))
        for (label, marker), threshold in zip(_MARKERS.items(), thresholds, strict=True):
            point, legend_y = rates.at_threshold(*scores, threshold), legend_y + 42
            shares = point.false_acceptance, point.false_rejection
            fill = "white" if dots else _CURVE
            for x, y in (axes.place(*shares), (legend_x + 14, legend_y)):
                place = f'transform="translate({x} {y})"'
                parts.append(f'<g {place} fill="{fill}" stroke="{_INK}">{marker}</g>')
            parts.append(_text(legend_x + 38, legend_y - 4, label))
            figures = "FA {:.2%}, FR {:.2%}".format(*shares)
            parts.append(_text(legend_x + 38, legend_y + 12, figures, 'fill="#666"'))
        legend_y += 56
    width, height = legend_x + 216, _TOP + _SIDE + 64
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="{_INK}">\n'
        f'<rect width="{width}" height="{height}" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


class _Axes:
    """Logarithmic, down to the least rate that so many chunks can show. Zero lies on the edge."""

    def __init__(self, chunks: int) -> None:
        self._decades = max(2, math.ceil(math.log10(chunks)))
        self._floor = 10.0**-self._decades / 2

    def place(self, acceptance: float, rejection: float) -> tuple[int, int]:
        return _LEFT + self._reach(acceptance), _TOP + _SIDE - self._reach(rejection)

    def _reach(self, rate: float) -> int:
        return round(_SIDE * (1 - math.log(max(rate, self._floor)) / math.log(self._floor)))

    def grid(self) -> list[str]:
        bottom, middle = _TOP + _SIDE, 'text-anchor="middle"'
        parts = []
        for rate in [0.0, *(10.0**power for power in range(-self._decades, 1))]:
            x, y = self.place(rate, rate)
            label = f"{100 * rate:g}%"
            parts.append(f'<path d="M{x} {_TOP}v{_SIDE}M{_LEFT} {y}h{_SIDE}" stroke="{_GRID}"/>')
            parts.append(_text(x, bottom + 22, label if rate else "0", middle))
            parts.append(_text(_LEFT - 12, y + 4, label if rate else "0", 'text-anchor="end"'))
        upright = f'{middle} transform="rotate(-90)"'
        return [
            *parts,
            f'<path d="M{_LEFT} {bottom}l{_SIDE}-{_SIDE}" stroke="{_GRID}"/>',
            _text(_LEFT + _SIDE // 2, bottom + 48, "False acceptance: garbage kept", middle),
            _text(-_TOP - _SIDE // 2, 18, "False rejection: speech missed", upright),
        ]


def _text(x: int, y: int, content: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(content)}</text>'
