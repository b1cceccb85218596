"""Pure graph-to-graph steps that leave the posterior as it is and make it cheaper to explore."""

from .regroup import regroup
from .shrink import shrink
from .unconstrain import Free, unconstrain

__all__ = ["Free", "regroup", "shrink", "unconstrain"]
