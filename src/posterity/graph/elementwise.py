"""Functions that act element by element.

Logarithms undo the links beneath them, so no density passes through a rounded probability.
"""

import math
from collections.abc import Callable

from .expr import ONE, Expr, Like, apply, intern, lift
from .op import Op


def _unary(op: Op) -> Callable[[Like], Expr]:
    return lambda x: apply(op, x)


square = _unary(Op.SQUARE)
sqrt = _unary(Op.SQRT)
absolute = _unary(Op.ABS)
floor = _unary(Op.FLOOR)
exp = _unary(Op.EXP)
expm1 = _unary(Op.EXPM1)
logistic = _unary(Op.LOGISTIC)
softplus = _unary(Op.SOFTPLUS)  # log(1 + exp(x))
sin = _unary(Op.SIN)
cos = _unary(Op.COS)
tanh = _unary(Op.TANH)
lgamma = _unary(Op.LGAMMA)
digamma = _unary(Op.DIGAMMA)
normal_cdf = _unary(Op.NORMAL_CDF)
log_normal_cdf = _unary(Op.LOG_NORMAL_CDF)
detach = _unary(Op.DETACH)  # The same value, with a derivative of zero.

_NEVER_NEGATIVE = (Op.EXP, Op.LOGISTIC, Op.NORMAL_CDF)


def log(x: Like) -> Expr:
    x = lift(x)
    match x:
        case Expr(Op.CONSTANT, _, value) if value > 0:
            return lift(math.log(value))
        case Expr(Op.EXP, [y]):
            return y
        case Expr(Op.LOGISTIC, [y]):
            return -softplus(-y)
        case Expr(Op.NORMAL_CDF, [y]):
            return log_normal_cdf(y)
        case Expr(Op.SQRT, [y]):
            return 0.5 * log(y)
        case Expr(Op.ADD, [one, y]) if one is ONE:
            return log1p(y)
        case Expr(Op.MUL, [a, b]) if a.op in _NEVER_NEGATIVE or b.op in _NEVER_NEGATIVE:
            return log(a) + log(b)
        case Expr(Op.DIV, [a, b]) if a.op in _NEVER_NEGATIVE or b.op in _NEVER_NEGATIVE:
            return log(a) - log(b)
        case Expr(Op.WHERE, [condition, a, b]):
            return where(condition, log(a), log(b))
        case Expr(Op.GATHER, [table, index], axis):
            return intern(Op.GATHER, (log(table), index), axis, x.axes)
    return apply(Op.LOG, x)


def log1p(x: Like) -> Expr:
    x = lift(x)
    match x:
        case Expr(Op.EXP, [y]):
            return softplus(y)
        case Expr(Op.EXPM1, [y]):
            return y
        case Expr(Op.NEG, [Expr(Op.LOGISTIC | Op.NORMAL_CDF as op, [y])]):
            return log(apply(op, -y))
        case Expr(Op.NEG, [Expr(Op.EXP, [y])]):
            return apply(Op.LOG, -expm1(y))
        case Expr(Op.NEG, [Expr(Op.ADD, [one, y])]) if one is ONE:
            return log(-y)
        case Expr(Op.NEG, [Expr(Op.WHERE, [condition, a, b])]):
            return where(condition, log1p(-a), log1p(-b))
        case Expr(Op.NEG, [Expr(Op.GATHER, [table, index], axis)]):
            return intern(Op.GATHER, (log1p(-table), index), axis, x.axes)
    return apply(Op.LOG1P, x)


def logit(p: Like) -> Expr:
    p = lift(p)
    return p.args[0] if p.op is Op.LOGISTIC else log(p) - log1p(-p)


def power(base: Like, exponent: Like) -> Expr:
    base, exponent = lift(base), lift(exponent)
    if exponent.op is Op.CONSTANT:
        n = exponent.detail
        if n == 0.5:
            return sqrt(base)
        if n.is_integer() and abs(n) <= 64:
            return _whole_power(base, int(n)) if n >= 0 else 1 / _whole_power(base, -int(n))
    return apply(Op.POWER, base, exponent)


def _whole_power(base: Expr, n: int) -> Expr:
    if n < 2:
        return base if n else ONE
    even = square(_whole_power(base, n // 2))
    return even * base if n % 2 else even


def minimum(a: Like, b: Like) -> Expr:
    return apply(Op.MINIMUM, a, b)


def maximum(a: Like, b: Like) -> Expr:
    return apply(Op.MAXIMUM, a, b)


def equal(a: Like, b: Like) -> Expr:
    return apply(Op.EQUAL, a, b)


def where(condition: Like, then: Like, otherwise: Like) -> Expr:
    """`then` where the condition is not 0. The unused side may be NaN, in gradients too."""
    condition = lift(condition)
    if condition.op is Op.CONSTANT:
        return lift(then if condition.detail else otherwise)
    return apply(Op.WHERE, condition, then, otherwise)


def log_add_exp(a: Expr, b: Expr) -> Expr:
    """log(exp(a) + exp(b)), where either or both may be minus infinity."""
    high, low = where(a < b, b, a), where(a < b, a, b)
    return where(equal(low, -math.inf), high, high + softplus(low - high))
