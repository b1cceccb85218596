import numpy as np
import pytest

import posterity as po


@pytest.fixture(scope="session")
def globe():
    return po.Model("W ~ Binomial(N, p)\np ~ Uniform(0, 1)")


@pytest.fixture(scope="session")
def water(globe):
    """Beta(7, 4)."""
    return globe.fit({"W": 6, "N": 9}, seed=1)


@pytest.fixture(scope="session")
def capping():
    text = "y ~ Binomial(n, pi)\npi ~ Candidates([0.02, 0.05, 0.1, 0.2], [0.3, 0.4, 0.2, 0.1])"
    return po.Model(text).fit({"y": 4, "n": 40}, seed=1)


@pytest.fixture(scope="session")
def rows():
    """x acts on y directly, and through m."""
    rng = np.random.default_rng(1)
    x, group = rng.normal(size=150), np.arange(150) % 15
    m = 0.5 * x + rng.normal(size=150)
    y = 0.2 * group + 0.3 * x + 2 * m + rng.normal(size=150)
    return {"x": x, "g": [f"site {each}" for each in group], "m": m, "y": y}


@pytest.fixture(scope="session")
def mediated():
    return po.Model("""
        y ~ Normal(a[g] + b * center(x) + c * m, sigma)
        m ~ Normal(k * x, 1)
        a[g] ~ Normal(mu, tau)
        mu, b, c, k ~ Normal(0, 5)
        sigma, tau ~ Exponential(1)
    """)


@pytest.fixture(scope="session")
def sampled(mediated, rows):
    return mediated.fit(rows, seed=1, checks=False)
