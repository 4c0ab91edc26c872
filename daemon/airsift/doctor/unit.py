"""The installed service: its state, and what its user may do."""

import os
import pwd
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from airsift.doctor.finding import Finding, fault, ok, warning
from airsift.errors import InputError

JOURNAL = "sudo journalctl -u airsift -n 30"
_PROPERTIES = "LoadState,ActiveState,SubState,UnitFileState,Result,NRestarts,User,ReadWritePaths"


@dataclass(frozen=True)
class Unit:
    properties: dict[str, str]
    """See org.freedesktop.systemd1(5)."""

    @classmethod
    def ask(cls) -> "Unit | None":
        """None where airsift is not installed as a service."""
        command = ["systemctl", "show", "airsift", f"--property={_PROPERTIES}"]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        properties = dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)
        return None if properties.get("LoadState", "not-found") == "not-found" else cls(properties)

    @property
    def has_process(self) -> bool:
        """It may take the dongle at any moment."""
        return self.properties["SubState"] not in ("dead", "failed", "auto-restart")

    def grants(self, path: Path) -> bool:
        granted = self.properties.get("ReadWritePaths", "").split()
        return any(path.is_relative_to(each.lstrip("-+")) for each in granted)


def check_unit(unit: Unit) -> Iterator[Finding]:
    state, start = unit.properties, "sudo systemctl enable --now airsift"
    if state["LoadState"] == "masked":
        yield fault("service", "it is masked", f"sudo systemctl unmask airsift; {start}")
    elif state["SubState"] in ("failed", "auto-restart"):
        yield fault("service", f"it has failed ({state['Result']})", f"see why: {JOURNAL}")
    elif state["ActiveState"] == "inactive":
        yield fault("service", "it is stopped", start)
    elif state["UnitFileState"] == "disabled":
        yield warning("service", "it will not start at the next boot", start)
    elif restarts := int(state["NRestarts"]):
        cause = f"it has crashed or hung, and been restarted ({restarts} in all)"
        yield warning("service", cause, f"see why: {JOURNAL}")
    else:
        yield ok("service", f"{state['ActiveState']}, and starts at boot")


@dataclass(frozen=True)
class Account:
    """The user that records."""

    name: str
    entry: pwd.struct_passwd | None = None
    """None for ourselves."""

    @classmethod
    def of(cls, unit: Unit | None) -> "Account":
        if unit is None:
            return cls(os.environ.get("USER") or str(os.geteuid()))
        name = unit.properties.get("User") or "root"
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            raise InputError(
                f"the service's user {name} does not exist. Run: sudo deploy/install.sh"
            ) from None
        return cls(name, None if entry.pw_uid == os.geteuid() else entry)

    @property
    def can_be_tried(self) -> bool:
        return self.entry is None or os.geteuid() == 0

    def is_denied(self, path: Path, access: Literal["r", "w", "x"]) -> bool:
        """The kernel is asked, since mode bits miss ACLs. False where we cannot ask."""
        if self.entry is None:
            return not os.access(path, {"r": os.R_OK, "w": os.W_OK, "x": os.X_OK}[access])
        return self.can_be_tried and bool(
            subprocess.call(
                ["/usr/bin/test", f"-{access}", path],
                user=self.entry.pw_uid,
                group=self.entry.pw_gid,
                extra_groups=os.getgrouplist(self.name, self.entry.pw_gid),
            )
        )
