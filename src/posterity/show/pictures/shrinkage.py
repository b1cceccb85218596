"""Each group's effect from its own rows alone, and after pooling with the other groups."""

from typing import NamedTuple

import numpy as np

from ...engines import Posterior
from ...errors import ModelError
from ...graph import Array, Kind, Op, evaluate, gradient, inputs, ordered, spread
from ...joint import Joint, is_discrete
from ..estimates import Asked, tails
from .reading import bounds, evenly, is_series, summed_log_likelihood

_MAX_GROUPS = 150
_HALVINGS = 24
_REACH = 6  # Times the range of the pooled effects.


class Shrinkage(NamedTuple):
    """Groups run from the least informed by the data to the most."""

    name: str
    groups: str
    labels: list[str]
    alone: Array  # Infinite where a group's rows are all one way, and NaN where it has none.
    pooled: Array
    interval: Array
    centre: float
    mass: float
    total: int


def is_pooled(asked: Asked, joint: Joint) -> bool:
    """Whether this has a value for each group, with a learnt prior and rows of its own."""
    expr = asked.expr
    if len(expr.axes) != 1 or expr.axes[0].kind is Kind.ELEMENTS:
        return False
    unknowns = {each.node: each for each in joint.unknowns}
    variable = unknowns.get(inputs(expr)[0]) if expr in joint.reported.values() else None
    if variable is None or is_discrete(variable) or is_series(variable):
        return False
    users = [node for node in ordered([summed_log_likelihood(joint)]) if expr in node.args]
    is_shared = sum(node.op is Op.GATHER for node in users) > 1  # As in `skill[a] - skill[b]`.
    is_learnt = not unknowns.keys().isdisjoint(inputs(*variable.distribution.expressions()))
    return is_learnt and bool(users) and not is_shared


def shrinkage(asked: Asked, posterior: Posterior, mass: float) -> Shrinkage:
    """`alone` has the greatest likelihood, with all other unknowns at their posterior means."""
    joint, expr = posterior.joint, asked.expr
    if not is_pooled(asked, joint):
        raise ModelError(
            None,
            f"`{asked.name}` is not a pooled effect of groups that have rows of their own",
            "Shrinkage needs a line like `a[group] ~ Normal(a_bar, tau)`, and data.",
        )
    typical = {}
    for each in joint.unknowns:
        marginal = posterior.marginal(each.node)
        typical[each.node] = marginal.mode() if is_discrete(each) else marginal.mean()
    (slope,) = gradient(summed_log_likelihood(joint), [expr])

    def score(values: Array) -> Array:
        found = evaluate(slope, {**joint.data, **typical, expr: values}, joint.sizes)
        return spread(found, slope.axes, expr.axes, joint.sizes)

    pooled, interval = asked.marginal.mean(), asked.marginal.quantile(tails(mass))
    width, centre = interval.max() - interval.min(), float(pooled.mean())
    least, most = bounds(expr, joint)
    start = max(interval.min() - _REACH * width, least + 1e-9 * width)
    end = min(interval.max() + _REACH * width, most - 1e-9 * width)
    low, high = np.full(len(pooled), start), np.full(len(pooled), end)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        rising = score(middle)
        # Far out, a slope can round to zero or overflow: the peak is then taken to lie beyond.
        is_below = np.where(np.abs(rising) > 0, rising > 0, middle > pooled)
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    alone = np.where(low == start, -np.inf, np.where(high == end, np.inf, (low + high) / 2))
    alone = np.clip(alone, least, most)
    step = 1e-4 * width
    information = score(np.full_like(pooled, centre)) - score(np.full_like(pooled, centre + step))
    alone[(information == 0) & (score(pooled) == 0)] = np.nan
    scale = np.abs(information).max() or 1.0
    order = np.lexsort([alone, np.round(information / scale, 6)])[evenly(len(pooled), _MAX_GROUPS)]
    labels = joint.element_labels(expr)
    return Shrinkage(
        asked.name,
        "row" if expr.axes[0].kind is Kind.ROWS else expr.axes[0].name,
        [labels[i] for i in order],
        alone[order],
        pooled[order],
        interval[:, order],
        centre,
        mass,
        len(pooled),
    )
