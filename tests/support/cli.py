"""The real program, as a user runs it."""

import os
import signal
import subprocess
import sys
import time

from airsift.health.status import ask_status

AIRSIFT = [sys.executable, "-m", "airsift"]


def airsift(*arguments, code=0, env=(), **options):
    done = subprocess.run(
        [*AIRSIFT, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | dict(env),
        check=False,
        **options,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Running:
    """`airsift run` in the background, on a config whose storage is `archive` beside it."""

    def __init__(self, config, env=(), program=AIRSIFT):
        self.root = config.parent / "archive"
        self._log = config.parent / "daemon.log"
        with self._log.open("ab") as log:
            command = [*program, "run", config]
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | dict(env))

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        self.process.kill()
        self.process.wait()
        if error_type:
            print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def wait_until(self, condition, timeout_s=60):
        """Returns the first status that meets the condition."""

        def met():
            assert self.process.poll() is None, self.log
            return (
                (status := ask_status(self.root))
                and status.receivers
                and condition(status)
                and status
            )

        return wait_for(met, timeout_s)

    def wait_for_state(self, state, timeout_s=60):
        return self.wait_until(lambda status: status.receivers[0].state == state, timeout_s)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.process.wait(60) == 0, self.log
        assert "Traceback" not in self.log
