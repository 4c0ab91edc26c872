"""The `airsift` program."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated

import typer

import airsift
from airsift.cli.loading import loading
from airsift.errors import InputError

# The modules, in the order of `--help`.
_COMMANDS = (
    *("demo", "scan", "check", "doctor"),
    *("run", "status", "reload"),
    *("console", "recordings", "sounds", "mirror"),
    *("score", "sift", "segment", "train", "evaluate", "train_layers"),
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("airsift", version("airsift"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Options that come before any command."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        help=airsift.__doc__,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in _COMMANDS:
        app.add_typer(importlib.import_module(f"airsift.cli.commands.{name}").app)
    return app


def main() -> None:
    # Our matrices are small: a BLAS thread pool would only spin, at twice the CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that is not UTF-8 goes out as it came in
        sys.stdout.reconfigure(errors="surrogateescape")
    try:
        with loading():
            app = build_app()
        app(prog_name="airsift")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:  # while the commands were loading
        sys.exit(130)
    except OSError as error:
        print(f"{error.filename or 'airsift'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # spares the exit a search of every object, which frees nothing that matters
