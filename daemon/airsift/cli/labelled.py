"""The labelled audio that `train` and `evaluate` both take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from airsift.cli.options import check_stations, open_archive
from airsift.errors import InputError

if TYPE_CHECKING:
    from airsift.offline.labelled import Labelled
    from airsift.training.labels import Class


class ClassName(StrEnum):
    SPEECH = "speech"
    GARBAGE = "garbage"


SourcesArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH",
        help="A folder with speech/ and garbage/ in it; recordings with Audacity labels beside"
        " them as NAME.txt; or, with --station, a config or an archive.",
    ),
]
StationOption = Annotated[
    str | None, typer.Option("--station", "-s", help="Take the labels in this station's timeline.")
]
UnlabelledOption = Annotated[
    ClassName | None,
    typer.Option(case_sensitive=False, help="What a label file leaves out. Default: not used."),
]


@dataclass(frozen=True)
class Timeline:
    root: Path
    station: str
    model: Path | None
    """The one that the station uses."""
    taught: bool
    """It was applied in the console, and so overrides the config's."""


class Sources:
    """Reads every label at once, so that a mistake in one shows before any audio is scored."""

    def __init__(
        self,
        paths: Sequence[str],
        station: str | None = None,
        times: tuple[float, float] = (-math.inf, math.inf),
        unlabelled: ClassName | None = None,
        workers: int | None = None,
    ) -> None:
        from airsift.offline.batch import Batch
        from airsift.offline.truth import find_truth

        archives = [path for path in paths if _is_archive(Path(path))]
        if len(archives) != (station is not None):
            raise InputError("a timeline needs one config or archive, and --station. Name both")
        if not archives and any(map(math.isfinite, times)):
            raise InputError("--from, --to and --day select from a timeline. Leave them out")
        self.timeline = None if station is None else _timeline(Path(archives[0]), station)
        self._times = times
        others = [path for path in paths if path not in archives]
        self._truth = find_truth(others, cast("Class | None", unlabelled and unlabelled.value))
        self.batch: Batch = Batch(list(self._truth), workers=workers)

    def score(self, model: Path | None) -> "list[Labelled]":
        from airsift.offline.labelled import from_recordings, from_timeline
        from airsift.offline.scoring import job_model

        labelled: list[Labelled] = []
        if stored := self.timeline:
            labelled += from_timeline(stored.root, stored.station, job_model(model), *self._times)
        return labelled + list(from_recordings(self.batch, self._truth, model))


def _is_archive(path: Path) -> bool:
    from airsift.archive.layout import TIMELINE

    return path.suffix.lower() in (".yaml", ".yml") or any(path.glob(f"*/*/{TIMELINE}"))


def _timeline(path: Path, station: str) -> Timeline:
    from airsift.archive.overrides import read_overrides

    root, config = open_archive(path)
    [name] = check_stations([station], root, config)
    configured = config.stations[name].model if config and name in config.stations else None
    taught = read_overrides(root, name).model_path(root, name)
    return Timeline(root, name, taught or configured, taught is not None)
