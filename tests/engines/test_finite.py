import numpy as np
import pytest
from pytest import approx
from scipy import stats
from solving import ask, fit, prior

from posterity.errors import ModelError, UnreliableFit

CAPPING = "y ~ Binomial(n, pi); pi ~ Candidates([0.02, 0.05, 0.10, 0.20]{})"
WEIGHTED = CAPPING.format(", [0.3, 0.4, 0.2, 0.1]")
MARBLES = "blue ~ Bernoulli(pi); pi ~ Candidates([0, 0.25, 0.5, 0.75, 1])"


@pytest.mark.parametrize(
    ("model", "data", "weights"),
    [
        (WEIGHTED, {"y": 4, "n": 40}, [0.025207469, 0.42868579, 0.48967691, 0.056429838]),
        (WEIGHTED, {"y": [4, 4], "n": 40}, [0.0012515782, 0.27148067, 0.70845127, 0.018816478]),
        (CAPPING.format(""), {"y": 4, "n": 40}, [0.020157482, 0.25710314, 0.5873648, 0.13537457]),
        (
            "heads ~ Binomial(12, pi); pi ~ Candidates([0.3, 0.5, 0.7], [1, 2, 1])",
            {"heads": 9},
            [0.004260605, 0.30814555, 0.68759384],
        ),
        (MARBLES, {"blue": [1, 0, 1]}, [0, 0.15, 0.4, 0.45, 0]),
        (MARBLES, {"blue": [1, 0, 1, 1]}, [0, 0.065217391, 0.34782609, 0.58695652, 0]),
    ],
)
def test_weights(model, data, weights):
    posterior = fit(model, data)
    assert posterior.method == "enumerate"
    assert ask(posterior, "pi").weights()[1] == approx(weights, abs=1e-8)


def test_summaries_come_from_the_weights():
    posterior = fit(WEIGHTED, {"y": 4, "n": 40})
    pi = ask(posterior, "pi")
    assert (pi.mean(), pi.mcse_mean(), pi.diagnostics()) == (approx(0.082192097), 0, None)
    assert pi.quantile([0, 0.02, 0.03, 0.5, 1]).tolist() == [0.02, 0.02, 0.05, 0.1, 0.2]
    assert pi.cdf([0.01, 0.05, 1]) == approx([0, 0.45389326, 1])
    assert (pi.mode(), pi.hdi(0.89).tolist()) == (0.1, [0.05, 0.1])
    assert ask(posterior, "pi >= 0.10").mean() == approx(0.54610674)
    assert ask(posterior, "5000 * pi").mean() == approx(410.96048)
    assert posterior.log_evidence == approx(-2.475856)
    assert (pi.draws() == 0.1).mean() == approx(0.4897, abs=0.03)


def test_weights_keep_the_order_written():
    posterior = fit("y ~ Poisson(rate); rate ~ Candidates([3, 1, 2])", {"y": 0})
    values, weights = ask(posterior, "rate").weights()
    assert values.tolist() == [3, 1, 2]
    assert weights == approx(np.exp(-values) / np.exp(-values).sum())


def test_prior_predictive():
    before = prior(CAPPING.format(", [0.35, 0.45, 0.2, 0.0]"), {"n": 40})
    assert ask(before, "y").mean() == approx(1.98)
    assert ask(before, "y >= 9").mean() == approx(0.0031574009)
    assert before.log_evidence is None


def test_a_likelihood_that_underflows():
    posterior = fit("y ~ Bernoulli(p); p ~ Candidates([0.499, 0.5])", {"y": [0, 1] * 50_000})
    odds = (0.499 * 0.501 / 0.25) ** 50_000
    assert ask(posterior, "p").weights()[1][0] == approx(odds / (1 + odds))


@pytest.mark.parametrize("patients", [1, 3, 1000])
def test_screening_test_for_each_patient(patients):
    model = "positive ~ Bernoulli(if(sick[row], 0.95, 0.01)); sick[row] ~ Bernoulli(0.001)"
    posterior = fit(model, {"positive": [1] * patients + [0]})
    assert posterior.method == "enumerate"
    assert ask(posterior, "sick").mean()[:-1] == approx(0.086837294)
    assert posterior.log_evidence == approx(patients * np.log(0.01094) + np.log(0.98906))


def test_a_count_with_no_upper_bound():
    posterior = fit("y ~ Binomial(N, 0.3); N ~ Poisson(100)", {"y": 50})
    assert ask(posterior, "N").mean() == approx(50 + 70)
    assert posterior.log_evidence == approx(stats.poisson(30).logpmf(50))


def test_no_unknowns():
    posterior = fit("y ~ Normal(0, 2)", {"y": [1, 2]})
    assert posterior.log_evidence == approx(stats.norm(0, 2).logpdf([1, 2]).sum())
    assert ask(posterior, "y > 2").mean() == approx(stats.norm.sf(1))


def test_impossible_data():
    with pytest.raises(UnreliableFit) as caught:
        fit("blue ~ Bernoulli(p); p ~ Candidates([0, 1])", {"blue": [1, 0]})
    assert caught.value.message == "the data in `blue` are impossible under every candidate for `p`"


def test_too_many_states():
    with pytest.raises(ModelError, match="combinations of values than the limit of 4,200,000"):
        fit("y ~ Normal(a + b + c, 1); a, b, c ~ Binomial(1000, 0.5)", {"y": 1500})
