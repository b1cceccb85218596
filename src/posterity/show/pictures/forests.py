"""Many quantities at once, each as a point with its intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...graph import Array, Kind
from ..estimates import Asked, tails
from .reading import evenly, is_series, unknown_at

MAX_LABELLED = 40
_MAX_DRAWN = 3_000
_MAX_PANELS = 8


class Forest(NamedTuple):
    """`ends` is shaped (5, row): the outer interval, the central half and the median, in order."""

    name: str  # Of the vector, if it is one.
    labels: list[str]
    ends: Array
    mass: float
    total: int  # Of which the rows are an even selection, if there are very many.
    is_sorted: bool


def forests(group: Sequence[Asked], mass: float, *, together: bool = False) -> list[Forest]:
    """One forest for the single numbers and one for each vector, unless they go `together`."""
    vectors = [each for each in group if each.expr.axes]
    if together or len(vectors) >= _MAX_PANELS:
        return [_forest(group, mass)]
    singles = [each for each in group if not each.expr.axes]
    return [_forest(part, mass) for part in [singles, *([each] for each in vectors)] if part]


def _forest(group: Sequence[Asked], mass: float) -> Forest:
    low, high = tails(mass)
    chances = [low, max(low, 0.25), 0.5, min(high, 0.75), high]
    ends = np.hstack([each.marginal.quantile(chances).reshape(5, -1) for each in group])
    first = group[0]
    if len(group) == 1 and first.expr.axes:
        title, labels = first.name, list(first.joint.element_labels(first.expr))
    else:
        title, labels = "", [name for each in group for name in each.names()]
    is_sorted = len(labels) > MAX_LABELLED and not (title and _has_order(first))
    order = np.argsort(-ends[2], kind="stable") if is_sorted else np.arange(len(labels))
    rows = order[evenly(len(labels), _MAX_DRAWN)]
    return Forest(title, [labels[i] for i in rows], ends[:, rows], mass, len(labels), is_sorted)


def _has_order(asked: Asked) -> bool:
    variable = unknown_at(asked.expr, asked.joint)
    return asked.expr.axes[0].kind is Kind.ELEMENTS or bool(variable and is_series(variable))
