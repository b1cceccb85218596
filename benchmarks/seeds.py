"""Each workload under many seeds: refusals, and how far the means fall from the reference's.

python benchmarks/seeds.py SUITE [NAME]... [--seeds 100]

SUITE is the race's folder. A gap is in Monte Carlo standard errors, so its root mean square should
be near 1.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import posterity as po


def gaps(belief, reference):
    table = belief.to_dict()["parameters"]
    return [
        (table[name]["mean"] - x["mean"])
        / (np.hypot(table[name]["mcse_mean"], x["mcse_mean"]) or 1)
        for name, x in reference.items()
    ]


def measure(folder, seeds):
    model = po.Model.read(folder / "model.txt")
    data = model.data_for(folder / "data.csv")
    reference = json.loads((folder / "reference.json").read_text())["parameters"]
    found, refused = [], 0
    for seed in range(seeds):
        try:
            found += gaps(model.fit(data, seed=seed, progress=False), reference)
        except po.UnreliableFit:
            refused += 1
    typical, largest = np.sqrt(np.mean(np.square(found))), np.abs(found).max()
    print(f"{folder.name:15}{refused:8}{len(found):8}{typical:9.2f}{largest:9.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=100)
    args = parser.parse_args()
    print("workload        refused   means  rms_gap  largest")
    for name in args.names or sorted(x.parent.name for x in args.suite.glob("*/model.txt")):
        measure(args.suite / name, args.seeds)
