"""What every distribution provides."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from ..graph import (
    MINUS_INFINITY,
    ONE,
    Array,
    Axes,
    Expr,
    Sizes,
    Values,
    floor,
    lift,
    where,
    without,
)
from .at import At
from .parameters import Domain, Parameter, parameter, setting
from .search import first_count, first_float
from .support import Integers, Interval, Support, contains

Tails = tuple[Expr, Expr]  # log P(X <= x) and log P(X > x).


@dataclass_transform(eq_default=False, field_specifiers=(parameter, setting))
class _Fields:
    """Immutable, and built from its declared fields: a dataclass costs 1 ms of start-up each."""

    fields: ClassVar[dict[str, Parameter]] = {}
    parameters: ClassVar[dict[str, Domain]] = {}

    def __init_subclass__(cls) -> None:
        if own := {key: each for key, each in vars(cls).items() if isinstance(each, Parameter)}:
            cls.fields = own
            cls.parameters = {key: each.domain for key, each in own.items() if each.domain}

    def __init__(self, *args: Any, **named: Any) -> None:
        given = dict(zip(self.fields, args, strict=False), **named)
        defaults = {key: each.default for key, each in self.fields.items() if not each.required}
        values = defaults | given
        if len(given) != len(args) + len(named) or values.keys() != self.fields.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(self.fields)}")
        for key, value in values.items():
            if key in self.parameters and isinstance(value, int | float):
                value = lift(value)
            vars(self)[key] = tuple(value) if isinstance(value, list) else value

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a distribution cannot be changed; use `replace`")

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**{key: getattr(self, key) for key in self.fields} | changes)


class Distribution(_Fields, ABC):
    """A family with its arguments, which are expressions and may vary along any axes."""

    # Whether a value exactly on a bound of an interval has a usable density.
    includes_bounds: ClassVar[bool] = True
    # Whether it describes observed values only, and would be wrong as the prior of an unknown.
    outcomes_only: ClassVar[bool] = False
    # Whether its arguments must be free of unknowns.
    fixed_arguments: ClassVar[bool] = False

    @abstractmethod
    def support(self) -> Support:
        """Where the values lie."""

    @abstractmethod
    def log_density(self, x: Expr) -> Expr:
        """The normalised log density or mass at `x`, summed over the event axes only.

        `x` must lie within any bounds that are the same for the whole family. An argument
        outside its domain gives minus infinity or NaN.
        """

    def draw(self, at: At, rng: np.random.Generator) -> Array:
        """Random values, as floats. Any event axis is the last of `at.axes`."""
        return self.quantile(at, open_uniform(at, rng))

    def event_axes(self) -> Axes:
        """The axes within one draw: none, but for vector-valued families."""
        return ()

    def standardised(self) -> tuple[Expr, Expr, Distribution] | None:
        """(location, scale, Z) where this is location + scale * Z, and Z covers all reals.

        The sampler uses this to take the funnel out of group effects.
        """
        return None

    def expectation(self) -> Expr | None:
        """The mean, if it has a formula: infinite or NaN where the tails are too heavy."""
        return None

    def variance(self) -> Expr | None:
        """The variance, if it has a formula: infinite or NaN where the tails are too heavy."""
        return None

    def stein_kernel(self, x: Expr) -> Expr | None:
        """E[X - mean; X >= x] over the density at `x`. It gives the mean of a truncated value."""
        return None

    def inner_tails(self, x: Expr) -> Tails | None:
        """`log_tails` for an `x` in the support, and below any upper bound."""
        return None

    def has_density_at(self, x: Expr) -> Expr:
        """False where `log_density` is the log of a chance, which no change of scale alters."""
        return ONE

    def fault(self) -> str | None:
        """Why these kinds of argument cannot go together, if they cannot."""
        return None

    def conditions(self) -> list[tuple[Expr, str]]:
        """What must hold between the arguments, beyond their domains, each with its wording."""
        return []

    def cdf(self, at: At, x: Array | float) -> Array:
        """P(X <= x), as numbers."""
        return np.asarray(np.exp(at.apply(self.log_cdf, x)))

    def quantile(self, at: At, q: Array | float) -> Array:
        """The least x with P(X <= x) >= q, as numbers."""
        search = first_count if isinstance(self.support(), Integers) else first_float
        return search(lambda x: ~(self.cdf(at, x) < np.maximum(q, math.ulp(0))))

    # What follows is the same for every family.

    @property
    def name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{k}={v!r}' for k, v in self.arguments().items())})"

    def arguments(self) -> dict[str, Any]:
        """The arguments given, by name: expressions, distributions or tuples of distributions."""
        return {key: value for key in self.parameters if (value := getattr(self, key)) is not None}

    def walk(self) -> Iterator[Distribution]:
        """This distribution, and all those nested in it."""
        yield self
        for value in self.arguments().values():
            for part in value if isinstance(value, tuple) else [value]:
                if isinstance(part, Distribution):
                    yield from part.walk()

    def expressions(self) -> list[Expr]:
        """Every expression among the arguments, nested ones too."""
        values = (value for each in self.walk() for value in each.arguments().values())
        return [value for value in values if isinstance(value, Expr)]

    def map(self, function: Callable[[Expr], Expr]) -> Self:
        """The same family, with `function` applied to each of `expressions()`."""

        def mapped(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(mapped, value))
            return function(value) if isinstance(value, Expr) else value.map(function)

        return self.replace(**{key: mapped(value) for key, value in self.arguments().items()})

    def log_density_anywhere(self, x: Expr) -> Expr:
        """`log_density`, but minus infinity for any `x` outside the support."""
        inside = contains(self.support(), x, bounds=self.includes_bounds)
        return where(inside, self.log_density(x), MINUS_INFINITY)

    def log_tails(self, x: Expr) -> Tails | None:
        """log P(X <= x) and log P(X > x) for any `x`, each accurate however small the chance."""
        match self.support():
            case Integers(least, upper):
                x = floor(x)
                below = x < least
            case Interval(lower, upper):
                below = x <= (-math.inf if lower is None else lower)
            case _:
                return None
        if (tails := self.inner_tails(x)) is None:
            return None
        above = x >= (math.inf if upper is None else upper)
        return (
            where(below, MINUS_INFINITY, where(above, 0, tails[0])),
            where(below, 0, where(above, MINUS_INFINITY, tails[1])),
        )

    @property
    def has_tails(self) -> bool:
        return self.log_tails(lift(1)) is not None

    def log_cdf(self, x: Expr) -> Expr:
        """log P(X <= x), for a family that `has_tails`."""
        return self.known_tails(x)[0]

    def log_sf(self, x: Expr) -> Expr:
        """log P(X > x), for a family that `has_tails`."""
        return self.known_tails(x)[1]

    def known_tails(self, x: Expr) -> Tails:
        """`log_tails`, for a family that `has_tails`."""
        if (tails := self.log_tails(x)) is None:
            raise NotImplementedError(f"{self.name} has no cumulative distribution function")
        return tails

    def sample(
        self,
        axes: Axes,
        values: Values,
        sizes: Sizes,
        batch: tuple[int, ...],
        rng: np.random.Generator,
    ) -> Array:
        """Draws of shape (*batch, *axes) for a node on `axes`, given its arguments' inputs."""
        event = self.event_axes()
        at = At(values, sizes, without(axes, *event) + event, batch)
        with np.errstate(all="ignore"):
            return at.in_usual_order(np.asarray(self.draw(at, rng), dtype=float))


def open_uniform(at: At, rng: np.random.Generator) -> Array:
    """Uniform draws that are never 0 or 1."""
    return np.maximum(rng.random(at.shape), 2.0**-54)


def special() -> Any:
    """`scipy.special`, which takes a fifth of a second to import."""
    import scipy.special

    return scipy.special
