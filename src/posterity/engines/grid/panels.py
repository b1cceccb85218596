"""Densities along lines, each held as its values at the Chebyshev points of a row of panels.

The quadrature rule is that of Clenshaw and Curtis (1960). It includes each panel's ends, so no
step can hide between a panel's edge and its first point.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...graph import Array
from ..roots import solve

DEGREE = 16
POINTS = DEGREE + 1
LogDensity = Callable[[Array, Array], Array]  # Of (line, place), element by element.


def _rule() -> tuple[Array, Array, Array]:
    """Points on [0, 1], and the maps from values there to Chebyshev series and their integrals."""
    angles = np.linspace(np.pi, 0, POINTS)
    series = np.linalg.inv(np.cos(np.outer(np.arange(POINTS), angles)))
    integral = np.zeros((POINTS, POINTS + 1))
    for k in range(POINTS):
        integral[k, k + 1] = 1 / (4 * (k + 1)) if k else 1 / 2
        if k > 1:
            integral[k, k - 1] = -1 / (4 * (k - 1))
    integral[:, 0] = -integral @ (-1.0) ** np.arange(POINTS + 1)
    return (1 + np.cos(angles)) / 2, series, series @ integral


SHARES, SERIES, _INTEGRAL = _rule()
WEIGHTS = _INTEGRAL.sum(axis=1)
# Weights times these give the last term of the series, which is near 0 if the rule is fine enough.
DOUBTS = SERIES[:, -1] / WEIGHTS
LOWEST = -1e300  # Stands for minus infinity where that would be subtracted from itself.


def places_within(left: Array, right: Array) -> Array:
    places: Array = left[:, None] + (right - left)[:, None] * SHARES
    places[:, -1] = right
    return places


def between(line: Array, edges: Array) -> tuple[Array, Array, Array]:
    """The (line, left, right) of the panels between the edges on each line, in order."""
    order = np.lexsort((edges, line))
    line, edges = line[order], edges[order]
    kept = (line[1:] == line[:-1]) & (edges[1:] > edges[:-1])
    return line[1:][kept], edges[:-1][kept], edges[1:][kept]


def log_totals(line: Array, logs: Array, lines: int) -> Array:
    """The log of the sum of exp(logs) on each line."""
    top = np.full(lines, LOWEST)
    np.maximum.at(top, line, logs)
    with np.errstate(divide="ignore"):
        result: Array = top + np.log(np.bincount(line, np.exp(logs - top[line]), lines))
    return result


class Panels:
    """Panels in order of line and place, with the log density at each one's points."""

    def __init__(self, line: Array, left: Array, right: Array, logs: Array) -> None:
        self.line, self.left, self.right, self.logs = line, left, right, logs

    def __len__(self) -> int:
        return len(self.line)

    def parts(self) -> tuple[Array, Array, Array, Array]:
        return self.line, self.left, self.right, self.logs

    def only(self, kept: Array) -> Panels:
        return Panels(self.line[kept], self.left[kept], self.right[kept], self.logs[kept])

    def edges(self, parts: int = 1) -> tuple[Array, Array]:
        """The (line, place) of every edge, once each panel is divided into equal parts."""
        edges = np.linspace(self.left, self.right, parts + 1, axis=1)
        return self.line.repeat(parts + 1), edges.ravel()

    @cached_property
    def places(self) -> Array:
        return places_within(self.left, self.right)

    @cached_property
    def log_spans(self) -> Array:
        """The length that each point stands for."""
        result: Array = np.log(self.right - self.left)[:, None] + np.log(WEIGHTS)
        return result

    @cached_property
    def log_weights(self) -> Array:
        result: Array = self.logs + self.log_spans
        return result

    @cached_property
    def log_masses(self) -> Array:
        top = np.maximum(self.logs.max(axis=1), LOWEST)
        with np.errstate(divide="ignore"):
            area = np.exp(self.logs - top[:, None]) @ WEIGHTS * (self.right - self.left)
            result: Array = top + np.log(area)
        return result

    @cached_property
    def _integrals(self) -> Array:
        heights = np.exp(self.logs - np.maximum(self.logs.max(axis=1, keepdims=True), LOWEST))
        result: Array = heights @ _INTEGRAL / np.maximum(heights @ WEIGHTS, 1e-300)[:, None]
        return result

    def share_below(self, panel: Array, place: Array) -> Array:
        """The share of each named panel's mass that lies below a place."""
        left, right = self.left[panel], self.right[panel]
        angle = np.arccos((2 * (place - left) / (right - left) - 1).clip(-1, 1))
        terms = np.cos(angle[..., None] * np.arange(POINTS + 1))
        result: Array = np.vecdot(self._integrals[panel], terms).clip(0, 1)
        return result

    def place_at(self, panel: Array, share: Array) -> Array:
        """The inverse of `share_below`."""
        left, right = self.left[panel], self.right[panel]
        return solve(
            lambda x: self.share_below(panel, x) - share, left, right, 1e-13 * (right - left)
        )

    def draw(self, line: Array, rng: np.random.Generator) -> Array:
        """A random place on each named line."""
        totals = log_totals(self.line, self.log_masses, self.line[-1] + 1)
        masses = np.exp(self.log_masses - np.maximum(totals, LOWEST)[self.line])
        running = np.concatenate([[0], masses.cumsum()])
        first, last = self.line.searchsorted(line), self.line.searchsorted(line, "right") - 1
        panel = running.searchsorted(running[first] + rng.random(len(line)), "right") - 1
        return self.place_at(panel.clip(first, last), rng.random(len(line)))
