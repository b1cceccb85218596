"""Rank-normalised R-hat and effective sample sizes.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.diagnostics.autocorrelation import Floats, effective_size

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


def diagnose(draws: ArrayLike) -> Diagnostics:
    """All four diagnostics, for draws shaped (chain, draw, *elements)."""
    return Diagnostics(*_by_chunks(_diagnose, len(Diagnostics._fields), draws))


def ess_mean(draws: ArrayLike) -> Floats:
    """The effective sample size for each element's mean."""
    return _by_chunks(_size_and_error, 2, draws)[0]


def mcse_mean(draws: ArrayLike) -> Floats:
    """The Monte Carlo standard error of each element's mean."""
    return _by_chunks(_size_and_error, 2, draws)[1]


def _by_chunks(
    compute: Callable[[Floats], tuple[Floats, ...]], count: int, draws: ArrayLike
) -> list[Floats]:
    """Give `compute` a few elements at a time, shaped (element, half chain, draw)."""
    draws = np.asarray(draws)
    chains, length, *shape = draws.shape
    elements, half = math.prod(shape), length // 2
    results = np.full((count, elements), np.nan)
    if length >= MIN_DRAWS:
        draws = draws.reshape(chains, length, elements)
        step = max(_CHUNK_VALUES // (chains * length), 1)
        for start in range(0, elements, step):
            chunk = draws[:, :, start : start + step].transpose(2, 0, 1)
            halves = np.empty((len(chunk), 2 * chains, half))
            halves[:, :chains], halves[:, chains:] = chunk[..., :half], chunk[..., -half:]
            finite = np.isfinite(halves).all(axis=(1, 2))
            halves[~finite] = 0
            results[:, start : start + step] = np.where(finite, compute(halves), np.nan)
    return [result.reshape(shape) for result in results]


def _diagnose(halves: Floats) -> tuple[Floats, ...]:
    count, size = len(halves), halves[0].size
    offsets = size * np.arange(count)[:, None]
    order = halves.reshape(count, size).argsort(axis=1)
    order += offsets
    ordered = halves.take(order)

    # The four series share one pass over the lags.
    series = np.empty((4, *halves.shape))
    scores, lower_tail, upper_tail, values = series
    scores.ravel()[order] = _scores(ordered)
    for tail, share in (lower_tail, TAIL_PROBABILITY), (upper_tail, 1 - TAIL_PROBABILITY):
        np.less_equal(halves, ordered[:, int(share * (size - 1)), None, None], out=tail)
    sd = _standardise(halves, ordered[:, 0], ordered[:, -1], out=values)

    # Distances from the median fall and then rise, so a stable sort has only two runs to merge.
    median = ordered[:, size // 2 - 1] / 2 + ordered[:, size // 2] / 2
    distances = np.abs(ordered - median[:, None])
    folding = distances.argsort(axis=1, kind="stable")
    folding += offsets
    folded = np.empty_like(halves)
    folded.ravel()[order.take(folding)] = _scores(distances.take(folding))

    rhat = np.maximum(_rhat(scores), _rhat(folded))
    bulk, lower, upper, mean = effective_size(series.reshape(-1, *halves.shape[1:])).reshape(4, -1)
    return rhat, bulk, np.minimum(lower, upper), sd / np.sqrt(mean)


def _size_and_error(halves: Floats) -> tuple[Floats, ...]:
    sd = _standardise(halves, halves.min(axis=(1, 2)), halves.max(axis=(1, 2)), out=halves)
    size = effective_size(halves)
    return size, sd / np.sqrt(size)


def _standardise(halves: Floats, lowest: Floats, highest: Floats, out: Floats) -> Floats:
    """Centre and scale into `out`, so that no square overflows. Returns each element's sd."""
    scale = np.maximum(highest / 2 - lowest / 2, np.finfo(float).tiny)
    np.subtract(halves, (highest / 2 + lowest / 2)[:, None, None], out=out)
    out *= (1 / scale)[:, None, None]
    flat = out.reshape(len(out), -1)
    flat -= flat.mean(axis=1, keepdims=True)
    sd: Floats = scale * np.sqrt(np.vecdot(flat, flat) / (flat.shape[1] - 1))
    return np.where(highest > lowest, sd, 0)


@lru_cache(maxsize=4)
def _score_table(size: int) -> Floats:
    """Blom's normal scores for the ranks 1, 1.5, 2, ... up to `size`."""
    from statistics import NormalDist

    shares = (np.arange(2, size + 2) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
    return np.concatenate([lower, -lower[-2::-1]])


def _scores(ordered: Floats) -> Floats:
    """The normal score of each value in these sorted rows. Ties share their mean rank."""
    count, size = ordered.shape
    table = _score_table(size)
    scores = np.tile(table[::2], (count, 1))
    repeats = np.zeros((count, size), bool)
    np.equal(ordered[:, 1:], ordered[:, :-1], out=repeats[:, 1:])
    edges = np.flatnonzero(np.diff(repeats.ravel(), append=False))
    first, last = edges[0::2], edges[1::2]  # Of each run of equal values.
    scores.ravel()[_spans(first, last)] = np.repeat(
        table[first % size + last % size], last - first + 1
    )
    return scores


def _spans(first: NDArray[np.intp], last: NDArray[np.intp]) -> NDArray[np.intp]:
    """Every index from each `first` to its `last`, inclusive."""
    lengths = last - first + 1
    return np.arange(lengths.sum()) + np.repeat(last + 1 - lengths.cumsum(), lengths)


def _rhat(scores: Floats) -> Floats:
    draws = scores.shape[2]
    means = scores.mean(axis=2)
    # Scores have mean 0 and variance at most 1, so this short form loses nothing that matters.
    spread = (np.vecdot(scores, scores) / draws - means**2).mean(axis=1)
    between = means.var(axis=1, ddof=1)
    moving = spread > 1e-12
    ratio = (draws - 1) / draws * (1 + between / np.where(moving, spread, 1))
    return np.where(moving, np.sqrt(ratio), np.where(between > 0, np.inf, 1.0))
