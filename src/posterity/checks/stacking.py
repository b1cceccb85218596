"""The mixture of models that best predicts left-out rows (Yao and others, 2018)."""

import numpy as np

from ..graph import Array


def stacking_weights(pointwise: Array) -> Array:
    """A weight for each model, from log predictive densities shaped (model, row)."""
    models = len(pointwise)
    if models == 1:
        return np.ones(1)
    from scipy.optimize import minimize

    densities = np.exp(pointwise - pointwise.max(0))

    def loss(weights: Array) -> tuple[float, Array]:
        # With the sum as a penalty, the best weights add up to 1 of their own accord.
        mixed = weights @ densities
        return weights.sum() - np.log(mixed).mean(), 1 - densities @ (1 / mixed) / len(mixed)

    found = minimize(
        loss,
        np.full(models, 1 / models),
        jac=True,
        method="L-BFGS-B",
        bounds=[(1e-12, None)] * models,
        options={"ftol": 1e-15, "gtol": 1e-10},
    )
    return np.asarray(found.x / found.x.sum())
