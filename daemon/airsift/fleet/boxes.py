"""How each box of a mirrored archive was when it last reported."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from airsift.archive import layout, small_files
from airsift.fleet.wire import FORMAT, Report
from airsift.health.status import Status

MISSED_REPORTS = 3  # one or two go missing on any bad link


@dataclass(frozen=True)
class Box:
    name: str
    reported: float
    """When its last report reached the bucket, by the store's clock."""
    checked: float
    """When the mirror last looked. If that is long ago, so is all else here."""
    quiet: bool
    """By `checked`, it had missed three reports."""
    stopped: bool
    """Its last report came as the daemon shut down."""
    waiting: int
    """Recordings that it had yet to upload."""
    status: Status | None
    """As the box wrote it, so its stations lack the `box/`. None if we cannot read it."""


class Received(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    box: str
    at: float
    version: str
    """Changes with each report."""
    report: Report


class _Check(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    at: float


def read_boxes(root: Path) -> list[Box]:
    """By name. An archive that is no mirror has none."""
    check = small_files.load(_folder(root) / "checked", _Check)
    checked = check.at if check else 0.0
    return sorted((_box(each, checked) for each in read_received(root)), key=lambda box: box.name)


def read_received(root: Path) -> Iterator[Received]:
    paths = _folder(root).glob("*.report")
    return filter(None, (small_files.load(path, Received) for path in paths))


def write_received(root: Path, received: Received) -> None:
    small_files.save(root, _path(root, received.box), received)


def write_checked(root: Path, moment: float) -> None:
    small_files.save(root, _folder(root) / "checked", _Check(at=moment))


def _box(received: Received, checked: float) -> Box:
    report, status = received.report, None
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        status = msgspec.json.decode(report.status, type=Status)
    return Box(
        name=received.box,
        reported=received.at,
        checked=max(checked, received.at),
        quiet=checked - received.at > MISSED_REPORTS * report.interval_s,
        stopped=report.stopped,
        waiting=report.waiting,
        status=status,
    )


def _folder(root: Path) -> Path:
    return layout.own_folder(root) / "boxes"


def _path(root: Path, box: str) -> Path:
    return _folder(root) / f"{layout.folder_name(box)}.report"
