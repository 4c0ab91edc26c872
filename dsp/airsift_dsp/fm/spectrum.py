"""The spectrum of a capture, and what it tells of a signal that the receiver cannot."""

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import PILOT_HZ
from airsift_dsp.signals import Iq

_BIN_HZ = 1500  # at most
_MAX_FRAMES = 256
_HALF_CHANNEL_HZ = 90e3
_LINE_BINS = 2  # each side: the window's main lobe
_MIN_LINE_SHARE = 0.4  # of the channel's power; a spur that passes for a carrier has more
_NEAR_HZ = 16e3  # where quiet sound puts its sidebands
_FAR_HZ = (25e3, 50e3)  # and where it puts none
_NOISE_MARGIN = 2.2
_MIN_SOUND = 0.002  # of the line's power, and far above an oscillator's phase noise
_MIN_PILOT = 0.002  # each of a pilot's two sidebands has 0.03
_MIN_IMAGE_SHARE = 0.45  # of the carrier's power
_MIN_IMAGE_REJECTION = 16  # 12 dB: any receiver does better
_MIN_STEADINESS = 0.5


class Spectrum:
    """Short frames, spread evenly over the capture. Medians keep a neighbour's bursts out."""

    def __init__(self, iq: Iq, sample_rate_hz: float) -> None:
        size = 1 << int(sample_rate_hz // _BIN_HZ).bit_length()
        starts = np.linspace(0, len(iq) - size, min(_MAX_FRAMES, len(iq) // size)).astype(int)
        window = np.blackman(size).astype(np.float32)
        window /= np.sqrt(size * window @ window)
        frames = np.lib.stride_tricks.sliding_window_view(iq, size)[starts] * window
        self._bins = np.fft.fft(frames)
        self._power = np.abs(self._bins) ** 2
        self.sample_rate_hz, self._bin_hz = sample_rate_hz, sample_rate_hz / size

    def levels_dbfs(self, offsets_hz: NDArray[np.float64], width_hz: float) -> NDArray[np.float64]:
        """The power within `width_hz` around each offset."""
        power = self._power.mean(axis=0)
        sums = [power[self._around(offset_hz, width_hz / 2)].sum() for offset_hz in offsets_hz]
        return np.array(10 * np.log10(np.add(sums, 1e-15)), np.float64)

    def is_spur(self, offset_hz: float, snr_db: float) -> bool:
        """One steady line, with no sound beside it. A silent station still has its pilot's."""
        places = self._around(offset_hz, _HALF_CHANNEL_HZ)
        usual = np.median(self._power[:, places], axis=0)
        peak_hz = places[usual.argmax()] * self._bin_hz
        power = self._power[:, self._around(peak_hz, _FAR_HZ[1])]
        bins = np.arange(power.shape[1]) - power.shape[1] // 2
        distances_hz = np.abs(bins) * self._bin_hz
        line = np.median(power[:, np.abs(bins) <= _LINE_BINS].sum(axis=1))
        if line < _MIN_LINE_SHARE * np.median(self._power[:, places].sum(axis=1)):
            return False
        near = (np.abs(bins) > _LINE_BINS) & (distances_hz < _NEAR_HZ)
        noise = _NOISE_MARGIN * power[:, distances_hz > _FAR_HZ[0]].mean(axis=1)
        sound = np.quantile(power[:, near].sum(axis=1) - near.sum() * noise, 0.97)
        sides = [np.abs(bins - side * PILOT_HZ / self._bin_hz) < 1 for side in (-1, 1)]
        pilot = min(np.median(power[:, side].sum(axis=1) - 2 * noise) for side in sides)
        # An interferer lies beside the line too. But it lowers the SNR, and sound does not.
        least_sound = max(_MIN_SOUND, 2 * 10 ** (-snr_db / 10))
        return bool(sound < least_sound * line and pilot < _MIN_PILOT * line)

    def is_image(self, offset_hz: float, snr_db: float) -> bool:
        """Unequal I and Q leave a faint conjugate of each signal, mirrored across the centre.

        Then X(f) and X(-f) are coherent, by the image's share of the channel's power. Two real
        stations are too, but only while both are silent.
        """
        places = self._around(offset_hz, _HALF_CHANNEL_HZ)
        ours, mirrored = (self._power[:, each].sum(axis=1) + 1e-18 for each in (places, -places))
        products = (self._bins[:, places] * self._bins[:, -places]).sum(axis=1)
        coherence = abs(np.mean(products / np.sqrt(ours) / np.sqrt(mirrored))) ** 2
        faint = np.median(mirrored) > _MIN_IMAGE_REJECTION * np.median(ours)
        return bool(faint and coherence > _MIN_IMAGE_SHARE / (1 + 10 ** (-snr_db / 10)))

    def is_skirt(self, offset_hz: float) -> bool:
        """A station stays in its channel. A neighbour comes and goes with its programme."""
        power = self._power[:, self._around(offset_hz, _HALF_CHANNEL_HZ)].sum(axis=1)
        low, usual = np.quantile(power, [0.1, 0.5])
        return bool(low < _MIN_STEADINESS * usual)

    def _around(self, offset_hz: float, half_width_hz: float) -> NDArray[np.int64]:
        middle, reach = round(offset_hz / self._bin_hz), round(half_width_hz / self._bin_hz)
        return np.arange(middle - reach, middle + reach + 1) % int(self._bins.shape[1])
