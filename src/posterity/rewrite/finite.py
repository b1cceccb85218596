"""Sum finite unknowns out of a density, one at a time, and draw them again afterwards."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from .. import graph as g
from ..distributions import Finite, Integers
from ..errors import ModelError
from ..graph import ZERO, Array, Axis, Expr, Kind, Op, Sizes, Values
from ..joint import Joint, Variable

MOST_STATES = 4096  # Of one unknown, or of all its elements together where they interact.
MOST_TERMS = 5_000_000  # Rows × states, in one evaluation of the density.
_CHUNK = 1 << 18


class Elimination(NamedTuple):
    """What is needed to draw a finite unknown, given those summed out after it."""

    node: Expr
    states: Axis
    values: Array  # (state,) if each element is drawn apart; else (state, *the node's axes).
    log_weights: Expr


def sum_out(
    variables: Sequence[Variable], factors: list[Expr], joint: Joint
) -> tuple[list[Expr], list[Elimination], Values]:
    """`factors` are log densities, each to be summed over its axes. So are those returned."""
    data, eliminations = dict(joint.data), []
    listed = {x: _values(x, joint) for x in variables}
    factors = factors + [x.distribution.log_density_anywhere(x.node) for x in variables]
    # Rows go before groups, and groups before single unknowns, so that each sum stays local.
    for variable in sorted(variables, key=lambda x: (not x.node.axes, x.node.axes)):
        node, values = variable.node, listed[variable]
        touched = [factor for factor in factors if node in g.inputs(factor)]
        factors = [factor for factor in factors if node not in g.inputs(factor)]
        local = [_by_element(factor, node) for factor in touched]
        if None in local:
            values = _combinations(variable, values, joint.sizes)
            local = [g.total(factor, *factor.axes) for factor in touched]
        states = Axis(Kind.ELEMENTS, f"~states of {node.detail}", len(values))
        each = g.placeholder(states.name, states, *node.axes[: values.ndim - 1])
        data[each] = np.moveaxis(values, 0, each.axes.index(states))
        (log_weights,) = g.substitute([sum(filter(None, local), ZERO)], {node: each})
        _refuse_if_too_wide(variable, log_weights, joint.sizes)
        eliminations.append(Elimination(node, states, values, log_weights))
        factors.append(g.log_sum_exp(log_weights, states))
    return factors, eliminations, data


def _values(variable: Variable, joint: Joint) -> Array:
    def known(*bounds: Expr) -> bool:
        return all(node in joint.data for node in g.inputs(*bounds))

    match variable.distribution.support():
        case Finite(values, _) if known(values):
            return np.unique(g.evaluate(values, joint.data, joint.sizes))
        case Integers(lower, Expr() as upper) if known(lower, upper):
            lows, highs = g.evaluate_all([lower, upper], joint.data, joint.sizes)
            if highs.max() - lows.min() < MOST_STATES:
                return np.arange(math.ceil(lows.min()), highs.max() + 1, dtype=float)
    raise ModelError(
        variable.span,
        f"`{variable.name}` cannot be summed out: it needs a fixed list of at most "
        f"{MOST_STATES:,} single values",
        "Bound it with `Truncated(..., upper=)`, list its `Candidates`, or make it continuous.",
    )


def _by_element(factor: Expr, node: Expr) -> Expr | None:
    """The factor's totals by element of `node`, or None if a term depends on several elements."""
    if not node.axes:
        return g.total(factor, *factor.axes)
    axis, *more = node.axes
    live = g.dependents([factor], [node])
    # How each value's own element is found: by an index, or by its position.
    routes: dict[Expr, Expr] = {node: g.position(axis)}
    for x in g.ordered([factor], lambda x: x is node or x not in live):
        if x is node or x not in live:
            continue
        route, *others = {routes[arg] for arg in x.args if arg in live}
        if x.op is Op.GATHER and x.detail in route.axes and x.args[1] not in live:
            route = g.gather(route, x.detail, x.args[1])
        elif x.op in (Op.RECUR, Op.SCATTER) and not set(route.axes) & set(x.axes[1:]):
            return None
        if more or others or not set(route.axes) <= set(x.axes):
            return None
        routes[x] = route
    route = routes[factor]
    summed = g.total(factor, *g.without(factor.axes, *route.axes))
    return summed if route is g.position(axis) else g.scatter(summed, axis, route)


def _combinations(variable: Variable, values: Array, sizes: Sizes) -> Array:
    shape = g.shape_of(variable.node.axes, sizes)
    if math.prod(shape) * math.log(len(values)) > math.log(MOST_STATES + 0.5):
        raise ModelError(
            variable.span,
            f"the elements of `{variable.name}` act together, and have more than "
            f"{MOST_STATES:,} combinations of values to sum over",
            "Let each row depend on one of them only, or make them continuous.",
        )
    return np.array(list(product(values, repeat=math.prod(shape)))).reshape(-1, *shape)


def _refuse_if_too_wide(variable: Variable, log_weights: Expr, sizes: Sizes) -> None:
    if (terms := g.widest(g.ordered([log_weights]), sizes)) > MOST_TERMS:
        raise ModelError(
            variable.span,
            f"summing out `{variable.name}` takes {terms:,} terms, and the limit is {MOST_TERMS:,}",
            "Give it fewer candidates, or make it continuous.",
        )


def redraw(
    eliminations: Sequence[Elimination],
    draws: Values,
    data: Values,
    sizes: Sizes,
    rng: np.random.Generator,
) -> dict[Expr, Array]:
    """Add the finite unknowns to draws of the continuous ones, shaped (chain, draw, *axes)."""
    batch = next(iter(draws.values())).shape[:2]
    flat = {node: x.reshape(-1, *x.shape[2:]) for node, x in draws.items()}
    for node, states, values, log_weights in reversed(eliminations):
        drawn = np.empty((math.prod(batch), *g.shape_of(node.axes, sizes)))
        axes = (*(node.axes if values.ndim == 1 else ()), states)
        step = max(_CHUNK // g.widest(g.ordered([log_weights]), sizes), 1)
        for start in range(0, len(drawn), step):
            part = slice(start, start + step)
            known = {**data, **{name: x[part] for name, x in flat.items()}}
            weights = g.spread(g.evaluate(log_weights, known, sizes), log_weights.axes, axes, sizes)
            # The largest of log weight plus Gumbel noise is a draw by those weights.
            noise = rng.gumbel(size=(len(drawn[part]), *g.shape_of(axes, sizes)))
            drawn[part] = values[(weights + noise).argmax(-1)]
        flat[node] = drawn
    return {
        **draws,
        **{x.node: flat[x.node].reshape(*batch, *flat[x.node].shape[1:]) for x in eliminations},
    }
