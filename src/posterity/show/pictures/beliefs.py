"""One quantity before and after the data, with the likelihood that took it there."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...engines import Marginal, Posterior
from ...engines.drawn import Drawn
from ...engines.question import Question, constant
from ...errors import ModelError, UnreliableFit
from ...graph import Array, Expr, evaluate, inputs, placeholder
from ...rewrite import shrink
from ..digits import estimate, number, percent
from ..estimates import Asked, tails
from ..summary import chance_sentence
from .reading import bounds, summed_log_likelihood, unknown_at, whole_of
from .smoothing import BINS, Line, density, extent

_WIDEST_VIEW = 7  # Times the posterior's own range.
_FAINT = 5.0  # Below the greatest log likelihood.
_CELLS = 2_000_000
_MAX_VALUES = 2_000

Function = Callable[[Array], Array]


class Shade(NamedTuple):
    """A range of values, and what to say of it."""

    low: float
    high: float
    label: str


class Curves(NamedTuple):
    """A continuous quantity. `main` is what is now believed, and `word` says what that is."""

    name: str
    word: str
    view: tuple[float, float]
    main: Line
    prior: Line | None
    likelihood: Line | None
    shade: Shade | None


class Bars(NamedTuple):
    """A discrete quantity. `labels` is empty where the values speak for themselves."""

    name: str
    word: str
    values: Array
    labels: tuple[str, ...]
    main: Array
    prior: Array | None
    likelihood: Array | None  # Scaled to add up to 1.
    shade: Shade | None


def belief_picture(
    asked: Asked, posterior: Posterior, prior: Posterior | None, shade: Shade | None
) -> Curves | Bars:
    """A single quantity. `prior` is given if it is to be drawn too."""
    word = "prior" if posterior.is_prior else "posterior"
    before = _before(asked, prior)
    log_likelihood = _log_likelihood(asked.expr, posterior) if prior else None
    weighted = asked.marginal.weights() or _on_grid(asked, posterior)
    if weighted and len(weighted[0]) <= _MAX_VALUES:
        return _bars(asked, word, weighted, before, log_likelihood, shade)
    low, high = own = extent(asked.marginal)
    if not math.isfinite(high - low):
        raise ModelError(None, f"`{asked.name}` cannot be drawn: its values are not all finite")
    if high - low <= BINS * math.ulp(high):
        return Bars(asked.name, word, np.array([low]), (), np.ones(1), None, None, None)
    view = _view(own, bounds(asked.expr, asked.joint), before, log_likelihood)
    main = density(asked.marginal, *own)
    if before is None:
        return Curves(asked.name, word, view, main, None, None, shade)
    x = np.linspace(*view, 2 * BINS + 1)[1::2]
    stated = _prior_density(asked)
    likelihood = None
    if log_likelihood:
        likelihood = _of_unit_area(Line(x, _relative(log_likelihood(x))))
    elif stated:
        # With other unknowns, this is the likelihood averaged over them: posterior over prior.
        trusted = extent(asked.marginal, 0.01) if isinstance(asked.marginal, Drawn) else own
        likelihood = _of_unit_area(density(asked.marginal, *trusted, stated))
    earlier = Line(x, stated(x)) if stated else _drawn_prior(before, x)
    return Curves(asked.name, word, view, main, earlier, likelihood, shade)


def interval(asked: Asked, mass: float) -> Shade:
    """The central interval, to be shaded."""
    low, high = asked.marginal.quantile(tails(mass)).tolist()
    ends = " to ".join(rounded(end, high - low) for end in (low, high))
    return Shade(low, high, f"{percent(mass)} interval: {ends}")


def threshold(condition: Asked, low: float, high: float) -> Shade:
    """The values for which a condition holds, with its probability."""
    return Shade(low, high, chance_sentence(condition))


def chances_near(marginal: Marginal, values: Array) -> Array:
    """The chance of each of these rising values; if continuous, of being nearest to it."""
    if marginal.weights():
        return np.asarray(marginal.cdf(values) - marginal.cdf(np.nextafter(values, -np.inf)))
    return np.diff(marginal.cdf((values[1:] + values[:-1]) / 2), prepend=0, append=1)


def rounded(value: float, width: float) -> str:
    """A value with just the digits that tell apart the ends of an interval this wide."""
    if not (0 < width < math.inf and math.isfinite(value)) or value.is_integer():
        return number(value)
    return estimate(value, width / 25)


def _before(asked: Asked, prior: Posterior | None) -> Marginal | None:
    if prior is None:
        return None
    try:
        marginal = prior.marginal(asked.expr, asked.joint)
        return marginal if np.isfinite(marginal.quantile([0.25, 0.75])).all() else None
    except UnreliableFit:  # A prior may be too wild to simulate, and yet give a sound posterior.
        return None


def _bars(
    asked: Asked,
    word: str,
    weighted: tuple[Array, Array],
    before: Marginal | None,
    log_likelihood: Function | None,
    shade: Shade | None,
) -> Bars:
    values, places = np.unique(weighted[0], return_inverse=True)
    chances = np.bincount(places, weighted[1])
    prior = likelihood = None
    if before:
        stated = None if asked.marginal.weights() else _prior_density(asked)
        prior = np.nan_to_num(stated(values), posinf=0) if stated else chances_near(before, values)
        prior = prior / prior.sum() if stated else prior
        if log_likelihood:
            likelihood = _relative(log_likelihood(values))
        elif unknown_at(asked.expr, asked.joint) and prior.all():
            likelihood = chances / prior
    if likelihood is not None:
        likelihood = likelihood / likelihood.sum()
    labels = tuple(asked.labelled(values)) if asked.levels else ()
    if asked.is_condition:
        labels = tuple("true" if value else "false" for value in values)
    return Bars(asked.name, word, values, labels, chances, prior, likelihood, shade)


def _on_grid(asked: Asked, posterior: Posterior) -> tuple[Array, Array] | None:
    """An expression's value and weight at each point of the textbook's even grid."""
    points = posterior.points() if posterior.grid_points else None
    if points is None or Question(asked.expr, asked.joint, posterior.joint).simulated:
        return None
    found = evaluate(asked.expr, {**asked.joint.data, **points.values}, asked.joint.sizes)
    values, places = np.unique(found + np.zeros(len(points.weights)), return_inverse=True)
    is_finite = np.isfinite(values)
    return values[is_finite], np.bincount(places, points.weights)[is_finite]


def _prior_density(asked: Asked) -> Function | None:
    """The density of an unknown, or of an element of one, whose prior has only fixed arguments."""
    joint, variable = asked.joint, unknown_at(whole_of(asked.expr), asked.joint)
    if variable is None or variable.distribution.event_axes():
        return None
    if any(x.axes or constant(x, joint) is None for x in variable.distribution.expressions()):
        return None
    value = placeholder("#value")
    log_density = variable.distribution.log_density_anywhere(value)
    return lambda x: np.exp(evaluate(log_density, {**joint.data, value: x}, joint.sizes))


def _drawn_prior(before: Marginal, x: Array) -> Line | None:
    low, high = extent(before)
    if not BINS * math.ulp(high) < high - low < math.inf:
        return None
    return Line(x, np.interp(x, *density(before, low, high), left=np.nan, right=np.nan))


def _log_likelihood(expr: Expr, posterior: Posterior) -> Function | None:
    """The log likelihood as a function of the model's only unknown."""
    joint = posterior.joint
    if [each.node for each in joint.unknowns] != [expr]:
        return None
    root, data, sizes = shrink(summed_log_likelihood(joint), joint.data, joint.sizes)
    widest = max([1, *(np.size(data[node]) for node in inputs(root) if node in data)])

    def at(x: Array) -> Array:
        parts = np.array_split(x, min(math.ceil(len(x) * widest / _CELLS), len(x)))
        found = [evaluate(root, {**data, expr: p}, sizes) + np.zeros(len(p)) for p in parts]
        return np.nan_to_num(np.concatenate(found), nan=-np.inf, neginf=-np.inf)

    return at


def _relative(logs: Array) -> Array:
    return np.exp(logs - logs.max()) if np.isfinite(logs.max()) else np.ones(len(logs))


def _of_unit_area(line: Line) -> Line | None:
    area = line.y.sum() * (line.x[1] - line.x[0])
    return Line(line.x, line.y / area) if 0 < area < math.inf else None


def _view(
    own: tuple[float, float],
    limits: tuple[float, float],
    before: Marginal | None,
    log_likelihood: Function | None,
) -> tuple[float, float]:
    """The posterior's range, widened to take in the prior and the likelihood if they are near."""
    width = own[1] - own[0]
    low, high = own[0] - 0.15 * width, own[1] + 0.15 * width
    others = [extent(before, 0.005)] if before else []
    if log_likelihood:
        x = np.linspace(own[0] - _WIDEST_VIEW * width, own[1] + _WIDEST_VIEW * width, 100)
        x = x[(limits[0] < x) & (x < limits[1])]
        logs = log_likelihood(x)
        likely = x[logs >= logs.max() - _FAINT]
        others.insert(0, (likely[0], likely[-1]))
    for start, end in others:
        if max(high, end) - min(low, start) <= _WIDEST_VIEW * width:
            low, high = min(low, start), max(high, end)
    near = 0.1 * (high - low)  # A bound that is close by makes the natural edge.
    return (
        limits[0] if low - near < limits[0] else low,
        limits[1] if high + near > limits[1] else high,
    )
