"""An outcome's value and its expected value, in the terms of the user's column."""

from functools import reduce
from operator import add

from ..graph import Expr, equal, exp, lift, pick
from ..joint import Variable


def is_worded(outcome: Variable) -> bool:
    """Whether the outcome's values are words, which have chances but no mean."""
    return bool(outcome.levels) and not _numbers(outcome)


def value(outcome: Variable) -> Expr:
    """The outcome. Levels that are numbers count as written, not by their place in the list."""
    if numbers := _numbers(outcome):
        return reduce(add, (x * equal(outcome.node, k) for k, x in enumerate(numbers, 1)))
    return outcome.node


def expected_value(outcome: Variable) -> Expr | None:
    """The mean of `value`, given the arguments, where there is a formula for it."""
    if numbers := _numbers(outcome):
        return reduce(add, (x * p for x, p in zip(numbers, level_chances(outcome), strict=True)))
    return None if outcome.levels else outcome.distribution.expectation()


def level_chances(outcome: Variable) -> list[Expr]:
    """The probability of each level, given the arguments."""
    places = range(1, len(outcome.levels) + 1)
    return [exp(outcome.distribution.log_density(lift(place))) for place in places]


def part_of(outcome: Variable, name: str, expr: Expr) -> Expr:
    """From an expression for a whole bracket like `(height, weight)`, that for one name."""
    return pick(expr, outcome.distribution.event_axes()[0], outcome.parts.index(name))


def _numbers(outcome: Variable) -> list[float]:
    try:
        return [float(level) for level in outcome.levels]
    except ValueError:
        return []
