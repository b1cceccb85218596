"""Every family of single numbers against SciPy."""

import numpy as np
import pytest
from differences import evaluate_on, finite_differences
from families import CASES, ROWS, VECTORS, X
from numpy.testing import assert_allclose, assert_array_equal

from posterity.distributions import FAMILIES, At, Density, Domain, Integers
from posterity.graph import evaluate, gradient, where


def over(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


every_case = over(CASES)
with_tails = over([case for case in CASES if case.ours.has_tails])


def at(case, expr, x):
    return evaluate_on(expr, (ROWS,), *case.given(x))


def their_log_density(case, x):
    return case.theirs.logpmf(x) if case.discrete else case.theirs.logpdf(x)


def test_the_table_leaves_no_family_out():
    covered = {case.ours.name for case in CASES} | set(VECTORS)
    assert set(FAMILIES) - covered == {"Censored"}  # Which has tests of its own.


@every_case
def test_sound_arguments_are_accepted(case):
    for part in case.ours.walk():
        assert part.fault() is None
        assert all(evaluate(holds, *case.given([])) for holds, _ in part.conditions())


@every_case
def test_density(case):
    x = case.points()
    found = at(case, case.ours.log_density(X), x)
    tolerance = 1e-8 if isinstance(case.ours, Density) else 1e-11
    assert_allclose(found, their_log_density(case, x), rtol=0, atol=tolerance)


@every_case
def test_no_density_outside_the_support(case):
    x = np.concatenate([case.points() + shift for shift in (-20, -1, -0.5, 0.5, 1, 20)])
    low, high = case.theirs.support()
    outside = (x < low) | (x > high) | (case.discrete and case.theirs.pmf(x) == 0)
    found = at(case, case.ours.log_density_anywhere(X), x)
    assert_array_equal(found[outside], -np.inf)
    assert np.isfinite(found[~outside & (x != low) & (x != high)]).all()


@with_tails
def test_tails(case):
    x = np.concatenate([case.points(), case.points() - 1.5, case.points() + 0.5])
    below, above = (np.exp(at(case, tail, x)) for tail in case.ours.log_tails(X))
    assert_allclose(below, case.theirs.cdf(x), rtol=1e-8, atol=1e-14)
    assert_allclose(above, case.theirs.sf(x), rtol=1e-8, atol=1e-14)


@every_case
def test_numeric_cdf_and_quantiles(case):
    numbers, x = At(*case.given([])), case.points()
    near = np.concatenate([x, x - 1.5, x + 0.5])
    assert_allclose(case.ours.cdf(numbers, near), case.theirs.cdf(near), atol=1e-9)
    q = np.array([0.002, 0.11, 0.52, 0.89, 0.998])
    assert_allclose(case.ours.quantile(numbers, q), case.theirs.ppf(q), rtol=1e-7)


@over([case for case in CASES if case.ours.variance() is not None])
def test_moments(case):
    mean, variance = (
        evaluate(each, *case.given([])) for each in (case.ours.expectation(), case.ours.variance())
    )
    assert_allclose(mean, case.theirs.mean(), rtol=1e-8)
    if np.isfinite(mean):
        assert_allclose(variance, case.theirs.var(), rtol=1e-8)
    else:
        assert not np.isfinite(variance)


@every_case
def test_draws(case):
    values, _ = case.given([])
    draws = case.ours.sample((ROWS,), values, {ROWS: 50}, (200,), np.random.default_rng(1))
    assert draws.shape == (200, 50)
    assert draws.dtype == float
    assert np.isfinite(at(case, case.ours.log_density_anywhere(X), draws.ravel())).all()
    x = case.points()
    expected = np.minimum(case.theirs.cdf(x), 1)
    found = (draws.reshape(-1, 1) <= x).mean(0)
    assert (abs(found - expected) <= 4 * np.sqrt(expected * (1 - expected) / draws.size)).all()


@every_case
def test_gradients(case):
    values, sizes = case.given(case.points()[1:-1])
    free = case.free if case.discrete else [*case.free, X]
    tails = [where(tail > -np.inf, tail, 0) for tail in case.ours.log_tails(X) or ()]
    for output in [case.ours.log_density(X), *tails]:
        for node, slope in zip(free, gradient(output, free), strict=True):
            found = evaluate_on(slope, node.axes, values, sizes)
            expected = finite_differences(output, node, values, sizes, 1e-7 if node is X else 1e-6)
            assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


OUTSIDE = {
    Domain.POSITIVE: [-0.4, -1.0, -2.5, -2000.5],
    Domain.NON_NEGATIVE: [-0.4, -2.5],
    Domain.UNIT: [-0.2, 1.3],
    Domain.OPEN_UNIT: [-0.2, 1.3],
}


@over([case for case in CASES if isinstance(case.build, type)])
def test_arguments_outside_their_domains_give_no_density(case):
    x = case.points()
    if isinstance(support := case.ours.support(), Integers):
        x = np.append(x, [0, 0 if support.upper is None else case.theirs.support()[1]])
    values, sizes = case.given(x)
    checked = 0
    for node, domain in zip(case.nodes, case.ours.parameters.values(), strict=True):
        for bad in OUTSIDE.get(domain, []):
            found = evaluate(case.ours.log_density(X), values | {node: np.float64(bad)}, sizes)
            assert not (found > -np.inf).any()
            checked += 1
    assert checked or case.name == "Uniform"


@over([case for case in CASES if case.ours.standardised()])
def test_standardised(case):
    location, scale, standard = case.ours.standardised()
    x = case.points()
    found = at(case, standard.log_density((X - location) / scale), x) - np.log(case.args[-1])
    assert_allclose(found, their_log_density(case, x), atol=1e-11)
