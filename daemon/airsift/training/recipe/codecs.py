"""Audio through a real lossy codec and back."""

from dataclasses import dataclass

import av
import numpy as np
import soxr

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio


@dataclass(frozen=True, slots=True)
class Codec:
    name: str
    rate_hz: int
    bit_rate: int


STUDIO_CODECS = (
    Codec("mp3", 22_050, 24_000),
    Codec("mp3", 16_000, 16_000),
    Codec("mp3", 22_050, 48_000),
    Codec("mp2", 24_000, 32_000),
    Codec("mp2", 24_000, 64_000),
    Codec("libopus", 16_000, 12_000),
    Codec("g722", 16_000, 64_000),
)
LINE_CODECS = (
    Codec("libopus", 8_000, 6_000),
    Codec("libopus", 8_000, 9_000),
    Codec("g726", 8_000, 16_000),
    Codec("mp3", 8_000, 8_000),
)


def transcode(audio: Audio, codec: Codec) -> Audio:
    """Keeps the length. The codec's delay, under 0.15 s, stays in."""
    encoder = av.CodecContext.create(codec.name, "w")
    assert isinstance(encoder, av.AudioCodecContext)
    assert encoder.codec.audio_formats
    encoder.sample_rate, encoder.layout, encoder.bit_rate = codec.rate_hz, "mono", codec.bit_rate
    encoder.format = encoder.codec.audio_formats[0]
    encoder.options = {"compression_level": "7" if codec.name == "mp3" else "2"}
    encoder.open()
    decoder = av.CodecContext.create(codec.name, "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.sample_rate, decoder.layout = codec.rate_hz, "mono"
    decoder.options = {"bits_per_coded_sample": str(codec.bit_rate // codec.rate_hz)}
    samples = soxr.resample(
        audio * (0.7 / (np.abs(audio).max() or 1)), AUDIO_RATE_HZ, codec.rate_hz
    )
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = codec.rate_hz
    to_audio = av.AudioResampler("flt", "mono", AUDIO_RATE_HZ)
    pieces = [
        piece.to_ndarray()[0]
        for packet in encoder.encode(frame) + encoder.encode(None)
        for decoded in decoder.decode(packet)
        for piece in to_audio.resample(decoded)
    ]
    heard = np.concatenate(pieces, dtype=np.float32)[: len(audio)]
    return np.pad(heard, (0, len(audio) - len(heard)))
