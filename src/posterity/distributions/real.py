"""Families on the whole real line, each a shifted and stretched standard shape."""

import math
from abc import abstractmethod

import numpy as np

from ..graph import (
    LOG_ROOT_TWO_PI,
    ONE,
    ZERO,
    Array,
    Expr,
    absolute,
    lift,
    log,
    log1p,
    log_normal_cdf,
    softplus,
    sqrt,
    square,
    where,
)
from .at import At
from .base import Distribution, Tails, special
from .incomplete import beta_tails
from .parameters import Domain, parameter
from .support import REAL, Support
from .terms import LOG_TWO, log_complement, log_rising


class Symmetric(Distribution):
    """location + scale * Z. A family states Z, and names its last two arguments as it likes."""

    @abstractmethod
    def standard_log_density(self, z: Expr) -> Expr: ...

    @abstractmethod
    def standard_tails(self, z: Expr) -> Tails: ...

    @abstractmethod
    def standard_variance(self) -> Expr: ...

    @abstractmethod
    def standard_quantile(self, at: At, q: Array | float) -> Array: ...

    @abstractmethod
    def standard_draw(self, at: At, rng: np.random.Generator) -> Array: ...

    def standard_expectation(self) -> Expr:
        return ZERO

    def standardised(self) -> tuple[Expr, Expr, Distribution]:
        *_, location, scale = self.parameters
        standard = self.replace(**{location: ZERO, scale: ONE})
        return getattr(self, location), getattr(self, scale), standard

    def support(self) -> Support:
        return REAL

    def log_density(self, x: Expr) -> Expr:
        location, scale, _ = self.standardised()
        return self.standard_log_density((x - location) / scale) - log(scale)

    def inner_tails(self, x: Expr) -> Tails:
        location, scale, _ = self.standardised()
        return self.standard_tails((x - location) / scale)

    def expectation(self) -> Expr:
        return self.standardised()[0] + self.standard_expectation()

    def variance(self) -> Expr:
        return square(self.standardised()[1]) * self.standard_variance()

    def quantile(self, at: At, q: Array | float) -> Array:
        return self._moved(at, self.standard_quantile(at, q))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return self._moved(at, self.standard_draw(at, rng))

    def _moved(self, at: At, z: Array) -> Array:
        location, scale, _ = self.standardised()
        return np.asarray(at(location) + at(scale) * z)


class Normal(Symmetric):
    """The bell curve."""

    mean: Expr = parameter(Domain.REAL)
    sd: Expr = parameter(Domain.POSITIVE)

    def standard_log_density(self, z: Expr) -> Expr:
        return -0.5 * square(z) - LOG_ROOT_TWO_PI

    def standard_tails(self, z: Expr) -> Tails:
        return log_normal_cdf(z), log_normal_cdf(-z)

    def stein_kernel(self, x: Expr) -> Expr:
        return square(self.sd)

    def standard_variance(self) -> Expr:
        return ONE

    def standard_quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(special().ndtri(q))

    def standard_draw(self, at: At, rng: np.random.Generator) -> Array:
        return rng.standard_normal(at.shape)


class StudentT(Symmetric):
    """A bell with heavy tails, which nears the normal as `nu` grows."""

    nu: Expr = parameter(Domain.POSITIVE)
    mean: Expr = parameter(Domain.REAL)
    scale: Expr = parameter(Domain.POSITIVE)

    def standard_log_density(self, z: Expr) -> Expr:
        peak = log_rising(0.5 * self.nu, lift(0.5)) - 0.5 * log(math.pi * self.nu)
        return peak - 0.5 * (self.nu + 1) * log1p(square(z) / self.nu)

    def standard_tails(self, z: Expr) -> Tails:
        # 2 asinh(z / sqrt(nu)) is the log odds of a Beta(nu / 2, nu / 2) variable (Cacoullos 1965).
        w = absolute(z) / sqrt(self.nu)
        root = sqrt(1 + square(w))
        log_odds = where(z < 0, -2, 2) * log1p(w + square(w) / (1 + root))
        log_height = self.standard_log_density(z) + log(0.5 * sqrt(self.nu) * root)
        return beta_tails(0.5 * self.nu, 0.5 * self.nu, log_odds, log_height)

    def standard_expectation(self) -> Expr:
        return where(self.nu > 1, 0, math.nan)

    def standard_variance(self) -> Expr:
        return where(self.nu > 2, self.nu / (self.nu - 2), math.inf) + self.standard_expectation()

    def stein_kernel(self, x: Expr) -> Expr:
        return (self.nu * square(self.scale) + square(x - self.mean)) / (self.nu - 1)

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(special().stdtr(at(self.nu), (x - at(self.mean)) / at(self.scale)))

    def standard_quantile(self, at: At, q: Array | float) -> Array:
        return np.where(np.equal(q, 0), -np.inf, special().stdtrit(at(self.nu), q))

    def standard_draw(self, at: At, rng: np.random.Generator) -> Array:
        return rng.standard_t(at(self.nu), at.shape)


class Cauchy(Symmetric):
    """Tails so heavy that there is no mean."""

    location: Expr = parameter(Domain.REAL)
    scale: Expr = parameter(Domain.POSITIVE)

    def standard_log_density(self, z: Expr) -> Expr:
        return -log1p(square(z)) - math.log(math.pi)

    def standard_tails(self, z: Expr) -> Tails:
        return StudentT(ONE, ZERO, ONE).standard_tails(z)

    def standard_expectation(self) -> Expr:
        return lift(math.nan)

    def standard_variance(self) -> Expr:
        return lift(math.nan)

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(np.arctan2(at(self.scale), at(self.location) - x) / np.pi)

    def standard_quantile(self, at: At, q: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.sign(q - 0.5) / np.tan(np.pi * np.minimum(q, 1 - q)))

    def standard_draw(self, at: At, rng: np.random.Generator) -> Array:
        return rng.standard_cauchy(at.shape)


class Laplace(Symmetric):
    """Two exponential tails, back to back."""

    location: Expr = parameter(Domain.REAL)
    scale: Expr = parameter(Domain.POSITIVE)

    def standard_log_density(self, z: Expr) -> Expr:
        return -absolute(z) - LOG_TWO

    def standard_tails(self, z: Expr) -> Tails:
        far = self.standard_log_density(z)
        near = log_complement(far)
        return where(z < 0, far, near), where(z < 0, near, far)

    def standard_variance(self) -> Expr:
        return lift(2)

    def standard_quantile(self, at: At, q: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.sign(0.5 - q) * np.log(2 * np.minimum(q, 1 - q)))

    def standard_draw(self, at: At, rng: np.random.Generator) -> Array:
        return rng.laplace(size=at.shape)


class Logistic(Symmetric):
    """The log odds of a uniform chance."""

    location: Expr = parameter(Domain.REAL)
    scale: Expr = parameter(Domain.POSITIVE)

    def standard_log_density(self, z: Expr) -> Expr:
        return z - 2 * softplus(z)

    def standard_tails(self, z: Expr) -> Tails:
        return -softplus(-z), -softplus(z)

    def standard_variance(self) -> Expr:
        return lift(math.pi**2 / 3)

    def standard_quantile(self, at: At, q: Array | float) -> Array:
        return np.asarray(special().logit(q))

    def standard_draw(self, at: At, rng: np.random.Generator) -> Array:
        return rng.logistic(size=at.shape)
