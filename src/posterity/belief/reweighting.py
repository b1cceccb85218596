"""The usual other priors without other fits, by weighting the draws that are there."""

import math
from collections.abc import Mapping

import numpy as np

from ..diagnostics import psis
from ..engines import Posterior
from ..engines.marginal import QUANTILE_ERROR
from ..graph import Array, evaluate, inputs, total
from ..joint import Joint, bind
from ..show.estimates import Estimates, tails
from .asking import flat_draws
from .belief import Belief
from .figures import Figures
from .other_priors import Statements

# Stricter than is usual for importance sampling, since fitting again is always possible.
_GREATEST_K = 0.5
_LEAST_SHARE = 0.25  # Of the draws, that the weights must be worth.


def reweighted(
    belief: Belief, models: Mapping[str, Statements], texts: list[str], own: Figures, mass: float
) -> list[Figures] | None:
    """The figures under other top-level priors, or None unless all the weights are even."""
    posterior, joint = belief.posterior, belief.posterior.joint
    asked = [belief[text].asked for text in texts]
    if any(each.levels for each in asked):
        return None
    count = math.prod(posterior.batch)
    draws = np.hstack([flat_draws(each).reshape(count, -1) for each in asked])
    stated, found = _log_top_priors(joint, posterior), []
    for statements in models.values():
        other = bind(statements, joint.dataset, frozen=joint.frozen)
        logs = _log_top_priors(other, posterior) - stated
        if not np.isfinite(logs).all():  # The priors allow different values.
            return None
        smoothed, k = psis(logs)
        weights = np.exp(smoothed)
        share = 1 / (count * weights @ weights)
        # Nearly equal weights can do no harm, however heavy their tail looks.
        if share < _LEAST_SHARE or (k > _GREATEST_K and np.ptp(logs) > 1):
            return None
        error = own.estimates.mcse_mean / math.sqrt(share)
        found.append(own._replace(estimates=_weighted(draws, weights, error, mass)))
    return found


def _log_top_priors(joint: Joint, posterior: Posterior) -> Array:
    """At each draw, the log density of the priors that depend on no other unknown."""
    count, nodes = math.prod(posterior.batch), {each.node for each in joint.variables}
    logs, values = np.zeros(count), {**joint.data, **posterior.flat_draws}
    for each in joint.unknowns:
        if nodes.isdisjoint(inputs(*each.distribution.expressions())):
            log_density = total(each.distribution.log_density_anywhere(each.node), *each.plate)
            logs += evaluate(log_density, values, joint.sizes)
    return logs


def _weighted(draws: Array, weights: Array, error: Array, mass: float) -> Estimates:
    first = draws[0]  # Measured from a draw, what is always the same stays exactly so.
    mean = first + np.average(draws - first, 0, weights)
    sd = np.sqrt(np.average((draws - mean) ** 2, 0, weights))
    low, high = np.quantile(draws, tails(mass), 0, weights=weights, method="inverted_cdf")
    unknown = np.full_like(mean, np.nan)
    return Estimates(mean, sd, low, high, error, QUANTILE_ERROR * error, unknown, unknown)
