"""A whole console: its server, and the thread that keeps the archive's caches warm."""

from airsift.archive import index
from airsift.config.web import WebConfig
from airsift.service.worker import Worker
from airsift.web.access import Access
from airsift.web.server import Server
from airsift.web.site import Site

_WARM_INTERVAL_S = 1800


class Console:
    """Serves from when it is made until `close`. Raises OSError if it cannot have its address."""

    def __init__(self, site: Site, config: WebConfig) -> None:
        self.site, self.access = site, Access(config)
        self.server = Server(site, self.access, config.listen)
        self._warmer = Worker("cache warmer", self._warm, _WARM_INTERVAL_S)
        self._warmer.start()

    def close(self) -> None:
        self.site.closing.set()
        self.server.close()
        self._warmer.stop(patience_s=2)
        self.site.close()

    def _warm(self) -> None:
        self.site.summaries.warm(self.site.closing.wait)
        index.warm(self.site.root, self.site.closing.wait)
