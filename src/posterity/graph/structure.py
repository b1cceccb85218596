"""Operations along an axis. A value that lacks an axis is the same all along it."""

import math
from collections.abc import Sequence

from .axis import Axis, union, without
from .elementwise import detach, equal, exp, log, maximum, minimum, where
from .expr import ONE, ZERO, Expr, Like, apply, intern, lift
from .op import Op


def position(axis: Axis) -> Expr:
    """0, 1, 2, ... along the axis."""
    return intern(Op.POSITION, (), axis, (axis,))


def length(axis: Axis) -> Expr:
    return lift(axis.size) if axis.size else intern(Op.LENGTH, (), axis, ())


def total(x: Expr, *axes: Axis) -> Expr:
    """The sum along these axes."""
    for axis in sorted(axes, reverse=True):
        x = _total(x, axis)
    return x


def _total(x: Expr, axis: Axis) -> Expr:
    if axis not in x.axes:
        return x * length(axis)
    match x:
        case Expr(Op.NEG, [a]):
            return -_total(a, axis)
        case Expr(Op.MUL | Op.DIV as op, [a, b]) if axis not in b.axes:
            return apply(op, _total(a, axis), b)
        case Expr(Op.MUL, [a, b]) if axis not in a.axes:
            return a * _total(b, axis)
        case Expr(Op.MUL, [a, b]) if len(x.axes) > 1:
            return intern(Op.DOT, (a, b), axis, without(x.axes, axis))
        case Expr(Op.STACK, parts, along) if along == axis:
            return sum(parts, ZERO)
    return intern(Op.SUM, (x,), axis, without(x.axes, axis))


def largest(x: Expr, axis: Axis) -> Expr:
    return intern(Op.LARGEST, (x,), axis, without(x.axes, axis)) if axis in x.axes else x


def log_sum_exp(x: Expr, axis: Axis) -> Expr:
    shift = detach(maximum(largest(x, axis), -1e300))  # Finite, so that all -inf gives -inf.
    # An impossible term is left out, so that its derivative cannot be 0 × infinity.
    return shift + log(total(where(equal(x, -math.inf), 0, exp(x - shift)), axis))


def softmax(x: Expr, axis: Axis) -> Expr:
    return exp(x - log_sum_exp(x, axis))


def gather(table: Expr, axis: Axis, index: Expr) -> Expr:
    """The table's entries at `index`, which counts from 0 along `axis`.

    Compiled code needs an index that does not depend on a continuous unknown.
    """
    if axis not in table.axes:
        return table
    if index.op is Op.CONSTANT:
        return pick(table, axis, int(index.detail))
    if index is position(axis):
        return table
    rest = without(table.axes, axis)
    if table.axes[0] != axis or (rest and not (index.axes and index.axes[-1] < rest[0])):
        return total(where(equal(position(axis), index), table, 0), axis)
    return intern(Op.GATHER, (table, index), axis, index.axes + rest)


def scatter(x: Expr, axis: Axis, index: Expr) -> Expr:
    """The totals of `x` by `index`, along `axis`: the transpose of `gather`."""
    if not index.axes:
        return where(equal(position(axis), index), x, 0)
    return intern(Op.SCATTER, (x, index), axis, union([axis], without(x.axes, *index.axes)))


def stack(parts: Sequence[Like], axis: Axis) -> Expr:
    """A short vector, from one part for each element of `axis`."""
    args = tuple(map(lift, parts))
    return intern(Op.STACK, args, axis, union([axis], *(arg.axes for arg in args)))


def pick(x: Expr, axis: Axis, index: int) -> Expr:
    """One element along `axis`, counting from 0."""
    if axis not in x.axes:
        return x
    if x.op is Op.STACK and x.detail == axis:
        return x.args[index]
    return intern(Op.PICK, (x,), (axis, index), without(x.axes, axis))


def shift(x: Expr, axis: Axis, by: int, fill: Like = 0) -> Expr:
    """`x` moved later along `axis` (earlier, if `by` is negative), with `fill` in the gap."""
    source = position(axis) - by
    inside = minimum(maximum(source, 0), length(axis) - 1)
    if axis in x.axes[1:]:
        last = axis.size - 1
        moved = stack([pick(x, axis, min(max(i - by, 0), last)) for i in range(axis.size)], axis)
    else:
        moved = gather(x, axis, inside)
    return where(equal(source, inside), moved, fill)


def recur(factor: Expr, term: Expr, axis: Axis, *, backwards: bool = False) -> Expr:
    """x[t] = factor[t] * x[t - 1] + term[t], from x[0] = term[0]; or from the other end."""
    if without(union(factor.axes, term.axes), axis):
        order = range(axis.size)[:: -1 if backwards else 1]
        parts = {order[0]: pick(term, axis, order[0])}
        for i in order[1:]:
            parts[i] = pick(factor, axis, i) * parts[i - order.step] + pick(term, axis, i)
        return stack([parts[i] for i in range(axis.size)], axis)
    return intern(Op.RECUR, (factor, term), (axis, backwards), (axis,))


def cumsum(x: Expr, axis: Axis) -> Expr:
    return recur(ONE, x, axis)


def smallest(x: Expr, axis: Axis) -> Expr:
    return -largest(-x, axis)


MINUS_INFINITY = lift(-math.inf)
