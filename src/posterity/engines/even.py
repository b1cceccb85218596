"""The textbook's grid: evenly spaced points, ends included, each weighed by its density."""

import math

import numpy as np

from ..distributions import Interval
from ..findings import Finding
from ..graph import Array
from ..joint import Joint, Variable, is_discrete
from .enumeration import Enumerated
from .question import elements, fixed_bounds
from .states import MAX_STATES, States
from .target import Unsuited

MAX_EVEN_UNKNOWNS = 4
_REACH = 5  # Posterior standard deviations, on a side where an unknown has no bound.


class Even(Enumerated):
    """`points` values for each continuous unknown."""

    method = "grid"

    def __init__(self, joint: Joint, points: int) -> None:
        continuous = [each for each in joint.unknowns if not is_discrete(each)]
        count = elements([each.node for each in continuous], joint)
        if not 0 < count <= MAX_EVEN_UNKNOWNS:
            raise Unsuited(
                f"an even grid takes one to four continuous unknowns, and this model has {count:,}"
            )
        if points**count > MAX_STATES:
            raise Unsuited(
                f"{points:,} points for each unknown make {points**count:,} in all, "
                f"which is more than the limit of {MAX_STATES:,}"
            )
        states, log_volume = States(joint).add_finite(filter(is_discrete, joint.unknowns)), 0.0
        for each, (low, high) in zip(continuous, _ranges(continuous, joint), strict=True):
            states.add(each, np.linspace(low, high, points, axis=-1))
            log_volume += np.log((high - low) / (points - 1)).sum()
        super().__init__(states, log_volume)
        self.findings = tuple(filter(None, map(self._too_coarse, continuous)))

    def _too_coarse(self, variable: Variable) -> Finding | None:
        columns = self.states.values[variable.node].reshape(len(self.weights), -1).T
        most = max(np.bincount(np.unique_inverse(x)[1], self.weights).max() for x in columns)
        if most < 0.75:
            return None
        message = (
            f"One grid point holds {math.floor(100 * most)}% of the weight for `{variable.name}`, "
            "so its spread is not resolved. Use more points, or leave out `points`."
        )
        return Finding("approximation", message, float(most), variable.span.line)


def _ranges(variables: list[Variable], joint: Joint) -> list[tuple[Array, Array]]:
    """Each unknown's fixed bounds, or else a range about the posterior's mode."""
    for each in variables:
        if not isinstance(each.distribution.support(), Interval):
            raise Unsuited(f"the elements of `{each.name}` constrain each other")
    bounds = [fixed_bounds(each, joint) for each in variables]
    if np.isfinite(np.concatenate([x.ravel() for pair in bounds for x in pair])).all():
        return bounds
    from .grid import Grid
    from .quap import Quadratic

    ranges = []
    try:
        values, weights = Grid(joint).verified().points()
    except Unsuited:
        values = Quadratic(joint).draw((4000,), np.random.default_rng(0))
        weights = np.ones(4000)
    for each, (low, high) in zip(variables, bounds, strict=True):
        mean = np.average(values[each.node], 0, weights)
        reach = _REACH * np.sqrt(np.average((values[each.node] - mean) ** 2, 0, weights))
        if np.isfinite([low, high]).all():
            ranges.append((low, high))
        else:
            ranges.append((np.maximum(low, mean - reach), np.minimum(high, mean + reach)))
    return ranges
