"""What can be asked about one expression, whichever engine answers."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ..diagnostics import Diagnostics
from ..graph import Array

QUANTILE_ERROR = 2  # From draws, an interval's end has about this many times the mean's error.


class Marginal(ABC):
    """The distribution of an expression. Each answer has one value for each of its elements.

    A mean or sd that does not exist, as for a Cauchy prior, is NaN or infinite.
    """

    shape: tuple[int, ...]

    @abstractmethod
    def mean(self) -> Array:
        """The expected value; of a condition, its probability."""

    @abstractmethod
    def sd(self) -> Array:
        """The standard deviation."""

    def quantile(self, chances: ArrayLike) -> Array:
        """The least values with these chances at or below them, shaped (*chances, *shape)."""
        wanted = np.asarray(chances, dtype=float)
        return self._quantiles(wanted.ravel()).reshape(wanted.shape + self.shape)

    def cdf(self, values: ArrayLike) -> Array:
        """The chances of being at most these values, shaped (*values, *shape)."""
        wanted = np.asarray(values, dtype=float)
        return self._chances_below(wanted.ravel()).reshape(wanted.shape + self.shape)

    @abstractmethod
    def hdi(self, mass: float) -> Array:
        """The ends of the shortest interval that holds `mass`, shaped (2, *shape)."""

    @abstractmethod
    def mode(self) -> Array:
        """The most probable value, or the point of highest density."""

    @abstractmethod
    def weights(self) -> tuple[Array, Array] | None:
        """Of a discrete expression, its values (k,) and their chances (k, *shape)."""

    @abstractmethod
    def mcse_mean(self) -> Array:
        """The error of the mean, which is 0 where it is exact."""

    def figures(self, chances: ArrayLike) -> Array:
        """The mean, sd, each quantile, the mean's error and a quantile's, as (figure, *shape)."""
        error = self.mcse_mean()
        ends = self.quantile(chances)
        return np.stack([self.mean(), self.sd(), *ends, error, QUANTILE_ERROR * error])

    def diagnostics(self) -> Diagnostics | None:
        """R-hat and effective sizes, where the answers come from Markov chains."""
        return None

    @abstractmethod
    def draws(self) -> Array:
        """Values at the posterior's own draws, shaped (chain, draw, *shape)."""

    @abstractmethod
    def _quantiles(self, chances: Array) -> Array:
        """`quantile`, for a vector of chances."""

    @abstractmethod
    def _chances_below(self, values: Array) -> Array:
        """`cdf`, for a vector of values."""
