"""Errors that the user can fix. Commands show them without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """The input is wrong or something is missing; the message says what to do."""


class PhotoError(UserError):
    """One photo cannot be used. The others can still be done."""


def suggest(word: object, valid: Iterable[object]) -> str:
    """Name the valid value nearest to a wrong one, and list the choices."""
    choices = [str(choice) for choice in valid]
    nearest = difflib.get_close_matches(str(word).lower(), choices, n=1, cutoff=0.4)
    hint = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{hint}Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."
