"""Rank-normalised R-hat and effective sample sizes.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from posterity.diagnostics.autocorrelation import Floats, effective_size
from posterity.diagnostics.ranks import flat_order, place_scores, sort_rows
from posterity.threads import in_threads

MIN_DRAWS = 4
TAIL_PROBABILITY = 0.05
_CHUNK_VALUES = 1 << 16


class Diagnostics(NamedTuple):
    """One value of each for every element.

    A constant element has R-hat 1, full sizes and no error. One with a draw that is not finite,
    or with under four draws a chain, has NaN throughout.
    """

    rhat: Floats
    ess_bulk: Floats
    ess_tail: Floats
    mcse_mean: Floats


def diagnose(draws: ArrayLike, threads: int = 1) -> Diagnostics:
    """All four diagnostics, for draws shaped (chain, draw, *elements)."""
    return Diagnostics(*_by_chunks(_diagnose, len(Diagnostics._fields), draws, threads))


def ess_mean(draws: ArrayLike) -> Floats:
    """The effective sample size for each element's mean."""
    return _by_chunks(_size_and_error, 2, draws)[0]


def mcse_mean(draws: ArrayLike) -> Floats:
    """The Monte Carlo standard error of each element's mean."""
    return _by_chunks(_size_and_error, 2, draws)[1]


def _by_chunks(
    compute: Callable[[Floats], tuple[Floats, ...]], count: int, draws: ArrayLike, threads: int = 1
) -> list[Floats]:
    """Give `compute` a few elements at a time, shaped (element, half chain, draw)."""
    draws = np.asarray(draws)
    chains, length, *shape = draws.shape
    elements, half = math.prod(shape), length // 2
    results = np.full((count, elements), np.nan)
    by_element = draws.reshape(chains, length, elements).transpose(2, 0, 1)
    step = max(_CHUNK_VALUES // max(chains * length, 1), 1)

    def fill(start: int) -> None:
        chunk = by_element[start : start + step]
        halves = np.empty((len(chunk), 2 * chains, half))
        halves[:, :chains], halves[:, chains:] = chunk[..., :half], chunk[..., -half:]
        finite = np.isfinite(halves).all(axis=(1, 2))
        halves[~finite] = 0
        results[:, start : start + step] = np.where(finite, compute(halves), np.nan)

    if length >= MIN_DRAWS:
        # Having freed one large block, glibc keeps each chunk's memory for the next chunk.
        np.empty(32 * _CHUNK_VALUES)
        in_threads(fill, range(0, elements, step), threads)
    return [result.reshape(shape) for result in results]


def _diagnose(halves: Floats) -> tuple[Floats, ...]:
    count, size = len(halves), halves[0].size
    # These four series share one pass over the lags.
    series = np.empty((4, *halves.shape))
    scores, lower_tail, upper_tail, scaled = series
    sd = _scale(halves, out=scaled)
    order, ordered = sort_rows(halves.reshape(count, size), scaled.reshape(count, size))
    place_scores(ordered, order, out=scores)
    for tail, share in (lower_tail, TAIL_PROBABILITY), (upper_tail, 1 - TAIL_PROBABILITY):
        np.less_equal(halves, ordered[:, int(share * (size - 1)), None, None], out=tail)

    # Distances from the median fall and then rise, so a stable sort has only two runs to merge.
    median = ordered[:, size // 2 - 1] / 2 + ordered[:, size // 2] / 2
    distances = np.abs(ordered - median[:, None])
    folding = flat_order(distances)
    folded_scores = np.empty_like(halves)
    place_scores(distances.take(folding), order.take(folding), out=folded_scores)

    rhat = np.maximum(_rhat(scores), _rhat(folded_scores))
    bulk, lower, upper, mean = effective_size(series.reshape(-1, *halves.shape[1:])).reshape(4, -1)
    return rhat, bulk, np.minimum(lower, upper), sd / np.sqrt(mean)


def _size_and_error(halves: Floats) -> tuple[Floats, ...]:
    sd = _scale(halves, out=halves)
    size = effective_size(halves)
    return size, sd / np.sqrt(size)


def _scale(halves: Floats, out: Floats) -> Floats:
    """Map each element into [-1, 1], where no square overflows, and return its own sd."""
    lowest, highest = halves.min(axis=(1, 2)), halves.max(axis=(1, 2))
    middle = lowest + (highest / 2 - lowest / 2)
    reach = np.maximum(np.maximum(highest - middle, middle - lowest), np.finfo(float).tiny)
    np.subtract(halves, middle[:, None, None], out=out)
    out *= (1 / reach)[:, None, None]
    flat = out.reshape(len(out), -1)
    squares = np.vecdot(flat, flat) - flat.sum(axis=1) ** 2 / flat.shape[1]
    sd: Floats = reach * np.sqrt(squares / (flat.shape[1] - 1))
    return sd


def _rhat(scores: Floats) -> Floats:
    draws = scores.shape[2]
    means = scores.mean(axis=2)
    # Scores have mean 0 and variance at most 1, so this short form loses nothing that matters.
    spread = (np.vecdot(scores, scores) / draws - means**2).mean(axis=1)
    between = means.var(axis=1, ddof=1)
    moving = spread > 1e-12
    ratio = (draws - 1) / draws * (1 + between / np.where(moving, spread, 1))
    return np.where(moving, np.sqrt(ratio), np.where(between > 0, np.inf, 1.0))
