"""The engines, and the choice between them. Each returns a `Posterior`."""

from .choice import METHODS, fit, prior
from .marginal import Marginal
from .posterior import Effort, Points, Posterior, Sampled
from .stored import restore, store

__all__ = [
    "METHODS",
    "Effort",
    "Marginal",
    "Points",
    "Posterior",
    "Sampled",
    "fit",
    "prior",
    "restore",
    "store",
]
