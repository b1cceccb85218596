"""Groups, tables and vector outcomes, against closed forms and quadrature."""

import numpy as np
import pytest
from closed_forms import Grid, assert_agrees, conditioned, fit, same, total, with_hyperpriors
from scipy import stats
from scipy.special import expit, log_softmax, softmax

rng = np.random.default_rng(1)
SD = stats.lognorm(0.4)
# The last four rows are new: old labels, a new pair of them, one new label, and two.
G = np.array([*"aabbccddeeffaabb", *"afzy"])
H = np.array([*"pppqqqrrrppqqrrp", *"prpw"])
DISTRICT = np.array([{"a": "n", "b": "n", "c": "n", "y": "west"}.get(each, "s") for each in G])
U = np.array([ord(each) % 5 - 2.0 for each in G])
X, Y = rng.normal(size=20), rng.normal(size=16) + U[:16]
COLUMNS = {"g": G, "h": H, "district": DISTRICT, "u": U, "x": X}
STRUCTURES = {
    "crossed": (
        "m = a[g] + b[h]; a[g] ~ Normal(0, s); b[h] ~ Normal(0, 2 * s)",
        lambda s: s**2 * (same(G) + 4 * same(H)),
    ),
    "nested": (
        "m = a[g]; a[g] ~ Normal(d[district], s); d[district] ~ Normal(0, 2 * s)",
        lambda s: s**2 * (same(G) + 4 * same(DISTRICT)),
    ),
    "two-way": (
        "m = a[g, h]; a[g, h] ~ Normal(b[h], s); b[h] ~ Normal(0, s)",
        lambda s: s**2 * (same(G) + 1) * same(H),
    ),
    "group-level predictor": (
        "m = a[g]; a[g] ~ Normal(b * u, s); b ~ Normal(0, 2)",
        lambda s: s**2 * same(G) + 4 * np.outer(U, U),
    ),
    "three correlated effects": (
        "m = a[g] + b[g] * x + c[g] * x^2; "
        "(a, b, c)[g] ~ MVNormal([0, 0, 0], sd=[s, 1, 0.5], corr=[0.6, -0.3, 0.2])",
        lambda s: (
            same(G)
            * (
                (z := X[:, None] ** [0, 1, 2] * [s, 1, 0.5])
                @ np.array([[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]])
                @ z.T
            )
        ),
    ),
    "a matrix by group": (
        "m = Z @ b[g]; Z = columns(x, u); b[g, Z] ~ Normal(0, s)",
        lambda s: s**2 * same(G) * (np.outer(X, X) + np.outer(U, U)),
    ),
}


@pytest.mark.parametrize(("text", "covariance"), STRUCTURES.values(), ids=STRUCTURES)
def test_groups_old_and_new(text, covariance):
    old, new = ({k: x[rows] for k, x in COLUMNS.items()} for rows in (slice(16), slice(16, 20)))
    post = fit(f"y ~ Normal(m, 0.5); {text}; s ~ LogNormal(0, 0.4)", old | {"y": Y})
    grid, means, variances = with_hyperpriors(covariance, [SD], 0.5, Y)
    assert_agrees(post["s"], *grid.moments(grid.points[0]))
    assert_agrees(post.predict(new).expected["y"], *grid.moments(means[:, 16:], variances[:, 16:]))


def test_one_effect_under_two_columns():
    home, away, lead = list("abcabd"), list("bcacda"), np.array([1, 2, -2, 3, 0.5, -1])
    text = "lead ~ Normal(k[home] - k[away], 1); team = levels(home, away); k[team] ~ Normal(0, 2)"
    post = fit(text, {"home": home, "away": away, "lead": lead})
    teams = list("abcd")
    design = np.vstack([1.0 * np.equal.outer(home, teams) - np.equal.outer(away, teams), np.eye(4)])
    _, mean, variance = conditioned(4 * design @ design.T, 1, lead)
    assert_agrees(post["k"], mean[6:], variance[6:] ** 0.5)


def test_tables_of_different_lengths_share_unknowns():
    k, wait = rng.poisson(3, 12), rng.exponential(1 / 3, 5)
    text = "k ~ Poisson(r); wait ~ Exponential(r); r ~ Gamma(2, 1)"
    post = fit(text, {"k": k, "wait": wait}).update({"wait": [0.5, 0.25]})
    law = stats.gamma(2 + k.sum() + 7, scale=1 / (1 + 12 + wait.sum() + 0.75))
    assert_agrees(post["r"], law.mean(), law.std())


@pytest.mark.parametrize("method", ["conjugate", "nuts"])
def test_shares_of_labels_and_of_counts(method):
    alpha = np.array([0.5 + 4, 1 + 1, 2 + 7])
    counts = {"red": [3, 1], "green": [0, 1], "blue": [2, 5], "n": [5, 7]}
    labels = {"c": ["blue"] * 7 + ["green"] + ["red"] * 4}
    law = stats.dirichlet(alpha)
    for text, data in (
        ("(red, green, blue) ~ Multinomial(n, p)", counts),
        ('c ~ Categorical(p); c = levels(c, ["red", "green", "blue"])', labels),
    ):
        post = fit(text + "; p ~ Dirichlet([0.5, 1, 2])", data, method)
        assert list(post["p"].labels) == ["red", "green", "blue"]
        assert_agrees(post["p"], law.mean(), law.var() ** 0.5)
        if "n" in data:
            new = stats.dirichlet_multinomial(alpha, 10)
            assert_agrees(post.predict({"n": [10]})["red"], new.mean()[0], new.var()[0] ** 0.5)


def test_softmax_for_labels_and_for_counts():
    x = rng.normal(size=30)
    counts = rng.multinomial(1, softmax(np.outer(x, [0, 1, -1]), axis=1))

    def logs(a, b, x):
        return log_softmax(np.stack([0 * a * x, a * x, b * x + 0.5], -1), -1)

    grid = Grid(
        lambda a, b: total((logs(a, b, x) * counts).sum(-1)) - (a**2 + b**2) / 2, (-5, 5), (-5, 5)
    )
    scores = "softmax(0, a * x, b * x + 0.5)); a, b ~ Normal(0, 1)"
    post = fit(
        f"(u, v, w) ~ Multinomial(1, {scores}", {"x": x, **dict(zip("uvw", counts.T, strict=True))}
    )
    assert_agrees(post["b"], *grid.moments(grid.points[1]))
    labels = np.array(["low", "high", "mid"])[counts.argmax(1)]
    text = f'c = levels(c, ["low", "high", "mid"]); c ~ Categorical({scores}'
    change = np.exp(logs(*grid.points, 1.0)) - np.exp(logs(*grid.points, 0.0))
    found = fit(text, {"x": x, "c": labels}).effect("x", start=0, end=1)
    assert_agrees(found, *grid.moments(change[:, 0]))


def test_an_ordered_predictor_of_an_ordered_outcome():
    level = np.arange(60) % 3
    answer = np.digitize(np.array([0, 1.5, 2])[level] + rng.logistic(size=60), [0, 1.5])
    text = (
        'y ~ OrderedLogit(b * cumsum([0, d])[x], [0, 1.5]); y = levels(y, ["no", "maybe", "yes"]); '
        'x = levels(x, ["low", "mid", "high"]); d ~ Dirichlet([2, 3]); b ~ Normal(0, 2)'
    )
    x, y = np.array(["low", "mid", "high"])[level], np.array(["no", "maybe", "yes"])[answer]
    post, cuts = fit(text, {"x": x, "y": y}), np.array([-np.inf, 0, 1.5, np.inf])

    def log_density(b, d):
        phi = b * np.hstack([0 * d, d, d**0])[:, level]
        chances = expit(cuts[answer + 1] - phi) - expit(cuts[answer] - phi)
        return total(np.log(chances)) - b**2 / 8 + stats.beta.logpdf(d, 2, 3)

    grid = Grid(log_density, (-2, 6), (0, 1))
    for name, values in zip(["b", "d[1]"], grid.points, strict=True):
        assert_agrees(post[name], *grid.moments(values))


def test_correlated_outcomes():
    u, v = rng.multivariate_normal([1, 0], [[1, 1.2], [1.2, 4]], 15).T
    text = "(u, v) ~ MVNormal([m, 0], sd=[1, 2], corr=R); m ~ Normal(0, 1); R ~ LKJ(3)"
    post = fit(text, {"u": u, "v": v})

    def log_density(m, r):
        given = stats.norm.logpdf(v, 2 * r * (u - m), 2 * np.sqrt(1 - r**2))
        return total(given - (u - m) ** 2 / 2) - m**2 / 2 + 2 * np.log(1 - r**2)

    grid = Grid(log_density, (-2, 3), (-1, 1))
    m, r = grid.points
    assert_agrees(post["m"], *grid.moments(m))
    assert_agrees(post["R[u, v]"], *grid.moments(r))
    assert_agrees(post["u - v"], *grid.moments(m, 5 - 4 * r))
