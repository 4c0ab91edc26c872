"""The ways out: the console's port and password, and the user's own commands."""

import errno
import os
import re
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path

from airsift.config.schema import Config
from airsift.config.web import PASSWORD_VARIABLE
from airsift.doctor.finding import Finding, fault, ok
from airsift.doctor.kernel import Kernel, read_text
from airsift.doctor.unit import Account, Unit
from airsift.errors import InputError

_SECRETS = "etc/airsift/secrets.env"
_OTHER_PORT = "choose another under web.listen"


def check_port(
    config: Config, kernel: Kernel, unit: Unit | None, *, running: bool
) -> Iterator[Finding]:
    if config.web is None:
        return
    host, port = config.web.listen
    first_open = kernel.read("proc/sys/net/ipv4/ip_unprivileged_port_start")
    if unit and first_open and 0 < port < int(first_open[0]):
        yield fault("console", f"the service may use no port below {first_open[0]}", _OTHER_PORT)
        return
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as trial:  # it never listens, so it keeps no one from the port
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind(address)
    except OSError as error:
        holders = kernel.listeners(port)
        if error.errno != errno.EADDRINUSE:
            cure = "set web.listen to an address of this machine, such as 127.0.0.1:8750"
            yield fault("console", f"cannot listen at {host}:{port}: {error.strerror}", cure)
        elif running and all(holder.is_airsift for holder in holders):
            yield ok("console", f"at {host}:{port}")
        else:
            holder = holders[0] if holders else "another program"
            yield fault("console", f"{holder} has port {port}", f"stop it, or {_OTHER_PORT}")
    else:
        yield ok("console", f"port {port} is free")


def check_password(
    config: Config, kernel: Kernel, account: Account, unit: Unit | None
) -> Iterator[Finding]:
    if (web := config.web) is None:
        return
    if file := web.password_file:
        if not account.can_be_tried:
            return
        if os.access(file, os.F_OK) and account.is_denied(file, "r"):
            grant = f"sudo chgrp {account.name} {file}; sudo chmod 640 {file}"
            yield fault("console", f"the user {account.name} may not read {file}", grant)
            return
    elif unit and _may_set_password(kernel.root / _SECRETS):
        return
    try:
        web.password()
    except InputError as error:
        cure = f"set {PASSWORD_VARIABLE} in /{_SECRETS}, and restart" if unit and not file else None
        yield fault("console", str(error), cure)


def _may_set_password(secrets: Path) -> bool:
    """The service's environment is not ours, and only root can see what it holds."""
    assignment = re.compile(rf"^\s*{PASSWORD_VARIABLE}\s*=[ \t'\"]*[^\s'\"]", re.MULTILINE)
    return not os.access(secrets, os.R_OK) or bool(assignment.search(read_text(secrets)))


def check_commands(config: Config, account: Account, unit: Unit | None) -> Iterator[Finding]:
    commands = {f"receiver {name}": r.recovery_command for name, r in config.receivers.items()}
    commands["hook"] = config.hook.command if config.hook else None
    for subject, command in commands.items():
        if not command:
            continue
        program = Path(shutil.which(command[0]) or command[0])
        if unit and program.name in ("sudo", "doas", "pkexec", "su"):
            cure = f"leave it out, and grant the user {account.name} what the command needs"
            yield fault(subject, f"{program.name} cannot work in the service's sandbox", cure)
        elif not shutil.which(program, mode=0) and account.can_be_tried:
            yield fault(
                subject, f"there is no program {program}", "install it, or correct its path"
            )
        elif account.is_denied(program, "x"):
            cure = "put it in /usr/local/bin, with mode 755"
            yield fault(subject, f"the user {account.name} may not run {program}", cure)
