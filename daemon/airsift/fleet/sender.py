"""Works through the outbox, and keeps the journal and the reports flowing meanwhile."""

import errno
import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from airsift.archive import layout
from airsift.config.upload import UploadConfig
from airsift.errors import InputError, cause_of
from airsift.fleet import wire
from airsift.fleet.access import RefusedError
from airsift.fleet.bucket import Bucket
from airsift.fleet.ledger import Journal, Ledger, Place
from airsift.fleet.outbox import Batch, Outbox, Parcel
from airsift.fleet.shipper import Shipper
from airsift.health.status import Status

_NEWS_INTERVAL_S = 60.0  # recordings and alarms are announced early, but no more often than this
_SURVEY_INTERVAL_S = 3600.0  # for what others have changed in old days
_MAX_UNANNOUNCED = 500
_DISK_FAULTS = (errno.ENOSPC, errno.EROFS, errno.EDQUOT)


class _OutOfTimeError(Exception):
    pass


class Sender:
    """One thread calls `send` and `finish`. They raise StoreError or OSError, and lose nothing."""

    def __init__(
        self, root: Path, config: UploadConfig, bucket: Bucket, status: Callable[[], Status]
    ) -> None:
        self._config, self._bucket, self._status = config, bucket, status
        self._ledger = Ledger(root, config)
        self._ship = Shipper(config, bucket, self._ledger, self._pause)
        self.outbox = Outbox(root, self._ledger)
        self.published: set[Place] = set()
        """Any thread adds where a new recording lies."""
        self.deadline = math.inf
        """Any thread sets when uploading must end."""
        self.progressed_at = -math.inf
        self._journal: Journal | None = None  # None until the bucket agrees with the ledger
        self._alarms: set[tuple[str, str]] = set()
        self._report_due = self._news_due = self._survey_due = -math.inf

    @property
    def waiting(self) -> int:
        return sum(self.outbox.waiting.copy().values()) + len(self.outbox.set_aside)

    def send(self) -> None:
        """Does all that is due."""
        try:
            with suppress(_OutOfTimeError):
                self._send()
        except Exception:
            self._journal = None
            raise

    def finish(self) -> None:
        """Sends what there is time for, and then says that the box has stopped."""
        self._report_due = self._survey_due = -math.inf
        self.send()
        self._report(stopped=True)

    def _send(self) -> None:
        if not self._journal or time.monotonic() >= self._report_due:
            self._report()
        while self.published:
            self.outbox.survey(self.published.pop())
        for parcel in self.outbox.parcels():
            self._check_time()
            self._send_recording(parcel)
            self._pause()
        if time.monotonic() >= self._news_due and (
            self.outbox.uploaded or _alarms_of(self._status()) != self._alarms
        ):
            self._report()
            self._news_due = time.monotonic() + _NEWS_INTERVAL_S
        while self.outbox.catching_up and not self.published:
            self._check_time()
            self._report()
            self.progressed_at = time.monotonic()

    def _send_recording(self, parcel: Parcel) -> None:
        try:
            self.outbox.uploaded[parcel] = self._ship(parcel)
        except RefusedError as error:
            self._report()  # if this is refused too, the fault is not the recording's
            self.outbox.set_aside[parcel.sidecar] = str(error)
        except (ValueError, InputError) as error:
            self.outbox.set_aside[parcel.sidecar] = str(error)
        except OSError as error:
            if error.errno in _DISK_FAULTS:
                raise
            if parcel.sidecar.exists():
                self.outbox.set_aside[parcel.sidecar] = cause_of(error)

    def _pause(self) -> None:
        self.progressed_at = now = time.monotonic()
        self._check_time()
        if now >= self._report_due or len(self.outbox.uploaded) >= _MAX_UNANNOUNCED:
            self._report()

    def _check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise _OutOfTimeError

    def _report(self, *, stopped: bool = False) -> None:
        try:
            batch = self._extend_journal()
        except OSError:  # a box whose disk has failed has the most to report
            self._journal = None
            self._put_report(stopped)
            raise
        self._put_report(stopped)
        if batch:  # only now will the mirror hear of it
            self.outbox.announced(batch)

    def _extend_journal(self) -> Batch | None:
        journal = self._ledger.journal()
        if journal != self._journal:
            journal = self._journal = self._agree_with_bucket(journal)
        self._survey()
        if batch := self.outbox.batch():
            # A number is spent before it is used: a request that seems to fail may yet arrive.
            self._journal = Journal(id=journal.id, entries=journal.entries + 1)
            self._ledger.note_journal(self._journal)
            key = wire.entry_key(self._config.box, journal.id, journal.entries)
            self._bucket.put(key, wire.pack(batch.entry))
        return batch

    def _agree_with_bucket(self, journal: Journal) -> Journal:
        data = self._bucket.get(wire.report_key(self._config.box), wire.MAX_MESSAGE_BYTES)
        report = None
        if data is None:  # the bucket is new, or has been emptied
            self._ledger.forget_all()
            self.outbox.uploaded.clear()
        else:
            with suppress(ValueError, InputError):
                report = wire.decode(data, wire.Report)
        if not report or report.journal != journal.id:
            self._survey_due = -math.inf
        elif report.entries > journal.entries:  # the disk was restored from a backup
            self._ledger.note_journal(journal := Journal(id=journal.id, entries=report.entries))
            self._survey_due = -math.inf
        return journal

    def _survey(self) -> None:
        if time.monotonic() >= self._survey_due:
            self.outbox.survey_all()
            self._survey_due = time.monotonic() + _SURVEY_INTERVAL_S
        else:
            moments = time.time(), time.time() - _SURVEY_INTERVAL_S
            self.outbox.survey_days({layout.day_of(moment) for moment in moments})

    def _put_report(self, stopped: bool) -> None:
        status, journal = self._status(), self._journal
        report = wire.Report(
            sent=round(time.time(), 3),
            interval_s=self._config.report_every_s,
            stopped=stopped,
            journal=journal.id if journal else None,
            entries=journal.entries if journal else 0,
            waiting=self.waiting,
            status=msgspec.Raw(msgspec.json.encode(status)),
        )
        key = wire.report_key(self._config.box)
        self._bucket.put(key, msgspec.json.encode(report), ContentType="application/json")
        self._alarms = _alarms_of(status)
        self._report_due = time.monotonic() + self._config.report_every_s


def _alarms_of(status: Status) -> set[tuple[str, str]]:
    return {(alarm.kind, alarm.subject) for alarm in status.alarms}
