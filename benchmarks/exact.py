"""Time the exact engines in a warm process, from the data to the summary's numbers.

Run as `python benchmarks/exact.py`. Each figure is the median CPU time of several fits.
"""

import statistics
import time

import numpy as np

import posterity as po

rng = np.random.default_rng(1)
MILLION = 1_000_000
CASES = {
    "capping machine (target 5 ms)": (
        "y ~ Binomial(n, pi)\npi ~ Candidates([0.02, 0.05, 0.10, 0.20], [0.3, 0.4, 0.2, 0.1])",
        {"y": 4, "n": 40},
    ),
    "two-unknown grid, 352 heights (target 100 ms)": (
        "height ~ Normal(mu, sigma)\nmu ~ Normal(178, 20)\nsigma ~ Uniform(0, 50)",
        {"height": rng.normal(155, 8, 352)},
    ),
    "a million Bernoulli rows (target 500 ms)": (
        "y ~ Bernoulli(p)\np ~ Beta(1, 1)",
        {"y": rng.binomial(1, 0.3, MILLION)},
    ),
    "two-unknown grid, logistic, 200 rows": (
        "y ~ Bernoulli(p)\nlogit(p) = a + b * x\na, b ~ Normal(0, 10)",
        {"y": rng.binomial(1, 0.3, 200), "x": rng.normal(size=200)},
    ),
}


def milliseconds(model: po.Model, data: dict, checks: bool) -> float:
    times = []
    for _ in range(8):
        start = time.process_time()
        model.fit(data, seed=1, checks=checks).to_dict()
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times[1:])


if __name__ == "__main__":
    print(f"{'':48}{'fit':>10}{'with checks':>14}")
    for name, (text, data) in CASES.items():
        bare, checked = (milliseconds(po.Model(text), data, checks) for checks in (False, True))
        print(f"{name:48}{bare:7.1f} ms{checked:11.1f} ms")
