"""What waits for the disk. It rides out a short outage, and stays bounded through a long one."""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass

from airsift.archive.spool import Decided

_MAX_BYTES = 32_000_000  # twelve minutes of one station's speech
_OVERHEAD_BYTES = 1000


@dataclass(frozen=True)
class Unheard:
    """The station was not heard from its last entry until `end`. None only ends the recording."""

    station: str
    end: float | None = None
    reason: str = ""


Item = Decided | Unheard


class Backlog:
    """A queue for each station. Any thread may add; one takes."""

    def __init__(self) -> None:
        self._queues: defaultdict[str, deque[Item]] = defaultdict(deque)
        self._bytes = 0
        self._changed = threading.Condition()

    def add(self, item: Item, lost_because: str) -> None:
        """When full, it keeps only the fact that this time was lost."""
        with self._changed:
            queue = self._queues[item.station]
            if self._bytes >= _MAX_BYTES:
                end = item.chunk.end if isinstance(item, Decided) else item.end
                item = Unheard(item.station, end, lost_because)
                # The head of the queue may be on its way to the disk.
                if len(queue) > 1 and getattr(queue[-1], "reason", None) == lost_because:
                    queue[-1] = item if end else queue[-1]
                    return
            queue.append(item)
            self._bytes += _size(item)

    def wait_for_room(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._bytes < _MAX_BYTES // 8, timeout_s)

    def heads(self) -> list[Item]:
        with self._changed:
            return [queue[0] for queue in self._queues.values() if queue]

    def done(self, head: Item) -> None:
        with self._changed:
            self._bytes -= _size(self._queues[head.station].popleft())
            self._changed.notify_all()


def _size(item: Item) -> int:
    return _OVERHEAD_BYTES + (len(item.pcm) if isinstance(item, Decided) else 0)
