"""Engines that apply to one model agree, and so does any way of splitting its rows."""

import numpy as np
import pytest
from pytest import approx
from solving import ask, fit

import posterity as po

ROWS = 12


def random_problem(seed):
    """A model of `t`, data for it, and the engines that apply."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0.4, 5, 2).round(2)
    x, n = rng.uniform(0.5, 2, ROWS), rng.integers(1, 30, ROWS)
    every = ["conjugate", "grid", "nuts"]
    model, y, methods = [
        (f"y ~ Binomial(n, t); t ~ Beta({a}, {b})", rng.binomial(n, rng.random()), every),
        (f"y ~ Geometric(t); t ~ Beta({a}, {b})", rng.geometric(0.4, ROWS) - 1, every),
        (f"y ~ Poisson(t * x); t ~ Gamma({a}, {b})", rng.poisson(3 * x), every),
        (f"y ~ Exponential(t / x); t ~ Gamma({a}, {b})", rng.exponential(x), every),
        (f"y ~ Normal(t * x, {a}); t ~ Normal(1, {b})", rng.normal(x, a), every),
        (
            f"y ~ Normal(t * x, s); t ~ Normal(0, {a}); s ~ Exponential({b})",
            rng.normal(x),
            ["grid", "nuts"],
        ),
        ("y ~ Poisson(t * x); t ~ Candidates([2, 2.5, 3, 4])", rng.poisson(3 * x), ["enumerate"]),
    ][seed % 7]
    return model, {"y": y, "x": x, "n": n}, methods


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 11, 12])
def test_engines_agree(seed):
    model, data, (first, *others) = random_problem(seed)
    reference = fit(model, data, method=first)
    median = float(ask(reference, "t").quantile(0.5))
    for method in others:
        posterior = fit(model, data, seed, method=method)
        for expression in "t", f"t > {median}", "tanh(t)":
            exact, found = ask(reference, expression), ask(posterior, expression)
            assert found.mean() == approx(exact.mean(), abs=4 * found.mcse_mean() + 1e-7)
        if method == "grid":
            assert posterior.log_evidence == approx(reference.log_evidence, abs=1e-7)
            assert ask(posterior, "t").hdi(0.9) == approx(ask(reference, "t").hdi(0.9), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_engines_agree_on_a_finite_unknown(seed):
    """An unknown that nothing depends on lets the other engines in, and changes no answer."""
    model, data, _ = random_problem(7 * seed + 6)
    exact = ask(fit(model, data, method="enumerate"), "t")
    for method in "grid", "nuts":
        spare = f"{model}; z ~ Normal(u, 1); u ~ Normal(0, 1)"
        found = ask(fit(spare, data | {"z": 0}, seed, method=method), "t")
        assert found.mean() == approx(exact.mean(), abs=4 * found.mcse_mean() + 1e-7)


@pytest.mark.parametrize("seed", range(20, 34))
def test_any_split_into_updates_gives_the_single_fit(seed):
    text, data, _ = random_problem(seed)
    model, rng = po.Model(text.replace("; ", "\n")), np.random.default_rng(seed)
    cuts = np.sort(rng.choice(np.arange(1, ROWS), 2, replace=False))
    first, *rest = (
        {name: column[rows] for name, column in data.items()}
        for rows in np.split(rng.permutation(ROWS), cuts)
    )
    belief = model.fit(first, seed=1, checks=False)
    for batch in rest:
        belief = belief.update(batch)
    single = model.fit(data, seed=1, checks=False)
    assert belief.method == single.method
    assert belief["t"].interval() == approx(single["t"].interval(), rel=1e-6)
    assert belief.posterior.log_evidence == approx(single.posterior.log_evidence, abs=1e-7)
