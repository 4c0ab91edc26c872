"""Makes the demo's audio: three talks read by piper voices, and three synthesised pieces.

uv run --with piper-tts --with huggingface-hub python -m tools.demo_audio daemon/airsift/demo/audio
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from tools.demo_music import PIECES
from tools.demo_synth import RATE_HZ

WEATHER = """
Good morning! Here is the weather, and if you have washing to hang out, do it now.
We start bright and cold, with frost on the higher ground and fog along the river.
That should lift by ten, leaving a fine, sunny lunchtime, with a high of about twelve degrees.
But don't get used to it! Cloud builds from the west this afternoon, and the first rain reaches
the coast at around four. It turns heavy this evening, with gusts of up to fifty miles an hour,
so bring in the bins, and check that the garden chairs are where you left them.
And tomorrow? Sunshine and showers, a little hail over the hills, and perhaps a rumble of thunder.
The weekend looks much kinder: dry, mild and calm, on both days. More weather in half an hour.
"""

SCIENCE = """
Now, here's a question from the science desk. Why can you hear distant radio stations at night,
when by day there is nothing but hiss? The answer is high above your head.
Sunlight knocks electrons off the thin air up there, and the lowest of those layers soaks up
medium waves like a sponge. After sunset, that layer fades away. The waves climb higher,
bend back down, and land a thousand kilometres from where they started!
The station that you're hearing now is different. Its waves are only three metres long, and they
mostly go straight through, and out into space. So somewhere out there, moving at the speed of
light, is every word that I've just said. I do hope that somebody is listening.
"""

TRAFFIC = """
Time for the travel news, and it's a busy one! On the ring road, a lorry has shed its load of
oranges just before the harbour exit. Nobody is hurt, but two lanes are closed, and the queue
goes back three miles. If you can, leave early, and take the old bridge.
In the town centre, the lights have failed at the market square, so do take it slowly there.
Better news on the coast road, where the roadworks have finished a whole week ahead of time.
Yes, you heard that correctly! Trains are running well, apart from the airport line, which has
delays of about ten minutes. And the morning ferry will sail as usual.
That's all for now. Drive safely, and stay with us, because there's more music on the way.
"""

TALKS = [
    ("en/en_GB/cori/high/en_GB-cori-high", WEATHER),
    ("en/en_US/john/medium/en_US-john-medium", SCIENCE),
    ("en/en_US/ljspeech/medium/en_US-ljspeech-medium", TRAFFIC),
]
BREATH_S = 0.25
PEAK = 0.8
# On libsndfile's scale, where 0 is 256 kbit/s and 1 is 6 kbit/s.
TALK_COMPRESSION = 0.895
MUSIC_COMPRESSION = 0.84


def speak(voice_path, text):
    model, config = (
        hf_hub_download("rhasspy/piper-voices", voice_path + suffix)
        for suffix in (".onnx", ".onnx.json")
    )
    voice = PiperVoice.load(model, config)
    rate_hz = voice.config.sample_rate
    breath = np.zeros(round(BREATH_S * rate_hz), np.float32)
    sentences = voice.synthesize(" ".join(text.split()), SynthesisConfig(normalize_audio=False))
    audio = np.concatenate([part for s in sentences for part in (s.audio_float_array, breath)])
    return soxr.resample(audio, rate_hz, RATE_HZ)


def save(path, audio, compression):
    audio = audio * (PEAK / np.abs(audio).max())
    soundfile.write(path, audio, RATE_HZ, subtype="OPUS", compression_level=compression)
    print(f"{path}: {len(audio) / RATE_HZ:.1f} s, {path.stat().st_size // 1000} kB")


def main(folder):
    for number, compose in enumerate(PIECES, 1):
        save(folder / f"music-{number}.ogg", compose(), MUSIC_COMPRESSION)
    for number, (voice_path, text) in enumerate(TALKS, 1):
        save(folder / f"talk-{number}.ogg", speak(voice_path, text), TALK_COMPRESSION)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
