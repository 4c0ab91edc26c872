"""`airsift scan`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.cli.output import print_json, print_table, progress_bar
from airsift.errors import InputError

if TYPE_CHECKING:
    from airsift.scan.found import Found, Scan
    from airsift.scan.request import Request

app = typer.Typer()


@app.command(rich_help_panel="Set up")
def scan(
    source: Annotated[
        str, typer.Option(help="rtlsdr, rtl_tcp://host:1234, an IQ file, or - for standard input.")
    ] = "rtlsdr",
    band: Annotated[
        str | None, typer.Option(help="In MHz: 87.5-108 (the default), 76-95, 65.8-74 or any part.")
    ] = None,
    center: Annotated[str | None, typer.Option(help="A capture's centre, such as 100M.")] = None,
    sample_rate: Annotated[str | None, typer.Option(help="A capture's rate, such as 2.4M.")] = None,
    sample_format: Annotated[
        str | None, typer.Option("--format", help="A capture's format: cu8, cs8, cs16 or cf32.")
    ] = None,
    serial: Annotated[str | None, typer.Option(help="Which dongle sweeps.")] = None,
    gain: Annotated[str | None, typer.Option(help="In dB. By default it sets itself.")] = None,
    bias_tee: Annotated[bool, typer.Option("--bias-tee", help="Power an amplifier.")] = False,
    deemphasis: Annotated[str | None, typer.Option(help="50 us or 75 us, for the config.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The config to write. By default, airsift.yaml."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, and write a config only with --output.")
    ] = False,
) -> None:
    """Find the stations on the air or in a capture, and write a config for them."""
    from airsift.scan.ready_config import check_target, free_path
    from airsift.scan.request import Request

    if output:
        check_target(output)
    of_capture = {"center": center, "sample_rate": sample_rate, "format": sample_format}
    of_tuner = {"serial": serial, "gain": gain, "bias_tee": bias_tee}
    request = Request({"source": source, **of_capture, **of_tuner}, band, deemphasis)
    found = _run(request)
    if as_json:
        print_json([_fields(station) for station in found.stations])
    else:
        _print(found)
    if output:
        _write(request, found, output, to_stderr=as_json)
    elif found.stations and not as_json:
        try:
            _write(request, found, free_path(), to_stderr=False)
        except (InputError, OSError) as error:  # nobody asked for it, and the scan has succeeded
            print(f"No config was written: {error}", file=sys.stderr)


def _run(request: "Request") -> "Scan":
    from airsift.sources.source import SourceError

    with progress_bar("Scanning") as progress:
        try:
            return request.run(progress)
        except SourceError as error:
            raise InputError(f"cannot scan: {error}") from None


def _fields(station: "Found") -> dict[str, object]:
    fields = dict(vars(station))
    rds = fields.pop("rds")
    return fields | {"pi": rds and f"{rds.pi:04X}", "name": rds and rds.name}


def _print(found: "Scan") -> None:
    from airsift.config.quantities import megahertz
    from airsift.scan.picture import draw

    print(draw(found, shutil.get_terminal_size().columns), end="\n\n")
    if not found.stations:
        print("No station was found. Check the antenna, and the band or the centre.")
        return
    print_table(
        ["Frequency", "SNR", "Sound", "PI", "Name"],
        (
            [
                megahertz(s.frequency_hz),
                f"{s.snr_db:.0f} dB",
                "stereo" if s.stereo else "mono",
                *([f"{s.rds.pi:04X}", s.rds.name or ""] if s.rds else ["", ""]),
            ]
            for s in found.stations
        ),
    )
    print()
    if found.ppm is not None:
        error = f"off by about {ppm:+} ppm" if (ppm := round(found.ppm)) else "right to 1 ppm"
        print(f"The receiver's crystal is {error}.")


def _write(request: "Request", found: "Scan", path: Path, *, to_stderr: bool) -> None:
    from airsift.scan.ready_config import check_target

    text, chosen = request.config(found)
    if not chosen:
        raise InputError(f"there is no station within reach to put in {path}. Tune elsewhere")
    check_target(path)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    print(
        f"Wrote {path}, with {len(chosen)} of {len(found.stations)} stations. "
        f"To record them: airsift run {shlex.quote(str(path))}",
        file=sys.stderr if to_stderr else sys.stdout,
    )
