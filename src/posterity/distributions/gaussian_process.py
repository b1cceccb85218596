"""Gaussian processes, and the ways in which their correlation can fall with distance."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import graph as g
from ..graph import Array, Axis, Expr, factors
from .at import At
from .parameters import Domain, parameter, setting
from .processes import Process

# Each point has this share of the variance to itself, or near ones could not be told apart.
NUGGET = 1e-9
_FAR = 80  # No correlation is below exp(-this), so that no product of them underflows.


class Kernel(NamedTuple):
    """A correlation, by distance over length."""

    correlation: Callable[[Expr], Expr]
    power: int  # It is valid if this power of the distances could be squared Euclidean ones.


def _decay(x: Expr) -> Expr:
    return g.exp(-g.minimum(x, _FAR))


KERNELS = {
    "ExpQuad": Kernel(lambda r: _decay(0.5 * g.square(r)), 2),
    "Matern32": Kernel(lambda r: (1 + math.sqrt(3) * r) * _decay(math.sqrt(3) * r), 2),
    "Exponential": Kernel(_decay, 1),
}


class GP(Process):
    """Normal around 0. `distances` is a square matrix on `axis`."""

    sd: Expr = parameter(Domain.POSITIVE)
    length: Expr = parameter(Domain.POSITIVE)
    distances: Expr = parameter(Domain.NON_NEGATIVE)
    kernel: str = setting()
    axis: Axis = setting()

    def correlations(self) -> Expr:
        smooth = KERNELS[self.kernel].correlation(self.distances * (1 / self.length))
        return smooth + NUGGET * factors.identity(self.axis)

    def root(self) -> Expr:
        """The lower factor of the correlations."""
        return factors.cholesky(self.correlations(), self.axis)

    def log_density(self, x: Expr) -> Expr:
        noise = factors.solve(self.root(), x / self.sd, self.axis)
        spread = self.sd * factors.diagonal(self.root(), self.axis)
        return g.total(-0.5 * g.square(noise) - g.log(spread) - g.LOG_ROOT_TWO_PI, self.axis)

    def continued(self, at: At, known: Array, rng: np.random.Generator) -> Array:
        """The known values settle the noise behind them, since the factor is triangular."""
        from scipy.linalg import solve_triangular

        sd, old = at(self.sd), known.shape[-1]
        x = rng.standard_normal(at.shape)
        scaled = known / sd[..., :old]
        for draws, root in self._roots(at):
            noise = x[draws]
            if old:
                settled = solve_triangular(root[:old, :old], scaled[draws].T, lower=True)
                noise[:, :old] = settled.T
            x[draws] = noise @ root.T
        x *= sd
        x[..., :old] = known
        return x

    def given_the_rest(self, at: At, x: Array) -> tuple[Array, Array]:
        from scipy.linalg.lapack import dtrtri

        mean, precision = np.empty((2, *at.shape))
        for draws, root in self._roots(at):
            inverse = dtrtri(root, lower=True)[0]
            precision[draws] = own = np.square(inverse).sum(0)
            mean[draws] = x[draws] - x[draws] @ inverse.T @ inverse / own
        return mean, at(self.sd) / np.sqrt(precision)

    def _roots(self, at: At) -> Iterator[tuple[Any, Array]]:
        """For each distinct length, an index of the draws that have it, and its factor."""
        from threadpoolctl import threadpool_limits

        lengths = At(at.values, at.sizes, (), at.batch)(self.length)
        length = g.placeholder("#length")
        root, eye = self.replace(length=length).root(), factors.identity(self.axis)
        values = {self.distances: at.values[self.distances], eye: np.eye(at.shape[-1])}
        # At these sizes threads gain nothing, and on a busy machine they cost tenfold.
        with threadpool_limits(1):
            for each in np.unique(lengths):
                yield lengths == each, g.evaluate(root, {**values, length: each}, at.sizes)
