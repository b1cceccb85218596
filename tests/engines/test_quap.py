import numpy as np
import pytest
from pytest import approx
from solving import ask, fit

from posterity.errors import UnreliableFit

GLOBE = "W ~ Binomial(9, p); p ~ Uniform(0, 1)"


def test_globe_on_its_own_scale():
    p = ask(fit(GLOBE, {"W": 6}, method="quap"), "p")
    assert [p.mean(), p.sd()] == approx([2 / 3, 0.15713484])
    assert p.quantile([0.055, 0.999]) == approx([2 / 3 - 1.5981931 * 0.15713484, 1])
    assert 0.98 < p.draws().max() < 1


def test_badly_scaled_regression_in_any_order_and_for_any_seed():
    rng = np.random.default_rng(1)
    x = rng.normal(2000, 10, 100)
    y = 1e5 + 300 * x + rng.normal(0, 50, 100)
    slope, squares = np.polyfit(x, y, 1, full=True)[:2]
    s = np.sqrt(squares[0] / 100)
    lines = ["y ~ Normal(a + b * x, s)", "a, b ~ Normal(0, 1e9)", "s ~ Uniform(0, 1e4)"]
    for seed, order in enumerate([lines, lines[::-1]]):
        posterior = fit("; ".join(order), {"x": x, "y": y}, seed, method="quap")
        b, sigma = ask(posterior, "b"), ask(posterior, "s")
        assert [b.mean(), sigma.mean()] == approx([slope[0], s])
        assert [b.sd(), sigma.sd()] == approx([s / (10 * x.std()), s / 200**0.5], rel=1e-5)


def test_shares():
    p = ask(fit("y ~ Categorical(p); p ~ Dirichlet([5, 5, 5])", {"y": [1]}, method="quap"), "p")
    assert p.mean() == approx(np.array([5, 4, 4]) / 13)
    assert p.draws().min() > 0 and np.allclose(p.draws().sum(axis=-1), 1)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GLOBE, "the mode of `p` lies on a bound"),
        ("W ~ Normal(t ^ 2 - 4, 0.1); t ~ Normal(0.5, 2)", "several modes, which differ in `t`"),
        ("W ~ Normal(a, 1); a ~ Normal(0, s); s ~ Exponential(1)", "no smooth peak|on a bound"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(UnreliableFit, match=message):
        fit(model, {"W": 0}, method="quap")
