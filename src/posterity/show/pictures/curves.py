"""An outcome against one predictor, averaged over the others as they occur in the data."""

import math
from typing import Literal, NamedTuple

import numpy as np

from ...data import Column, Dataset, read
from ...distributions import Bernoulli, BetaBinomial, Binomial, Categorical, Censored, OrderedLogit
from ...engines import Posterior
from ...engines.question import candidates
from ...errors import ModelError
from ...graph import Array, Expr, Values, evaluate, spread
from ...joint import Joint, for_prediction, is_discrete
from ...simulate import by_draws
from ..digits import number
from ..estimates import tails
from .predictors import Predictor, chosen, predictors
from .reading import Outcome, evenly, outcomes, some_draws
from .smoothing import smoothed

_MAX_POINTS = 5_000
_BACKGROUND = 80  # Rows whose other predictors are averaged over.
_CELLS = 3_000_000
_BINS = 12
_MOST_ROWS_IN_TURN = 400
_FEWEST_AVERAGED = 5


class Fitted(NamedTuple):
    """One line with its bands, each shaped (2, position), and the rows that it is about."""

    label: str
    x: Array
    centre: Array
    expected: Array | None
    new: Array | None
    points: tuple[Array, Array] | None = None
    averages: tuple[Array, Array] | None = None  # Of neighbouring rows.
    censored: tuple[Array, Array] | None = None  # Where each such row was cut off.


class Curve(NamedTuple):
    """If there are `labels`, x counts them from 0; if `levels`, y counts those from 1."""

    x_name: str
    name: str
    by_name: str
    labels: tuple[str, ...]
    levels: tuple[str, ...]
    lines: list[Fitted]
    mass: float
    is_averaged: bool
    rows: int
    shown_rows: int


def curve(
    belief: Posterior,
    outcome: Outcome,
    x: str | None,
    by: str | None,
    mass: float,
    *,
    hides_rows: bool = False,
) -> Curve:
    """By default against the predictor that the outcome follows most closely.

    With `hides_rows`, the data appear only as averages of five rows or more.
    """
    joint, law = belief.joint, outcome.variable.distribution
    if isinstance(law, Categorical):
        message = f"`{outcome.name}` is a category, so it has no curve"
        raise ModelError(None, message, "Draw the kind `predictive`.")
    seen = np.flatnonzero(outcome.seen(joint))
    y = _heights(outcome, joint)
    known = predictors(outcome, joint)
    along, groups = chosen(known, x, by, outcome, None if y is None else (seen, y[seen]))
    if along.column is None and hides_rows:
        raise ModelError(None, f"the curve of `{outcome.name}` would retrace its rows")
    total = len(seen)
    seen = seen if along.column else seen[-_MOST_ROWS_IN_TURN:]
    rng = np.random.default_rng([belief.seed, 8])
    shown = np.zeros(len(along.values), bool)
    shown[rng.permutation(seen)[:_MAX_POINTS]] = True
    is_averaged = along.column is not None and len(known) > 1 + (groups is not None)
    order = _by_expectation(belief, outcome, seen) if is_averaged else seen
    lines = []
    for code, label in enumerate(groups.labels if groups else [""]):
        rows = order[groups.values[order] == code] if groups else order
        rows = rows[~np.isnan(along.values[rows])]
        if not len(rows):
            continue
        grid, samples = _simulated(belief, outcome, along, rows, is_averaged, rng)
        line = Fitted(label, grid, *_bands(outcome, *samples, mass))
        if line.new is not None and along.column and not along.labels:
            # Each position has its own simulated noise, which would fray the band's edges.
            gaps = [smoothed(end - line.centre, len(grid) / 60) for end in line.new]
            line = line._replace(new=line.centre + np.array(gaps))
        if y is not None:
            line = _with_rows(line, outcome, joint, along, y, rows, shown, hides_rows)
        lines.append(line)
    is_binary = isinstance(law, Bernoulli)
    return Curve(
        along.name,
        f"{outcome.name}, as a share" if _is_share(outcome) or is_binary else outcome.name,
        groups.name if groups else "",
        along.labels,
        _levels(outcome, joint),
        lines,
        mass,
        is_averaged,
        total,
        int(shown.sum()),
    )


def _with_rows(
    line: Fitted,
    outcome: Outcome,
    joint: Joint,
    along: Predictor,
    y: Array,
    rows: Array,
    shown: Array,
    hides_rows: bool,
) -> Fitted:
    x, is_cut = along.values, np.isnan(y)
    # The average of only the uncensored rows would mislead.
    if hides_rows and not is_cut[rows].any():
        return line._replace(
            averages=_averages(x[rows], y[rows], _FEWEST_AVERAGED, bool(along.labels))
        )
    if hides_rows:
        return line
    whole, cut = (rows[(shown & kind)[rows]] for kind in (~is_cut, is_cut))
    line = line._replace(points=(x[whole], y[whole]))
    if isinstance(outcome.variable.distribution, Bernoulli):
        return line._replace(averages=_averages(x[rows], y[rows], 1, bool(along.labels)))
    if isinstance(outcome.variable.distribution, Censored) and len(cut):
        return line._replace(censored=(x[cut], outcome.on_rows(outcome.variable.node, joint)[cut]))
    return line


def _levels(outcome: Outcome, joint: Joint) -> tuple[str, ...]:
    variable = outcome.variable
    values = (
        candidates(variable, joint) if isinstance(variable.distribution, OrderedLogit) else None
    )
    return () if values is None else variable.levels or tuple(map(number, values.tolist()))


def _is_share(outcome: Outcome) -> bool:
    return isinstance(outcome.variable.distribution, Binomial | BetaBinomial)


def _heights(outcome: Outcome, joint: Joint) -> Array | None:
    """Each row's observed value, with NaN where it is censored."""
    variable, law = outcome.variable, outcome.variable.distribution
    if variable not in joint.observed:
        return None
    values = outcome.on_rows(variable.node, joint)
    if isinstance(law, Binomial | BetaBinomial) and law.n in joint.data:
        return outcome.on_rows(variable.node / law.n, joint)
    if isinstance(law, Censored):
        return np.where(outcome.on_rows(law.has_density_at(variable.node), joint), values, np.nan)
    return None if _is_share(outcome) else values


def _on_rows(expr: Expr, values: Values, outcome: Outcome, joint: Joint, count: int) -> Array:
    found = evaluate(expr, values, joint.sizes)
    found = spread(found, expr.axes, outcome.variable.plate, joint.sizes)
    return np.broadcast_to(found, (count, found.shape[-1]))


def _by_expectation(belief: Posterior, outcome: Outcome, rows: Array) -> Array:
    """The rows from the least expected to the most, so that an even selection is typical."""
    known, count = some_draws(belief, 4)
    mean = outcome.expected()
    expr = outcome.part(outcome.variable.node) if mean is None else mean
    rng = np.random.default_rng([belief.seed, 9])
    pieces = by_draws(belief.joint, known, count, rng, needed=[expr])
    found = [_on_rows(expr, x, outcome, belief.joint, s.stop - s.start) for s, x in pieces]
    return np.asarray(rows[np.argsort(np.median(np.vstack(found), axis=0)[rows], kind="stable")])


def _simulated(
    belief: Posterior,
    outcome: Outcome,
    along: Predictor,
    rows: Array,
    is_averaged: bool,
    rng: np.random.Generator,
) -> tuple[Array, tuple[Array | None, Array]]:
    """Positions, and there the expected and the new values, shaped (draw, background, position)."""
    joint = belief.joint
    picked: Array | slice = slice(None)
    if along.column is None:  # Each row as it was fitted.
        background, picked = rows[:1], rows
        grid = along.values[picked]
    else:
        count = min(len(rows), _BACKGROUND if is_averaged else 1)
        background = rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]
        grid, column = _grid(along, rows, len(background), 60 if is_averaged else 200)
        others = joint.dataset.take(background.repeat(len(grid)), along.column.table)
        columns = [column if each.name == column.name else each for each in others.values()]
        joint = for_prediction(joint, Dataset(columns, joint.dataset.source))
        (outcome,) = outcomes(joint, [outcome.name])
    width = len(outcome.seen(joint))
    known, count = some_draws(belief, int(np.clip(_CELLS // width, 100, 4_000)))
    mean, node = outcome.expected(), outcome.part(outcome.variable.node)
    exprs = [node] if mean is None else [node, mean]
    pieces = by_draws(joint, known, count, rng, redraw=[outcome.variable], needed=exprs)
    found = [
        [
            _on_rows(expr, values, outcome, joint, part.stop - part.start)[:, picked]
            for expr in exprs
        ]
        for part, values in pieces
    ]
    both: Array = np.concatenate(found, axis=1).reshape(len(exprs), count, -1, len(grid))
    return grid, (None if mean is None else both[1], both[0])


def _grid(along: Predictor, rows: Array, repeats: int, most: int) -> tuple[Array, Column]:
    """Positions along the predictor, and a column that runs through them `repeats` times."""
    column = along.column
    assert column is not None
    distinct, first = np.unique(along.values[rows], return_index=True)
    whole = (distinct == distinct.round()).all() if distinct.dtype.kind == "f" else True
    if along.is_index or along.labels or (whole and len(distinct) >= most):
        kept = evenly(len(distinct), 2 * most)
        return distinct[kept], column.take(np.tile(rows[first[kept]], repeats))
    grid = np.linspace(distinct[0], distinct[-1], most)
    grid = np.unique(grid.round() if whole else grid)  # A count may have to stay one.
    cells = read({column.name: np.tile(grid, repeats)})[column.name]
    return grid, Column(column.name, cells.batches, column.table)


def _bands(
    outcome: Outcome, expected: Array | None, new: Array, mass: float
) -> tuple[Array, Array | None, Array | None]:
    low, high = tails(mass)
    method: Literal["nearest", "linear"] = "nearest" if is_discrete(outcome.variable) else "linear"
    with np.errstate(invalid="ignore", over="ignore"):
        ends = np.quantile(new.reshape(-1, new.shape[-1]), [low, 0.5, high], 0, method=method)
        if expected is None or not np.isfinite(expected).any():
            return ends[1], None, ends[::2]
        means = np.quantile(expected.mean(axis=1), [low, 0.5, high], axis=0)
    law = outcome.variable.distribution
    is_chance = _is_share(outcome) or isinstance(law, Bernoulli)
    return means[1], means[::2], None if is_chance or isinstance(law, OrderedLogit) else ends[::2]


def _averages(x: Array, y: Array, fewest: int, is_label: bool) -> tuple[Array, Array] | None:
    """The means of x and y among neighbours, wherever there are at least `fewest`."""
    position = x.astype(float)
    distinct, places = np.unique(position, return_inverse=True)
    if len(distinct) > _BINS and not is_label:
        bins = max(min(len(x) // _FEWEST_AVERAGED, round(2 * math.cbrt(len(x))), 2 * _BINS), 1)
        cuts = np.unique(np.quantile(position, np.arange(1, bins) / bins))
        places = np.unique(cuts.searchsorted(position), return_inverse=True)[1]
    counts = np.bincount(places)
    centres, means = ((np.bincount(places, z) / counts)[counts >= fewest] for z in (position, y))
    return (centres.astype(x.dtype), means) if len(means) else None
