"""The incomplete gamma and beta functions as graphs, with derivatives in every argument.

On the log or logit scale both densities are log-concave, so the tail that faces away from the
mode is a smooth, falling integral, which a fixed double-exponential rule (Takahasi and Mori
1974) gives to about ten digits. Lower tails are first integrated by parts, which raises the
shape by one: otherwise a small shape would make them fall too slowly for the rule.
"""

from collections.abc import Callable

from ..graph import (
    Axis,
    Expr,
    Kind,
    absolute,
    detach,
    exp,
    expm1,
    lgamma,
    log,
    log1p,
    logistic,
    position,
    softplus,
    sqrt,
    total,
    where,
)
from .terms import log_beta, log_complement

_NODES = Axis(Kind.ELEMENTS, "~tail", 64)
_FIRST, _STEP = -3.375, 0.125


def gamma_tails(shape: Expr, x: Expr) -> tuple[Expr, Expr]:
    """The logs of the regularised lower and upper incomplete gamma functions, for x > 0."""
    lower = x < shape + 1
    direction, power = where(lower, -1, 1), shape + lower
    area = _integral(
        lambda t: power * (direction * t) - x * expm1(direction * t),
        steepness=absolute(power - x) + sqrt(x),
    )
    log_height = shape * log(x) - x - lgamma(shape)
    return _both(lower, log_height + log(where(lower, (1 + x * area) / shape, area)))


def beta_tails(
    a: Expr, b: Expr, log_odds: Expr, log_height: Expr | None = None
) -> tuple[Expr, Expr]:
    """The log tails of Beta(a, b) at these log odds, whose log density is `log_height`."""
    if log_height is None:
        log_height = -a * softplus(-log_odds) - b * softplus(log_odds) - log_beta(a, b)
    lower = log_odds < log((a + 1) / (b + 1))
    near, p = where(lower, a, b), logistic(where(lower, log_odds, -log_odds))
    size = a + b + 1
    area = _integral(
        lambda t: -(near + 1) * t - size * log1p(p * expm1(-t)),
        steepness=absolute(near + 1 - size * p) + sqrt(size * p * (1 - p)),
    )
    return _both(lower, log_height + log((1 + (a + b) * p * area) / near))


def _integral(log_integrand: Callable[[Expr], Expr], steepness: Expr) -> Expr:
    """From 0 to infinity, for an integrand that falls over about 1 / steepness."""
    even = _FIRST + _STEP * position(_NODES)
    nodes = exp(even - exp(-even))
    weights = _STEP * nodes * (1 + exp(-even))
    scale = detach(1 / steepness)
    return scale * total(weights * exp(log_integrand(scale * nodes)), _NODES)


def _both(lower: Expr, log_tail: Expr) -> tuple[Expr, Expr]:
    rest = log_complement(log_tail)
    return where(lower, log_tail, rest), where(lower, rest, log_tail)
