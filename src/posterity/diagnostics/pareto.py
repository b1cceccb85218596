"""Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from posterity.diagnostics.autocorrelation import Floats

MIN_TAIL = 5
_CHUNK_VALUES = 1 << 16
_PRIOR_DRAWS, _PRIOR_K = 10, 0.5  # The paper's weak prior on the shape.


def reliable_k(draws: int) -> float:
    """The largest Pareto k at which this many smoothed weights can be trusted."""
    return min(1 - 1 / math.log10(draws), 0.7)


def psis(log_weights: ArrayLike, r_eff: float = 1.0) -> tuple[Floats, Floats]:
    """Smooth log weights shaped (*rows, draw), and estimate each row's Pareto k.

    Each row of the result sums to one as weights. `r_eff` is effective draws per draw.
    With too few draws to fit a tail, or no finite largest weight, k is inf.
    """
    smoothed = np.array(log_weights, np.float64, order="C")
    draws = smoothed.shape[-1]
    rows = smoothed.reshape(-1, draws)
    tail = int(min(draws / 5, 3 * math.sqrt(draws / r_eff)))
    k = np.full(len(rows), np.inf)
    step = max(_CHUNK_VALUES // draws, 1)
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            chunk -= chunk.max(axis=1, keepdims=True)
            if tail >= MIN_TAIL:
                k[start : start + step] = _smooth_tails(chunk, tail)
            chunk -= np.log(np.exp(chunk).sum(axis=1, keepdims=True))
    return smoothed, k.reshape(smoothed.shape[:-1])


def _smooth_tails(rows: Floats, tail: int) -> Floats:
    """Replace each row's largest log weights by the fitted quantiles, and return k."""
    index = np.arange(len(rows))[:, None]
    largest = rows.argpartition(-tail - 1, axis=1)[:, -tail - 1 :]
    largest = largest[index, rows[index, largest].argsort(axis=1)]
    weights = np.exp(rows[index, largest])
    cutoff = weights[:, :1]
    excess = weights[:, 1:] - cutoff
    k, sigma = _fit_pareto(excess)

    exponential = -np.log1p(-(np.arange(tail) + 0.5) / tail)
    quantiles = cutoff + sigma[:, None] * np.expm1(k[:, None] * exponential) / k[:, None]
    fitted = np.isfinite(k)
    rows[index[fitted], largest[fitted, 1:]] = np.minimum(np.log(quantiles[fitted]), 0)
    k[~fitted] = _implied_k(rows[~fitted])
    return k


def _implied_k(rows: Floats) -> Floats:
    """The k that matches the weights' effective size, by the paper's ESS = S / 10^(k / (1 - k)).

    No tail can be fitted to runs of equal weights, as from a discrete unknown or from underflow.
    """
    weights = np.exp(rows)
    loss = np.log10(np.mean(weights**2, axis=1) / np.mean(weights, axis=1) ** 2)
    return np.where(np.isnan(loss), np.inf, loss / (1 + loss))


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape and scale for each sorted row, by Zhang and Stephens's (2009) posterior mean."""
    size = excess.shape[1]
    points = 30 + math.isqrt(size)
    quartile = excess[:, int(size / 4 + 0.5) - 1]
    spacing = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    theta = 1 / excess[:, -1:] + spacing / (3 * quartile[:, None])

    terms = -theta[:, :, None] * excess[:, None, :]
    shapes = np.log1p(terms, out=terms).mean(axis=2)
    profile = size * (np.log(-theta / shapes) - shapes - 1)
    profile[theta == 0] = -np.inf
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    best = np.vecdot(theta, weights) / weights.sum(axis=1)

    k = np.log1p(-best[:, None] * excess).mean(axis=1)
    return (size * k + _PRIOR_DRAWS * _PRIOR_K) / (size + _PRIOR_DRAWS), -k / best
