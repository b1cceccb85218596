"""Other priors: stated, rescaled, and matched to a range."""

import numpy as np
import pytest
from scipy import stats

import posterity as po
from posterity.belief.other_priors import with_rescaled
from posterity.native.machine import load

LINE = "y ~ Normal(a + b * x, s)\na, b ~ Normal(0, 3)\ns ~ Exponential(1)"
ROWS = {"x": [1, 2, 3, 4, 5], "y": [2.1, 3.9, 6.2, 7.8, 9.0], "g": list("aabbc")}


def fit(text, data):
    return po.Model(text).fit(data, seed=1, checks=False)


@pytest.fixture(scope="module")
def globe():
    return fit("W ~ Binomial(N, p)\np ~ Uniform(0, 1)", {"W": 6, "N": 9})


def test_stated_priors(globe):
    found = globe.sensitivity(["p ~ Beta(2, 8)", "p ~ Beta(8, 2)"], ask=["p", "p > 0.5"])
    exact = stats.beta([7, 8, 14], [4, 11, 5])
    assert found.priors == ["as stated", "p ~ Beta(2, 8)", "p ~ Beta(8, 2)"]
    assert found.mean == pytest.approx(np.c_[exact.mean(), exact.sf(0.5)])
    assert found.interval[:, 0, 0] == pytest.approx(exact.ppf(0.055))
    assert found.ranges["p"] == pytest.approx((8 / 19, 14 / 19))
    assert "The probability of `p > 0.5` runs from 0.2403 to 0.9846." in repr(found)


def test_a_prior_that_fails_is_named(globe):
    found = globe.sensitivity({"none": "p ~ Candidates([0])", "even": "p ~ Beta(1, 1)"})
    assert "impossible" in found.failures["none"]
    assert found.mean[:, 0] == pytest.approx([7 / 11, np.nan, 7 / 11], nan_ok=True)
    assert "No answer for none" in repr(found)


def test_one_of_a_shared_line_changes_without_compiling_again():
    post = fit(LINE, ROWS)
    post.sensitivity("b ~ Normal(0, 2)")
    compiled = load.cache_info().misses
    found = post.sensitivity(["b ~ Normal(0, 0.01)", "b ~ Normal(1, 7)"], ["a", "b"])
    assert load.cache_info().misses == compiled
    assert found.sd[1, 1] == pytest.approx(0.01, rel=0.1)
    assert found.sd[1, 0] > 0.5


def test_a_prior_may_bring_its_own_unknowns():
    post = fit("y ~ Normal(a[g], 1)\na[g] ~ Normal(0, 10)", ROWS)
    found = post.sensitivity("a[g] ~ Normal(m, 0.01)\nm ~ Normal(0, 10)")
    assert found.mean[1] == pytest.approx(5.79, abs=0.06)
    with pytest.raises(po.ModelError, match=r"the model has `a\[g\]`, with another index"):
        post.sensitivity("a ~ Normal(0, 1)")


def test_a_prior_may_be_stated_through_a_link(globe):
    # A standard logistic on the log odds is flat on the chance.
    found = globe.sensitivity("logit(p) = a\na ~ Logistic(0, 1)")
    assert found.quantities == ["p"]
    assert found.mean[1] == pytest.approx(7 / 11)


def test_labels_are_followed_by_their_chances():
    post = fit(
        'y ~ Bernoulli(if(c == "fair", 0.5, 1))\nc ~ Candidates(["fair", "bent"], [4, 1])', {"y": 1}
    )
    found = post.sensitivity()
    assert found.quantities == ['c == "fair"', 'c == "bent"']
    assert found.mean[:, 0] == pytest.approx([2 / 3, 8 / 9, 1 / 2], abs=1e-3)


@pytest.mark.parametrize(
    ("prior", "narrower", "wider"),
    [
        ("dexp(rate=2)", "dexp(rate=4)", "dexp(rate=1)"),
        ("Uniform(0, 50)", "Uniform(0, 25)", "Uniform(0, 100)"),
        ("Uniform(1, 9)", "Uniform(3, 7)", "Uniform(0, 13)"),
        ("Uniform(0.25, 0.75)", "Uniform(0.375, 0.625)", "Uniform(0, 1)"),
        ("Uniform(0.5, 1)", "Uniform(0.625, 0.875)", "Uniform(0.25, 1)"),
        ("Uniform(0, 1)", "Beta(4, 4)", "Beta(0.25, 0.25)"),
        ("Gamma(4, 2)", "Gamma(16, 8)", "Gamma(1, 0.5)"),
        ("HalfNormal(sd(x))", "HalfNormal(0.5 * (sd(x)))", "HalfNormal(2 * (sd(x)))"),
        ("Truncated(Normal(1, 2), 0)", "Truncated(Normal(1, 1), 0)", "Truncated(Normal(1, 4), 0)"),
    ],
)
def test_default_priors(prior, narrower, wider):
    post = fit(f"y ~ Normal(2 * x, s)\ns ~ {prior}", ROWS)
    found = post.sensitivity()
    assert found.priors[1:] == [f"s ~ {narrower}", f"s ~ {wider}"]
    assert found.mean == pytest.approx(post.sensitivity(found.priors[1:]).mean)


def test_rescaling_keeps_the_length_of_ordered_unknowns():
    post = fit("y ~ Normal(m[1] + m[2] * x, 1)\nm ~ Ordered(Normal(0, 2), 2)", ROWS)
    found = post.sensitivity()
    assert found.priors[1] == "m ~ Ordered(Normal(0, 1), 2)"
    assert not found.failures


def test_only_top_level_priors_are_rescaled():
    text = "y ~ Normal(a[g], 1)\na[g] ~ Normal(m, t)\nm ~ Normal(0, 4)\nt ~ HalfNormal(2)"
    assert list(with_rescaled(fit(text, ROWS).posterior.joint)) == [
        "m ~ Normal(0, 2)",
        "m ~ Normal(0, 8)",
        "t ~ HalfNormal(1)",
        "t ~ HalfNormal(4)",
        "all narrower",
        "all wider",
    ]


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ("q ~ Beta(1, 1)", "not a prior for any unknown"),
        ("W ~ Poisson(3)", "`W` is observed"),
        (["p ~ Beta(1, 1)", "p ~ Beta(-1, 1)"], "must be above 0"),
        ([], "give from 1 to"),
        (3, "must be text"),
    ],
)
def test_bad_priors(globe, priors, message):
    with pytest.raises(po.ModelError, match=message):
        globe.sensitivity(priors)


@pytest.mark.parametrize(
    ("family", "between"),
    [
        *((name, (150, 190)) for name in ("Normal", "Cauchy", "Laplace", "Logistic", "Uniform")),
        *(
            (name, (0.5, 40))
            for name in ("Gamma", "InverseGamma", "Weibull", "Pareto", "LogNormal")
        ),
        ("Normal", (1e9, 1e9 + 1)),
        ("Gamma", (99, 101)),
        ("Gamma", (1e-6, 1e3)),
        ("Beta", (0.02, 0.10)),
        ("Beta", (1e-7, 1e-5)),
        ("Beta", (0.001, 0.9999)),
        ("StudentT", (-1, 5)),
        *((name, (0, 3)) for name in ("HalfNormal", "HalfCauchy", "HalfStudentT", "Exponential")),
    ],
)
def test_an_elicited_prior_holds_its_range(family, between):
    prior = po.elicit(family, between, mass=0.9, nu=4 if "StudentT" in family else None)
    belief = po.Model(f"x ~ {prior}").prior()
    below = belief["x"].asked.marginal.cdf(between)
    assert below == pytest.approx([0.05, 0.95] if between[0] else [0, 0.9], abs=5e-4)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("Beta", (2, 10)), "Write 2% as 0.02"),
        (("Normal", (2, 1)), "two rising numbers"),
        (("Normal", "wide"), "two rising numbers"),
        (("Gamma", (0, 1)), "use `HalfNormal`"),
        (("HalfNormal", (1, 2)), "has only a scale"),
        (("StudentT", (1, 2)), "needs `nu`"),
        (("Poisson", (1, 2)), "`family` must be one of"),
        (("Normal", (1, 2), 90), "Write 89% as 0.89"),
        (("Normal", (-1e308, 1e308)), "no `Normal` could be found"),
    ],
)
def test_bad_ranges(args, message):
    with pytest.raises(po.ModelError, match=message):
        po.elicit(*args)
