"""A bucket, followed into an ordinary archive in which a station is called `box/station`."""

import math
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from airsift.archive import durable
from airsift.errors import InputError
from airsift.fleet import boxes, wire
from airsift.fleet.access import StoreError
from airsift.fleet.arrivals import staging_folder
from airsift.fleet.boxes import Received
from airsift.fleet.bucket import CONNECTIONS, Bucket, Listed
from airsift.fleet.follower import Follower, Tally

_MAX_REPORT_BYTES = 500_000


def update_mirror(
    bucket: Bucket, root: Path, *, retry: bool = True, rescan: bool = False, for_s: float = math.inf
) -> Tally:
    """Takes what is new, into a folder that the caller has claimed.

    `retry` asks again for what could not be had before, and `rescan` for everything. After
    `for_s` each box takes one more entry, and leaves the rest for the next call, so that a long
    catch-up does not hold up the reports. Raises StoreError if it cannot list the boxes.
    """
    until, tally = time.monotonic() + for_s, Tally()

    def follow(received: Received) -> Tally:
        return Follower(bucket, root, received.box).follow(
            received.report, retry=retry, rescan=rescan, enough=lambda: time.monotonic() > until
        )

    durable.make_folder(root, staging_folder(root))
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            for part in pool.map(follow, _take_reports(bucket, root, pool, tally)):
                tally.add(part)
        finally:
            until = -math.inf
            pool.shutdown(cancel_futures=True)
    return tally


def _take_reports(bucket: Bucket, root: Path, pool: Executor, tally: Tally) -> list[Received]:
    known = {received.box: received for received in boxes.read_received(root)}
    listing = {box: each for each in bucket.objects(wire.REPORTS) if (box := wire.box_of(each.key))}
    checked = bucket.listed_at

    def take(box: str, listed: Listed) -> Received | None:
        if (received := known.get(box)) and received.version == listed.version:
            return received
        try:
            with tally.skipping(listed.key):
                if data := bucket.get(listed.key, _MAX_REPORT_BYTES):
                    report = wire.decode(data, wire.Report)
                    received = Received(
                        box=box, at=listed.modified, version=listed.version, report=report
                    )
                    boxes.write_received(root, received)
        except (StoreError, InputError) as error:
            tally.problems.append(f"{listed.key}: {error}")
        return received

    reports = [received for received in pool.map(take, listing, listing.values()) if received]
    boxes.write_checked(root, checked)
    return reports
