"""Values that are cut off, mixed, hidden, mismeasured or missing, against quadrature."""

import numpy as np
import pytest
from closed_forms import Grid, assert_agrees, assert_scores, fit, model, total
from scipy import stats
from scipy.special import expit, gammaln, logsumexp, softmax
from scipy.stats import gamma, lognorm, nbinom, norm, poisson, weibull_min

import posterity as po

rng = np.random.default_rng(1)
N = 24
REAL, COUNT = rng.gamma(4, 0.5, N).round(2), rng.poisson(3, N) + 1
RIGHT, LEFT, WITHIN = (np.arange(N) % 4 == i for i in range(3))
ZEROS = np.arange(N) % 3 > 0
FLAGS = {"right": RIGHT, "left": LEFT}


def censored(law, y, step=0):
    """`step` is 1 for counts, whose recorded bound is itself possible."""
    exact = law.pmf(y) if step else law.pdf(y)
    within = law.sf(y - step) - law.sf(y + 2)
    return np.select([RIGHT, LEFT, WITHIN], [law.sf(y - step), law.cdf(y), within], exact)


def truncated(law, y, lower, upper, step=0):
    return (law.pmf(y) if step else law.pdf(y)) / (law.cdf(upper) - law.cdf(lower - step))


CENSORED = "Censored({}, is_right=right, is_left=left, until=end)"
LIKELIHOODS = {
    "Truncated(Normal(a, b), 0.2, 6)": (REAL, lambda a, b, y: truncated(norm(a, b), y, 0.2, 6)),
    "Truncated(Gamma(a, b), upper=6)": (
        REAL,
        lambda a, b, y: truncated(gamma(a, scale=1 / b), y, 0, 6),
    ),
    "Truncated(NegativeBinomial(a, b), 1, 9)": (
        COUNT,
        lambda a, b, y: truncated(nbinom(b, b / (a + b)), y, 1, 9, 1),
    ),
    CENSORED.format("Weibull(a, b)"): (REAL, lambda a, b, y: censored(weibull_min(a, scale=b), y)),
    CENSORED.format("StudentT(4, a, b)"): (REAL, lambda a, b, y: censored(stats.t(4, a, b), y)),
    CENSORED.format("Poisson(a + b)"): (COUNT, lambda a, b, y: censored(poisson(a + b), y, 1)),
    CENSORED.format("Truncated(Normal(a, b), lower=0)"): (
        REAL,
        lambda a, b, y: (censored(norm(a, b), y) - LEFT * norm.cdf(0, a, b)) / norm.sf(0, a, b),
    ),
    "ZeroInflated(a / (1 + a), Binomial(9, b / (1 + b)))": (
        COUNT * ZEROS,
        lambda a, b, y: (a * (y == 0) + stats.binom.pmf(y, 9, b / (1 + b))) / (1 + a),
    ),
    "ZeroInflated(a / (1 + a), LogNormal(0.5, b))": (
        REAL * ZEROS,
        lambda a, b, y: (a * (y == 0) + lognorm.pdf(y, b, scale=np.exp(0.5))) / (1 + a),
    ),
    "ZeroInflated(a / (1 + a), Truncated(Poisson(b), lower=1))": (
        COUNT * ZEROS,
        lambda a, b, y: np.where(y, truncated(poisson(b), y, 1, np.inf, 1), a) / (1 + a),
    ),
    "Mixture([0.3, 0.7], [Exponential(a), Normal(2, b)])": (
        REAL,
        lambda a, b, y: 0.3 * a * np.exp(-a * y) + 0.7 * norm.pdf(y, 2, b),
    ),
}


@pytest.mark.parametrize("law", LIKELIHOODS)
def test_a_likelihood_and_leaving_out_each_row(law):
    y, likelihood = LIKELIHOODS[law]
    data = {"y": y, "end": np.where(WITHIN, y + 2, np.nan), **FLAGS}
    post = fit(f"y ~ {law}; a, b ~ LogNormal(0.5, 0.4)", data)
    points = []

    def log_density(u, v):
        points.append(np.maximum(likelihood(np.exp(u), np.exp(v), y), 1e-300))
        return total(np.log(points[0])) + norm.logpdf(u, 0.5, 0.4) + norm.logpdf(v, 0.5, 0.4)

    grid = Grid(log_density, (-1.6, 2.4), (-1.6, 2.4), points=60)
    for name, logs in zip("ab", grid.points, strict=True):
        assert_agrees(post[name], *grid.moments(np.exp(logs)))
    assert_scores(post.loo(), grid.left_out(points[0]))


def test_predictions_are_truncated_but_not_censored():
    post = fit("y ~ Truncated(Normal(a, 2), 0.2, 6); a ~ Normal(0, 2)", {"y": REAL})
    a = post["a"].draws.ravel()
    law = stats.truncnorm((0.2 - a) / 2, (6 - a) / 2, a, 2)
    assert post.predict().expected["y"].draws[..., 0].ravel() == pytest.approx(law.mean())
    text = "y ~ Censored(Exponential(r), is_right=right); r ~ Gamma(2, 1)"
    wait = stats.lomax(2 + (~RIGHT).sum(), scale=1 + REAL.sum())
    assert_agrees(fit(text, {"y": REAL, **FLAGS})["y"], wait.mean(), wait.std())


def test_a_change_point_is_summed_out():
    t, y = np.arange(12) * 2, np.array([5, 3, 6, 4, 4, 1, 3, 0, 1, 2, 0, 1])
    text = "y ~ Poisson(if(t < c, early, late)); c ~ Candidates(t); early, late ~ Gamma(2, 1)"
    post, before = fit(text, {"t": t, "y": y}), t < t[:, None]
    shapes, rates = (
        [2 + x @ y for x in (before, ~before)],
        [1 + x.sum(1) for x in (before, ~before)],
    )
    weights = softmax((gammaln(shapes) - shapes * np.log(rates)).sum(0))
    assert list(post["c"].weights().values()) == pytest.approx(weights, abs=0.03)
    mean, square = (
        weights @ (shapes[1] / rates[1]),
        weights @ (shapes[1] * (shapes[1] + 1) / rates[1] ** 2),
    )
    assert_agrees(post["late"], mean, np.sqrt(square - mean**2))
    assert_agrees(post.predict({"t": [30]}).expected["y"], mean, np.sqrt(square - mean**2))


@pytest.mark.parametrize("index", ["row", "g"])
def test_latent_classes_are_summed_out(index):
    g = np.arange(N) // (1 if index == "row" else 3)
    y = np.random.default_rng(2).normal(1.5 * (g % 2))
    text = f"y ~ Normal(m * z[{index}], 1); z[{index}] ~ Bernoulli(w)"
    text += "; w ~ Beta(2, 2); m ~ Normal(2, 1)"
    post, members = fit(text, {"y": y, "g": g}), np.equal.outer(g, np.unique(g))

    def sides(m, w):
        return np.log(w) + norm.logpdf(y, m) @ members, np.log1p(-w) + norm.logpdf(y) @ members

    grid = Grid(
        lambda m, w: total(np.logaddexp(*sides(m, w))) + norm.logpdf(m, 2) + np.log(w * (1 - w)),
        (-3, 7),
        (0, 1),
    )
    m, w = grid.points
    chances = expit(np.subtract(*sides(m, w)))
    assert_agrees(post["m"], *grid.moments(m))
    assert post["z"].mean() == pytest.approx(grid.weights @ chances, abs=0.03)
    new = post.predict({"g": ["new"]})["y"]
    assert_agrees(new, *grid.moments(m * w, 1 + m**2 * w * (1 - w)))


X = rng.normal(0.5, 1, N)
Y, EMPTY = rng.normal(X, 0.7), np.arange(N) % 4 == 1
SLOPE = "; b, m ~ Normal(0, 1)"


def slope_grid(log_likelihood):
    return Grid(lambda b, m: total(log_likelihood(b, m)) - (b**2 + m**2) / 2, (-1, 3), (-2, 3))


def test_measurement_error():
    se = np.linspace(0.3, 1, N)
    seen = np.random.default_rng(3).normal(X, se)
    text = "y ~ Normal(b * x[row], 0.7); seen ~ Normal(x[row], se); x[row] ~ Normal(m, 1)"
    post, variance = fit(text + SLOPE, {"y": Y, "seen": seen, "se": se}), 1 / (1 + se**-2)

    def centre(m):
        return variance * (m + seen / se**2)

    def of_y(b, m):
        return norm.logpdf(Y, b * centre(m), np.sqrt(0.49 + b**2 * variance))

    grid = slope_grid(lambda b, m: norm.logpdf(seen, m, np.hypot(1, se)) + of_y(b, m))
    b, m = grid.points
    precision = 1 / variance + b**2 / 0.49
    assert_agrees(post["b"], *grid.moments(b))
    means = (centre(m) / variance + b * Y / 0.49) / precision
    assert_agrees(post["x"], *grid.moments(means, 1 / precision))
    assert_scores(post.loo(on="y"), grid.left_out(np.exp(of_y(b, m))))


def test_an_empty_predictor_is_imputed():
    data = {"y": Y, "x": np.where(EMPTY, np.nan, X)}
    post = fit("y ~ Normal(b * x, 0.7); x ~ Normal(m, 1)" + SLOPE, data)

    def rows(b, m):
        whole = norm.logpdf(X, m) + norm.logpdf(Y, b * X, 0.7)
        return np.where(EMPTY, norm.logpdf(Y, b * m, np.hypot(0.7, b)), whole)

    grid = slope_grid(rows)
    b, m = grid.points
    precision = 1 + b**2 / 0.49
    assert_agrees(post["b"], *grid.moments(b))
    assert_agrees(post["x[6]"], *grid.moments((m + b * Y[5] / 0.49) / precision, 1 / precision))
    assert_agrees(post.predict({"x": [None]})["y"], *grid.moments(b * m, 0.49 + b**2))
    assert_scores(scores := post.loo(), grid.left_out(np.exp(rows(b, m))))
    assert list(scores.methods == "integrated") == list(EMPTY)


def test_an_empty_yes_or_no_predictor_is_summed_out():
    x = X > 0.5
    data = {"y": Y, "x": np.where(EMPTY, np.nan, x)}
    post = fit("y ~ Normal(b * x, 0.7); x ~ Bernoulli(logistic(m))" + SLOPE, data)

    def sides(b, m):
        return [np.log(expit(m * (2 * k - 1))) + norm.logpdf(Y, b * k, 0.7) for k in (1, 0)]

    grid = slope_grid(lambda *p: np.where(EMPTY, logsumexp(sides(*p), 0), np.where(x, *sides(*p))))
    assert_agrees(post["b"], *grid.moments(grid.points[0]))
    found = [post.draws[f"x[{row + 1}]"].mean() for row in np.flatnonzero(EMPTY)]
    chances = grid.weights @ expit(np.subtract(*sides(*grid.points)))
    assert found == pytest.approx(chances[EMPTY], abs=0.03)


def test_a_new_report_counts_once_it_is_among_the_fitted_rows():
    text = "y ~ Normal(b * x[row], 0.7); seen ~ Normal(x[row], 1); x[row] ~ Normal(m, 1)"
    post, new = fit(text + SLOPE, {"y": Y, "seen": X}), {"seen": [3], "y": [None]}
    with pytest.raises(po.ModelError, match=r"(?s):3:1: a prediction cannot use .* `update`"):
        post.predict(new)
    later = post.update(new)
    found = later.predict().expected["y"].mean()[-1]
    assert found == pytest.approx(later["b * (m + 3) / 2"].mean(), abs=0.05)


def test_fake_data_are_true_values_and_carry_no_marks_of_censoring():
    waits = model("y ~ Censored(Exponential(r), is_right=right); r ~ Gamma(2, 1)")
    assert list(waits.simulate(FLAGS, seed=1).to_dict()) == ["y"]
    assert np.mean(waits.simulate(None, {"r": 2}, rows=900, seed=1)["y"]) == pytest.approx(0.5, 0.1)
