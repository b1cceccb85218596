"""Spell a graph in the few functions that have vector code, sharing what they have in common."""

import math
from collections import Counter
from collections.abc import Sequence

from .. import graph as g
from ..graph import Expr, Kind, Op


def lower(roots: Sequence[Expr], free: Sequence[Expr]) -> list[Expr]:
    """Rewrite the nodes that depend on `free`; the rest are left to NumPy."""
    live = g.dependents(roots, free)
    nodes = [node for node in g.ordered(roots, lambda node: node not in live) if node in live]
    divisors = Counter(node.args[1] for node in nodes if node.op is Op.DIV)
    new: dict[Expr, Expr] = {}
    for node in nodes:
        args = [new.get(arg, arg) for arg in node.args]
        if node.op is Op.DIV and _invert(node, divisors[node.args[1]] > 1, live):
            new[node] = g.apply(Op.MUL, args[0], 1 / args[1])
        elif node.op is Op.SUM and (product := _as_product(node, new)):
            new[node] = product
        else:
            new[node] = _primitive(g.intern(node.op, tuple(args), node.detail, node.axes))
    return [new.get(root, root) for root in roots]


def _invert(node: Expr, shared: bool, live: set[Expr]) -> bool:
    """Division is slow, so one reciprocal should serve all that it can."""
    divisor = node.args[1]
    return bool(node.axes) and (shared or divisor.axes != node.axes or divisor not in live)


def _as_product(node: Expr, new: dict[Expr, Expr]) -> Expr | None:
    """A long sum of logarithms is the logarithm of a product, which is far cheaper."""
    term = node.args[0]
    if node.axes or node.detail.kind is Kind.ELEMENTS or not term.args:
        return None
    x = new.get(term.args[0], term.args[0])

    def log_product(factor: Expr) -> Expr:
        return g.intern(Op.LOG_PRODUCT, (factor,), node.detail, ())

    match term.op:
        case Op.LOG:
            return log_product(x)
        case Op.LOG1P:
            return log_product(g.apply(Op.ADD, 1, x))
        case Op.SOFTPLUS:
            return g.total(_positive_part(x), node.detail) + log_product(1 + _decay(x))
    return None


def _decay(x: Expr) -> Expr:
    """exp(-|x|), which softplus and logistic share whatever the sign of x."""
    return g.exp(-g.absolute(x.args[0] if x.op is Op.NEG else x))


def _positive_part(x: Expr) -> Expr:
    return g.where(x < 0, 0, x)


def _primitive(node: Expr) -> Expr:
    match node:
        case Expr(Op.DETACH, [x]):
            return x
        case Expr(Op.SOFTPLUS, [x]):
            return _positive_part(x) + g.apply(Op.LOG1P, _decay(x))
        case Expr(Op.LOGISTIC, [x]):
            return g.where(x < 0, _decay(x), 1) * (1 / (1 + _decay(x)))
        case Expr(Op.TANH, [x]):
            drop = g.expm1(-2 * g.absolute(x))
            return g.where(x < 0, drop, -drop) / (2 + drop)
        case Expr(Op.NORMAL_CDF, [x]):
            return g.exp(g.log_normal_cdf(x))
        case Expr(Op.POWER, [x, y]):
            size = g.exp(y * g.apply(Op.LOG, g.absolute(x)))
            odd = y - 2 * g.floor(0.5 * y)
            sign = g.where(g.equal(odd, 0), 1, g.where(g.equal(odd, 1), -1, math.nan))
            return g.where(g.equal(y, 0) + g.equal(x, 1), 1, g.where(x < 0, sign * size, size))
    return node
