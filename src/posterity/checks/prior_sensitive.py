"""Answers that rest on a prior, found by power-scaling (Kallioinen and others, 2024)."""

import math
from collections.abc import Collection

import numpy as np

from ..findings import Finding
from ..graph import Array, Expr, align, evaluate, spread
from ..joint import Variable
from .fitted import Fitted
from .wording import and_others, element_name, figure

# In posterior sds, for each unit of log power. A prior that is right and as strong as the data
# scores about 0.5 by chance, so the limit rises with the number of priors that strong.
LIMIT, RISE = 0.8, 0.25
# A skewed prior moves its mean with no data at all, which is no news. The data must add this much.
MARGIN = 0.3
_FELT = 0.3  # The sd of the log prior, over the posterior, at which the prior starts to count.


def prior_sensitive(fit: Fitted, skipped_lines: Collection[int | None] = ()) -> list[Finding]:
    """Each top-level prior that would move its unknown a long way if it were weakened."""
    scaled = {v: _power_scaled(fit, v, v.node, fit.values(v), fit.weights) for v in fit.continuous}
    limit = LIMIT + RISE * math.log(max(sum(felt for _, felt in scaled.values()), 1))
    findings = []
    for variable, (slopes, _) in scaled.items():
        if variable.span.line in skipped_lines or not (abs(slopes) > limit).any():
            continue
        node, draws = fit.prior(variable)
        alone, _ = _power_scaled(fit, variable, node, draws, np.full(len(draws), 1 / len(draws)))
        is_far = abs(slopes) > np.maximum(limit, np.sign(slopes) * alone + MARGIN)
        if is_far.any():
            findings.append(_finding(fit, variable, slopes * is_far))
    return findings


def _power_scaled(
    fit: Fitted, variable: Variable, node: Expr, values: Array, weights: Array
) -> tuple[Array, int]:
    """How fast each element's mean moves as its prior's power falls, and how many priors are felt.

    The derivative of a mean by the log of the power is its covariance with the log prior.
    """

    def mean(x: Array) -> Array:
        return np.tensordot(weights, x, 1)

    term, sizes = variable.distribution.log_density(node), fit.joint.sizes
    log_prior = evaluate(term, {**fit.joint.data, node: values}, sizes)
    if log_prior.ndim == len(term.axes):
        return np.zeros(1), 0  # The prior is flat.
    log_prior, values = log_prior - mean(log_prior), values - mean(values)
    slopes = -mean(values * align(log_prior, term.axes, node.axes)) / np.sqrt(mean(values**2))
    slopes = spread(np.asarray(slopes), node.axes, variable.node.axes, sizes)
    felt = int(np.sum(mean(log_prior**2) > _FELT**2))
    return np.nan_to_num(slopes, posinf=0, neginf=0).ravel(), felt


def _finding(fit: Fitted, variable: Variable, slopes: Array) -> Finding:
    worst = int(abs(slopes).argmax())
    values = fit.values(variable).reshape(len(fit.weights), -1)[:, worst]
    shift = float(slopes[worst]) * math.log(2)
    distance = figure(abs(shift) * float(fit.sd(values)), 2)
    message = (
        f"The answer for {element_name(fit.joint, variable, worst)}"
        f"{and_others(int(np.count_nonzero(slopes)))} rests on its prior: at half the prior's "
        f"weight, its mean of {figure(float(fit.mean(values)))} would "
        f"{'rise' if shift > 0 else 'fall'} by about {distance} ({abs(shift):.1f} sd). Make sure "
        "that the prior says what you know, and try others with `sensitivity`."
    )
    return Finding("prior_sensitive", message, abs(shift), variable.span.line)
