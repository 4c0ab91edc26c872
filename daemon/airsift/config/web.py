"""The `web` section of the config."""

import os
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BeforeValidator

from airsift.config.fields import AnyPath, Section
from airsift.errors import InputError

PASSWORD_VARIABLE = "AIRSIFT_PASSWORD"
_MAX_PASSWORD_CHARACTERS = 1024


def parse_address(value: object) -> tuple[str, int]:
    with suppress(ValueError):
        address = urlsplit(f"//{value}")
        if address.hostname and address.port is not None:
            return address.hostname, address.port
    raise ValueError(f"'{value}' is not an address. Write it like 127.0.0.1:8750")


def host_of(text: str) -> str | None:
    """The name alone, in lower case, from `host`, `host:port` or a URL."""
    with suppress(ValueError):
        return urlsplit(text if "//" in text else f"//{text}").hostname
    return None


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _hosts(value: object) -> list[str]:
    hosts = []
    for text in value if isinstance(value, list | tuple) else str(value).replace(",", " ").split():
        if not (host := host_of(str(text))):
            raise ValueError(f"'{text}' is not a host name. Write it like radio.example.org")
        hosts.append(host)
    return hosts


class WebConfig(Section):
    listen: Annotated[tuple[str, int], BeforeValidator(parse_address)] = ("127.0.0.1", 8750)
    password_file: AnyPath | None = None
    hosts: Annotated[tuple[str, ...], BeforeValidator(_hosts)] = ()
    """Names by which browsers reach the console, besides this computer's own."""

    def password(self) -> str | None:
        """Raises InputError if other computers could reach the console without one.

        Loading a config does not call this, so that `airsift list` needs no secret.
        """
        password = self._from_file() if self.password_file else os.environ.get(PASSWORD_VARIABLE)
        password = (password or "").strip()
        if not password and (self.hosts or not is_loopback(self.listen[0])):
            raise InputError(
                f"the console on {(*self.hosts, self.listen[0])[0]} is open to other computers, so "
                f"it needs a password. Put one in a file and name that as web.password_file, or "
                f"set {PASSWORD_VARIABLE}"
            )
        return password or None

    def _from_file(self) -> str:
        assert self.password_file
        try:
            with self.password_file.open(encoding="utf-8-sig") as file:
                if (text := file.read(_MAX_PASSWORD_CHARACTERS + 1)).strip().count("\n"):
                    fault = "has several lines"
                elif not text.strip() or len(text) > _MAX_PASSWORD_CHARACTERS:
                    fault = "is empty, or too long"
                else:
                    return text
        except OSError as error:
            fault = f"cannot be read ({error.strerror})"
        except UnicodeDecodeError:
            fault = "is not UTF-8 text"
        raise InputError(
            f"the password file {self.password_file} {fault}. It must hold the password alone"
        )
