"""Each default check, on models with the fault that it looks for and on their sound twins."""

import numpy as np
import pytest
from scipy import stats

import posterity as po

rng = np.random.default_rng(3)
N = 80
x, g = rng.normal(size=N), np.arange(N) % 4
y, counts = rng.normal(1 + 2 * x), rng.poisson(30, N)
LINE = "y ~ Normal(a + b * x, s); "


def findings(text, data, **options):
    return po.Model(text.replace("; ", "\n")).fit(data, seed=1, **options).findings


def only(check, text, data, **options):
    (found,) = (each for each in findings(text, data, **options) if each.check == check)
    return found


# prior_conflict


def test_the_prior_predictive_tail_is_exact_on_a_list():
    text = "y ~ Binomial(40, p); p ~ Candidates([0.02, 0.05, 0.1], [0.35, 0.45, 0.2])"
    found = only("prior_conflict", text, {"y": 9})
    tail = stats.binom.sf(8, 40, [0.02, 0.05, 0.1]) @ [0.35, 0.45, 0.2]
    assert found.value == pytest.approx(tail, rel=1e-9)
    assert found.line == 1
    assert found.message == (
        "The data are far from what the priors expect: they give a value of 9 or more for `y` "
        "probability 0.0032. Check the data and the priors' units, or widen the priors."
    )


def test_the_tail_of_a_total_is_exact_for_a_conjugate_pair():
    found = only("prior_conflict", "k ~ Poisson(r); r ~ Gamma(100, 10)", {"k": [4, 2, 5]})
    assert found.value == pytest.approx(stats.nbinom.cdf(11, 100, 10 / 13), rel=1e-6)
    assert "a total of 11 or less" in found.message


def test_a_normal_prior_is_blamed_by_name():
    text = LINE + "a ~ Normal(0, 5); b ~ Normal(0, 0.4); s ~ Exponential(1)"
    found = only("prior_conflict", text, {"y": y, "x": x})
    assert found.line == 3
    assert found.message.startswith("The prior for `b` disagrees with the data: it expects about")


def test_the_pull_on_a_normal_mean_matches_its_prior_predictive():
    text = "y ~ Normal(a, 1); x ~ Normal(b, 1); a, b ~ Normal(0, 1)"
    found = only("prior_conflict", text, {"y": 5, "x": 0}, method="grid")
    assert found.value == pytest.approx(2 * stats.norm.sf(5 / np.sqrt(2)), rel=1e-3)


@pytest.mark.parametrize("method", ["grid", "nuts"])
def test_a_prior_too_firm_to_move_is_a_conflict(method):
    text = "h ~ Normal(mu, s); mu ~ Normal(178, 0.1); s ~ Uniform(0, 50)"
    heights = np.random.default_rng(0).normal(155, 8, 400)
    found = only("prior_conflict", text, {"h": heights}, method=method)
    assert found.line == 2
    assert "they point far lower, though the prior is too firm to give way" in found.message


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("y ~ Normal(a, s); a ~ Normal(0, 1000); s ~ Exponential(1)", {"y": 100 * y}),
        (
            "(u, v, w) ~ Multinomial(2000, p); a ~ Normal(0, 1); p ~ Dirichlet([50, 50, 50]); "
            "z ~ Normal(a, 1)",
            {"u": [1800], "v": [100], "w": [100], "z": [0]},
        ),
    ],
)
def test_other_families_conflict_too(text, data):
    assert only("prior_conflict", text, data).line == 3


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("k ~ Poisson(r); r ~ Gamma(0.001, 0.001)", {"k": counts}),
        ("k ~ Poisson(r); r ~ Exponential(0.001)", {"k": [0, 0, 0]}),
        ("k ~ Poisson(exp(a)); a ~ Normal(0, 1000)", {"k": counts}),
        ("k ~ Binomial(100000, p); p ~ Uniform(0, 1)", {"k": 0}),
        ("k ~ Binomial(1000, p); p ~ Beta(0.1, 0.1)", {"k": 500}),
        ("k ~ Binomial(1000, logistic(a)); a ~ Normal(0, 100)", {"k": 500}),
        ("y ~ Normal(a, s); a ~ Uniform(0, 1000); s ~ HalfCauchy(25)", {"y": (y + 9) * 1e-4}),
        (
            "y ~ Normal(b * x, sqrt(v)); b ~ Normal(0, 1000); v ~ InverseGamma(0.001, 0.001)",
            {"y": 100 * (y - 1), "x": x},
        ),
    ],
)
def test_vague_priors_and_natural_bounds_are_no_finding(text, data):
    assert findings(text, data) == ()


# ruled_out


def test_a_candidate_without_weight():
    text = "y ~ Binomial(40, p); p ~ Candidates([0.05, 0.1, 0.2], [1, 1, 0])"
    found = only("ruled_out", text, {"y": 9})
    assert found.value == pytest.approx(stats.binom.pmf(9, 40, 0.2) / stats.binom.pmf(9, 40, 0.1))
    assert found.line == 2
    assert found.message == (
        "`p` = 0.2 fits the data 13 times better than any candidate that the prior allows, but has "
        "no prior weight. Give it some weight."
    )
    assert findings(text, {"y": 4}) == ()


def test_a_named_candidate_without_weight():
    text = 'k ~ Poisson(if(day == "busy", 30, 25)); day ~ Candidates(["busy", "calm"], [0, 1])'
    assert only("ruled_out", text, {"k": counts}).message.startswith("`day` = `busy` fits")


def test_a_list_that_stops_short():
    text = "y ~ Binomial(40, p); p ~ Candidates([0.02, 0.05, 0.1])"
    assert "but is beyond the list" in only("ruled_out", text, {"y": 14}).message
    assert findings(text, {"y": 6}) == ()


def test_a_change_point_beyond_the_list_of_a_sampled_fit():
    text = "k ~ Poisson(if(t < c, r1, r2)); c ~ Candidates([10, 20, 30]); r1, r2 ~ Exponential(0.1)"
    data = {"k": counts + 20 * (np.arange(N) >= 50), "t": np.arange(N)}
    assert only("ruled_out", text, data, method="nuts").message.startswith("`c` = 48.9 fits")


@pytest.mark.parametrize(
    ("text", "data", "start"),
    [
        ("y ~ Binomial(40, p); p ~ Uniform(0, 0.1)", {"y": 9}, "`p` piles up at 0.1"),
        ("y ~ Binomial(20, p); p ~ Density(p >= 0.5, 0, 1)", {"y": 3}, "`p` piles up at 0.5"),
        (
            "y ~ Binomial(100, p[g]); p[g] ~ Uniform(0, 0.1)",
            {"y": [3, 5, 30], "g": ["A", "B", "C"]},
            "`p[C]` piles up at 0.1",
        ),
        (
            LINE + "a ~ Normal(0, 1000); b ~ HalfNormal(1); s ~ Exponential(1)",
            {"y": -y, "x": x + 30},
            "`b` piles up at 0",
        ),
    ],
)
def test_piling_on_a_bound(text, data, start):
    assert only("ruled_out", text, data).message.startswith(f"{start}, a bound that its prior sets")


def test_groups_that_do_not_differ_pile_on_nothing():
    for effect in (
        "u[g] + b * x, s); u[g] ~ Normal(0, t)",
        "t * u[g] + b * x, s); u[g] ~ Normal(0, 1)",
    ):
        text = f"y ~ Normal(a + {effect}; a, b ~ Normal(0, 10); s, t ~ HalfNormal(20)"
        assert findings(text, {"y": y, "x": x, "g": np.arange(N) % 20}) == ()


# misfit


def test_overdispersed_counts():
    wide = np.random.default_rng(0).negative_binomial(15, 1 / 3, N)
    found = only("misfit", "k ~ Poisson(r); r ~ Exponential(0.1)", {"k": wide})
    ratio = wide.std() / np.sqrt(wide.mean())
    assert found.message == (
        f"`k` does not look like data from the model: it varies {ratio:.1f}"
        " times as much as the model expects. Of 512 simulated data sets, none was as extreme. "
        "Try `NegativeBinomial`, or a predictor or group effect that is missing."
    )
    text = "k ~ NegativeBinomial(r, size); r, size ~ Exponential(0.05)"
    assert findings(text, {"k": wide}) == ()


small = np.random.default_rng(1).poisson(1.5, 300)
wait = np.random.default_rng(1).weibull(3, 200)


@pytest.mark.parametrize(
    ("text", "data", "words"),
    [
        (
            "k ~ Poisson(r); r ~ Exponential(0.1)",
            {"k": np.append(small, [0] * 150)},
            "ZeroInflated",
        ),
        ("k ~ Poisson(r); r ~ Exponential(0.1)", {"k": small[small > 0]}, "lower=1"),
        ("y ~ Normal(a, 20); a ~ Normal(0, 10)", {"y": y}, "varies 0.1"),
        ("k ~ Bernoulli(0.5)", {"k": (small > 0) * 1}, "the share of a label"),
        ("k ~ Categorical([0.1, 0.3, 0.6])", {"k": 1 + small % 3}, "the share of a label"),
        (
            LINE + "a, b ~ Normal(0, 10); s ~ Exponential(0.2)",
            {"y": np.where(np.arange(N) == 7, 25, y), "x": x},
            "the value 25 (row 8) is higher than the model can explain",
        ),
        (
            "t ~ Censored(Exponential(r), is_right=open); r ~ Exponential(1)",
            {"t": np.minimum(wait, 1.1), "open": (wait > 1.1) * 1},
            "varies 0.",
        ),
        (
            "y ~ Normal(a, s); a ~ Normal(0, 10); s ~ Uniform(0, 1)",
            {"y": y},
            "Mend the prior first",
        ),
    ],
)
def test_each_kind_of_misfit_is_named(text, data, words):
    assert words in only("misfit", text, data).message


def test_an_outlier_is_placed_among_empty_rows():
    values = np.where(np.arange(N) < 5, np.nan, np.where(np.arange(N) == 40, -25, y))
    text = LINE + "a, b ~ Normal(0, 10); s ~ Exponential(0.2)"
    assert "-25 (row 41) is lower" in only("misfit", text, {"y": values, "x": x}).message


# not_identified


@pytest.mark.parametrize(
    ("text", "data", "names"),
    [
        (
            "y ~ Normal(a + b1 * x + b2 * x, s); a, b1, b2 ~ Normal(0, 10); s ~ Exponential(1)",
            {"y": y, "x": x},
            "`b1` and `b2`",
        ),
        ("k ~ Poisson(100 * a * b); a, b ~ Uniform(0, 1)", {"k": counts}, "`a` and `b`"),
        (
            "y ~ Normal(a + u[g] + b * x, 1); a, b ~ Normal(0, 5); u[g] ~ Normal(0, 5)",
            {"y": y, "x": x, "g": g},
            "`a`, `u[0]`, `u[1]`, `u[2]` and `u[3]`",
        ),
        (
            "y ~ Normal(a + u[g], 1); a ~ Normal(0, 5); u[g] ~ Normal(0, 5)",
            {"y": np.random.default_rng(0).normal(0, 5, 400), "g": np.arange(400)},
            "`a` and the average of `u`",
        ),
    ],
)
def test_unknowns_that_trade_off_are_named(text, data, names):
    message = only("not_identified", text, data).message
    assert message.startswith(f"The data determine {names} only in combination")


def test_correlation_alone_is_no_finding():
    text = LINE + "a ~ Normal(0, 10000); b ~ Normal(0, 10); s ~ Exponential(1)"
    assert findings(text, {"y": y, "x": x + 2000}) == ()


# prior_sensitive


def test_separation_rests_on_the_prior():
    text = "k ~ Bernoulli(logistic(a + b * x)); a, b ~ Normal(0, 10)"
    found = only("prior_sensitive", text, {"k": (x[:20] > 0) * 1, "x": x[:20]})
    assert found.message.startswith("The answer for `b` rests on its prior")
    assert "would rise" in found.message


def test_a_skewed_prior_that_the_data_leave_alone_is_no_finding():
    text = "y ~ Normal(a, 100); a ~ Exponential(1)"
    assert findings(text, {"y": 3}) == ()


def test_the_shift_is_the_derivative_of_the_mean():
    # With the prior at power w, the mean is 3 / (1 + w), and the sd at w = 1 is sqrt(1 / 2).
    found = only("prior_sensitive", "y ~ Normal(a, 1); a ~ Normal(0, 1)", {"y": 3}, method="grid")
    assert found.value == pytest.approx(0.75 * np.log(2) / np.sqrt(0.5), rel=1e-4)


# approximation


def test_quap_is_corrected_towards_the_exact_answer():
    found = only("approximation", "k ~ Binomial(9, p); p ~ Uniform(0, 1)", {"k": 1}, method="quap")
    mode = 1 / 9
    assert found.value == pytest.approx((2 / 11 - mode) / np.sqrt(mode * (1 - mode) / 9), abs=0.1)
    assert found.message.startswith("The quadratic approximation is poor for `p`")


def test_quap_passes_where_the_posterior_is_normal():
    text = "y ~ Normal(a + b * x, 1); a, b ~ Normal(0, 10)"
    assert findings(text, {"y": y, "x": x}, method="quap") == ()
