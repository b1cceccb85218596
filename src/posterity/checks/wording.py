"""Pieces of the findings' sentences."""

from ..data.column import quoted
from ..joint import Joint, Variable


def figure(value: float, digits: int = 3) -> str:
    """A number to a few digits, with an exponent only if it is very large or small."""
    rounded = float(f"{value:.{digits}g}") + 0.0
    if 1000 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{rounded:.12g}"


def chance(value: float) -> str:
    """A small probability. Far out in a tail, its digits mean little."""
    return figure(value, 2) if value >= 1e-4 else "below 0.0001"


def element_name(joint: Joint, variable: Variable, element: int) -> str:
    """One element of an unknown, in backticks."""
    return quoted(joint.element_names(variable.name, variable.node)[element])


def and_others(count: int) -> str:
    """What follows the worst element's name, if `count` elements are at fault."""
    return f" (and {count - 1:,} more on this line)" if count > 1 else ""
