"""A voice's pitch and timing, measured and replaced, by pitch-synchronous overlap-add.

voice = analyse(audio)
higher = resynthesise(voice, np.arange(len(voice.pitch_hz)), voice.pitch_hz * 1.5)
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.fft
import scipy.ndimage
import soxr
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

Track: TypeAlias = NDArray[np.float64]
"""A value for each step."""

STEP_SAMPLES = 220
STEP_RATE_HZ = AUDIO_RATE_HZ / STEP_SAMPLES
_DECIMATION = 4
_WINDOW = np.hanning(256).astype(np.float32)
_LOW_RATE_HZ = AUDIO_RATE_HZ / _DECIMATION
_LAGS = np.arange(int(_LOW_RATE_HZ / 480), int(_LOW_RATE_HZ / 65))
_UNVOICED_SAMPLES = 110


@dataclass(frozen=True, slots=True)
class Voice:
    audio: Audio
    pitch_hz: Track
    """Interpolated where the voice has none."""
    voiced: NDArray[np.bool_]
    level: Track
    """RMS, as a share of that of the loud steps."""


def analyse(audio: Audio) -> Voice:
    """Pitch by the autocorrelation of a window, divided by the window's own."""
    low = np.pad(soxr.resample(audio, _DECIMATION, 1, "LQ"), len(_WINDOW) // 2)
    windows = np.lib.stride_tricks.sliding_window_view(low, len(_WINDOW))
    correlation = _autocorrelate(windows[:: STEP_SAMPLES // _DECIMATION] * _WINDOW)
    level = np.sqrt(np.abs(correlation[:, 0]), dtype=np.float64) + 1e-12
    level /= np.percentile(level, 95)
    correlation = correlation[:, : _LAGS[-1] + 2] / _autocorrelate(_WINDOW)[: _LAGS[-1] + 2]
    correlation /= correlation[:, :1] + 1e-20
    lag = _LAGS[(correlation[:, _LAGS] - 0.06 * np.log2(_LAGS)).argmax(axis=1)]  # not a multiple
    left, peak, right = (correlation[np.arange(len(lag)), lag + side] for side in (-1, 0, 1))
    offset = np.clip((left - right) / np.minimum(2 * (left - 2 * peak + right), -1e-9), -0.5, 0.5)
    voiced = scipy.ndimage.median_filter((peak > 0.5) & (level > 0.04), 5)
    steps = np.arange(len(lag))
    known = steps[voiced] if voiced.any() else steps
    pitch_hz = scipy.ndimage.median_filter(_LOW_RATE_HZ / (lag + offset)[known], 5)
    return Voice(audio, np.interp(steps, known, pitch_hz), voiced, level)


def resynthesise(voice: Voice, source_steps: Track, pitch_hz: Track) -> Audio:
    """Step n of the result is the voice at `source_steps[n]`, at `pitch_hz[n]`."""
    periods = np.where(voice.voiced, AUDIO_RATE_HZ / voice.pitch_hz, _UNVOICED_SAMPLES)
    smooth = scipy.ndimage.uniform_filter1d(voice.audio, 15)
    marks = _mark_periods(smooth, periods, voice.voiced)
    positions = source_steps * float(STEP_SAMPLES)
    return _overlap_add(
        voice.audio, marks, periods, voice.voiced, positions, AUDIO_RATE_HZ / pitch_hz
    )


def _autocorrelate(windows: Audio) -> Audio:
    # Without the taper, a peak can be so narrow as to fall between two lags.
    power = np.abs(scipy.fft.rfft(windows, 384)) ** 2
    return np.asarray(scipy.fft.irfft(power * np.linspace(1, 0, 193, dtype=np.float32) ** 3))


@kernel
def _mark_periods(audio: Audio, periods: Track, voiced: NDArray[np.bool_]) -> NDArray[np.int64]:
    """One mark a period, each on the peak nearest to where the last one points."""
    marks = [0]
    while True:
        step = min(marks[-1] // STEP_SAMPLES, len(periods) - 1)
        mark, reach = marks[-1] + int(periods[step]), int(periods[step] * 0.15)
        if mark + reach >= len(audio):
            return np.array(marks)
        if voiced[step]:
            mark += int(audio[mark - reach : mark + reach + 1].argmax()) - reach
        marks.append(mark)


@kernel
def _overlap_add(
    audio: Audio,
    marks: NDArray[np.int64],
    periods: Track,
    voiced: NDArray[np.bool_],
    positions: Track,
    new_periods: Track,
) -> Audio:
    out = np.zeros((len(positions) - 1) * STEP_SAMPLES, np.float32)
    now = 0.0
    while now < len(out):
        step, part = int(now / STEP_SAMPLES), now / STEP_SAMPLES % 1
        position = positions[step] + part * (positions[step + 1] - positions[step])
        mark = marks[min(int(np.searchsorted(marks, position)), len(marks) - 1)]
        source_step = min(mark // STEP_SAMPLES, len(periods) - 1)
        period = new_periods[step] if voiced[source_step] else periods[source_step]
        if not voiced[source_step]:
            mark = int(position)  # noise that repeats would buzz
        half, centre = int(min(periods[source_step], 1.3 * period)), int(now)
        for i in range(-min(half, mark, centre), min(half, len(audio) - mark, len(out) - centre)):
            near = 1 - abs(i) / half
            out[centre + i] += audio[mark + i] * near * near * (3 - 2 * near)
        now += period
    return out
