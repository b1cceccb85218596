"""Fits each workload's model.txt to its data.csv with posterity's defaults."""

from workloads import CHAINS, PRIMER, Fit, suite

import posterity as po


def fit(name: str, variant: str, draws: int, seed: int) -> Fit:
    if name == PRIMER:
        model = po.Model("y ~ Normal(x, 1)\nx ~ Normal(0, 1)")
        belief = model.fit({"y": 0.0}, method="nuts", seed=seed)
    else:
        model = po.Model.read(suite() / name / "model.txt")
        belief = model.fit(suite() / name / "data.csv", chains=CHAINS, draws=draws, seed=seed)
    print(belief)
    return Fit(
        draws=dict(belief.draws),
        sampling_cpu_s=belief.effort.cpu_s,
        gradients=belief.effort.gradients or None,
        divergences=belief.effort.divergences,
    )
