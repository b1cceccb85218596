"""Families between two bounds."""

import numpy as np

from ..graph import Array, Expr, log, log1p, logit, square
from .at import At
from .base import Distribution, Tails, special
from .incomplete import beta_tails
from .parameters import Domain, parameter
from .support import UNIT, Interval, Support, contains
from .terms import log_beta, log_power, require, require_positive


class Uniform(Distribution):
    """Every value between the bounds is as likely as any other."""

    lower: Expr = parameter(Domain.REAL)
    upper: Expr = parameter(Domain.REAL)

    def support(self) -> Support:
        return Interval(self.lower, self.upper)

    def conditions(self) -> list[tuple[Expr, str]]:
        return [(self.lower < self.upper, "`lower` must be below `upper`")]

    def log_density(self, x: Expr) -> Expr:
        return require(contains(self.support(), x)) - log(self.upper - self.lower)

    def inner_tails(self, x: Expr) -> Tails:
        width = self.upper - self.lower
        return log((x - self.lower) / width), log((self.upper - x) / width)

    def expectation(self) -> Expr:
        return 0.5 * (self.lower + self.upper)

    def variance(self) -> Expr:
        return square(self.upper - self.lower) / 12

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(at(self.lower) + q * at(self.upper - self.lower))


class Beta(Distribution):
    """A chance, as known after `a - 1` successes and `b - 1` failures."""

    a: Expr = parameter(Domain.POSITIVE)
    b: Expr = parameter(Domain.POSITIVE)
    includes_bounds = False

    def support(self) -> Support:
        return UNIT

    def log_density(self, x: Expr) -> Expr:
        constant = require_positive(self.a) + require_positive(self.b) - log_beta(self.a, self.b)
        return log_power(log(x), self.a - 1) + log_power(log1p(-x), self.b - 1) + constant

    def inner_tails(self, x: Expr) -> Tails:
        return beta_tails(self.a, self.b, logit(x))

    def expectation(self) -> Expr:
        return self.a / (self.a + self.b)

    def variance(self) -> Expr:
        size = self.a + self.b
        return self.a * self.b / (square(size) * (size + 1))

    def stein_kernel(self, x: Expr) -> Expr:
        return x * (1 - x) / (self.a + self.b)

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(special().betainc(at(self.a), at(self.b), np.clip(x, 0, 1)))

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(special().betaincinv(at(self.a), at(self.b), q))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        # Small shapes give draws that round to a bound, where the density is infinite.
        draws = rng.beta(at(self.a), at(self.b), at.shape)
        return np.clip(draws, np.finfo(float).tiny, np.nextafter(1, 0))


class BetaByMean(Beta):
    """`Beta(mean=, size=)`, where the size is a + b."""

    mean: Expr = parameter(Domain.OPEN_UNIT)
    size: Expr = parameter(Domain.POSITIVE)

    @property
    def name(self) -> str:
        return "Beta"

    @property  # type: ignore[misc]
    def a(self) -> Expr:  # type: ignore[override]
        return self.mean * self.size

    @property  # type: ignore[misc]
    def b(self) -> Expr:  # type: ignore[override]
        return (1 - self.mean) * self.size
