"""Our side of systemd: notifications and the journal. Without systemd, logs go to stderr."""

import logging
import os
import sys
import time

log = logging.getLogger(__name__)


def notify(*assignments: str) -> None:
    """See sd_notify(3)."""
    if "NOTIFY_SOCKET" in os.environ:
        try:
            from systemd import daemon

            daemon.notify("\n".join(" ".join(line.split()) for line in assignments))
        except ImportError:
            del os.environ["NOTIFY_SOCKET"]
            log.error("systemd expects word from us: install airsift with its `systemd` extra")
        except OSError as error:
            log.warning("Cannot notify systemd: %s", error.strerror)


def notify_reloading() -> None:
    notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")


def set_up_logging() -> None:
    """Extra fields of a record, such as STATION, become fields in the journal."""
    logging.basicConfig(level=logging.WARNING, handlers=[_journal() or _stderr()], force=True)
    logging.getLogger("airsift").setLevel(logging.INFO)


def _journal() -> logging.Handler | None:
    # The journal's handler drops messages silently where there is no journal. This is the test
    # that systemd.exec(5) gives for whether there is one.
    stderr = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") != f"{stderr.st_dev}:{stderr.st_ino}":
        return None
    try:
        from systemd.journal import JournalHandler
    except ImportError:
        return None
    handler: logging.Handler = JournalHandler(SYSLOG_IDENTIFIER="airsift")
    handler.setFormatter(logging.Formatter())
    return handler


def _stderr() -> logging.Handler:
    formatter = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    return handler
