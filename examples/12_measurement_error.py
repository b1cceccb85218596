"""Measurement error: a roughly known predictor flattens a slope, unless it is modelled.

The data are simulated, with a slope of 1.
"""

import numpy as np

import posterity as po

rng = np.random.default_rng(1)
intake, error = rng.normal(size=200), rng.uniform(0.3, 1.2, 200)
study = {"reported": rng.normal(intake, error), "error": error, "marker": rng.normal(intake, 0.5)}

model = po.Model("""
    marker ~ Normal(a + b * intake[row], sigma)
    reported ~ Normal(intake[row], error)  # each report comes with its standard error
    intake[row] ~ Normal(mu, tau)          # one unknown for each row
    a, b, mu ~ Normal(0, 2)
    sigma, tau ~ LogNormal(-0.5, 0.5)
""")
post = model.fit(study, seed=1)
print(post)

naive = po.Model.from_formula("marker ~ reported", study).fit(study, seed=1)
print(f"The slope, taking the reports as exact: {naive['b_reported'].mean():.2f}")
