"""What the operator has set for a station from the console. A running daemon follows the file."""

from pathlib import Path

import msgspec

from airsift.archive import layout, small_files


class Overrides(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    models: tuple[str, ...] = ()
    """Taught models, as file names in the station's folder. The last is in use; undo drops it."""
    keep_all_until: float | None = None

    def model_path(self, root: Path, station: str) -> Path | None:
        if not self.models:
            return None
        return layout.station_folder(root, station) / Path(self.models[-1]).name


def _path(root: Path, station: str) -> Path:
    return layout.station_folder(root, station) / "overrides.json"


def read_overrides(root: Path, station: str) -> Overrides:
    return small_files.load(_path(root, station), Overrides) or Overrides()


def write_overrides(root: Path, station: str, overrides: Overrides) -> None:
    small_files.save(root, _path(root, station), overrides)
