"""The coordinates of `centring`, for unknowns that are correlated along time or space.

The data's pull is still h - I w, element by element, but the prior ties the elements together.
Nothing here divides by a prior's scale or by I, so either may be as small as it likes.
"""

from .. import distributions as d
from .. import graph as g
from ..graph import Expr, factors


def placed(prior: d.Process, z: Expr, information: Expr, potential: Expr) -> tuple[Expr, Expr]:
    """The values w, and the log prior density of z. Were the pull exact, z would be N(0, 1)."""
    if isinstance(prior, d.Series):
        return _series(prior, z, prior.in_order(information), prior.in_order(potential))
    assert isinstance(prior, d.GP)
    return _field(prior, z, information, potential)


def _series(prior: d.Series, z: Expr, information: Expr, potential: Expr) -> tuple[Expr, Expr]:
    """An information filter runs backwards, and then each value is drawn given the one before."""
    axis = prior.axis
    carried, location, scale = prior.steps()
    variance = g.square(scale)
    # The pull on each value, of its own data and of all later ones.
    gain, damping = (g.shift(x, axis, -1) for x in (g.square(carried), variance))
    information = factors.continued(information, gain, damping, axis)
    pivot = 1 + variance * information
    kept = carried / pivot
    potential = g.recur(g.shift(kept, axis, -1), potential, axis, backwards=True)

    own = z / g.sqrt(pivot)
    w = g.recur(kept, (location + variance * potential) / pivot + scale * own, axis)
    expected = carried * g.shift(w, axis, 1) + location
    noise = scale * (potential - information * expected) / pivot + own
    density = prior.noise_density(noise) - 0.5 * g.log(pivot)
    return prior.by_label(w), g.total(density, axis)


def _field(prior: d.GP, z: Expr, information: Expr, potential: Expr) -> tuple[Expr, Expr]:
    """By Andrews's square root of a Kalman update (1968), which needs no product of matrices.

    With w = sd L v, s = sd √I and 1 + s L Lᵀ s = C Cᵀ, the posterior of v has the root
    1 - Lᵀ s C⁻ᵀ (C + 1)⁻¹ s L, whose determinant is 1 / |C|.
    """
    axis, root = prior.axis, prior.root()
    strength = g.sqrt(g.maximum(information, 0))
    s = prior.sd * strength
    weighted = s * prior.correlations() * factors.across(s, axis)
    update = factors.cholesky(weighted + factors.identity(axis), axis)

    centre = factors.solve(update, g.where(strength, potential / strength, 0), axis)
    shrunk = factors.solve(update, s * factors.times(root, z, axis), axis, plus=1)
    pull = s * factors.solve(update, centre - shrunk, axis, transposed=True)
    v = z + factors.times(root, pull, axis, transposed=True)
    density = -0.5 * g.square(v) - g.LOG_ROOT_TWO_PI - g.log(factors.diagonal(update, axis))
    return prior.sd * factors.times(root, v, axis), g.total(density, axis)
