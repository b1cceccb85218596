"""ArviZ reads the tree, and agrees with our own figures."""

import arviz as az
import numpy as np
import pytest
from matplotlib import pyplot
from pictured import fit, globe, line, pooled


@pytest.fixture(scope="module")
def tree():
    return line().to_arviz()


def test_the_summaries_agree(tree):
    theirs = az.summary(tree, round_to="none")
    ours = line().summary().to_pandas().set_index("unknown")
    assert sorted(theirs.index) == sorted(ours.index)
    for their_name, our_name in [("mean",) * 2, ("ess_bulk", "ess"), ("r_hat", "rhat")]:
        assert theirs.loc[ours.index, their_name].to_numpy() == pytest.approx(ours[our_name], 1e-4)


def test_leave_one_out_agrees(tree):
    theirs = az.loo(tree, pointwise=True)
    assert theirs.elpd_i.values == pytest.approx(line().loo().pointwise, abs=0.01)


def test_an_exact_fit_has_draws_too():
    summary = az.summary(globe().to_arviz(), round_to="none")
    assert summary.loc["p", "mean"] == pytest.approx(8 / 14, abs=4 * summary.loc["p", "mcse_mean"])


def test_power_scaling_finds_the_prior_that_matters():
    belief = fit("y ~ Normal(mu, 1)\nmu ~ Normal(0, 0.3)", {"y": [2.0, 2.5, 3.0]})
    assert az.psense(belief.to_arviz(), group="prior")["mu"] > 0.2
    assert az.psense(line().to_arviz(), group="prior")["b"] < 0.05


@pytest.mark.parametrize(
    "name",
    [
        "plot_dist",
        "plot_trace",
        "plot_rank",
        "plot_forest",
        "plot_pair",
        "plot_energy",
        "plot_prior_posterior",
        "plot_ppc_dist",
        "plot_loo_pit",
    ],
)
def test_the_usual_plots_are_drawn(tree, name):
    figure = getattr(az, name)(tree, backend="matplotlib").viz["figure"].item()
    assert any(ax.lines or ax.collections for ax in figure.axes)
    pyplot.close(figure)


def test_labels_pick_groups():
    found = az.extract(pooled().to_arviz(), var_names="a").sel(site="site 3")
    assert np.array_equal(found, pooled().draws["a[site 3]"].ravel())
