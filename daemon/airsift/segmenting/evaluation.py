"""Class error time of a segmenter against references, as in the tables of Tavarez et al."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from airsift.audio_files import Progress, read_audio_file
from airsift.offline.batch import Batch
from airsift.segmenting.method import Method, segmenter
from airsift.segmenting.references import check_length, read_reference
from airsift_dsp.layers.error_time import ErrorTime, error_time
from airsift_dsp.layers.stretches import PAPER_LAYERS, Layers
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio


def evaluate_layers(
    pairs: Sequence[tuple[Path, Path]],
    method: Method | None = None,
    model: Path | None = None,
    *,
    workers: int | None = None,
) -> dict[str, ErrorTime]:
    """Each pair is a recording and its reference. One broken file refuses the whole figure."""
    references = [read_reference(reference, audio) for audio, reference in pairs]
    segmenter(method, model)
    batch = Batch([str(audio) for audio, _ in pairs], workers=workers)
    results = [result for _, result in batch.run(partial(_job, method, model))]
    batch.check()
    for (audio, path), reference, (_, duration_s) in zip(pairs, references, results, strict=True):
        check_length(reference, duration_s, path, audio)
    return class_errors(zip(references, (found for found, _ in results), strict=True))


def class_errors(pairs: Iterable[tuple[Layers, Layers]]) -> dict[str, ErrorTime]:
    """From each recording's true and found layers: speech, music, noise, and "overall"."""
    errors: dict[str, ErrorTime] = dict.fromkeys(PAPER_LAYERS, ErrorTime())
    for reference, found in pairs:
        for layer in PAPER_LAYERS:
            errors[layer] += error_time(reference[layer], found[layer])
    return errors | {"overall": sum(errors.values(), ErrorTime())}


def error_table(errors: dict[str, ErrorTime]) -> tuple[list[str], list[list[str]]]:
    """Its columns and rows. A layer that the reference lacks has no shares, so it shows seconds."""

    def share(error: ErrorTime, seconds: float) -> str:
        return (
            f"{100 * seconds / error.reference_s:.2f} %"
            if error.reference_s
            else f"{seconds:.0f} s"
        )

    rows = [
        ["Missed", *(share(e, e.missed_s) for e in errors.values())],
        ["False alarm", *(share(e, e.false_alarm_s) for e in errors.values())],
        ["Total error", *(share(e, e.error_s) for e in errors.values())],
        ["Reference time", *(f"{e.reference_s:.0f} s" for e in errors.values())],
    ]
    return ["Class time", *map(str.capitalize, errors)], rows


def _job(
    method: Method | None, model: Path | None, path: str, progress: Progress
) -> tuple[Layers, float]:
    samples = 0

    def blocks() -> Iterator[Audio]:
        nonlocal samples
        for audio in read_audio_file(path, progress):
            samples += len(audio)
            yield audio

    return segmenter(method, model)(blocks()), samples / AUDIO_RATE_HZ
