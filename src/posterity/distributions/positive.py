"""Families on the positive numbers."""

import math
from abc import abstractmethod

import numpy as np

from ..graph import ZERO, Array, Expr, exp, expm1, lgamma, lift, log, sqrt, square, where
from .at import At
from .base import Distribution, Tails, special
from .incomplete import gamma_tails
from .parameters import Domain, parameter
from .real import Cauchy, Normal, StudentT, Symmetric
from .support import POSITIVE, Interval, Support
from .terms import LOG_TWO, from_survival, log_power, log_rising, require, require_positive


class Positive(Distribution):
    """A family whose values lie above 0."""

    def support(self) -> Support:
        return POSITIVE


class Half(Positive):
    """The size of a value from a family that is symmetric about 0."""

    @abstractmethod
    def whole(self) -> Symmetric: ...

    @abstractmethod
    def expectation(self) -> Expr: ...

    def log_density(self, x: Expr) -> Expr:
        return self.whole().log_density(x) + LOG_TWO

    def inner_tails(self, x: Expr) -> Tails:
        return from_survival(self.whole().inner_tails(x)[1] + LOG_TWO)

    def variance(self) -> Expr:
        return self.whole().variance() - square(self.expectation())

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(1 - 2 * self.whole().cdf(at, -np.maximum(x, 0)))

    def quantile(self, at: At, q: Array | float) -> Array:
        return abs(self.whole().quantile(at, (1 - q) / 2))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return abs(self.whole().draw(at, rng))


class HalfNormal(Half):
    """The upper half of Normal(0, scale)."""

    scale: Expr = parameter(Domain.POSITIVE)

    def whole(self) -> Symmetric:
        return Normal(ZERO, self.scale)

    def expectation(self) -> Expr:
        return self.scale * math.sqrt(2 / math.pi)


class HalfStudentT(Half):
    """The upper half of StudentT(nu, 0, scale)."""

    nu: Expr = parameter(Domain.POSITIVE)
    scale: Expr = parameter(Domain.POSITIVE)

    def whole(self) -> Symmetric:
        return StudentT(self.nu, ZERO, self.scale)

    def expectation(self) -> Expr:
        ratio = exp(log_rising(0.5 * self.nu, lift(0.5))) / (self.nu - 1)
        return where(self.nu > 1, 2 * self.scale * sqrt(self.nu / math.pi) * ratio, math.inf)


class HalfCauchy(Half):
    """The upper half of Cauchy(0, scale)."""

    scale: Expr = parameter(Domain.POSITIVE)

    def whole(self) -> Symmetric:
        return Cauchy(ZERO, self.scale)

    def expectation(self) -> Expr:
        return lift(math.inf)


class Exponential(Positive):
    """The wait for an event that comes at a steady rate."""

    rate: Expr = parameter(Domain.POSITIVE)

    def log_density(self, x: Expr) -> Expr:
        return log(self.rate) - x * self.rate

    def inner_tails(self, x: Expr) -> Tails:
        return from_survival(-(x * self.rate))

    def expectation(self) -> Expr:
        return 1 / self.rate

    def variance(self) -> Expr:
        return 1 / square(self.rate)

    def stein_kernel(self, x: Expr) -> Expr:
        return x / self.rate

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(_exponential_quantile(q) / at(self.rate))


class Gamma(Positive):
    """The wait for `shape` events that come at a steady rate."""

    shape: Expr = parameter(Domain.POSITIVE)
    rate: Expr = parameter(Domain.POSITIVE)
    includes_bounds = False

    def log_density(self, x: Expr) -> Expr:
        constant = self.shape * log(self.rate) - lgamma(self.shape) + require_positive(self.shape)
        return log_power(log(x), self.shape - 1) - x * self.rate + constant

    def inner_tails(self, x: Expr) -> Tails:
        return gamma_tails(self.shape, x * self.rate)

    def expectation(self) -> Expr:
        return self.shape / self.rate

    def variance(self) -> Expr:
        return self.shape / square(self.rate)

    def stein_kernel(self, x: Expr) -> Expr:
        return x / self.rate

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(special().gammainc(at(self.shape), np.maximum(x, 0) * at(self.rate)))

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(special().gammaincinv(at(self.shape), q) / at(self.rate))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return _within_floats(rng.standard_gamma(at(self.shape), at.shape) / at(self.rate))


class InverseGamma(Positive):
    """One over a Gamma(shape, rate=scale) value."""

    shape: Expr = parameter(Domain.POSITIVE)
    scale: Expr = parameter(Domain.POSITIVE)
    includes_bounds = False

    def log_density(self, x: Expr) -> Expr:
        constant = self.shape * log(self.scale) - lgamma(self.shape) + require_positive(self.shape)
        return constant - (self.shape + 1) * log(x) - self.scale / x

    def inner_tails(self, x: Expr) -> Tails:
        return gamma_tails(self.shape, self.scale / x)[::-1]

    def expectation(self) -> Expr:
        return where(self.shape > 1, self.scale / (self.shape - 1), math.inf)

    def variance(self) -> Expr:
        return where(self.shape > 2, square(self.expectation()) / (self.shape - 2), math.inf)

    def cdf(self, at: At, x: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            inverse = at(self.scale) / np.maximum(x, 0)
        return np.asarray(special().gammaincc(at(self.shape), inverse))

    def quantile(self, at: At, q: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(at(self.scale) / special().gammainccinv(at(self.shape), q))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return 1 / Gamma(self.shape, self.scale).draw(at, rng)


class LogNormal(Positive):
    """A value whose logarithm is Normal(mu, sigma)."""

    mu: Expr = parameter(Domain.REAL)
    sigma: Expr = parameter(Domain.POSITIVE)
    includes_bounds = False

    def _logarithm(self) -> Normal:
        return Normal(self.mu, self.sigma)

    def log_density(self, x: Expr) -> Expr:
        return self._logarithm().log_density(log(x)) - log(x)

    def inner_tails(self, x: Expr) -> Tails:
        return self._logarithm().inner_tails(log(x))

    def expectation(self) -> Expr:
        return exp(self.mu + 0.5 * square(self.sigma))

    def variance(self) -> Expr:
        return expm1(square(self.sigma)) * square(self.expectation())

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(np.exp(self._logarithm().quantile(at, q)))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return _within_floats(np.exp(self._logarithm().draw(at, rng)))


class Weibull(Positive):
    """A lifetime whose hazard is a power of age."""

    shape: Expr = parameter(Domain.POSITIVE)
    scale: Expr = parameter(Domain.POSITIVE)
    includes_bounds = False

    def _hazard_until(self, x: Expr) -> Expr:
        return exp(self.shape * (log(x) - log(self.scale)))

    def _moment(self, order: int) -> Expr:
        return exp(lgamma(1 + order / self.shape))

    def log_density(self, x: Expr) -> Expr:
        constant = log(self.shape) - self.shape * log(self.scale)
        return constant + log_power(log(x), self.shape - 1) - self._hazard_until(x)

    def inner_tails(self, x: Expr) -> Tails:
        return from_survival(-self._hazard_until(x))

    def expectation(self) -> Expr:
        return self.scale * self._moment(1)

    def variance(self) -> Expr:
        return square(self.scale) * (self._moment(2) - square(self._moment(1)))

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(at(self.scale) * _exponential_quantile(q) ** (1 / at(self.shape)))


class Pareto(Distribution):
    """A power-law tail that starts at `minimum`."""

    minimum: Expr = parameter(Domain.POSITIVE)
    alpha: Expr = parameter(Domain.POSITIVE)

    def support(self) -> Support:
        return Interval(self.minimum)

    def log_density(self, x: Expr) -> Expr:
        constant = log(self.alpha) + self.alpha * log(self.minimum)
        return constant - (self.alpha + 1) * log(x) + require(x >= self.minimum)

    def inner_tails(self, x: Expr) -> Tails:
        return from_survival(-self.alpha * log(x / self.minimum))

    def expectation(self) -> Expr:
        return where(self.alpha > 1, self.alpha * self.minimum / (self.alpha - 1), math.inf)

    def variance(self) -> Expr:
        finite = square(self.expectation()) / (self.alpha * (self.alpha - 2))
        return where(self.alpha > 2, finite, math.inf)

    def quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(at(self.minimum) * np.exp(_exponential_quantile(q) / at(self.alpha)))


def _exponential_quantile(q: Array | float) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(-np.log1p(-q))


def _within_floats(draws: Array) -> Array:
    """Vague priors such as Gamma(0.001, 0.001) give draws that round to 0, outside the support."""
    return np.clip(draws, np.finfo(float).tiny, np.finfo(float).max)
