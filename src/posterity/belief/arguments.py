"""Checks on the arguments of public calls, so that a slip gets our own message."""

import numbers
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ..errors import ModelError

MAX_SEED = 2**63 - 1


def refusal(name: str, expected: str, value: object, mend: str = "") -> ModelError:
    """The error for an argument that is not what it must be."""
    shown = value.item() if isinstance(value, np.generic) else value
    return ModelError(None, f"`{name}` must be {expected}, not {shown!r:.60}", mend)


def whole(name: str, value: object, least: int, most: int) -> int:
    """A whole number within bounds."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):  # noqa: SIM102
        if least <= int(value) <= most:
            return int(value)
    raise refusal(name, f"a whole number from {least:,} to {most:,}", value)


def chosen_seed(seed: object) -> int:
    """The seed given, or else a new one that is short enough to type."""
    return int.from_bytes(os.urandom(3)) if seed is None else whole("seed", seed, 0, MAX_SEED)


def share(name: str, value: object) -> float:
    """A number strictly between 0 and 1, such as an interval's mass."""
    if isinstance(value, numbers.Real) and 0 < float(value) < 1:
        return float(value)
    raise refusal(name, "a number between 0 and 1", value, "Write 89% as 0.89.")


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """One of a few words."""
    if isinstance(value, str) and value in choices:
        return value
    raise refusal(name, f"one of {', '.join(choices)}", value)


def words(name: str, value: object, example: str) -> str:
    """Text in the notation."""
    if isinstance(value, str):
        return value
    raise refusal(name, "text", value, f'Write it in quotation marks, like "{example}".')


def questions(ask: object) -> list[str]:
    """One expression or several, without repeats."""
    if ask is None:
        return []
    many = ask if isinstance(ask, Iterable) and not isinstance(ask, str) else [ask]
    return list(dict.fromkeys(words("ask", each, "p > 0.5") for each in many))


def named(name: str, value: object, example: str) -> dict[str, Any]:
    """A mapping whose keys are names."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return dict(value)
    raise refusal(name, "a dict with names as its keys", value, f"Write it like {example}.")
