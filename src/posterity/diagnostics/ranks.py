"""Sorting many rows at once, and the normal scores of their ranks."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from posterity.diagnostics.autocorrelation import Floats

Indices = NDArray[np.intp]


def flat_order(rows: NDArray[np.generic]) -> Indices:
    """Each row's sorting order, as indices into the flattened rows."""
    order = rows.argsort(axis=1, stable=True)
    order += rows.shape[1] * np.arange(len(rows))[:, None]
    return order


def sort_rows(rows: Floats, guide: Floats) -> tuple[Indices, Floats]:
    """Each row's `flat_order` and sorted values. `guide` is the rows scaled into [-1, 1].

    NumPy sorts 16-bit keys by radix, so two such passes over 32 bits of the guide beat one sort
    by comparison. The few rows that 32 bits leave out of order are sorted again.
    """
    keys = (guide * (2**31 - 2**10)).astype(np.int32)
    order = flat_order(keys.astype(np.uint16))
    order = order.take(flat_order((keys >> 16).astype(np.int16).take(order)))
    ordered = rows.take(order)
    for row in np.flatnonzero((ordered[:, 1:] < ordered[:, :-1]).any(axis=1)):
        mended = ordered[row].argsort(stable=True)
        order[row], ordered[row] = order[row, mended], ordered[row, mended]
    return order, ordered


def place_scores(ordered: Floats, order: Indices, out: Floats) -> None:
    """Write each sorted value's normal score where it came from. Ties share their mean rank."""
    size = ordered.shape[1]
    table, flat = _score_table(size), out.reshape(-1)
    flat[order.ravel()] = np.tile(table[::2].copy(), len(order))  # Broadcasting here is slower.

    repeats = np.zeros(ordered.shape, bool)
    np.equal(ordered[:, 1:], ordered[:, :-1], out=repeats[:, 1:])
    edges = np.flatnonzero(np.diff(repeats.ravel(), append=False))
    first, last = edges[0::2], edges[1::2]  # Of each run of equal values.
    lengths = last - first + 1
    tied = np.arange(lengths.sum()) + np.repeat(last + 1 - lengths.cumsum(), lengths)
    flat[order.take(tied)] = np.repeat(table[first % size + last % size], lengths)


@lru_cache(maxsize=4)
def _score_table(size: int) -> Floats:
    """Blom's normal scores for the ranks 1, 1.5, 2, ... up to `size`."""
    from statistics import NormalDist

    shares = (np.arange(2, size + 2) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
    return np.concatenate([lower, -lower[-2::-1]])
