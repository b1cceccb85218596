"""Exponentials and logarithms, to about 2 units in the last place over all floats."""

import math
import sys
from collections.abc import Sequence

from ..builder import FLOAT, INT, Operand, Value
from . import coefficients

_LOG_TWO = math.log(2)
# log(2) in two parts. The first has 32 bits, so its product with any exponent is exact.
_LOG_TWO_HIGH = math.floor(_LOG_TWO * 2**32) / 2**32
_LOG_TWO_LOW = 1.9082149292705877e-10

_FRACTION_BITS, _BIAS = 52, 1023
_ONE_BITS = _BIAS << _FRACTION_BITS
_ROOT_HALF_BITS = int(math.sqrt(0.5) * 2**53) + ((_BIAS - 2) << _FRACTION_BITS)
# Adding this rounds a float to a whole number, which then stands in its lowest bits.
ROUNDER = 1.5 * 2**_FRACTION_BITS
# Beyond these, exp is 0 or infinite.
_LOWEST, _HIGHEST = -746.0, 710.0
_HEADROOM = 60  # Doublings that lift any subnormal into the normal range.


def fma(a: Value, b: Operand, c: Operand) -> Value:
    """a * b + c, fused where the processor can."""
    return a.intrinsic("fmuladd", b, c)


def polynomial(x: Value, terms: Sequence[Operand]) -> Value:
    """By Estrin's scheme, whose chain of dependent steps is only logarithmic in the degree."""
    pairs = [fma(x, terms[i + 1], terms[i]) for i in range(0, len(terms) - 1, 2)]
    rest = [*pairs, *terms[2 * len(pairs) :]]
    return pairs[0] if len(rest) == 1 else polynomial(x * x, rest)


def bits(x: Value) -> Value:
    return x.convert("bitcast", INT)


def from_bits(x: Value) -> Value:
    return x.convert("bitcast", FLOAT)


def at_least(x: Value, low: float) -> Value:
    """NaN stays NaN, here and in `at_most`."""
    return (x < low).choose(low, x)


def at_most(x: Value, high: float) -> Value:
    return (x > high).choose(high, x)


def _reduce(x: Value, bias: int) -> tuple[Value, Value]:
    """x = k log(2) + r, as r and an integer whose lowest bits are k + bias (Cody and Waite)."""
    shifted = fma(x, 1 / _LOG_TWO, ROUNDER + bias)
    k = shifted - (ROUNDER + bias)
    return fma(k, -_LOG_TWO_LOW, fma(k, -_LOG_TWO_HIGH, x)), bits(shifted)


def _power_of_two(biased: Value) -> Value:
    return from_bits(biased << _FRACTION_BITS)


def _scaled_exp(r: Value, scale: float) -> Value:
    remainder = polynomial(r, [scale * each for each in coefficients.EXP])
    return fma(r * r, remainder, r + 1 if scale == 1 else fma(r, scale, scale))


def exp(x: Value) -> Value:
    r, k = _reduce(at_most(at_least(x, _LOWEST), _HIGHEST), 2 * _BIAS)
    half = k >> 1  # In two factors, 2^k reaches the subnormals and infinity.
    return _scaled_exp(r, 1) * _power_of_two(half) * _power_of_two(k - half)


def exp_non_positive(x: Value) -> Value:
    """A quicker `exp`, for x <= 0 or NaN."""
    r, k = _reduce(at_least(x, _LOWEST), _BIAS + _HEADROOM)
    return _scaled_exp(r, 2.0**-_HEADROOM) * _power_of_two(k)


def expm1(x: Value) -> Value:
    r, k = _reduce(at_most(at_least(x, -40), _HIGHEST), _BIAS - 1)
    small = fma(r * r, polynomial(r, coefficients.EXPM1), r)
    half = _power_of_two(k)  # 2^k itself may overflow where the result does not.
    return (x.intrinsic("fabs") < 1e-17).choose(x, 2 * fma(half, small, half - 0.5))


def _log_near_one(f: Value, terms: Sequence[float]) -> Value:
    """log(1 + f) = 2 atanh(s) for s = f / (2 + f), arranged so that f leads, unrounded."""
    s = f / (f + 2)
    z = s * s
    return fma(s, fma(z, polynomial(z, terms), -f), f)


def _split(x: Value) -> tuple[Value, Value]:
    """A normal x = 2^k m with m between √½ and √2, as k + _BIAS and m."""
    moved = bits(x) + (_ONE_BITS - _ROOT_HALF_BITS)
    fraction = moved & ((1 << _FRACTION_BITS) - 1)
    return moved >> _FRACTION_BITS, from_bits(fraction + _ROOT_HALF_BITS)


def _log_of_parts(biased: Value, f: Value, offset: Operand) -> Value:
    # Processors before AVX-512 cannot convert vectors of 64-bit integers.
    k = from_bits(biased | bits(f.like(ROUNDER))) - offset
    return fma(k, _LOG_TWO, _log_near_one(f, coefficients.LOG))


def _with_edges(x: Value, result: Value) -> Value:
    """The logarithm of x, given the result for finite x > 0."""
    edge = x.equals(0).choose(-math.inf, (x < 0).choose(math.nan, x))
    return ((x > 0) & (x < math.inf)).choose(result, edge)


def log(x: Value) -> Value:
    subnormal = x < sys.float_info.min
    biased, m = _split(subnormal.choose(x * 2.0**_HEADROOM, x))
    offset = subnormal.choose(ROUNDER + _BIAS + _HEADROOM, ROUNDER + _BIAS)
    return _with_edges(x, _log_of_parts(biased, m - 1, offset))


def log_of_sum(x: Value, excess: Value) -> Value:
    """log(x + excess), for an x that is not subnormal and an excess below its last place."""
    biased, m = _split(x)
    f = fma(0.5 * excess, _power_of_two(2 * _BIAS + 1 - biased), m - 1)
    return _with_edges(x, _log_of_parts(biased, f, ROUNDER + _BIAS))


def log1p(x: Value) -> Value:
    rounded = x + 1
    return (x.intrinsic("fabs") < 1e-17).choose(x, log_of_sum(rounded, x - (rounded - 1)))


def log1p_unit(x: Value) -> Value:
    """A quicker `log1p`, for x from 0 to 1 or NaN."""
    return _log_near_one(x, coefficients.LOG_WIDE)


def softplus(x: Value) -> Value:
    return at_least(x, 0) + log1p_unit(exp_non_positive(-x.intrinsic("fabs")))


def logistic(x: Value) -> Value:
    small = exp_non_positive(-x.intrinsic("fabs"))
    return (x < 0).choose(small, 1) / (small + 1)
