"""Density curves of distributions, whether they are exact or known only through draws."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...engines import Marginal
from ...engines.drawn import Drawn
from ...graph import Array

BINS = 320
_TAIL = 0.0002
_REACH = 7  # Interquartile ranges from the median, so that heavy tails leave the bulk visible.


class Line(NamedTuple):
    x: Array
    y: Array


def extent(marginal: Marginal, tail: float = _TAIL) -> tuple[float, float]:
    """A range that holds nearly all of a single number's distribution."""
    low, lower, middle, upper, high = marginal.quantile([tail, 0.25, 0.5, 0.75, 1 - tail]).tolist()
    reach = _REACH * (upper - lower) or math.inf
    return max(low, middle - reach), min(high, middle + reach)


def density(
    marginal: Marginal,
    low: float,
    high: float,
    divisor: Callable[[Array], Array] | None = None,
) -> Line:
    """The density between two values. `divisor` is applied before any smoothing."""
    edges = np.linspace(low, high, BINS + 1)
    x, step = (edges[1:] + edges[:-1]) / 2, (high - low) / BINS
    heights = np.maximum(np.diff(marginal.cdf(edges)), 0) / step
    if divisor:
        with np.errstate(all="ignore"):
            heights = np.nan_to_num(heights / divisor(x), posinf=0)
    if isinstance(marginal, Drawn):
        lower, upper = marginal.quantile([0.25, 0.75])
        # Silverman's rule, a little wider since neighbouring draws are alike.
        heights = smoothed(heights, 0.9 * (upper - lower) * marginal.count**-0.2 / step)
    return Line(x, heights)


def smoothed(heights: Array, width: float) -> Array:
    """A Gaussian kernel, `width` bins wide, reflected at the ends so that bounds stay sharp."""
    if not width > 0:
        return heights
    reach = min(math.ceil(4 * width), len(heights))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(heights, reach, "symmetric"), kernel / kernel.sum(), "valid")
