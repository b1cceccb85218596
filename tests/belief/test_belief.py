import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import posterity as po
from posterity.belief import progress

BETA = stats.beta(7, 4)


def test_a_quantity_gives_exact_floats(water):
    p = water["p"]
    found = [p.mean(), p.sd(), p.median(), p.mode(), p.quantile(0.9), *p.interval(), p.mcse()]
    right = [BETA.mean(), BETA.std(), BETA.median(), 2 / 3, BETA.ppf(0.9), *BETA.interval(0.89), 0]
    assert found == pytest.approx(right, abs=1e-6)
    assert {type(each) for each in found} == {float}
    low, high = p.hdi(0.5)
    assert BETA.cdf(high) - BETA.cdf(low) == pytest.approx(0.5, abs=1e-4)
    assert BETA.pdf(low) == pytest.approx(BETA.pdf(high), rel=1e-2)
    assert p.draws.shape == (4, 1000)


def test_an_outcome_in_a_question_is_a_new_one(globe, water):
    assert water.probability("W >= 7") == pytest.approx(stats.betabinom(9, 7, 4).sf(6))
    assert globe.prior({"N": 9}).probability("W == 4") == pytest.approx(0.1)


def test_vectors_follow_their_labels(sampled):
    a = sampled["a"]
    assert a.labels[:3] == ("site 0", "site 1", "site 2")
    assert a.draws.shape[2] == len(a.mean()) == 15
    assert a.quantile([0.1, 0.9]).shape == (2, 15)
    for spelling in "a[site 2]", 'a["site 2"]':
        assert np.array_equal(sampled[spelling].draws, a.draws[..., 2])
    assert np.array_equal(sampled.draws["a[site 2]"], a.draws[..., 2])
    assert list(sampled.draws) == list(sampled.summary()["unknown"])
    assert sampled.probability("a > mu") == pytest.approx(
        (a.draws > sampled.draws["mu"][..., None]).mean((0, 1))
    )


def test_a_caller_cannot_change_a_belief(sampled):
    before = sampled["a"].mean()[0]
    sampled["a"].mean()[0] = 99
    with pytest.raises(ValueError, match="read-only"):
        sampled.draws["b"][0] = 99
    assert sampled["a"].mean()[0] == before


def test_the_work_counts_the_ways_and_adds_up_conjugate_parameters(water):
    bag = po.Model("blue ~ Bernoulli(p)\np ~ Candidates([0, 0.25, 0.5, 0.75, 1])")
    work = bag.fit({"blue": [1, 0, 1]}).work()
    assert work["ways"] == [0, 3, 8, 9, 0]
    assert work["posterior"] == pytest.approx([0, 0.15, 0.4, 0.45, 0])
    sums = water.work().to_dict()
    assert (sums["prior"], sums["added"], sums["posterior"]) == ([1, 1], [6, 3], [7, 4])


def test_the_work_on_a_grid_is_by_ranges_of_each_unknown():
    model = po.Model("y ~ Normal(mu, s)\nmu ~ Normal(0, 2)\ns ~ Exponential(1)")
    post = model.fit({"y": [0.5, 1.5, 2]}, checks=False)
    row = next(x for x in post.work() if (x["unknown"], x["value"]) == ("mu", "1 to 1.5"))
    assert row["prior"] == pytest.approx(np.diff(stats.norm.cdf([1, 1.5], scale=2))[0])
    assert row["posterior"] == pytest.approx(post.probability("mu > 1 and mu < 1.5"), abs=1e-4)


def test_candidates_may_be_words():
    model = po.Model(
        'heads ~ Bernoulli(if(coin == "fair", 0.5, 1))\ncoin ~ Candidates(["fair", "two"])'
    )
    post = model.fit({"heads": [1, 1]})
    assert post["coin"].weights() == pytest.approx({"fair": 0.2, "two": 0.8})
    assert post["coin"].mode() == "two"
    assert re.search(r"fair +0\.2\ntwo +0\.8", str(post))
    assert post.to_dict()["parameters"]["coin"]["values"] == ["fair", "two"]


def test_the_summary_says_what_was_observed_and_folds_vectors(sampled):
    text = str(sampled)
    assert "Observed: m on 150 rows, y on 150 rows." in text
    assert "… 7 more" in text
    assert "a[site 7]" not in text
    assert "a[site 7]" in str(sampled.describe(folded=False))
    assert "█" not in text
    assert "█" in sampled._repr_html_()


def test_a_printed_mean_stops_where_its_error_starts(sampled):
    b = sampled["b"]
    printed = re.search(r"^b +(\S+)", str(sampled), re.MULTILINE)[1]
    unit = 10.0 ** -len(printed.partition(".")[2])
    assert b.mcse() / 5 < unit <= 2 * b.mcse()
    assert abs(float(printed) - b.mean()) <= unit / 2


def test_draws_do_not_claim_certainty(sampled):
    assert str(sampled["c > 0"]) == "P(c > 0) ≈ 1 (true in every draw)"


def test_labels_stay_text():
    model = po.Model("y ~ Bernoulli(p[g])  # <b>\np[g] ~ Beta(1, 1)")
    post = model.fit({"y": [0, 1], "g": ["<script>", "a\x1b[2J"]})
    assert "\x1b" not in str(post)
    assert "<script>" not in post._repr_html_() + post["p"]._repr_html_()
    assert "<b>" not in model._repr_html_()


def test_json_is_strict_where_there_is_no_mean():
    record = po.Model("x ~ Normal(0, 1)").prior(seed=1).to_dict("1 / (x - x)")
    assert json.loads(json.dumps(record, allow_nan=False))["answers"]["1 / (x - x)"]["mean"] is None


def test_the_chosen_seed_gives_the_draws_again(globe):
    first = globe.fit({"W": 6, "N": 9})
    again = globe.fit({"W": 6, "N": 9}, seed=first.seed)
    assert np.array_equal(first.draws["p"], again.draws["p"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "`seed` must be a whole number from 0 to"),
        ({"seed": 1.5}, "not 1.5"),
        ({"seed": True}, "not True"),
        ({"chains": 0}, "`chains` must be a whole number from 1 to 256, not 0"),
        ({"draws": 10**12}, "`draws` must be a whole number from 1 to 10,000,000"),
        ({"points": 1}, "`points` must be a whole number from 2"),
        ({"threads": "2"}, "`threads` must be"),
        (
            {"method": "mcmc"},
            "`method` must be one of auto, enumerate, conjugate, grid, quap, nuts",
        ),
    ],
)
def test_bad_settings_are_refused(globe, arguments, message):
    with pytest.raises(po.ModelError, match=re.escape(message)):
        globe.fit({"W": 6, "N": 9}, **arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda post: post["p"].interval(89), "Write 89% as 0.89."),
        (lambda post: post["p"].hdi(float("nan")), "`mass` must be a number between 0 and 1"),
        (lambda post: post["p"].quantile("median"), "`q` must be from 0 to 1"),
        (lambda post: post["p"].weights(), "too many possible values"),
        (lambda post: bool(post["p > 0.5"]), "neither true nor false"),
        (lambda post: post[0], "must be text, not 0"),
        (lambda post: post["q"], "`q` is not defined"),
        (lambda post: post.probability("p"), "`p` is not a condition"),
        (lambda post: post.update({"W": 1, "N": 1}, chain=2), "no setting `chain`"),
        (lambda post: post.predict(do="N=3"), "`do` must be a dict"),
        (lambda post: post.save(3), "a file's name is needed, not 3"),
        (lambda post: po.load(None), "`path` must be a file's name"),
        (lambda post: po.Model(None), "must be text, not None"),
        (lambda post: po.Model(__file__), "Use `Model.read(path)`"),
    ],
)
def test_bad_calls_are_refused(water, call, message):
    with pytest.raises(po.ModelError, match=re.escape(message)):
        call(water)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "patience", "shown"),
    [(Terminal, -1, True), (Terminal, 60, False), (io.StringIO, -1, False)],
)
def test_progress_shows_only_to_someone_kept_waiting(monkeypatch, stream, patience, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "PATIENCE_S", patience)
    with progress.progress_bar() as report:
        if report:
            report("sampling", 0.5)
    assert ("50%" in sys.stderr.getvalue()) == shown


def test_a_plain_fit_loads_no_heavy_library():
    script = """
import sys, posterity as po
assert "numpy" not in sys.modules
text = "y ~ Normal(a + b * x, s)\\na, b ~ Normal(0, 5)\\ns ~ Exponential(1)"
print(po.Model(text).fit({"x": [1, 2, 3, 4, 5, 6], "y": [1, 3, 2, 5, 4, 7]}, seed=1))
heavy = {"rich", "matplotlib", "polars", "scipy.stats", "scipy.optimize", "scipy.linalg"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
