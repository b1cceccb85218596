"""Values that are confined between bounds, or known only to lie beyond one."""

from collections.abc import Callable

import numpy as np

from ..graph import (
    MINUS_INFINITY,
    ZERO,
    Array,
    Expr,
    exp,
    floor,
    maximum,
    minimum,
    where,
)
from .at import At
from .base import Distribution, Tails, special
from .parameters import Domain, parameter
from .real import Normal
from .support import Integers, Interval, Support, bounds_of, contains
from .terms import log_between, require

# Inverting the base's distribution function loses the digits by which the kept part is smaller
# than the part below it.
_LEAST_KEPT_SHARE = 1e-6


def _tails_before(base: Distribution, x: Expr) -> Tails:
    """log P(X < x) and log P(X >= x)."""
    return base.known_tails(-floor(-x) - 1 if isinstance(base.support(), Integers) else x)


def _tails_fault(outer: Distribution, base: Distribution) -> str | None:
    if base.event_axes() or base.outcomes_only or not base.has_tails:
        return f"`{outer.name}` cannot be applied to `{base.name}`"
    return None


def _tighter(a: Expr | None, b: Expr | None, choose: Callable[[Expr, Expr], Expr]) -> Expr | None:
    return b if a is None else a if b is None else choose(a, b)


class Truncated(Distribution):
    """`base`, given that the value is from `lower` to `upper`, both included."""

    base: Distribution = parameter(Domain.DISTRIBUTION)
    lower: Expr | None = parameter(Domain.REAL, default=None)
    upper: Expr | None = parameter(Domain.REAL, default=None)

    @property
    def includes_bounds(self) -> bool:  # type: ignore[override]
        return self.base.includes_bounds or self.lower is not None

    def _start(self) -> Tails:
        if self.lower is None:
            return MINUS_INFINITY, ZERO
        return _tails_before(self.base, self.lower)

    def _end(self) -> Tails:
        return (ZERO, MINUS_INFINITY) if self.upper is None else self.base.known_tails(self.upper)

    def _log_kept(self) -> Expr:
        if self.upper is None:
            return self._start()[1]
        return self._end()[0] if self.lower is None else log_between(self._start(), self._end())

    def fault(self) -> str | None:
        if self.lower is None and self.upper is None:
            return "`Truncated` needs `lower=`, `upper=` or both"
        return _tails_fault(self, self.base)

    def conditions(self) -> list[tuple[Expr, str]]:
        kept = self._log_kept() > MINUS_INFINITY
        return [(kept, f"the bounds must leave some values that `{self.base.name}` can take")]

    def support(self) -> Support:
        least, most = bounds_of(self.base.support())
        if not isinstance(self.base.support(), Integers):
            return Interval(
                _tighter(least, self.lower, maximum), _tighter(most, self.upper, minimum)
            )
        least = _tighter(least, self.lower and -floor(-self.lower), maximum)
        return Integers(least or ZERO, _tighter(most, self.upper and floor(self.upper), minimum))

    def log_density(self, x: Expr) -> Expr:
        kept = self._log_kept()
        inside = require(contains(Interval(self.lower, self.upper), x))
        return self.base.log_density(x) + inside + where(kept > MINUS_INFINITY, -kept, kept)

    def inner_tails(self, x: Expr) -> Tails:
        tails, kept = self.base.known_tails(x), self._log_kept()
        return log_between(self._start(), tails) - kept, log_between(tails, self._end()) - kept

    def expectation(self) -> Expr | None:
        mean, (lower, upper) = self.base.expectation(), bounds_of(self.support())
        if upper is not None and isinstance(self.base.support(), Integers):
            upper = upper + 1
        for sign, edge in (1, lower), (-1, upper):
            if edge is not None:
                if mean is None or (kernel := self.base.stein_kernel(edge)) is None:
                    return None
                height = exp(self.base.log_density_anywhere(edge) - self._log_kept())
                mean = mean + sign * where(height > 0, kernel * height, 0)
        return mean

    def quantile(self, at: At, q: Array | float) -> Array:
        if isinstance(self.base, Normal):
            found = at(self.base.mean) + at(self.base.sd) * self._normal_score(at, q)
        else:
            below, kept = np.exp(at(self._start()[0])), np.exp(at(self._log_kept()))
            if (kept <= _LEAST_KEPT_SHARE * below + np.finfo(float).tiny).any():
                return super().quantile(at, q)
            found = self.base.quantile(at, np.minimum(below + q * kept, np.nextafter(1, 0)))
        lower, upper = (None if each is None else at(each) for each in bounds_of(self.support()))
        return np.asarray(np.clip(found, lower, upper))

    def _normal_score(self, at: At, q: Array | float) -> Array:
        """From the logarithm of the smaller tail, which is accurate however far out it is."""
        kept = at(self._log_kept())
        with np.errstate(divide="ignore"):
            below = np.logaddexp(at(self._start()[0]), np.log(q) + kept)
            above = np.logaddexp(at(self._end()[1]), np.log1p(-q) + kept)
        score = special().ndtri_exp(np.minimum(below, above))
        return np.asarray(np.where(below < above, score, -score))


class Censored(Distribution):
    """Values of `base` that are recorded exactly, or only as a bound.

    The true value is at least the recorded one where `is_right`, at most it where `is_left`, and
    from it to `until` where that is greater. Draws and moments are those of the true value.
    """

    base: Distribution = parameter(Domain.DISTRIBUTION)
    is_right: Expr | None = parameter(Domain.FLAG, default=None)
    is_left: Expr | None = parameter(Domain.FLAG, default=None)
    until: Expr | None = parameter(Domain.BOUND, default=None)
    outcomes_only = True

    @property
    def includes_bounds(self) -> bool:  # type: ignore[override]
        return self.base.includes_bounds

    def fault(self) -> str | None:
        if self.is_right is None and self.is_left is None and self.until is None:
            return "`Censored` needs `is_right=`, `is_left=` or `until=`"
        return _tails_fault(self, self.base)

    def conditions(self) -> list[tuple[Expr, str]]:
        if self.is_right is None or self.is_left is None:
            return []
        return [(self.is_right * self.is_left < 1, "a value cannot be censored on both sides")]

    def support(self) -> Support:
        return self.base.support()

    def log_density(self, x: Expr) -> Expr:
        # A bound, such as a wait of at least 0, may be a value that is impossible if exact.
        exact = (
            self.base.log_density if self.base.includes_bounds else self.base.log_density_anywhere
        )
        density = exact(x)
        if self.until is not None:
            within = log_between(_tails_before(self.base, x), self.base.known_tails(self.until))
            density = where(x < self.until, within, where(x > self.until, MINUS_INFINITY, density))
        if self.is_left is not None:
            density = where(self.is_left, self.base.log_cdf(x), density)
        if self.is_right is not None:
            density = where(self.is_right, _tails_before(self.base, x)[1], density)
        return density

    def has_density_at(self, x: Expr) -> Expr:
        interval = ZERO if self.until is None else x < self.until
        return (self.is_right or ZERO) + (self.is_left or ZERO) + interval < 1

    def expectation(self) -> Expr | None:
        return self.base.expectation()

    def variance(self) -> Expr | None:
        return self.base.variance()

    def cdf(self, at: At, x: Array | float) -> Array:
        return self.base.cdf(at, x)

    def quantile(self, at: At, q: Array | float) -> Array:
        return self.base.quantile(at, q)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return self.base.draw(at, rng)
