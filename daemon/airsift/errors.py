"""Errors, as the user meets them."""


class InputError(Exception):
    """Bad input. The message names the cause and the remedy; the command exits 2."""


def cause_of(error: BaseException) -> str:
    """In a few words, without the number and the path that an OSError's own text holds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
