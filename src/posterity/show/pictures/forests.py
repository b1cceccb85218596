"""Many quantities at once, each as a point with its intervals."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...graph import Array, Kind
from ..estimates import Asked, tails
from .reading import evenly, is_series, unknown_at

MAX_LABELLED = 60
_MOST_UNSORTED = 20
_MAX_DRAWN = 3_000
_MAX_PANELS = 8
_MAX_SCALES = 4
_WIDEST_AXIS = 40  # In widths of the narrowest interval on it.
_SHORTEST_SERIES = 10


class Forest(NamedTuple):
    """`ends` is shaped (5, row): the outer interval, the central half and the median, in order."""

    name: str  # Of the vector, if it is one.
    along: str  # What its labels are.
    labels: list[str]
    ends: Array
    mass: float
    total: int  # Of which the rows are an even selection, if there are very many.
    is_sorted: bool


class Series(NamedTuple):
    """A vector along time or space, such as a random walk. `ends` is as for a forest."""

    name: str
    x_name: str
    x: Array
    ends: Array
    mass: float


def forests(
    group: Sequence[Asked], mass: float, *, together: bool = False
) -> list[Forest | Series]:
    """A picture for the single numbers of each scale, and for each vector; or all `together`."""
    vectors = [each for each in group if each.expr.axes]
    if len(group) > 1 and (together or len(vectors) >= _MAX_PANELS):
        return [_forest(group, mass)]
    singles = [each for each in group if not each.expr.axes]
    found = [_series(each, mass) or _forest([each], mass) for each in vectors]
    found.sort(key=lambda each: isinstance(each, Series))
    return [*(_forest(each, mass) for each in _by_scale(singles, mass)), *found]


def _by_scale(singles: Sequence[Asked], mass: float) -> list[list[Asked]]:
    """Sets that can share an axis with no interval shrunk to a dot, if a few sets will do."""
    sets: list[list[Asked]] = []
    ends = {id(each): _ends(each, mass)[[0, -1], 0] for each in singles}

    def can_share(group: Sequence[Asked]) -> bool:
        both = np.array([ends[id(each)] for each in group])
        widths = np.ptp(both, axis=1)
        return not np.ptp(both) > _WIDEST_AXIS * widths.min(where=widths > 0, initial=np.inf)

    for each in singles:
        if home := next((one for one in sets if can_share([*one, each])), None):
            home.append(each)
        elif len(sets) == _MAX_SCALES:
            return [list(singles)]
        else:
            sets.append([each])
    return sets


def _ends(asked: Asked, mass: float) -> Array:
    low, high = tails(mass)
    chances = [low, max(low, 0.25), 0.5, min(high, 0.75), high]
    return asked.marginal.quantile(chances).reshape(5, -1)


def _series(asked: Asked, mass: float) -> Series | None:
    variable = unknown_at(asked.expr, asked.joint)
    labels = asked.joint.element_labels(asked.expr)
    if not (variable and is_series(variable)) or len(labels) < _SHORTEST_SERIES:
        return None
    for kind in ("float64", "datetime64"):
        with suppress(ValueError):
            x = np.array(labels, kind)
            order = np.argsort(x)[evenly(len(x), _MAX_DRAWN)]
            along = asked.expr.axes[0].name
            return Series(asked.name, along, x[order], _ends(asked, mass)[:, order], mass)
    return None


def _forest(group: Sequence[Asked], mass: float) -> Forest:
    ends = np.hstack([_ends(each, mass) for each in group])
    first = group[0]
    if len(group) == 1 and first.expr.axes:
        title, labels = first.name, list(first.joint.element_labels(first.expr))
    else:
        title, labels = "", [name for each in group for name in each.names()]
    is_sorted = len(labels) > (_MOST_UNSORTED if title else MAX_LABELLED)
    is_sorted &= not (title and _has_order(first))
    order = np.argsort(-ends[2], kind="stable") if is_sorted else np.arange(len(labels))
    rows = order[evenly(len(labels), _MAX_DRAWN)]
    along = ", ".join(x.name for x in first.expr.axes if title and x.kind is not Kind.ELEMENTS)
    return Forest(
        title, along, [labels[i] for i in rows], ends[:, rows], mass, len(labels), is_sorted
    )


def _has_order(asked: Asked) -> bool:
    variable = unknown_at(asked.expr, asked.joint)
    return asked.expr.axes[0].kind is Kind.ELEMENTS or bool(variable and is_series(variable))
