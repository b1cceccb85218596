"""Unknowns that the data determine only in combination.

Each such unknown is pinned down once the others are given, and yet together they range as widely
as their priors do. Correlation alone, as between an intercept and a slope, is no finding.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..distributions import Increasing, Interval
from ..engines.question import elements
from ..findings import Finding
from ..graph import Array
from ..joint import Variable
from .fitted import Fitted
from .wording import element_name, figure

INFLATION = 8.0  # An unknown's variance, over its variance given the others.
WIDTH = 0.5  # The share of the prior variance that is left along a free direction.
_MOST_COLUMNS = 300
_MOST_NAMED = 6
# On these scales sums, products and sums of squares are straight lines.
_SCALES: tuple[Callable[[Array], Array], ...] = (lambda x: x, lambda x: np.log(abs(x)), np.square)


class _Column(NamedTuple):
    variable: Variable
    element: int | None  # None for the average of a long vector.


def not_identified(fit: Fitted) -> list[Finding]:
    """At most one finding, which names all the top-level unknowns that can trade off."""
    columns, values = _table(fit)
    if len(columns) < 2:
        return []
    inflation = np.max([_inflation(fit, scale(values)) for scale in _SCALES], axis=0)
    tied = np.flatnonzero(inflation > INFLATION)
    if len(tied) < 2:
        return []
    scores = np.stack([_prior_scores(fit, columns[i], values[:, i]) for i in tied], axis=1)
    covariance = np.nan_to_num(_covariance(fit, scores), posinf=0, neginf=0)
    widths, directions = np.linalg.eigh(covariance)
    free_variance = np.square(directions) @ np.where(widths > WIDTH, widths, 0)
    free = tied[free_variance > 0.5 * covariance.diagonal()]
    if len(free) < 2:
        return []
    ratio = math.sqrt(inflation[free].min())
    message = (
        f"The data determine {_names(fit, [columns[i] for i in free])} only in combination: "
        f"each is some {figure(ratio, 2)} times as uncertain as it would be if the others "
        "were known, and only the priors hold them apart. Drop or fix one of them, or ask only "
        "about their combination."
    )
    return [Finding("not_identified", message, ratio, columns[free[-1]].variable.span.line)]


def _table(fit: Fitted) -> tuple[list[_Column], Array]:
    """The unknowns that their priors do not tie together, shaped (point, column)."""
    room = min(_MOST_COLUMNS, len(fit.weights) // 5)
    columns: list[_Column] = []
    blocks = [np.empty((len(fit.weights), 0))]
    for variable in sorted(fit.continuous, key=lambda each: elements([each.node], fit.joint)):
        law = variable.distribution
        is_single = isinstance(law.support(), Interval) and not law.event_axes()
        if is_single or isinstance(law.support(), Increasing):
            block = fit.values(variable).reshape(len(fit.weights), -1)
            fits = len(columns) + block.shape[1] <= room
            columns += [_Column(variable, i) for i in (range(block.shape[1]) if fits else [None])]
            blocks.append(block if fits else block.mean(1, keepdims=True))
    return columns, np.concatenate(blocks, axis=1)


def _covariance(fit: Fitted, values: Array) -> Array:
    centred = (values - fit.mean(values)) * np.sqrt(fit.weights)[:, None]
    return np.asarray(centred.T @ centred)


def _inflation(fit: Fitted, values: Array) -> Array:
    """Variance inflation factors: the diagonal of the inverse correlation matrix."""
    covariance = _covariance(fit, values)
    sd = np.sqrt(covariance.diagonal())
    correlation = np.nan_to_num(covariance / np.outer(sd, sd), posinf=0, neginf=0)
    np.fill_diagonal(correlation, 1 + 1e-12)
    return np.linalg.inv(correlation).diagonal()


def _prior_scores(fit: Fitted, column: _Column, values: Array) -> Array:
    """The values, on a scale where their prior is standard normal."""
    prior = np.sort(fit.prior_of_element(column.variable, column.element or 0))
    if column.element is None:
        return np.asarray(
            values * math.sqrt(elements([column.variable.node], fit.joint)) / prior.std()
        )
    scores = np.linspace(-2.5, 2.5, 11)
    ranks = [int(len(prior) * 0.5 * math.erfc(-score / math.sqrt(2))) for score in scores]
    knots = prior[ranks]
    # Straight beyond the last knots, so that a posterior in the prior's tail keeps its width.
    far = [knots[0] - 20 * (knots[1] - knots[0]), *knots, knots[-1] + 20 * (knots[-1] - knots[-2])]
    return np.asarray(np.interp(values, far, [-12.5, *scores, 12.5]))


def _names(fit: Fitted, columns: list[_Column]) -> str:
    names = [
        f"the average of `{variable.name}`"
        if element is None
        else element_name(fit.joint, variable, element)
        for variable, element in columns[:_MOST_NAMED]
    ]
    if len(columns) > _MOST_NAMED:
        names.append(f"{len(columns) - _MOST_NAMED:,} more")
    return f"{', '.join(names[:-1])} and {names[-1]}"
