"""One module a command. Each holds a Typer `app`, which `airsift.cli.main` mounts.

A module imports what is slow to load inside its command, so that `--help` answers at once.
"""
