"""Is there enough in a clip to find it again, and to tell it from everything else?"""

import numpy as np

from airsift_dsp.signals import AUDIO_RATE_HZ
from airsift_dsp.sounds.comparison import audible, steadiness
from airsift_dsp.sounds.fingerprint import ROW_RATE_HZ, Fingerprint
from airsift_dsp.sounds.landmarks import pairs

SHORTEST_S = 2.0
_SHORTEST_AUDIBLE_S = 1.8
_FAINT = 0.01  # 20 dB under the clip's mean: a dying chord still shows above the hiss
_SILENT_POWER = 1e-7  # -70 dBFS
_FEWEST_HASHES = 35
_STEADY_DB = 2.5  # a cell of steady noise varies by about 1.7 dB
_NEGLIGIBLE = 1e-3
_HELD_SIMILARITY = 0.94
_SHORTEST_CHANGING_S = 1.5


def flaw(clip: Fingerprint) -> str | None:
    """Why the clip cannot be matched reliably, as the end of a sentence; or None."""
    if (duration_s := clip.samples / AUDIO_RATE_HZ) < SHORTEST_S:
        return f"is too short: it lasts {duration_s - 0.005:.2f} s, and needs {SHORTEST_S:.0f} s"
    if clip.powers.sum(axis=1).max() < _SILENT_POWER:
        return "is too plain: it is silent between 130 and 3,570 Hz"
    sounding = audible(clip, _FAINT)
    if (sound_s := np.count_nonzero(sounding) / ROW_RATE_HZ) < _SHORTEST_AUDIBLE_S:
        return f"is too short: all but {sound_s:.1f} s of it is silence"
    changing = sounding & (steadiness(clip) < _HELD_SIMILARITY)
    if np.count_nonzero(changing) / ROW_RATE_HZ < _SHORTEST_CHANGING_S:
        return "is too plain: most of it is a held tone or chord"
    if _variation_db(clip) < _STEADY_DB:
        return "is too plain: it is steady noise"
    if len(np.unique(pairs(clip.peaks)[:, 1])) < _FEWEST_HASHES:
        return "is too plain: it has too few notes or words to tell it from other audio"
    return None


def _variation_db(clip: Fingerprint) -> float:
    """Of the band that varies most, leaving out any fade or silence at the ends."""
    means = clip.powers.mean(axis=0)
    powers = clip.powers[:, means > _NEGLIGIBLE * means.max()]
    low, high = np.percentile(10 * np.log10(powers + 1e-20), (16, 84), axis=0)
    return float((high - low).max() / 2)
