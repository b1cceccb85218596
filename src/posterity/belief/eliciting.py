"""The prior that matches a stated range."""

import math
import numbers
from collections.abc import Callable

import numpy as np

from ..distributions import FAMILIES, At
from ..errors import ModelError
from ..graph import Array
from ..show.estimates import MASS, tails
from .arguments import one_of, refusal, share

_LOCATED = ("Normal", "StudentT", "Cauchy", "Laplace", "Logistic")
_FROM_ZERO = ("HalfNormal", "HalfStudentT", "HalfCauchy", "Exponential")
_SHAPED = ("Gamma", "InverseGamma", "Weibull", "Pareto")
CHOICES = (*_LOCATED, *_FROM_ZERO, *_SHAPED, "LogNormal", "Beta", "Uniform")
_TAIL_ERROR = 0.005  # Rounding may change each tail's chance by this share of itself.


class Prior(str):
    """A distribution in the notation, ready for a model's text, with its `parameters` by name."""

    parameters: dict[str, float]

    def __repr__(self) -> str:
        return str(self)


def elicit(
    family: str, between: tuple[float, float], mass: float = MASS, *, nu: float | None = None
) -> Prior:
    """The member of a family that puts `mass` between two values, and equal chances either side.

    A family with only a scale, such as `HalfNormal`, takes a range from 0. `nu` is for the t's.

    >>> elicit("Normal", between=(150, 190), mass=0.95)
    Normal(170, 10.2)
    """
    family, mass = one_of("family", family, CHOICES), share("mass", mass)
    ends = _checked_range(family, between)
    if ("nu" in FAMILIES[family].parameters) != (nu is not None):
        message = f"`{family}` needs `nu`" if nu is None else f"`{family}` has no `nu`"
        raise ModelError(None, message, "`nu` is the degrees of freedom of a t, such as 4.")
    if nu is not None and not (isinstance(nu, numbers.Real) and 0 < nu < math.inf):
        raise refusal("nu", "a number above 0", nu)
    chances = np.array([0, mass] if family in _FROM_ZERO else tails(mass))
    with np.errstate(all="ignore"):
        exact = _solved(family, ends, chances, [] if nu is None else [float(nu)])
        for digits in range(2, 17):
            texts = [repr(float(f"{x:.{digits}g}")).removesuffix(".0") for x in exact]
            missed = np.abs(_cdf(family, list(map(float, texts)), ends) - chances)
            if (missed <= _TAIL_ERROR * (1 - chances[1])).all():
                prior = Prior(f"{family}({', '.join(texts)})")
                prior.parameters = dict(
                    zip(FAMILIES[family].parameters, map(float, texts), strict=True)
                )
                return prior
    raise ModelError(None, f"no `{family}` could be found for that range", "Try another family.")


def _checked_range(family: str, between: object) -> Array:
    try:
        ends = np.array(between, dtype=float)
    except (TypeError, ValueError):
        ends = np.empty(0)
    if ends.shape != (2,) or not (np.isfinite(ends).all() and ends[0] < ends[1]):
        raise refusal("between", "two rising numbers", between, "Write it like (0.02, 0.10).")
    low, high = ends
    if family in _FROM_ZERO and low != 0:
        mend = "Start the range at 0, or use `Gamma` or `LogNormal`."
        raise ModelError(None, f"`{family}` has only a scale, so it cannot match both ends", mend)
    if family == "Beta" and not (low > 0 and high < 1):
        raise refusal("between", "above 0 and below 1 for `Beta`", between, "Write 2% as 0.02.")
    if family in (*_SHAPED, "LogNormal") and low <= 0:
        mend = "For a range from 0, use `HalfNormal` or `Exponential`."
        raise refusal("between", f"above 0 for `{family}`", between, mend)
    return ends


def _solved(family: str, ends: Array, chances: Array, nu: list[float]) -> list[float]:
    """The arguments, in order, that put these chances below these ends."""
    low, high = ends
    if family == "LogNormal":
        return _solved("Normal", np.log(ends), chances, [])
    if family == "Uniform":
        spare = (high - low) * chances[0] / (chances[1] - chances[0])
        return [low - spare, high + spare]
    if family in _LOCATED:
        unit = _quantile(family, [*nu, 0, 1], chances)[1]
        return [*nu, (low + high) / 2, (high - low) / 2 / unit]
    if family in _FROM_ZERO:
        scale = high / _quantile(family, [*nu, 1], chances)[1]
        return [1 / scale] if family == "Exponential" else [*nu, scale]
    if family == "Beta":

        def matching_b(a: float) -> float:
            return _root(lambda b: _cdf(family, [a, b], ends)[0] - chances[0])

        a = _root(lambda a: _cdf(family, [a, matching_b(a)], ends)[1] - chances[1])
        return [a, matching_b(a)]

    def arguments(shape: float, scale: float) -> list[float]:
        if family == "Pareto":
            return [scale, shape]
        return [shape, 1 / scale if family == "Gamma" else scale]

    def unscaled(shape: float) -> Array:
        return _quantile(family, arguments(shape, 1), chances)

    shape = _root(lambda shape: np.divide(*unscaled(shape)) - low / high)
    return arguments(shape, high / unscaled(shape)[1])


def _root(rising: Callable[[float], float]) -> float:
    """Where a rising function of a positive number is 0, or NaN if that cannot be found."""
    from scipy.optimize import brentq

    near, first = 0.0, rising(1.0)
    for far in -np.sign(first) * np.r_[1:30, 30:700:10]:
        if first * rising(math.exp(far)) <= 0:
            return math.exp(brentq(lambda x: rising(math.exp(x)), near, far, xtol=1e-14))
        near = far
    return math.nan


def _cdf(family: str, arguments: list[float], values: Array) -> Array:
    return FAMILIES[family](*map(float, arguments)).cdf(At(), values)


def _quantile(family: str, arguments: list[float], chances: Array) -> Array:
    return FAMILIES[family](*map(float, arguments)).quantile(At(), chances)
