"""The search for clips that repeat. It takes minutes, so it runs in a process of its own.

The child reads a selection as JSON, and writes each `Progress` as a line.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from airsift.archive.index import Selection
from airsift.errors import InputError

_Request = tuple[list[str], float, float]


class Progress(msgspec.Struct, frozen=True):
    running: bool = True
    done: float = 0.0
    suggestions: list[dict[str, Any]] = []
    problem: str | None = None


class Search:
    def __init__(self, root: Path, stations: list[str], start: float, end: float) -> None:
        self.progress = Progress()
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,  # Ctrl-C is for its parent to handle
        )
        request = msgspec.json.encode((stations, start, end))
        threading.Thread(target=self._follow, args=[request], name="search", daemon=True).start()

    def stop(self) -> None:
        self._child.kill()

    def _follow(self, request: bytes) -> None:
        with suppress(OSError, msgspec.DecodeError), self._child as child:
            assert child.stdin
            assert child.stdout
            with child.stdin:
                child.stdin.write(request)
            for line in child.stdout:
                self.progress = msgspec.json.decode(line, type=Progress)
        if self.progress.running:
            self.progress = Progress(False, problem="the search was stopped before its end")


def _main(root: Path) -> None:
    os.nice(15)
    Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, spare the daemon

    from airsift.sounds.suggest import suggest

    def report(progress: Progress) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(progress) + b"\n")
        sys.stdout.flush()  # fails, and so ends us, once the parent is gone

    selection = Selection(*msgspec.json.decode(sys.stdin.buffer.read(), type=_Request))
    try:
        found = suggest(root, selection, lambda share: report(Progress(done=share)))
    except (InputError, OSError) as error:
        report(Progress(False, problem=str(error)))
    else:
        report(Progress(False, 1.0, msgspec.to_builtins(found)))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
