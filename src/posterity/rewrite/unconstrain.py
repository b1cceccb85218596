"""Map the real line onto each unknown's support."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from .. import graph as g
from ..distributions.support import Correlations, Increasing, Interval, Simplex, Support
from ..graph import ZERO, Expr
from ..joint import Variable


class Free(NamedTuple):
    """Unknowns as functions of placeholders that may take any real value."""

    nodes: list[Expr]
    values: dict[Expr, Expr]  # By each variable's node.
    log_jacobian: Expr


def unconstrain(variables: Iterable[Variable]) -> Free:
    """For continuous variables, in an order where each follows those that bound it."""
    nodes: list[Expr] = []
    values: dict[Expr, Expr] = {}
    log_jacobian = ZERO
    for variable in variables:
        nodes.append(free_node(variable))
        value, volume = g.substitute(constrain(nodes[-1], variable.distribution.support()), values)
        values[variable.node] = value
        log_jacobian += g.total(volume, *variable.plate)
    return Free(nodes, values, log_jacobian)


def free_node(variable: Variable) -> Expr:
    return g.placeholder(f"free {variable.node.detail}", *variable.node.axes)


def constrain(z: Expr, support: Support) -> tuple[Expr, Expr]:
    """The value within the support, and the log Jacobian of each draw."""
    match support:
        case Interval(lower, upper):
            return _within(z, lower, upper)
        case Increasing(axis, within):
            first = g.equal(g.position(axis), 0)
            value, volume = _within(g.cumsum(g.where(first, z, g.exp(z)), axis), *within)
            return value, g.total(volume + g.where(first, 0, z), axis)
        case Simplex(axis):
            # Softmax ignores the mean of z, which therefore gets a normal density of its own.
            log_shares = z - g.log_sum_exp(z, axis)
            spare = -0.5 * g.square(g.total(z, axis)) / axis.size
            spare += 0.5 * math.log(axis.size) - g.LOG_ROOT_TWO_PI
            return g.exp(log_shares), g.total(log_shares, axis) + spare
        case Correlations(axis, size):
            return _correlations(z, axis, size)
    raise TypeError(f"{support} is not continuous")


def _within(z: Expr, lower: Expr | None, upper: Expr | None) -> tuple[Expr, Expr]:
    if lower is not None and upper is not None:
        width = upper - lower
        return lower + width * g.logistic(z), g.log(width) - g.softplus(z) - g.softplus(-z)
    if lower is not None:
        return lower + g.exp(z), z
    if upper is not None:
        return upper - g.exp(-z), -z
    return z, ZERO


def _correlations(z: Expr, axis: g.Axis, size: int) -> tuple[Expr, Expr]:
    """By partial correlations (Lewandowski, Kurowicka and Joe, 2009)."""
    root, entries, volume = [[g.ONE]], list[Expr](), ZERO
    for i in range(1, size):
        row, left = [], g.ONE
        for j in range(i):
            x = g.pick(z, axis, len(entries) + j)
            log_rest = math.log(4) - g.softplus(2 * x) - g.softplus(-2 * x)  # log(1 - tanh² x)
            row.append(g.tanh(x) * left)
            left *= g.exp(0.5 * log_rest)
            volume += 0.5 * (size - j) * log_rest
        entries += [sum(map(Expr.__mul__, root[j], row), ZERO) for j in range(i)]
        root.append([*row, left])
    return g.stack(entries, axis), volume
