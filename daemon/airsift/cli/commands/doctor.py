"""`airsift doctor`."""

import os
from typing import TYPE_CHECKING

import typer

from airsift.cli.options import DEFAULT_CONFIG, INSTALLED_CONFIG, ConfigArgument, JsonOption
from airsift.cli.output import print_json, printable

if TYPE_CHECKING:
    from airsift.doctor.finding import Finding

app = typer.Typer()


@app.command(rich_help_panel="Set up")
def doctor(
    config: ConfigArgument = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """List the dongles, and name the cause and cure of set-up faults. Exits 1 on a fault."""
    from airsift.doctor.examination import examine
    from airsift.doctor.kernel import Kernel
    from airsift.doctor.unit import Unit

    installed = config.resolve() == INSTALLED_CONFIG.resolve()
    unit = Unit.ask() if installed else None
    before_any_config = installed and not unit and not os.path.lexists(config)
    findings = []
    for finding in examine(None if before_any_config else config, Kernel(), unit):
        findings.append(finding)
        if not as_json:
            _print(finding)
    if as_json:
        print_json(findings)
    raise typer.Exit(any(finding.level == "fault" for finding in findings))


def _print(finding: "Finding") -> None:
    level = finding.level.upper() if finding.level == "fault" else finding.level
    first, *rest = f"{finding.subject}: {finding.message}".split("\n")
    if finding.cure:
        rest.append(f"Cure: {finding.cure}")
    print(f"{level:<8} {printable(first)}", flush=True)
    for line in rest:
        print(f"{'':<10} {printable(line)}", flush=True)
