"""Calibrate each engine: `python benchmarks/calibration.py [REPLICATIONS] [CASE]...`."""

import os
import sys
import time

import numpy as np

import posterity as po

rng = np.random.default_rng(1)
ROWS = {"x": rng.normal(size=20)}
GROUPS = {"g": np.repeat(np.arange(10), np.arange(1, 11)), "x": rng.normal(size=55)}

# By name: the method, the predictors and the model.
CASES = {
    "candidates": (
        "enumerate",
        {"n": [10, 10, 20]},
        "y ~ Binomial(n, p)\np ~ Candidates([0.02, 0.05, 0.1, 0.2], [3, 4, 2, 1])",
    ),
    "beta-binomial": ("conjugate", {"n": [5, 9]}, "y ~ Binomial(n, p)\np ~ Beta(2, 3)"),
    "gamma-poisson": ("conjugate", {"t": [1, 2, 4]}, "y ~ Poisson(r * t)\nr ~ Gamma(2, 1)"),
    "grid-1": ("grid", ROWS, "y ~ Cauchy(b * x, 1)\nb ~ Normal(0, 2)"),
    "grid-2": ("grid", ROWS, "y ~ Normal(b * x, s)\nb ~ Normal(0, 2)\ns ~ Exponential(1)"),
    "schools": (
        "nuts",
        {"school": np.arange(8), "se": [15, 10, 16, 11, 9, 11, 10, 18]},
        """y ~ Normal(theta[school], se)
        theta[school] ~ Normal(mu, tau)
        mu ~ Normal(0, 5)
        tau ~ HalfCauchy(5)""",
    ),
    "logistic": (
        "nuts",
        GROUPS,
        """y ~ Bernoulli(p)
        logit(p) = a[g] + b * x
        a[g] ~ Normal(a_bar, tau)
        a_bar, b ~ Normal(0, 1.5)
        tau ~ Exponential(1)""",
    ),
    "slopes": (
        "nuts",
        GROUPS,
        """y ~ Normal(a[g] + b[g] * x, sigma)
        (a, b)[g] ~ MVNormal([a_bar, b_bar], sd=[s_a, s_b], corr=R)
        a_bar, b_bar ~ Normal(0, 2)
        s_a, s_b, sigma ~ Exponential(1)
        R ~ LKJ(2)""",
    ),
}

if __name__ == "__main__":
    replications = int(sys.argv[1]) if sys.argv[1:] else 1000
    for name in sys.argv[2:] or CASES:
        method, data, text = CASES[name]
        wall, cpu = time.perf_counter(), sum(os.times()[:4])
        found = po.Model(text).calibrate(data, replications=replications, method=method, seed=1)
        print(
            f"{name:14}{method:10}{len(found.names):3} quantities, "
            f"least p {found.p_values.min():.2g}, "
            f"{time.perf_counter() - wall:.0f} s, {sum(os.times()[:4]) - cpu:.0f} s of CPU",
            *found.notes,
            sep="\n  ",
            flush=True,
        )
