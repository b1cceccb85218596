"""Whether an outcome's average lies in the far tail of what the priors expect."""

from dataclasses import replace

import numpy as np

from .. import engines
from ..distributions import (
    Bernoulli,
    Binomial,
    Categorical,
    Censored,
    Distribution,
    Interval,
    Poisson,
)
from ..engines.question import elements
from ..errors import UnreliableFit
from ..findings import Finding
from ..graph import ONE, Array, evaluate, placeholder, total, where
from ..joint import Joint, Role, Variable
from ..simulate import simulate
from .fitted import Fitted
from .observations import Observations
from .wording import chance, figure

LEVEL = 0.005  # In each tail, shared among the outcomes.
_BATCH, _BATCHES = 250, 16
_ENOUGH_BEYOND = 30  # So many of all the simulations would put the tail above the level.
_MOST_ROWS = 64  # The priors' own spread soon swamps that of an average.
_SAMPLED_SHARE = 0.2  # Of the level: an unlucky choice of rows should all but never be reported.
_MOST_UNKNOWNS = 300  # Beyond this, each prior is only checked by itself.
_WIDEST_QUARTILES = 1e9


def surprises(fit: Fitted) -> list[Finding]:
    """A finding for each outcome that the priors, taken together, all but exclude."""
    joint = fit.joint
    size = elements([each.node for each in joint.unknowns], joint)
    if not 0 < size <= _MOST_UNKNOWNS or any(_is_shapeless(fit, each) for each in fit.continuous):
        return []
    outcomes = [each for each in joint.observed if _has_average(each) and joint.count(each)]
    return [found for each in outcomes if (found := _surprise(fit, each, LEVEL / len(outcomes)))]


def _has_average(outcome: Variable) -> bool:
    law = outcome.distribution
    return not law.event_axes() and not isinstance(law, Categorical | Censored)


def _is_shapeless(fit: Fitted, variable: Variable) -> bool:
    """Whether a prior is like Gamma(0.001, 0.001): meant as vague, yet nearly all at 0."""
    support = variable.distribution.support()
    if not isinstance(support, Interval) or support.lower is None:
        return False
    above = np.sort(fit.prior_of_element(variable, 0)) - fit.by_element(support.lower, variable)[0]
    return not above[-len(above) // 4] < _WIDEST_QUARTILES * above[len(above) // 4]


def _surprise(fit: Fitted, outcome: Variable, level: float) -> Finding | None:
    joint, pooled = _pooled(fit.joint, outcome)
    if is_sampled := joint.count(pooled) > _MOST_ROWS:
        level *= _SAMPLED_SHARE
    try:
        observed, simulated = _averages(fit, joint, pooled)
    except (UnreliableFit, ValueError, OverflowError):
        return None  # Priors so wide that they cannot be simulated exclude nothing.
    is_high = np.mean(simulated >= observed) < np.mean(simulated <= observed)
    sign = 1 if is_high else -1
    outward, mark = np.sort(sign * simulated), sign * observed
    tail = (int(np.sum(outward >= mark)) + 1) / (len(outward) + 1)
    quartile, edge = outward[[len(outward) * 3 // 4, len(outward) * 19 // 20]]
    # Where the density does not fall away, as at the end of a flat prior, the tail is short.
    if tail > 4 * level or not mark - edge > 0.5 * (edge - quartile):
        return None
    is_one = joint.count(pooled) == 1
    exact = _exact_tail(fit, joint, pooled, observed, is_high) if is_one else None
    if (tail := tail if exact is None else exact) >= level:
        return None
    size = chance(tail) if exact is not None or mark <= outward[-1] else f"below {chance(tail)}"
    what = "a value" if joint.count(outcome) == 1 else "a total" if is_one else "an average"
    sample = f" on {_MOST_ROWS} random rows" * is_sampled
    message = (
        f"The data are far from what the priors expect: they give {what} of {figure(observed)} or "
        f"{'more' if is_high else 'less'} for `{outcome.name}`{sample} probability {size}. "
        "Check the data and the priors' units, or widen the priors."
    )
    return Finding("prior_conflict", message, float(tail), outcome.span.line)


def _pooled(joint: Joint, outcome: Variable) -> tuple[Joint, Variable]:
    """Counts that add up to one of their own family, as that single total."""
    law, plate, seen = outcome.distribution, outcome.plate, outcome.seen
    whole: Distribution
    if isinstance(law, Poisson) and not law.rate.axes:
        whole = Poisson(law.rate * total(seen, *plate))
    elif isinstance(law, Bernoulli | Binomial) and not law.p.axes:
        trials = law.n if isinstance(law, Binomial) else ONE
        whole = Binomial(total(where(seen, trials, 0), *plate), law.p)
    else:
        return joint, outcome
    pooled = Variable(outcome.name, Role.OBSERVED, placeholder("#total"), whole, outcome.span)
    value = evaluate(total(where(seen, outcome.node, 0), *plate), joint.data, joint.sizes)
    joint = replace(joint, variables=(*joint.variables, pooled))
    return joint.with_data({pooled.node: value}), pooled


def _averages(fit: Fitted, joint: Joint, outcome: Variable) -> tuple[float, Array]:
    """The average on some rows, and its draws from the prior: few, unless it looks extreme."""
    law, rng = outcome.distribution, fit.rng(f"prior predictive {outcome.name}")
    rows = Observations(joint, outcome, law.expressions(), _MOST_ROWS, rng)
    observed = float(rows.counted(rows.value(outcome.node, rows.given({})), 1).mean())
    if rows.width > _MOST_UNKNOWNS:
        return observed, np.array([observed])  # Its rows are tied together, and too many.
    simulated = np.empty(0)
    for done in range(1, _BATCHES + 1):
        unknowns = simulate(joint, {}, (_BATCH,), rng, needed=law.expressions())
        drawn = rows.draw(law, rows.given(unknowns), _BATCH, rng)
        averages = rows.counted(drawn, _BATCH).mean((1, 2))
        simulated = np.append(simulated, np.where(np.isnan(averages), observed, averages))
        beyond = min(np.sum(simulated >= observed), np.sum(simulated <= observed))
        if beyond >= min(_ENOUGH_BEYOND, 8 * done):
            break
    return observed, simulated


def _exact_tail(
    fit: Fitted, joint: Joint, outcome: Variable, observed: float, is_high: bool
) -> float | None:
    """The tail of a single observation, where the engines can give it without simulation."""
    if fit.posterior.method not in ("enumerate", "conjugate", "grid") or outcome.seen is not ONE:
        return None
    node = outcome.node
    beyond = node >= observed if is_high else node <= observed
    try:
        marginal = engines.prior(joint, 0).marginal(beyond)
        tail = float(marginal.mean().item())
    except UnreliableFit:
        return None
    return None if marginal.mcse_mean().any() or not tail else tail
