import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from solving import ask, fit, joint_of, prior

from posterity import engines
from posterity.engines import drawn
from posterity.engines.work import work
from posterity.errors import DataError
from posterity.joint import for_prediction

GLOBE, TOSSES = "W ~ Binomial(N, p); p ~ Uniform(0, 1)", {"W": 6, "N": 9}


@pytest.mark.parametrize(
    "options", [{}, {"method": "grid"}, {"points": 7}, {"method": "quap"}, {"method": "nuts"}]
)
def test_stored_form_restores_the_whole(options):
    posterior = fit(GLOBE, TOSSES, **options)
    header, arrays = engines.store(posterior)
    assert all(np.asarray(each).dtype != object for each in arrays.values())
    restored = engines.restore(joint_of(GLOBE, TOSSES), json.loads(json.dumps(header)), arrays)
    for field in "method", "seed", "effort", "log_evidence":
        assert getattr(restored, field) == getattr(posterior, field)
    for expression in "p", "W":
        before, after = ask(posterior, expression), ask(restored, expression)
        assert (after.mean(), after.diagnostics()) == (before.mean(), before.diagnostics())
        assert (after.draws() == before.draws()).all()


def test_draws_of_another_model_are_refused():
    stored = engines.store(fit(GLOBE, TOSSES, method="nuts"))
    with pytest.raises(DataError, match="the saved draws of `q` do not match the model"):
        engines.restore(joint_of("W ~ Binomial(N, q); q ~ Beta(1, 1)", TOSSES), *stored)


def test_answers_from_chains():
    posterior, exact = fit(GLOBE, TOSSES, method="nuts"), stats.beta(7, 4)
    p = ask(posterior, "p")
    assert p.diagnostics().rhat < 1.01 and 0 < p.mcse_mean() < 0.01
    assert p.mode() == approx(2 / 3, abs=0.06)
    assert p.cdf(0.5) == approx(exact.cdf(0.5), abs=0.03)
    assert np.diff(exact.cdf(p.hdi(0.8))) == approx(0.8, abs=0.03)
    values, weights = ask(posterior, "W").weights()
    assert weights == approx(stats.betabinom(9, 7, 4).pmf(values), abs=0.03)
    assert ((ask(posterior, "W").draws() > 6) == ask(posterior, "W > 6").draws()).all()


def test_many_rows_are_taken_a_few_at_a_time(monkeypatch):
    x = np.linspace(-1, 1, 60)
    model = "y ~ Normal(a + b * x, s); a, b ~ Normal(0, 9); s ~ Exponential(1)"
    posterior = fit(model, {"x": x, "y": 9 * x + np.resize([1, -1], 60)}, method="quap")
    joint = for_prediction(posterior.joint)
    outcome = joint.forecasts[0]
    expressions = outcome.distribution.expectation(), outcome.node
    whole = [posterior.marginal(each, joint).quantile(0.8) for each in expressions]
    monkeypatch.setattr(drawn, "MAX_HELD_VALUES", 40_000)
    mean, y = (posterior.marginal(each, joint) for each in expressions)
    assert mean.quantile(0.8) == approx(whole[0])
    assert y.quantile(0.8) == approx(whole[1], abs=0.15)
    assert y.mean() == approx(y.draws().mean(axis=(0, 1)))


@pytest.mark.parametrize(
    ("model", "method", "sd"),
    [
        ("y ~ Normal(a, 1); a ~ Candidates([-1, 1])", "enumerate", 1),
        ("y ~ Normal(a + b, s); a, b ~ Normal(0, 2); s ~ Exponential(1)", "direct", 2),
        ("y ~ Normal(a, 1); a ~ Normal(0, s); s ~ Uniform(1, 2)", "grid", (7 / 3) ** 0.5),
        ("y ~ Normal(a, 1); a ~ Normal(m + n, 1); m, n ~ Normal(0, 1)", "simulate", 3**0.5),
    ],
)
def test_priors(model, method, sd):
    for before in prior(model), engines.prior(joint_of(model, {"y": 5}), 1):
        assert before.method == method
        assert ask(before, "a").sd() == approx(sd, rel=0.04 if method == "simulate" else 1e-6)


def test_work_counts_the_ways():
    model = "blue ~ Bernoulli(p); p ~ Candidates([0, 0.25, 0.5, 0.75, 1])"
    (table,) = work(fit(model, {"blue": [1, 0, 1]}))
    assert (table.ways, table.bag) == ([0, 3, 8, 9, 0], 4)
    assert table.candidates == {"p": [0, 0.25, 0.5, 0.75, 1]}
    assert table.likelihood == approx(np.array(table.ways) / 64)
    assert table.scaled_likelihood == approx(np.array(table.ways) / 9)
    assert table.total == approx(20 / 64 / 5)
    assert table.posterior == approx([0, 0.15, 0.4, 0.45, 0])


def test_work_scales_a_likelihood_that_underflows():
    (table,) = work(fit("y ~ Bernoulli(p); p ~ Candidates([0.49, 0.5])", {"y": [0, 1] * 2000}))
    assert (table.likelihood, table.ways) == (None, None)
    assert table.product == approx([0.5 * 0.9996**2000, 0.5])


def test_work_adds_up_conjugate_parameters():
    (sums,) = work(fit(GLOBE, TOSSES))
    assert (sums.name, sums.family, sums.parameters) == ("p", "Beta", ("a", "b"))
    assert [x.ravel().tolist() for x in sums[-3:]] == [[1, 1], [6, 3], [7, 4]]


def test_work_on_a_grid_is_by_ranges():
    (table,) = work(fit(GLOBE, TOSSES, method="grid"))
    low, high = np.transpose(table.candidates["p"])
    assert table.prior == approx(high.clip(0, 1) - low.clip(0, 1))
    assert table.posterior == approx(stats.beta(7, 4).cdf(high) - stats.beta(7, 4).cdf(low))
    assert table.total == approx(0.1)
