"""Small fits that the tests of plots, reports and other tools share."""

from functools import cache

import numpy as np

import posterity as po

HOSTILE = ["<script>window.ran = 1</script>", "$x^$", "[bold]", "=cmd()"]
HOSTILE_QUESTION = 'a["<script>window.ran = 1</script>"] > a["$x^$"]'
GLOBE = "W ~ Binomial(N, p)\np ~ Beta(2, 3)"
LINE = """
height ~ Normal(a[sex] + b * center(weight), sigma)
a[sex] ~ Normal(160, 20)
b ~ Normal(0, 2)
sigma ~ Exponential(0.1)
"""
POOLED = """
y ~ Normal(a[site], 1)
a[site] ~ Normal(mu, tau)
mu ~ Normal(0, 2)
tau ~ Exponential(1)
"""


def people(rows=120):
    rng = np.random.default_rng(1)
    weight, sex = rng.normal(45, 6, rows), np.resize(["F", "M"], rows)
    height = 150 + 8 * (sex == "M") + 0.7 * (weight - 45) + rng.normal(0, 4, rows)
    return {"height": height, "weight": weight, "sex": sex}


def sites(labels):
    """The site in place k has 2 + k % 5 rows."""
    rng, places = np.random.default_rng(2), np.arange(len(labels))
    codes = places.repeat(2 + places % 5)
    effects = rng.normal(1, 1.5, len(labels))
    return {"y": effects[codes] + rng.normal(size=len(codes)), "site": np.array(labels)[codes]}


def fit(text, data, **settings):
    return po.Model(text).fit(data, **{"seed": 1, "checks": False, "progress": False} | settings)


@cache
def globe():
    """Beta(8, 6)."""
    return fit(GLOBE, {"W": 6, "N": 9})


@cache
def line():
    return fit(LINE, people())


@cache
def pooled(groups=12):
    return fit(POOLED, sites([f"site {i}" for i in range(groups)]))


@cache
def hostile():
    return fit(POOLED + "# </code></pre><img src=x onerror='window.ran = 1'>", sites(HOSTILE))
