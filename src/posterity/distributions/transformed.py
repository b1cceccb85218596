"""`log(y) ~ D`: the distribution of a column, given that of a monotone function of it."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..graph import (
    ONE,
    ZERO,
    Array,
    Expr,
    Op,
    absolute,
    dependents,
    exp,
    expm1,
    lift,
    log,
    log1p,
    logistic,
    logit,
    maximum,
    power,
    sqrt,
    square,
    substitute,
    where,
)
from .at import At
from .base import Distribution, Tails
from .parameters import Domain, parameter, setting
from .positive import LogNormal
from .real import Normal
from .support import POSITIVE, REAL, UNIT, Integers, Interval, Support, bounds_of


class _Step(NamedTuple):
    """One monotone operation on `inner`."""

    inner: Expr
    undo: Callable[[Expr], Expr]
    log_slope: Expr = ZERO
    domain: Interval = REAL
    rising: bool = True
    linear: bool = False
    factor: Expr = ONE  # Taken to be positive.


def _outermost_step(node: Expr, varying: set[Expr]) -> _Step | None:
    match node:
        case Expr(Op.ADD, [Expr(Op.LOG, [p]), _]) if node is logit(p):
            return _Step(p, logistic, -log(p) - log1p(-p), UNIT)
        case Expr(Op.LOG, [Expr(Op.DIV, [p, rest])]) if rest is 1 - p:
            return _outermost_step(logit(p), varying)
        case Expr(Op.LOG, [x]):
            return _Step(x, exp, -node, POSITIVE)
        case Expr(Op.LOG1P, [x]):
            return _Step(x, expm1, -node, Interval(lift(-1)))
        case Expr(Op.EXP, [x]):
            return _Step(x, lambda y: log(maximum(y, 0)), x)
        case Expr(Op.SQRT, [x]):
            return _Step(x, lambda y: square(maximum(y, 0)), -log(2 * node), POSITIVE)
        case Expr(Op.SQUARE, [x]):
            return _Step(x, lambda y: sqrt(maximum(y, 0)), log(2 * x), POSITIVE)
        case Expr(Op.POWER, [x, n]) if n not in varying:
            log_slope = log(n) + (n - 1) * log(x)
            return _Step(x, lambda y: power(maximum(y, 0), 1 / n), log_slope, POSITIVE, factor=n)
        case Expr(Op.NEG, [x]):
            return _Step(x, lambda y: -y, rising=False, linear=True)
        case Expr(Op.ADD, [x, c]) if not varying.issuperset(node.args):
            x, c = (x, c) if x in varying else (c, x)
            return _Step(x, lambda y: y - c, linear=True)
        case Expr(Op.MUL, [x, c]) if not varying.issuperset(node.args):
            x, c = (x, c) if x in varying else (c, x)
            return _Step(x, lambda y: y / c, log(c), linear=True, factor=c)
        case Expr(Op.DIV, [x, c]) if c not in varying:
            return _Step(x, lambda y: y * c, -log(c), linear=True, factor=c)
        case Expr(Op.DIV, [c, x]) if c not in varying:
            log_slope = log(c) - 2 * log(absolute(x))
            return _Step(x, lambda y: c / maximum(y, 0), log_slope, POSITIVE, False, factor=c)
    return None


class Transformed(Distribution):
    """A value whose `function`, an expression in the placeholder `variable`, follows `base`.

    Where the base reaches values that the function cannot, as in sqrt(y) ~ Normal, draws beyond
    the function's range are put at its edge.
    """

    base: Distribution = parameter(Domain.DISTRIBUTION)
    function: Expr = parameter(Domain.SHAPE)
    variable: Expr = setting()

    @cached_property
    def _steps(self) -> list[_Step]:
        """From the outside in, as far as they can be undone."""
        varying = dependents([self.function], [self.variable])
        steps, node = [], self.function
        while node in varying and (step := _outermost_step(node, varying)):
            steps.append(step)
            node = step.inner
        return steps

    @property
    def _rising(self) -> bool:
        return sum(not step.rising for step in self._steps) % 2 == 0

    @property
    def _linear(self) -> bool:
        return all(step.linear for step in self._steps)

    @property
    def includes_bounds(self) -> bool:  # type: ignore[override]
        return self._linear and self.base.includes_bounds

    def forward(self, x: Expr) -> Expr:
        """The function of `x`."""
        return substitute([self.function], {self.variable: x})[0]

    def backward(self, y: Expr) -> Expr:
        """The value whose function is `y`."""
        for step in self._steps:
            y = step.undo(y)
        return y

    def fault(self) -> str | None:
        if (self._steps[-1].inner if self._steps else self.function) is not self.variable:
            return "the left side must use its column once, in a function that can be undone"
        support = self.base.support()
        shifted = self._linear and all(s.rising and s.factor is ONE for s in self._steps)
        single = isinstance(support, Interval) or (isinstance(support, Integers) and shifted)
        if self.base.event_axes() or not single:
            return f"a function of a column needs a continuous distribution, not `{self.base.name}`"
        return None

    def conditions(self) -> list[tuple[Expr, str]]:
        wording = "the factors and powers on the left side must be above 0"
        return [(step.factor > 0, wording) for step in self._steps if step.factor is not ONE]

    def support(self) -> Support:
        support = self.base.support()
        if isinstance(support, Integers):
            return Integers(
                self.backward(support.lower), support.upper and self.backward(support.upper)
            )
        assert isinstance(support, Interval)
        for step in self._steps:
            lower, upper = support if step.rising else support[::-1]
            support = Interval(
                step.domain.lower if lower is None else step.undo(lower),
                step.domain.upper if upper is None else step.undo(upper),
            )
        return support

    def log_density(self, x: Expr) -> Expr:
        log_slope = sum((step.log_slope for step in self._steps), ZERO)
        jacobian = substitute([log_slope], {self.variable: x})[0]
        y = self.forward(x)
        return self.base.log_density(y) + where(self.base.has_density_at(y), jacobian, 0)

    def inner_tails(self, x: Expr) -> Tails | None:
        tails = self.base.log_tails(self.forward(x))
        return tails if tails is None or self._rising else tails[::-1]

    def _log_normal(self) -> LogNormal | None:
        if isinstance(self.base, Normal) and self.function is log(self.variable):
            return LogNormal(self.base.mean, self.base.sd)
        return None

    def expectation(self) -> Expr | None:
        if twin := self._log_normal():
            return twin.expectation()
        mean = self.base.expectation()
        return self.backward(mean) if mean and self._linear else None

    def variance(self) -> Expr | None:
        if twin := self._log_normal():
            return twin.variance()
        variance = self.base.variance()
        stretch = self.backward(ONE) - self.backward(ZERO)
        return variance * square(stretch) if variance and self._linear else None

    def cdf(self, at: At, x: Array | float) -> Array:
        lower, upper = (None if each is None else at(each) for each in bounds_of(self.support()))
        inside = x if self._linear else np.clip(x, lower, upper)
        below = self.base.cdf(at, at.apply(self.forward, inside))
        return below if self._rising else 1 - below

    def quantile(self, at: At, q: Array | float) -> Array:
        return at.apply(self.backward, self.base.quantile(at, q if self._rising else 1 - q))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return np.array(at.apply(self.backward, self.base.draw(at, rng)))
