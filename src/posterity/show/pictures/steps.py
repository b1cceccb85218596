"""A belief after each of several rows, beside what it was before."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engines import Posterior
from ..estimates import Asked
from .beliefs import Bars, Curves, belief_picture, chances_near

_ZOOM = 5  # Steps share an axis until the belief takes up less than one part in this many.


class Step(NamedTuple):
    """The picture's `prior` is the step before."""

    title: str
    picture: Curves | Bars


def steps(titles: Sequence[str], beliefs: Sequence[tuple[Asked, Posterior]]) -> list[Step]:
    """A step for each title. `beliefs` has the prior first, and then one for each step."""
    pictures = [belief_picture(asked, posterior, None, None) for asked, posterior in beliefs]
    views = iter(_shared([each.view for each in pictures[1:] if isinstance(each, Curves)]))
    found = []
    for i, title in enumerate(titles):
        before, after = pictures[i : i + 2]
        if isinstance(after, Bars):
            after = after._replace(prior=chances_near(beliefs[i][0].marginal, after.values))
        else:
            line = before.main if isinstance(before, Curves) else None
            after = after._replace(prior=line, view=next(views))
        found.append(Step(title, after))
    return found


def _shared(views: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """For each view, one that takes in those of its neighbours that are about as wide."""
    runs: list[list[tuple[float, float]]] = []
    for low, high in views:
        if not runs or _ZOOM * (high - low) < np.ptp(runs[-1]):
            runs.append([])
        runs[-1].append((low, high))
    return [(float(np.min(run)), float(np.max(run))) for run in runs for _ in run]
