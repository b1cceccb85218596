"""`do` and `effect`, against closed forms in the same posterior draws."""

import numpy as np
import pytest
from scipy.special import expit

import posterity as po

ROWS = 200


def fit(text, data):
    return po.Model(text).fit(data, method="nuts", seed=1, checks=False)


def assert_same(found, expected, within=0.05):
    """The mean and the sd agree, to a share of the sd."""
    assert found.mean() == pytest.approx(np.mean(expected), abs=within * np.std(expected))
    assert found.sd() == pytest.approx(np.std(expected), rel=within)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    z, e1, e2, e3 = rng.normal(size=(4, ROWS))
    x = z + e1
    m = 0.5 * x + e2
    g = rng.choice(["p", "q"], ROWS, p=[0.3, 0.7])
    cured = rng.random(ROWS) < expit(np.where(g == "p", 2, 0.5) * x - z)
    visits = rng.poisson(np.exp(0.4 * m))
    y = x + 2 * m + 3 * z + e3
    return {"z": z, "x": x, "m": m, "y": y, "g": g, "cured": cured, "visits": visits}


@pytest.fixture(scope="module")
def linear(data):
    text = """
    x ~ Normal(zx * z, 1)
    m ~ Normal(xm * x, 1)
    y ~ Normal(xy * x + my * m + zy * z, 1)
    zx, xm, xy, my, zy ~ Normal(0, 5)
    """
    return fit(text, data)


def test_a_total_effect_runs_through_the_mediator_but_not_the_confounder(linear):
    total = linear["xy + xm * my"].draws
    assert_same(linear.effect("x", on="y", start=1, end=4), 3 * total)
    assert_same(linear.effect("x", on="y"), total)
    assert_same(linear.effect("z", on="y"), linear["zy + zx * (xy + xm * my)"].draws)
    assert_same(linear.effect("m", on="y"), linear["my"].draws)


def test_nothing_flows_upstream(linear):
    assert linear.effect("m", on="x", start=0, end=1).draws == pytest.approx(0)


def test_do_simulates_the_mediator_and_its_noise(linear):
    mean, my = linear["2 * (xy + xm * my) + zy"].draws, linear["my"].draws
    new = linear.predict({"z": [1], "m": [50]}, do={"x": 2})["y"]
    sd = np.sqrt(mean.var() + 1 + np.mean(my**2))
    assert new.mean() == pytest.approx(mean.mean(), abs=4 * sd / np.sqrt(mean.size))
    assert new.sd() == pytest.approx(sd, rel=0.05)


def test_setting_the_mediator_too_leaves_the_direct_effect(linear):
    low, high = (linear.predict({"z": [0]}, do={"x": x, "m": 1}).expected["y"] for x in (0, 1))
    assert (high.draws - low.draws)[..., 0] == pytest.approx(linear["xy"].draws)


def test_effects_on_the_scale_of_chances_overall_and_by_group(data):
    post = fit("cured ~ Bernoulli(p)\nlogit(p) = b[g] * x + c * z\nb[g], c ~ Normal(0, 3)", data)
    b = post["b"].draws[..., (data["g"] == "q").astype(int)]
    rest = post["c"].draws[..., None] * data["z"]
    change, p = expit(b + rest) - expit(-b + rest), expit(b * data["x"] + rest)
    for by_row, ends in ((change, {"start": -1, "end": 1}), (b * p * (1 - p), {})):
        assert post.effect("x", **ends).draws == pytest.approx(by_row.mean(-1), abs=1e-7)
        by_group = np.stack([by_row[..., data["g"] == label].mean(-1) for label in "pq"], -1)
        assert post.effect("x", by="g", **ends).draws == pytest.approx(by_group, abs=1e-7)


def test_a_curved_outcome_averages_over_the_mediator(data):
    text = (
        "m ~ Normal(a * x, s)\nvisits ~ Poisson(exp(b * m))\na, b ~ Normal(0, 1)\ns ~ Gamma(2, 1)"
    )
    post = fit(text, data)
    expected = post["exp((b * s)^2 / 2) * (exp(2 * a * b) - 1)"].draws
    assert_same(post.effect("x", on="visits", start=0, end=2), expected)


def test_a_prior_that_reads_a_statistic_of_the_cause_is_not_downstream_of_it(data):
    post = fit("y ~ Normal(a + b * x, 3)\na ~ Normal(mean(x), 9)\nb ~ Normal(0, 9 / sd(x))", data)
    assert post.effect("x", start=0, end=1).draws == pytest.approx(post["b"].draws)
