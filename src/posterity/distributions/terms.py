"""Terms that several log densities share.

A density is a flat sum of terms, each a factor from the data times a function of the unknowns
where it can be, because the rewrites split sums, fold data and merge equal rows.
"""

import math

from ..graph import (
    MINUS_INFINITY,
    ZERO,
    Axis,
    Expr,
    Op,
    absolute,
    apply,
    equal,
    exp,
    expm1,
    lgamma,
    log,
    log1p,
    maximum,
    smallest,
    softmax,
    softplus,
    stack,
    total,
    where,
)
from .parameters import SIMPLEX_TOLERANCE

LOG_TWO = math.log(2)

_CHANCES = (Op.LOGISTIC, Op.NORMAL_CDF)
_LINKS = (Op.EXP, *_CHANCES)
# From here, two terms of Stirling's series are closer than a difference of log gammas.
_STIRLING_FROM = 1000


def require(condition: Expr) -> Expr:
    """A term that rules out whatever fails the condition."""
    return where(condition, 0, MINUS_INFINITY)


def require_positive(x: Expr) -> Expr:
    certain = x.op in _LINKS or (x.op is Op.CONSTANT and x.detail > 0)
    return ZERO if certain else require(x > 0)


def require_non_negative(x: Expr) -> Expr:
    match x:
        case Expr(Op.MUL | Op.DIV, [a, b]) if b.op in _LINKS:
            return require_non_negative(a)
        case Expr(Op.MUL, [a, b]) if a.op in _LINKS:
            return require_non_negative(b)
    return ZERO if x.op in _LINKS else require(x >= 0)


def require_chance(p: Expr) -> Expr:
    return ZERO if p.op in _CHANCES else require((p >= 0) * (p <= 1))


def require_simplex(p: Expr, axis: Axis) -> Expr:
    match p:
        case Expr(Op.EXP, [Expr(Op.ADD, [scores, _])]) if p is softmax(scores, axis):
            return ZERO
    return require((smallest(p, axis) >= 0) * (absolute(total(p, axis) - 1) <= SIMPLEX_TOLERANCE))


def log_each(p: Expr) -> Expr:
    """The logarithm, taken inside a list so that it undoes the links of the elements."""
    return stack([log(each) for each in p.args], p.detail) if p.op is Op.STACK else log(p)


def times(count: Expr, log_value: Expr) -> Expr:
    """count * log_value, where a count of 0 cancels even minus infinity."""
    return where(equal(count, 0), 0, count * log_value)


def times_log(count: Expr, value: Expr) -> Expr:
    """count * log(value), with no branch around the factors that a link keeps above 0."""
    match value:
        case Expr(Op.MUL, [a, b]) if a.op in _LINKS or b.op in _LINKS:
            return times_log(count, a) + times_log(count, b)
        case Expr(Op.DIV, [a, b]) if a.op in _LINKS or b.op in _LINKS:
            return times_log(count, a) - times_log(count, b)
    return count * log(value) if value.op in _LINKS else times(count, log(value))


def log_power(log_base: Expr, exponent: Expr) -> Expr:
    """log(base ** exponent), right at a base of 0, and linear in the exponent elsewhere."""
    vanishes = equal(log_base, -math.inf)
    at_zero = where(exponent < 0, math.inf, require(equal(exponent, 0)))
    return exponent * where(vanishes, 0, log_base) + where(vanishes, at_zero, 0)


def log_trials(successes: Expr, n: Expr, p: Expr) -> Expr:
    """The log chance of one sequence of `n` trials with this many successes."""
    if p.op is Op.LOGISTIC:
        return successes * p.args[0] - n * softplus(p.args[0])
    failures = maximum(n - successes, 0)
    failed = times_log(failures, 1 - p) if p.op in _CHANCES else times(failures, log1p(-p))
    return times_log(successes, p) + failed + require_chance(p)


def log_choose(n: Expr, k: Expr) -> Expr:
    return where(k <= n, lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1), MINUS_INFINITY)


def log_rising(a: Expr, n: Expr) -> Expr:
    """lgamma(a + n) - lgamma(a), which stays accurate however large `a` is."""
    stirling = (a + n - 0.5) * log1p(n / a) + n * (log(a) - 1) - n / (12 * a * (a + n))
    return where(a < _STIRLING_FROM, lgamma(a + n) - lgamma(a), stirling)


def log_beta(a: Expr, b: Expr) -> Expr:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def log_complement(log_p: Expr) -> Expr:
    """log(1 - p), accurate at both ends (Mächler 2012)."""
    # `log1p` would rewrite its side as the other.
    return where(log_p < -LOG_TWO, apply(Op.LOG1P, -exp(log_p)), log(-expm1(log_p)))


def from_survival(log_sf: Expr) -> tuple[Expr, Expr]:
    """Both tails, from the upper one."""
    return log_complement(log_sf), log_sf


def log_between(start: tuple[Expr, Expr], end: tuple[Expr, Expr]) -> Expr:
    """The log chance between two points, from whichever of their tails are the smaller."""
    low = start[0] < start[1]
    outer, inner = where(low, end[0], start[1]), where(low, start[0], end[1])
    return where(inner < outer, outer + log_complement(inner - outer), MINUS_INFINITY)
