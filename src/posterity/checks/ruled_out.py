"""Values that a prior forbids, and that would fit the data much better than any it allows."""

import math
from collections.abc import Iterator

import numpy as np

from ..data.column import quoted
from ..distributions import At, Candidates, Density, Interval
from ..engines.question import elements
from ..engines.target import Target, log_density_of
from ..findings import Finding
from ..graph import Array
from ..joint import Variable, is_discrete
from .fitted import HELD_VALUES, Fitted
from .wording import element_name, figure

# Likelihood ratios. A candidate that is listed with no weight has been thought of, so it needs
# less than the best of all the values beyond a bound.
UNWEIGHTED_RATIO, BEYOND_RATIO = 2.0, 10.0
# A posterior piles on a bound if its distance from it varies this much for its size (0.76 where
# the peak just touches the bound), and is at most this share of the prior's distance.
_VARIATION, _PILED = 0.65, 0.6
_CORRELATED = 0.3
_STEPS = 2.0 ** np.arange(-2, 14, 0.5)
_MOST_ELEMENTS, _MOST_CANDIDATES, _DRAWS = 3, 32, 8


def ruled_out(fit: Fitted) -> list[Finding]:
    """At most one finding for each top-level prior that has a list or a bound."""
    findings = []
    for variable in fit.top_level:
        law = variable.distribution
        if isinstance(law, Candidates) and law.values.axes == (law.axis,):
            found = _off_the_list(fit, variable, law)
        elif isinstance(support := law.support(), Interval) and not law.event_axes():
            found = _on_a_bound(fit, variable, support)
        else:
            continue
        if first := next(found, None):
            findings.append(first)
    return findings


def _off_the_list(fit: Fitted, variable: Variable, law: Candidates) -> Iterator[Finding]:
    at = At(fit.joint.data, fit.joint.sizes, (*variable.node.axes, law.axis))
    listed = at(law.values).reshape(-1, law.axis.size)[0]
    weights = at(law.weights).reshape(-1, law.axis.size)
    values = fit.values(variable).reshape(len(fit.weights), -1)
    allowed = np.where(weights > 0, listed, np.nan)
    at_an_end = fit.mean((values == np.nanmin(allowed, 1)) | (values == np.nanmax(allowed, 1)))
    for element in np.argsort(-at_an_end, kind="stable")[:_MOST_ELEMENTS]:
        unweighted = _thinned(listed[weights[element] == 0])
        beyond = np.empty(0)
        if at_an_end[element] > 0.2 and not variable.levels:
            gap = (np.ptp(listed) or abs(listed[0]) or 1) / len(listed) / 16
            beyond = np.concatenate([listed.min() - gap * _STEPS, listed.max() + gap * _STEPS])
        if not len(unweighted) + len(beyond):
            continue
        likeliest = values[fit.weights.argmax(), element]
        inside = np.append(_thinned(np.sort(listed[weights[element] > 0])), likeliest)
        for outside, limit, fault, mend in (
            (unweighted, UNWEIGHTED_RATIO, "has no prior weight", "Give it some weight."),
            (
                beyond,
                BEYOND_RATIO,
                "is beyond the list",
                "Add candidates, or use a continuous prior.",
            ),
        ):
            best, ratio = _best(fit, variable, element, inside, outside)
            if ratio > limit * len(weights):
                shown = quoted(variable.levels[int(best) - 1]) if variable.levels else figure(best)
                message = (
                    f"{element_name(fit.joint, variable, element)} = {shown} fits the data "
                    f"{_times(ratio)} better than any candidate that the prior allows, "
                    f"but {fault}. {mend}"
                )
                yield Finding("ruled_out", message, ratio, variable.span.line)


def _on_a_bound(fit: Fitted, variable: Variable, support: Interval) -> Iterator[Finding]:
    values = fit.values(variable).reshape(len(fit.weights), -1)
    for outward, expr in ((-1, support.lower), (1, support.upper)):
        if expr is None:
            continue
        bounds = fit.by_element(expr, variable)
        if isinstance(variable.distribution, Density):
            bounds = _end_of_shape(fit, variable, bounds, outward)
        distances = outward * (bounds - values)
        reach = fit.mean(distances)
        near = np.flatnonzero(fit.sd(distances) >= _VARIATION * reach)
        for element in near[np.argsort(reach[near], kind="stable")][:_MOST_ELEMENTS]:
            bound = float(bounds[element])
            if _is_natural(fit, variable, np.nextafter(bound, outward * np.inf)):
                continue
            room = np.median(abs(fit.prior_of_element(variable, element) - bound))
            if reach[element] > _PILED * room:
                continue
            steps = outward * (reach[element] or room / 100) * _STEPS
            inside = bound - np.append(steps[abs(steps) < room], steps[0] / 100)
            best, ratio = _best(fit, variable, element, inside, bound + steps)
            if ratio > BEYOND_RATIO * len(bounds):
                message = (
                    f"{element_name(fit.joint, variable, element)} piles up at {figure(bound, 6)}, "
                    f"a bound that its prior sets: {figure(best)} would fit the data "
                    f"{_times(ratio)} better. Move the bound, or use a prior without one."
                )
                yield Finding("ruled_out", message, ratio, variable.span.line)


def _is_natural(fit: Fitted, variable: Variable, beyond: float) -> bool:
    """Whether the unknown is itself an argument that cannot take this value."""
    return any(
        argument is variable.node and not law.parameters[name].holds(np.array([beyond])).all()
        for each in fit.joint.variables
        for law in each.distribution.walk()
        for name, argument in law.arguments().items()
    )


def _end_of_shape(fit: Fitted, variable: Variable, bounds: Array, outward: int) -> Array:
    """A shape may be 0 near its stated bound, and then its real bound is further in."""
    at = At(fit.joint.data, fit.joint.sizes)
    end = variable.distribution.quantile(at, 1 - 1e-12 if outward > 0 else 1e-12)
    is_stated = abs(end - bounds) < 1e-3 * np.ptp(fit.prior_of_element(variable, 0))
    return np.where(is_stated, bounds, end)


def _best(
    fit: Fitted, variable: Variable, element: int, inside: Array, outside: Array
) -> tuple[float, float]:
    """The value in `outside` that fits best, and its likelihood over the best in `inside`."""
    if not len(outside):
        return math.nan, 0.0
    logs = _log_likelihoods(fit, variable, element, np.concatenate([inside, outside]))
    within, beyond = np.split(logs, [len(inside)])
    # Of values that fit almost alike, the nearest says most.
    best = outside[np.argmax(beyond >= beyond.max() - 0.01)]
    return float(best), float(np.exp(np.minimum(beyond.max() - within.max(initial=0), 700)))


def _log_likelihoods(fit: Fitted, variable: Variable, element: int, probes: Array) -> Array:
    """The likelihood of each probe, over its average in the posterior.

    The other unknowns are averaged over a few draws. Those that move with this one, as an
    intercept does with a slope, are carried along their regression lines.
    """
    joint, node = fit.joint, variable.node
    own = fit.values(variable).reshape(len(fit.weights), -1)[:, element]
    slopes = {
        each.node: _slopes(fit, each, own) for each in joint.unknowns if not is_discrete(each)
    }
    slopes = {each: slope for each, slope in slopes.items() if slope.any() and each is not node}
    terms = [v for v in (*joint.unknowns, *joint.observed) if v is not variable]
    terms = [v for v in terms if {node, *slopes} & set(fit.unknowns_in([v.log_density()]))]
    density = log_density_of(terms)
    count = _DRAWS if elements([each.node for each in joint.unknowns], joint) > 1 else 1
    draws = fit.draws(count, fit.rng("ruled out"), [density, node])
    target = Target(density, list(draws), joint.data, joint.sizes)
    gains = np.empty((count, len(probes)))
    step = max(HELD_VALUES // elements(draws, joint), 1)
    for i, start in enumerate(target(draws, count)):
        for first in range(0, len(probes), step):
            some = probes[first : first + step]
            moved = {n: np.repeat(x[i : i + 1], len(some), 0) for n, x in draws.items()}
            column = moved[node].reshape(len(some), -1)[:, element]
            for each, slope in slopes.items():
                moved[each] += np.multiply.outer(some - column, slope)
            column[:] = some
            gains[i, first : first + step] = target(moved, len(some)) - start
    return np.asarray(np.logaddexp.reduce(gains, 0) - math.log(count))


def _slopes(fit: Fitted, variable: Variable, on: Array) -> Array:
    """A variable's regression on some values, or 0 where they hardly go together."""
    values = fit.values(variable) - fit.mean(fit.values(variable))
    on = on - on[0]  # Exactly 0 if it never varies.
    slopes = np.tensordot(fit.weights * on, values, 1) / np.square(fit.sd(on))
    return np.where(abs(slopes) * fit.sd(on) > _CORRELATED * fit.sd(values), slopes, 0)


def _thinned(values: Array) -> Array:
    count = min(len(values), _MOST_CANDIDATES)
    return values.take(np.linspace(0, len(values) - 1, count).round().astype(int))


def _times(ratio: float) -> str:
    return f"{figure(ratio, 2)} times" if ratio < 1e6 else "over a million times"
