"""Reverse-mode derivatives. A gradient is a graph too, so it can be compiled or differentiated."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from .axis import Axes, union, without
from .elementwise import (
    cos,
    digamma,
    equal,
    exp,
    log,
    logistic,
    maximum,
    power,
    sin,
    square,
    where,
)
from .expr import ONE, ZERO, Expr, apply, dependents, ordered
from .factors import adjoint_of
from .op import Op
from .structure import gather, pick, position, recur, scatter, shift, total

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)

# For each argument, its share of the adjoint `g` of the result `y`.
_RULES: dict[Op, tuple[Callable[..., Expr], ...]] = {
    Op.ADD: (lambda g, y, a, b: g, lambda g, y, a, b: g),
    Op.MUL: (lambda g, y, a, b: g * b, lambda g, y, a, b: g * a),
    Op.DIV: (lambda g, y, a, b: g / b, lambda g, y, a, b: -(g * y / b)),
    Op.POWER: (
        lambda g, y, a, b: g * where(equal(b, 0), 0, b * power(a, b - 1)),
        lambda g, y, a, b: g * y * where(equal(a, 0), 0, log(a)),
    ),
    Op.NEG: (lambda g, y, x: -g,),
    Op.SQUARE: (lambda g, y, x: 2 * g * x,),
    Op.SQRT: (lambda g, y, x: g * where(equal(y, 0), 0, 0.5 / y),),
    Op.ABS: (lambda g, y, x: where(x < 0, -g, g),),
    Op.EXP: (lambda g, y, x: g * y,),
    Op.EXPM1: (lambda g, y, x: g * exp(x),),
    Op.LOG: (lambda g, y, x: g / x,),
    Op.LOG1P: (lambda g, y, x: g / (1 + x),),
    Op.LOGISTIC: (lambda g, y, x: g * y * logistic(-x),),
    Op.SOFTPLUS: (lambda g, y, x: g * logistic(x),),
    Op.SIN: (lambda g, y, x: g * cos(x),),
    Op.COS: (lambda g, y, x: -g * sin(x),),
    Op.TANH: (lambda g, y, x: g * (1 - square(y)),),
    Op.LGAMMA: (lambda g, y, x: g * digamma(x),),
    Op.DIGAMMA: (lambda g, y, x: g * apply(Op.TRIGAMMA, x),),
    Op.NORMAL_CDF: (lambda g, y, x: g * exp(-0.5 * square(x) - LOG_ROOT_TWO_PI),),
    Op.LOG_NORMAL_CDF: (lambda g, y, x: g * exp(-0.5 * square(x) - LOG_ROOT_TWO_PI - y),),
}


class _Adjoint(NamedTuple):
    """Zero where `guard` is 0, whatever `value` holds there.

    Multiplying a plain zero by the derivative of an unused branch could give NaN.
    """

    value: Expr
    guard: Expr = ONE

    def plain(self) -> Expr:
        return where(self.guard, self.value, 0)


def gradient(output: Expr, wanted: Sequence[Expr]) -> list[Expr]:
    """The derivatives of the sum of `output` by each wanted node, which may lack some axes."""
    live = dependents([output], wanted)
    shares: dict[Expr, list[_Adjoint]] = {output: [_Adjoint(ONE)]}
    adjoints: dict[Expr, _Adjoint] = {}
    for node in reversed(ordered([output], lambda node: node not in live)):
        if node not in shares:
            continue
        adjoints[node] = reduce(_combine, shares[node])
        for arg, share, over in _pull_back(node, adjoints[node], live):
            if extra := without(over, *arg.axes):
                share = _sum_over(share, extra)
            shares.setdefault(arg, []).append(share)
    return [adjoints[node].plain() if node in adjoints else ZERO for node in wanted]


def _combine(a: _Adjoint, b: _Adjoint) -> _Adjoint:
    if a.guard is b.guard:
        return _Adjoint(a.value + b.value, a.guard)
    either = ONE if ONE in (a.guard, b.guard) else maximum(a.guard, b.guard)
    return _Adjoint(a.plain() + b.plain(), either)


def _sum_over(share: _Adjoint, axes: Axes) -> _Adjoint:
    if set(axes).isdisjoint(share.guard.axes):
        return _Adjoint(total(share.value, *axes), share.guard)
    return _Adjoint(total(share.plain(), *axes))


def _pull_back(
    node: Expr, adjoint: _Adjoint, live: set[Expr]
) -> Iterator[tuple[Expr, _Adjoint, Axes]]:
    """Each live argument, its share of the adjoint, and the axes over which that share lies."""
    for i, arg in enumerate(node.args):
        if arg in live and (share := _share(node, i, adjoint)):
            if node.op is Op.STACK:
                yield arg, share, without(node.axes, node.detail)
            elif node.op is Op.GATHER:
                yield arg, share, arg.axes
            elif node.op in (Op.DOT, Op.SCATTER):
                yield arg, share, union(*(each.axes for each in node.args))
            else:
                yield arg, share, node.axes


def _share(node: Expr, i: int, adjoint: _Adjoint) -> _Adjoint | None:
    g, guard = adjoint
    axis = node.detail
    if node.op in _RULES:
        return _Adjoint(_RULES[node.op][i](g, node, *node.args), guard)
    match node.op, i:
        case Op.WHERE, 1 | 2:
            skipped = equal(node.args[0], 0)
            return _Adjoint(g, guard * (equal(skipped, 0) if i == 1 else skipped))
        case Op.MINIMUM | Op.MAXIMUM, _:
            a, b = node.args
            first = a <= b if node.op is Op.MINIMUM else a >= b
            return _Adjoint(g, guard * (equal(first, 0) if i else first))
        case Op.SUM, _:
            return adjoint
        case Op.DOT, _:
            return _Adjoint(g * node.args[1 - i], guard)
        case Op.LARGEST, _:
            tied = equal(node.args[0], node)
            return _Adjoint(g / total(tied, axis), guard * tied)
        case Op.PICK, _:
            return _Adjoint(g, guard * equal(position(axis[0]), axis[1]))
        case Op.STACK, _:
            return _Adjoint(pick(g, axis, i), pick(guard, axis, i))
        case Op.GATHER, 0:
            return _Adjoint(scatter(adjoint.plain(), axis, node.args[1]))
        case Op.SCATTER, 0:
            return _Adjoint(gather(g, axis, node.args[1]), gather(guard, axis, node.args[1]))
        case Op.RECUR, _:
            axis, backwards = axis
            step = -1 if backwards else 1
            later = shift(node.args[0], axis, -step)
            carried = recur(later, adjoint.plain(), axis, backwards=not backwards)
            return _Adjoint(carried if i else carried * shift(node, axis, step))
        case Op.CONTINUED | Op.CHOLESKY | Op.CHOLESKY_ADJOINT | Op.SOLVE, _:
            return _Adjoint(adjoint_of(node, i, adjoint.plain()))
    return None
