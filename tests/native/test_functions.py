"""The vector functions against mpmath, in units in the last place."""

import ctypes
import math
import sys
from functools import cache

import mpmath as mp
import numpy as np
import pytest

from posterity.native.builder import FLOAT, INT, POINTER, Function, Module
from posterity.native.functions import elementary, special
from posterity.native.machine import GENERIC, host, load

INF, NAN, TINY, HUGE = math.inf, math.nan, 5e-324, sys.float_info.max
COUNT = 400
rng = np.random.default_rng(1)


def even(low, high):
    return rng.uniform(low, high, COUNT)


def sizes(low, high):
    return np.exp(even(math.log(low), math.log(high)))


def log_normal_cdf(x):
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


SMALL = [sizes(TINY, 1), -sizes(TINY, 1), sizes(1e-18, 1), -sizes(1e-18, 1)]
POSITIVE = [sizes(TINY, 1e300), sizes(TINY, 1e-307), even(0, 3), even(0, 20), 1 + SMALL[2]]
HALVES = np.arange(1, 25) / 2
WIDE = [*SMALL, even(-2, 2), even(-40, 40), even(-750, 709)]

# The function, its exact twin, where to try it, and the error allowed.
ACCURACY = [
    (elementary.exp, mp.exp, [*WIDE, even(-746, -707), even(709, 709.78)], 2),
    (elementary.exp_non_positive, mp.exp, [even(-2, 0), even(-750, 0), even(-746, -707)], 2),
    (elementary.expm1, mp.expm1, [*WIDE, even(709, 709.78)], 2),
    (elementary.log, mp.log, [*POSITIVE, even(0.5, 1.5), [HUGE, TINY]], 2),
    (elementary.log1p, mp.log1p, [*SMALL, *POSITIVE, even(-1, 1), [HUGE, HUGE / 2]], 2),
    (elementary.log1p_unit, mp.log1p, [sizes(TINY, 1), even(0, 1), [1]], 2),
    (elementary.softplus, lambda x: mp.log1p(mp.exp(x)), WIDE, 3),
    (elementary.logistic, lambda x: 1 / (1 + mp.exp(-x)), WIDE, 3),
    (special.lgamma, mp.loggamma, [*POSITIVE, 2 + SMALL[3], HALVES], 8),
    (special.digamma, mp.digamma, [sizes(1e-300, 0.5), sizes(4, 1e300), even(4, 20)], 5),
    (special.normal_cdf, mp.ncdf, [*SMALL, even(-3, 3), even(-39, 9)], 8),
    (special.log_normal_cdf, log_normal_cdf, [even(-3, 3), even(-39, 39), -sizes(1, 1e9)], 8),
]

EDGES = [
    (elementary.exp, {-INF: 0, -HUGE: 0, -746: 0, -745: TINY, 0: 1, 709.79: INF, INF: INF}),
    (elementary.exp_non_positive, {-INF: 0, -746: 0, -745: TINY, 0: 1}),
    (elementary.expm1, {-INF: -1, -50: -1, 0: 0, TINY: TINY, 709.79: INF, INF: INF}),
    (elementary.log, {-INF: NAN, -1: NAN, -TINY: NAN, -0.0: -INF, 1: 0, INF: INF}),
    (elementary.log1p, {-INF: NAN, -1.5: NAN, -1: -INF, 0: 0, TINY: TINY, INF: INF}),
    (elementary.log1p_unit, {0: 0, TINY: TINY}),
    (elementary.softplus, {-INF: 0, HUGE: HUGE, INF: INF}),
    (elementary.logistic, {-INF: 0, 0: 0.5, INF: 1}),
    (special.lgamma, {-INF: NAN, -2.5: NAN, -0.5: NAN, 0: INF, 1: 0, 2: 0, HUGE: INF, INF: INF}),
    (special.digamma, {-INF: NAN, -0.5: NAN, 0: -INF, TINY: -INF, INF: INF}),
    (special.normal_cdf, {-INF: 0, -40: 0, 10: 1, INF: 1}),
    (special.log_normal_cdf, {-INF: -INF, -HUGE: -INF, 40: 0, INF: 0}),
]

TARGETS = [host()._replace(width=width) for width in (1, 2, 4, 8)] + [GENERIC]
on_every_target = pytest.mark.parametrize("target", TARGETS, ids=lambda t: f"{t.cpu}-{t.width}")


def name(value):
    return getattr(value, "__name__", "")


def run(function, x, target):
    module = Module()
    code = Function(module, "apply", "void", (POINTER, 1), (INT, 1))
    start, count = code.args
    with code.loop(count, target.width) as loop:
        place = start + loop.counter
        place.store(function(place.load(FLOAT, target.width)))
    code.give()
    library = load(str(module), target)
    values = np.concatenate([x, np.ones(target.width)])
    library.function("apply", None, ctypes.c_void_p, ctypes.c_int64)(values.ctypes.data, len(x))
    return values[: len(x)]


@cache
def exact(row):
    """The points, their values rounded, and what rounding took off in units in the last place."""
    _, twin, points, _ = ACCURACY[row]
    x = np.concatenate(points)
    with mp.workdps(40):
        values = [twin(mp.mpf(float(each))) for each in x]
        rest = [float((each - float(each)) / math.ulp(float(each))) for each in values]
    return x, np.array(values, dtype=float), np.array(rest)


def errors(row, target):
    x, rounded, rest = exact(row)
    return abs((run(ACCURACY[row][0], x, target) - rounded) / np.spacing(abs(rounded)) - rest)


@on_every_target
@pytest.mark.parametrize("row", range(len(ACCURACY)), ids=[name(row[0]) for row in ACCURACY])
def test_accuracy(row, target):
    assert errors(row, target).max() <= ACCURACY[row][3]


@on_every_target
@pytest.mark.parametrize(("function", "expected"), EDGES, ids=name)
def test_edges(function, expected, target):
    found = run(function, [NAN, *expected], target)
    np.testing.assert_array_equal(found, [NAN, *expected.values()])


@on_every_target
def test_digamma_is_close_around_its_root(target):
    x = np.linspace(0.5, 4, COUNT)
    expected = [float(mp.digamma(each)) for each in x]
    np.testing.assert_allclose(run(special.digamma, x, target), expected, rtol=0, atol=2e-15)
