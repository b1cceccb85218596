"""Means and standard deviations by quadrature, each checked for its error."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..graph import ZERO, Array, Expr, log1p, placeholder, sqrt, square, total
from .basis import Basis, Rule
from .outcome import ACCURACY, Conditional, Outcome, by_formulas
from .question import Question, has_steps
from .target import Unsuited

_REMOTE = 1e-12  # The weight of a point so far out that no more were placed beyond it.
_RARE = 1e-4


class Moments(NamedTuple):
    """Each is a vector over the elements."""

    mean: Array
    sd: Array
    error: Array  # Of the mean.
    remote: Array  # The remote points' share of the variance.
    remote_mean: Array  # What they add to the mean distance, over all that distance.
    lopsided: Array  # What they add to the mean, over what they add to that distance.


def moments(question: Question, basis: Basis) -> Moments:
    """Raises `Unsuited` where there is no exact way."""
    formulas: tuple[Expr, Expr] | None = question.expr, ZERO
    if question.simulated:
        outcome = Outcome(question)
        outcome.check_arguments(next(basis.rules()))
        if (formulas := outcome.formulas()) is None:
            return _refined(outcome.conditional, basis)
    assert formulas
    conditional = partial(by_formulas, question, *formulas)
    if basis.is_finite:
        return _refined(conditional, basis)

    def tilted(rough: Moments, power: int) -> Moments:
        return _refined(conditional, basis.adapted(*_tilt(question, formulas, rough, power)))

    if has_steps(formulas[0], [each.node for each in question.unknowns]):
        found = tilted(_summed(conditional, next(basis.rules())), 2)
        # Seen at last, a rare event is weighted as much as all the rest, and so gets its digits.
        return tilted(found, 2) if ((found.sd > 0) & (found.sd**2 < _RARE)).any() else found
    found = _summed(conditional, next(basis.rules()))
    if not (found.remote > 10 * ACCURACY).any():
        return found if _is_accurate(found) else _refined(conditional, basis)
    try:
        return tilted(found, 2)
    except Unsuited:
        sd = np.where(found.remote > 1e-3, np.inf, found.sd)
    if not (found.remote_mean > ACCURACY).any():
        return found._replace(sd=sd)
    try:
        return tilted(found, 1)._replace(sd=sd)
    except Unsuited:
        beyond = np.where(np.abs(found.lopsided) > 0.999, found.lopsided * np.inf, np.nan)
        exists = found.remote_mean < 1e-3
        error = np.where(exists, found.error + found.remote_mean * found.sd, 0)
        return found._replace(mean=np.where(exists, found.mean, beyond), sd=sd, error=error)


def _tilt(
    question: Question, formulas: tuple[Expr, Expr], rough: Moments, power: int
) -> tuple[Question, Expr]:
    """A question with the data for a tilt towards whatever makes up a moment, and that tilt."""
    axes, (mean, variance) = question.expr.axes, formulas
    centre, scale = placeholder("#centre", *axes), placeholder("#scale", *axes)
    width = np.where((rough.sd > 0) & (rough.sd < np.inf), rough.sd, 1)
    data = {centre: np.nan_to_num(rough.mean, posinf=0, neginf=0), scale: width}
    joint = question.joint.with_data({node: x.reshape(question.shape) for node, x in data.items()})
    squares = total(square((mean - centre) / scale) + variance / square(scale), *axes)
    tilt = log1p(squares if power == 2 else sqrt(1 + squares))
    return Question(question.expr, joint, question.fitted), tilt


def _is_accurate(found: Moments) -> bool:
    return not (found.error > ACCURACY * found.sd + 1e-14 * np.abs(found.mean)).any()


def _refined(conditional: Callable[[Rule], Conditional], basis: Basis) -> Moments:
    """By the first rule that is fine enough, or else the last, with the error that remains."""
    found = None
    try:
        for rule in basis.rules():
            found = _summed(conditional, rule)
            if _is_accurate(found):
                return found
    except Unsuited:
        pass
    if found is None or (found.error > 1e-3 * found.sd).any():
        raise Unsuited("no rule was fine enough")
    return found


def _summed(conditional: Callable[[Rule], Conditional], rule: Rule) -> Moments:
    # Heaviest first: distances from the first value then lose no digits in the variance.
    order = np.argsort(-rule.weights)
    values = {node: x[order] for node, x in rule.values.items()}
    rule = Rule(values, rule.weights[order], rule.doubts[order])
    remote = rule.weights * (rule.weights < _REMOTE) * rule.doubts.any()
    weights = np.stack([rule.weights, rule.doubts, remote])
    centre, sums = None, np.zeros((3, 3, 1))
    for part, mean, variance in conditional(rule):
        if centre is None:
            centre = np.where(np.isfinite(mean[0]), mean[0], 0)
        offset = mean - centre
        terms = offset, offset**2 + variance, np.abs(offset)
        sums = sums + np.stack([weights[:, part] @ each for each in terms])
    (shift, shift_doubt, far_shift), (squares, squares_doubt, far), (distance, _, far_distance) = (
        sums
    )
    sd = np.where(squares == np.inf, np.inf, np.sqrt(np.maximum(squares - shift**2, 0)))
    error = np.fmax(np.abs(shift_doubt), np.abs(squares_doubt) / (4 * np.sqrt(squares)))
    error = np.where(np.isfinite(error), error, 0)
    assert centre is not None
    found = Moments(
        centre + shift, sd, error, far / squares, far_distance / distance, far_shift / far_distance
    )
    return found._replace(error=np.zeros_like(error)) if _is_accurate(found) else found
