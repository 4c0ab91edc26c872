"""The web server, on a thread of its own."""

import asyncio
import socket
import threading
from concurrent.futures import Future

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from airsift.web.access import Access
from airsift.web.app import build_app
from airsift.web.site import Site

_MAX_CONNECTIONS = 200  # well within the 1,024 open files that recording must share with us
_FIRST_REQUEST_S = 20


class Server:
    """Listens from when it is made until `close`. Raises OSError if it cannot have the address."""

    def __init__(self, site: Site, access: Access, address: tuple[str, int]) -> None:
        self.address = host, _ = address
        self._uvicorn = _Uvicorn(
            uvicorn.Config(
                build_app(site, access),
                http=_Connection,
                ws="none",
                lifespan="off",
                backlog=64,
                log_config=None,
                log_level="error",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=2,
            )
        )
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._socket = socket.create_server(address, family=family)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # clients inherit it
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = (
            f"http://{f'[{shown}]' if ':' in shown else shown}:{self._socket.getsockname()[1]}/"
        )
        self._thread = threading.Thread(
            target=self._uvicorn.run, args=([self._socket],), name="web server", daemon=True
        )
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        self._uvicorn.stopping.set_result(None)
        self._thread.join(5)
        self._socket.close()


class _Uvicorn(uvicorn.Server):
    """Sleeps until it is needed. The original wakes ten times a second, to look at a flag."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping: Future[None] = Future()

    async def main_loop(self) -> None:
        await asyncio.wrap_future(self.stopping)


class _Connection(H11Protocol):
    """The original accepts any number of connections, and waits for ever for a first request."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > _MAX_CONNECTIONS:
            transport.abort()
        self.loop.call_later(_FIRST_REQUEST_S, self._drop_if_silent)

    def _drop_if_silent(self) -> None:
        if not self.cycle:
            self.transport.abort()
