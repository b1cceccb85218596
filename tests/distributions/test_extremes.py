"""Far tails, limits of the arguments, and values on the edge of a support."""

import math

import mpmath as mp
import numpy as np
import pytest
from families import THREE, TWO, V
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity.distributions as d
from posterity.distributions.incomplete import beta_tails, gamma_tails
from posterity.graph import (
    absolute,
    evaluate,
    exp,
    gradient,
    lift,
    log,
    logistic,
    normal_cdf,
    placeholder,
    softmax,
    sqrt,
    stack,
)

A, B, X = map(placeholder, "abx")
SHAPES = np.array([1e-3, 0.02, 0.3, 1, 2.5, 30, 1e3, 1e5])
CHANCES = np.array([1e-100, 1e-12, 1e-3, 0.1, 0.4, 0.5])


def density(family, x):
    return d.At().apply(family.log_density, np.asarray(x, dtype=float))


@pytest.mark.parametrize(
    ("family", "x", "expected"),
    [
        (d.Bernoulli(logistic(900)), [0, 1], [-900, 0]),
        (d.Bernoulli(normal_cdf(-50)), [1, 0], [special.log_ndtr(-50), 0]),
        (d.Bernoulli(1 - exp(-exp(7))), [0, 1], [-math.exp(7), 0]),
        (d.Binomial(3, logistic(-900)), [0, 3], [0, -2700]),
        (d.Poisson(exp(-900)), [0, 1], [0, -900]),
        (d.NegativeBinomial(exp(-900), 1), [0, 1], [0, -900]),
        (d.Categorical(softmax(stack([0, 900], TWO), TWO), TWO), [1, 2], [-900, 0]),
        (d.OrderedLogit(900, stack([0, 50], TWO), TWO), [1, 2, 3], [-900, -850, 0]),
        (d.OrderedLogit(-900, stack([0, 50], TWO), TWO), [1, 2, 3], [0, -900, -950]),
        (d.OrderedLogit(0, stack([0, 4e-20], TWO), TWO), [2], [math.log(1e-20)]),
        (d.ZeroInflated(logistic(-900), d.Poisson(2000)), [0], [-900]),
        (d.Binomial(2, 0), [0, 1, 2], [0, -np.inf, -np.inf]),
        (d.Binomial(2, 1), [0, 2, 3], [-np.inf, 0, -np.inf]),
        (d.BetaBinomial(2, 1, 5), [0, 2], [-np.inf, 0]),
        (d.Poisson(0), [0, 1], [0, -np.inf]),
        (d.Poisson(0 * exp(1)), [0, 1], [0, -np.inf]),
        (d.Geometric(1), [0, 1], [0, -np.inf]),
        (d.Beta(1, 1), [0, 1], [0, 0]),
        (d.Beta(0.5, 2), [0, 1], [np.inf, -np.inf]),
        (d.Gamma(1, 2), [0], [math.log(2)]),
        (d.Uniform(1, 2), [0.5, 1, 2, 2.5], [-np.inf, 0, 0, -np.inf]),
        (d.Pareto(1, 1), [0.5, 1], [-np.inf, 0]),
        (d.Truncated(d.Exponential(1), lower=900), [899, 901], [-np.inf, -1]),
        (d.Truncated(d.Exponential(1), upper=-1), [1], [-np.inf]),
        (d.OrderedLogit(0, stack([0, 1, 0.5], THREE), THREE), [1], [-np.inf]),
        (d.Categorical(stack([0.5, 0.6], TWO), TWO), [1], [-np.inf]),
        (d.Categorical(stack([1.5, -0.5], TWO), TWO), [1], [-np.inf]),
    ],
)
def test_density_at_extremes(family, x, expected):
    assert_allclose(density(family, x), expected, rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize(
    ("family", "limit"),
    [
        (d.StudentT(A, 1, 2), d.Normal(1, 2)),
        (d.NegativeBinomial(3, A), d.Poisson(3)),
        (d.BetaBinomial(9, 0.3, A), d.Binomial(9, 0.3)),
    ],
)
@pytest.mark.parametrize("size", [1e14, 1e30])
def test_vast_sizes_reach_the_limit(family, limit, size):
    values = {A: np.float64(size), X: np.array([0.0, 2.0, 7.0])}
    found = evaluate(family.log_density(X), values, {})
    assert_allclose(found, density(limit, values[X]), rtol=0, atol=1e-11)
    [slope] = gradient(family.log_density(X), [A])
    assert_allclose(size * evaluate(slope, values, {}), 0, atol=1e-10)


def test_incomplete_gamma():
    a = SHAPES[:, None]
    x = np.hstack([special.gammaincinv(a, CHANCES), special.gammainccinv(a, CHANCES), a + 1])
    x = np.maximum(x, 1e-300)
    below, above = (np.exp(evaluate(tail, {A: a, X: x}, {})) for tail in gamma_tails(A, X))
    assert_allclose(below, special.gammainc(a, x), rtol=1e-8)
    assert_allclose(above, special.gammaincc(a, x), rtol=1e-8)


def test_incomplete_beta():
    a, b = SHAPES[:, None, None], SHAPES[:, None]
    x = np.clip(special.betaincinv(a, b, np.append(CHANCES, [0.9, 0.999])), 1e-300, 1 - 1e-9)
    values = {A: a, B: b, X: special.logit(x)}
    below, above = (np.exp(evaluate(tail, values, {})) for tail in beta_tails(A, B, X))
    assert_allclose(below, special.betainc(a, b, x), rtol=1e-6, atol=1e-300)
    assert_allclose(above, special.betaincc(a, b, x), rtol=1e-6, atol=1e-300)


def test_tails_go_on_where_chances_underflow():
    expected = mp.log(mp.gammainc(3, 5000, regularized=True))
    assert evaluate(d.Gamma(3, 1).log_sf(lift(5000)), {}, {}) == pytest.approx(float(expected))


def test_student_tails_are_smooth_at_the_centre():
    [slope] = gradient(d.StudentT(3, A, 1).log_sf(lift(0)), [A])
    assert evaluate(slope, {A: np.float64(0)}, {}) == pytest.approx(2 * stats.t(3).pdf(0))


@pytest.mark.parametrize(
    ("shape", "area", "tolerance"),
    [
        (exp(-5 * absolute(V - 0.5)), 0.4 * -math.expm1(-2.5), 1e-8),
        (1 / sqrt(V * (1 - V)), math.pi, 1e-5),
        (V >= 0.3, 0.7, 3e-5),
    ],
)
def test_any_shape_is_normalised(shape, area, tolerance):
    family = d.Density(shape, 0, 1, V)
    expected = evaluate(log(shape / area), {V: np.float64(0.6)}, {})
    assert density(family, 0.6) == pytest.approx(expected, abs=tolerance)
    assert all(evaluate(holds, {}, {}) for holds, _ in family.conditions())


@pytest.mark.parametrize(
    "family", [d.Gamma(1e-3, 1e-3), d.InverseGamma(1e-3, 1e-3), d.Beta(0.01, 0.01), d.Poisson(1e30)]
)
def test_draws_from_vague_priors_stay_in_the_support(family):
    draws = family.sample((), {}, {}, (1000,), np.random.default_rng(1))
    assert np.isfinite(density(family, draws)).all()
