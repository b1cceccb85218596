import re

import numpy as np
import pytest
from scipy import special, stats

import posterity as po
from posterity.engines import drawn, posterior, tallies
from posterity.simulate import chunks


def test_a_prediction_has_the_outcome_and_its_expected_value(water):
    prediction = water.predict({"N": [100, 10]})
    counts = stats.betabinom([100, 10], 7, 4)
    assert prediction["W"].mean() == pytest.approx(counts.mean())
    assert prediction["sd"] == pytest.approx(counts.std())
    assert prediction["94.5%"] == pytest.approx(counts.ppf(0.945))
    assert prediction["expected 5.5%"] == pytest.approx(
        stats.beta(7, 4).ppf(0.055) * np.array([100, 10]), rel=1e-4
    )
    assert prediction.expected["W"].draws.shape == (4, 1000, 2)
    assert prediction.record()["rows"][1]["W"]["mean"] == pytest.approx(70 / 11)


def test_do_simulates_everything_downstream(sampled, rows):
    new = {"x": [0], "g": ["site 0"], "m": [10]}
    draws = {name: sampled.draws[name] for name in ("a[site 0]", "b", "c", "k")}
    a, b, c, k = draws.values()
    seen = sampled.predict(new).expected["y"]
    assert seen.draws[..., 0] == pytest.approx(a - b * rows["x"].mean() + 10 * c)
    done = sampled.predict(new, do={"x": 1})["y"]
    right = (a + b * (1 - rows["x"].mean()) + c * k).mean()
    assert abs(done.mean()[0] - right) < 4.5 * done.mcse()[0]


def test_an_outcome_that_is_a_word_gets_its_chances():
    model = po.Model("pet ~ Categorical(p)\np ~ Dirichlet([1, 1])")
    prediction = model.fit({"pet": ["cat", "dog", "cat"]}, seed=1).predict()
    row = prediction.record()["rows"][0]["pet"]
    assert row["values"] == ["cat", "dog"]
    assert row["weights"] == pytest.approx([0.6, 0.4], abs=0.03)
    assert "P(cat)" in str(prediction)


def test_an_effect_follows_every_path(sampled):
    total = sampled["b + c * k"].draws
    assert sampled.effect("x", on="y", start=1, end=3).draws == pytest.approx(2 * total)
    assert sampled.effect("x", on="y").draws == pytest.approx(total, abs=1e-6)
    assert sampled.effect("m", on="y").draws == pytest.approx(sampled.draws["c"], abs=1e-6)
    between = sampled.effect("g", on="y", start="site 1", end="site 2")
    assert between.draws == pytest.approx(sampled["a[site 2]"].draws - sampled["a[site 1]"].draws)


def test_a_slope_is_on_the_outcomes_scale_within_each_group():
    data = {"x": np.array([-2, 0, 1, 3.0]), "y": [0, 1, 0, 1], "g": ["u", "v", "v", "u"]}
    model = po.Model(
        "y ~ Bernoulli(p)\nlogit(p) = a[g] + b * x\na[g] ~ Normal(0, 1)\nb ~ Normal(0, 1)"
    )
    post = model.fit(data, seed=1, checks=False)
    b = post["b"].draws[..., None]
    p = special.expit(post["a"].draws[..., [0, 1, 1, 0]] + b * data["x"])
    slopes = b * p * (1 - p)
    found = post.effect("x", by="g")
    assert found.labels == ("u", "v")
    assert found.draws[..., 0] == pytest.approx(slopes[..., [0, 3]].mean(-1), abs=1e-7)
    assert post.effect("x").draws == pytest.approx(slopes.mean(-1), abs=1e-7)


def test_an_effect_is_exact_on_an_exact_engine():
    model = po.Model("y ~ Binomial(10, p[arm])\np[arm] ~ Beta(1, 1)")
    effect = model.fit({"arm": ["A", "B"], "y": [2, 5]}, seed=1).effect("arm")
    assert effect.mean() == pytest.approx(2.5, abs=max(4.5 * effect.mcse(), 1e-9))
    assert "arm is set to B, not A" in str(effect)


def test_a_yes_or_no_mediator_is_summed_out():
    model = po.Model(
        "y ~ Normal(c * z, 1)\nz ~ Bernoulli(q)\nlogit(q) = k * x\nc, k ~ Normal(0, 1)"
    )
    post = model.fit({"x": [-1, 0, 1], "z": [0, 1, 1], "y": [0, 2, 3]}, method="nuts", seed=1)
    right = post["c * (logistic(2 * k) - 0.5)"].draws
    assert post.effect("x", on="y", start=0, end=2).draws == pytest.approx(right)


def test_a_counted_mediators_noise_is_averaged_away():
    model = po.Model("y ~ Normal(c * z, 1)\nz ~ Poisson(k * x)\nc ~ Normal(0, 1)\nk ~ Gamma(2, 1)")
    post = model.fit({"x": [1, 2, 3], "z": [1, 3, 2], "y": [1, 2, 3]}, method="nuts", seed=1)
    found, right = post.effect("x", on="y", start=1, end=2), post["c * k"]
    assert found.sd() == pytest.approx(right.sd(), rel=0.04)
    assert found.mean() == pytest.approx(right.mean(), abs=4.5 * found.mcse())
    with pytest.raises(po.ModelError, match="`z`, which moves in whole steps"):
        post.effect("x", on="y")


def test_a_jump_has_no_slope():
    post = po.Model("y ~ Normal(b * (x > 2), 1)\nb ~ Normal(0, 1)").fit(
        {"x": [1, 2, 3], "y": [0, 0, 2]}
    )
    with pytest.raises(po.ModelError, match="`y` jumps at some values of `x`"):
        post.effect("x")


@pytest.mark.parametrize(
    ("cause", "arguments", "message"),
    [
        ("x", {}, "say which outcome `x` acts on: the model has `m`, `y`"),
        ("x", {"on": "y", "start": 0}, "`start` and `end` go together"),
        ("g", {"on": "y"}, "`g` has 15 labels, so it has no slope"),
        ("x", {"on": "y", "by": "age"}, "`age` is not among the columns"),
        ("y", {"on": "y"}, "both the cause and the outcome"),
    ],
)
def test_mistaken_effects_are_refused(sampled, cause, arguments, message):
    with pytest.raises(po.ModelError, match=re.escape(message)):
        sampled.effect(cause, **arguments)


def test_fake_data_come_from_the_values_given(globe):
    fake = globe.simulate({"N": 10}, {"p": 0.2}, rows=2000, seed=1)
    assert fake.truth == {"p": 0.2}
    post = globe.fit(fake)["p"]
    assert abs(post.mean() - 0.2) < 4 * post.sd() < 0.02


def test_fake_groups_are_drawn_given_their_population(mediated, rows):
    values = {"mu": 50, "tau": 0.01, "a": {"site 3": -7}}
    truth = mediated.simulate(rows, values, seed=1).truth
    assert truth["a[site 3]"] == -7
    assert truth["a[site 4]"] == pytest.approx(50, abs=0.05)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"p": 2}, "its prior rules out"),
        ({"q": 1}, "`q` is not an unknown"),
        ({"p": "x"}, "a number"),
    ],
)
def test_mistaken_values_are_refused(globe, values, message):
    with pytest.raises(po.ModelError, match=message):
        globe.simulate({"N": 9}, values)


@pytest.mark.parametrize("levels", [[0, 5, 20], ["low", "mid", "top"]])
def test_ordered_levels_count_as_they_are_written(levels):
    model = po.Model(f"""
        y = levels(y, {levels})
        y ~ OrderedLogit(b * x, cuts)
        cuts ~ Ordered(Normal(0, 2))
        b ~ Normal(0, 1)
    """)
    data = {"x": [0, 0, 1, 1, 2], "y": [levels[k] for k in (0, 1, 1, 2, 2)]}
    post = model.fit(data, seed=1, checks=False)
    at_0, at_1 = (
        np.diff(special.expit(post[f"cuts - b * {x}"].draws), prepend=0, append=1) for x in (0, 1)
    )
    effect = post.effect("x", start=0, end=1)
    if isinstance(levels[0], str):
        assert effect.labels == tuple(levels)
        assert effect.draws == pytest.approx(at_1 - at_0)
    else:
        assert effect.draws == pytest.approx((at_1 - at_0) @ levels)
        prediction = post.predict({"x": 1})
        assert set(prediction["y"].draws.flat) == set(levels)
        assert prediction["mean"][0] == pytest.approx((at_1 @ levels).mean())


def test_rows_with_no_past_are_not_averaged():
    model = po.Model("y ~ Normal(b * x + 0.5 * lag(y, 1), 1)\nb ~ Normal(0, 1)")
    post = model.fit({"x": [0, 1, 2], "y": [7, 4, 5]}, method="nuts", seed=1, checks=False)
    assert post.predict()["mean"][0] == 7
    # The second row gains b, and the third that again with half of the second's gain.
    assert post.effect("x", start=0, end=1).draws == pytest.approx(1.25 * post["b"].draws)


def test_fake_data_for_a_condition_can_be_fitted():
    model = po.Model('vote == "yes" ~ Bernoulli(p)\np ~ Beta(1, 1)')
    fake = model.simulate(values={"p": 0.5}, rows=8, seed=1)
    assert model.fit(fake)["p"].mean() == pytest.approx((list(fake["vote"]).count("yes") + 1) / 10)


def test_fake_data_take_parts_of_correlated_effects():
    model = po.Model("""
        y ~ Normal(a[g] + b[g] * x, 1)
        (a, b)[g] ~ MVNormal([0, 0], sd=[1, 1], corr=R)
        R ~ LKJ(2)
    """)
    design = {"x": [1, 2, 3], "g": ["u", "u", "v"]}
    truth = model.simulate(design, {"b": [5, 6], "R": 0.5}).truth
    assert (truth["b[u]"], truth["b[v]"], truth["R[a,b]"]) == (5, 6, 0.5)
    with pytest.raises(po.ModelError, match="its prior rules out"):
        model.simulate(design, {"R": 2})


def test_a_prediction_too_large_to_hold_has_the_same_figures(sampled, monkeypatch):
    held = sampled.predict()
    monkeypatch.setattr(drawn, "MAX_HELD_VALUES", 200_000)
    streamed = sampled.predict()
    for column in "mean", "expected 5.5%", "expected 94.5%":
        assert streamed[column] == pytest.approx(held[column])
    assert streamed["sd"][150:] == pytest.approx(streamed["y"].draws.std((0, 1), ddof=1))


@pytest.mark.parametrize("by", [None, "g"])
def test_a_compiled_effect_equals_the_plain_one(by, monkeypatch):
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=50), "g": np.arange(50) % 3, "y": rng.integers(1, 4, 50)}
    text = "y ~ Categorical(softmax(0, a[g], b * x))\na[g] ~ Normal(0, 1)\nb ~ Normal(0, 1)"
    post = po.Model(text).fit(data, seed=1, checks=False)
    plain = post.effect("x", start=0, end=1, by=by).draws
    monkeypatch.setattr(drawn, "WORTH_COMPILING", 0)
    compiled = post.effect("x", start=0, end=1, by=by).draws
    assert compiled == pytest.approx(plain, abs=1e-12)
    assert not np.array_equal(compiled, plain)


def test_many_rows_take_fewer_draws_and_say_so_in_their_errors(sampled, monkeypatch):
    whole = sampled.predict().expected["y"]
    monkeypatch.setattr(posterior, "ROW_DRAWS", 0)
    monkeypatch.setattr(drawn, "MAX_HELD_VALUES", 2000)
    monkeypatch.setattr(chunks, "ROW_CELLS", 3000)
    thin = sampled.predict().expected["y"]
    assert thin.draws.shape[:2] == (4, 250)
    assert np.median(thin.mcse() / whole.mcse()) > 1.5
    assert np.all(np.abs(thin.mean() - whole.mean()) < 5 * thin.mcse())


@pytest.mark.parametrize("method", ["linear", "inverted_cdf"])
def test_quantiles_are_numpy_s(method):
    x = np.random.default_rng(0).normal(size=(200, 4))
    x[5, 1], chances = np.nan, np.array([0, 0.055, 0.25, 0.5, 0.999, 1])
    found = tallies.quantiles(x, chances, is_discrete=method != "linear")
    np.testing.assert_allclose(found, np.quantile(x, chances, 0, method=method))


def test_a_quantile_beside_an_infinite_draw_is_infinite():
    x = np.array([[-np.inf], [0], [np.inf]])
    with np.errstate(invalid="ignore"):  # As in `Drawn`.
        found = tallies.quantiles(x, np.array([0.25, 0.5, 0.75]), is_discrete=False)
    assert found.ravel().tolist() == [-np.inf, 0, np.inf]
