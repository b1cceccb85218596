"""Families that choose one of a few values."""

from abc import abstractmethod

import numpy as np

from ..graph import (
    ONE,
    Array,
    Axis,
    Expr,
    absolute,
    equal,
    exp,
    expm1,
    gather,
    largest,
    lift,
    log,
    logistic,
    maximum,
    minimum,
    pick,
    position,
    shift,
    smallest,
    softplus,
    square,
    total,
    where,
)
from .at import At
from .base import Distribution, Tails
from .parameters import Domain, parameter, setting
from .support import Finite, Integers, Support
from .terms import log_each, require, require_simplex


def choose(at: At, weights: Expr, axis: Axis, rng: np.random.Generator) -> Array:
    """Random positions along `axis`, counting from 0, in proportion to the weights."""
    compact = at.along(axis).compact(weights)
    running = np.broadcast_to(compact, (*compact.shape[:-1], axis.size)).cumsum(-1)
    mark = rng.random(at.shape) * running[..., -1]
    chosen = np.zeros(mark.shape, np.intp)
    for k in range(axis.size - 1):
        chosen += running[..., k] <= mark
    return chosen


class Listed(Distribution):
    """A family that gives a chance to each value along an axis."""

    @abstractmethod
    def table(self) -> tuple[Expr, Expr, Axis]:
        """The values, their chances and their axis."""

    def expectation(self) -> Expr:
        values, chances, axis = self.table()
        return total(values * chances, axis)

    def variance(self) -> Expr:
        values, chances, axis = self.table()
        return total(square(values - self.expectation()) * chances, axis)

    def inner_tails(self, x: Expr) -> Tails:
        values, chances, axis = self.table()
        below, above = (total(side * chances, axis) for side in (values <= x, values > x))
        return log(below), log(above)

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(-np.expm1(at.apply(lambda x: self.inner_tails(x)[1], x)))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        values, chances, axis = self.table()
        chosen = choose(at, chances, axis, rng)
        return np.take_along_axis(at.along(axis)(values), chosen[..., None], -1)[..., 0]


class Candidates(Listed):
    """One of the listed values. The weights need not add up to 1."""

    values: Expr = parameter(Domain.VECTOR)
    weights: Expr = parameter(Domain.WEIGHTS, default=ONE)
    axis: Axis = setting()  # type: ignore[misc]

    def table(self) -> tuple[Expr, Expr, Axis]:
        # On an axis of their own, since `x` itself may run over all the candidates.
        own = self.axis._replace(name=f"~{self.axis.name}")
        chances = self.weights / total(self.weights, self.axis)
        values, chances = (gather(x, self.axis, position(own)) for x in (self.values, chances))
        return values, chances, own

    def support(self) -> Support:
        return Finite(self.values, self.axis)

    def conditions(self) -> list[tuple[Expr, str]]:
        values, _, own = self.table()
        copies = largest(total(equal(values, self.values), own), self.axis)
        return [(equal(copies, 1), "each value must be listed once")]

    def log_density(self, x: Expr) -> Expr:
        values, chances, own = self.table()
        valid = require(smallest(self.weights, self.axis) >= 0)
        return log(total(where(equal(values, x), chances, 0), own)) + valid

    def cdf(self, at: At, x: Array | float) -> Array:
        values, chances, own = self.table()
        return at.apply(lambda x: total((values <= x) * chances, own) / total(chances, own), x)


class Categorical(Listed):
    """Category k, counting from 1, has chance p[k]."""

    p: Expr = parameter(Domain.SIMPLEX)
    axis: Axis = setting()

    def table(self) -> tuple[Expr, Expr, Axis]:
        return position(self.axis) + 1, self.p, self.axis

    def support(self) -> Support:
        return Integers(ONE, lift(self.axis.size))

    def log_density(self, x: Expr) -> Expr:
        return _element(log_each(self.p), self.axis, x) + require_simplex(self.p, self.axis)


class OrderedLogit(Listed):
    """The category, counting from 1, in which `phi` plus logistic noise falls among the cuts."""

    phi: Expr = parameter(Domain.REAL)
    cuts: Expr = parameter(Domain.INCREASING)
    axis: Axis = setting()

    def table(self) -> tuple[Expr, Expr, Axis]:
        own = Axis(self.axis.kind, f"~{self.axis.name}", self.axis.size + 1)
        values = position(own) + 1
        return values, exp(self.log_density(values)), own

    def support(self) -> Support:
        return Integers(ONE, lift(self.axis.size + 1))

    def log_density(self, x: Expr) -> Expr:
        # Between cuts a and b the chance is logistic(b - phi) logistic(phi - a) (1 - exp(a - b)),
        # which has no difference of chances to cancel. The end categories lack a cut.
        capped, floored = x <= self.axis.size, x > 1
        over = self.phi - _element(self.cuts, self.axis, x)
        under = _element(self.cuts, self.axis, x - 1) - self.phi
        # Two softplus terms, spelt out so that they share one logarithm.
        linear = capped * maximum(over, 0) + floored * maximum(under, 0)
        curved = log((1 + capped * exp(-absolute(over))) * (1 + floored * exp(-absolute(under))))

        gaps = self.cuts - shift(self.cuts, self.axis, 1)
        log_gaps = where(position(self.axis) > 0, log(-expm1(-gaps)), 0)
        rising = require(smallest(where(position(self.axis) > 0, gaps, 1), self.axis) > 0)
        return capped * _element(log_gaps, self.axis, x) - linear - curved + rising

    def inner_tails(self, x: Expr) -> Tails:
        over = self.phi - _element(self.cuts, self.axis, x)
        return -softplus(over), -softplus(-over)

    def cdf(self, at: At, x: Array | float) -> Array:
        return Distribution.cdf(self, at, x)

    def expectation(self) -> Expr:
        return 1 + total(logistic(self.phi - self.cuts), self.axis)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        latent = at(self.phi) + rng.logistic(size=at.shape)
        category = np.ones(latent.shape)
        for k in range(self.axis.size):
            category += latent > at(pick(self.cuts, self.axis, k))
        return category


def _element(vector: Expr, axis: Axis, number: Expr) -> Expr:
    """The element with this number, counting from 1, or else the nearest."""
    return gather(vector, axis, where(number > 1, minimum(number, axis.size) - 1, 0))
