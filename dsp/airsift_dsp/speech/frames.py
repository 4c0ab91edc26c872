"""What the network says of each short frame: the classes of Tavarez et al., and noise alone."""

from enum import IntEnum

from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES

FRAMES_PER_CHUNK = 55
SAMPLES_PER_FRAME = CHUNK_SAMPLES // FRAMES_PER_CHUNK
FRAME_RATE_HZ = AUDIO_RATE_HZ / SAMPLES_PER_FRAME

HOPS_PER_FRAME = 6
HOP_SAMPLES = SAMPLES_PER_FRAME // HOPS_PER_FRAME
HOP_RATE_HZ = AUDIO_RATE_HZ / HOP_SAMPLES


class FrameClass(IntEnum):
    """The columns of the frame outputs. The two silences are pauses in talk, or dead air."""

    CLEAN_SPEECH = 0
    NARROW_BAND_SPEECH = 1
    SPEECH_MUSIC = 2
    SPEECH_NOISE = 3
    MUSIC = 4
    SILENCE = 5
    SILENCE_MUSIC = 6
    NOISE = 7
