"""Where the chains start: the posterior's modes, and the curvature at each."""

from typing import NamedTuple

import numpy as np

from ...errors import UnreliableFit
from ...graph import Array
from .chains import Chains
from .density import Density
from .metric import DENSE, Metric, estimate

STARTS = 16  # Dispersed starts in the search for further modes.
LEAST_SHARE = 1e-3  # A mode with less of the mass than this is ignored.
_RADIUS = 0.05  # Of the probes for curvature, in standard deviations.


class Mode(NamedTuple):
    position: Array
    metric: Metric
    log_density: float

    @property
    def log_mass(self) -> float:
        """Laplace's approximation, up to a constant."""
        return self.log_density + self.metric.log_volume()


def find_modes(
    density: Density, chains: Chains, start: Array, rng: np.random.Generator
) -> list[Mode]:
    """The modes that hold real mass, heaviest first, with the effects centred on the first."""
    best = _settle(density, chains, _usable(density, chains, start, rng), rng)
    modes = _search(density, chains, best, rng)
    if modes[0] is not best and density.effects:
        modes = _search(density, chains, _settle(density, chains, modes[0].position, rng), rng)
    return modes


def _usable(density: Density, chains: Chains, start: Array, rng: np.random.Generator) -> Array:
    """A point where the density and its gradient are finite: `start`, if it will do."""
    # A little noise keeps clear of the saddle that symmetry often puts at the priors' centre.
    points = start + 1e-3 * chains.metric.colour(rng.standard_normal((1, len(start))))
    for spread in (0.1, 1, 1, 2, 2, 4, 8, 0):
        heights = _heights(chains, points)
        if heights.max() > -np.inf:
            return np.array(points[heights.argmax()])
        points = spread * rng.standard_normal((min(200, 2**22 // len(start) + 1), len(start)))
    raise UnreliableFit(
        density.joint.observed[0].span if density.joint.observed else None,
        "the data are impossible at every value of the unknowns that was tried",
        "Check that the priors allow values under which each row could occur, and that each "
        "argument stays in its range: a `log` or `logit` link ensures that.",
    )


def _heights(chains: Chains, points: Array) -> Array:
    heights, outputs = chains.evaluate(points)
    is_finite = np.isfinite(heights + outputs[:, : chains.unknowns].sum(1))
    return np.where(is_finite, heights, -np.inf)


def _settle(density: Density, chains: Chains, position: Array, rng: np.random.Generator) -> Mode:
    """Climb, centre the effects on what the data say there, and climb again."""
    for budget in (100, 150) if density.effects else ():
        position = chains.climb(position[None], budget, 1e-2)[0]
        density.recentre(position[None], chains.evaluate, rng)
        options = np.array([position * ~density.is_effect, position, position * 0])
        position = _usable(density, chains, options[_heights(chains, options).argmax()], rng)
    for _ in range(5):
        position = chains.climb(position[None], 500, 1e-4)[0]
        mode, distance = _survey(density, chains, position, rng)
        chains.metric = mode.metric
        if distance < 0.5:
            break
    return mode


def _survey(
    density: Density, chains: Chains, position: Array, rng: np.random.Generator
) -> tuple[Mode, float]:
    """The curvature at a point, and how many standard deviations it is from the top."""
    size, metric, radius = len(position), chains.metric, _RADIUS
    count = size + 10 if size <= DENSE else 64
    for _ in range(8):
        white = rng.standard_normal((count, size))
        white[0] = 0
        points = position + radius * metric.colour(white)
        heights, outputs = chains.evaluate(points)
        gradients = outputs[:, :size]
        usable = np.isfinite(heights + gradients.sum(1))
        if usable.sum() < max(count // 3, 2):
            radius /= 30
            continue
        # Far from a standard normal, the probes were too long or too short to be trusted.
        response = metric.whiten_gradients(gradients[usable] - gradients[0]) / radius
        metric = estimate(points[usable], gradients[usable], density.top_level, metric, rng)
        if np.mean((response + white[usable]) ** 2) < 0.5:
            break
    distance = np.abs(metric.whiten_gradients(gradients[0])).max()
    return Mode(position, metric, float(heights[0])), float(distance)


def _search(density: Density, chains: Chains, best: Mode, rng: np.random.Generator) -> list[Mode]:
    """Climb from starts spread over the priors; their mirror images make the cover more even."""
    half = rng.standard_normal((STARTS // 2, len(best.position))) * ~density.is_effect
    half *= np.geomspace(0.3, 2, len(half))[:, None]
    chains.metric = best.metric
    ends = chains.climb(np.vstack([half, -half]), 100, 1e-2)
    heights = _heights(chains, ends)
    modes = [best]

    def is_new(position: Array) -> bool:
        return all(np.abs(m.metric.whiten(position - m.position)).max() > 2 for m in modes)

    for i in np.argsort(-heights):
        # A lower mode can still be heavy if it is wide, but hardly by this much.
        if heights[i] > best.log_density - 30 and is_new(ends[i]):
            end = chains.climb(ends[i : i + 1], 300, 1e-4)[0]
            if is_new(end):
                modes.append(_survey(density, chains, end, rng)[0])
    modes.sort(key=lambda mode: -mode.log_mass)
    return [mode for mode in modes if mode.log_mass >= modes[0].log_mass + np.log(LEAST_SHARE)]
