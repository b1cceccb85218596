"""Data sets simulated from a belief, beside the one that was observed."""

import math
from typing import NamedTuple

import numpy as np

from ...distributions import Bernoulli, Censored, Transformed
from ...engines import Posterior
from ...errors import UnreliableFit
from ...graph import Array, evaluate, lift, spread
from ...joint import Joint, is_discrete
from ...simulate import by_draws
from ..estimates import tails
from .predictors import grouping, predictors
from .reading import Outcome, size, some_draws

_CELLS = 2_000_000  # Rows × simulated data sets.
_FEWEST_SETS, _MOST_SETS = 20, 4_000
_MOST_BARS = 45
_SURVIVAL_STEPS = 200
_SKEW = 8  # A positive outcome that reaches this many times its median gets a log scale.


class Replicates(NamedTuple):
    """The share of rows between each pair of `edges`: simulated, and observed."""

    name: str
    word: str
    edges: Array
    labels: tuple[str, ...]
    is_discrete: bool
    mean: Array
    band: Array  # (2, bin): where the share lies in `mass` of the simulated data sets.
    observed: Array | None
    mass: float
    rows: int
    beyond: float  # The share of simulated values that lie outside the edges.
    is_log: bool
    group: str = ""  # Of rows, if these are not all of them.


class Survival(NamedTuple):
    """For a censored outcome, the share of rows whose true value is above each of `x`."""

    name: str
    word: str
    x: Array
    mean: Array
    band: Array
    observed: Array
    mass: float
    group: str = ""


def predictive(
    belief: Posterior, outcome: Outcome, mass: float, by: str | None = None
) -> list[Replicates | Survival]:
    """An outcome on the rows that the model was given, simulated many times over.

    There is one picture, or one for each label of the predictor `by`, all on one scale.
    """
    joint, variable = belief.joint, outcome.variable
    word = "prior" if belief.is_prior else "posterior"
    groups = _groups(outcome, joint, by)
    simulated, observed = _simulated(belief, outcome), outcome.observed(joint)
    finite = simulated[np.isfinite(simulated)]
    if not finite.size:
        message = f"`{outcome.name}` cannot be drawn: the {word} gives it no finite values"
        raise UnreliableFit(variable.span, message, "Narrow the priors that feed it.")
    if observed is not None and (ends := _censored(outcome, joint, observed)):
        known = np.extract(np.isfinite(ends), ends)
        x = np.linspace(known.min(), np.quantile(known, 0.998), _SURVIVAL_STEPS)
        return [
            Survival(
                outcome.name,
                word,
                x,
                *_averaged(1 - _shares(simulated[:, rows], np.append(-np.inf, x)).cumsum(1), mass),
                _share_above(x, ends[0][rows], ends[1][rows]),
                mass,
                group,
            )
            for group, rows in groups.items()
        ]

    is_whole = is_discrete(variable) and bool((finite == finite.round()).all())
    labels = variable.levels or ("no", "yes") * isinstance(variable.distribution, Bernoulli)
    if labels:
        edges, is_log = np.arange(len(labels) + 1) + (0.5 if variable.levels else -0.5), False
    else:
        tail = 0.04 if belief.is_prior else 0.002
        edges, is_log = _edges(finite, observed, simulated.shape[1], tail, is_whole)
    found: list[Replicates | Survival] = []
    for group, rows in groups.items():
        mean, band = _averaged(_shares(simulated[:, rows], edges), mass)
        if size(variable.node, joint) == 1:  # An exact engine may know these chances exactly.
            mean = np.diff(belief.marginal(variable.node).cdf(edges).ravel())
        found.append(
            Replicates(
                outcome.name,
                word,
                edges,
                labels,
                is_whole and edges[1] - edges[0] == 1,
                mean,
                band,
                None if observed is None else _shares(observed[None, rows], edges)[0],
                mass,
                int(rows.sum()),
                1 - float(mean.sum()),
                is_log,
                group,
            )
        )
    return found


def _groups(outcome: Outcome, joint: Joint, by: str | None) -> dict[str, Array]:
    """For each panel's title, which of the rows that count belong to it."""
    seen = outcome.seen(joint)
    if by is None:
        return {"": seen[seen]}
    groups = grouping(predictors(outcome, joint), by, outcome)
    found = {f"{by}: {x}": groups.values[seen] == code for code, x in enumerate(groups.labels)}
    return {title: rows for title, rows in found.items() if rows.any()}


def _averaged(sets: Array, mass: float) -> tuple[Array, Array]:
    return sets.mean(0), np.quantile(sets, tails(mass), axis=0)


def _simulated(belief: Posterior, outcome: Outcome) -> Array:
    """Shaped (data set, row), for the rows that count."""
    joint, variable = belief.joint, outcome.variable
    sets = np.clip(_CELLS // size(variable.node, joint), _FEWEST_SETS, _MOST_SETS)
    known, count = some_draws(belief, int(sets))
    expr, seen = outcome.part(variable.node), outcome.seen(joint)
    rng = np.random.default_rng([belief.seed, 7])
    parts = []
    for draws, values in by_draws(joint, known, count, rng, redraw=[variable], needed=[expr]):
        found = spread(evaluate(expr, values, joint.sizes), expr.axes, variable.plate, joint.sizes)
        parts.append(found.reshape(draws.stop - draws.start, -1)[:, seen])
    return np.concatenate(parts)


def _edges(
    simulated: Array, observed: Array | None, rows: int, tail: float, is_whole: bool
) -> tuple[Array, bool]:
    """Bins for the data and all but the tails of the simulations; and whether they widen."""
    low, middle, high = np.quantile(simulated, [tail, 0.5, 1 - tail], method="nearest").tolist()
    if observed is not None:
        low, high = min(low, observed.min()), max(high, observed.max())
    if is_whole:  # Each bar takes as many whole numbers.
        if np.ptp(simulated) < _MOST_BARS:
            low, high = min(low, simulated.min()), max(high, simulated.max())
        step = math.ceil((high - low + 1) / _MOST_BARS)
        return low - 0.5 + step * np.arange(math.ceil((high - low + 1) / step) + 1.0), False
    bins = _MOST_BARS if rows == 1 else int(np.clip(2 * math.sqrt(rows), 12, _MOST_BARS))
    if low > 0 and high > _SKEW * middle:
        return np.geomspace(low * (1 - 1e-6), high * (1 + 1e-6), bins + 1), True
    margin = 1e-6 * (high - low) or 0.5
    return np.linspace(low - margin, high + margin, bins + 1), False


def _shares(sets: Array, edges: Array) -> Array:
    """Each data set's share of rows in each bin."""
    width = len(edges) + 1
    places = edges.searchsorted(sets) + width * np.arange(len(sets))[:, None]
    counts = np.bincount(places.ravel(), minlength=width * len(sets)).reshape(-1, width)
    return np.asarray(counts[:, 1:-1] / sets.shape[1])


def _censored(outcome: Outcome, joint: Joint, observed: Array) -> tuple[Array, Array] | None:
    """The least and the greatest that each row's true value can be, if any is censored."""
    law = outcome.variable.distribution
    limits = next((each for each in law.walk() if isinstance(each, Censored)), None)
    if limits is None:
        return None
    until = limits.until
    if until is not None and isinstance(law, Transformed):
        until = law.backward(until)
    right, left, end = (
        outcome.on_rows(lift(absent) if expr is None else expr, joint)[outcome.seen(joint)]
        for expr, absent in [(limits.is_right, 0), (limits.is_left, 0), (until, -math.inf)]
    )
    least = np.where(left > 0, -np.inf, observed)
    most = np.where(right > 0, np.inf, np.maximum(observed, end))
    return (least, most) if (least < most).any() else None


def _share_above(x: Array, least: Array, most: Array) -> Array:
    """Turnbull's estimate, which for right censoring is Kaplan and Meier's."""
    # Bin k holds the values up to x[k], and one more bin holds those beyond them all.
    last = x.searchsorted(most)
    first = np.where(least < most, np.minimum(x.searchsorted(least) + 1, last), last)
    first = np.where(np.isfinite(least), first, 0)
    spans, counts = np.unique([first, last], axis=1, return_counts=True)
    bins = np.arange(len(x) + 1)
    covers = ((spans[0, :, None] <= bins) & (bins <= spans[1, :, None])).astype(float)
    chances = np.full(len(bins), 1 / len(bins))
    for _ in range(500):
        chances *= (counts / (covers @ chances)) @ covers / len(least)
    return np.asarray(1 - chances.cumsum()[:-1])
