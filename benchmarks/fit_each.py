"""Time many three-unknown regressions of 50 rows: `python benchmarks/fit_each.py [SUBSETS]`."""

import os
import sys
import time

import numpy as np

import posterity as po

ROWS = 50
MODEL = "y ~ Normal(a + b * x, sigma)\na, b ~ Normal(0, 5)\nsigma ~ Exponential(1)"

if __name__ == "__main__":
    subsets = int(sys.argv[1]) if sys.argv[1:] else 10_000
    rng = np.random.default_rng(1)
    store = np.repeat(np.arange(subsets), ROWS)
    a, b = rng.normal(0, 5, (2, subsets))
    sigma = rng.exponential(size=subsets)
    x, noise = rng.normal(size=(2, len(store)))
    data = {"store": store, "x": x, "y": a[store] + b[store] * x + sigma[store] * noise}

    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    fits = po.Model(MODEL).fit_each(data, by="store", seed=1)
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu

    truth = np.c_[a, b, sigma][np.array(fits["store"][::3], int)].ravel()
    held = np.mean((fits["5.5%"] < truth) & (truth < fits["94.5%"]))
    print(f"{fits.title}: {wall:.1f} s, {cpu:.1f} s of CPU, {1000 * cpu / subsets:.1f} ms each")
    print(f"89% intervals held {held:.1%} of the true values", *fits.notes, sep="\n")
