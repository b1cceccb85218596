"""The sampler against known answers, judged in Monte Carlo standard errors."""

import numpy as np
import pytest
from scipy import special, stats

import posterity as po
from posterity.diagnostics import mcse_mean
from posterity.engines.nuts import chains, warmup


def sample(text, data=None, **options):
    return po.Model(text).fit(data, method="nuts", seed=1, checks=False, **options)


def assert_mean(draws, expected):
    draws = np.asarray(draws, float)
    assert np.all(np.abs(draws.mean((0, 1)) - expected) < 4 * mcse_mean(draws))


def normalised(log_weights):
    return np.exp(log_weights - special.logsumexp(log_weights))


@pytest.mark.parametrize(
    ("prior", "law"),
    [
        ("Normal(3, 2)", stats.norm(3, 2)),
        ("Cauchy(1, 2)", stats.cauchy(1, 2)),
        ("Laplace(0, 1)", stats.laplace()),
        ("HalfCauchy(5)", stats.halfcauchy(scale=5)),
        ("Gamma(0.3, 2)", stats.gamma(0.3, scale=0.5)),
        ("InverseGamma(3, 2)", stats.invgamma(3, scale=2)),
        ("Beta(0.5, 4)", stats.beta(0.5, 4)),
        ("Uniform(-2, 5)", stats.uniform(-2, 7)),
        ("Truncated(Normal(0, 1), upper=-1)", stats.truncnorm(-np.inf, -1)),
    ],
)
def test_a_prior_that_the_data_leave_alone_is_recovered(prior, law):
    x = sample(f"y ~ Normal(0 * x, 1)\nx ~ {prior}", {"y": 0}, draws=5000).draws["x"]
    for chance in (0.02, 0.3, 0.5, 0.98):
        assert_mean(x < law.ppf(chance), chance)


@pytest.mark.parametrize(("columns", "scale"), [(3, 1), (3, 1e9), (3, 1e-9), (130, 1)])
def test_linear_regression(columns, scale):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(400, columns)) + rng.normal(size=(400, 1)) + 5) * scale
    y = x[:, 0] / scale + rng.normal(size=400)
    data = {"y": y} | {f"x{i}": x[:, i] for i in range(columns)}
    b = sample('y ~ Normal(X @ b, 1)\nX = columns("x*")\nb[X] ~ Normal(0, 2)', data)["b"].draws
    covariance = np.linalg.inv(x.T @ x + np.eye(columns) / 4)
    mean = covariance @ x.T @ y
    assert_mean(b[..., :3], mean[:3])
    assert_mean((b - mean)[..., :3] ** 2, np.diag(covariance)[:3])


def test_single_steps_in_pairs_keep_the_skew(monkeypatch):
    monkeypatch.setattr(warmup, "_COSTLY", 0)
    monkeypatch.setattr(chains, "BEYOND_CACHE", 0)
    counts = np.array([40, 60, 90])
    post = sample("y ~ Poisson(r[row])\nr[row] ~ Gamma(2, 1)", {"y": counts}, chains=3, draws=5000)
    assert np.median(post.posterior.sampled.statistics["n_steps"]) == 1
    for chance in (0.02, 0.5, 0.98):
        assert_mean(post["r"].draws < stats.gamma.ppf(chance, 2 + counts, scale=0.5), chance)


@pytest.mark.parametrize("error", [0.1, 3, 15])
def test_group_effects_with_strong_or_weak_data(error):
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    text = f"""
        y ~ Normal(theta[school], {error})
        theta[school] ~ Normal(0, tau)
        tau ~ HalfCauchy(5)
    """
    draws = sample(text, {"y": y, "school": list("ABCDEFGH")}, draws=5000).draws
    tau = np.exp(np.linspace(-14, 7, 3000))
    fit = stats.norm.logpdf(y, 0, np.hypot(tau, error)[:, None]).sum(1)
    weights = normalised(fit + stats.halfcauchy.logpdf(tau, scale=5) + np.log(tau))
    assert_mean(np.log(draws["tau"]), weights @ np.log(tau))
    assert_mean(draws["theta[A]"], weights @ (28 * tau**2 / (tau**2 + error**2)))


def test_a_funnel_that_no_centring_removes():
    # With one row, the posterior of `s` is flat down to zero, where a + b is pinned.
    text = "y ~ Normal(a + b, s)\na, b ~ Normal(0, 3)\ns ~ Exponential(1)"
    s = sample(text, {"y": 1.0}, draws=20_000).draws["s"]
    grid = np.linspace(0.0005, 20, 20_000)
    weights = normalised(stats.norm.logpdf(1, 0, np.sqrt(18 + grid**2)) - grid)
    assert_mean(s, weights @ grid)
    assert_mean(s < 0.05, weights @ (grid < 0.05))


def test_gamma_group_effects():
    y, t = np.array([5, 1, 5, 14, 3, 19]), np.array([94, 16, 63, 126, 5, 31])
    text = "y ~ Poisson(rate[row] * t)\nrate[row] ~ Gamma(a, 5)\na ~ Exponential(1)"
    belief = sample(text, {"y": y, "t": t}, draws=3000)
    a = np.linspace(0.001, 12, 6000)
    weights = normalised(stats.nbinom.logpmf(y, a[:, None], 5 / (5 + t)).sum(1) - a)
    assert_mean(belief.draws["a"], weights @ a)
    assert_mean(belief["rate"].draws, (weights @ a + y) / (5 + t))


def test_a_wall_in_the_likelihood():
    text = "y ~ Uniform(0, top)\ntop ~ Pareto(1, 1)"
    top = sample(text, {"y": [3.0, 9.0, 4.0, 7.5]}).draws["top"]
    assert_mean(np.log(top / 9), 1 / 5)


def test_a_change_point_is_summed_out():
    year = np.arange(30)
    y = np.random.default_rng(2).poisson(np.where(year < 12, 4, 2))
    text = "y ~ Poisson(if(year < c, a, b))\nc ~ Candidates(year)\na, b ~ Exponential(0.5)"
    draws = sample(text, {"year": year, "y": y}).draws
    before = np.cumsum(y) - y

    def evidence(events, years):
        return special.gammaln(events + 1) - (events + 1) * np.log(years + 0.5)

    weights = normalised(evidence(before, year) + evidence(y.sum() - before, 30 - year))
    assert_mean(draws["c"], weights @ year)
    assert_mean(draws["a"], weights @ ((before + 1) / (year + 0.5)))


def test_a_latent_class_for_each_group_is_summed_out():
    seen = np.array([0, 0, 0, 2, 1, 0, 3, 1])
    data = {"site": np.repeat(np.arange(8), 3), "y": (np.arange(3) < seen[:, None]).ravel()}
    text = "y ~ Bernoulli(z[site] * p)\nz[site] ~ Bernoulli(psi)\np, psi ~ Beta(1, 1)"
    draws = sample(text, data).draws
    p, psi = np.meshgrid(*[np.linspace(0.001, 0.999, 500)] * 2)
    missed = psi * (1 - p) ** 3
    weights = normalised(4 * np.log(psi * (missed + 1 - psi)) + 7 * np.log(p) + 5 * np.log(1 - p))
    assert_mean(draws["p"], (weights * p).sum())
    assert_mean(draws["z[0]"], (weights * missed / (missed + 1 - psi)).sum())
    assert (draws["z[3]"] == 1).all()


def test_finite_unknowns_that_act_together_are_summed_out():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12, 2))
    y = 0.6 * x[:, 0] + rng.normal(size=12)
    text = """
        y ~ Normal(X @ (b[X] * z[X]), 1)
        X = columns("x*")
        z[X] ~ Bernoulli(0.5)
        b[X] ~ Normal(0, 1)
    """
    z = sample(text, {"y": y, "x1": x[:, 0], "x2": x[:, 1]})["z"].draws
    states = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    fits = [stats.multivariate_normal.logpdf(y, cov=np.eye(12) + x * s @ x.T) for s in states]
    assert_mean(z, normalised(np.array(fits)) @ states)


def test_a_prior_that_depends_on_a_finite_unknown():
    text = "y ~ Normal(b, 1)\nb ~ Normal(0, if(wide, 3, 0.5))\nwide ~ Bernoulli(0.3)"
    wide = sample(text, {"y": 2.0}).draws["wide"]
    chances = np.array([0.7, 0.3]) * stats.norm.pdf(2, 0, np.hypot([0.5, 3], 1))
    assert_mean(wide, chances[1] / chances.sum())


def test_a_positive_slope_on_a_predictor_far_from_zero():
    rng = np.random.default_rng(3)
    x, y = rng.normal(100, 1, 80), rng.normal(size=80)
    text = "y ~ Normal(a + b * x, 1)\na ~ Normal(0, 1000)\nb ~ HalfNormal(1)"
    b = sample(text, {"x": x, "y": y}).draws["b"]
    precision = np.linalg.inv(np.eye(80) + 1000.0**2)
    variance = 1 / (x @ precision @ x + 1)
    mean, sd = variance * x @ precision @ y, np.sqrt(variance)
    assert_mean(b, stats.truncnorm(-mean / sd, np.inf, mean, sd).mean())
