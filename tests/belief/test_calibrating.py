"""Calibration passes for sound engines, and fails for planted faults."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest

import posterity as po
from posterity import engines
from posterity.checks.ranks import DRAWS, uniformity
from posterity.graph import ZERO

COIN = po.Model("W ~ Binomial(N, p)\np ~ Beta(2, 2)")
GROUPS = "y ~ Normal(a[g], 1)\na[g] ~ Normal(mu, tau)\nmu ~ Normal(0, 2)\ntau ~ HalfNormal(1)"
WAITS = "t ~ Censored(Exponential(rate), is_right=waiting)\nrate ~ Gamma(2, 2)"


@pytest.fixture
def here():
    """An executor that sees this process's patches."""
    with ThreadPoolExecutor(1) as executor:
        yield executor


@pytest.mark.parametrize(
    ("text", "data", "options"),
    [
        ("y ~ Binomial(5, p)\np ~ Candidates([0.1, 0.5, 0.9], [6, 3, 1])", None, {"rows": 2}),
        (COIN.text, {"N": 9}, {"method": "conjugate"}),
        ("y ~ Poisson(exp(b * x))\nb ~ Normal(0, 1)", {"x": [0.5, 1, -1]}, {"method": "grid"}),
        (WAITS, {"t": [0.3, 0.3, 0.3, 0.3, 2], "waiting": [1, 1, 1, 1, 0]}, {}),
        (GROUPS, {"g": list("aabbbcd")}, {"replications": 50}),
    ],
    ids=["ties", "conjugate", "grid", "censored", "nuts"],
)
def test_sound_engines_pass(text, data, options, here):
    found = po.Model(text).calibrate(data, seed=1, executor=here, **{"replications": 100} | options)
    assert found.passed, found
    assert not found.failures
    assert found.ranks.shape == (found.replications, len(found.names))


def test_a_wrong_jacobian_fails(monkeypatch, here):
    unconstrain = import_module("posterity.rewrite.unconstrain")
    model = po.Model("y ~ Poisson(rate)\nrate ~ Gamma(2, 2)")
    options = {"rows": 1, "method": "nuts", "seed": 1, "replications": 80, "executor": here}
    assert model.calibrate(**options).passed
    within = unconstrain._within
    monkeypatch.setattr(unconstrain, "_within", lambda *args: (within(*args)[0], ZERO))
    found = model.calibrate(**options)
    assert not found.passed
    assert found.verdict.startswith("Failed: the ranks of `rate`")
    assert found["ranks"][0] == "fits too low"


def test_a_fit_that_ignores_its_data_fails(monkeypatch, here):
    monkeypatch.setattr(engines, "fit", lambda joint, seed, **_: engines.prior(joint, seed, 25))
    found = COIN.calibrate({"N": 50}, seed=1, replications=60, executor=here)
    assert found.verdict.startswith("Failed: the ranks of `log likelihood` are not uniform")


def test_refusals_are_counted(monkeypatch, here):
    fit = engines.fit

    def choosy(joint, **options):
        if joint.data[joint.observed[0].node] > 6:
            raise po.UnreliableFit(None, "too many")
        return fit(joint, **options)

    monkeypatch.setattr(engines, "fit", choosy)
    found = COIN.calibrate({"N": 9}, seed=1, replications=60, executor=here)
    assert len(found.failures) + len(found.ranks) == found.replications == 60
    assert found.verdict.startswith(f"Failed: {len(found.failures)} of 60 fits had no answer")
    assert set(found.failures.values()) == {"too many"}


def test_p_values_are_uniform_for_uniform_ranks():
    rng = np.random.default_rng(1)
    found = np.array([uniformity(rng.integers(DRAWS + 1, size=40)) for _ in range(200)])
    assert (found < 0.1).mean() == pytest.approx(0.1, abs=0.06)
    assert (found < 0.5).mean() == pytest.approx(0.5, abs=0.1)
    assert uniformity(np.zeros(20, int)) == pytest.approx(2e-40, rel=1e-6)


def test_bad_calls():
    with pytest.raises(po.ModelError, match="`replications` must be a whole number from 20"):
        COIN.calibrate({"N": 9}, replications=3)
    with pytest.raises(po.ModelError, match="the model has no outcome"):
        po.Model("p ~ Beta(1, 1)").calibrate()
    with pytest.raises(po.ModelError, match=r"client\.get_executor"):
        COIN.calibrate({"N": 9}, executor=4)
