"""The one kind of result that every engine returns."""

from typing import NamedTuple

from ..graph import Array, Expr
from ..joint import Joint


class Effort(NamedTuple):
    """What the draws cost once the density was compiled, without diagnostics or checks."""

    cpu_s: float = 0.0
    gradients: int = 0
    divergences: int = 0


class Sampled(NamedTuple):
    """What the sampler hands back: draws that passed the convergence checks."""

    joint: Joint
    draws: dict[Expr, Array]  # By each unknown's node: (chain, draw, *axes).
    diagnostics: dict[str, object]  # By reported name: a `diagnostics.Diagnostics`.
    statistics: dict[str, Array]  # (chain, draw): diverging, energy, lp, n_steps, acceptance_rate.
    tuning: dict[str, Array]  # Pass it back to shorten the warm-up of a related fit.
    effort: Effort
