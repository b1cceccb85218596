"""Where a distribution's values lie. Transforms and checks of the data follow from this."""

from typing import NamedTuple

from ..graph import ONE, ZERO, Axis, Expr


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
