"""Each construct is simulated from, fitted, checked, scored, saved, predicted from and updated."""

import re

import numpy as np
import pytest
from closed_forms import model

import posterity as po

N, FIRST = 48, 36
ROW, rng = np.arange(N), np.random.default_rng(1)
DESIGN = {
    "x": rng.normal(size=N).round(2),
    "east": rng.uniform(0, 4, N).round(2),
    "g": np.array(list("abcdefgh"))[ROW // 6],  # The later rows bring new labels.
    "top": np.array(list("pqpq"))[ROW // 12],
    "u": ROW // 6 % 3 - 1,
    "h": np.array(list("ABC"))[ROW % 3],
    "rival": np.array(list("abc"))[ROW % 3],
    "level": 1 + ROW % 3,
    "t": ROW + ROW // 10,
    "day": (np.datetime64("2024-02-10") + ROW + ROW // 10).astype(str),
}
# Priors, and the values that the data are simulated from. A model gets those that it names.
SHARED = {
    "a": ("Normal(0, 1)", 0.3),
    "b": ("Normal(0, 1)", 0.7),
    "s": ("LogNormal(-0.3, 0.4)", 0.7),
    "tau": ("LogNormal(-0.3, 0.4)", 0.7),
    "w": ("Beta(4, 4)", 0.5),
}


def emptied(data):
    return {"m": np.where(ROW % 7 == 2, np.nan, data["m"])}


def cut_off(data):
    return {"y": np.clip(data["y"], 0.3, 3), "over": data["y"] > 3, "under": data["y"] < 0.3}


def rounded(data):
    return {"y": np.floor(data["y"]), "end": np.floor(data["y"]) + 1}


NORMAL = "y ~ Normal(mu, s); mu = "
CONSTRUCTS = {
    "mediator": NORMAL + "b * m; m ~ Normal(a * x, tau)",
    "group-level predictor": NORMAL + "e[g]; e[g] ~ Normal(a + b * u, tau)",
    "nested": NORMAL + "e[g]; e[g] ~ Normal(d[top], tau); d[top] ~ Normal(a, 1)",
    "crossed": NORMAL + "e[g] + d[h]; e[g], d[h] ~ Normal(0, tau)",
    "two-way": NORMAL + "e[g, h]; e[g, h] ~ Normal(a, tau)",
    "two columns": NORMAL + "e[g] - e[rival]; team = levels(g, rival); e[team] ~ Normal(0, tau)",
    "correlated": NORMAL
    + "c[g] + d[g] * x + e[g] * east; (c, d, e)[g] ~ MVNormal([a, b, 0], tau, R); R ~ LKJ(2)",
    "softmax": "y ~ Categorical(softmax(0, a, b * x))",
    "multinomial": "(y, v, z) ~ Multinomial(9, softmax(0, a, b * x))",
    "shares by group": "(y, v, z) ~ Multinomial(9, p[h]); p[h] ~ Dirichlet([2, 2, 2])",
    "ordered predictor": NORMAL + "b * cumsum([0, d])[level]; d ~ Dirichlet(2, 2)",
    "ordered labels": 'y ~ OrderedLogit(b * x, c); y = levels(y, ["no", "maybe", "yes"]); '
    "c ~ Ordered(Normal(0, 1))",
    "vector outcome": "(y, v) ~ MVNormal([a, b * x], [s, tau], R); R ~ LKJ(2)",
    "truncated": "y ~ Truncated(Normal(a + b * x, s), lower=0)",
    "censored": ("y ~ Censored(LogNormal(b * x, s), is_right=over, is_left=under)", cut_off),
    "intervals": ("y ~ Censored(Normal(b * x, s), until=end)", rounded),
    "zero-inflated": "y ~ ZeroInflated(w, Poisson(exp(1 + b * x)))",
    "mixture": "y ~ Mixture([w, 1 - w], [Normal(c[1] - 2, s), Normal(c[2] + 2, s)]); "
    "c ~ Ordered(Normal(0, 0.5), 2)",
    "change point": NORMAL + "a + 3 * b * (t >= c); c ~ Candidates(seq(10, 30))",
    "latent class": NORMAL + "c[z[row]]; z[row] ~ Categorical([w, 1 - w]); c = [a - 2, b + 2]",
    "measurement error": NORMAL + "b * z[row]; v ~ Normal(z[row], 0.4); z[row] ~ Normal(a, tau)",
    "imputed": (NORMAL + "b * m; m ~ Normal(a * x, tau)", emptied),
    "imputed yes or no": (NORMAL + "a + b * m; m ~ Bernoulli(w)", emptied),
    "spline": NORMAL + "B @ c; B = spline(x, df=5); c[B] ~ Normal(0, tau)",
    "lag": NORMAL + "a + 0.5 * b * lag(y) + x",
    "random walk": NORMAL + "f[day]; f[day] ~ RandomWalk(tau, start=Normal(0, 1))",
    "AR1": "y ~ Poisson(exp(1 + f[t])); f[t] ~ AR1(w, tau)",
    "GP": NORMAL + "f[x, east]; f[x, east] ~ GP(Matern32(tau, 4 * w))",
}


def simulated(case):
    text, spoil = (case, lambda data: {}) if isinstance(case, str) else case
    used = {name: SHARED[name] for name in SHARED if re.search(rf"\b{name}\b", text)}
    found = model("; ".join([text, *(f"{name} ~ {law}" for name, (law, _) in used.items())]))
    truth = {name: value for name, (_, value) in used.items()}
    # Empty columns mark the outcomes. A lag also needs a value to start from.
    outcomes = {name: [None] * N for name in "ym" if f"{name} ~" in text}
    if "lag" in text:
        outcomes["y"][0] = 0
    fake = found.simulate(DESIGN | outcomes, truth, seed=2)
    data = DESIGN | {name: np.asarray(cells) for name, cells in fake.to_dict().items()}
    return found, data | spoil(data), truth


@pytest.mark.parametrize("case", CONSTRUCTS.values(), ids=CONSTRUCTS)
def test_every_verb(case, tmp_path):
    found, data, truth = simulated(case)
    early, late = ({k: x[part] for k, x in data.items()} for part in (ROW < FIRST, ROW >= FIRST))

    prior = found.prior(early, seed=1, draws=200)
    assert np.all(prior.predict()["y"].draws[..., 1:].std((0, 1)) > 0)

    post = found.fit(early, method="nuts", seed=1)
    assert [each for each in post.findings if each.check not in ("data", "prior_sensitive")] == []
    scores = post.loo().pointwise
    assert len(scores) >= FIRST - 1 and np.isfinite(scores).all()

    post.save(tmp_path / "saved.fit")
    loaded = po.load(tmp_path / "saved.fit")
    new = {name: late[name] for name in DESIGN}
    draws = post.predict(new)["y"].draws
    assert draws.shape[-1] == N - FIRST and np.isfinite(draws).all()
    assert np.array_equal(loaded.predict(new)["y"].draws, draws)

    updated = loaded.update(late, checks=False)
    for name, value in truth.items():
        assert updated[name].mean() == pytest.approx(value, abs=4 * updated[name].sd())
    if "spline" not in found.text:  # Its knots stay where the first fit put them.
        whole = found.fit(data, method="nuts", seed=2, checks=False)
        for name in truth:
            gap = 4.5 * np.hypot(updated[name].mcse(), whole[name].mcse()) + 1e-6
            assert updated[name].mean() == pytest.approx(whole[name].mean(), abs=gap)
