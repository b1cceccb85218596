import numpy as np
import pytest
from scipy import stats

import posterity as po

RATES = np.array([0.02, 0.05, 0.1, 0.2])
WEIGHTS = np.array([0.025207469, 0.42868579, 0.48967691, 0.056429838])
BETA = stats.beta(7, 4)


def test_a_decision_and_the_value_of_information(capping):
    decision = capping.decide({"keep": "5000 * pi", "pull": 400})
    assert decision.best == "pull"
    assert decision.expected_loss == pytest.approx({"pull": 400, "keep": 410.96048})
    assert decision.chance_best == pytest.approx(WEIGHTS[2:].sum())
    assert decision.value_of_information == pytest.approx(
        400 - np.minimum(400, 5000 * RATES) @ WEIGHTS
    )
    assert decision.too_close == []


def test_losses_share_one_new_outcome(water):
    decision = water.decide({"a": "W", "b": "W + 1"})
    assert (decision.chance_best, decision.value_of_information) == pytest.approx((1, 0))


def test_a_lead_within_the_monte_carlo_error_is_flagged(sampled):
    decision = sampled.decide({"a": "b", "b": sampled["b"].mean() + 1e-6, "c": 10})
    assert (decision.best, decision.too_close) == ("a", ["b"])
    assert "within the Monte Carlo error" in str(decision)


@pytest.mark.parametrize(
    ("losses", "message"),
    [
        ({"a": "1"}, "from 2 to 200 actions, not 1"),
        (["a", "b"], "`losses` must be a dict"),
        ({"a": None, "b": 1}, "`a` must be a loss"),
        ({"a": "a", "b": 1}, "a loss must be one number"),
        ({"a": "log(b - 100)", "b": 1}, "no finite expected value"),
    ],
)
def test_mistaken_decisions_are_refused(sampled, losses, message):
    with pytest.raises(po.ModelError, match=message):
        sampled.decide(losses)


@pytest.mark.parametrize(
    ("loss", "right"),
    [
        ("squared", BETA.mean()),
        ("absolute", BETA.median()),
        ("abs(guess - truth) * if(guess < truth, 3, 1)", BETA.ppf(0.75)),
        (lambda guess, truth: (guess - truth) ** 2 / truth, 6 / 10),
    ],
)
def test_point_estimates(water, loss, right):
    assert water["p"].estimate(loss) == pytest.approx(right, abs=2e-4)


def test_an_all_or_nothing_loss_picks_the_likeliest_candidate(capping):
    assert capping["pi"].estimate("guess != truth") == 0.1


@pytest.mark.parametrize(
    ("loss", "message"),
    [("guess - truth", "no least value"), ("abs", "`guess` and `truth`"), (3, "`loss` must")],
)
def test_mistaken_losses_are_refused(water, loss, message):
    with pytest.raises(po.ModelError, match=message):
        water["p"].estimate(loss)


@pytest.mark.parametrize(("result", "factor"), [(1, 95), (0, 5 / 99)])
def test_odds_and_counts_for_a_screening_test(result, factor):
    model = po.Model("positive ~ Bernoulli(if(sick, 0.95, 0.01))\nsick ~ Bernoulli(0.001)")
    odds = model.fit({"positive": result}).odds("sick")
    assert (odds.prior, odds.bayes_factor, odds.posterior) == pytest.approx(
        (1 / 999, factor, factor / 999)
    )
    assert odds.counts["positive: yes"] == pytest.approx([95, 999, 1094])
    assert odds.counts["positive: no"] == pytest.approx([5, 98901, 98906])


def test_odds_survive_a_probability_that_rounds_to_one(globe):
    odds = globe.fit({"W": 99, "N": 99}).odds("p > 0.5")
    assert odds.bayes_factor == pytest.approx(2.0**100, rel=1e-6)
    assert odds.counts is None


def test_odds_that_cannot_be_had_are_refused(capping, sampled):
    with pytest.raises(po.ModelError, match="impossible under the prior"):
        capping.odds("pi > 0.5")
    with pytest.raises(po.ModelError, match="about a new outcome"):
        capping.odds("y > 3")
    with pytest.raises(
        po.UnreliableFit, match="true in all or nearly all draws from the posterior"
    ):
        sampled.odds("c > 0")
