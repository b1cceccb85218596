"""Each construct gives the likelihood that SciPy gives for the same arithmetic."""

import json
import pickle

import numpy as np
import pytest
from binding import bound, by_node, log_likelihood, names, value_of
from scipy import stats
from scipy.interpolate import BSpline
from scipy.special import expit, softmax

from posterity.data import read
from posterity.graph import Op, evaluate, inputs
from posterity.joint import Role, bind, extended

X, Y = np.array([1.0, 2, 4, 7]), np.array([2.0, 1, 5, 6])
DATA = {"x": X, "y": Y, "k": [0, 1, 1, 0], "g": list("BABC"), "h": list("uuvv"), "n": [1, 3, 2, 3]}
K, N = np.array(DATA["k"]), np.array(DATA["n"])
A = " ; a ~ Normal(0, 1)"


def normal(mean, y=Y, sd=1):
    return stats.norm.logpdf(y, mean, sd).sum()


def bernoulli(p, k=K):
    return stats.bernoulli.logpmf(k, p).sum()


@pytest.mark.parametrize(
    ("model", "a", "expected"),
    [
        ("y ~ dnorm(sd=2, mean=a * x)" + A, 2, normal(2 * X, sd=2)),
        ("y ~ Normal(a * standardize(x), 1)" + A, 2, normal(2 * stats.zscore(X, ddof=1))),
        ("y ~ Normal(a * center(x) / max(x), 1)" + A, 2, normal(2 * (X - 3.5) / 7)),
        ("y ~ Normal(if(g == 'B' or x > 5, a, row), 1)" + A, 9, normal([9, 2, 9, 9])),
        ("y ~ Normal(a * (not k) + min(x, 3), 1)" + A, 9, normal([10, 2, 3, 12])),
        ("k ~ Bernoulli(p) ; logit(p) = a * x" + A, 0.3, bernoulli(expit(0.3 * X))),
        ("k ~ Bernoulli(p) ; probit(p) = a * x" + A, 0.3, bernoulli(stats.norm.cdf(0.3 * X))),
        ("k ~ Bernoulli(p) ; cloglog(p) = a" + A, 0.3, bernoulli(1 - np.exp(-np.exp(0.3)))),
        ("g == 'B' ~ Bernoulli(logistic(a))" + A, 1, bernoulli(expit(1), [1, 0, 1, 0])),
        ("log(y) ~ Normal(a, 1)" + A, 1, stats.lognorm.logpdf(Y, 1, scale=np.e).sum()),
        ("standardize(y) ~ Normal(a, 1)" + A, 0, normal(Y.mean(), sd=Y.std(ddof=1))),
        ("z = y - lag(y) ; z ~ Normal(a, 1)" + A, 1, normal(1, np.diff(Y))),
        ("z = y - x ; z ~ Normal(a, 1)" + A, 1, normal(1, Y - X)),
        (
            "k ~ Binomial(m, logistic(a)) ; m = k + n" + A,
            0,
            stats.binom.logpmf(K, K + N, 0.5).sum(),
        ),
        ("y ~ Normal(a * lag(y, 2) + lag(x), 1)" + A, 3, normal(3 * Y[:2] + X[1:3], Y[2:])),
        ("y ~ Normal(a[g], 1) ; a[g] ~ Normal(0, 1)", [1, 2, 3], normal([2, 1, 2, 3])),
        ("y ~ Normal(a[h, k], 1) ; a[h, k] ~ Normal(0, 1)", [1, 2, 3, 4], normal([1, 2, 4, 3])),
        (
            "y ~ Normal(a[old], 1) ; old = x > 3 ; a[old] ~ Normal(0, 1)",
            [1, 2],
            normal([1, 1, 2, 2]),
        ),
        ("y ~ Normal(a[row], 1) ; a[row] ~ Normal(0, 1)", X, normal(X)),
        (
            "y ~ Normal(X @ a, 1) ; X = columns(x, k) ; a[X] ~ Normal(0, 1)",
            [2, 3],
            normal(2 * X + 3 * K),
        ),
        (
            "y ~ Normal(X @ a[h], 1) ; X = columns(x, k) ; a[h, X] ~ Normal(0, 1)",
            [[1, 2], [3, 4]],
            normal([1, 4, 16, 21]),
        ),
        (
            "y ~ Normal(a[g], 1) ; t = levels(g, ['C', 'B', 'A', 'D']) ; a[t] ~ Normal(0, 1)",
            [1, 2, 3, 4],
            normal([2, 3, 2, 1]),
        ),
        ("y ~ Normal(a * d, 1) ; d = levels(x, [7, 4, 2, 1])" + A, 2, normal(2 * X)),
        (
            "y ~ Normal(cumsum([0, a])[n], 1) ; a ~ Dirichlet(2, 2)",
            [0.3, 0.7],
            normal([0, 1, 0.3, 1]),
        ),
        ("g ~ Categorical(a) ; a ~ Dirichlet(1)", [0.2, 0.3, 0.5], np.log(0.3 * 0.2 * 0.3 * 0.5)),
        (
            "n ~ Categorical(softmax(0, a, a * x))" + A,
            0.5,
            np.log(softmax(np.c_[0 * X, 0 * X + 0.5, 0.5 * X], 1)[range(4), N - 1]).sum(),
        ),
        (
            "g = levels(g, ['C', 'A', 'B']) ; g ~ OrderedLogit(0, a) ; a ~ Ordered(Normal(0, 1))",
            [-1, 2],
            np.log(np.diff(expit([-np.inf, -1, 2, np.inf]))[[2, 1, 2, 0]]).sum(),
        ),
        (
            "c = columns(k, n) ; c ~ Multinomial(sum(c), a) ; a ~ Dirichlet([1, 2])",
            [0.4, 0.6],
            stats.binom.logpmf(K, K + N, 0.4).sum(),
        ),
        (
            "(x, y) ~ MVNormal([1, k], sd=[2, 3], corr=a) ; a ~ Uniform(-1, 1)",
            0.5,
            stats.multivariate_normal([0, 0], [[4, 3], [3, 9]]).logpdf(np.c_[X - 1, Y - K]).sum(),
        ),
        (
            "y ~ Mixture([a, 1 - a], [Normal(0, 1), Normal(x, 1)]) ; a ~ Beta(2, 2)",
            0.3,
            np.log(0.3 * stats.norm.pdf(Y) + 0.7 * stats.norm.pdf(Y, X)).sum(),
        ),
        (
            "y ~ Censored(Normal(a, 1), is_right=k)" + A,
            3,
            np.where(K, stats.norm.logsf(Y, 3), stats.norm.logpdf(Y, 3)).sum(),
        ),
        ("y ~ Truncated(Normal(a, 1), lower=0)" + A, 0, stats.halfnorm.logpdf(Y).sum()),
        (
            "y ~ Normal([5, 8][a[row]], 1) ; a[row] ~ Categorical([0.5, 0.5])",
            [1, 2, 2, 1],
            normal([5, 8, 8, 5]),
        ),
        ("y ~ Normal(x >= a, 1) ; a ~ Candidates(x)", 4, normal([0, 0, 1, 1])),
        ("y ~ Normal(a == 'on', 1) ; a ~ Candidates(['off', 'on'])", 2, normal(1)),
    ],
)
def test_likelihood(model, a, expected):
    assert log_likelihood(bound(model, DATA), a=a) == pytest.approx(expected, rel=1e-12)


def test_two_columns_share_one_list_of_labels():
    model = "y ~ Normal(s[home] - s[away], 1) ; team = levels(home, away) ; s[team] ~ Normal(0, 1)"
    joint = bound(model, {"y": [1, 2], "home": ["C", "B"], "away": ["A", "C"]})
    assert names(joint) == ["s[A]", "s[B]", "s[C]"]
    assert log_likelihood(joint, s=[1, 10, 100]) == pytest.approx(normal([99, -90], [1, 2]))


def prior_mean(joint, name, **values):
    variable = next(each for each in joint.variables if each.name == name)
    known = {**joint.data, **by_node(joint, **values)}
    return evaluate(variable.distribution.mean, known, joint.sizes)


def test_group_level_predictors_and_nested_groups_live_on_the_groups():
    model = "y ~ Normal(a[g], 1) ; a[g] ~ Normal(d[r] + b * u, 1) ; d[r], b ~ Normal(0, 1)"
    joint = bound(model, {**DATA, "u": [20, 10, 20, 30], "r": list("qpqp")})
    assert prior_mean(joint, "a", d=[1, 2], b=2).tolist() == [21, 42, 61]


def test_a_group_level_predictor_may_have_its_own_table():
    model = "y ~ Normal(a[g], 1) ; c = levels(g, id) ; a[c] ~ Normal(b * u, 1) ; b ~ Normal(0, 1)"
    joint = bound(model, {"y": Y, "g": DATA["g"], "id": list("CAB"), "u": [3, 1, 2]})
    assert prior_mean(joint, "a", b=2).tolist() == [2, 4, 6]


def test_outcomes_in_tables_of_different_lengths_and_single_values():
    joint = bound("y, z, w ~ Normal(a, 1)" + A, {"y": Y, "z": [1, 2], "w": 5})
    assert [joint.count(each) for each in joint.observed] == [4, 2, 1]
    assert log_likelihood(joint, a=1) == pytest.approx(normal(1, [*Y, 1, 2, 5]))


def test_correlated_effects_are_one_variable_reported_by_name():
    model = (
        "y ~ Normal(a[h] + b[h] * x + c[h], 1) ; (a, b, c)[h] ~ MVNormal(0, sd=[1, 2, 3], corr=R)"
        " ; R ~ LKJ(2)"
    )
    joint = bound(model, DATA)
    assert [each.name for each in joint.unknowns] == ["R", "(a, b, c)"]
    assert names(joint)[1::2] == ["a[v]", "b[v]", "c[v]", "R[a,c]"]
    assert value_of(joint, "R[c, b] - R[a,b]", R=[0.1, 0.2, 0.5]) == pytest.approx(0.4)


def test_an_empty_outcome_is_left_out_with_its_predictors():
    joint = bound("y ~ Normal(a * log(x), 1)" + A, {"y": [2, None, 5, None], "x": [1, None, 4, 0]})
    assert log_likelihood(joint, a=2) == pytest.approx(normal(2 * np.log([1, 4]), [2, 5]))
    (finding,) = joint.findings
    assert finding.message.startswith(
        "`y` is empty on 2 rows (first at row 2), which are left out."
    )
    assert all(np.isfinite(array).all() for array in joint.data.values())


def test_an_empty_row_is_a_gap_in_time(tmp_path):
    (tmp_path / "d.csv").write_text("y\n1\n2\n\n4\n5\n")
    joint = bound("y ~ Normal(a * lag(y), 1)" + A, tmp_path / "d.csv")
    assert log_likelihood(joint, a=2) == pytest.approx(normal([2, 8], [2, 5]))


def test_empty_predictors_are_imputed():
    model = "y ~ Normal(a * m, 1) ; m ~ Normal(x, 1)" + A
    joint = bound(model, {**DATA, "m": [1, None, 3, None]})
    assert names(joint) == ["m[2]", "m[4]", "a"] and not joint.findings
    expected = normal([2, 16, 6, 18]) + normal(X[::2], [1, 3])
    assert log_likelihood(joint, a=2, m=[8, 9]) == pytest.approx(expected)
    (m,) = (each for each in joint.unknowns if each.name == "m")
    assert evaluate(m.distribution.mean, joint.data, joint.sizes).tolist() == [2, 7]


def test_a_yes_or_no_predictor_is_imputed_and_can_index():
    model = "y ~ Normal(a[m], 1) ; m ~ Bernoulli(0.2) ; a[m] ~ Normal(0, 1)"
    joint = bound(model, {"y": Y, "m": ["yes", "", "no", "no"]})
    expected = normal([7, 7, 5, 5]) + bernoulli(0.2, [1, 0, 0])
    assert log_likelihood(joint, a=[5, 7], m=[1]) == pytest.approx(expected)


def test_an_empty_end_of_an_interval_means_an_exact_value():
    joint = bound("y ~ Censored(Normal(a, 1), until=e)" + A, {"y": [1, 2], "e": [None, 3]})
    expected = stats.norm.logpdf(1) + np.log(stats.norm.cdf(3) - stats.norm.cdf(2))
    assert log_likelihood(joint, a=0) == pytest.approx(expected)


def test_spline_is_a_cubic_b_spline_that_runs_on_straight():
    x = np.random.default_rng(1).gamma(2, size=40)
    joint = bound(
        "y ~ Normal(B @ a, 1) ; B = spline(x, df=7) ; a[B] ~ Normal(0, 1)", {"x": x, "y": x}
    )
    knots = np.pad(np.quantile(x, np.linspace(0, 1, 5)), 3, "edge")
    curve = BSpline(knots, np.eye(7), 3)
    np.testing.assert_allclose(value_of(joint, "B"), curve(x), atol=1e-12)
    ends, beyond = np.array([x.min(), x.max()]), np.array([-2.0, 3])
    later = bind(joint.statements, read({"x": ends + beyond, "y": ends}), frozen=joint.frozen)
    straight = curve(ends) + beyond[:, None] * curve(ends, 1)
    np.testing.assert_allclose(value_of(later, "B"), straight, atol=1e-10)


def test_an_update_keeps_statistics_positions_and_the_graph():
    model = "y ~ Normal(a[g] + standardize(x) + (h == 'v'), s) ; a[g] ~ Normal(0, 1)"
    first = bound(model, {**DATA, "s": 2})
    frozen = json.loads(json.dumps(first.frozen))
    more = read({"x": [100], "y": [0], "g": ["0"], "h": ["t"], "s": 2})
    second = bind(first.statements, extended(first, more), frozen=frozen)
    assert frozen == first.frozen
    assert names(second) == ["a[A]", "a[B]", "a[C]", "a[0]"]
    assert value_of(second, "mean(x)") == 3.5
    assert [v.log_density() for v in second.variables] == [v.log_density() for v in first.variables]
    assert list(first.dataset) == ["x", "y", "g", "h", "s"]


def test_a_priors_numbers_are_data_but_its_bounds_are_constants():
    joint = bound("y ~ Normal(a, s) ; a ~ Normal(3, 1 / 4) ; s ~ Uniform(0, 50)", DATA)
    a, s = joint.unknowns
    assert [joint.data[each] for each in a.constants] == [3, 0.25]
    assert inputs(*a.distribution.expressions()) == list(a.constants)
    assert s.constants == () and s.distribution.upper.op is Op.CONSTANT


@pytest.mark.parametrize(
    "argument", ["w * p + (1 - w) * p ^ 2", "4 * p * (1 - p)", "1 - (1 - p) ^ 10", "p / (p + w)"]
)
def test_a_chance_that_intervals_alone_cannot_vouch_for_is_accepted(argument):
    joint = bound(f"k ~ Bernoulli({argument} + 0 * w) ; p, w ~ Beta(1, 1)", DATA)
    assert np.isfinite(log_likelihood(joint, p=0.3, w=0.6))


def roles(joint):
    return {variable.name: variable.role for variable in joint.variables}


def test_what_is_observed():
    model = "height ~ Normal(a + b * A, 1) ; a, b ~ Normal(0, 1) ; predict c ~ Normal(a, 1)"
    joint = bound(model, {"HEIGHT": Y, "A": X})
    assert roles(joint) == {
        "a": Role.UNKNOWN,
        "b": Role.UNKNOWN,
        "height": Role.OBSERVED,
        "c": Role.FORECAST,
    }
    assert joint.observed[0].columns == ("HEIGHT",) and names(joint) == ["a", "b"]


@pytest.mark.parametrize("data", [{"x": X}, {"x": X, "m": X, "y": Y}])
def test_a_prior_observes_nothing(data):
    joint = bound("m ~ Normal(a * x, 1) ; y ~ Normal(m, 1)" + A, data, purpose="prior")
    assert roles(joint) == {"a": Role.UNKNOWN, "m": Role.FORECAST, "y": Role.FORECAST}


def test_a_definition_hides_a_column_with_a_finding():
    joint = bound("y ~ Normal(x, 1) ; x = 2 * a" + A, DATA)
    assert [each.message for each in joint.findings] == [
        "`x` is defined on line 2, so the column `x` is not used."
    ]


def test_long_models_do_not_exhaust_the_stack():
    chain = " ; ".join(f"d{i} = d{i + 1} + 1" for i in range(500))
    joint = bound(f"y ~ Normal(d0, 1) ; {chain} ; d500 = a{' + x' * 900}" + A, DATA)
    assert log_likelihood(joint, a=0) == pytest.approx(normal(500 + 900 * X))


def test_a_joint_can_be_sent_to_another_process():
    joint = pickle.loads(pickle.dumps(bound("y ~ Normal(a[g], 1) ; a[g] ~ Normal(0, 1)", DATA)))
    assert value_of(joint, "a['C']", a=[1, 2, 3]) == 3
