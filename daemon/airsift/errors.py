"""Errors that the user can mend."""


class InputError(Exception):
    """Bad input. The message names the cause and the remedy; the command exits 2."""
