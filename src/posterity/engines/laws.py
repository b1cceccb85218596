"""Distributions of a row of elements, known well enough to give their quantiles exactly."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ..graph import Array
from .roots import solve

_ROUNDING = 1e-12  # So that 0.1 + 0.4 reaches the median.


class Law(ABC):
    """Arguments are shaped (k, element) or (k, 1), and answers (k, element)."""

    @abstractmethod
    def quantile(self, chances: Array) -> Array: ...

    def cdf(self, values: Array) -> Array:
        ends = np.zeros_like(values), np.ones_like(values)
        found = solve(lambda chances: self.quantile(chances) - values, *ends, 1e-13)
        least, most = self.quantile(np.array([[0.0], [1.0]]))
        return np.where(values >= most, 1.0, np.where(values < least, 0.0, found))

    def hdi(self, mass: float) -> Array:
        start = self._shortest(mass)
        return self.quantile(np.concatenate([start, np.minimum(start + mass, 1)]))

    def mode(self) -> Array:
        """The middle of a very short interval, or the bound that such an interval touches."""
        mass = 1e-4
        start = self._shortest(mass)
        middle = np.where(start < 1e-9, 0, np.where(start > 1 - mass - 1e-9, 1, start + mass / 2))
        result: Array = self.quantile(middle)[0]
        return result

    def _shortest(self, mass: float) -> Array:
        """The chance below the shortest interval that holds `mass`, by zooming in on it."""
        low, high = np.zeros((1, 1)), np.full((1, 1), 1 - mass)
        for count in (33, *[9] * 8):
            starts = low + (high - low) * np.linspace(0, 1, count)[:, None]
            ends = self.quantile(np.concatenate([starts, np.minimum(starts + mass, 1)]))
            widths = np.nan_to_num(ends[count:] - ends[:count], nan=np.inf)
            step = (high - low) / (count - 1)
            best: Array = low + step * widths.argmin(axis=0)
            low, high = np.maximum(best - step, 0), np.minimum(best + step, 1 - mass)
        return best


class Curve(Law):
    """A law given by functions."""

    def __init__(
        self, quantile: Callable[[Array], Array], cdf: Callable[[Array], Array] | None = None
    ) -> None:
        self._quantile, self._cdf = quantile, cdf

    def quantile(self, chances: Array) -> Array:
        return self._quantile(chances)

    def cdf(self, values: Array) -> Array:
        return self._cdf(values) if self._cdf else super().cdf(values)


class Weighted(Law):
    """A law on listed values. Both arguments broadcast to (value, element)."""

    def __init__(self, values: Array, weights: Array) -> None:
        values, weights = np.broadcast_arrays(values, weights)
        order = values.argsort(axis=0, kind="stable")
        self.values = np.take_along_axis(values, order, axis=0)
        self.weights = np.take_along_axis(weights, order, axis=0)
        self.running = self.weights.cumsum(axis=0)

    def quantile(self, chances: Array) -> Array:
        wanted = np.maximum(chances * (1 - _ROUNDING) * self.running[-1], np.finfo(float).tiny)
        return np.take_along_axis(self.values, _count_below(self.running, wanted), axis=0)

    def cdf(self, values: Array) -> Array:
        count = _count_below(self.values, np.nextafter(values, np.inf))
        return np.where(count > 0, np.take_along_axis(self.running, count - 1, axis=0), 0)

    def chances(self, values: Array) -> Array:
        """The chance of each of these values, as a sum, so that tiny chances keep their digits."""
        order = values.argsort()
        place = values[order].searchsorted(self.values).clip(max=len(values) - 1)
        elements = self.values.shape[1]
        cells = order[place] * elements + np.arange(elements)
        weights = np.where(values[order[place]] == self.values, self.weights, 0)
        return np.bincount(cells.ravel(), weights.ravel(), len(values) * elements).reshape(
            -1, elements
        )

    def hdi(self, mass: float) -> Array:
        before = self.running - self.weights
        last = _count_below(self.running, (before + mass) * (1 - _ROUNDING))
        reaches = (last < len(last)) & (self.weights > 0)
        last = last.clip(max=len(last) - 1)
        widths = np.where(reaches, np.take_along_axis(self.values, last, 0) - self.values, np.inf)
        held = np.take_along_axis(self.running, last, 0) - before
        shortest = widths <= widths.min(axis=0) * (1 + 1e-9)
        first = np.where(shortest, held, -1).argmax(axis=0)[None]
        ends = np.concatenate([first, np.take_along_axis(last, first, 0)])
        return np.take_along_axis(self.values, ends, 0)

    def mode(self) -> Array:
        edge = np.ones_like(self.values[:1], bool)
        starts = np.concatenate([edge, self.values[1:] != self.values[:-1]])
        before = np.maximum.accumulate(np.where(starts, self.running - self.weights, 0), axis=0)
        result: Array = np.take_along_axis(self.values, (self.running - before).argmax(0)[None], 0)
        return result.reshape(-1)


def _count_below(ordered: Array, wanted: Array) -> Array:
    """`searchsorted` in every column at once."""
    count = np.zeros((len(wanted), ordered.shape[1]), np.intp)
    for bit in reversed(range(len(ordered).bit_length())):
        trial = count + (1 << bit)
        value = np.take_along_axis(ordered, np.minimum(trial, len(ordered)) - 1, axis=0)
        count = np.where((trial <= len(ordered)) & (value < wanted), trial, count)
    return count
