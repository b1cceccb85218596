"""Ratios of normalising constants by bridge sampling (Meng and Wong, 1996), with their errors."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..diagnostics import mcse_mean
from ..engines import Posterior
from ..errors import UnreliableFit
from ..graph import LOG_ROOT_TWO_PI, Array

if TYPE_CHECKING:
    from ..engines.nuts import Sampler

AIMED_ERROR = 0.01
LARGEST_ERROR = 0.1  # In a log evidence: a tenth, or so, of a Bayes factor.
ROUNDS = (250, 1000, 4000, 16_000)  # Draws a chain.
MOST_NUMBERS = 100_000_000  # Unknowns × draws in a round.
_CHAINS = 4
_SETTLING = 1000  # Draws a chain, at least, that show the new chains to have converged.
_DRAWS_FOR_EACH_CORRELATION = 100  # For each unknown, before a covariance is worth estimating.
_AT_A_TIME = 500


class Bridged(NamedTuple):
    """A log ratio, and its standard error."""

    value: float
    error: float


def log_mean_exp(x: Array) -> Array:
    """Along the last dimension."""
    top = np.nan_to_num(x.max(-1, keepdims=True), neginf=0)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(x - top).mean(-1)) + top[..., 0])


def bridge(at_first: Array, at_second: Array) -> Bridged:
    """log(Z₁ / Z₂), from log(q₁ / q₂) at draws of each density, shaped (chain, draw).

    The error is Frühwirth-Schnatter's (2004), which allows for autocorrelation.
    """
    if not (np.isfinite(at_first).any() and np.isfinite(at_second).any()):
        return Bridged(math.nan, math.inf)
    value = float(np.median(at_first))
    for _ in range(1000):
        first, second = -np.logaddexp(0, at_first - value), -np.logaddexp(0, value - at_second)
        step = float(log_mean_exp(second.ravel()) - log_mean_exp(first.ravel()))
        value += step
        if abs(step) < 1e-9:
            break
    else:  # It swings to and fro where the two sets of draws do not overlap.
        return Bridged(value, math.inf)
    terms = [np.exp(x - x.max()) for x in (first, second)]
    return Bridged(value, math.hypot(*(float(mcse_mean(x) / x.mean()) for x in terms)))


def log_evidence(posterior: Posterior, threads: int | None = None) -> Bridged:
    """The log probability of the data: the engine's own figure, or else a bridged one."""
    if posterior.sampled is None:
        assert posterior.log_evidence is not None
        return Bridged(posterior.log_evidence, posterior.error or 0.0)
    from ..engines import nuts

    rng = np.random.default_rng([posterior.seed, 2])
    with nuts.sampling():
        tuning = posterior.sampled.tuning
        sampler = nuts.Sampler(posterior.joint, posterior.seed, _CHAINS, tuning, threads=threads)
        # These chains are new, so they too must be shown to converge.
        sampler.finish(_SETTLING, max(math.prod(posterior.batch), ROUNDS[-1] * _CHAINS) // _CHAINS)
        most = MOST_NUMBERS // (2 * _CHAINS * sampler.chains.unknowns)
        for count in ROUNDS:
            found = _to_a_normal(sampler, max(min(count, most), 100), rng)
            if found.error <= AIMED_ERROR or count >= most:
                break
    if not found.error <= LARGEST_ERROR:
        size = f"is {found.error:.2g}" if found.error < 1 else "is too large to measure"
        raise UnreliableFit(
            None,
            f"the log evidence cannot be trusted: its error {size}, and the limit is "
            f"{LARGEST_ERROR}",
            f"The posterior of these {sampler.chains.unknowns:,} unknowns is too far from normal "
            "for bridge sampling. Compare models with `loo` instead.",
        )
    return found


def _to_a_normal(sampler: "Sampler", count: int, rng: np.random.Generator) -> Bridged:
    """Bridge to a normal that is fitted to draws of its own.

    The posterior is averaged with its mirror image, which keeps its integral and removes its skew
    (Meng and Schilling's Warp-III, 2002).
    """
    chains, size = sampler.chains, sampler.chains.unknowns
    metric = chains.metric

    def draws() -> Array:
        positions = chains.run(np.empty((_CHAINS, count, size)), chains.position_at).draws
        return positions.reshape(-1, size)

    training = draws()
    centre = training.mean(0)
    white = metric.whiten(training - centre)
    scale = white.std(0)
    is_dense = 1 < size <= len(white) / _DRAWS_FOR_EACH_CORRELATION
    root = np.linalg.cholesky(np.corrcoef(white.T)) if is_dense else None
    volume = metric.log_volume() + np.log(scale).sum() + size * LOG_ROOT_TWO_PI
    volume += 0 if root is None else np.log(root.diagonal()).sum()

    def log_ratios(standard: Array) -> Array:
        ratios = []
        for z in np.array_split(standard, -(-len(standard) // _AT_A_TIME)):
            away = metric.colour((z if root is None else z @ root.T) * scale)
            heights = np.array([chains.evaluate(centre + sign * away)[0] for sign in (1, -1)])
            heights[np.isnan(heights)] = -np.inf
            ratios.append(log_mean_exp(heights.T) + 0.5 * (z**2).sum(1) + volume)
        return np.concatenate(ratios).reshape(_CHAINS, count)

    white = metric.whiten(draws() - centre) / scale
    own = white if root is None else np.linalg.solve(root, white.T).T
    return bridge(log_ratios(own), log_ratios(rng.standard_normal(own.shape)))
