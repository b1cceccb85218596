"""Small worked examples through the public calls, against closed forms and quadrature."""

import numpy as np
import pytest
from pytest import approx

import posterity as po


def fit(text, data, **options):
    return po.Model(text.replace("; ", "\n")).fit(data, seed=1, checks=False, **options)


def test_a_bent_coin():
    post = fit("heads ~ Binomial(12, π); π ~ Candidates([0.3, 0.5, 0.7], [1, 2, 1])", {"heads": 9})
    assert post["π"].mean() == approx(0.63666665)


def test_a_shape_is_normalised_in_the_evidence():
    assert fit("W ~ Binomial(9, p); p ~ Density(p, 0, 1)", {"W": 6}).log_evidence() == approx(
        -2.061423
    )


def test_both_modes_are_weighed():
    post = fit("y ~ Normal(theta ^ 2, 0.1); theta ~ Normal(0.5, 2)", {"y": 4})
    assert post.probability("theta > 0") == approx(0.62241339)


@pytest.mark.parametrize(
    ("method", "figures"),
    [
        ("grid", [154.60714, 0.41435386, 7.770049, 0.2946287]),
        ("quap", [154.60703, 0.41199459, 7.7313316, 0.29138598]),
    ],
)
def test_heights(method, figures):
    noise = np.random.default_rng(1).normal(size=352)
    heights = 154.597097 + 7.742331 * (noise - noise.mean()) / noise.std(ddof=1)
    text = "h ~ Normal(mu, sigma); mu ~ Normal(178, 20); sigma ~ Uniform(0, 50)"
    post = fit(text, {"h": heights}, method=method)
    mu, sigma = post["mu"], post["sigma"]
    assert [mu.mean(), mu.sd(), sigma.mean(), sigma.sd()] == approx(figures, abs=1e-5)


def test_an_update_keeps_correlations():
    post = fit("y ~ Normal(a + b, 0.1); a, b ~ Normal(0, 1)", {"y": 1}).update({"y": 1})
    assert [post["a"].sd(), post["a + b"].sd()] == approx([0.70798791, 0.070622455])


def test_a_sampled_update_follows_a_surprise():
    text = "y ~ Binomial(n, p); logit(p) = a; a ~ Normal(0, 1.5)"
    p = fit(text, {"y": 4, "n": 40}, method="nuts").update({"y": 40, "n": 80})["p"]
    assert p.mean() == approx(0.36867613, abs=4 * p.mcse())


def test_a_prediction_keeps_the_fitted_mean():
    text = "y ~ Normal(a + b * (x - mean(x)), 0.1); a, b ~ Normal(0, 100)"
    y = fit(text, {"x": [0, 10, 20], "y": [1, 3, 5]}).predict({"x": [20]})["y"]
    assert [*y.mean(), *y.sd()] == approx([5, 0.13540064])


def test_a_prediction_keeps_labels_and_their_order():
    data = {"g": [10, 10, 20, 20, 30, 30], "y": [0, 0, 10, 10, 20, 20]}
    y = fit("y ~ Normal(a[g], 1); a[g] ~ Normal(0, 10)", data).predict({"g": [30, 10]})["y"]
    assert y.mean() == approx([19.900498, 0])
