"""Families whose values are shares, counts or rising numbers along an axis."""

import math

import numpy as np

from ..graph import Array, Axes, Axis, Expr, equal, lgamma, log, total
from .at import At
from .base import Distribution, open_uniform
from .parameters import Domain, parameter, setting
from .support import Counts, Increasing, Interval, Simplex, Support
from .terms import log_each, log_power, require, require_positive, require_simplex, times


class Dirichlet(Distribution):
    """Shares that add up to 1: the Beta for more than two categories."""

    alpha: Expr = parameter(Domain.POSITIVE_VECTOR)
    axis: Axis = setting()
    includes_bounds = False

    def support(self) -> Support:
        return Simplex(self.axis)

    def event_axes(self) -> Axes:
        return (self.axis,)

    def log_density(self, x: Expr) -> Expr:
        each = log_power(log(x), self.alpha - 1) - lgamma(self.alpha) + require_positive(self.alpha)
        return total(each, self.axis) + lgamma(total(self.alpha, self.axis))

    def expectation(self) -> Expr:
        return self.alpha / total(self.alpha, self.axis)

    def variance(self) -> Expr:
        share = self.expectation()
        return share * (1 - share) / (total(self.alpha, self.axis) + 1)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        # Gamma draws in logs, since with small shapes they could all round to 0.
        alpha = at(self.alpha)
        logs = np.log(rng.standard_gamma(alpha + 1)) + np.log(open_uniform(at, rng)) / alpha
        sizes = np.exp(logs - logs.max(-1, keepdims=True))
        return np.asarray(np.maximum(sizes / sizes.sum(-1, keepdims=True), np.finfo(float).tiny))


class Multinomial(Distribution):
    """How many of `n` trials fall in each category."""

    n: Expr = parameter(Domain.COUNT)
    p: Expr = parameter(Domain.SIMPLEX)
    axis: Axis = setting()

    def support(self) -> Support:
        return Counts(self.axis, self.n)

    def event_axes(self) -> Axes:
        return (self.axis,)

    def log_density(self, x: Expr) -> Expr:
        ways = lgamma(self.n + 1) - total(lgamma(x + 1), self.axis)
        valid = require(equal(total(x, self.axis), self.n)) + require_simplex(self.p, self.axis)
        return total(times(x, log_each(self.p)), self.axis) + ways + valid

    def expectation(self) -> Expr:
        return self.n * self.p

    def variance(self) -> Expr:
        return self.n * self.p * (1 - self.p)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        shares = at(self.p / total(self.p, self.axis))
        return rng.multinomial(at(self.n)[..., 0].astype(np.int64), shares).astype(float)


class Ordered(Distribution):
    """Independent values from `base`, sorted."""

    base: Distribution = parameter(Domain.DISTRIBUTION)
    axis: Axis = setting()

    def fault(self) -> str | None:
        if self.base.event_axes() or not isinstance(self.base.support(), Interval):
            return f"`Ordered` needs a distribution of one continuous value, not `{self.base.name}`"
        if any(self.axis in each.axes for each in self.base.expressions()):
            return "`Ordered` needs the same distribution for every element"
        return None

    def support(self) -> Support:
        within = self.base.support()
        assert isinstance(within, Interval)
        return Increasing(self.axis, within)

    def event_axes(self) -> Axes:
        return (self.axis,)

    def log_density(self, x: Expr) -> Expr:
        return total(self.base.log_density(x), self.axis) + math.lgamma(self.axis.size + 1)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return np.sort(self.base.draw(at, rng), -1)
