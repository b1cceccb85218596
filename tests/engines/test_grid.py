from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats
from solving import ask, fit, prior

import posterity as po
from posterity.engines.tallies import densest
from posterity.errors import ModelError, UnreliableFit

GLOBE = {"W": 6, "N": 9}


def quadrature(density, edges):
    """The log mass, mean and sd, with SciPy told where to look."""

    def total(f):
        pieces = (integrate.quad(f, a, b, epsabs=0, epsrel=1e-9)[0] for a, b in pairwise(edges))
        return sum(pieces)

    mass = total(density)
    mean = total(lambda t: t * density(t)) / mass
    return np.log(mass), mean, np.sqrt(total(lambda t: (t - mean) ** 2 * density(t)) / mass)


def normal(x, mean, sd):
    return np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))


@pytest.mark.parametrize(
    ("model", "data", "mean", "sd"),
    [
        ("W ~ Binomial(N, t); t ~ Density(t, 0, 1)", GLOBE, 0.66666667, 0.13074409),
        ("W ~ Binomial(N, t); t ~ Density(t >= 0.5, 0, 1)", GLOBE, 0.68138932, 0.10298013),
        (
            "y ~ Binomial(n, p); logit(p) = t; t ~ Normal(0, 10)",
            {"y": 3_000_000, "n": 100_000_000},
            -3.4760988,
            0.00058621042,
        ),
        (
            "t ~ Beta(0.3, 0.3); y ~ Binomial(n, 1 - (1 - t) ^ 10)",
            {"y": 30, "n": 200},
            0.016278019,
            0.0029355716,
        ),
        ("y ~ Binomial(10, t); t ~ Beta(0.01, 0.01)", {"y": 10}, 10.01 / 10.02, 0.009511708),
        ("y ~ Poisson(t); t ~ Gamma(0.001, 0.001)", {"y": 0}, 1 / 1001, 0.001**0.5 / 1.001),
        ("y ~ Uniform(0, t); t ~ Pareto(1, 1.5)", {"y": [2, 3]}, 4.2, 3.36**0.5),
        ("y ~ Normal(t, 0.001); t ~ Cauchy(0, 1)", {"y": 1e8}, 1e8, 0.001),
    ],
)
def test_known_answers(model, data, mean, sd):
    t = ask(fit(model, data, method="grid"), "t")
    assert t.mean() == approx(mean, rel=1e-7)
    assert t.sd() == approx(sd, rel=1e-4 if mean > 1e6 else 1e-6)


@pytest.mark.parametrize(
    ("model", "y", "density", "edges"),
    [
        (
            "y ~ Normal(t ^ 2, 0.1); t ~ Normal(0.5, 2)",
            4,
            lambda t: normal(4, t * t, 0.1) * normal(t, 0.5, 2),
            [-3, -2, 0, 2, 3],
        ),
        (
            "y ~ Normal(t * (t - 900), 1); t ~ Normal(0, 1000)",
            0,
            lambda t: normal(0, t * (t - 900), 1) * normal(t, 0, 1000),
            [-0.02, 0.02, 899.98, 900.02],
        ),
        (
            "y ~ Mixture([0.5, 0.5], [Normal(t, 0.00001), Normal(0, 100)]); t ~ Normal(0, 10)",
            3.3,
            lambda t: (normal(3.3, t, 1e-5) + normal(3.3, 0, 100)) / 2 * normal(t, 0, 10),
            [-100, 3.2999, 3.3001, 100],
        ),
        (
            "y ~ Normal(if(abs(t - 3) < 0.0001, 6, 0), 1); t ~ Normal(0, 10)",
            5,
            lambda t: normal(5, 6 * (abs(t - 3) < 1e-4), 1) * normal(t, 0, 10),
            [-100, 2.9999, 3.0001, 100],
        ),
        (
            "y ~ Normal(sin(8 * t), 0.01); t ~ Uniform(0, 3)",
            0.5,
            lambda t: normal(0.5, np.sin(8 * t), 0.01) / 3,
            np.linspace(0, 3, 61),
        ),
        (
            "y ~ Cauchy(t, 1); t ~ Cauchy(30, 0.1)",
            0,
            lambda t: 0.1 / (np.pi**2 * (1 + t * t) * (0.01 + (t - 30) ** 2)),
            [-np.inf, -10, 0, 29, 30, 31, np.inf],
        ),
    ],
    ids=["two modes", "far needles", "hidden spike", "hidden window", "eight modes", "heavy tails"],
)
def test_hard_shapes(model, y, density, edges):
    posterior = fit(model, {"y": y})
    log_mass, mean, sd = quadrature(density, edges)
    t = ask(posterior, "t")
    assert (posterior.method, posterior.log_evidence) == ("grid", approx(log_mass, abs=1e-6))
    assert [t.mean(), t.sd()] == approx([mean, sd], abs=1e-6 * sd)
    cut = float(t.quantile(0.3))
    below = quadrature(density, [*(x for x in edges if x < cut), cut])[0]
    assert np.exp(below - log_mass) == approx(0.3, abs=1e-6)
    assert ask(posterior, f"t < {cut!r}").mean() == approx(0.3, abs=1e-6)


@pytest.fixture(scope="module")
def heights():
    """With a normal-inverse-gamma prior, whose posterior is known."""
    y = np.random.default_rng(1).normal(150, 8, 40)
    model = "y ~ Normal(mu, sqrt(v)); mu ~ Normal(160, sqrt(v)); v ~ InverseGamma(2, 50)"
    centre = (160 + y.sum()) / 41
    scale = 50 + (((y - centre) ** 2).sum() + (160 - centre) ** 2) / 2
    spreads = np.sqrt(scale / 22 * np.array([1 / 41, 42 / 41]))
    mu, new = (stats.t(44, centre, each) for each in spreads)
    return fit(model, {"y": y}), {"mu": mu, "y": new, "v": stats.invgamma(22, scale=scale)}


@pytest.mark.parametrize("name", ["mu", "v", "y"])
def test_two_unknowns(heights, name):
    posterior, exact = heights[0], heights[1][name]
    found, chances = ask(posterior, name), [0.055, 0.5, 0.945]
    assert (posterior.method, posterior.error < 1e-6) == ("grid", True)
    assert [found.mean(), found.sd()] == approx([exact.mean(), exact.std()], rel=1e-7)
    assert found.quantile(chances) == approx(exact.ppf(chances), rel=1e-7)
    assert found.cdf(exact.ppf(chances)) == approx(chances, abs=1e-7)
    assert ask(posterior, f"{name} > {exact.ppf(0.8)}").mean() == approx(0.2)
    assert stats.kstest(found.draws().ravel(), exact.cdf).pvalue > 0.01


def test_expressions_of_both_unknowns(heights):
    posterior, exact = heights
    z = f"(mu - {exact['mu'].mean()}) / sqrt(v / 41)"
    assert ask(posterior, z).quantile([0.1, 0.7]) == approx(stats.norm.ppf([0.1, 0.7]), abs=1e-6)
    assert ask(posterior, f"({z}) ^ 2").quantile(0.05) == approx(stats.chi2(1).ppf(0.05), rel=1e-4)
    assert ask(posterior, f"{z} > 10").mean() == approx(stats.norm.sf(10), rel=1e-5, abs=0)
    assert ask(posterior, "v").mode() == approx(exact["v"].kwds["scale"] / 23, rel=1e-4)


def test_thin_ridge():
    posterior = fit("y ~ Normal(a + b, 0.0001); a, b ~ Normal(0, 1)", {"y": 1})
    assert posterior.log_evidence == approx(stats.norm(0, (2 + 1e-8) ** 0.5).logpdf(1))
    assert ask(posterior, "b").sd() == approx(0.5**0.5)
    assert ask(posterior, "a + b").sd() == approx(1e-4)
    assert ask(posterior, "a - b > 0.3").mean() == approx(stats.norm(0, 2**0.5).sf(0.3))
    assert ask(posterior, "a + b").draws().std() == approx(1e-4, rel=0.05)


def test_curved_ridges():
    posterior = fit("y ~ Normal(a * b, 0.01); a, b ~ Normal(0.5, 1)", {"y": 1})
    log_mass, mean, sd = quadrature(
        lambda a: normal(a, 0.5, 1) * normal(1, 0.5 * a, np.hypot(a, 0.01)), [-10, -1, 0, 1, 10]
    )
    b = ask(posterior, "b")
    assert [posterior.log_evidence, b.mean(), b.sd()] == approx([log_mass, mean, sd])


def test_a_bound_that_moves():
    posterior = fit("y ~ Normal(b, 1); a ~ Gamma(2, 1); b ~ Uniform(0, a)", {"y": 2})
    exact, b = stats.truncnorm(-1, np.inf, 1), ask(posterior, "b")
    assert [b.mean(), b.quantile(0.2)] == approx([exact.mean(), exact.ppf(0.2)])
    assert ask(posterior, "a").mean() == approx(exact.mean() + 1)
    assert (ask(posterior, "a - b").draws() >= 0).all()


def test_quantiles_of_a_sum_beside_a_bound():
    y = np.random.default_rng(2).gamma(3, 1, 20)
    posterior = fit("y ~ Uniform(a, b); a ~ Normal(0, 3); b ~ Normal(8, 3)", {"y": y})
    middle, chances = ask(posterior, "(a + b) / 2"), np.array([0.055, 0.945])
    below = middle.draws().reshape(-1, 1) < middle.quantile(chances)
    assert below.mean(0) == approx(chances, abs=0.015)


def test_quantiles_of_a_ratio_whose_divisor_crosses_zero():
    a, chances = stats.norm(0.3), np.array([0.9, 0.99, 0.999])
    found = ask(prior("a ~ Normal(0.3, 1)"), "1 / a").quantile(chances)
    assert a.cdf(0) + a.sf(1 / found) == approx(chances)
    # The ratio of two independent standard normals is Cauchy.
    share = ask(prior("a, b ~ Normal(0, 1)"), "a / (a + b)").quantile([0.025, 0.975])
    assert stats.cauchy(0.5, 0.5).cdf(share) == approx([0.025, 0.975], abs=5e-4)


def test_a_prediction_whose_far_tail_overflows():
    y = ask(prior("y ~ Pareto(1, b); b ~ Gamma(2, 1)"), "y")
    # P(y > t) = (1 + log t)^-2.
    assert y.quantile([0.5, 0.9]) == approx(np.exp(np.array([0.5, 0.1]) ** -0.5 - 1), rel=1e-5)
    assert densest(np.append(np.linspace(0, 1, 999) ** 2, np.inf)[:, None]) < 0.05


def test_an_exponential_wall_is_no_step():
    rng = np.random.default_rng(3)
    data = {"x": rng.normal(size=20), "k": rng.poisson(30, 20)}
    assert fit("k ~ Poisson(exp(a + b * x)); a, b ~ Normal(0, 10)", data).method == "grid"


def test_an_interval_from_draws_shows_fewer_digits_than_its_exact_mean():
    x = np.random.default_rng(0).normal(size=300)
    model = po.Model("y ~ Bernoulli(logistic(a + b * x))\na, b ~ Normal(0, 1)")
    effect = model.fit({"x": x, "y": x + np.sin(99 * x) > 0}, seed=1).effect("x", start=0, end=1)
    mean, _, low, high = str(effect).split()[-4:]
    assert effect.mcse() == 0
    assert len(mean) > max(len(low), len(high))


def test_a_finite_unknown_beside_a_continuous_one():
    model = "y ~ Normal(if(k, t, 0), 1); k ~ Bernoulli(0.5); t ~ Normal(0, 2)"
    posterior = fit(model, {"y": 2})
    chance = normal(2, 0, 5**0.5) / (normal(2, 0, 5**0.5) + normal(2, 0, 1))
    assert ask(posterior, "k").weights()[1] == approx([1 - chance, chance])
    t = ask(posterior, "t")
    assert t.mean() == approx(1.6 * chance)
    assert t.cdf(0) == approx((1 - chance) / 2 + chance * stats.norm(1.6, 0.8**0.5).cdf(0))


def test_moments_from_far_in_a_tail_or_from_nowhere():
    grown = ask(prior("y ~ Normal(a, 1); a ~ Normal(0, 10)"), "exp(a)")
    assert [grown.mean(), grown.sd()] == approx(np.exp([50, 100]))
    s = ask(fit("y ~ Normal(0, s); s ~ HalfCauchy(1)", {"y": 1}), "s")
    assert np.isfinite(s.mean()) and s.sd() == np.inf
    flat = "y ~ Bernoulli(0.3 + 0.4 * logistic(t)); t ~ Cauchy(0, 1)"
    assert np.isnan(ask(fit(flat, {"y": 1}), "t").mean())


def test_it_refuses_what_it_cannot_resolve():
    with pytest.raises(UnreliableFit, match="the `grid` method cannot vouch for an answer"):
        fit("y ~ Normal(t, 1e-9); t ~ Normal(0, 1e9)", {"y": 1e8 / 3}, method="grid")
    with pytest.raises(UnreliableFit, match="impossible under every value for `t`"):
        fit("y ~ Uniform(t, t + 1); t ~ Normal(0, 1)", {"y": [0, 2]})


def test_even_grid():
    posterior = fit("W ~ Binomial(N, p); p ~ Uniform(0, 1)", GLOBE, points=5)
    p = ask(posterior, "p")
    assert [p.mean(), p.sd()] == approx([0.63840694, 0.13456198])
    assert next(iter(posterior.points().values.values())).tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert posterior.findings == ()
    coarse = fit("W ~ Binomial(N, p); p ~ Uniform(0, 1)", {"W": 700, "N": 900}, points=5)
    assert [each.check for each in coarse.findings] == ["approximation"]


def test_even_grid_without_bounds():
    posterior = fit("y ~ Normal(a + b + c, 1); a, b, c ~ Normal(0, 1)", {"y": 4}, points=25)
    assert ask(posterior, "a").mean() == approx(1, abs=1e-4)
    assert posterior.log_evidence == approx(stats.norm(0, 2).logpdf(4), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "grid"}, "one or two continuous unknowns, and this model has 3"),
        ({"points": 1000}, "1,000,000,000 in all, which is more than the limit of 4,200,000"),
        ({"points": 5, "method": "quap"}, "`points` sets the size of an even grid"),
        ({"method": "enumerate"}, "`a` is continuous"),
    ],
)
def test_unsuited_calls(options, message):
    with pytest.raises(ModelError, match=message):
        fit("y ~ Normal(a + b + c, 1); a, b, c ~ Normal(0, 1)", {"y": 4}, **options)
