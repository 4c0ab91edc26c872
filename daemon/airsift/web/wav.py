"""The header that makes a stream of our 16-bit samples a WAV file."""

import struct

from airsift_dsp.signals import AUDIO_RATE_HZ

_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_ENDLESS = 0xFFFFFFFF - _HEADER.size


def wav_header(data_bytes: int = _ENDLESS) -> bytes:
    return _HEADER.pack(
        *(b"RIFF", _HEADER.size - 8 + data_bytes, b"WAVEfmt ", 16),
        *(1, 1, AUDIO_RATE_HZ, 2 * AUDIO_RATE_HZ, 2, 16),  # PCM, mono, 16 bits
        *(b"data", data_bytes),
    )
