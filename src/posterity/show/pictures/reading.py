"""What several pictures read from a model: its outcomes, some draws, and fixed values."""

import math
from typing import NamedTuple

import numpy as np

from ...distributions import BetaBinomial, Binomial, Increasing, Interval
from ...engines import Posterior
from ...engines.question import constant
from ...errors import ModelError
from ...graph import (
    ZERO,
    Array,
    Expr,
    Kind,
    Op,
    evaluate,
    pick,
    placeholder,
    shape_of,
    spread,
    total,
)
from ...joint import Joint, Role, Variable
from ..estimates import Asked


class Outcome(NamedTuple):
    """An outcome, or one element of an outcome that is a vector on each row."""

    name: str
    variable: Variable
    element: int | None = None

    def part(self, expr: Expr) -> Expr:
        """This element of an expression that is laid out like the variable."""
        if self.element is None:
            return expr
        return pick(expr, self.variable.distribution.event_axes()[0], self.element)

    def expected(self) -> Expr | None:
        """The expected value, if it has a formula; for successes in trials, their share."""
        law = self.variable.distribution
        if isinstance(law, Binomial | BetaBinomial):
            return law.p if isinstance(law, Binomial) else law.mean
        mean = law.expectation()
        return None if mean is None else self.part(mean)

    def on_rows(self, expr: Expr, joint: Joint) -> Array:
        """An expression of data, with a value for each row."""
        expr = self.part(expr)
        found = evaluate(expr, joint.data, joint.sizes)
        return spread(found, expr.axes, self.variable.plate, joint.sizes).ravel()

    def seen(self, joint: Joint) -> Array:
        """Which rows count."""
        return np.asarray(self.on_rows(self.variable.seen, joint) > 0)

    def observed(self, joint: Joint) -> Array | None:
        """The values on the rows that count, unless nothing is observed."""
        if self.variable.role is not Role.OBSERVED:
            return None
        return np.asarray(self.on_rows(self.variable.node, joint)[self.seen(joint)])


def outcomes(joint: Joint, names: list[str] | None = None) -> list[Outcome]:
    """The outcomes with these names, or all that are observed, or else all that are forecast."""
    found = []
    for variable in [*joint.observed, *joint.forecasts]:
        if event := variable.distribution.event_axes():
            vector = placeholder(variable.name, *event)
            parts = variable.parts or joint.element_names(variable.name, vector)
            found += [Outcome(name, variable, i) for i, name in enumerate(parts)]
        else:
            found.append(Outcome(variable.name, variable))
    if not found:
        raise ModelError(None, "this model has no outcome to draw")
    if not names:
        return [each for each in found if each.variable.role is found[0].variable.role]
    for name in names:
        if not any(name in (each.name, each.variable.name) for each in found):
            known = ", ".join(f"`{each.name}`" for each in found)
            raise ModelError(None, f"`{name}` is not an outcome", f"The model has {known}.")
    return [each for each in found if each.name in names or each.variable.name in names]


def evenly(length: int, most: int) -> Array:
    """At most `most` evenly spaced positions, with the first and the last among them."""
    return np.unique(np.linspace(0, length - 1, min(length, most)).round().astype(int))


def some_draws(posterior: Posterior, most: int) -> tuple[dict[Expr, Array], int]:
    """Evenly spaced draws of every unknown, shaped (draw, *axes), and how many they are."""
    chosen = np.unravel_index(evenly(math.prod(posterior.batch), most), posterior.batch)
    return {node: draws[chosen] for node, draws in posterior.draws.items()}, len(chosen[0])


def element(asked: Asked, index: int, name: str, posterior: Posterior) -> Asked:
    """One element of a quantity, by its place among them all."""
    if not asked.expr.axes:
        return asked
    expr, place = asked.expr, np.unravel_index(index, asked.marginal.shape)
    for axis, position in zip(asked.expr.axes, place, strict=True):
        expr = pick(expr, axis, int(position))
    return asked._replace(name=name, expr=expr, marginal=posterior.marginal(expr, asked.joint))


def whole_of(expr: Expr) -> Expr:
    """The vector that an expression is an element of, or else the expression."""
    return whole_of(expr.args[0]) if expr.op is Op.PICK else expr


def unknown_at(expr: Expr, joint: Joint) -> Variable | None:
    """The unknown that an expression is, if it is one."""
    return next((each for each in joint.unknowns if each.node is expr), None)


def bounds(expr: Expr, joint: Joint) -> tuple[float, float]:
    """The fixed bounds on an unknown. They are infinite for anything else."""
    variable = unknown_at(whole_of(expr), joint)
    support = variable.distribution.support() if variable else None
    if isinstance(support, Increasing):
        support = support.within
    if not isinstance(support, Interval):
        return -math.inf, math.inf
    lower, upper = (None if end is None else constant(end, joint) for end in support)
    return (
        -math.inf if lower is None else float(lower.min()),
        math.inf if upper is None else float(upper.max()),
    )


def size(expr: Expr, joint: Joint) -> int:
    """How many elements an expression has."""
    return math.prod(shape_of(expr.axes, joint.sizes))


def is_series(variable: Variable) -> bool:
    """Whether an unknown's labels have an order that matters, as in a random walk."""
    return any(axis.kind is not Kind.ELEMENTS for axis in variable.distribution.event_axes())


def summed_log_likelihood(joint: Joint) -> Expr:
    """The log density of all that is observed."""
    return sum((total(each.log_density(), *each.plate) for each in joint.observed), ZERO)
