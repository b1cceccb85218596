"""What a fit has to say about its model or data, beside the answer."""

from typing import Literal, NamedTuple

Check = Literal[
    "prior_conflict",
    "ruled_out",
    "prior_sensitive",
    "misfit",
    "not_identified",
    "approximation",
    "data",
]


class Finding(NamedTuple):
    """Something to look at: a plain sentence with its figure and what to try."""

    check: Check
    message: str
    value: float | None = None
    line: int | None = None  # Of the model statement concerned.
