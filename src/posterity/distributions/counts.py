"""Families of whole numbers."""

import numpy as np

from ..graph import ONE, ZERO, Array, Expr, lgamma, log, log1p, logit, square, where
from .at import At
from .base import Distribution, Tails, special
from .incomplete import beta_tails, gamma_tails
from .parameters import Domain, parameter
from .support import COUNTS, Integers, Support
from .terms import (
    from_survival,
    log_choose,
    log_rising,
    log_trials,
    require_chance,
    require_non_negative,
    require_positive,
    times,
    times_log,
)

# NumPy's counts are 64-bit integers. Past this, a normal draw is as good as the floats allow.
_LARGEST_RATE = 1e15


class Bernoulli(Distribution):
    """1 with chance `p`, and otherwise 0."""

    p: Expr = parameter(Domain.UNIT)

    def support(self) -> Support:
        return Integers(ZERO, ONE)

    def log_density(self, x: Expr) -> Expr:
        return log_trials(x, ONE, self.p)

    def inner_tails(self, x: Expr) -> Tails:
        return log1p(-self.p), log(self.p)

    def expectation(self) -> Expr:
        return self.p

    def variance(self) -> Expr:
        return self.p * (1 - self.p)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return np.asarray(rng.random(at.shape) < at(self.p), dtype=float)


class Binomial(Distribution):
    """The successes in `n` trials that each have chance `p`."""

    n: Expr = parameter(Domain.COUNT)
    p: Expr = parameter(Domain.UNIT)

    def support(self) -> Support:
        return Integers(ZERO, self.n)

    def log_density(self, x: Expr) -> Expr:
        return log_trials(x, self.n, self.p) + log_choose(self.n, x)

    def inner_tails(self, x: Expr) -> Tails:
        return beta_tails(x + 1, self.n - x, logit(self.p))[::-1]

    def expectation(self) -> Expr:
        return self.n * self.p

    def variance(self) -> Expr:
        return self.n * self.p * (1 - self.p)

    def stein_kernel(self, x: Expr) -> Expr:
        return x * (1 - self.p)

    def cdf(self, at: At, x: Array | float) -> Array:
        k, n = np.floor(x), at(self.n)
        inner = special().betaincc(k + 1, n - k, at(self.p))
        return np.where(k < 0, 0.0, np.where(k >= n, 1.0, inner))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return rng.binomial(at(self.n).astype(np.int64), at(self.p), at.shape).astype(float)


class BetaBinomial(Distribution):
    """A binomial count whose chance is drawn afresh from Beta(mean=, size=)."""

    n: Expr = parameter(Domain.COUNT)
    mean: Expr = parameter(Domain.UNIT)
    size: Expr = parameter(Domain.POSITIVE)

    def _shapes(self) -> tuple[Expr, Expr]:
        return self.mean * self.size, (1 - self.mean) * self.size

    def support(self) -> Support:
        return Integers(ZERO, self.n)

    def log_density(self, x: Expr) -> Expr:
        a, b = self._shapes()
        successes = where(x > 0, log_rising(a, x), 0)
        failures = where(x < self.n, log_rising(b, self.n - x), 0)
        valid = require_chance(self.mean) + require_positive(self.size)
        return successes + failures - log_rising(self.size, self.n) + log_choose(self.n, x) + valid

    def expectation(self) -> Expr:
        return self.n * self.mean

    def variance(self) -> Expr:
        return Binomial(self.n, self.mean).variance() * (self.size + self.n) / (self.size + 1)

    def cdf(self, at: At, x: Array | float) -> Array:
        n = at(self.n)
        below = np.zeros(np.broadcast_shapes(n.shape, np.shape(x)))
        for k in range(int(np.where((x >= 0) & (x < n), x, 0).max(initial=0)) + 1):
            below += (k <= x) * np.exp(at.apply(self.log_density, k))
        return np.where(x >= n, 1.0, below)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        a, b = (np.maximum(at(shape), np.finfo(float).tiny) for shape in self._shapes())
        chance = rng.beta(a, b, at.shape)
        return rng.binomial(at(self.n).astype(np.int64), chance, at.shape).astype(float)


class Poisson(Distribution):
    """The count of events that come independently, `rate` of them on average."""

    rate: Expr = parameter(Domain.NON_NEGATIVE)

    def support(self) -> Support:
        return COUNTS

    def log_density(self, x: Expr) -> Expr:
        return times_log(x, self.rate) - self.rate - lgamma(x + 1) + require_non_negative(self.rate)

    def inner_tails(self, x: Expr) -> Tails:
        return gamma_tails(x + 1, self.rate)[::-1]

    def expectation(self) -> Expr:
        return self.rate

    def variance(self) -> Expr:
        return self.rate

    def stein_kernel(self, x: Expr) -> Expr:
        return x

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.where(x < 0, 0.0, special().gammaincc(np.floor(x) + 1, at(self.rate)))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return _poisson(at(self.rate), rng)


class NegativeBinomial(Distribution):
    """A count with variance mean + mean² / size, which nears the Poisson as `size` grows."""

    mean: Expr = parameter(Domain.NON_NEGATIVE)
    size: Expr = parameter(Domain.POSITIVE)

    def support(self) -> Support:
        return COUNTS

    def log_density(self, x: Expr) -> Expr:
        ways = log_rising(self.size, x) - x * log(self.size) - lgamma(x + 1)
        chance = times_log(x, self.mean) - (x + self.size) * log1p(self.mean / self.size)
        return ways + chance + require_non_negative(self.mean)

    def inner_tails(self, x: Expr) -> Tails:
        log_height = self.log_density(x) + log(
            (x + self.size) * self.mean / (self.mean + self.size)
        )
        return beta_tails(self.size, x + 1, log(self.size) - log(self.mean), log_height)

    def expectation(self) -> Expr:
        return self.mean

    def variance(self) -> Expr:
        return self.mean + square(self.mean) / self.size

    def stein_kernel(self, x: Expr) -> Expr:
        return x * (1 + self.mean / self.size)

    def cdf(self, at: At, x: Array | float) -> Array:
        failure = at(self.mean / (self.mean + self.size))
        return np.where(x < 0, 0.0, special().betaincc(np.floor(x) + 1, at(self.size), failure))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return _poisson(
            rng.standard_gamma(at(self.size), at.shape) * at(self.mean / self.size), rng
        )


class Geometric(Distribution):
    """The failures before the first success."""

    p: Expr = parameter(Domain.UNIT)

    def support(self) -> Support:
        return COUNTS

    def conditions(self) -> list[tuple[Expr, str]]:
        return [(self.p > 0, "`p` must be above 0")]

    def log_density(self, x: Expr) -> Expr:
        return log_trials(ONE, x + 1, self.p)

    def inner_tails(self, x: Expr) -> Tails:
        return from_survival(times(x + 1, log1p(-self.p)))

    def expectation(self) -> Expr:
        return (1 - self.p) / self.p

    def variance(self) -> Expr:
        return (1 - self.p) / square(self.p)

    def stein_kernel(self, x: Expr) -> Expr:
        return x / self.p

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return np.asarray(np.floor(rng.standard_exponential(at.shape) / at(-log1p(-self.p))))


def _poisson(rate: Array, rng: np.random.Generator) -> Array:
    vast = rate > _LARGEST_RATE
    counts = np.asarray(rng.poisson(np.where(vast, 0, rate)), dtype=float)
    if vast.any():
        wobble = rng.standard_normal(rate.shape) / np.sqrt(rate)
        return np.where(vast, np.round(rate * (1 + wobble)), counts)
    return counts
