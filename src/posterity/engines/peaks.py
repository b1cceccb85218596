"""The modes of a smooth function and the curvature there, by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..graph import Array

MAX_STEPS = 150
_PROBE = 1e-3  # In standard deviations.
_LENGTHS = 2.0 ** np.arange(2, -40, -1)

# The heights (point,) and the gradients (point, coordinate) at some points.
Landscape = Callable[[Array], tuple[Array, Array]]


class Peak(NamedTuple):
    """`root @ root.T` is the inverse of the curvature at `place`."""

    place: Array
    height: float
    root: Array
    is_settled: bool

    @property
    def log_mass(self) -> float:
        """Laplace's approximation, up to a constant."""
        return self.height + float(np.linalg.slogdet(self.root)[1])

    def is_at(self, place: Array) -> bool:
        return bool(np.abs(np.linalg.solve(self.root, place - self.place)).max() < 0.1)


def climb(landscape: Landscape, place: Array, scales: Array) -> Peak:
    """Each step measures the curvature in the units found by the last, so no scale is too odd.

    Where the curvature has the wrong sign its size is used, which leads away from saddles.
    """
    root, size = np.diag(scales), len(place)
    height = -np.inf
    for _ in range(MAX_STEPS):
        probes = _PROBE * np.concatenate([np.zeros((1, size)), root.T, -root.T])
        heights, gradients = landscape(place + probes)
        height = float(heights[0])
        if not np.isfinite(height + gradients[0].sum()):
            break
        curvature = (gradients[size + 1 :] - gradients[1 : size + 1]) @ root / (2 * _PROBE)
        if not np.isfinite(curvature.sum() + heights.sum()):
            root = root / 30
            continue
        bends, directions = np.linalg.eigh((curvature + curvature.T) / 2)
        root = root @ directions / np.sqrt(np.abs(bends).clip(1e-2, 1e6))
        slope = gradients[0] @ root
        distance, is_round = np.abs(slope).max(), np.abs(bends - 1).max() < 0.01
        if is_round and distance < 1e-5:
            return Peak(place + root @ slope, height, root, True)
        if distance < 1e-2 and bends[0] > 0:  # Too near the top for heights to tell.
            place = place + root @ slope
            continue
        if distance < 1e-2:
            slope[0] = 1
        trials = place + _LENGTHS[:, None] * (root @ slope)
        reached = np.nan_to_num(landscape(trials)[0], nan=-np.inf, posinf=-np.inf)
        if reached.max() > height:
            place = trials[reached.argmax()]
    return Peak(place, height, root, False)
