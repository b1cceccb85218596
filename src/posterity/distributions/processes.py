"""Unknowns that are drawn together along time or space."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from .. import graph as g
from ..graph import ONE, ZERO, Array, Axes, Axis, Expr, Kind
from .at import At
from .base import Distribution
from .parameters import Domain, parameter, setting
from .real import Normal
from .support import REAL, Support


class Process(Distribution):
    """One value for each label on `axis`, each correlated with its neighbours."""

    axis: Axis

    @abstractmethod
    def continued(self, at: At, known: Array, rng: np.random.Generator) -> Array:
        """Draws for the whole axis, given the `known` values of its first labels."""

    @abstractmethod
    def given_the_rest(self, at: At, x: Array) -> tuple[Array, Array]:
        """Each value's mean and sd, given all the others; NaN where that is not a normal."""

    def support(self) -> Support:
        return REAL

    def event_axes(self) -> Axes:
        return (self.axis,)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        return self.continued(at, np.empty(0), rng)


class Step(NamedTuple):
    """A value is `carried` × the one before + `location` + `scale` × noise."""

    carried: Expr
    location: Expr
    scale: Expr


class Series(Process):
    """A Markov chain in time, or several laid end to end.

    `order` lists the labels' positions by series and time, and `rank` is its inverse. In that
    order, `gaps` is the time since the one before, or 0 at the start of a series.
    """

    order: Expr
    rank: Expr
    gaps: Expr

    @abstractmethod
    def opening(self) -> tuple[Expr, Expr, Distribution]:
        """The location, scale and standard shape of a series' first value."""

    @abstractmethod
    def transition(self, gap: Expr) -> tuple[Expr, Expr]:
        """The share of a value that is carried over a gap, either way, and the sd of the rest."""

    def steps(self) -> Step:
        """In order of time."""
        location, scale, _ = self.opening()
        carried, spread = self.transition(g.where(self.gaps, self.gaps, 1))
        pairs = zip((carried, ZERO, spread), (ZERO, location, scale), strict=True)
        return Step(*(g.where(self.gaps, later, first) for later, first in pairs))

    def in_order(self, x: Expr) -> Expr:
        return g.gather(x, self.axis, self.order)

    def by_label(self, x: Expr) -> Expr:
        return g.gather(x, self.axis, self.rank)

    def noise_density(self, noise: Expr) -> Expr:
        """For each step."""
        normal = -0.5 * g.square(noise) - g.LOG_ROOT_TWO_PI
        return g.where(self.gaps, normal, self.opening()[2].log_density(noise))

    def _noise(self, x: Expr) -> Expr:
        carried, location, scale = self.steps()
        x = self.in_order(x)
        return (x - carried * g.shift(x, self.axis, 1) - location) / scale

    def log_density(self, x: Expr) -> Expr:
        return g.total(self.noise_density(self._noise(x)) - g.log(self.steps().scale), self.axis)

    def given_the_rest(self, at: At, x: Array) -> tuple[Array, Array]:
        carried, _, scale = self.steps()
        precision = 1 / g.square(scale) + g.shift(g.square(carried / scale), self.axis, -1)
        if self.opening()[2].name != "Normal":
            precision = g.where(self.gaps, precision, np.nan)

        def mean(value: Expr) -> Expr:
            pull = self._noise(value) / scale
            return value + self.by_label(
                (g.shift(carried * pull, self.axis, -1) - pull) / precision
            )

        return at.apply(mean, x), at(self.by_label(1 / g.sqrt(precision)))

    def continued(self, at: At, known: Array, rng: np.random.Generator) -> Array:
        """Each new value hangs between the one before it and the next known one."""
        fixed = At(at.values, at.sizes, at.axes)
        order, gaps = fixed(self.order).astype(int), fixed(self.gaps)
        x = np.zeros(at.shape)
        x[..., : known.shape[-1]] = known
        old, new = (np.flatnonzero((order < known.shape[-1]) == side) for side in (True, False))
        after = np.append(old, 0)[old.searchsorted(new)]
        series, times = np.cumsum(gaps == 0), gaps.cumsum()
        has_after = (after > new) & (series[after] == series[new])
        has_before = gaps[new] > 0

        carried, before_sd = self._over(at, np.where(has_before, gaps[new], 1))
        onward, after_sd = self._over(at, np.where(has_after, times[after] - times[new], 1))
        spread = np.hypot(onward * before_sd, after_sd)
        cases = [has_before & has_after, has_before, has_after]
        from_before = np.select(cases, [carried * (after_sd / spread) ** 2, carried, 0])
        from_after = np.select(cases, [onward * (before_sd / spread) ** 2, 0, onward])
        noise = np.select(cases, [before_sd * after_sd / spread, before_sd, after_sd])
        noise = noise * rng.standard_normal(noise.shape)
        if (opens := ~(has_before | has_after)).any():
            location, scale, standard = self.opening()
            first = _along(at, int(opens.sum()))
            noise[..., opens] = first(location) + first(scale) * standard.draw(first, rng)
        noise += from_after * x[..., order[after]]
        for i, place in enumerate(new):
            x[..., order[place]] = from_before[..., i] * x[..., order[place - 1]] + noise[..., i]
        return x

    def _over(self, at: At, gaps: Array) -> list[Array]:
        at = _along(at, len(gaps))
        gap = g.placeholder("#gap", *at.axes)
        at.values = {**at.values, gap: gaps}
        return list(map(at, self.transition(gap)))


def _along(at: At, size: int) -> At:
    axis = Axis(Kind.GROUPS, "#new")
    return At(at.values, {**at.sizes, axis: size}, (axis,), at.batch)


class RandomWalk(Series):
    """Normal steps, with the variance `sd`² for each unit of time."""

    sd: Expr = parameter(Domain.POSITIVE)
    start: Distribution = parameter(Domain.DISTRIBUTION)
    order: Expr = parameter(Domain.COUNT)
    rank: Expr = parameter(Domain.COUNT)
    gaps: Expr = parameter(Domain.NON_NEGATIVE)
    axis: Axis = setting()

    def fault(self) -> str | None:
        if self.start.standardised():
            return None
        return f"`start` must cover all numbers, like `Normal(0, 10)`; `{self.start.name}` cannot"

    def opening(self) -> tuple[Expr, Expr, Distribution]:
        standardised = self.start.standardised()
        assert standardised
        return standardised

    def transition(self, gap: Expr) -> tuple[Expr, Expr]:
        return ONE, self.sd * g.sqrt(gap)


class AR1(Series):
    """Stationary around 0. In each unit of time, `rho` is carried over and noise of `sd` added."""

    rho: Expr = parameter(Domain.SIGNED_UNIT)
    sd: Expr = parameter(Domain.POSITIVE)
    order: Expr = parameter(Domain.COUNT)
    rank: Expr = parameter(Domain.COUNT)
    gaps: Expr = parameter(Domain.NON_NEGATIVE)
    axis: Axis = setting()

    def opening(self) -> tuple[Expr, Expr, Distribution]:
        return ZERO, self.sd / g.sqrt((1 - self.rho) * (1 + self.rho)), Normal(ZERO, ONE)

    def transition(self, gap: Expr) -> tuple[Expr, Expr]:
        # Kept off 0, where the logarithm would make the derivative NaN.
        size = g.absolute(self.rho) + 1e-150
        log_size, is_odd = g.log(size), g.equal(gap - 2 * g.floor(0.5 * gap), 1)
        carried = g.where(is_odd, self.rho / size, 1) * g.exp(gap * log_size)
        carried = g.where(g.equal(gap, 1), self.rho, carried)
        return carried, self.sd * g.sqrt(g.expm1(2 * gap * log_size) / g.expm1(2 * log_size))
