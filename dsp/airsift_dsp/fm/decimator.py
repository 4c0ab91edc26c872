"""Filtering that keeps one sample in `factor`: y[k] = sum over n of x[n] h[k * factor - n].

It is several times cheaper than `Resampler`, because all outputs use the same taps: each lane of a
vector takes its own stretch of the signal, and nothing is summed across lanes.
"""

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.kernels.simd import LANES, aligned_zeros, load, splat, store, transpose

_RUN = 2 * LANES  # outputs a lane
_TILE = _RUN * LANES


class Decimator:
    """Takes (signals, samples) and gives (filters, signals, fewer samples), with no delay.

    `taps` is (filters, an odd length). A signal is taken to hold its first value before it starts
    and its last after it ends.
    """

    _held: NDArray[np.float32]

    def __init__(self, factor: int, taps: NDArray[np.float64], signals: int) -> None:
        self._factor, self._reach = factor, taps.shape[1] // 2
        self._taps = np.ascontiguousarray(taps[:, ::-1], np.float32)
        span = -(-((_RUN - 1) * factor + taps.shape[1]) // LANES) * LANES
        self._overhang = max(span - _RUN * factor, 1)  # how far a tile reads into the next
        self._scratch = aligned_zeros(span, LANES), aligned_zeros(_RUN, LANES)
        self._held = np.empty((signals, 0), np.float32)

    def __call__(self, signals: NDArray[np.float32]) -> NDArray[np.float32]:
        if not self._held.size:
            self._held = signals[:, :1].repeat(self._reach, axis=1)
        signals, held = np.ascontiguousarray(signals), self._held.shape[1]
        pitch = _TILE * self._factor
        tiles = max(0, held + signals.shape[1] - self._overhang) // pitch
        out = np.empty((len(self._taps), len(signals), tiles * _TILE), np.float32)
        # Only the tiles that begin in what was held need a joined copy.
        joint = min(tiles, -(-held // pitch))
        needed = joint * pitch + self._overhang - held if tiles * pitch >= held else None
        joined = np.concatenate([self._held, signals[:, :needed]], axis=1)
        design = self._taps, self._factor, *self._scratch
        _decimate(joined, 0, 0, joint, *design, out)
        _decimate(signals, -held, joint, tiles, *design, out)
        rest = joined[:, tiles * pitch :] if needed is None else signals[:, tiles * pitch - held :]
        self._held = rest.copy()
        return out

    def flush(self) -> NDArray[np.float32]:
        """Gives the outputs that lie before the end of the input, and starts afresh."""
        count = max(0, -((self._reach - self._held.shape[1]) // self._factor))
        out = self(self._held[:, -1:].repeat(_TILE * self._factor + self._overhang, axis=1))
        self._held = self._held[:, :0]
        return out[..., :count]


@kernel
def _decimate(
    signals: NDArray[np.float32],
    origin: int,
    first_tile: int,
    stop_tile: int,
    taps: NDArray[np.float32],
    factor: int,
    rows: NDArray[np.float32],
    sums: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    count, step = out.shape[2], factor * LANES
    for signal in range(len(signals)):
        for tile in range(first_tile * _TILE, stop_tile * _TILE, _TILE):
            start = signal * signals.shape[1] + origin + tile * factor
            for n in range(0, len(rows), LANES):
                transpose(signals, start + n, _RUN * factor, rows, n * LANES, LANES)
            for which in range(len(taps)):
                for k in range(0, _RUN, 4):  # four sums at once hide the adder's latency
                    a = b = c = d = splat(0.0)
                    for n in range(taps.shape[1]):
                        at, tap = k * step + n * LANES, taps[which, n]
                        a += load(rows, at) * tap
                        b += load(rows, at + step) * tap
                        c += load(rows, at + 2 * step) * tap
                        d += load(rows, at + 3 * step) * tap
                    store(sums, k * LANES, a)
                    store(sums, (k + 1) * LANES, b)
                    store(sums, (k + 2) * LANES, c)
                    store(sums, (k + 3) * LANES, d)
                to = (which * len(signals) + signal) * count + tile
                for k in range(0, _RUN, LANES):
                    transpose(sums, k * LANES, LANES, out, to + k, _RUN)
