"""The gamma function's logarithm and its derivative, and the normal distribution function."""

import math

from ...graph import LOG_ROOT_TWO_PI
from ..builder import Value
from . import coefficients
from .elementary import (
    ROUNDER,
    at_most,
    bits,
    exp_non_positive,
    fma,
    from_bits,
    log,
    log_of_sum,
    polynomial,
)


def lgamma(x: Value) -> Value:
    """NaN below 0. Small arguments step to within a half of 2; one logarithm serves all cases."""
    large = x >= 7.5
    t = x - ((x + ROUNDER) - ROUNDER)
    nearest = x - t
    steps = (nearest < 1).choose(fma(x, x, x), (nearest < 2).choose(x, 1))
    for j in range(1, 6):
        steps = (nearest >= j + 2).choose(steps * (x - j), steps)
    logarithm = log((large | (x < 0)).choose(x, steps))
    near_two = polynomial(t, coefficients.LGAMMA)
    stepped = fma(t, near_two, (nearest < 2).choose(-logarithm, logarithm))

    inverse = 1 / x
    error = polynomial(inverse * inverse, coefficients.STIRLING)
    stirling = fma(x - 0.5, logarithm - 1, fma(inverse, error, LOG_ROOT_TWO_PI - 0.5))
    return large.choose(stirling, stepped)


def digamma(x: Value) -> Value:
    """NaN below 0. Around the root at 1.46 the error is absolute: about 1e-15."""
    small = x < 8
    # 1/x + 1/(x + 1) + ... + 1/(x + 7), paired from both ends and put over one denominator.
    w = x * (x + 7)
    outer, inner = w * (w + 6), (w + 10) * (w + 12)
    steps = fma(x, 2, 7) * fma(fma(w, 2, 6), inner, fma(w, 2, 22) * outer) / (outer * inner)

    y = small.choose(x + 8, x)
    inverse = 1 / y
    series = inverse * fma(inverse, polynomial(inverse * inverse, coefficients.DIGAMMA), 0.5)
    return (x < 0).choose(math.nan, log(y) - (series + small.choose(steps, 0)))


def _normal_tail(x: Value) -> tuple[Value, Value]:
    """P(Z > |x|), with and without its factor exp(-x² / 2)."""
    size = at_most(x.intrinsic("fabs"), 1e200)
    inverse = 1 / (size + coefficients.MILLS_CENTRE)
    t = (size - coefficients.MILLS_CENTRE) * inverse
    ratio = inverse * polynomial(t, coefficients.NORMAL_TAIL)

    # The exponential would magnify the rounding of x², so square its leading 26 bits exactly.
    size = at_most(size, 40)
    leading = from_bits(bits(size) & -(1 << 27))
    rest = polynomial((leading - size) * (leading + size), (1, 1 / 2, 1 / 8, 1 / 48))
    return exp_non_positive(-0.5 * leading * leading) * (rest * ratio), ratio


def normal_cdf(x: Value) -> Value:
    tail, _ = _normal_tail(x)
    return (x < 0).choose(tail, 1 - tail)


def log_normal_cdf(x: Value) -> Value:
    tail, ratio = _normal_tail(x)
    left, body = x < 0, 1 - tail
    logarithm = log_of_sum(left.choose(ratio, body), left.choose(0, (1 - body) - tail))
    return left.choose(fma(-0.5 * x, x, logarithm), logarithm)
