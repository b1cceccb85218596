"""Pure graph-to-graph steps that leave the posterior as it is and make it cheaper to explore."""

from .centring import Effect
from .finite import redraw
from .posterior import Likelihood, Reparameterised, likelihood_of, reparameterise
from .regroup import regroup
from .shrink import shrink
from .unconstrain import Free, unconstrain

__all__ = [
    "Effect",
    "Free",
    "Likelihood",
    "Reparameterised",
    "likelihood_of",
    "redraw",
    "regroup",
    "reparameterise",
    "shrink",
    "unconstrain",
]
