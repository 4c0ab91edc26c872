"""What it takes to reach a bucket, and how that can fail. It imports no client."""

import os
import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from airsift.errors import InputError


class StoreError(Exception):
    """A request failed, and may work next time. The message holds none of the server's text."""


class RefusedError(StoreError):
    """The store says no, and will until somebody changes something."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code
        self.missing = code in ("NoSuchKey", "HTTP 404")  # an answer to HEAD has no code


@dataclass(frozen=True)
class Credentials:
    key_id: str = field(repr=False)
    secret: str = field(repr=False)
    token: str | None = field(repr=False)


def check_access() -> Credentials:
    """Raises InputError if the client or the credentials are missing."""
    if not find_spec("botocore"):
        raise InputError("the S3 client is not installed. Install airsift[s3]")
    key_id, secret = _read("AWS_ACCESS_KEY_ID"), _read("AWS_SECRET_ACCESS_KEY")
    if not key_id or not secret:
        raise InputError(
            "there are no credentials for the bucket. Set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, in the environment or as systemd credentials"
        )
    return Credentials(key_id, secret, _read("AWS_SESSION_TOKEN") or None)


def _read(name: str) -> str:
    value, folder = os.environ.get(name, ""), os.environ.get("CREDENTIALS_DIRECTORY")
    if folder and (path := Path(folder, name)).exists():
        try:
            value = path.read_text("utf-8-sig", "replace")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
    # The HTTP library would refuse anything else with an error that quotes it.
    if not re.fullmatch(r"[ -~]*", value := value.strip()):
        raise InputError(f"{name} is not one line of plain ASCII. Copy it again")
    return value
