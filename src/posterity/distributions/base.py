"""What every distribution provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ..graph import Array, Axes, Expr
from .support import Support

# The value of an argument, broadcast to the shape of the draws: (*batch, *axes, *event axes).
At = Callable[[Expr], Array]


class Distribution(ABC):
    """A family with its arguments, which are expressions and may vary along any axes."""

    @abstractmethod
    def support(self) -> Support:
        """Where the values lie."""

    @abstractmethod
    def log_density(self, x: Expr) -> Expr:
        """The normalised log density or mass at `x`, summed over the event axes only."""

    @abstractmethod
    def draw(self, at: At, rng: np.random.Generator) -> Array:
        """Random values, as floats."""

    def event_axes(self) -> Axes:
        """The axes within one draw: none, but for vector-valued families."""
        return ()

    def standardised(self) -> tuple[Expr, Expr, Distribution] | None:
        """(location, scale, Z) where this is location + scale * Z, and Z covers all reals.

        The sampler uses this to take the funnel out of group effects.
        """
        return None
