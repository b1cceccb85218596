"""The linear map that makes the posterior as nearly a standard normal as it can.

It is estimated from positions and gradients together, by least Fisher divergence (Seyboldt,
Carlson and Carpenter, as in nutpie). For a normal posterior that is exact from a few points.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...graph import Array

DENSE = 100  # With more unknowns than this, only the worst directions are corrected.
MOST_DIRECTIONS = 40
NEGLIGIBLE = 0.04  # A direction whose log stretch is smaller is not worth its arithmetic.
_VAST = 10_000  # Among so many unknowns a direction costs more, and mild ones are mostly noise.


class Metric(NamedTuple):
    """A whitened vector is stretched along each row of `basis`, and then scaled."""

    scale: Array
    basis: Array  # Orthonormal rows.
    stretch: Array

    @classmethod
    def diagonal(cls, scale: Array) -> Metric:
        return cls(scale, np.zeros((0, len(scale))), np.zeros(0))

    def stretched(self, vectors: Array, power: int) -> Array:
        change: Array = (vectors @ self.basis.T * (self.stretch**power - 1)) @ self.basis
        return np.asarray(vectors + change)

    def colour(self, white: Array) -> Array:
        """Displacements, from whitened ones."""
        return self.stretched(white, 1) * self.scale

    def whiten(self, displacements: Array) -> Array:
        return self.stretched(displacements / self.scale, -1)

    def whiten_gradients(self, gradients: Array) -> Array:
        return self.stretched(gradients * self.scale, 1)

    def misfit(self, positions: Array, gradients: Array) -> float:
        """The largest log factor by which a whitened coordinate's scale should change."""
        x, g = self.whiten(positions - positions.mean(0)), self.whiten_gradients(gradients)
        return float(np.abs(np.log(_balance(x, g - g.mean(0), np.zeros(1)))).max())

    def log_volume(self) -> float:
        return float(np.log(self.scale).sum() + np.log(self.stretch).sum())


def estimate(
    x: Array, g: Array, top_level: Array, old: Metric, inertia: float, rng: np.random.Generator
) -> Metric:
    """From displacements and the gradient's changes, in rows. `old` counts as `inertia` rows.

    The `top_level` coordinates may be correlated with all the others.
    """
    scale = _balance(x, g, old.scale)
    count, size = x.shape
    if size <= DENSE and count >= size:
        subspace, least = np.eye(size), NEGLIGIBLE
    else:
        scale, subspace = _subspace(x, g, scale, top_level, rng)
        least = (10 if size > _VAST else 3) * NEGLIGIBLE
    if size < 2 or not len(subspace):
        return Metric.diagonal(scale)
    rescaled = subspace * (old.scale / scale), subspace * (scale / old.scale)
    old_x, old_g = (
        inertia**0.5 * old.stretched(v, p).T for v, p in zip(rescaled, (1, -1), strict=True)
    )
    try:
        basis, stretch = _dense(
            np.vstack([x / scale @ subspace.T, old_x]), np.vstack([g * scale @ subspace.T, old_g])
        )
    except np.linalg.LinAlgError:
        return Metric.diagonal(scale)
    matters = (np.abs(np.log(stretch)) > least) & (stretch > 0)
    return Metric(scale, basis[matters] @ subspace, stretch[matters])


def _balance(x: Array, g: Array, otherwise: Array) -> Array:
    """The scale of each coordinate at which positions and gradients vary alike."""
    with np.errstate(all="ignore"):
        scale = (np.einsum("ij,ij->j", x, x) / np.einsum("ij,ij->j", g, g)) ** 0.25
    return np.where((scale > 0) & (scale < np.inf), scale, otherwise)


def _dense(x: Array, g: Array) -> tuple[Array, Array]:
    """The geometric mean of cov(x) and cov(g)⁻¹, from their roots so as to keep every digit."""
    x_root, g_root = np.linalg.qr([x, g], mode="r")
    _, overlap, turn = np.linalg.svd(g_root @ x_root.T)
    _, stretch, basis = np.linalg.svd(turn @ x_root / np.sqrt(overlap)[:, None])
    return basis, stretch


def _subspace(
    x: Array, g: Array, scale: Array, top_level: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A better scale, and the directions in which the posterior is least like a standard normal.

    There, x + g is largest: for a standard normal it is zero.
    """
    count = min(MOST_DIRECTIONS, len(x) // 4, x.shape[1] // 2)
    top_level = top_level[: min(count, x.shape[1] - count)]
    mixer = rng.standard_normal((count, len(x)))
    for last in (False, True):
        misfit = x / scale + g * scale
        misfit[:, top_level] = 0
        mixer = _orthonormal(mixer @ misfit @ misfit.T)
        axes = np.zeros((len(top_level), x.shape[1]))
        axes[np.arange(len(top_level)), top_level] = 1
        subspace = _orthonormal(np.vstack([axes, mixer @ misfit]))
        if not last:
            rest_x, rest_g = (v - v @ subspace.T @ subspace for v in (x / scale, g * scale))
            change = _balance(rest_x, rest_g, np.ones_like(scale))
            # A coordinate that lies mostly within the subspace is corrected there.
            scale = scale * np.where((subspace**2).sum(0) < 0.7, change, 1)
    return scale, subspace


def _orthonormal(rows: Array) -> Array:
    return np.linalg.qr(rows.T).Q.T
