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
_CAUTION = 1e-5  # Keeps the estimate finite where a chain has not moved.


class Metric(NamedTuple):
    """A whitened vector is stretched along each row of `basis`, and then scaled."""

    scale: Array
    basis: Array  # Orthonormal rows.
    stretch: Array

    @classmethod
    def diagonal(cls, scale: Array) -> Metric:
        return cls(scale, np.zeros((0, len(scale))), np.zeros(0))

    def _stretched(self, vectors: Array, power: int) -> Array:
        return vectors + (vectors @ self.basis.T * (self.stretch**power - 1)) @ self.basis

    def colour(self, white: Array) -> Array:
        """Displacements, from whitened ones."""
        return self._stretched(white, 1) * self.scale

    def whiten(self, displacements: Array) -> Array:
        return self._stretched(displacements / self.scale, -1)

    def whiten_gradients(self, gradients: Array) -> Array:
        return self._stretched(gradients * self.scale, 1)

    def log_volume(self) -> float:
        return float(np.log(self.scale).sum() + np.log(self.stretch).sum())


def estimate(
    positions: Array, gradients: Array, top_level: Array, old: Metric, rng: np.random.Generator
) -> Metric:
    """From points in rows. The `top_level` coordinates may be correlated with all the others."""
    x, g = positions - positions.mean(0), gradients - gradients.mean(0)
    scale = _balance(x, g, old.scale)
    count, size = x.shape
    if size <= DENSE and count > size + 4:
        basis, stretch = _dense(x / scale, g * scale)
    else:
        scale, subspace = _subspace(x, g, scale, top_level, rng)
        basis, stretch = _dense(x / scale @ subspace.T, g * scale @ subspace.T)
        basis = basis @ subspace
    matters = np.abs(np.log(stretch)) > NEGLIGIBLE * (1 if size <= DENSE else 3)
    return Metric(scale, basis[matters], stretch[matters])


def _balance(x: Array, g: Array, otherwise: Array) -> Array:
    """The scale of each coordinate at which positions and gradients vary alike."""
    with np.errstate(all="ignore"):
        scale = (np.einsum("ij,ij->j", x, x) / np.einsum("ij,ij->j", g, g)) ** 0.25
    return np.where((scale > 0) & (scale < np.inf), scale, otherwise)


def _dense(x: Array, g: Array) -> tuple[Array, Array]:
    """The geometric mean of cov(x) and cov(g)⁻¹, from their roots so as to keep every digit."""
    floor = np.eye(x.shape[1]) * (_CAUTION * min(np.abs(x).max(), np.abs(g).max()) or 1)
    x_root, g_root = np.linalg.qr([np.vstack([x, floor]), np.vstack([g, floor])], mode="r")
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
    top_level = top_level[:count]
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
