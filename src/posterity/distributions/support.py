"""Where a distribution's values lie. Transforms and checks of the data follow from this."""

from typing import NamedTuple

from ..graph import ONE, ZERO, Axis, Expr, equal, floor, largest


class Interval(NamedTuple):
    """Real numbers between bounds; None is no bound."""

    lower: Expr | None = None
    upper: Expr | None = None


class Integers(NamedTuple):
    """Whole numbers from `lower` to `upper`, both included; None is no bound."""

    lower: Expr = ZERO
    upper: Expr | None = None


class Finite(NamedTuple):
    """A listed few: `values` runs along `axis`."""

    values: Expr
    axis: Axis


class Increasing(NamedTuple):
    """Vectors that rise along `axis`, each element within an interval."""

    axis: Axis
    within: Interval


class Simplex(NamedTuple):
    """Vectors of positive shares along `axis` that add up to 1."""

    axis: Axis


class Counts(NamedTuple):
    """Vectors of counts along `axis` that add up to `total`."""

    axis: Axis
    total: Expr


class Correlations(NamedTuple):
    """Correlation matrices, as the entries (1,0), (2,0), (2,1), (3,0), ... along `axis`."""

    axis: Axis
    size: int


# Tuples of different types may compare equal: tell supports apart with `match` or `isinstance`.
Support = Interval | Integers | Finite | Increasing | Simplex | Counts | Correlations

REAL = Interval()
POSITIVE = Interval(ZERO)
UNIT = Interval(ZERO, ONE)
COUNTS = Integers()


def contains(support: Support, x: Expr, *, bounds: bool = True) -> Expr:
    """Whether a single number is among the values. `bounds` says if an interval's ends are."""
    match support:
        case Interval(lower, upper):
            above = ONE if lower is None else x >= lower if bounds else x > lower
            below = ONE if upper is None else x <= upper if bounds else x < upper
            return above * below
        case Integers(least, upper):
            return equal(floor(x), x) * contains(Interval(least, upper), x)
        case Finite(values, axis):
            return largest(equal(values, x), axis)
    raise TypeError(f"the values of {type(support).__name__} are not single numbers")


def bounds_of(support: Support) -> tuple[Expr | None, Expr | None]:
    """The least and greatest values of an interval or a run of whole numbers."""
    assert isinstance(support, Interval | Integers)
    return support.lower, support.upper
