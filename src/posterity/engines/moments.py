"""Means and standard deviations by quadrature, each checked for its error."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from ..graph import ZERO, Array, Expr, log1p, placeholder, sqrt, square, total
from .basis import Basis, Rule
from .outcome import ACCURACY, Conditional, Outcome, by_formulas
from .question import Question, has_steps
from .target import Unsuited

_REMOTE = 1e-12  # The weight of a point so far out that few more were placed beyond it.
_DIVERGENT = 1e-3  # The remote share of a sum that could not be finished, if it has no end.


class Moments(NamedTuple):
    """Each is a vector over the elements.

    The spread of power 2 is the standard deviation, and that of power 1 a mean distance.
    """

    mean: Array
    spread: Array
    error: Array
    remote: Array  # The remote points' share of the spread.
    direction: Array  # 1 if those all lie above the centre, and -1 if all below.


def moments(question: Question, basis: Basis) -> Moments:
    """Raises `Unsuited` where there is no exact way."""
    formulas = question.expr, ZERO
    if question.simulated:
        outcome = Outcome(question)
        outcome.check_arguments(next(basis.rules()))
        if (known := outcome.formulas()) is None:
            return _refined(outcome.conditional, basis, 2)
        formulas = known
    conditional = _by_precise(question, formulas, basis)
    rule = next(basis.rules())
    found = _summed(conditional, rule, 2)
    if basis.is_finite:
        return found
    if not np.isfinite(found.mean).all() and question.loses_a_logarithm(rule.values):
        raise Unsuited("far points round onto a bound")
    is_light = not (found.remote > 10 * ACCURACY).any()
    if is_light and has_steps(formulas[0], [each.node for each in question.unknowns]):
        return _pursued(question, formulas, basis, found, 2)
    if is_light:
        return _refined(conditional, basis, 2) if found.error.any() else found

    # The mean and the variance may each come from a different part of a heavy tail.
    try:
        sd = _pursued(question, formulas, basis, found, 2).spread
    except Unsuited:
        sd = np.where(found.remote > _DIVERGENT, np.inf, found.spread)
    found = _summed(conditional, rule, 1)
    try:
        return _pursued(question, formulas, basis, found, 1)._replace(spread=sd)
    except Unsuited:
        exists = found.remote < _DIVERGENT
    endless = np.where(np.abs(found.direction) > 0.999, found.direction * np.inf, np.nan)
    error = np.where(exists, found.error + found.remote * found.spread, 0)
    return found._replace(mean=np.where(exists, found.mean, endless), spread=sd, error=error)


def _by_precise(
    question: Question, formulas: tuple[Expr, Expr], basis: Basis
) -> Callable[[Rule], Conditional]:
    mean, variance = map(basis.precise, formulas)
    return partial(by_formulas, question, mean, variance)


def _pursued(
    question: Question, formulas: tuple[Expr, Expr], basis: Basis, found: Moments, power: int
) -> Moments:
    """With points placed as much for the spread as for the mass: in a tail, or on a rare event."""
    axes, (mean, variance) = question.expr.axes, formulas
    centre, scale = placeholder("#centre", *axes), placeholder("#scale", *axes)
    squares = total(square((mean - centre) / scale) + variance / square(scale), *axes)
    tilt = log1p(squares if power == 2 else sqrt(1 + squares))
    conditional = _by_precise(question, formulas, basis)
    for _ in range(4):
        width = np.where((found.spread > 0) & (found.spread < np.inf), found.spread, 1)
        data = {centre: np.nan_to_num(found.mean, posinf=0, neginf=0), scale: width}
        joint = question.joint.with_data({n: x.reshape(question.shape) for n, x in data.items()})
        tilted = basis.adapted(Question(question.expr, joint, question.fitted), tilt)
        found = _summed(conditional, next(tilted.rules()), power)
        if not ((found.spread > 0) & (np.abs(np.log(found.spread / width)) > 2)).any():
            return _refined(conditional, tilted, power) if found.error.any() else found
    raise Unsuited("the spread did not settle")


def _refined(conditional: Callable[[Rule], Conditional], basis: Basis, power: int) -> Moments:
    """By the first rule that is fine enough, or else the last, with the error that remains."""
    found = None
    with suppress(Unsuited):
        for rule in basis.rules():
            found = _summed(conditional, rule, power)
            if not found.error.any():
                break
    if found is None or (found.error > 1e-3 * found.spread).any():
        raise Unsuited("no rule was fine enough")
    return found


def _summed(conditional: Callable[[Rule], Conditional], rule: Rule, power: int) -> Moments:
    """An error that is within `ACCURACY` is given as 0."""
    # Heaviest first: distances from the first value then lose no digits in the variance.
    order = np.argsort(-rule.weights)
    values = {node: x[order] for node, x in rule.values.items()}
    rule = Rule(values, rule.weights[order], rule.doubts[order])
    weights = np.stack([rule.weights, rule.doubts, rule.weights * (rule.weights < _REMOTE)])
    centre, sums = np.zeros(1), np.zeros((2, 3, 1))
    for part, mean, variance in conditional(rule):
        if part.start == 0:
            centre = np.where(np.isfinite(mean[0]), mean[0], 0)
        offset = mean - centre
        size = offset**2 + variance if power == 2 else np.abs(offset)
        sums = sums + np.stack([weights[:, part] @ offset, weights[:, part] @ size])
    (shift, shift_doubt, far_shift), (spread, doubt, far) = sums
    error, remote = np.abs(shift_doubt), far / spread
    if power == 2:
        error = np.fmax(error, np.abs(doubt) / (4 * np.sqrt(spread)))
        spread = np.where(spread == np.inf, np.inf, np.sqrt(np.maximum(spread - shift**2, 0)))
    matters = error > ACCURACY * spread + 1e-14 * np.abs(centre)
    return Moments(centre + shift, spread, np.where(matters, error, 0), remote, far_shift / far)
