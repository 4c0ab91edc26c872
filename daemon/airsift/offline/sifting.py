"""Keeps the speech of recordings, as an archive.

Workers stage each file's output; this process alone moves it into the archive, in the order given.
"""

import itertools
import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from secrets import token_hex

from airsift.archive import durable, layout
from airsift.archive.layout import AudioFormat
from airsift.archive.storage import Claim
from airsift.models.store import save_model
from airsift.offline.batch import Batch
from airsift.offline.receipts import Ledger, Receipt
from airsift.offline.staging import MODEL_FILE, Method, Order, stage
from airsift_dsp.speech.model import Model

log = logging.getLogger(__name__)

_NAME_BYTES = 90  # twice over, with a number, it is still a station's name


@dataclass(frozen=True, kw_only=True)
class Options:
    model: Model
    station: str | None = None
    """By default, each file is a station of its own."""
    codec: AudioFormat = "flac"
    padding: bool = True
    labels: bool = False
    workers: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Sifted:
    receipts: list[Receipt]
    """Of every input that is now in the archive, in the order given."""
    done_before: int
    batch: Batch


@dataclass(frozen=True)
class _Input:
    name: str
    stamp: tuple[int, int]
    order: Order


def sift(paths: Sequence[str], root: Path, options: Options) -> Sifted:
    root = root.resolve()
    sources = _sources(paths, root)
    with Claim(root), _staging(root) as staging:
        save_model(options.model, staging / MODEL_FILE)
        ledger = Ledger(root)
        due = dict(_due(sources, ledger, _Names(root, ledger), staging, options))
        batch = Batch(list(due), workers=options.workers, scheduler=options.scheduler)
        for path, staged in batch.run_each(partial(stage, each.order) for each in due.values()):
            order = due[path].order
            if (earlier := ledger.get(order.source)) and earlier.whole and not staged.continues:
                log.warning("%s now holds other audio. The speech of both is kept", path)
            receipt = Receipt(
                name=due[path].name,
                stamp=due[path].stamp,
                method=order.method,
                opening=staged.opening,
                duration_s=staged.duration_s,
                speech=staged.speech,
            )
            ledger.enter(order.source, receipt, staged)
            shutil.rmtree(staged.root)
        broken = set(batch.skipped)
        receipts = [r for s, path in sources.items() if path not in broken and (r := ledger.get(s))]
        for receipt in receipts if options.labels else ():
            if not (file := receipt.label_file(root)).exists():  # the user may have edited it
                durable.make_folder(root, file.parent)
                durable.replace(file, receipt.labels())
    return Sifted(receipts, len(sources) - len(due), batch)


def _sources(paths: Sequence[str], root: Path) -> dict[Path, str]:
    """Each file once, however often it is named, and none of the archive's own recordings."""
    sources: dict[Path, str] = {}
    for path in paths:
        source = Path(os.path.realpath(path))
        if not (source.parent.parent.parent == root and source.with_suffix(".json").exists()):
            sources.setdefault(source, path)
    return sources


@contextmanager
def _staging(root: Path) -> Iterator[Path]:
    """A new folder each run, as a killed run's cluster may still be writing into its own."""
    runs = layout.own_folder(root) / "staging"
    shutil.rmtree(runs, ignore_errors=True)
    (folder := runs / token_hex(8)).mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(runs, ignore_errors=True)


def _due(
    sources: dict[Path, str], ledger: Ledger, names: "_Names", staging: Path, options: Options
) -> Iterator[tuple[str, _Input]]:
    for source, path in sources.items():
        earlier, stamp = ledger.get(source), (0, 0)
        with suppress(OSError):  # its job will say why
            stamp = (status := source.stat()).st_size, status.st_mtime_ns
        name = earlier.name if earlier else names.new(Path(path).absolute())
        method = Method(
            model=options.model.id,
            station=options.station or name,
            codec=options.codec,
            padding=options.padding,
        )
        done = earlier and earlier.stands(ledger.root) and (earlier.stamp, earlier.method)
        if done != (stamp, method):
            order = Order(staging, source, method, earlier.opening if earlier else None)
            yield path, _Input(name, stamp, order)


class _Names:
    """Gives each input a name that nothing else in the archive has, in any case."""

    def __init__(self, root: Path, ledger: Ledger) -> None:
        names = (layout.folder_name(receipt.name) for receipt in ledger.receipts.values())
        self._taken = set(map(layout.comparable, [*names, *(p.name for p in root.iterdir())]))

    def new(self, path: Path) -> str:
        stem, folder = _printable(path.stem), _printable(path.parent.name)
        numbered = (f"{stem} ({folder} {number})" for number in itertools.count(2))
        for name in itertools.chain([stem, f"{stem} ({folder})"], numbered):
            if (key := layout.comparable(layout.folder_name(name))) not in self._taken:
                self._taken.add(key)
                break
        return name


def _printable(name: str) -> str:
    name = layout.UNPRINTABLE.sub("_", name)
    while len(layout.folder_name(name).encode()) > _NAME_BYTES:
        name = name[:-1]
    return name.strip() or "_"
