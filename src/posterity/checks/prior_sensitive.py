"""Answers that rest on a prior, found by power-scaling (Kallioinen and others, 2024)."""

import math
from collections.abc import Collection

import numpy as np

from ..findings import Finding
from ..graph import Array, align
from ..joint import Variable
from .fitted import Fitted
from .wording import and_others, element_name, figure

# In posterior sds, for each unit of log power. A prior that is right and as strong as the data
# scores about 0.5 by chance, so the limit rises with the number of priors that strong.
LIMIT, RISE = 0.8, 0.25
_FELT = 0.3  # The sd of the log prior, over the posterior, at which the prior starts to count.


def prior_sensitive(fit: Fitted, skipped_lines: Collection[int | None] = ()) -> list[Finding]:
    """Each top-level prior that would move its unknown a long way if it were weakened."""
    scaled = {each: _power_scaled(fit, each) for each in fit.continuous}
    felt = sum(count for _, count in scaled.values())
    limit = LIMIT + RISE * math.log(max(felt, 1))
    return [
        _finding(fit, variable, slopes, limit)
        for variable, (slopes, _) in scaled.items()
        if (abs(slopes) > limit).any() and variable.span.line not in skipped_lines
    ]


def _power_scaled(fit: Fitted, variable: Variable) -> tuple[Array, int]:
    """How fast each mean moves as its prior's power falls, and how many priors are felt.

    The derivative of a mean by the log of the power is its covariance with the log prior.
    """
    term = variable.distribution.log_density(variable.node)
    log_prior = fit.at_points(term, variable)
    log_prior = log_prior - fit.mean(log_prior)
    values = fit.values(variable)
    values = values - fit.mean(values)
    aligned = align(log_prior, term.axes, variable.node.axes)
    aligned = aligned.reshape(aligned.shape + (1,) * (values.ndim - aligned.ndim))
    slopes = -fit.mean(values * aligned) / fit.sd(values)
    return np.nan_to_num(slopes, posinf=0, neginf=0).ravel(), int((fit.sd(log_prior) > _FELT).sum())


def _finding(fit: Fitted, variable: Variable, slopes: Array, limit: float) -> Finding:
    worst = int(abs(slopes).argmax())
    values = fit.values(variable).reshape(len(fit.weights), -1)[:, worst]
    shift = float(slopes[worst]) * math.log(2)
    distance = figure(abs(shift) * float(fit.sd(values)), 2)
    message = (
        f"The answer for {element_name(fit.joint, variable, worst)}"
        f"{and_others(int((abs(slopes) > limit).sum()))} rests on its prior: at half the prior's "
        f"weight, its mean of {figure(float(fit.mean(values)))} would "
        f"{'rise' if shift > 0 else 'fall'} by about {distance} "
        f"({abs(shift):.1f} sd). Make sure that the prior says what you know, and try others "
        "with `sensitivity`."
    )
    return Finding("prior_sensitive", message, abs(shift), variable.span.line)
