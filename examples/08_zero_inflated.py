"""Counts with too many zeros, and a comparison of models: fish caught by visitors to a lake.

The data are simulated. Three visitors in ten do not fish at all.
"""

import numpy as np

import posterity as po

plain = po.Model("""
    fish ~ Poisson(rate)
    log(rate) = a + log(hours)  # the longer the visit, the more fish
    a ~ Normal(0, 1)
""")
inflated = po.Model("""
    fish ~ ZeroInflated(idle, Poisson(rate))  # with the chance `idle`, the count is simply 0
    log(rate) = a + log(hours)
    a ~ Normal(0, 1)
    idle ~ Beta(2, 2)
""")

hours = np.random.default_rng(1).integers(1, 7, 200)
visits = inflated.simulate({"hours": hours}, {"a": 0, "idle": 0.3}, seed=1)

poor = plain.fit(visits, seed=1)
print(poor)  # Its findings say that it does not fit.
post = inflated.fit(visits, seed=1)
print(post)
print(po.compare({"plain": poor, "inflated": post}))
