"""Data at the edges get the right answer, known some other way, or a refusal that says why."""

import numpy as np
import pytest
from pictured import fit
from scipy import special

import posterity as po

RNG = np.random.default_rng(0)
X = RNG.normal(size=60)
Y = 1 + 2 * X + RNG.normal(size=60)
GROUPS = "y ~ Normal(a[g], 1)\na[g] ~ Normal(m, 2)\nm ~ Normal(0, 5)"


def assert_near(quantity, mean, sd):
    assert quantity.mean() == pytest.approx(mean, abs=0.12 * sd)
    assert quantity.sd() == pytest.approx(sd, rel=0.1, abs=0)


@pytest.mark.parametrize("method", ["auto", "nuts", "quap"])
@pytest.mark.parametrize(
    ("x", "y"),
    [(X * 1e-9, Y), (X * 1e9, Y), (0 * X, Y), (0 * X + 3, Y), (X[:1], Y[:1]), (X, 0 * Y)],
    ids=["tiny", "vast", "zero column", "constant column", "one row", "zero outcomes"],
)
def test_a_line_matches_its_closed_form(x, y, method):
    post = fit("y ~ Normal(a + b * x, 1)\na, b ~ Normal(0, 5)", {"x": x, "y": y}, method=method)
    design = np.column_stack([np.ones_like(x), x])
    covariance = np.linalg.inv(design.T @ design + np.eye(2) / 25)
    for name, mean, variance in zip(
        "ab", covariance @ design.T @ y, covariance.diagonal(), strict=True
    ):
        assert_near(post[name], mean, variance**0.5)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_a_predictors_units_change_only_its_slope(scale):
    def slope(x):
        data = {"x": x, "y": Y > 1}
        return po.Model.from_formula("y ~ x", data, "bernoulli").fit(data, seed=1)["b_x"]

    plain = slope(X)
    assert_near(slope(X * scale), plain.mean() / scale, plain.sd() / scale)


@pytest.mark.parametrize("groups", [1, 60], ids=["one group", "groups of one"])
def test_a_hierarchy_matches_its_closed_form(groups):
    post = fit(GROUPS, {"y": Y, "g": np.arange(60) % groups})
    from_data = groups / (4 + groups / 60)
    precision = from_data + 1 / 25
    assert_near(post["m"], Y.mean() * from_data / precision, precision**-0.5)


@pytest.mark.parametrize("method", ["auto", "nuts"])
def test_no_successes_match_a_fine_sum(method):
    text = "y ~ Bernoulli(logistic(a))\na ~ Normal(0, 3)"
    a = np.linspace(-30, 10, 4001)
    weights = special.softmax(60 * special.log_expit(-a) - a**2 / 18)
    mean = weights @ a
    post = fit(text, {"y": np.zeros(60)}, method=method)
    assert_near(post["a"], mean, (weights @ (a - mean) ** 2) ** 0.5)


@pytest.mark.parametrize(
    ("formula", "data", "reason"),
    [
        ("y ~ x", {"x": X, "y": 0 * Y}, "`y` is the same on every row"),
        ("y ~ x", {"x": X[:1], "y": Y[:1]}, "`y` is the same on every row"),
        ("y ~ scale(x)", {"x": 0 * X, "y": Y}, "`x` is the same on every row"),
        ("y ~ (1 | g)", {"g": ["a"] * 60, "y": Y}, "`g` has fewer than two labels"),
    ],
)
def test_what_has_no_spread_is_named(formula, data, reason):
    with pytest.raises(po.ModelError, match=reason):
        po.Model.from_formula(formula, data).fit(data, seed=1)
