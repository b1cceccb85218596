import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz

from posterity.diagnostics import psis, reliable_k


@pytest.mark.parametrize(("draws", "r_eff"), [(100, 1), (1000, 1), (4000, 1), (4000, 0.4)])
def test_agrees_with_arviz(draws, r_eff):
    spread = np.geomspace(0.01, 8, 40)[:, None]
    log_weights = np.random.default_rng(0).normal(size=(40, draws)) * spread - 500
    expected, expected_k = arviz.psislw(-log_weights, r_eff=r_eff)  # It negates its input.
    smoothed, k = psis(log_weights, r_eff)
    assert k == pytest.approx(expected_k, abs=1e-8)
    assert np.abs(smoothed - expected).max() < 1e-8


@pytest.mark.parametrize("shape", [0.2, 0.5, 1.0])
def test_recovers_the_shape_of_a_pareto_tail(shape):
    log_weights = shape * np.random.default_rng(1).exponential(size=(50, 40_000))
    assert psis(log_weights)[1].mean() == pytest.approx(shape, abs=0.04)


def test_equal_weights_have_no_tail():
    smoothed, k = psis(np.full(100, 3.0))
    assert np.exp(smoothed) == pytest.approx(0.01)
    assert k.shape == ()
    assert k == 0


def test_weights_with_two_values_are_left_as_they_are():
    weights = np.where(np.arange(4000) < 100, 2.0, 1.0)
    smoothed, k = psis(np.log(weights))
    assert np.exp(smoothed) == pytest.approx(weights / weights.sum())
    assert k < reliable_k(4000)


def test_one_weight_that_swamps_the_rest_is_unreliable():
    log_weights = np.random.default_rng(2).normal(size=4000)
    log_weights[7] = 2000
    assert psis(log_weights)[1] > reliable_k(4000)


def test_impossible_draws_keep_no_weight():
    log_weights = np.random.default_rng(3).normal(size=1000)
    log_weights[:300] = -np.inf
    smoothed, k = psis(log_weights)
    assert np.exp(smoothed[:300]).max() == 0
    assert np.exp(smoothed).sum() == pytest.approx(1)
    assert k < 0.7


@pytest.mark.parametrize("row", [np.arange(10.0), np.full(99, -np.inf), np.r_[np.inf, np.ones(99)]])
def test_what_cannot_be_fitted_is_unreliable(row):
    assert psis(row)[1] == np.inf
