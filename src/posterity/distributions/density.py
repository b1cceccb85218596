"""A prior of any shape, normalised numerically."""

import numpy as np

from ..graph import (
    Array,
    Axis,
    Expr,
    Kind,
    absolute,
    evaluate_all,
    log,
    position,
    smallest,
    square,
    substitute,
    total,
)
from .at import At
from .base import Distribution
from .parameters import Domain, parameter, setting
from .support import Interval, Support, contains
from .terms import require

# The area is good to about 1e-9 under a smooth shape, and to about 1e-5 across a jump.
_CELLS = Axis(Kind.ELEMENTS, "~cells", 2**16)
_COARSE_CELLS = Axis(Kind.ELEMENTS, "~coarse cells", 3**9)
_AGREEMENT = 1e-3


class Density(Distribution):
    """In proportion to `shape`, an expression in the placeholder `variable`, between bounds."""

    shape: Expr = parameter(Domain.SHAPE)
    lower: Expr = parameter(Domain.REAL)
    upper: Expr = parameter(Domain.REAL)
    variable: Expr = setting()
    fixed_arguments = True

    def _height(self, x: Expr) -> Expr:
        return substitute([self.shape], {self.variable: x})[0]

    def _place(self, cells: Axis, offset: float) -> Expr:
        """A point in each cell. Cells shrink towards the bounds, where shapes may be infinite."""
        t = (position(cells) + offset) / cells.size
        return self.lower + (self.upper - self.lower) * square(t) / (square(t) + square(1 - t))

    def _areas(self, cells: Axis = _CELLS) -> Expr:
        widths = self._place(cells, 1) - self._place(cells, 0)
        return self._height(self._place(cells, 0.5)) * widths

    def _average(self, values: Expr) -> Expr:
        return total(values * self._areas(), _CELLS) / total(self._areas(), _CELLS)

    def _running_chance(self, at: At) -> tuple[Array, Array]:
        """The edges of the cells, and the chance below each."""
        wanted = [self.lower, self._place(_CELLS, 1), self._areas()]
        lower, edges, areas = evaluate_all(wanted, at.values, at.sizes)
        running = np.append(0, areas).cumsum()
        return np.append(lower, edges), running / running[-1]

    def fault(self) -> str | None:
        if any(each.axes for each in self.expressions()):
            return "`Density` needs one shape and one pair of bounds, not one for each row or group"
        return None

    def conditions(self) -> list[tuple[Expr, str]]:
        area, coarse = (total(self._areas(cells), cells) for cells in (_CELLS, _COARSE_CELLS))
        return [
            (self.lower < self.upper, "`lower` must be below `upper`"),
            (
                smallest(self._areas(), _CELLS) >= 0,
                "the shape must be 0 or more everywhere between the bounds",
            ),
            (area > 0, "the shape must be above 0 somewhere between the bounds"),
            (
                absolute(coarse / area - 1) < _AGREEMENT,
                "the shape must have a finite area, and no peak far narrower than the bounds",
            ),
        ]

    def support(self) -> Support:
        return Interval(self.lower, self.upper)

    def log_density(self, x: Expr) -> Expr:
        inside = require(contains(self.support(), x))
        return log(self._height(x)) - log(total(self._areas(), _CELLS)) + inside

    def expectation(self) -> Expr:
        return self._average(self._place(_CELLS, 0.5))

    def variance(self) -> Expr:
        return self._average(square(self._place(_CELLS, 0.5) - self.expectation()))

    def cdf(self, at: At, x: Array | float) -> Array:
        return np.asarray(np.interp(x, *self._running_chance(at)))

    def quantile(self, at: At, q: Array | float) -> Array:
        edges, running = self._running_chance(at)
        end = np.searchsorted(running, np.clip(q, np.finfo(float).tiny, 1))
        short = (running[end] - q) / (running[end] - running[end - 1])
        return np.asarray(edges[end] - short * (edges[end] - edges[end - 1]))
