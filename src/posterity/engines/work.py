"""The arithmetic of a fit, as it would be done by hand."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from ..graph import Array, Expr, evaluate, evaluate_all, pick, total, where
from ..joint import Joint
from . import conjugate
from .choice import prior
from .closed import Conjugate
from .enumeration import Enumerated
from .posterior import Posterior
from .target import Target, log_density_of

MAX_WORKED_UNKNOWNS = 12
_LARGEST_DENOMINATOR = 100
_MOST_WAYS = 10**15
_SMALLEST_LOG = math.log(1e-300)


class Worked(NamedTuple):
    """A row for each candidate, or for each range of an unknown's values.

    `product` is prior × likelihood, and `total` its sum. Where the likelihood is not known, or is
    too small for a float, it is None, and the scaled likelihood stands in for it.
    """

    candidates: dict[str, list[float] | list[str] | list[tuple[float, float]]]  # By unknown.
    prior: Array
    likelihood: Array | None
    scaled_likelihood: Array  # Divided by the largest.
    product: Array
    total: float
    posterior: Array
    ways: list[int] | None = None  # To draw the data in their order, from a bag of `bag` items.
    bag: int | None = None


class Arithmetic(NamedTuple):
    """A conjugate update. Each array is (parameter, element), and posterior = prior + added."""

    name: str
    labels: tuple[str, ...]  # Of the elements; none for a single unknown.
    family: str
    parameters: tuple[str, ...]
    prior: Array
    added: Array
    posterior: Array


def work(posterior: Posterior) -> list[Worked] | list[Arithmetic]:
    """One table of all the candidates; or else the sums, or a table of ranges, for each unknown."""
    joint, source = posterior.joint, posterior.source
    if posterior.is_prior:
        raise ModelError(None, "a prior has no work to show", "Fit the model to data first.")
    if isinstance(source, Enumerated):
        return [_by_candidates(source)]
    if isinstance(source, Conjugate):
        return [_arithmetic(each, joint) for each in source.updates]
    before = prior(joint, posterior.seed, 25_000)
    singles = [
        pair
        for name, expr in joint.reported.items()
        if math.prod(posterior.marginal(expr).shape) <= MAX_WORKED_UNKNOWNS
        for pair in zip(joint.element_names(name, expr), _elements(expr, joint), strict=True)
    ]
    if not singles:
        message = "every unknown of this model has too many elements to work through in a table"
        raise ModelError(None, message, "Compare the summaries of the prior and the posterior.")
    return [_by_ranges(*each, before, posterior) for each in singles[:MAX_WORKED_UNKNOWNS]]


def _elements(expr: Expr, joint: Joint) -> list[Expr]:
    if not expr.axes:
        return [expr]
    parts = (pick(expr, expr.axes[0], i) for i in range(len(joint.axis_labels(expr.axes[0]))))
    return [each for part in parts for each in _elements(part, joint)]


def _worked(
    candidates: dict[str, list[Any]], weights: Array, log_likelihood: Array, *, is_known: bool
) -> Worked:
    top = log_likelihood.max()
    scaled = np.exp(log_likelihood - top)
    best = log_likelihood[weights > 0].max()
    is_shown = is_known and best > _SMALLEST_LOG and top < -_SMALLEST_LOG
    if not is_shown and best < top + _SMALLEST_LOG:  # Only a candidate with no weight fits at all.
        scaled = np.exp(np.minimum(log_likelihood - best, -_SMALLEST_LOG))
    likelihood = np.exp(log_likelihood) if is_shown else None
    product = weights * (scaled if likelihood is None else likelihood)
    whole = float(product.sum())
    return Worked(candidates, weights, likelihood, scaled, product, whole, product / whole)


def _by_candidates(solved: Enumerated) -> Worked:
    joint, states = solved.joint, solved.states
    log_prior, log_likelihood = (
        Target(log_density_of(part), list(states.values), joint.data, joint.sizes)(
            states.values, states.count
        )
        for part in (joint.unknowns, joint.observed)
    )
    weights = np.exp(log_prior - log_prior.max())
    levels = {each.node: each.levels for each in joint.unknowns}
    candidates = {}
    for name, expr in joint.reported.items():
        values = evaluate(expr, {**joint.data, **states.values}, joint.sizes)
        columns = values.reshape(states.count, -1).T.tolist()
        for element, column in zip(joint.element_names(name, expr), columns, strict=True):
            words = levels.get(expr)
            candidates[element] = [words[int(k) - 1] for k in column] if words else column
    found = _worked(candidates, weights / weights.sum(), log_likelihood, is_known=True)
    ways, bag = _ways(solved)
    return found._replace(ways=ways, bag=bag)


def _ways(solved: Enumerated) -> tuple[list[int] | None, int | None]:
    """If each candidate is so many items in a small bag: the ways to draw the data from it."""
    joint, nothing = solved.joint, (None, None)
    if len(joint.unknowns) != 1 or (node := joint.unknowns[0].node).axes:
        return nothing
    hits = misses = 0
    for outcome in joint.observed:
        is_read = conjugate.sites(outcome.distribution.expressions(), node)
        found = conjugate.pairing(outcome, node, joint) if is_read else None
        if not found or found.family is not conjugate.BETA:
            return nothing
        sums = [total(where(outcome.seen, each, 0), *outcome.plate) for each in found.statistics]
        more_hits, more_misses = map(int, evaluate_all(sums, joint.data, joint.sizes))
        hits, misses = hits + more_hits, misses + more_misses
    values = solved.states.values[node][: _LARGEST_DENOMINATOR + 2].tolist()
    shares = [Fraction(each).limit_denominator(_LARGEST_DENOMINATOR) for each in values]
    bag = math.lcm(*(each.denominator for each in shares))
    is_simple = all(abs(a - b) < 1e-12 and 0 <= a <= 1 for a, b in zip(shares, values, strict=True))
    if not is_simple or bag > _LARGEST_DENOMINATOR:
        return nothing
    if (hits + misses) * math.log(bag) > math.log(_MOST_WAYS):
        return nothing
    return [int(p * bag) ** hits * int(bag - p * bag) ** misses for p in shares], bag


def _arithmetic(update: conjugate.Update, joint: Joint) -> Arithmetic:
    variable, family = update.variable, update.family
    before, added = (np.reshape(x, (len(x), -1)) for x in (update.prior, update.added))
    labels = joint.element_labels(variable.node)
    return Arithmetic(
        variable.name, labels, family.name, family.parameters, before, added, before + added
    )


def _by_ranges(name: str, expr: Expr, before: Posterior, after: Posterior) -> Worked:
    """A range's likelihood, averaged under the prior, is posterior / prior × evidence."""
    old, new = before.marginal(expr), after.marginal(expr)
    listed = new.weights()
    if listed is not None:
        rows, edges = listed[0].tolist(), listed[0]
        weights, chances = (x.cdf(edges) - x.cdf(np.nextafter(edges, -np.inf)) for x in (old, new))
    else:
        edges = _round_edges(*new.quantile([0.002, 0.998]).tolist())
        rows = list(zip([-math.inf, *edges.tolist()], [*edges.tolist(), math.inf], strict=True))
        weights, chances = (np.diff(x.cdf(edges), prepend=0, append=1).clip(0) for x in (old, new))
    if (chances[weights == 0] > 1e-6).any():
        message = f"the posterior of `{name}` lies too far out in its prior to be tabulated"
        raise ModelError(None, message, "Compare the summaries of the prior and the posterior.")
    kept = (weights > 1e-12) | (chances > 1e-6)
    with np.errstate(divide="ignore"):
        logs = np.log(chances[kept] / weights[kept]) + (after.log_evidence or 0)
    candidates = {name: [row for row, is_kept in zip(rows, kept, strict=True) if is_kept]}
    return _worked(candidates, weights[kept], logs, is_known=after.log_evidence is not None)


def _round_edges(low: float, high: float) -> Array:
    """About ten steps of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10((high - low) / 12))
    step = next(power * k for k in (1, 2, 5, 10) if (high - low) / (power * k) <= 12)
    edges = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    return np.array([float(f"{edge:.15g}") for edge in edges])
