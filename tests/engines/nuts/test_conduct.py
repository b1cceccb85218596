"""When the sampler stops, what it refuses, and how it uses threads."""

import threading

import numpy as np
import pytest

import posterity as po
from posterity.data import read
from posterity.engines.nuts import chains, sample, sampler, verdict
from posterity.joint import bind, wanted
from posterity.notation import parse

GROUPS = """
    y ~ Bernoulli(p)
    logit(p) = a[g] + b * x
    a[g] ~ Normal(m, tau)
    m, b ~ Normal(0, 1)
    tau ~ Exponential(1)
"""
LINE = "y ~ Normal(a + b * x, s)\na, b ~ Normal(0, 10)\ns ~ Exponential(1)\n"
ROWS = {"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.8]}


def joint_of(text, data):
    statements = parse(text, "model.txt")
    return bind(statements, read(data, wanted(statements)))


@pytest.fixture(scope="module")
def groups():
    rng = np.random.default_rng(0)
    data = {"g": rng.integers(12, size=300), "x": rng.normal(size=300), "y": rng.random(300) < 0.4}
    return joint_of(GROUPS, data)


@pytest.fixture(params=["apart", "in pairs"])
def either_way(request, monkeypatch):
    if request.param == "in pairs":
        monkeypatch.setattr(chains, "BEYOND_CACHE", 0)


def test_a_seed_gives_the_same_draws_on_any_number_of_threads(groups, monkeypatch, either_way):
    alone = sample(groups, seed=5, threads=1)
    monkeypatch.setattr(chains, "_BRIEF", 0)
    monkeypatch.setattr(chains, "_NORMALS", 100)
    together = sample(groups, seed=5, threads=3)
    other = sample(groups, seed=6)
    for node, draws in alone.draws.items():
        np.testing.assert_array_equal(draws, together.draws[node])
        assert not np.array_equal(draws[:, :100], other.draws[node][:, :100])


def test_sampling_goes_on_until_the_diagnostics_pass(groups, monkeypatch):
    monkeypatch.setattr(verdict, "LEAST_ESS", 4000)
    result = sample(groups, seed=1)
    assert result.statistics["lp"].shape[1] > 1000
    for each in result.diagnostics.values():
        assert each.rhat.max() < 1.01
        assert min(each.ess_bulk.min(), each.ess_tail.min()) > 4000


def test_at_its_budget_the_sampler_names_the_unknowns_at_fault(monkeypatch):
    monkeypatch.setattr(sampler, "MOST_DRAWS", 4000)
    ring = "y ~ Normal(a^2 + b^2, 0.05)\na, b, c ~ Normal(0, 3)\nz ~ Normal(c, 1)"
    with pytest.raises(po.UnreliableFit, match="after 1,000 draws a chain, `") as refusal:
        sample(joint_of(ring, {"y": 9.0, "z": 0}), seed=1)
    assert refusal.value.unknowns[0] in ("a", "b")
    assert refusal.value.draws["a"].shape == (4, 1000)


def test_divergences_bring_smaller_steps_and_then_a_refusal(monkeypatch):
    steps, run = [], chains.Chains.run

    def always_diverging(self, *args, **options):
        result = run(self, *args, **options)
        if not options:
            steps.append(self.step)
            result.statistics["diverging"][:, ::100] = 1
        return result

    monkeypatch.setattr(chains.Chains, "run", always_diverging)
    with pytest.raises(po.UnreliableFit, match="40 of 4,000 draws diverged"):
        sample(joint_of(LINE, ROWS), seed=1)
    assert len(steps) == len(sampler.ACCEPTANCE)
    assert steps[-1] < steps[0] / 2


@pytest.mark.parametrize("seed", range(3))
def test_separate_modes_are_refused_by_name(seed):
    text = LINE + "w ~ Normal(theta ^ 2, 0.1)\ntheta ~ Normal(1.5, 2)"
    with pytest.raises(po.UnreliableFit, match="separate modes, which differ in `theta`,"):
        sample(joint_of(text, ROWS | {"w": 4}), seed=seed)


@pytest.mark.parametrize("seed", range(6))
def test_a_narrow_mode_that_attracts_few_starts_is_found(seed):
    text = "w ~ Mixture([0.2, 0.8], [Normal(t - 2, 0.02), Normal(t + 3, 0.7)])\nt ~ Normal(0, 5)"
    with pytest.raises(po.UnreliableFit, match="separate modes, which differ in `t`,"):
        sample(joint_of(LINE + text, ROWS | {"w": 0}), seed=seed)


def test_a_mode_that_no_chain_visits_is_refused():
    text = LINE + "w ~ Normal(theta ^ 2, 0.1)\ntheta ~ Normal(1.5, 2)"
    with pytest.raises(po.UnreliableFit, match="separate modes, which differ in `theta`,"):
        sample(joint_of(text, ROWS | {"w": 4}), seed=1, chains=1)


def test_straightening_does_not_lose_a_mode():
    text = "w ~ Normal(u * v, 0.1)\nu ~ Normal(0.34, 1)\nv ~ Normal(0, 1)"
    with sampler.sampling():
        started = sampler.Sampler(joint_of(text, {"w": 4}), seed=1)
        started._straighten(0.8)
        assert len(started.modes) == 1  # The new coordinates hide the other from the search.
        with pytest.raises(po.UnreliableFit, match="separate modes"):
            started.finish(1000, 32_000)


def test_a_mixture_whose_labels_can_swap_is_pointed_to_ordered():
    y = np.random.default_rng(0).normal(size=100) + np.repeat([-4, 4], 50)
    text = (
        "y ~ Mixture([w, 1 - w], [Normal(a, 1), Normal(b, 1)])\na, b ~ Normal(0, 5)\nw ~ Beta(2, 2)"
    )
    with pytest.raises(po.UnreliableFit, match="`Ordered`"):
        sample(joint_of(text, {"y": y}), seed=1)


def test_an_exact_fit_is_named_as_the_cause():
    x = np.random.default_rng(0).normal(size=50)
    with pytest.raises(po.UnreliableFit, match="fits `y` exactly") as caught:
        sample(joint_of(LINE, {"x": x, "y": 1 - 2 * x}), seed=1)
    assert list(caught.value.unknowns) == ["s"]
    assert sample(joint_of(LINE, {"x": x, "y": (1 - 2 * x).round(8)}), seed=1)


def test_impossible_data_are_refused():
    text = "y ~ Uniform(a, a + b)\na ~ Normal(0, 5)\nb ~ Beta(2, 2)"
    with pytest.raises(po.UnreliableFit, match="impossible"):
        sample(joint_of(text, {"y": [0.0, 5.0]}), seed=1)


def test_an_endless_count_cannot_be_summed_out():
    text = "y ~ Binomial(n, p)\nn ~ Poisson(20)\np ~ Beta(2, 2)"
    with pytest.raises(po.ModelError, match=r"model.txt:2:1: `n` cannot be summed out"):
        sample(joint_of(text, {"y": [8, 9]}), seed=1)


def test_too_many_draws_are_refused_before_any_is_made(groups):
    with pytest.raises(po.ModelError, match="over the limit"):
        sample(groups, seed=1, draws=10**9)


def test_an_interrupt_stops_every_thread(groups, either_way):
    def interrupt(stage, done):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        sample(groups, seed=1, draws=2_000_000, progress=interrupt)
    for thread in threading.enumerate()[before:]:
        thread.join(5)
    assert threading.active_count() == before


def test_rows_without_an_outcome_are_no_sign_of_an_exact_fit():
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    is_seen = np.arange(50) < 30
    data = {"x": x, "y": np.where(is_seen, x + noise, np.nan), "se": 1.0 * is_seen}
    assert sample(joint_of(LINE.replace("x, s)", "x, s * se)"), data), seed=1)
