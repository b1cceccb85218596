import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats
from solving import ask, fit, prior

from posterity.data import read
from posterity.errors import ModelError, UnreliableFit
from posterity.joint import for_prediction, wanted

GLOBE = "W ~ Binomial(N, p); p ~ Uniform(0, 1)"


def test_globe():
    posterior = fit(GLOBE, {"W": 6, "N": 9})
    p, exact = ask(posterior, "p"), stats.beta(7, 4)
    assert (posterior.method, posterior.log_evidence) == ("conjugate", approx(np.log(0.1)))
    assert (p.mean(), p.sd(), p.mcse_mean()) == (approx(7 / 11), approx(0.13886593), 0)
    assert p.quantile([0.055, 0.945]) == approx([0.40031989, 0.84543091])
    assert p.mode() == approx(2 / 3, abs=1e-5)
    low, high = p.hdi(0.89)
    assert exact.cdf(high) - exact.cdf(low) == approx(0.89)
    assert exact.pdf(low) == approx(exact.pdf(high), rel=1e-4)
    assert stats.kstest(p.draws().ravel(), exact.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("expression", "mean"),
    [
        ("p < 0.5", 0.171875),
        ("W >= 7", 0.36996904),
        ("W", 63 / 11),
        ("W + p", 70 / 11),
        ("p / (1 - p)", 7 / 3),
        ("abs(p - 0.5) < 0.1", stats.beta(7, 4).cdf(0.6) - stats.beta(7, 4).cdf(0.4)),
        ("p < 0.001", stats.beta(7, 4).cdf(0.001)),
        ("p > 0.99999", stats.beta(7, 4).sf(0.99999)),
        ("not p > 0.001", stats.beta(7, 4).cdf(0.001)),
    ],
)
def test_expressions_are_exact(expression, mean):
    found = ask(fit(GLOBE, {"W": 6, "N": 9}), expression)
    assert (found.mean(), found.mcse_mean()) == (approx(mean, rel=1e-6, abs=0), 0)


def test_one_value_of_a_long_tailed_count_is_exact():
    posterior = fit("y ~ Geometric(p); p ~ Beta(1, 1)", {"y": 3})
    for value, chance in (0, 1 / 3), (1, 4 / 21), (0.5, 0), (-1, 0):
        found = ask(posterior, f"y == {value}")
        assert (found.mean(), found.mcse_mean()) == (approx(chance), 0)


def test_predictive_weights():
    values, weights = ask(fit(GLOBE, {"W": 6, "N": 9}), "W").weights()
    assert weights == approx(stats.betabinom(9, 7, 4).pmf(values))
    assert ask(prior(GLOBE, {"N": 9}), "W == 4").mean() == approx(0.1)


@pytest.mark.parametrize(
    ("model", "data", "exact"),
    [
        ("x ~ dunif(0, 1); W ~ dbinom(W + L, x)", {"W": 6, "L": 3}, stats.beta(7, 4)),
        ("y ~ Bernoulli(x); x ~ Beta(2, 3)", {"y": [1, None, 0, 1]}, stats.beta(4, 4)),
        ("y ~ Geometric(x); x ~ Beta(mean=0.4, size=5)", {"y": [4, 0]}, stats.beta(4, 7)),
        (
            "calls ~ Poisson(x * hours); x ~ Gamma(10, 2)",
            {"calls": [6, 2, 3], "hours": [1, 1, 2]},
            stats.gamma(21, scale=1 / 6),
        ),
        ("y ~ Exponential(x); x ~ Exponential(2)", {"y": [1, 2]}, stats.gamma(3, scale=1 / 5)),
        (
            "y ~ Normal(1 + x * t, s); x ~ Normal(2, 0.5)",
            {"y": [3, 5], "t": [1, 2], "s": [1, 2]},
            stats.norm(2, 6**-0.5),
        ),
    ],
)
def test_families(model, data, exact):
    posterior = fit(model, data)
    x = ask(posterior, "x")
    assert posterior.method == "conjugate"
    assert [x.mean(), x.sd(), x.quantile(0.1)] == approx(
        [exact.mean(), exact.std(), exact.ppf(0.1)]
    )
    assert posterior.log_evidence == approx(fit(model, data, method="grid").log_evidence, abs=1e-7)


def test_dirichlet():
    posterior = fit("y ~ Categorical(p); p ~ Dirichlet([1, 2, 3])", {"y": [1, 1, 3]})
    assert posterior.log_evidence == approx(np.log(1 / 6 * 2 / 7 * 3 / 8))
    assert ask(posterior, "y").weights()[1] == approx([3 / 9, 2 / 9, 4 / 9])
    assert ask(posterior, "p").quantile(0.9) == approx(stats.beta([3, 2, 4], [6, 7, 5]).ppf(0.9))
    more = ask(posterior, "p[1] > p[2]")
    assert 0 < more.mcse_mean() < 0.002
    assert more.mean() == approx(stats.beta(3, 2).sf(0.5), abs=4 * more.mcse_mean())

    counts = {"y": [[1, 2, 3]], "n": [6]}
    posterior = fit("y ~ Multinomial(n, p); p ~ Dirichlet([1, 1, 1])", counts)
    assert ask(posterior, "p").mean() == approx([2 / 9, 3 / 9, 4 / 9])
    assert posterior.log_evidence == approx(-np.log(28))


def test_a_b_test():
    data = {"arm": ["B", "A"], "sales": [150, 120], "visits": [1000, 1000]}
    posterior = fit("sales ~ Binomial(visits, p[arm]); p[arm] ~ Beta(1, 1)", data)
    assert ask(posterior, 'p["A"]').mean() == approx(0.12075848)
    assert ask(posterior, 'p["A"]').sd() == approx(0.010288746)
    assert ask(posterior, 'p["B"] > p["A"]').mean() == approx(0.97506784)
    assert ask(posterior, 'p["B"] - p["A"]').cdf(0) == approx(1 - 0.97506784, abs=1e-6)
    assert ask(posterior, "p / (1 - p)").mean() == approx([121 / 880, 151 / 850])


def test_many_groups_need_no_draws():
    y = np.arange(200_000) % 11
    posterior = fit("y ~ Binomial(10, p[g]); p[g] ~ Beta(1, 1)", {"y": y, "g": np.arange(len(y))})
    assert np.allclose(ask(posterior, "p").mean(), (y + 1) / 12)
    assert ask(posterior, "p[3] > p[14]").mean() == approx(0.5)
    with pytest.raises(ModelError, match="more than the limit of 500,000,000 values"):
        ask(posterior, "p").draws()


def test_new_rows_keep_their_order():
    model = "y ~ Poisson(rate[g] * t); rate[g] ~ Gamma(2, 1)"
    posterior = fit(model, {"y": [3, 30, 5], "g": ["a", "b", "a"], "t": [1, 2, 3]})
    rows = read({"g": ["b", "a", "b"], "t": [1, 10, 4]}, wanted(posterior.joint.statements))
    joint = for_prediction(posterior.joint, rows)
    y = posterior.marginal(joint.forecasts[0].node, joint)
    exact = stats.nbinom([32, 10, 32], [3 / 4, 5 / 15, 3 / 7])
    assert (y.mean(), y.sd()) == (approx(exact.mean()), approx(exact.std()))
    assert y.quantile(0.9).tolist() == exact.ppf(0.9).tolist()


@pytest.mark.parametrize(
    "model",
    [
        "y ~ Bernoulli(p); p ~ Uniform(0, 0.5)",
        "y ~ Bernoulli(p / 2); p ~ Beta(1, 1)",
        "y ~ Poisson(p + 1); p ~ Gamma(1, 1)",
        "y ~ Poisson(p); p ~ Beta(1, 1)",
        "y ~ Normal(p, exp(p)); p ~ Normal(0, 1)",
        "y ~ Normal(p * p, 1); p ~ Normal(0, 1)",
    ],
)
def test_near_misses_are_not_conjugate(model):
    assert fit(model, {"y": [1, 0]}).method == "grid"
    with pytest.raises(ModelError, match="the `conjugate` method does not suit this model"):
        fit(model, {"y": [1, 0]}, method="conjugate")


def test_slow_modules_are_not_imported():
    script = (
        "import sys, posterity as po\n"
        "str(po.Model('W ~ Binomial(9, p)\\np ~ Beta(1, 1)').fit({'W': 6}))\n"
        "print(sorted({'scipy.stats', 'scipy.optimize', 'scipy.integrate'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("shape", [0.001, 0.03])
def test_the_logarithm_of_a_rate_that_underflows(shape):
    posterior = fit(f"y ~ Poisson(r); r ~ Gamma({shape}, 1)", {"y": [0, 0]})
    found, exact = ask(posterior, "log(r)"), stats.loggamma(shape, loc=-np.log(3))
    assert (found.mean(), found.sd()) == (approx(exact.mean()), approx(exact.std()))
    assert found.quantile([0.055, 0.945]) == approx(exact.ppf([0.055, 0.945]), rel=1e-5)


def test_log_odds_of_groups_that_round_onto_a_bound_are_drawn_or_refused():
    text, data = "y ~ Binomial(5, p[g]); p[g] ~ Beta({0}, {0})", {"y": [5, 2, 1], "g": [1, 2, 3]}
    found = ask(fit(text.format(0.5), data), "logit(p)")
    exact = special.digamma(5.5) - special.digamma(0.5)
    assert found.mean()[0] == approx(exact, abs=4 * found.mcse_mean()[0])
    with pytest.raises(UnreliableFit, match="too near a bound"):
        ask(fit(text.format(0.05), data), "logit(p)").mean()
