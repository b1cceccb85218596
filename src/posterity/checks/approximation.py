"""The quadratic approximation, checked against the true posterior by importance sampling."""

import numpy as np

from ..diagnostics import psis, reliable_k
from ..engines import Posterior
from ..engines.quap import Quadratic
from ..engines.target import Target, log_joint
from ..findings import Finding
from .wording import element_name, figure

MOST_DRAWS, FEWEST_DRAWS = 4000, 200
OPERATIONS = 20_000_000  # Between those limits, draws × the cost of the density.
SHIFT = 0.35  # Of a mean, in sds.
STRETCH = 1.25  # Of an sd, as a ratio either way.
_NOISE_SDS = 3.5  # The weighted figures must differ by this many of their own errors.
_MEND = "Leave out `method`, to have it solved exactly or sampled."


def approximation(posterior: Posterior) -> list[Finding]:
    """A finding if the weights show a mean or sd to be wrong, or are too uneven to tell."""
    joint, source = posterior.joint, posterior.source
    assert isinstance(source, Quadratic)
    target = Target(
        log_joint(joint), [each.node for each in joint.unknowns], joint.data, joint.sizes
    )
    size = len(source.mode)  # Each draw is a product with a square matrix, which is quick.
    count = min(max(OPERATIONS // (target.cost + size**2 // 10), FEWEST_DRAWS), MOST_DRAWS)
    draws = source.draw((count,), np.random.default_rng(0))
    log_weights, k = psis(target(draws, count) - source.log_density(draws))
    weights = np.exp(log_weights)
    noise = _NOISE_SDS * np.sqrt(np.square(weights).sum())

    worst, found = 1.0, []
    for variable in joint.unknowns:
        values = draws[variable.node].reshape(count, -1)
        reported = posterior.marginal(variable.node)
        mean, sd = reported.mean().ravel(), reported.sd().ravel()
        true_mean = weights @ values
        true_sd = np.sqrt(weights @ np.square(values - true_mean))
        shifts = abs(true_mean - mean) / sd / max(SHIFT, noise)
        stretches = abs(np.log(true_sd / sd)) / max(np.log(STRETCH), noise)
        errors = np.nan_to_num(np.maximum(shifts, stretches))
        if errors[i := int(errors.argmax())] > worst:
            worst = errors[i]
            message = (
                f"The quadratic approximation is poor for {element_name(joint, variable, i)}: "
                f"importance sampling moves its mean from {figure(mean[i])} to "
                f"{figure(true_mean[i])}, and its sd from {figure(sd[i], 2)} to "
                f"{figure(true_sd[i], 2)}. {_MEND}"
            )
            shift = float(abs(true_mean[i] - mean[i]) / sd[i])
            found = [Finding("approximation", message, shift, variable.span.line)]
    if not found and not k <= reliable_k(count) and count * np.square(weights).sum() > 1.5:
        message = (
            "The quadratic approximation misses part of the posterior: its importance weights have "
            f"Pareto k = {k:.2f}, above {reliable_k(count):.2f}. {_MEND}"
        )
        return [Finding("approximation", message, float(k) if np.isfinite(k) else None)]
    return found
