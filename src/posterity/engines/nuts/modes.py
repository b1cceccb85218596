"""Where the chains start: the posterior's modes, and the curvature at each."""

import math
from typing import NamedTuple

import numpy as np

from ...errors import UnreliableFit
from ...graph import Array
from .chains import Chains
from .density import Density
from .metric import DENSE, Metric, estimate
from .pulls import recentre

STARTS = 16  # Dispersed starts in the search for further modes.
_SCANNED = 30  # Top-level coordinates that are also searched one at a time.
_SCAN_POINTS, _SCAN_READS = 1200, 2_000_000  # At most, and times the numbers that each reads.
LEAST_SHARE = 1e-3  # A mode with less of the mass than this is ignored.
_HEAVY_SHARE = 0.02  # One with this much, by Laplace's rough guess, must be among the draws.
_MOST_NUMBERS = 1 << 21
_FUNNEL = 20  # A peak with this much less log mass than the priors' centre is no place to start.
_RADIUS = 0.05  # Of the probes for curvature, in standard deviations.


class Mode(NamedTuple):
    position: Array
    metric: Metric
    log_density: float
    is_peak: bool = True

    @property
    def log_mass(self) -> float:
        """Laplace's approximation, up to a constant."""
        return self.log_density + self.metric.log_volume()


def find_modes(
    density: Density, chains: Chains, start: Array, rng: np.random.Generator
) -> list[Mode]:
    """The modes that hold real mass, heaviest first, with the effects centred on the first."""
    start = _usable(density, chains, start, rng)
    untuned, first = density.tuning, _rough(chains, start)
    if not chains.metric.stretch.size:
        chains.metric = first.metric
    best = _settle(density, chains, start, rng)
    if best.log_mass < first.log_mass - _FUNNEL:
        # The peak is the tip of a funnel, and holds no mass. The chains must find their own way.
        density.retune(untuned)
        chains.metric = first.metric
        position = _recentred(density, chains, chains.climb(start[None], 8, 0)[0], rng)
        return [_rough(chains, position)._replace(is_peak=False)]
    modes = _search(density, chains, best, rng)
    if modes[0] is not best and density.effects:
        modes = _search(density, chains, _settle(density, chains, modes[0].position, rng), rng)
    return modes


def heavy_values(density: Density, chains: Chains, modes: list[Mode]) -> list[Array]:
    """The unknowns' values at each of several modes that the draws must not miss."""
    least = modes[0].log_mass + math.log(_HEAVY_SHARE)
    heavy = np.array([mode.position for mode in modes if mode.log_mass >= least])
    return list(chains.evaluate(heavy)[1][:, density.values_at :]) if len(heavy) > 1 else []


def _usable(density: Density, chains: Chains, start: Array, rng: np.random.Generator) -> Array:
    """A point where the density and its gradient are finite: `start`, if it will do."""
    points = start[None]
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
    for budget in (40, 100) if density.effects else ():
        position = _recentred(density, chains, chains.climb(position[None], budget, 1e-2)[0], rng)
    return _summit(density, chains, position, rng)


def _summit(density: Density, chains: Chains, position: Array, rng: np.random.Generator) -> Mode:
    """Climb to the very top: a point part way along a bent ridge could pass for another mode."""
    for _ in range(5):
        position = chains.climb(position[None], 500, 1e-8)[0]
        mode, distance = _survey(density, chains, position, rng)
        chains.metric = mode.metric
        if distance < 0.02:
            break
    return mode


def _recentred(density: Density, chains: Chains, point: Array, rng: np.random.Generator) -> Array:
    """Centre the effects at a point, and return a good one in the new coordinates."""
    recentre(density, point[None], chains.evaluate, rng)
    chains.metric = Metric.diagonal(np.where(density.is_effect, 1, chains.metric.scale))
    options = np.array([point * ~density.is_effect, point, point * 0])
    return _usable(density, chains, options[_heights(chains, options).argmax()], rng)


def _rough(chains: Chains, position: Array) -> Mode:
    """With each coordinate's standard deviation given the rest, at any order of magnitude."""
    scales = chains.metric.scale.copy()
    (height,), (slope,) = chains.evaluate(position[None])
    unsure = np.arange(len(position))
    for _ in range(8):
        turns = np.arange(unsure.size) % max(min(64, _MOST_NUMBERS // len(position)), 8)
        points = np.tile(position, (turns.max() + 1, 1))
        points[turns, unsure] += np.copysign(_RADIUS * scales[unsure], slope[unsure])
        heights, outputs = chains.evaluate(points)
        curvature = np.abs(outputs[turns, unsure] - slope[unsure]) * scales[unsure] / _RADIUS
        factor = np.where(np.isfinite(heights[turns] + curvature), curvature**-0.5, 0)
        # The coordinates are in units of the priors' scales, so none is much wider than 1.
        factor = np.minimum(factor.clip(1e-2, 30), 2 / scales[unsure])
        scales[unsure] *= factor
        unsure = unsure[np.abs(np.log(factor)) > 2]
        if not unsure.size:
            break
    return Mode(position, Metric.diagonal(scales), float(height))


def _survey(
    density: Density, chains: Chains, position: Array, rng: np.random.Generator
) -> tuple[Mode, float]:
    """The curvature at a point, and how many standard deviations it is from the top."""
    size = len(position)
    metric = _rough(chains, position).metric
    count = size + 10 if size <= DENSE else 64
    for _ in range(3):
        white = rng.standard_normal((count, size))
        white[0] = 0
        x = metric.colour(white)
        heights, outputs = chains.evaluate(position + _RADIUS * x)
        g = (outputs[:, :size] - outputs[0, :size]) / _RADIUS
        usable = np.isfinite(heights + g.sum(1))
        if usable.sum() < 4:
            break
        # Far from a standard normal, the probes were too long or too short to be trusted.
        misfit = np.mean((metric.whiten_gradients(g[usable]) + white[usable]) ** 2)
        new = estimate(x[usable], g[usable], density.top_level, metric, 1e-6, rng)
        change = np.log(new.stretch).max(initial=0) - np.log(metric.stretch).max(initial=0)
        metric = new
        if misfit < 0.1 or (misfit < 30 and change < 3 and size <= DENSE):
            break
    distance = np.abs(metric.whiten_gradients(outputs[0, :size])).max()
    return Mode(position, metric, float(heights[0])), float(distance)


def _levels(count: int, reach: float = 2.5) -> Array:
    """Out to `reach` standard deviations of a prior, closer together near its centre."""
    return np.sinh(np.linspace(-2, 2, count)) * (reach / math.sinh(2))


def _other_slopes(density: Density, chains: Chains, best: Mode) -> list[Array]:
    """Points that differ from the mode in one coordinate, where uphill leads away from it."""
    coordinates = density.top_level[~density.is_effect[density.top_level]][:_SCANNED]
    if not coordinates.size:
        return []
    # A narrow mode attracts few starts, so a cheap density is scanned more finely, and farther.
    numbers = chains.reads + len(best.position)
    count = min(_SCAN_READS // numbers, _SCAN_POINTS) // coordinates.size
    levels = _levels(count, 4) if count > 20 else _levels(10)
    which, rows = coordinates.repeat(len(levels)), np.arange(coordinates.size * len(levels))
    points = np.tile(best.position, (len(rows), 1))
    points[rows, which] = np.tile(levels, coordinates.size)
    heights, outputs = chains.evaluate(points)
    leads_away = outputs[rows, which] * (points[rows, which] - best.position[which]) > 1
    lines = np.where(leads_away, heights, -np.inf).reshape(coordinates.size, -1)
    beside = np.pad(lines, [(0, 0), (1, 1)], constant_values=-np.inf)
    tops = np.flatnonzero((lines > beside[:, :-2]) & (lines >= beside[:, 2:]))  # One a slope.
    return list(points[tops[np.argsort(-heights[tops])[:STARTS]]])


def _search(density: Density, chains: Chains, best: Mode, rng: np.random.Generator) -> list[Mode]:
    """Climb from starts spread over the priors, and from any sign of another slope."""
    chains.metric, modes = best.metric, [best]
    # A Latin hypercube: every coordinate gets starts on both sides, near and far.
    levels = np.tile(_levels(STARTS)[:, None], len(best.position))
    starts = rng.permuted(levels, axis=0) * ~density.is_effect
    ends = chains.climb(np.vstack([starts, *_other_slopes(density, chains, best)]), 100, 1e-2)

    def is_new(position: Array) -> bool:
        return all(np.abs(m.metric.whiten(position - m.position)).max() > 2 for m in modes)

    ends = ends[[is_new(end) for end in ends]]
    if not len(ends):
        return modes
    if len(best.position) <= DENSE:
        ends = chains.climb(ends, 500, 1e-2)
    heights = _heights(chains, ends)
    for i in np.argsort(-heights):
        # A lower mode can still be heavy if it is wide, but hardly by this much.
        if heights[i] > best.log_density - 30 and is_new(ends[i]):
            chains.metric = best.metric
            if is_new((mode := _summit(density, chains, ends[i], rng)).position):
                modes.append(mode)
    modes.sort(key=lambda mode: -mode.log_mass)
    return [mode for mode in modes if mode.log_mass >= modes[0].log_mass + math.log(LEAST_SHARE)]
