"""Measure how the data pull on each group effect, by nudging the compiled density."""

from collections.abc import Callable

import numpy as np

from ...graph import Array, Expr
from ...native import Packing
from ...rewrite import Effect
from .density import Density

Evaluate = Callable[[Array], tuple[Array, Array]]

_NUDGE = 1e-4
_TURNS = 32  # Groups are nudged in this many turns, lest they disturb each other's pull.
_MOST_NUMBERS = 1 << 20


def recentre(density: Density, points: Array, evaluate: Evaluate, rng: np.random.Generator) -> None:
    """Centre the effects on what the data say around these points.

    The finest go first, so that what is left of the pull on the coarser ones allows for them.
    """
    points = points.copy()
    for effect in reversed(density.effects):
        density.retune(_Gauge(density, effect, points, evaluate).tuning(rng))
        for node in effect.free:
            points[:, density.places[node]] = 0


class _Gauge:
    """Fits pull = h - I w - couplings × leaders, for each group of one effect."""

    def __init__(self, density: Density, effect: Effect, points: Array, evaluate: Evaluate) -> None:
        self.density, self.effect, self.evaluate = density, effect, evaluate
        self.middle = points.mean(0)
        readings = evaluate(np.vstack([self.middle, points]))[1]
        self.base, self.average = readings[0], readings[1:].mean(0)
        plate = effect.free[0].axes
        # A leader on the same axis acts group by group; any other acts on every group.
        self.local = effect.free + [node for node in effect.couplings if node.axes == plate]
        self.shared = [node for node in effect.couplings if node.axes != plate]
        self.pull_at = np.array([np.r_[density.pulls[x]] for x in effect.free]).T
        self.local_at = np.array([np.r_[self.density.latents[node]] for node in self.local]).T

    def tuning(self, rng: np.random.Generator) -> dict[Expr, Array]:
        effect, size = self.effect, len(self.effect.free)
        slopes = self._local_slopes(rng)
        information, concave = _concave_part(slopes[..., :size])
        slopes = np.concatenate([information, concave @ slopes[..., size:]], axis=-1)
        potential = concave @ self.average[self.pull_at, None]
        potential += slopes @ self.average[self.local_at, None]
        found = {
            node: information[:, i, j]
            for i, row in enumerate(effect.pull.information)
            for j, node in enumerate(row)
        }
        for j, leader in enumerate(self.local[size:], size):
            found.update(zip(effect.couplings[leader], slopes[..., j].T, strict=True))
        if self.shared:
            at = [np.r_[self.density.latents[node]] for node in self.shared]
            shared = concave @ self._shared_slopes(slopes, np.concatenate(at))
            potential += shared @ self.average[np.concatenate(at), None]
            blocks = np.split(shared, np.cumsum([len(each) for each in at[:-1]]), axis=-1)
            for leader, block in zip(self.shared, blocks, strict=True):
                for k, node in enumerate(effect.couplings[leader]):
                    # Values are packed with their first axis running fastest.
                    found[node] = block[:, k].ravel("C" if node.axes[:1] == leader.axes else "F")
        found.update(zip(effect.pull.potential, potential[..., 0].T, strict=True))
        sizes = self.density.program.sizes
        return {x: Packing([x.axes], sizes).unpack(_finite(found[x]))[0] for x in found}

    def _local_slopes(self, rng: np.random.Generator) -> Array:
        """How each pull falls with each local value, as (group, pull, value)."""
        groups = np.arange(len(self.local_at))
        turns = min(len(groups), _TURNS, max(_MOST_NUMBERS // len(self.middle), 2))
        moved = np.tile(self.middle, (len(self.local), turns, 1))
        for part, node in zip(moved, self.local, strict=True):
            nudges = np.where(rng.random(len(groups)) < 0.5, _NUDGE, -_NUDGE)
            part[groups % turns, self.density.places[node].start + groups] += nudges
        change = (self.evaluate(moved.reshape(-1, moved.shape[-1]))[1] - self.base).reshape(
            *moved.shape[:2], -1
        )
        pulls, values = (
            change[:, groups[:, None] % turns, at].swapaxes(0, 1)
            for at in (self.pull_at, self.local_at)
        )
        return -_solve(values, pulls).mT

    def _shared_slopes(self, local_slopes: Array, at: Array) -> Array:
        """How each pull falls with each shared leader, as (group, pull, leader)."""
        moved = np.tile(self.middle, (len(at), 1))
        moved[np.arange(len(at)), np.r_[*(self.density.places[x] for x in self.shared)]] += _NUDGE
        change = self.evaluate(moved)[1] - self.base
        explained = np.einsum("gkj,ngj->ngk", local_slopes, change[:, self.local_at])
        rest = change[:, self.pull_at] + explained
        slopes = -_solve(change[None, :, at], rest.reshape(1, len(at), -1))[0]
        return np.moveaxis(np.asarray(slopes).reshape(rest.shape), 0, -1)


def _finite(x: Array) -> Array:
    return np.where(np.isfinite(x), x, 0)


def _solve(matrices: Array, right: Array) -> Array:
    """Zeros where a nudge had no measurable effect."""
    if matrices.shape[-1] == 1:
        return _finite(right / matrices)
    usable = np.isfinite(np.linalg.slogdet(matrices).logabsdet)[:, None, None]
    solved = np.linalg.solve(np.where(usable, matrices, np.eye(matrices.shape[-1])), right)
    return np.where(usable, _finite(solved), 0)


def _concave_part(slopes: Array) -> tuple[Array, Array]:
    """The information, and a projection off the directions where the prior alone must decide."""
    if slopes.shape[-1] == 1:
        return np.maximum(slopes, 0), (slopes > 0).astype(float)
    curvatures, directions = np.linalg.eigh((slopes + slopes.mT) / 2)
    directions = directions * (curvatures > 0)[:, None]
    return directions * curvatures[:, None] @ directions.mT, directions @ directions.mT
