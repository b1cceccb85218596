"""What values an expression can take, given the supports of the variables in it.

Interval arithmetic proves cheaply that a value stays in range. It cannot prove the opposite, since
it forgets that `w` and `1 - w` move together, so a refusal rests on a `probe` that strays.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..distributions import Correlations, Counts, Finite, Increasing, Integers, Interval, Simplex
from ..graph import Array, Expr, Op, apply, evaluate, inputs, ordered, spread, union
from .joint import Variable
from .scope import Scope

Range = tuple[float, float]

_ANY = (-math.inf, math.inf)
_MOST_PROBES, _FEWEST_PROBES, _CELLS_PROBED = 128, 4, 2_000_000
_RISING = (Op.EXPM1, Op.LOG, Op.LOG1P, Op.SQRT, Op.EXP, Op.SOFTPLUS, Op.FLOOR, Op.DETACH)
_BOUNDED = {
    **dict.fromkeys([Op.LOGISTIC, Op.NORMAL_CDF, Op.LESS, Op.AT_MOST, Op.EQUAL], (0.0, 1.0)),
    **dict.fromkeys([Op.SIN, Op.COS, Op.TANH], (-1.0, 1.0)),
}
_CHOOSING = (Op.GATHER, Op.PICK, Op.LARGEST)
_KEEPING_WHOLE = (
    Op.ADD,
    Op.NEG,
    Op.MUL,
    Op.SQUARE,
    Op.ABS,
    Op.MINIMUM,
    Op.MAXIMUM,
    Op.STACK,
    Op.SUM,
)


def hull(scope: Scope, root: Expr) -> Range:
    """Bounds that an expression never leaves."""
    variables = {variable.node: variable for variable in scope.variables}
    known: dict[Expr, Range] = {}
    for node in ordered([root], lambda node: node.op in _BOUNDED):
        if node in variables:
            known[node] = support_hull(scope, variables[node])
        elif node in scope.data:
            known[node] = float(scope.data[node].min()), float(scope.data[node].max())
        elif node.op in _BOUNDED:
            known[node] = _BOUNDED[node.op]
        else:
            low, high = _combined(node, [known[arg] for arg in node.args])
            known[node] = (low, high) if low <= high else _ANY
    return known[root]


def support_hull(scope: Scope, variable: Variable) -> Range:
    match variable.distribution.support():
        case (
            Interval(lower, upper) | Integers(lower, upper) | Increasing(_, Interval(lower, upper))
        ):
            return (
                -math.inf if lower is None else hull(scope, lower)[0],
                math.inf if upper is None else hull(scope, upper)[1],
            )
        case Finite(values):
            return hull(scope, values)
        case Counts(_, total):
            return 0, hull(scope, total)[1]
        case Simplex():
            return 0, 1
    return -1, 1


def _combined(node: Expr, args: list[Range]) -> Range:
    op = node.op
    if op is Op.CONSTANT:
        return node.detail, node.detail
    if not args:
        return _ANY
    low, high = args[0]
    if op in _RISING:
        ends = (float(evaluate(apply(op, end), {}, {})) for end in args[0])
        return next(ends), next(ends)
    if op in _CHOOSING:
        return args[0]
    if op in (Op.WHERE, Op.STACK):
        options = args[op is Op.WHERE :]
        return min(each[0] for each in options), max(each[1] for each in options)
    match op:
        case Op.NEG:
            return -high, -low
        case Op.ADD:
            return low + args[1][0], high + args[1][1]
        case Op.MINIMUM:
            return min(low, args[1][0]), min(high, args[1][1])
        case Op.MAXIMUM:
            return max(low, args[1][0]), max(high, args[1][1])
        case Op.MUL:
            corners = [a * b if a and b else 0 for a in args[0] for b in args[1]]
            return min(corners), max(corners)
    never_negative = all(each[0] >= 0 for each in args)
    if op in (Op.SQUARE, Op.ABS) or never_negative or (op is Op.POWER and low >= 0):
        return (0, math.inf) if op not in (Op.LGAMMA, Op.DIGAMMA, Op.LOG_NORMAL_CDF) else _ANY
    return _ANY


def is_whole(scope: Scope, root: Expr) -> bool:
    """Whether an expression is sure to be a whole number."""
    supports = {variable.node: variable.distribution.support() for variable in scope.variables}
    whole: dict[Expr, bool] = {}
    for node in ordered([root]):
        if isinstance(support := supports.get(node), Finite):
            whole[node] = is_whole(scope, support.values)
        elif support is not None:
            whole[node] = isinstance(support, Integers | Counts)
        elif node in scope.data or node.op is Op.CONSTANT:
            whole[node] = not np.any(scope.data.get(node, node.detail) % 1)
        elif node.op in _CHOOSING:
            whole[node] = whole[node.args[0]]
        elif node.op in (Op.WHERE, *_KEEPING_WHOLE):
            whole[node] = all(whole[arg] for arg in node.args[node.op is Op.WHERE :])
        else:
            whole[node] = node.op in (Op.LESS, Op.AT_MOST, Op.EQUAL, Op.FLOOR, Op.POSITION)
    return whole[root]


def probe(scope: Scope, root: Expr) -> Iterator[Array]:
    """An expression's values, a few at a time, at points all over its unknowns' supports."""
    needed = set(inputs(root))
    for variable in reversed(scope.variables):
        if variable.node in needed and variable.node not in scope.data:
            needed.update(inputs(*_bounds(variable)))
    cells = max(math.prod(scope.shape(node.axes)) for node in ordered([root]))
    count = min(max(_CELLS_PROBED // max(cells, 1), 1), _MOST_PROBES)
    rng = np.random.default_rng(0)
    for _ in range(-(-_FEWEST_PROBES // count)):
        values = dict(scope.data)
        for variable in scope.variables:
            if variable.node in needed and variable.node not in scope.data:
                values[variable.node] = _points(scope, variable, values, count, rng)
        yield evaluate(root, values, scope.sizes)


def _bounds(variable: Variable) -> list[Expr]:
    support = variable.distribution.support()
    parts = support.within if isinstance(support, Increasing) else support
    return [part for part in parts if isinstance(part, Expr)]


def _points(
    scope: Scope,
    variable: Variable,
    values: dict[Expr, Array],
    count: int,
    rng: np.random.Generator,
) -> Array:
    axes = variable.node.axes
    shape = (count, *scope.shape(axes))

    def at(bound: Expr) -> Array:
        return spread(evaluate(bound, values, scope.sizes), bound.axes, axes, scope.sizes)

    def between(lower: Expr | None, upper: Expr | None) -> Array:
        reach = 10 ** rng.uniform(-3, 6, shape)
        if lower is not None and upper is not None:
            return np.asarray(at(lower) + at(upper - lower) * rng.beta(0.2, 0.2, shape))
        if lower is not None:
            return np.asarray(at(lower) + reach)
        return np.asarray(
            reach * rng.choice([-1, 1], shape) if upper is None else at(upper) - reach
        )

    match variable.distribution.support():
        case Interval(lower, upper):
            return between(lower, upper)
        case Integers(lower, upper):
            return np.round(between(lower, upper))
        case Increasing(axis, Interval(lower, upper)):
            return np.sort(between(lower, upper), 1 + axes.index(axis))
        case Finite(listed, axis):
            wider = union(axes, [axis])
            options = spread(evaluate(listed, values, scope.sizes), listed.axes, wider, scope.sizes)
            options = np.moveaxis(options, wider.index(axis) - len(wider), -1)
            chosen = rng.integers(axis.size, size=(*shape, 1))
            options = np.broadcast_to(options, (*shape, axis.size))
            return np.take_along_axis(options, chosen, -1)[..., 0]
        case Simplex(axis):
            weights = rng.gamma(0.3, size=shape) + 1e-9
            return np.asarray(weights / weights.sum(1 + axes.index(axis), keepdims=True))
        case Correlations():
            return rng.uniform(-1, 1, shape)
    return np.zeros(shape)
