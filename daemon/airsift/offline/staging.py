"""The job for one file: through a station's pipeline, into a small archive of its own.

It touches nothing else, so it may be killed, or run twice, on this computer or on another.
"""

import hashlib
import logging
import os
import secrets
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from airsift.archive import layout
from airsift.archive.layout import AudioFormat
from airsift.archive.publish import publish
from airsift.archive.recorder import Recorder
from airsift.archive.spool import read_spool, spools
from airsift.archive.timeline import State
from airsift.audio_files import Progress, read_audio_file, start_of
from airsift.offline.scoring import job_model, join_stretches
from airsift.pipeline.clock import RecordedClock
from airsift.pipeline.station import Settings, Station
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.stages import through

log = logging.getLogger(__name__)

MODEL_FILE = "model.json"
"""In the staging folder, so that every worker scores with the same one."""
_SPLIT_AFTER_S = 900.0
_UNSETTLED_S = 2  # the end of a file that is still growing decodes differently next time


class Method(msgspec.Struct, frozen=True, kw_only=True):
    """All that decides a file's output, besides its audio."""

    model: str
    station: str
    codec: AudioFormat
    padding: bool


class Opening(msgspec.Struct, frozen=True):
    """Recognises a recording by its audio, even after it was retagged or has grown."""

    samples: int = 0
    crc: int = 0

    def extended(self, audio: Audio) -> "Opening":
        return Opening(self.samples + len(audio), zlib.crc32(audio.tobytes(), self.crc))


@dataclass(frozen=True)
class Order:
    staging: Path
    source: Path
    """Absolute, since a cluster's workers have other working folders."""
    method: Method
    earlier: Opening | None
    """What was at this path when it was last sifted."""


@dataclass(frozen=True)
class Staged:
    root: Path
    opening: Opening
    continues: bool
    """The audio begins with all of the order's earlier audio."""
    duration_s: float
    speech: list[tuple[float, float]]


def stage(order: Order, _path: str, progress: Progress) -> Staged:
    if not order.staging.is_dir():
        raise OSError(f"a worker cannot see {order.staging}. Mount it at the same path on all")
    method, root = order.method, order.staging / secrets.token_hex(8)
    clock = RecordedClock(start_of(order.source))
    layout.spool_folder(root).mkdir(parents=True)
    source = os.fsencode(order.source).decode(errors="replace")
    model = job_model(order.staging / MODEL_FILE)
    station = Station(method.station, Settings(model, source=source, padding=method.padding), clock)
    recorder = Recorder(root, method.station, finished=lambda: _publish(root, method))
    witness, speech = _Witness(order.earlier), []
    for decided in through(station, map(witness, read_audio_file(order.source, progress))):
        recorder.add(decided, _SPLIT_AFTER_S)
        if decided.chunk.state is State.SPEECH:
            speech.append((decided.offset_s, decided.offset_s + decided.chunk.duration_s))
    recorder.finish()
    if station.problem:
        log.error("Kept what could not be scored in %s: %s", source, station.problem)
    duration_s = witness.heard.samples / AUDIO_RATE_HZ
    return Staged(root, witness.opening, witness.continues, duration_s, join_stretches(speech))


def _publish(root: Path, method: Method) -> None:
    for spool in spools(root):
        # A spool's name becomes the recording's id. Taken from the audio and not from the clock,
        # it makes a second run give the same bytes.
        digest = hashlib.sha256(msgspec.json.encode(method))
        digest.update(msgspec.msgpack.encode(next(read_spool(spool))))
        publish(root, spool.rename(spool.with_stem(digest.hexdigest()[:28])), method.codec)


class _Witness:
    """Passes audio on, and notes its `Opening` and whether it begins with an earlier one."""

    def __init__(self, earlier: Opening | None) -> None:
        self._earlier = earlier
        self._recent = [Opening()]
        self.continues = False

    @property
    def heard(self) -> Opening:
        return self._recent[-1]

    @property
    def opening(self) -> Opening:
        return self._recent[0] if self._recent[0].samples else self.heard

    def __call__(self, audio: Audio) -> Audio:
        if self._earlier and (missing := self._earlier.samples - self.heard.samples) > 0:
            self.continues = self.heard.extended(audio[:missing]) == self._earlier
        self._recent.append(self.heard.extended(audio))
        while self.heard.samples - self._recent[1].samples > _UNSETTLED_S * AUDIO_RATE_HZ:
            del self._recent[0]
        return audio
