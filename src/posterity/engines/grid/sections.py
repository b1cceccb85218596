"""Exact quantiles on a mesh, from the places where an expression crosses a level."""

from collections.abc import Callable

import numpy as np

from ...graph import Array
from ..laws import Curve, Law, Weighted
from ..roots import LARGEST_ARCSINH, solve
from .mesh import Lines
from .panels import POINTS

Function = Callable[[Array, list[Array]], Array]  # Of states and coordinates.


def along_one_line(lines: Lines, value: Function) -> Law:
    """The law of a value that rises along the only line."""
    panels = lines.panels
    masses = np.exp(panels.log_masses - panels.log_masses.max())
    masses /= masses.sum()
    running = masses.cumsum()

    def quantile(chances: Array) -> Array:
        wanted = chances.ravel()
        panel = running.searchsorted(wanted).clip(max=len(panels) - 1)
        share = ((wanted - running[panel]) / masses[panel] + 1).clip(0, 1)
        places = panels.place_at(panel, share)
        return value(*lines.located(0 * panel, places)).reshape(chances.shape)

    return Curve(quantile)


class Sections(Law):
    """The law of one value, which must not turn back between neighbouring points of a line."""

    def __init__(self, lines: Lines, value: Function) -> None:
        self.lines, self.value, panels = lines, value, lines.panels
        logs = panels.log_masses + lines.log_weights[panels.line]
        masses = np.exp(logs - logs.max())
        self.masses = masses / masses.sum()
        located = lines.located(panels.line.repeat(POINTS), panels.places.ravel())
        self.values = value(*located).reshape(-1, POINTS)
        weights = np.exp(panels.log_weights - panels.log_masses[:, None]) * self.masses[:, None]
        self.rough = Weighted(self.values.reshape(-1, 1), weights.reshape(-1, 1))
        self._least, self._most = self.values.min(axis=1), self.values.max(axis=1)

    def turns_back(self) -> bool:
        """Whether the value both rises and falls along some line."""
        steps, line = np.diff(self.values, axis=1), self.lines.panels.line
        noise = 1e-13 * np.abs(self.values[:, 1:])
        rises, falls = (
            np.bincount(line, moves.any(axis=1)) for moves in (steps > noise, steps < -noise)
        )
        return bool((rises * falls).any())

    def error(self) -> float:
        """That of the outer rule, at a few levels."""
        levels = self.rough.quantile(np.array([[0.05], [0.3], [0.6], [0.95]]))
        shares = self._shares(levels.ravel())
        doubts = self.masses * self.lines.doubts[self.lines.panels.line]
        return float(np.abs((shares - (shares @ self.masses)[:, None]) @ doubts).max())

    def cdf(self, values: Array) -> Array:
        result: Array = (self._shares(values.ravel()) @ self.masses).clip(0, 1)
        return result.reshape(values.shape)

    def quantile(self, chances: Array) -> Array:
        lower, middle, upper = self.rough.quantile(np.array([[0.1], [0.5], [0.9]])).ravel()
        scale = (upper - lower) or 1.0
        low, high = (self.rough.quantile((chances + by).clip(0, 1)) for by in (-0.15, 0.15))
        ends = np.arcsinh((np.array([low, high]) - middle) / scale)  # A point may be on a pole.
        a, b = np.fmin(ends, LARGEST_ARCSINH).clip(min=-LARGEST_ARCSINH)
        found = solve(lambda u: self.cdf(middle + scale * np.sinh(u)) - chances, a, b, 1e-11)
        inner = middle + scale * np.sinh(found)
        return np.where(chances <= 0, low, np.where(chances >= 1, high, inner))

    def _shares(self, levels: Array) -> Array:
        """How much of each panel's mass has the value at or below each level."""
        panels = self.lines.panels
        shares = (self.values[:, 0] <= levels[:, None]).astype(float)
        level, panel = np.nonzero((self._least <= levels[:, None]) & (levels[:, None] < self._most))
        below = self.values[panel] <= levels[level, None]
        pair, point = np.nonzero(below[:, 1:] != below[:, :-1])
        level, panel = level[pair], panel[pair]
        low, high = panels.places[panel, point], panels.places[panel, point + 1]

        def excess(place: Array) -> Array:
            found: Array = self.value(*self.lines.located(panels.line[panel], place))
            return found - levels[level]

        if len(pair):
            beyond = 1 - panels.share_below(panel, solve(excess, low, high, 1e-11 * (high - low)))
            np.add.at(shares, (level, panel), np.where(below[pair, point], -beyond, beyond))
        return shares


class SideBySide(Law):
    """One law for each element."""

    def __init__(self, laws: list[Law]) -> None:
        self.laws = laws

    def quantile(self, chances: Array) -> Array:
        columns = np.broadcast_to(chances, (len(chances), len(self.laws))).T
        return np.hstack(
            [law.quantile(x[:, None]) for law, x in zip(self.laws, columns, strict=True)]
        )

    def cdf(self, values: Array) -> Array:
        return np.hstack([law.cdf(values) for law in self.laws])
