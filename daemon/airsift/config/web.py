"""The `web` section of the config."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BeforeValidator

from airsift.config.fields import Section


def _address(value: object) -> tuple[str, int]:
    address = urlsplit(f"//{value}")
    if not address.hostname or address.port is None:
        raise ValueError(f"'{value}' is not an address. Write it like 127.0.0.1:8750")
    return address.hostname, address.port


class WebConfig(Section):
    listen: Annotated[tuple[str, int], BeforeValidator(_address)] = ("127.0.0.1", 8750)
