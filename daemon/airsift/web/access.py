"""Who may use the console: by which names it answers, and to which password."""

import hashlib
import secrets
import socket
import time
from contextlib import suppress
from ipaddress import ip_address
from typing import TypeVar

from starlette.exceptions import HTTPException

from airsift.config.web import WebConfig, is_loopback

SESSION_S = 30 * 86_400
_MAX_REMEMBERED = 1000  # sessions, and clients that have guessed wrongly
_MAX_GUESSES = 10
_GUESS_WINDOW_S = 60.0

_V = TypeVar("_V")


class Access:
    def __init__(self, config: WebConfig) -> None:
        self._password: bytes | None = None
        self._sessions: dict[str, float] = {}  # with when each ends
        self._guesses: dict[str, list[float]] = {}
        self.configure(config)

    def configure(self, config: WebConfig) -> None:
        """A new password ends every session."""
        password = config.password()
        if (digest := _digest(password) if password else None) != self._password:
            self._password, self._sessions = digest, {}
        own = socket.gethostname().lower()
        self._hosts = {*config.hosts, config.listen[0], own, f"{own.partition('.')[0]}.local"}

    @property
    def has_password(self) -> bool:
        return self._password is not None

    def answers_to(self, host: str) -> bool:
        """Another site can point its own name at our address, but cannot make that name ours."""
        if not self.has_password or is_loopback(host):
            return is_loopback(host)
        with suppress(ValueError):
            return bool(ip_address(host))
        return host in self._hosts

    def check_password(self, client: str, given: str) -> None:
        now = time.monotonic()
        recent = [at for at in self._guesses.get(client, ()) if now - at < _GUESS_WINDOW_S]
        if len(recent) >= _MAX_GUESSES:
            retry = {"Retry-After": f"{_GUESS_WINDOW_S:.0f}"}
            raise HTTPException(429, "too many wrong passwords. Wait a minute", retry)
        if not secrets.compare_digest(_digest(given.strip()), self._password or b""):
            _remember(self._guesses, client, [*recent, now])
            raise HTTPException(401, "wrong password")

    def open_session(self) -> str:
        _remember(self._sessions, token := secrets.token_urlsafe(), time.monotonic() + SESSION_S)
        return token

    def has_session(self, token: str) -> bool:
        return self._sessions.get(token, 0) > time.monotonic()

    def end_session(self, token: str) -> None:
        self._sessions.pop(token, None)


def _digest(password: str) -> bytes:
    return hashlib.sha256(password.encode(errors="surrogateescape")).digest()


def _remember(memory: dict[str, _V], key: str, value: _V) -> None:
    memory[key] = value
    if len(memory) > _MAX_REMEMBERED:
        del memory[next(iter(memory))]
