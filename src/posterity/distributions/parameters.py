"""How a family declares its arguments."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ..graph import Array

# Shares typed by hand, such as thirds to six places, need not add up to 1 exactly.
SIMPLEX_TOLERANCE = 1e-5


class Domain(Enum):
    """What an argument may be. Each value completes "it must be ..."."""

    REAL = "a finite number"
    POSITIVE = "above 0"
    NON_NEGATIVE = "0 or more"
    UNIT = "between 0 and 1"
    OPEN_UNIT = "above 0 and below 1"
    SIGNED_UNIT = "above -1 and below 1"
    COUNT = "a whole number, 0 or more"
    FLAG = "0 or 1"
    BOUND = "a number"  # Infinity is no bound.

    # These run along the family's `axis`.
    VECTOR = "a list of finite numbers"
    POSITIVE_VECTOR = "a list of numbers above 0"
    WEIGHTS = "a list of numbers, none below 0 and not all 0"
    SIMPLEX = "a list of shares that add up to 1"
    INCREASING = "a list of rising numbers"

    CORRELATIONS = "a correlation matrix"
    SHAPE = "an expression in the unknown itself"
    DISTRIBUTION = "a distribution"
    DISTRIBUTIONS = "a list of distributions"

    @property
    def is_vector(self) -> bool:
        return self in _VECTORS

    def holds(self, x: Array) -> Array:
        """Where values are allowed. A vector's elements run along the last dimension."""
        finite: Array = np.isfinite(x)
        match self:
            case Domain.POSITIVE | Domain.POSITIVE_VECTOR:
                return finite & (x > 0)
            case Domain.NON_NEGATIVE:
                return finite & (x >= 0)
            case Domain.UNIT:
                return finite & (x >= 0) & (x <= 1)
            case Domain.OPEN_UNIT:
                return finite & (x > 0) & (x < 1)
            case Domain.COUNT:
                return np.asarray(finite & (x >= 0) & (x == np.floor(x)))
            case Domain.FLAG:
                return np.isin(x, (0, 1))
            case Domain.BOUND:
                return np.asarray(~np.isnan(x))
            case Domain.WEIGHTS:
                return np.asarray(finite & (x >= 0) & (x.sum(-1, keepdims=True) > 0))
            case Domain.SIMPLEX:
                whole = abs(x.sum(-1, keepdims=True) - 1) <= SIMPLEX_TOLERANCE
                return np.asarray((x >= 0) & whole)
            case Domain.INCREASING:
                return finite & (np.diff(x, prepend=-np.inf) > 0)
            case Domain.CORRELATIONS | Domain.SIGNED_UNIT:
                return np.asarray(abs(x) < 1)
        return finite


_VECTORS = (
    Domain.VECTOR,
    Domain.POSITIVE_VECTOR,
    Domain.WEIGHTS,
    Domain.SIMPLEX,
    Domain.INCREASING,
)
_REQUIRED = object()


class Parameter(NamedTuple):
    """One field of a family. Without a domain, it is a setting that users do not type."""

    domain: Domain | None
    default: Any

    @property
    def required(self) -> bool:
        return self.default is _REQUIRED


def parameter(domain: Domain, *, default: Any = _REQUIRED) -> Any:
    """Declare an argument, in the order in which users give it."""
    return Parameter(domain, default)


def setting(*, default: Any = _REQUIRED) -> Any:
    """Declare something that the binder works out, such as an axis."""
    return Parameter(None, default)
