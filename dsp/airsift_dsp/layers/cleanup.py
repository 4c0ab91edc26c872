"""The label post-processing of Tavarez et al. (section 2.3), on runs of frames of one class."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from airsift_dsp.speech.frames import FRAME_RATE_HZ, FrameClass

_SHORT_SILENCE_S = 0.8
_SHORT_NOISE_S = 2.5
_SILENCES = (FrameClass.SILENCE, FrameClass.SILENCE_MUSIC)


@dataclass(frozen=True, slots=True)
class Run:
    label: FrameClass
    frames: int
    low_music: float = 0.0
    """The second pass's log-likelihood ratio, summed over the run."""

    @property
    def duration_s(self) -> float:
        return self.frames / FRAME_RATE_HZ


def clean_up(runs: Iterable[Run]) -> list[Run]:
    """The paper's rules, in its order. The number of frames stays the same."""
    runs = _absorb_silences(_merge(runs))

    def relabel(run: Run) -> Run:
        if run.label == FrameClass.SPEECH_NOISE and run.duration_s < _SHORT_NOISE_S:
            return replace(run, label=FrameClass.SPEECH_MUSIC)  # music that the model had not met
        if run.label == FrameClass.SILENCE_MUSIC:
            return replace(run, label=FrameClass.MUSIC)
        return run

    return _merge(map(relabel, runs))


def _merge(runs: Iterable[Run]) -> list[Run]:
    """Joins neighbours of one class."""
    merged: list[Run] = []
    for run in runs:
        if merged and merged[-1].label == run.label:
            last = merged.pop()
            run = Run(run.label, last.frames + run.frames, last.low_music + run.low_music)
        merged.append(run)
    return merged


def _absorb_silences(runs: list[Run]) -> list[Run]:
    """A pause between words belongs to the run before it; at the very start, to the one after."""
    short = [run.label in _SILENCES and run.duration_s < _SHORT_SILENCE_S for run in runs]
    if all(short):
        return runs
    label, relabelled = runs[short.index(False)].label, []
    for run, is_short in zip(runs, short, strict=True):
        label = label if is_short else run.label
        relabelled.append(replace(run, label=label))
    return _merge(relabelled)
