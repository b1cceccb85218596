"""The checks run on every kind of model, and have nothing to say about a sound one."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import posterity as po
from posterity import checks

rng = np.random.default_rng(11)
N = 60
x, g = rng.normal(size=N), np.arange(N) % 6
y = rng.normal(1 + 0.5 * x)
series = np.zeros(N)
for t in range(1, N):
    series[t] = 0.5 * series[t - 1] + rng.normal()
gaps = np.arange(N) % 7 == 3
votes = rng.multinomial(20, [0.2, 0.3, 0.5], N)
wait = rng.exponential(2, N)
count = rng.poisson(3, N)
PRIORS = "; a, b ~ Normal(0, 2); s ~ Exponential(1)"

SOUND = {
    "missing outcomes": (
        "y ~ Normal(a + b * x, s)" + PRIORS,
        {"y": np.where(gaps, np.nan, y), "x": x},
    ),
    "imputed predictor": (
        "y ~ Normal(a + b * x, s); x ~ Normal(0, 1)" + PRIORS,
        {"y": y, "x": np.where(gaps, np.nan, x)},
    ),
    "lags": ("y ~ Normal(a + b * lag(y, 1), s)" + PRIORS, {"y": series}),
    "latent rows": (
        "y ~ Normal(t[row], 0.5); t[row] ~ Normal(a + b * x, s)" + PRIORS,
        {"y": y, "x": x},
    ),
    "effects written non-centred": (
        "y ~ Normal(a + b * x + tau * z[g], s); z[g] ~ Normal(0, 1); tau ~ HalfNormal(2)" + PRIORS,
        {"y": y + np.array([-2, -1, 0, 0.5, 1, 2])[g], "x": x, "g": g},
    ),
    "rows tied together": (
        "m = b * x; y ~ Normal(a + m - mean(m), s)" + PRIORS,
        {"y": np.where(gaps, np.nan, y), "x": x},
    ),
    "transformed outcome": ("log(y) ~ Normal(a + b * x, s)" + PRIORS, {"y": np.exp(y), "x": x}),
    "no moments": ("y ~ Cauchy(a + b * x, s)" + PRIORS, {"y": x + rng.standard_cauchy(N), "x": x}),
    "truncated outcome": (
        "y ~ Truncated(Exponential(r), upper=4); r ~ Exponential(1)",
        {"y": wait[wait < 4]},
    ),
    "multinomial": (
        "(u, v, w) ~ Multinomial(20, p); p ~ Dirichlet([1, 1, 1])",
        dict(zip("uvw", votes.T, strict=True)),
    ),
    "bivariate": (
        "(y, x) ~ MVNormal([a, b], sd=[s, 1], corr=R); R ~ LKJ(2)" + PRIORS,
        {"y": y, "x": x},
    ),
    "categories": (
        "c ~ Categorical(p); p ~ Dirichlet([0.5, 0.5, 0.5])",
        {"c": rng.choice(["red", "green", "blue"], N).tolist()},
    ),
    "ordinal": (
        "k ~ OrderedLogit(b * x, cuts); b ~ Normal(0, 2); cuts ~ Ordered(Normal(0, 3))",
        {"k": 1 + np.digitize(x + rng.logistic(size=N), [-1, 0, 1]), "x": x},
    ),
    "right censoring": (
        "t ~ Censored(Exponential(r), is_right=open); r ~ Exponential(1)",
        {"t": np.minimum(wait, 2), "open": (wait > 2) * 1},
    ),
    "interval censoring": (
        "t ~ Censored(Exponential(r), until=end); r ~ Exponential(1)",
        {"t": np.floor(wait), "end": np.floor(wait) + 1},
    ),
    "censored counts": (
        "k ~ Censored(Poisson(r), is_left=few); r ~ Exponential(0.2)",
        {"k": np.maximum(count, 2), "few": (count <= 2) * 1},
    ),
    "zero inflation": (
        "k ~ ZeroInflated(z, Poisson(r)); z ~ Beta(1, 1); r ~ Exponential(0.2)",
        {"k": count * (rng.random(N) < 0.7)},
    ),
    "two outcomes": (
        "k ~ Poisson(r); t ~ Exponential(1.5 / r); r ~ LogNormal(1, 1)",
        {"k": count, "t": wait},
    ),
    "no unknowns": ("x ~ Normal(0, 1)", {"x": x}),
    "named candidates": (
        'k ~ Poisson(if(kind == "busy", 3, 1)); kind ~ Candidates(["busy", "calm"])',
        {"k": count},
    ),
    "a switch for each group": (
        "k ~ Poisson(if(busy[g], 3, 1)); busy[g] ~ Bernoulli(0.5)",
        {"k": count, "g": g},
    ),
    "a prior for each group": (
        "k ~ Poisson(r[g]); r[g] ~ Gamma(guess, 1)",
        {"k": count, "g": g, "guess": 2.5 + g / 5},
    ),
    "thousands of groups": (
        "k ~ Binomial(30, p[g]); p[g] ~ Beta(4, 6)",
        {"k": rng.binomial(30, rng.beta(4, 6, 5000)), "g": np.arange(5000)},
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_model_has_no_findings(name):
    text, data = SOUND[name]
    fit = po.Model(text.replace(";", "\n")).fit(data, seed=1)
    assert [each for each in fit.findings if each.check != "data"] == []


def test_findings_repeat_and_an_exact_fit_has_the_same_under_any_seed():
    model, data = po.Model("y ~ Poisson(r)\nr ~ Gamma(50, 50)"), {"y": [0, 0, 31, 2, 18, 0, 44]}
    first, second = (model.fit(data, seed=seed).findings for seed in (1, 2))
    assert first and first == second
    sampled = model.fit(data, seed=1, method="nuts")
    assert sampled.findings and checks.run(sampled.posterior) == sampled.findings
    assert model.fit(data, checks=False).findings == ()


def test_memory_does_not_grow_as_rows_times_draws():
    rows = 200_000
    data = {"y": np.random.default_rng(0).negative_binomial(2, 0.3, rows)}
    posterior = po.Model("y ~ Poisson(r)\nr ~ Exponential(0.1)").fit(data, checks=False).posterior
    tracemalloc.start()
    findings = checks.run(posterior)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [each.check for each in findings] == ["misfit"]
    assert peak < 20 * 8 * rows


def test_a_sampled_fit_is_checked_without_scipy():
    script = """
import sys, numpy as np, posterity as po
x = np.linspace(-1, 1, 100)
model = "y ~ StudentT(nu, a + b * x, s)\\na, b ~ Normal(0, 1)\\ns ~ HalfNormal(1)"
model += "\\nnu ~ Gamma(2, 0.1)"
fit = po.Model(model).fit({"y": 9 * x + np.sin(99 * x), "x": x}, seed=1)
print(fit.findings[0].check, "scipy" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["prior_conflict", "False"]
