"""The multivariate normal, and a prior for its correlations."""

import math

import numpy as np

from ..graph import (
    LOG_ROOT_TWO_PI,
    ONE,
    ZERO,
    Array,
    Axes,
    Axis,
    Expr,
    Kind,
    lgamma,
    log,
    pick,
    sqrt,
    square,
    stack,
    total,
)
from .at import At
from .base import Distribution
from .parameters import Domain, parameter, setting
from .support import REAL, Correlations, Support
from .terms import require_positive

# The Cholesky factor is written out entry by entry, so its code grows with the cube of this.
MOST_CORRELATED = 32

Triangle = list[list[Expr]]  # Row i holds columns 0 to i.


def correlation_axis(name: str, size: int) -> Axis:
    """The axis of the entries below the diagonal of a `size` by `size` matrix."""
    return Axis(Kind.ELEMENTS, name, size * (size - 1) // 2)


def cholesky(correlations: Expr, pairs: Axis) -> Triangle:
    """The lower factor of a correlation matrix; NaN unless that is positive definite."""
    factor: Triangle = []
    for i in range(_matrix_size(pairs)):
        row: list[Expr] = []
        for j in range(i):
            entry = pick(correlations, pairs, i * (i - 1) // 2 + j)
            row.append((entry - _dot(row, factor[j])) / factor[j][j])
        factor.append([*row, sqrt(1 - _dot(row, row)) if row else ONE])
    return factor


def _matrix_size(pairs: Axis) -> int:
    return (1 + math.isqrt(1 + 8 * pairs.size)) // 2


def _dot(a: list[Expr], b: list[Expr]) -> Expr:
    """Over the length of the shorter."""
    return sum((x * y for x, y in zip(a, b, strict=False)), ZERO)


def _size_fault(size: int) -> str | None:
    if 2 <= size <= MOST_CORRELATED:
        return None
    return f"from 2 to {MOST_CORRELATED} values can be correlated, not {size}"


class LKJ(Distribution):
    """Correlation matrices, weighted by det ** (eta - 1) (Lewandowski, Kurowicka and Joe 2009)."""

    eta: Expr = parameter(Domain.POSITIVE)
    axis: Axis = setting()

    @property
    def size(self) -> int:
        return _matrix_size(self.axis)

    def _shape(self, column: int) -> Expr:
        """The partial correlations in a column are independent symmetric betas of this shape."""
        return self.eta + (self.size - 2 - column) / 2

    def fault(self) -> str | None:
        return _size_fault(self.size)

    def support(self) -> Support:
        return Correlations(self.axis, self.size)

    def event_axes(self) -> Axes:
        return (self.axis,)

    def log_density(self, x: Expr) -> Expr:
        density = require_positive(self.eta)
        for column, row in enumerate(cholesky(x, self.axis)[1:]):
            shape = self._shape(column)
            log_area = 0.5 * math.log(math.pi) + lgamma(shape) - lgamma(shape + 0.5)
            density += 2 * (self.eta - 1) * log(row[-1]) - (self.size - 1 - column) * log_area
        return density

    def expectation(self) -> Expr:
        return ZERO

    def variance(self) -> Expr:
        return 1 / (2 * self._shape(0) + 1)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        plate = at.shape[:-1]
        factor = np.zeros((*plate, self.size, self.size))
        left = np.ones((*plate, self.size))  # Of each row's squared length.
        for j in range(self.size - 1):
            shape = at(self._shape(j))[..., :1]
            partial = 2 * rng.beta(shape, shape, (*plate, self.size - 1 - j)) - 1
            partial *= 1 - 1e-12  # A small shape can round to ±1, which is singular.
            factor[..., j, j] = np.sqrt(left[..., j])
            factor[..., j + 1 :, j] = partial * np.sqrt(left[..., j + 1 :])
            left[..., j + 1 :] *= 1 - partial**2
        rows, columns = np.tril_indices(self.size, -1)
        return np.asarray((factor @ np.swapaxes(factor, -1, -2))[..., rows, columns])


class MVNormal(Distribution):
    """Correlated normal values along `axis`. The correlations run along `pairs`."""

    mean: Expr = parameter(Domain.VECTOR)
    sd: Expr = parameter(Domain.POSITIVE_VECTOR)
    corr: Expr = parameter(Domain.CORRELATIONS)
    axis: Axis = setting()
    pairs: Axis = setting()

    def means(self) -> list[Expr]:
        return [pick(self.mean, self.axis, i) for i in range(self.axis.size)]

    def sds(self) -> list[Expr]:
        return [pick(self.sd, self.axis, i) for i in range(self.axis.size)]

    def cholesky(self) -> Triangle:
        """The lower factor of the covariance."""
        rows = zip(self.sds(), cholesky(self.corr, self.pairs), strict=True)
        return [[sd * entry for entry in row] for sd, row in rows]

    def fault(self) -> str | None:
        count = correlation_axis("", self.axis.size).size
        if count and self.pairs.size != count:
            return f"{self.axis.size} values have {count} correlations, not {self.pairs.size}"
        return _size_fault(self.axis.size)

    def conditions(self) -> list[tuple[Expr, str]]:
        last = cholesky(self.corr, self.pairs)[-1][-1]
        return [(last > 0, "`corr` must be positive definite")]

    def support(self) -> Support:
        return REAL

    def event_axes(self) -> Axes:
        return (self.axis,)

    def log_density(self, x: Expr) -> Expr:
        density = -total(log(self.sd) + LOG_ROOT_TWO_PI, self.axis)
        whitened: list[Expr] = []
        parts = zip(self.means(), self.sds(), cholesky(self.corr, self.pairs), strict=True)
        for i, (mean, sd, row) in enumerate(parts):
            whitened.append(((pick(x, self.axis, i) - mean) / sd - _dot(row, whitened)) / row[i])
            density += -0.5 * square(whitened[i]) - log(row[i])
        return density

    def expectation(self) -> Expr:
        return self.mean

    def variance(self) -> Expr:
        return square(self.sd)

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        def coloured(noise: Expr) -> Expr:
            parts = [pick(noise, self.axis, i) for i in range(self.axis.size)]
            return self.mean + stack([_dot(row, parts) for row in self.cholesky()], self.axis)

        return np.array(at.apply(coloured, rng.standard_normal(at.shape)))
