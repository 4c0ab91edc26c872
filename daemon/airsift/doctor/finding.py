"""What a check has to say."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "fault"]
    """A fault loses recordings, or a feature that the config asks for."""
    subject: str
    message: str
    cure: str | None = None


def ok(subject: str, message: str) -> Finding:
    return Finding("ok", subject, message)


def warning(subject: str, cause: str, cure: str) -> Finding:
    return Finding("warning", subject, cause, cure)


def fault(subject: str, cause: str, cure: str | None = None) -> Finding:
    """Without `cure`, the cause states its own."""
    return Finding("fault", subject, cause, cure)
