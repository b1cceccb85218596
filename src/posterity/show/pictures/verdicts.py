"""The results of sensitivity, comparison and calibration, as their pictures need them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...graph import Array

_BAND = 0.99


class Alternatives(NamedTuple):
    """One conclusion under each prior. The first prior is the stated one."""

    name: str
    priors: Sequence[str]
    mean: Array
    interval: Array | None  # (prior, 2), or None for a probability.
    mass: float


class Scores(NamedTuple):
    """Models from the best down, by their expected log predictive density."""

    names: Sequence[str]
    elpd: Array
    se: Array
    difference_se: Array
    weights: Array


class Influence(NamedTuple):
    """Each row's leave-one-out score, and whether importance sampling had to be replaced."""

    labels: Sequence[str]
    pointwise: Array
    is_mended: Array


class Uniformity(NamedTuple):
    """The share of the ranks in each bin, as a multiple of what a calibrated fit gives."""

    name: str
    edges: Array
    ratio: Array
    band: Array  # (2, bin): where each ratio lies 99 times in 100, if all is well.
    p_value: float


def uniformity(name: str, ranks: Array, draws: int, p_value: float) -> Uniformity:
    """The histogram of ranks from 0 to `draws`."""
    from scipy.stats import binom

    bins = min(20 if len(ranks) >= 400 else 10 if len(ranks) >= 80 else 5, draws + 1)
    edges = np.linspace(0, draws + 1, bins + 1).round()
    shares = np.diff(edges) / (draws + 1)
    expected = shares * len(ranks)
    counts = np.histogram(ranks, edges - 0.5)[0]
    band = np.array(binom.interval(_BAND, len(ranks), shares))
    return Uniformity(name, edges / (draws + 1), counts / expected, band / expected, p_value)
