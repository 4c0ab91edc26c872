"""The `upload` section of the config."""

import re
import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from airsift.archive.layout import DAY_S, folder_name, is_printable
from airsift.config.fields import AnyCase, Seconds, Section

_MAX_BOX_BYTES = 60  # it shares a folder's name with the station's
_BUCKET = re.compile(r"\w[\w.-]{1,61}\w(/\w[\w.-]{0,60}){0,4}", re.ASCII)
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_HOST = re.compile(rf"({_LABEL}(?:\.{_LABEL})*|\[[0-9a-f:.]+\])(?::([0-9]{{1,5}}))?")


def check_box_name(name: str) -> str:
    name = unicodedata.normalize("NFC", str(name))
    if "/" in name or not is_printable(name):
        raise ValueError("a box's name must be printable text with no slash. Rename it")
    if len(folder_name(name).encode()) > _MAX_BOX_BYTES:
        raise ValueError(f"a box's name may take {_MAX_BOX_BYTES} bytes. Shorten it")
    return name


class BucketConfig(Section):
    """Where a fleet's recordings meet. No message repeats a value, which may hold a secret."""

    endpoint: str
    bucket: str
    """Its name, and perhaps a folder within it."""
    region: str = "us-east-1"

    @field_validator("endpoint")
    @classmethod
    def _server_alone(cls, endpoint: str) -> str:
        if "@" in endpoint:
            raise ValueError(
                "credentials do not belong here. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        endpoint = endpoint.strip().lower().rstrip("/")
        scheme, _, host = endpoint.rpartition("://")
        if scheme not in ("", "http", "https") or not (address := _HOST.fullmatch(host)):
            raise ValueError("expected the server alone. Write it like https://s3.example.org")
        if address[2] and not 0 < int(address[2]) < 2**16:
            raise ValueError("there is no such port. Write one from 1 to 65535")
        return f"{scheme or 'https'}://{host}"

    @field_validator("bucket")
    @classmethod
    def _plain_name(cls, bucket: str) -> str:
        bucket = bucket.strip().removeprefix("s3://").rstrip("/")
        if not _BUCKET.fullmatch(bucket):
            raise ValueError(
                "not a bucket's name. Write it like radio, or radio/fleet for a folder"
            )
        return bucket

    @field_validator("region")
    @classmethod
    def _plain_region(cls, region: str) -> str:
        if not re.fullmatch(_LABEL, region, re.ASCII | re.IGNORECASE):
            raise ValueError("not a region. Write it like eu-west-1")
        return str(region)


class UploadConfig(BucketConfig):
    box: Annotated[str, AfterValidator(check_box_name)]
    """No default: boxes made from one image share their host name."""
    format: Annotated[Literal["stored", "opus"], AnyCase] = "stored"
    report_every_s: Seconds = Field(300.0, alias="report_every")

    @field_validator("report_every_s")
    @classmethod
    def _sensible_interval(cls, interval_s: float) -> float:
        if not 1 <= interval_s <= DAY_S:
            raise ValueError("out of range. Write a time from 1 s to 1 day")
        return interval_s
