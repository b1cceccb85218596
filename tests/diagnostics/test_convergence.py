import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz

from posterity.diagnostics import diagnose, ess_mean, mcse_mean


def autoregression(rho, shape, seed=0):
    draws = np.random.default_rng(seed).normal(size=shape)
    for t in range(1, shape[1]):
        draws[:, t] += rho * draws[:, t - 1]
    return draws


SHAPE = (4, 600, 5)
APART = np.arange(4)[:, None, None]
SAMPLES = {
    "independent": autoregression(0, SHAPE),
    "antithetic": autoregression(-0.8, SHAPE),
    "slow": autoregression(0.8, SHAPE),
    "very slow": autoregression(0.995, SHAPE),
    "mixed speeds": autoregression(np.linspace(-0.9, 0.99, 70), (4, 600, 70)),
    "chains apart": autoregression(0.3, SHAPE) + APART,
    "scales apart": autoregression(0.3, SHAPE) * (1 + APART),
    "heavy tails": np.random.default_rng(1).standard_cauchy(SHAPE),
    "vast range": np.exp(12 * autoregression(0.3, SHAPE)),
    "counts": np.round(autoregression(0.5, SHAPE)),
    "flags": (autoregression(0.5, SHAPE) > 1).astype(float),
    "repeated draws": autoregression(0, (4, 300, 5)).repeat(2, axis=1),
    "far from zero": 1e6 + autoregression(0.5, SHAPE),
    "short": autoregression(0.5, (2, 12, 20)),
    "shortest": autoregression(0, (2, 4, 20)),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_agrees_with_arviz(name):
    draws = SAMPLES[name]
    axes = {"chain_axis": 0, "draw_axis": 1}
    ours = diagnose(draws)
    assert ours.rhat == pytest.approx(arviz.rhat(draws, **axes), rel=1e-8)
    assert ours.ess_bulk == pytest.approx(arviz.ess(draws, method="bulk", **axes), rel=1e-8)
    tail = arviz.ess(draws, method="tail", prob=(0.05, 0.95), **axes)
    assert ours.ess_tail == pytest.approx(tail, rel=1e-8)
    assert ours.mcse_mean == pytest.approx(arviz.mcse(draws, method="mean", **axes), rel=1e-8)
    assert mcse_mean(draws) == pytest.approx(ours.mcse_mean, rel=1e-12)
    assert ess_mean(draws) == pytest.approx(arviz.ess(draws, method="mean", **axes), rel=1e-8)


def test_the_middle_draw_of_an_odd_chain_is_left_out():
    draws = autoregression(0.5, (4, 101, 3))
    assert np.array_equal(diagnose(draws), diagnose(np.delete(draws, 50, axis=1)))


def test_effective_size_of_an_autoregression_is_near_its_closed_form():
    sizes = ess_mean(autoregression(0.5, (4, 2000, 50)))
    assert sizes.mean() == pytest.approx(8000 / 3, rel=0.04)


@pytest.mark.parametrize("elements", [(), (1,), (2, 3), (0,)])
def test_results_have_the_shape_of_the_elements(elements):
    draws = autoregression(0, (1, 50, *elements))
    assert {part.shape for part in diagnose(draws)} == {elements}
    assert mcse_mean(draws).shape == elements


@pytest.mark.parametrize("value", [0.0, 0.1, -1e300, 5e-324])
def test_a_constant_has_converged(value):
    assert tuple(diagnose(np.full((4, 100), value))) == (1, 400, 400, 0)


def test_chains_stuck_at_different_values_have_not_converged():
    stuck = diagnose(np.broadcast_to(APART * 0.1, (4, 100, 1)))
    assert stuck.rhat == np.inf
    assert stuck.ess_bulk < 10


def test_a_draw_that_is_not_finite_spoils_only_its_own_element():
    draws = autoregression(0, (4, 100, 3))
    expected = np.array(diagnose(draws))
    draws[0, 3, 0], draws[1, 5, 2] = np.nan, np.inf
    expected[:, [0, 2]] = np.nan
    assert np.array_equal(diagnose(draws), expected, equal_nan=True)


def test_too_few_draws_give_nan():
    assert np.isnan(diagnose(np.arange(6.0).reshape(2, 3))).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_changes_only_the_error(scale):
    draws = SAMPLES["slow"]
    plain, scaled = diagnose(draws), diagnose(draws * scale)
    assert scaled.ess_bulk == pytest.approx(plain.ess_bulk)
    assert scaled.mcse_mean / scale == pytest.approx(plain.mcse_mean)


def test_truth_values_are_accepted_and_the_input_is_untouched():
    draws = autoregression(0.5, (4, 100))
    before = draws.copy()
    assert mcse_mean(draws > 0) == mcse_mean((draws > 0) * 1.0)
    diagnose(draws), mcse_mean(draws)
    assert np.array_equal(draws, before)
