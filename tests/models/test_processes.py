"""Time, space and curves, against the algebra of normal vectors."""

import numpy as np
import pytest
from closed_forms import (
    assert_agrees,
    assert_scores,
    conditioned,
    fit,
    model,
    same,
    with_hyperpriors,
)
from scipy import stats
from scipy.interpolate import BSpline

SD = stats.lognorm(0.4)
TIMES = np.array([7, 1, 2, 3, 3, 8, 12, 13, 4, 20])  # Out of order, with a repeat and gaps.
NEW = np.array([21, 30, 10, 9, 3, 16])
Y = np.random.default_rng(1).normal(np.sin(TIMES / 3) * 2, 0.5)


def assert_predicts(post, new, covariance, priors, y=Y, **names):
    grid, means, variances = with_hyperpriors(covariance, priors, 0.5, y)
    for name, i in names.items():
        assert_agrees(post[name], *grid.moments(grid.points[i]))
    found, means, variances = post.predict(new), means[:, len(y) :], variances[:, len(y) :]
    assert_agrees(found.expected["y"], *grid.moments(means, variances))
    assert_agrees(found["y"], *grid.moments(means, variances + 0.25))


def walk(times):
    return lambda s: 9 + s**2 * np.minimum.outer(times, times)


WALK = "y ~ Normal(f[t], 0.5); f[t] ~ RandomWalk(s, start=Normal(0, 3)); s ~ LogNormal(0, 0.4)"
CLOCKS = {
    "numbers": lambda t: t,
    "days": lambda t: (np.datetime64("2024-02-20") + t).astype(str),
    "weeks": lambda t: (np.datetime64("2023-11-06") + 7 * t).astype(str),
    "months": lambda t: (np.datetime64("2023-05") + t).astype("datetime64[D]").astype(str),
    "ends of months": lambda t: ((np.datetime64("2023-05") + t).astype("M8[D]") - 1).astype(str),
    "hours": lambda t: (np.datetime64("2023-12-31T11") + t).astype("M8[s]"),
}


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
def test_a_random_walk_fills_gaps_and_forecasts(clock):
    post = fit(WALK, {"t": clock(TIMES), "y": Y})
    assert_predicts(post, {"t": clock(NEW)}, walk(np.append(TIMES, NEW) - 1), [SD], s=0)


def test_a_random_walk_runs_through_empty_outcomes_and_updates():
    first = fit(WALK, {"t": [*TIMES[:6], 5], "y": [*Y[:6], None]})
    post = first.update({"t": TIMES[6:], "y": Y[6:]})
    assert_predicts(post, {"t": NEW}, walk(np.append(TIMES, NEW) - 1), [SD], s=0)


def test_each_group_has_a_walk_of_its_own():
    g, new = np.array(list("abababaabb")), {"g": list("abbacc"), "t": NEW}
    post = fit(WALK.replace("[t]", "[g, t]"), {"g": g, "t": TIMES, "y": Y})
    groups, times = np.append(g, new["g"]), np.append(TIMES, NEW)
    since = times - [times[groups == each].min() for each in groups]
    assert_predicts(post, new, lambda s: walk(since)(s) * same(groups), [SD], s=0)


def test_ar1_is_stationary_across_gaps_and_before_the_first_time():
    text = "y ~ Normal(f[t], 0.5); f[t] ~ AR1(r, s); r ~ Uniform(-0.9, 0.9); s ~ LogNormal(0, 0.4)"
    new = np.append(NEW, [0, -2])
    gaps = np.abs(np.subtract.outer(*[np.append(TIMES, new)] * 2))
    for y in Y, Y * (-1.0) ** TIMES:
        post, priors = fit(text, {"t": TIMES, "y": y}), [stats.uniform(-0.9, 1.8), SD]
        assert_predicts(
            post, {"t": new}, lambda r, s: s**2 * r**gaps / (1 - r**2), priors, y, r=0, s=1
        )


KERNELS = {
    "ExpQuad": lambda r: np.exp(-(r**2) / 2),
    "Matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "Exponential": lambda r: np.exp(-r),
}
PLACES = np.random.default_rng(2).uniform(0, 6, (14, 2)).round(1)
APART = np.linalg.norm(PLACES[:, None] - PLACES, axis=-1)
FIELD = "y ~ Normal(f[{0}], 0.5); f[{0}] ~ GP({1}); s ~ LogNormal(0, 0.4); l ~ LogNormal(1, 0.4)"


def assert_field(post, new, kernel, distances):
    priors = [SD, stats.lognorm(0.4, scale=np.e)]
    assert_predicts(post, new, lambda s, x: s**2 * KERNELS[kernel](distances / x), priors, s=0, l=1)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_gaussian_process_on_a_line(kernel):
    post, new = fit(FIELD.format("t", f"{kernel}(s, l)"), {"t": TIMES, "y": Y}), NEW + 0.5
    assert_field(post, {"t": new}, kernel, np.abs(np.subtract.outer(*[np.append(TIMES, new)] * 2)))


def test_a_gaussian_process_on_a_map():
    east, north = PLACES.T
    post = fit(FIELD.format("e, n", "Matern32(s, l)"), {"e": east[:10], "n": north[:10], "y": Y})
    assert_field(post, {"e": east[10:], "n": north[10:]}, "Matern32", APART)


def test_a_distance_matrix_is_lined_up_by_name():
    names, shuffled = list("qwertyuiopasdf"), np.random.default_rng(3).permutation(14)
    names = [f"to_{name}" for name in names]
    matrix = {"name": names} | {names[i]: APART[:, i] for i in shuffled}
    text = FIELD.format("p", 'ExpQuad(s, l), distance=columns("to_*")').replace("f[p]", "f[at]", 1)
    post = fit(text + "; p = levels(at, name)", matrix | {"at": names[:10], "y": Y})
    assert_field(post, {"at": names[10:]}, "ExpQuad", APART)


@pytest.mark.parametrize("prior", ["RandomWalk(s, start=Normal(0, 1))", "GP(ExpQuad(s, 3))"])
def test_a_process_under_counts_agrees_with_weighted_draws_from_its_prior(prior):
    t, y, rng = np.array([1, 2, 5]), np.array([1, 4, 2]), np.random.default_rng(1)
    post = fit(f"y ~ Poisson(exp(f[t])); f[t] ~ {prior}; s ~ LogNormal(0, 0.4)", {"t": t, "y": y})
    s, z = SD.rvs((200_000, 1), random_state=rng), rng.normal(size=(200_000, 3))
    if "GP" in prior:
        f = s * z @ np.linalg.cholesky(KERNELS["ExpQuad"](np.subtract.outer(t, t) / 3)).T
    else:
        f = np.cumsum(z * np.hstack([s**0, s * np.diff(t) ** 0.5]), axis=1)
    weights = np.exp((y * f - np.exp(f)).sum(1))
    for name, x in ("f", f), ("s", s[:, 0]):
        mean = np.average(x, 0, weights)
        assert_agrees(post[name], mean, np.average((x - mean) ** 2, 0, weights) ** 0.5)


def test_the_prior_of_a_process_has_its_covariance():
    prior = model("y ~ Normal(f[t], 1); f[t] ~ AR1(-0.6, 0.8)").prior({"t": [1, 2, 5]}, seed=1)
    found = np.cov(prior["f"].draws.reshape(-1, 3).T)
    assert found == pytest.approx((-0.6) ** np.array([[0, 1, 4], [1, 0, 3], [4, 3, 0]]), abs=0.07)


def test_a_spline_keeps_its_knots_for_updates_and_new_rows():
    text = "y ~ Normal(B @ w, 0.5); B = spline(t, df=5); w[B] ~ Normal(0, 2)"
    later = {"t": [5, 5, 6], "y": [2, 1, 2]}
    post = fit(text, {"t": TIMES, "y": Y}).update(later)
    knots = np.pad(np.quantile(np.unique(TIMES), [0, 0.5, 1]), 3, "edge")
    basis = BSpline.design_matrix([*TIMES, *later["t"], 2.5, 17], knots, 3).toarray()
    _, mean, variance = conditioned(4 * basis @ basis.T, 0.5, np.append(Y, later["y"]))
    found = post.predict({"t": [2.5, 17]}).expected["y"]
    assert_agrees(found, mean[-2:], variance[-2:] ** 0.5)


def test_lags_skip_a_gap_and_a_forecast_feeds_on_itself():
    y = np.cumsum(np.random.default_rng(4).normal(size=20))
    y[8] = np.nan
    post = fit("y ~ Normal(b * lag(y), 1); b ~ Normal(0, 1)", {"y": y[:12]}).update({"y": y[12:]})
    whole = ~np.isnan(y[1:] + y[:-1])
    before, after = y[:-1][whole], y[1:][whole]
    precision = 1 + before @ before
    assert_agrees(post["b"], before @ after / precision, precision**-0.5)
    powers = post["b"].draws.reshape(-1, 1) ** np.arange(4)
    means, variances = powers[:, 1:] * y[-1], np.cumsum(powers[:, :3] ** 2, axis=1)
    found = post.predict({"y": [None] * 3})["y"]
    assert_agrees(found, means.mean(0), np.sqrt(means.var(0) + variances.mean(0)))


def test_fake_data_run_on_from_their_own_draws():
    series = model("y ~ Normal(b * lag(y), 1); b ~ Uniform(-1, 1)")
    for given in [50, *[None] * 299], np.full(300, 50):
        y = np.array(series.simulate({"y": given}, {"b": 0.8}, seed=1)["y"])
        assert y[0] == 50
        assert np.polyfit(y[:-1], y[1:], 1)[0] == pytest.approx(0.8, abs=0.04)
        assert np.std(y[1:] - 0.8 * y[:-1]) == pytest.approx(1, abs=0.13)


@pytest.mark.parametrize("prior", ["RandomWalk(1, start=Normal(0, 3))", "GP(ExpQuad(2, 3))"])
def test_leaving_out_a_row_of_a_process(prior):
    post = fit(f"y ~ Normal(f[t], 0.5); f[t] ~ {prior}", {"t": TIMES, "y": Y})
    gaps = np.subtract.outer(TIMES, TIMES)
    covariance = 4 * KERNELS["ExpQuad"](gaps / 3) if "GP" in prior else walk(TIMES - 1)(1)
    precision = np.linalg.inv(covariance + 0.25 * np.eye(10))
    own = precision.diagonal()
    expected = stats.norm.logpdf(precision @ Y / own, 0, own**-0.5)
    assert_scores(post.loo(), expected)
