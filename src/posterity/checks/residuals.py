"""An outcome's residuals at posterior draws, beside those of data simulated from the same draws."""

import math

import numpy as np

from ..distributions import (
    Bernoulli,
    Binomial,
    Categorical,
    Censored,
    Distribution,
    Geometric,
    Integers,
    Normal,
    OrderedLogit,
    Poisson,
    Transformed,
)
from ..distributions.categories import Listed
from ..graph import (
    ZERO,
    Array,
    Expr,
    Values,
    equal,
    evaluate,
    exp,
    log,
    placeholder,
    position,
    sqrt,
    where,
)
from ..joint import Variable
from .fitted import Fitted, as_normal
from .observations import Observations
from .wording import figure

MOST_ROWS = 50_000
_LOGISTIC_SD = math.pi / math.sqrt(3)
_LEAST_TAIL = 1e-300
Pair = tuple[Array, Array]  # Values and their residuals, each shaped (draw, row, part).


class Residuals:
    """How far each value lies from its own distribution's centre, in units of its spread."""

    def __init__(self, fit: Fitted, outcome: Variable) -> None:
        self.fit, self.outcome = fit, outcome
        law, self._observed = outcome.distribution, outcome.node
        if isinstance(law, Transformed):
            self._observed = law.forward(outcome.node)
            law = law.base
        self._value = placeholder("#value", *outcome.node.axes)
        self._residual: Expr | None
        self._is_censored = isinstance(law, Censored)
        if isinstance(law, Censored):
            self.law, self._residual = (
                law.base,
                _censored_residual(law, self._observed, self._value),
            )
        else:
            self.law, self._residual = law, _residual(law, self._value)

        # One label by itself has no spread, zeros or extremes: only their shares can be wrong.
        self.is_label = isinstance(law, Bernoulli | Listed)
        self.has_zeros = not self._is_censored and (
            isinstance(law.support(), Integers) or law.outcomes_only
        )
        self._exprs = [self._observed, self._residual or ZERO, *law.expressions()]
        self._rng = fit.rng(f"misfit {outcome.name}")
        self.rows = Observations(fit.joint, outcome, self._exprs, MOST_ROWS, self._rng)

    def draw(self, count: int) -> tuple[Pair, Pair] | None:
        """The data and simulated data at `count` new draws, if the model can simulate them."""
        rows, rng = self.rows, self._rng
        given = rows.given(self.fit.draws(count, rng, self._exprs))
        observed = rows.value(self._observed, given)
        if self._is_censored:
            data = self._pair(rng.random((count, *observed.shape)), given, count)
            return data, (data[0], rng.logistic(size=data[1].shape) / _LOGISTIC_SD)
        try:
            simulated = rows.draw(self.law, given, count, rng)
        except (ValueError, OverflowError):
            return None  # The draws of a quadratic approximation may be out of range.
        return self._pair(observed, given, count), self._pair(simulated, given, count)

    def _pair(self, values: Array, given: Values, count: int) -> Pair:
        counted = self.rows.counted(values, count)
        if self._residual is None:
            return counted, counted - counted.mean(1, keepdims=True)
        found = evaluate(self._residual, {**given, self._value: values}, self.rows.sizes)
        residuals = self.rows.counted(found, count, self._residual.axes)
        return counted, np.where(np.isnan(residuals), 0, residuals)  # As where there is no spread.

    def extreme(self, residuals: Array) -> str:
        """The value that has the greatest of these residuals, and where it came from."""
        place, part = np.unravel_index(residuals.argmax(), residuals.shape)
        joint, outcome, row = self.fit.joint, self.outcome, int(self.rows.rows[place])
        value = joint.data[outcome.node].reshape(-1, residuals.shape[1])[row, part]
        column = joint.dataset.find(outcome.columns[0]) if outcome.columns else None
        origin = f" ({column.place(row)})" if column and not column.single else ""
        return f"the value {figure(value, 6)}{origin}"

    def wider_family(self) -> str:
        """What to use where the data are more varied than this family allows."""
        if any(isinstance(each, Poisson | Geometric) for each in self.law.walk()):
            return "`NegativeBinomial`"
        if isinstance(self.law, Binomial):
            return "`BetaBinomial`"
        return "`StudentT`" if isinstance(self.law, Normal) else "a family with longer tails"


def _residual(law: Distribution, x: Expr) -> Expr | None:
    """None where the family has no formula for its centre and spread."""
    if (score := as_normal(law, x)) is not None:
        return score
    if (standard := law.standardised()) and not law.event_axes():
        return (x - standard[0]) / standard[1]
    if isinstance(law, Categorical):
        return (equal(x, position(law.axis) + 1) - law.p) / sqrt(law.p * (1 - law.p))
    if isinstance(law, OrderedLogit):
        return x - law.expectation()
    mean, variance = law.expectation(), law.variance()
    return None if mean is None or variance is None else (x - mean) / sqrt(variance)


def _censored_residual(law: Censored, x: Expr, uniform: Expr) -> Expr:
    """The log odds of a value's rank, drawn evenly from the ranks that its record allows.

    Under the model these are logistic, whatever the censoring (after Dunn and Smyth, 1996).
    """
    base, is_left, is_right = law.base, law.is_left or ZERO, law.is_right or ZERO
    first = x - 1 if isinstance(base.support(), Integers) else x
    last = x if law.until is None else where(x < law.until, law.until, x)
    start, end = ([exp(tail) for tail in base.known_tails(each)] for each in (first, last))
    below = (1 - uniform) * where(is_left, 0, start[0]) + uniform * where(is_right, 1, end[0])
    above = (1 - uniform) * where(is_left, 1, start[1]) + uniform * where(is_right, 0, end[1])
    # A value recorded as exactly on its bound, such as a wait of 0, has only been rounded to it.
    is_rounded = equal(base.log_cdf(last), -math.inf) * (1 - is_right)
    return where(is_rounded, 0, log((below + _LEAST_TAIL) / (above + _LEAST_TAIL))) / _LOGISTIC_SD
