"""Families whose values are vectors."""

import math

import numpy as np
import pytest
from differences import evaluate_on, finite_differences
from families import CORRELATIONS, MEAN, PAIRS, ROWS, SD, THREE, VECTORS
from numpy.testing import assert_allclose
from scipy import special, stats

from posterity.distributions import LKJ, Dirichlet, correlation_axis
from posterity.graph import Axis, Kind, evaluate, gradient, placeholder

COVARIANCE = CORRELATIONS * np.outer(SD[1], SD[1])
TWINS = {
    "MVNormal": stats.multivariate_normal(MEAN[1], COVARIANCE).logpdf,
    "Dirichlet": lambda x: stats.dirichlet(3 * SD[1]).logpdf(x.T),
    "Multinomial": stats.multinomial(9, special.softmax(MEAN[1])).logpmf,
    "Ordered": lambda x: stats.norm(1, 2.5).logpdf(x).sum(-1) + math.log(6),
}


def drawn(name, rows):
    family, values = VECTORS[name]
    x = placeholder("x", ROWS, *family.event_axes())
    draws = family.sample(x.axes, values, {ROWS: rows}, (), np.random.default_rng(2))
    return family, x, values | {x: draws}, {ROWS: rows}


@pytest.mark.parametrize("name", TWINS)
def test_density(name):
    family, x, values, sizes = drawn(name, 9)
    assert_allclose(evaluate(family.log_density(x), values, sizes), TWINS[name](values[x]))


@pytest.mark.parametrize("name", VECTORS)
def test_gradients(name):
    family, x, values, sizes = drawn(name, 4)
    free = [node for node in values if node is not x or name != "Multinomial"]
    output = family.log_density(x)
    for node, slope in zip(free, gradient(output, free), strict=True):
        expected = finite_differences(output, node, values, sizes)
        assert_allclose(evaluate_on(slope, node.axes, values, sizes), expected, atol=1e-6)


@pytest.mark.parametrize("name", VECTORS)
def test_draws_follow_the_density(name):
    """The score averages to 0 only if the draws and the normalising constant are both right."""
    family, x, values, _ = drawn(name, 20_000)
    one = placeholder("one", *family.event_axes())
    free = [node for node in values if node is not x]
    for slope in gradient(family.log_density(one), free):
        scores = evaluate(slope, values | {one: values[x]}, {})
        assert (abs(scores.mean(0)) < 4 * scores.std(0) / math.sqrt(len(scores))).all()


@pytest.mark.parametrize("name", ["MVNormal", "Dirichlet", "Multinomial", "LKJ"])
def test_moments(name):
    family, x, values, sizes = drawn(name, 20_000)
    mean, variance = (evaluate(m, values, sizes) for m in (family.expectation(), family.variance()))
    for found, expected in [(values[x], mean), ((values[x] - mean) ** 2, variance)]:
        assert (abs(found.mean(0) - expected) < 4 * found.std(0) / math.sqrt(len(found))).all()


@pytest.mark.parametrize(
    ("size", "volume"), [(2, 2), (3, math.pi**2 / 2), (4, 32 * math.pi**2 / 27)]
)
def test_flat_lkj_is_one_over_the_volume_of_correlation_matrices(size, volume):
    pairs = correlation_axis("pairs", size)
    x = placeholder("x", pairs)
    found = evaluate(LKJ(1, pairs).log_density(x), {x: np.full(pairs.size, 0.2)}, {})
    assert found == pytest.approx(-math.log(volume))


def test_lkj_rules_out_what_is_no_correlation_matrix():
    x = placeholder("x", PAIRS)
    assert np.isnan(evaluate(LKJ(1, PAIRS).log_density(x), {x: np.array([0.9, 0.9, -0.9])}, {}))


def test_covariance_factor():
    family, values = VECTORS["MVNormal"]
    found = [evaluate(entry, values, {}) for row in family.cholesky() for entry in row]
    assert_allclose(found, np.linalg.cholesky(COVARIANCE)[np.tril_indices(3)])


def test_ordered_draws_rise():
    _, x, values, _ = drawn("Ordered", 100)
    assert (np.diff(values[x]) > 0).all()


def test_an_event_axis_need_not_be_the_last():
    later = Axis(Kind.ELEMENTS, "z", 2)
    alpha = placeholder("alpha", THREE, later)
    values = {alpha: np.array([[1e6, 1e-3], [1e-3, 1e-3], [1e-3, 1e6]])}
    draws = Dirichlet(alpha, THREE).sample(alpha.axes, values, {}, (5,), np.random.default_rng(1))
    assert_allclose(draws, np.broadcast_to([[1, 0], [0, 0], [0, 1]], (5, 3, 2)), atol=1e-4)
