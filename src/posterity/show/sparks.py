"""Histograms small enough for one line of a table."""

import numpy as np

from ..engines import Marginal
from ..graph import Array

BINS = 12
MAX_ELEMENTS = 5_000
_BARS = " ▁▂▃▄▅▆▇█"
_TAILS = [0.005, 0.995]
_NEGLIGIBLE = 0.005  # Of the highest bar.


def sparks(marginal: Marginal, rows: Array) -> list[str]:
    """A histogram for each of these elements. They share one scale, so they can be compared."""
    if np.prod(marginal.shape) > MAX_ELEMENTS:
        return [""] * len(rows)
    weighted = marginal.weights()
    if weighted and len(weighted[0]) <= BINS:
        heights = weighted[1].reshape(len(weighted[0]), -1)[:, rows]
    else:
        ends = marginal.quantile(_TAILS).reshape(2, -1)[:, rows]
        low, high = ends.min(), ends.max()
        if not (np.isfinite(ends).all() and low < high):
            return [""] * len(rows)
        edges = np.linspace(low, high, BINS + 1)
        if (ends == np.round(ends)).all() and weighted:  # Each bar takes as many whole numbers.
            width = np.ceil((high - low + 1) / BINS)
            edges = np.arange(low - 0.5, high + width, width)
        heights = np.diff(marginal.cdf(edges).reshape(len(edges), -1)[:, rows], axis=0)
    return [_bars(column) for column in heights.T]


def _bars(heights: Array) -> str:
    if not heights.max() > 0:
        return ""
    shares = heights / heights.max()
    levels = np.where(shares > _NEGLIGIBLE, np.maximum(np.rint(shares * (len(_BARS) - 1)), 1), 0)
    return "".join(_BARS[int(level)] for level in levels)
