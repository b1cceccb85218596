"""Cross-validation, evidence and comparison, against closed forms."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import posterity as po
from posterity.checks import bridge, pointwise
from posterity.checks.stacking import stacking_weights

LINE = "y ~ Normal(a + b * x, 1)\na, b ~ Normal(0, 3)"
EFFECTS = "mu ~ Normal(0, 3)\ntau ~ LogNormal(0, 0.5)"


def fit(text, data, **options):
    return po.Model(text).fit(data, **{"seed": 1, "checks": False} | options)


def line(rows=30, outlier=0.0):
    rng = np.random.default_rng(3)
    x = rng.normal(size=rows)
    x[0] += outlier / 2
    y = 1 + 0.5 * x + rng.normal(size=rows)
    y[0] += outlier
    return {"x": x, "y": y}


def line_covariance(x):
    return np.eye(len(x)) + 9 * (1 + np.outer(x, x))


def normal_loo(y, covariance):
    precision = np.linalg.inv(covariance)
    return stats.norm.logpdf(precision @ y / precision.diagonal(), 0, precision.diagonal() ** -0.5)


def effects_evidence(y, noise):
    """Of y ~ Normal(theta, noise) with theta ~ Normal(mu, tau) and the priors in EFFECTS."""

    def density(tau):
        joint = stats.multivariate_normal(cov=9 + noise + tau**2 * np.eye(len(y)))
        return joint.pdf(y) * stats.lognorm.pdf(tau, 0.5)

    return np.log(integrate.quad(density, 0, 12, epsabs=0)[0])


def effects_loo(y, noise):
    others = [(np.delete(y, i), np.delete(np.delete(noise, i, 0), i, 1)) for i in range(len(y))]
    return effects_evidence(y, noise) - np.array([effects_evidence(*each) for each in others])


@pytest.mark.parametrize("method", ["nuts", "grid", "quap"])
def test_loo_and_evidence_of_a_line(method):
    data = line()
    covariance, post = line_covariance(data["x"]), fit(LINE, data, method=method)
    loo, exact = post.loo(), normal_loo(data["y"], covariance)
    assert loo.pointwise == pytest.approx(exact, abs=0.08)
    assert loo.se == pytest.approx(np.sqrt(30) * exact.std(ddof=1), rel=0.03)
    assert loo.waic == pytest.approx(exact.sum(), abs=0.3)
    assert ("full posterior" in repr(loo)) == (method == "quap")
    evidence, truth = (
        post.log_evidence(),
        stats.multivariate_normal(cov=covariance).logpdf(data["y"]),
    )
    assert abs(evidence - truth) < 4 * evidence.error + 1e-6
    assert evidence.error < 0.01


def test_scores_do_not_depend_on_the_size_of_a_chunk(monkeypatch):
    post = fit(LINE, line(), method="nuts")
    whole = post.loo().pointwise
    monkeypatch.setattr(pointwise, "CELLS", 7 * 4000)
    assert post.loo().pointwise == pytest.approx(whole)
    monkeypatch.setattr(pointwise.Rows, "is_separable", lambda *_: False)
    assert post.loo().pointwise == pytest.approx(whole)


@pytest.mark.parametrize("outlier", [9, 40])
def test_an_influential_row_is_refitted_or_refused(outlier):
    data = line(outlier=outlier)
    post = fit(LINE, data, method="nuts")
    loo = post.loo()
    assert loo.methods[0] == "refitted"
    exact = normal_loo(data["y"], line_covariance(data["x"]))
    assert loo.pointwise[0] == pytest.approx(exact[0], abs=0.2)
    with pytest.raises(po.UnreliableFit, match=r"first at row 1\).* the budget is 0 refits"):
        post.loo(refits=0)


def test_exact_engines_leave_out_each_kind_of_row_exactly():
    loo = fit("y ~ Bernoulli(p)\np ~ Beta(1, 1)", {"y": [1, 1, 0, None, 1]}).loo()
    assert loo.pointwise == pytest.approx(np.log([3 / 5, 3 / 5, 1 / 5, 3 / 5]))
    assert loo.rows == ["row 1", "row 2", "row 3", "row 5"]
    single = fit("W ~ Binomial(N, p)\np ~ Uniform(0, 1)", {"W": 6, "N": 9}).loo()
    assert single.elpd == pytest.approx(np.log(0.1))


def test_a_candidate_that_one_row_rules_out_counts_without_that_row():
    loo = fit("y ~ Bernoulli(p)\np ~ Candidates([0, 0.5])", {"y": [1, 0, 0]}).loo()
    assert loo.pointwise[0] == pytest.approx(np.log(0.125 / 1.25))


def test_the_row_that_holds_back_a_bound_is_refitted():
    y = np.r_[np.linspace(0.1, 1, 29), 1.3]
    loo = fit("y ~ Uniform(0, most)\nmost ~ Pareto(0.01, 1)", {"y": y}).loo()
    assert loo.pointwise[-1] == pytest.approx(np.log(30 / 31 / 1.3**31), abs=1e-3)


@pytest.mark.parametrize("index", ["row", "g"])
@pytest.mark.parametrize("se", [0.001, 0.3, 3])
def test_own_effects_are_integrated_out(index, se):
    y = np.array([2.1, 0.3, -0.8, 1.2, 0.1, 1.7, 3.0, 0.9])
    text = f"y ~ Normal(theta[{index}], se)\ntheta[{index}] ~ Normal(mu, tau)\n{EFFECTS}"
    post = fit(text, {"y": y, "se": se, "g": list("hgfedcba")})
    loo, noise = post.loo(), se**2 * np.eye(8)
    assert "integrated" in loo.methods
    assert "importance" not in loo.methods
    assert loo.pointwise == pytest.approx(effects_loo(y, noise), abs=0.12)
    evidence = post.log_evidence()
    assert abs(evidence - effects_evidence(y, noise)) < 4 * evidence.error


def test_a_row_that_sways_a_small_group_needs_no_refit():
    groups = np.arange(60) % 20
    y = np.random.default_rng(1).normal(size=60)
    y[7] += 9
    text = "y ~ Normal(a[g], 1)\na[g] ~ Normal(mu, 2)\nmu ~ Normal(0, 3)"
    loo = fit(text, {"y": y, "g": groups}, method="nuts").loo(refits=0)
    exact = normal_loo(y, 9 + 4 * (groups[:, None] == groups) + np.eye(60))
    mended = loo.methods == "integrated"
    assert mended[7] and not mended.all()
    assert loo.pointwise[mended] == pytest.approx(exact[mended], abs=0.03)


def test_a_positive_own_effect_gives_the_negative_binomial():
    data = {"y": np.random.default_rng(1).negative_binomial(2, 0.2, 25)}
    prior = "r ~ LogNormal(-1, 1)"
    latent = fit(f"y ~ Poisson(rate[row])\nrate[row] ~ Gamma(2, r)\n{prior}", data)
    direct = fit(f"y ~ NegativeBinomial(2 / r, 2)\n{prior}", data)
    assert latent.loo().pointwise == pytest.approx(direct.loo().pointwise, abs=0.04)
    assert latent.log_evidence() == pytest.approx(direct.log_evidence(), abs=0.04)


def test_a_finite_effect_that_one_row_settles_is_summed_out():
    seen = np.array([[1, 0, 0], [0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 1, 0], [1, 1, 1]])
    post = fit(
        "y ~ Bernoulli(z[site] * p)\nz[site] ~ Bernoulli(0.4)\np ~ Beta(3, 3)",
        {"y": seen.T.ravel(), "site": np.tile(np.arange(6), 3)},
        method="nuts",
    )

    def evidence(counted):
        hits, misses = (seen * counted).sum(1), ((1 - seen) * counted).sum(1)
        sites = lambda p: 0.4 * p**hits * (1 - p) ** misses + 0.6 * (hits == 0)  # noqa: E731
        return np.log(integrate.quad(lambda p: sites(p).prod() * stats.beta.pdf(p, 3, 3), 0, 1)[0])

    exact = [evidence(1) - evidence(1 - one.reshape(3, 6).T) for one in np.eye(18)]
    assert post.loo().pointwise == pytest.approx(exact, abs=0.04)
    assert post.log_evidence() == pytest.approx(evidence(1), abs=0.01)


def test_one_outcome_is_scored_given_the_other():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=12) + rng.normal(size=(2, 12)) / 2
    post = fit(
        "x ~ Normal(t[row], 0.5)\ny ~ Normal(a + t[row], 0.5)\nt[row] ~ Normal(0, 1)\n"
        "a ~ Normal(0, 3)",
        {"x": x, "y": y},
    )
    given_x = normal_loo(y - 0.8 * x, 9 + 0.45 * np.eye(12))
    assert post.loo(on="y").pointwise == pytest.approx(given_x, abs=0.06)
    assert post.loo().pointwise == pytest.approx(
        given_x + stats.norm.logpdf(x, 0, 1.25**0.5), abs=0.06
    )
    with pytest.raises(po.ModelError, match="`z` is not an outcome"):
        post.loo(on="z")


def test_a_transformed_outcome_carries_its_jacobian():
    data = {"y": np.exp(2 + line()["y"])}
    logged = fit("log(y) ~ Normal(mu, 1)\nmu ~ Normal(0, 3)", data)
    direct = fit("y ~ LogNormal(mu, 1)\nmu ~ Normal(0, 3)", data)
    found = po.compare({"logged": logged, "direct": direct}, evidence=True)
    logs = np.log(data["y"])
    assert found.elpd == pytest.approx(normal_loo(logs, 9 + np.eye(30)).sum() - logs.sum(), abs=0.1)
    assert found["Bayes factor"] == pytest.approx(1, abs=1e-4)
    assert "not clearly above" in repr(found)


def test_evidence_of_constrained_unknowns():
    counts, alpha = np.array([5, 1, 9]), np.array([2.0, 1, 3])
    post = fit(
        "y ~ Categorical(p)\np ~ Dirichlet([2, 1, 3])",
        {"y": np.repeat([1, 2, 3], counts)},
        method="nuts",
    )
    log_beta = lambda a: special.gammaln(a).sum() - special.gammaln(a.sum())  # noqa: E731
    evidence = post.log_evidence()
    assert abs(evidence - (log_beta(alpha + counts) - log_beta(alpha))) < 4 * evidence.error
    assert "±" in repr(evidence)


def test_the_error_of_a_bridge_is_its_spread():
    rng = np.random.default_rng(1)

    def once():
        x, y = rng.normal(size=(2, 4, 100))
        return bridge.bridge(*(stats.norm.logpdf(z) - stats.norm.logpdf(z, 2) for z in (x, y + 2)))

    values, errors = np.array([once() for _ in range(150)]).T
    assert abs(values.mean()) < 3 * values.std() / 150**0.5
    assert errors.mean() == pytest.approx(values.std(), rel=0.2)


def test_an_uncertain_evidence_is_refused(monkeypatch):
    post = fit("y ~ Poisson(r[row])\nr[row] ~ Gamma(0.7, b)\nb ~ Gamma(9, 9)", {"y": [0, 1] * 60})
    monkeypatch.setattr(bridge, "MOST_NUMBERS", 1)
    with pytest.raises(po.UnreliableFit, match="the log evidence cannot be trusted: its error"):
        post.log_evidence()


def test_comparison():
    data = line(200)
    fits = {"flat": fit("y ~ Normal(a, 1)\na ~ Normal(0, 3)", data), "line": fit(LINE, data)}
    found = po.compare(fits)
    gap = found.loos["flat"].pointwise - found.loos["line"].pointwise
    assert found.names == ["line", "flat"]
    assert found.difference == pytest.approx([0, gap.sum()])
    assert found.difference_se == pytest.approx([0, gap.std(ddof=1) * 200**0.5])
    assert found.weights[0] > 0.8
    assert "`line` predicts best" in repr(found)


def test_stacking_mixes_models_that_suit_different_rows():
    scores = np.array([[0.0] * 3 + [-900], [-900.0] * 3 + [0], [-9.0] * 4])
    assert stacking_weights(scores) == pytest.approx([0.75, 0.25, 0], abs=1e-6)
    assert stacking_weights(scores[[0, 0]]) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("other", "message"),
    [([1, 0, 0], "`y` differs, first on row 3"), ([1, 0], "3 rows in one, and on 2 in the other")],
)
def test_different_rows_are_refused(other, message):
    a, b = (fit("y ~ Bernoulli(p)\np ~ Beta(1, 1)", {"y": y}) for y in ([1, 0, 1], other))
    with pytest.raises(po.DataError, match=f"not fitted to the same rows: .*{message}"):
        po.compare({"a": a, "b": b})


def test_bad_calls():
    prior = po.Model("p ~ Beta(1, 1)").prior()
    for call in (
        prior.loo,
        prior.log_evidence,
        prior.sensitivity,
        lambda: po.compare({"a": prior}),
    ):
        with pytest.raises(po.ModelError, match="this belief has seen no data"):
            call()
    with pytest.raises(po.ModelError, match="`fits` must be a dict"):
        po.compare([1])
    with pytest.raises(po.ModelError, match="`a` must be a fit"):
        po.compare({"a": "a.fit"})


def test_a_positive_effect_of_a_small_group_keeps_its_whole_prior():
    groups = np.arange(24) % 12
    y = np.random.default_rng(1).poisson(8 * np.exp(np.linspace(-1, 1, 12))[groups])
    y[3] += 25
    text = "y ~ Poisson(b * a[g])\na[g] ~ Gamma(2, 2)\nb ~ LogNormal(2, 0.001)"
    loo = fit(text, {"y": y, "g": groups}).loo(refits=0)
    rate = 2 + np.exp(2)
    exact = stats.nbinom.logpmf(y, 2 + np.roll(y, 12), rate / (rate + np.exp(2)))
    mended = loo.methods == "integrated"
    assert mended[3]
    assert loo.pointwise[mended] == pytest.approx(exact[mended], abs=0.01)


def test_a_vector_that_a_column_indexes_is_scored():
    y, groups = np.random.default_rng(2).normal(size=30), np.arange(30) % 2
    text = "y ~ Normal(a[g], 1)\na ~ MVNormal([0, 0], sd=2, corr=R)\nR ~ LKJ(10000, 2)"
    loo = fit(text, {"y": y, "g": groups + 1}).loo()
    exact = normal_loo(y, 4 * (groups[:, None] == groups) + np.eye(30))
    assert loo.pointwise == pytest.approx(exact, abs=0.05)
