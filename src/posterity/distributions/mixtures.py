"""Values that come from one of several sources, without a record of which."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from ..graph import (
    ZERO,
    Array,
    Axis,
    Expr,
    equal,
    log,
    log1p,
    log_add_exp,
    maximum,
    minimum,
    pick,
    square,
    where,
)
from .at import At
from .base import Distribution, Tails
from .categories import choose
from .parameters import Domain, parameter, setting
from .support import Integers, Interval, Support, bounds_of
from .terms import log_each, require_chance, require_simplex


def _log_density_on(support: Support, part: Distribution, x: Expr) -> Expr:
    """A part's density at a value from the wider support of the whole."""
    same = part.includes_bounds and part.support() == support
    return part.log_density(x) if same else part.log_density_anywhere(x)


class ZeroInflated(Distribution):
    """0 with chance `p_zero`, and otherwise a value from `base`, which may be 0 too."""

    p_zero: Expr = parameter(Domain.UNIT)
    base: Distribution = parameter(Domain.DISTRIBUTION)

    @property
    def outcomes_only(self) -> bool:  # type: ignore[override]
        """A sampler would never find the spike at 0 among continuous values."""
        return isinstance(self.base.support(), Interval)

    def fault(self) -> str | None:
        support = self.base.support()
        if not isinstance(support, Interval | Integers) or support.lower is None:
            return f"`ZeroInflated` needs counts or positive amounts, not `{self.base.name}`"
        return None

    def conditions(self) -> list[tuple[Expr, str]]:
        lower = bounds_of(self.base.support())[0] or ZERO
        return [(lower >= 0, f"`{self.base.name}` must have no values below 0")]

    def support(self) -> Support:
        support = self.base.support()
        assert isinstance(support, Interval | Integers)
        return support._replace(lower=ZERO)

    def log_density(self, x: Expr) -> Expr:
        support, rest, zero = self.support(), log1p(-self.p_zero), log(self.p_zero)
        if isinstance(support, Integers):
            zero = log_add_exp(zero, rest + _log_density_on(support, self.base, ZERO))
        other = rest + _log_density_on(support, self.base, x)
        return where(equal(x, 0), zero, other) + require_chance(self.p_zero)

    def has_density_at(self, x: Expr) -> Expr:
        return x > 0

    def inner_tails(self, x: Expr) -> Tails | None:
        if (tails := self.base.log_tails(x)) is None:
            return None
        rest = log1p(-self.p_zero)
        return log_add_exp(log(self.p_zero), rest + tails[0]), rest + tails[1]

    def expectation(self) -> Expr | None:
        mean = self.base.expectation()
        return None if mean is None else (1 - self.p_zero) * mean

    def variance(self) -> Expr | None:
        mean, variance = self.base.expectation(), self.base.variance()
        if mean is None or variance is None:
            return None
        return (1 - self.p_zero) * (variance + self.p_zero * square(mean))

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.where(x < 0, 0.0, 1 - at(1 - self.p_zero) * (1 - self.base.cdf(at, x)))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return np.where(rng.random(at.shape) < at(self.p_zero), 0.0, self.base.draw(at, rng))


class Mixture(Distribution):
    """A value from one of the components, chosen with these weights."""

    weights: Expr = parameter(Domain.SIMPLEX)
    components: Sequence[Distribution] = parameter(Domain.DISTRIBUTIONS)
    axis: Axis = setting()

    @property
    def includes_bounds(self) -> bool:  # type: ignore[override]
        return any(each.includes_bounds for each in self.components)

    def _shares(self) -> list[Expr]:
        return [pick(self.weights, self.axis, i) for i in range(self.axis.size)]

    def _log_average(self, logs: Sequence[Expr]) -> Expr:
        log_weights = log_each(self.weights)
        terms = [pick(log_weights, self.axis, i) + each for i, each in enumerate(logs)]
        return reduce(log_add_exp, terms)

    def _average(self, values: Sequence[Expr | None]) -> Expr | None:
        pairs = zip(self._shares(), values, strict=True)
        terms = [share * value for share, value in pairs if value is not None]
        return sum(terms, ZERO) if len(terms) == len(values) else None

    def fault(self) -> str | None:
        if len(self.components) != self.axis.size:
            return f"`Mixture` has {self.axis.size} weights for {len(self.components)} components"
        for each in self.components:
            single = isinstance(each.support(), Interval | Integers) and not each.event_axes()
            if each.outcomes_only or not single:
                return f"`{each.name}` cannot be a component of `Mixture`"
        if len({type(each.support()) for each in self.components}) > 1:
            return "the components of `Mixture` must be all continuous or all counts"
        return None

    def support(self) -> Support:
        lowers, uppers = zip(*(bounds_of(each.support()) for each in self.components), strict=True)
        lower, upper = _widest(lowers, minimum), _widest(uppers, maximum)
        if isinstance(self.components[0].support(), Integers):
            return Integers(lower or ZERO, upper)
        return Interval(lower, upper)

    def log_density(self, x: Expr) -> Expr:
        logs = [_log_density_on(self.support(), each, x) for each in self.components]
        return self._log_average(logs) + require_simplex(self.weights, self.axis)

    def inner_tails(self, x: Expr) -> Tails | None:
        if not all(each.has_tails for each in self.components):
            return None
        below, above = zip(*(each.known_tails(x) for each in self.components), strict=True)
        return self._log_average(below), self._log_average(above)

    def expectation(self) -> Expr | None:
        return self._average([each.expectation() for each in self.components])

    def variance(self) -> Expr | None:
        mean, within = self.expectation(), self._average([c.variance() for c in self.components])
        if mean is None or within is None:
            return None
        means = [each.expectation() for each in self.components]
        between = self._average([each and square(each - mean) for each in means])
        return between and within + between

    def cdf(self, at: At, x: Array | float) -> Array:
        pairs = zip(self._shares(), self.components, strict=True)
        return np.asarray(sum(at(share) * each.cdf(at, x) for share, each in pairs))

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        chosen = choose(at, self.weights, self.axis, rng)
        draws = np.zeros(chosen.shape)
        for i, each in enumerate(self.components):
            draws = np.where(chosen == i, each.draw(at, rng), draws)
        return draws


def _widest(bounds: Sequence[Expr | None], wider: Callable[[Expr, Expr], Expr]) -> Expr | None:
    distinct = [each for each in dict.fromkeys(bounds) if each is not None]
    return None if None in bounds else reduce(wider, distinct)
