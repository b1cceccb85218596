import numpy as np
import pytest


@pytest.fixture(scope="module")
def data():
    """Simulated rows with a column of each kind."""
    rng, rows = np.random.default_rng(1), 120
    x, z = rng.normal(size=(2, rows))
    trials = rng.integers(3, 12, rows)
    hits = rng.binomial(trials, 1 / (1 + np.exp(-x)))
    rank = np.digitize(x + rng.logistic(size=rows), [-1, 1])
    return {
        "x": x,
        "z": z,
        "year": rng.integers(1990, 2021, rows),
        "g": rng.choice(["a", "b", "c"], rows),
        "h": rng.choice(["u", "v"], rows),
        "site": rng.integers(1, 9, rows),
        "y": 50 + 3 * x + rng.normal(size=rows),
        "n": trials,
        "s": hits,
        "f": trials - hits,
        "count": rng.poisson(trials * np.exp(0.5 * x)),
        "fate": np.where(rank > 0, "lived", "died"),
        "grade": np.array(["low", "mid", "high"])[rank],
        "stars": rank,
        "same": np.ones(rows),
    }
