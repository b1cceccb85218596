"""Forward draws through a joint: the one routine behind priors, predictions and replicates."""

from .chunks import by_draws, by_rows
from .forward import simulate

__all__ = ["by_draws", "by_rows", "simulate"]
