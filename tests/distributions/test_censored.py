"""Censored values, and the spike of zeros among amounts."""

import numpy as np
from families import ROWS, V, X
from numpy.testing import assert_allclose
from scipy import stats

import posterity.distributions as d
from posterity.graph import evaluate, log, placeholder

RIGHT, LEFT, UNTIL = (placeholder(name, ROWS) for name in ("right", "left", "until"))
# One row of each kind: exact, right, left, and within an interval.
KINDS = {
    X: np.full(4, 3.0),
    RIGHT: np.array([0, 1, 0, 0]),
    LEFT: np.array([0, 0, 1, 0]),
    UNTIL: np.array([3, 3, 3, 5]),
}


def chances(family, values=KINDS):
    return np.exp(evaluate(family.log_density(X), values, {ROWS: len(values[X])}))


def test_each_kind_of_censoring():
    twin = stats.gamma(2.5, 0, 2)
    expected = [twin.pdf(3), twin.sf(3), twin.cdf(3), twin.cdf(5) - twin.cdf(3)]
    assert_allclose(chances(d.Censored(d.Gamma(2.5, 0.5), RIGHT, LEFT, UNTIL)), expected)


def test_censored_counts_include_their_bounds():
    twin = stats.poisson(4)
    expected = [twin.pmf(3), twin.sf(2), twin.cdf(3), twin.pmf([3, 4, 5]).sum()]
    assert_allclose(chances(d.Censored(d.Poisson(4), RIGHT, LEFT, UNTIL)), expected)


def test_only_exact_values_carry_a_jacobian():
    of_log = d.Transformed(d.Censored(d.Normal(1, 2), RIGHT, LEFT), log(V), V)
    assert_allclose(chances(of_log), chances(d.Censored(d.LogNormal(1, 2), RIGHT, LEFT)))


def test_a_wait_of_at_least_nothing_is_certain():
    values = {X: np.zeros(2), RIGHT: np.array([1, 0])}
    assert_allclose(chances(d.Censored(d.LogNormal(0, 1), RIGHT), values), [1, 0])


def test_draws_are_of_the_true_value():
    family = d.Censored(d.Exponential(2), is_right=1)
    ours, plain = (
        each.sample((), {}, {}, (5,), np.random.default_rng(1)) for each in (family, family.base)
    )
    assert_allclose(ours, plain)


def test_zero_inflated_amounts():
    family = d.ZeroInflated(0.2, d.LogNormal(0, 1))
    expected = [0.2, 0.8 * stats.lognorm(1).pdf(2)]
    assert_allclose(chances(family, {X: np.array([0, 2])}), expected)
    assert family.outcomes_only


def test_an_exact_zero_stays_outside_a_limited_lognormal():
    base = d.LogNormal(0, 1)
    assert not d.Censored(base, RIGHT).includes_bounds
    assert not d.Truncated(base, upper=3).includes_bounds
    assert d.Truncated(base, lower=1).includes_bounds
