"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class IrlError(Exception):
    """A mistake in a user's input. The message names the cause and stands without a traceback."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Say that `name` is not among `choices`, and list them."""
    choices = list(choices)
    closest = get_close_matches(name, choices, n=1)
    guess = f" (did you mean '{closest[0]}'?)" if closest else ""
    return f"unknown {kind} '{name}'{guess}; choose from: {', '.join(choices) or 'none'}"
