"""The NumPy evaluator: the slow, obvious twin of the compiled code.

An array's last dimensions are its expression's axes, in order. Any dimensions before those
(draws, grid points) broadcast as usual.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import factor_values
from .axis import Axes, Sizes, shape_of, size_of, union, without
from .expr import Expr, ordered
from .op import Op

Array = NDArray[Any]
Values = Mapping[Expr, Array]


def evaluate(root: Expr, values: Values, sizes: Sizes) -> Array:
    """The value of one expression. `values` may hold any nodes, not only placeholders."""
    return evaluate_all([root], values, sizes)[0]


def evaluate_all(roots: Sequence[Expr], values: Values, sizes: Sizes) -> list[Array]:
    """The values of several expressions, with common parts computed once."""
    nodes = ordered(roots, values.__contains__)
    uses = Counter([*roots, *(arg for node in nodes if node not in values for arg in node.args)])
    known: dict[Expr, Array] = {}
    with np.errstate(all="ignore"):
        for node in nodes:
            if node in values:
                known[node] = np.asarray(values[node], dtype=float)
                continue
            known[node] = _compute(node, [known[arg] for arg in node.args], sizes)
            for arg in node.args:
                uses[arg] -= 1
                if not uses[arg]:
                    del known[arg]
    return [np.asarray(known[root]) for root in roots]


def align(array: Array, axes: Axes, wider: Axes) -> Array:
    """Give an array on `axes` a dimension of one for each further axis of `wider`."""
    if axes == wider or not array.ndim:
        return array
    return array[(..., *(slice(None) if axis in axes else None for axis in wider))]


def spread(array: Array, axes: Axes, wider: Axes, sizes: Sizes) -> Array:
    """A read-only view of an array on `axes`, repeated along the further axes of `wider`."""
    batch = array.shape[: array.ndim - len(axes)]
    return np.broadcast_to(align(array, axes, wider), batch + shape_of(wider, sizes))


def _special(name: str) -> Callable[..., Array]:
    def function(*args: Array) -> Array:
        import scipy.special

        result: Array = getattr(scipy.special, name)(*args)
        return result

    return function


def _lgamma(x: Array) -> Array:
    """Counts and a few constants, which are most uses, do without SciPy's slow import."""
    if x.size <= 64 and (x > 0).all() and (x < 1e300).all():
        return np.reshape([math.lgamma(value) for value in x.flat], x.shape)
    if x.size and x.min() >= 1 and x.max() <= 4096 and (x == (whole := x.astype(int))).all():
        table: Array = np.array([math.lgamma(k) for k in range(1, whole.max() + 1)])[whole - 1]
        return table
    return _special("gammaln")(x)


def _logistic(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    result: Array = np.where(x < 0, small, 1) / (1 + small)
    return result


_ELEMENTWISE: dict[Op, Callable[..., Any]] = {
    Op.ADD: np.add,
    Op.MUL: np.multiply,
    Op.DIV: np.divide,
    Op.NEG: np.negative,
    Op.SQUARE: np.square,
    Op.POWER: np.power,
    Op.SQRT: np.sqrt,
    Op.ABS: np.abs,
    Op.FLOOR: np.floor,
    Op.MINIMUM: np.minimum,
    Op.MAXIMUM: np.maximum,
    Op.LESS: lambda a, b: (a < b).astype(float),
    Op.AT_MOST: lambda a, b: (a <= b).astype(float),
    Op.EQUAL: lambda a, b: (a == b).astype(float),
    Op.WHERE: np.where,
    Op.EXP: np.exp,
    Op.EXPM1: np.expm1,
    Op.LOG: np.log,
    Op.LOG1P: np.log1p,
    Op.LOGISTIC: _logistic,
    Op.SOFTPLUS: lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    Op.SIN: np.sin,
    Op.COS: np.cos,
    Op.TANH: np.tanh,
    Op.LGAMMA: _lgamma,
    Op.DIGAMMA: _special("digamma"),
    Op.TRIGAMMA: lambda x: _special("polygamma")(1, x),
    Op.NORMAL_CDF: _special("ndtr"),
    Op.LOG_NORMAL_CDF: _special("log_ndtr"),
    Op.DETACH: lambda x: x,
}


def _compute(node: Expr, args: list[Array], sizes: Sizes) -> Any:
    if node.op in _ELEMENTWISE:
        aligned = (align(a, arg.axes, node.axes) for a, arg in zip(args, node.args, strict=True))
        return _ELEMENTWISE[node.op](*aligned)
    axis = node.detail
    match node.op:
        case Op.CONSTANT:
            return np.float64(node.detail)
        case Op.POSITION:
            return np.arange(size_of(axis, sizes), dtype=float)
        case Op.LENGTH:
            return np.float64(sizes[axis])
        case Op.SUM:
            return args[0].sum(_dimension(node.args[0], axis))
        case Op.LOG_PRODUCT:
            return np.log(args[0]).sum(_dimension(node.args[0], axis))
        case Op.LARGEST:
            return args[0].max(_dimension(node.args[0], axis), initial=-np.inf)
        case Op.PICK:
            return args[0].take(axis[1], _dimension(node.args[0], axis[0]))
        case Op.DOT:
            return _dot(node, *args)
        case Op.GATHER:
            return _gather(node, *args)
        case Op.SCATTER:
            return _scatter(node, args[0], args[1], sizes)
        case Op.STACK:
            rest = without(node.axes, axis)
            parts = (spread(a, x.axes, rest, sizes) for a, x in zip(args, node.args, strict=True))
            return np.stack(np.broadcast_arrays(*parts), _dimension(node, axis))
        case Op.RECUR:
            factor, term = (
                spread(a, x.axes, node.axes, sizes) for a, x in zip(args, node.args, strict=True)
            )
            direction = (..., slice(None, None, -1 if axis[1] else 1))
            return _recur(factor[direction], term[direction])[direction]
        case Op.CONTINUED:
            pairs = zip(args, node.args, strict=True)
            return factor_values.continued(*(spread(a, x.axes, node.axes, sizes) for a, x in pairs))
        case Op.CHOLESKY:
            return factor_values.cholesky(*args)
        case Op.CHOLESKY_ADJOINT:
            return factor_values.cholesky_adjoint(*args)
        case Op.SOLVE:
            vector = spread(args[1], node.args[1].axes, node.axes, sizes)
            return factor_values.solve(args[0], vector, *axis[1:])
    raise KeyError(f"no value was given for {node}")


def _dimension(node: Expr, axis: Any) -> int:
    return node.axes.index(axis) - len(node.axes)


def _dot(node: Expr, a: Array, b: Array) -> Any:
    left, right = (arg.axes for arg in node.args)
    if len(left) < len(right):
        a, b, left, right = b, a, right, left
    if a.ndim == len(left) == 2 and len(right) == 1:
        return b @ (a if left[0] == node.detail else a.T)
    labels = union(left, right).index
    operands: list[Any] = [a, [..., *map(labels, left)], b, [..., *map(labels, right)]]
    return np.asarray(np.einsum(*operands, [..., *map(labels, node.axes)]))


def _gather(node: Expr, table: Array, index: Array) -> Array:
    table_axes, index_axes = (arg.axes for arg in node.args)
    whole = index.astype(np.intp)
    if index.ndim == len(index_axes):
        return table.take(whole, -len(table_axes))
    # An index that is itself simulated differs from draw to draw.
    own = table.shape[-len(table_axes) :]
    batch = np.broadcast_shapes(
        table.shape[: -len(table_axes)], index.shape[: index.ndim - len(index_axes)]
    )
    tables = np.broadcast_to(table, batch + own).reshape(-1, *own)
    draw = np.arange(len(tables)).reshape(batch + (1,) * len(index_axes))
    result: Array = tables[draw, whole]
    return result


def _scatter(node: Expr, x: Array, index: Array, sizes: Sizes) -> Array:
    summed = node.args[1].axes
    rest = node.axes[1:]
    x = spread(x, node.args[0].axes, summed + rest, sizes)
    batch = x.shape[: x.ndim - len(summed) - len(rest)]
    bins = size_of(node.detail, sizes)
    whole = index.astype(np.intp).ravel()
    lanes = x.reshape(math.prod(batch), whole.size, math.prod(shape_of(rest, sizes)))
    totals = [[np.bincount(whole, lane, bins) for lane in each.T] for each in lanes]
    return np.swapaxes(totals, 1, 2).reshape(batch + shape_of(node.axes, sizes)).astype(float)


def _recur(factor: Array, term: Array) -> Array:
    factor, term = np.broadcast_arrays(factor, term)
    if (factor == 1).all():
        return term.cumsum(-1)
    result = term.copy()
    for t in range(1, result.shape[-1]):
        result[..., t] += factor[..., t] * result[..., t - 1]
    return result
