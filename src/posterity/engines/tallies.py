"""Summaries of the columns of a (draw, element) array."""

import math

import numpy as np

from ..graph import Array

MAX_TABLE_CELLS = 20_000_000
_BINS = 512


def fits_a_table(values: int, shape: tuple[int, ...]) -> bool:
    """Whether a chance for each value and element is worth listing."""
    return values * math.prod(shape) <= MAX_TABLE_CELLS


def quantiles(x: Array, chances: Array, *, is_discrete: bool) -> Array:
    """As `np.quantile` gives them. A vector sort is several times faster than its selection."""
    ordered = np.array(x.T, order="C")
    ordered.sort()
    if is_discrete:
        found = ordered[:, np.maximum(np.ceil(chances * len(x)).astype(int) - 1, 0)]
    else:
        share, whole = np.modf(chances * (len(x) - 1))
        low, high = (ordered[:, place.astype(int)] for place in (whole, whole + (share > 0)))
        found = np.where((low == high) | np.isinf(low), low, low + share * (high - low))
    return np.asarray(np.where(np.isnan(ordered[:, -1:]), np.nan, found).T)


def shortest_interval(x: Array, mass: float) -> Array:
    x = np.sort(x, axis=0)
    span = min(max(math.ceil(mass * len(x)), 1), len(x)) - 1
    first = (x[span:] - x[: len(x) - span]).argmin(axis=0)
    return np.take_along_axis(x, np.stack([first, first + span]), axis=0)


def commonest(x: Array) -> Array:
    counted = (np.unique(column, return_counts=True) for column in x.T)
    return np.array([values[counts.argmax()] for values, counts in counted])


def densest(x: Array) -> Array:
    """The peak of a kernel density estimate, reflected at the ends for modes on a bound."""
    peaks = []
    for column in x.T:
        chances = [0, 0.25, 0.5, 0.75, 1]  # Draws may be infinite, so none are interpolated.
        least, lower, middle, upper, most = np.quantile(column, chances, method="nearest")
        spread = upper - lower
        if not 0 < spread < np.inf:
            peaks.append(middle)
            continue
        ends = max(least, middle - 8 * spread), min(most, middle + 8 * spread)
        counts, edges = np.histogram(column, _BINS, ends)
        # A mode wants a wider kernel than the density does: the power is 1/7, not 1/5.
        width = 0.7 * spread * len(column) ** (-1 / 7) / (edges[1] - edges[0])
        reach = min(math.ceil(4 * width), _BINS)
        kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
        best = np.convolve(np.pad(counts, reach, "symmetric"), kernel, "valid").argmax()
        peaks.append((edges[best] + edges[best + 1]) / 2)
    return np.array(peaks)


def shares_below(x: Array, values: Array) -> Array:
    counts = [column.searchsorted(values, "right") for column in np.sort(x.T)]
    return np.asarray(np.array(counts).T / len(x))


def shares(x: Array, values: Array) -> Array:
    result: Array = shares_below(x, values) - shares_below(x, np.nextafter(values, -np.inf))
    return result
