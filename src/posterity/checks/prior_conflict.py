"""Priors that the data contradict.

A value is in conflict only where the prior both has little mass beyond it and little density at
it (Evans and Moshonov, 2006). A vague prior has little mass anywhere, and is not in conflict.
"""

import math

import numpy as np

from ..distributions import Increasing, Interval, Ordered, Simplex
from ..engines.question import elements
from ..findings import Finding
from ..graph import ZERO, Array, Expr, evaluate, log, spread, total
from ..joint import Variable
from .fitted import Fitted, as_normal
from .prior_predictive import surprises
from .wording import and_others, chance, element_name, figure

LEVEL = 0.01  # Shared among all the top-level unknowns.
_LEAST_SHRINKAGE = 0.15  # Below this, a posterior that is not quite normal would mislead.
_TAIL = 0.05  # The share of a prior's draws from which its far tail is extrapolated.
_FASTEST_DECAY = 0.5


def prior_conflict(fit: Fitted) -> list[Finding]:
    """Each prior that disagrees with its likelihood; failing that, each surprising outcome."""
    count = elements([each.node for each in fit.continuous], fit.joint)
    found = [each for v in fit.continuous if (each := _disagreement(fit, v, LEVEL / count))]
    # With one unknown there is no doubt which prior is meant, and the outcome's figure is exact.
    if found and (count > 1 or fit.posterior.sampled):
        return found
    return surprises(fit) or found


def _disagreement(fit: Fitted, variable: Variable, level: float) -> Finding | None:
    law = variable.distribution
    score = as_normal(law.base if isinstance(law, Ordered) else law, variable.node)
    chances = _tail_chances(fit, variable) if score is None else _pulls(fit, variable, score)
    if not (chances < level).any():
        return None
    worst = int(np.nanargmin(chances))
    line, value = variable.span.line, float(chances[worst])
    mend = "Check the prior's units and centre, or widen it."
    if score is None and law.event_axes():
        message = (
            f"The data put `{variable.name}` where its prior is thin: values this unusual have "
            f"prior probability {chance(value)}. {mend}"
        )
        return Finding("prior_conflict", message, value, line)
    mean = float(fit.mean(fit.values(variable)).ravel()[worst])
    prior = np.sort(fit.prior_of_element(variable, worst))
    low, middle, high = prior[[len(prior) // 40, len(prior) // 2, -len(prior) // 40]]
    # Enough digits to show the prior's width.
    digits = 2 + int(np.clip(np.nan_to_num(np.log10(abs(middle) / (high - low)) + 1), 0, 10))
    pull = f"they put it at {figure(mean, max(digits, 3))}"
    if low < mean < high:
        way = "higher" if mean > middle else "lower"
        pull = f"they point far {way}, though the prior is too firm to give way"
    message = (
        f"The prior for {element_name(fit.joint, variable, worst)}"
        f"{and_others(int((chances < level).sum()))} disagrees with the data: it expects about "
        f"{figure(low, digits)} to {figure(high, digits)}; {pull}. A pull this strong has "
        f"probability {chance(value)}. {mend}"
    )
    return Finding("prior_conflict", message, value, line)


def _pulls(fit: Fitted, variable: Variable, score: Expr) -> Array:
    """The chance that data would move a normal prior's mean so far.

    Over data sets, the posterior mean varies by as much as the variance shrinks. So a small move
    is a conflict too, if the prior is so firm that the data hardly narrow it.
    """
    scores = fit.at_points(score, variable)
    is_drawn = np.ptp(fit.weights) == 0
    least_left = np.square(fit.sd(scores)) * (1 - is_drawn * 3 * math.sqrt(2 / len(scores)))
    shrinkage = np.maximum(1 - least_left, _LEAST_SHRINKAGE)
    pulls = np.abs(fit.mean(scores)) / np.sqrt(2 * shrinkage)
    return np.array([math.erfc(pull) for pull in pulls.ravel()])


def _tail_chances(fit: Fitted, variable: Variable) -> Array:
    """The prior chance of a density as low as at the posterior, for each element of the plate.

    Density depends on the scale, so it must be low on the unbounded scale as well as its own.
    """
    node, draws = fit.prior(variable)
    sizes, known = fit.joint.sizes, {**fit.joint.data, node: draws}
    chances = []
    for before, after in zip(
        *(_surprisals(variable, x) for x in (node, variable.node)), strict=True
    ):
        simulated = np.sort(
            np.nan_to_num(evaluate(before, known, sizes), nan=np.inf, posinf=1e300), 0
        )
        if simulated.ndim == len(before.axes):
            return np.ones(1)  # The density is flat.
        tail = simulated[-round(_TAIL * len(simulated)) :]
        start, decay = (
            spread(np.asarray(x), before.axes, variable.plate, sizes)
            for x in (tail[0], np.maximum((tail - tail[0]).mean(0), _FASTEST_DECAY))
        )
        excess = fit.mean(fit.at_points(after, variable)) - start
        chances.append(_TAIL * np.exp(-excess / decay).ravel())
    return np.asarray(np.maximum(*chances))


def _surprisals(variable: Variable, x: Expr) -> tuple[Expr, Expr]:
    """Minus the log prior density, on the unknown's own scale and on one without bounds."""
    law, stretch = variable.distribution, ZERO
    match law.support():
        case Interval(lower, upper) | Increasing(_, Interval(lower, upper)):
            stretch += ZERO if lower is None else log(x - lower)
            stretch += ZERO if upper is None else log(upper - x)
        case Simplex():
            stretch = log(x)
    own = -law.log_density(x)
    return own, own - total(stretch, *law.event_axes())
