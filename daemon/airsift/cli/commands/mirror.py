"""`airsift mirror`."""

import math
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.cli.output import clock_time, counted, print_table, printable
from airsift.errors import InputError, cause_of

if TYPE_CHECKING:
    from airsift.archive.storage import Claim
    from airsift.fleet.bucket import Bucket
    from airsift.fleet.follower import Tally

app = typer.Typer()

_RETRY_INTERVAL_S = 3600.0


@app.command(rich_help_panel="Use the archive")
def mirror(
    bucket: Annotated[str, typer.Argument(help="As in the boxes' `upload` section.")],
    folder: Annotated[Path, typer.Argument(help="The central archive.")],
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="The store, such as https://s3.example.org.")
    ],
    region: Annotated[str, typer.Option(help="The bucket's region.")] = "us-east-1",
    every: Annotated[
        str | None, typer.Option(metavar="TIME", help="Keep looking, at this interval: 1min.")
    ] = None,
    rescan: Annotated[
        bool, typer.Option("--rescan", help="Go through the whole bucket, for anything missing.")
    ] = False,
) -> None:
    """Copy what is new in a fleet's bucket into an archive. Exits 1 if anything failed."""
    from airsift.archive.storage import Claim
    from airsift.fleet.access import StoreError

    interval_s = _interval_s(every) if every else None
    store = _open(endpoint=endpoint, bucket=bucket, region=region)

    from airsift.fleet.mirror import update_mirror

    with Claim(folder.absolute(), unattended=bool(interval_s)) as claim:
        if interval_s:
            _keep_mirroring(store, claim, interval_s, rescan)
        try:
            tally = update_mirror(store, claim.root, rescan=rescan)
        except StoreError as error:
            print(error, file=sys.stderr)
            raise typer.Exit(1) from None
    _print_tally(tally)
    _print_boxes(claim.root)
    raise typer.Exit(1 if tally.problems else 0)


def _interval_s(text: str) -> float:
    from airsift.config.quantities import duration

    try:
        if (interval_s := duration(text)) < 1:
            raise ValueError(f"'{text}' is too short. Write 1 s or more")
    except ValueError as error:
        raise InputError(f"--every: {error}") from None
    return interval_s


def _open(**given: str) -> "Bucket":
    from pydantic import ValidationError

    from airsift.config.fields import first_fault
    from airsift.config.upload import BucketConfig
    from airsift.fleet.access import check_access

    try:
        config = BucketConfig.model_validate(given)
    except ValidationError as error:
        raise InputError(": ".join(first_fault(error))) from None
    credentials = check_access()

    from airsift.fleet.bucket import Bucket

    return Bucket(config, credentials)


def _keep_mirroring(bucket: "Bucket", claim: "Claim", interval_s: float, rescan: bool) -> None:
    from airsift.fleet.access import StoreError
    from airsift.fleet.follower import Tally
    from airsift.fleet.mirror import update_mirror

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    retry_due, told = -math.inf, set[str]()
    while True:
        began = time.monotonic()
        try:
            claim.secure()
            retry = began >= retry_due
            tally = update_mirror(bucket, claim.root, retry=retry, rescan=rescan, for_s=interval_s)
            rescan, retry_due = False, began + _RETRY_INTERVAL_S if retry else retry_due
        except (StoreError, OSError) as error:
            tally = Tally(problems=[cause_of(error)])
        tally.problems, told = [p for p in tally.problems if p not in told], set(tally.problems)
        if tally.recordings or tally.problems:
            _print_tally(tally)
        if not tally.unfinished:
            time.sleep(max(0.0, began + interval_s - time.monotonic()))


def _print_tally(tally: "Tally") -> None:
    for problem in tally.problems:
        print(printable(problem), file=sys.stderr)
    recordings = counted(tally.recordings, "recording")
    print(f"Mirrored {recordings}, {tally.size_bytes / 1e6:,.1f} MB", flush=True)


def _print_boxes(root: Path) -> None:
    from airsift.fleet.boxes import read_boxes

    rows = []
    for box in read_boxes(root):
        alarms = [f"{a.subject}: {a.message}" for a in box.status.alarms] if box.status else []
        state = "stopped" if box.stopped else "quiet" if box.quiet else "; ".join(alarms) or "up"
        rows.append([box.name, f"{clock_time(box.checked - box.reported)} ago", box.waiting, state])
    if rows:
        print_table(["Box", "Last report", "Waiting", "State"], rows)
    else:
        print("No box has reported to this bucket.")
