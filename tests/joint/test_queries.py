import numpy as np
import pytest
from binding import bound, by_node, value_of

from posterity.errors import PosterityError
from posterity.graph import evaluate
from posterity.joint import query
from posterity.simulate import simulate

DATA = {"y": [1, 2, 3], "x": [1, 2, 6], "g": [10, 20, 10]}
GROUPED = (
    "y ~ Normal(mu, 1) ; mu = a[g] + v[2] * x ; a[g] ~ Normal(0, 1) ; v ~ Ordered(Normal(0, 1), 2)"
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a[20] - a['10']", 2),
        ("a - mean(a)", [-1, 1]),
        ("v[1]", 3),
        ("mu", [9, 15, 29]),
        ("mu[3] + mean(x)", 32),
        ("a[10]<-0.5", 0),
    ],
)
def test_values(text, expected):
    assert value_of(bound(GROUPED, DATA), text, a=[5, 7], v=[3, 4]).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y > 2", "`y` means a new outcome, but its distribution varies by row"),
        ("sum(y)", "an outcome's name means one new outcome here, so it has no rows"),
        ("a[30]", "`a` has no label `30`"),
        ("v[3]", "there is no element 3: `v` has 2 elements, which count from 1"),
        ("mu[4]", "a row's number must be a whole number from 1 to 3"),
        ("nu", "`nu` is not defined"),
        ("a * x", "`a` has one value for each `g`, so it needs an index here"),
        ("1 / 0", "`1 / 0` has no finite value"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(PosterityError) as caught:
        query(bound(GROUPED, DATA), text)
    assert caught.value.message == message


def drawn(asked, count=20_000, **values):
    known = {node: np.full(count, v) for node, v in by_node(asked.joint, **values).items()}
    draws = simulate(asked.joint, known, (count,), np.random.default_rng(1), needed=[asked.expr])
    return evaluate(asked.expr, {**asked.joint.data, **draws}, asked.joint.sizes)


def test_an_outcome_means_one_new_outcome_and_the_joint_is_left_alone():
    joint = bound("W ~ Binomial(N, p) ; p ~ Beta(1, 1) ; gain = 2 * W", {"W": [6, 1], "N": [9, 9]})
    before = dict(joint.data), dict(joint.frozen)
    asked = query(joint, "gain + 0 * mean(N)")
    assert drawn(asked, p=0.5).mean() == pytest.approx(9, abs=4 * 3 / 20_000**0.5)
    assert (joint.data.keys(), joint.frozen) == (
        before[0].keys(),
        before[1],
    ) and not joint.forecasts
    again = query(asked.joint, "gain - 2 * W")
    assert len(again.joint.forecasts) == 1 and not drawn(again, p=0.5).any()


def test_a_new_outcome_follows_the_new_outcomes_that_it_reads():
    model = "m ~ Normal(a, 3) ; y ~ Normal(mu, 4) ; mu = 1 + m ; a ~ Normal(0, 1)"
    joint = bound(model, {"m": [1, 2], "y": [5, 9]})
    assert drawn(query(joint, "y"), a=0).std() == pytest.approx(5, rel=0.02)
    assert value_of(joint, "mu").tolist() == [2, 3]


def test_a_new_outcome_is_not_censored():
    model = "t ~ Censored(Exponential(r), is_right=c) ; r ~ Exponential(1)"
    asked = query(bound(model, {"t": [1, 2], "c": [0, 1]}), "t")
    assert drawn(asked, r=0.25).mean() == pytest.approx(4, abs=4 * 4 / 20_000**0.5)


def test_labels():
    joint = bound("y ~ Normal(m == 'on', 1) ; m ~ Candidates(['off', 'on'])", DATA)
    assert query(joint, "m").levels == ("off", "on")
    assert value_of(joint, "m != 'off'", m=2) == 1


def test_categories_that_are_numbers_compare_as_written():
    model = "y = levels(y, [0, 5]) ; y ~ Categorical([1 - p, p]) ; p ~ Beta(1, 1)"
    assert set(drawn(query(bound(model, {"y": [0, 5]}), "y"), p=0.5)) == {0, 5}
