"""Quadrature over the unknowns: what every exact answer is built on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..graph import Array, Expr, Values, dependents, widest
from .drawn import flattened
from .laws import Curve, Law, Weighted
from .question import Question, slope
from .tallies import fits_a_table
from .target import CHUNK_VALUES, Unsuited, folded

MAX_EVALUATIONS = 200_000_000  # Points times elements, for one exact answer.
MAX_QUANTILES = 4_000_000  # These cost a hundred times more.


class Rule(NamedTuple):
    """Weighted points. A function's sum with the `doubts` estimates the error of its mean."""

    values: dict[Expr, Array]
    weights: Array
    doubts: Array


class Basis(ABC):
    """A distribution of some unknowns, as ever finer rules."""

    is_finite = False  # Whether its one rule lists every value that the unknowns can take.

    @abstractmethod
    def rules(self) -> Iterator[Rule]: ...

    def precise(self, expr: Expr) -> Expr:
        """An expression in the form that loses the fewest digits at the points of the rules."""
        return expr

    def adapted(self, question: Question, tilt: Expr) -> "Basis":
        """With edges at the steps of `tilt`, and points wherever density × exp(tilt) is large."""
        raise Unsuited("the points cannot be moved")

    @abstractmethod
    def law(self, question: Question) -> Law:
        """Of an expression of the unknowns alone."""


class Listed(Basis):
    """Finitely many states."""

    is_finite = True

    def __init__(self, values: Values, weights: Array) -> None:
        kept = weights > 0
        self.rule = Rule({n: x[kept] for n, x in values.items()}, weights[kept], 0 * weights[kept])

    def rules(self) -> Iterator[Rule]:
        yield self.rule

    def law(self, question: Question) -> Law:
        return weighted_law(question, self.rule)


CERTAIN = Listed({}, np.ones(1))


def weighted_law(question: Question, rule: Rule) -> Weighted:
    if not fits_a_table(len(rule.weights), question.shape):
        raise Unsuited("too many values to list")
    expr, joint = question.expr, question.joint
    parts = [flattened(expr, at, joint, n) for _, n, at in chunks(question, [expr], rule)]
    return Weighted(np.concatenate(parts), rule.weights[:, None])


def chunks(
    question: Question, roots: Sequence[Expr], rule: Rule, repeats: int = 1
) -> Iterator[tuple[slice, int, dict[Expr, Array]]]:
    """A few points at a time: which, how many, and all the values that `roots` need there."""
    joint, points = question.joint, len(rule.weights)
    random = question.nodes
    width = repeats * widest([*roots, *dependents(roots, [*random, *rule.values])], joint.sizes)
    if width * points > MAX_EVALUATIONS:
        raise Unsuited("too many values to sum")
    data = {node: x for node, x in joint.data.items() if node not in random}
    data |= folded(roots, data, joint.sizes)
    step = max(4 * CHUNK_VALUES // width, 1)
    for start in range(0, points, step):
        part = slice(start, min(start + step, points))
        yield part, part.stop - start, data | {n: x[part] for n, x in rule.values.items()}


def normal_rule(step: float) -> tuple[Array, Array, Array]:
    """Chances, weights and doubts, from the trapezoid rule on the normal scale."""
    z = step * np.arange(-round(7.5 / step), round(7.5 / step) + 1)
    weights = np.exp(-0.5 * z**2)
    weights /= weights.sum()
    chances = np.array([0.5 * math.erfc(-each / math.sqrt(2)) for each in z])
    return chances, weights, weights * (-1.0) ** np.arange(len(z))


def through(question: Question, node: Expr, law: Law) -> Law:
    """The law of an expression that only rises, or only falls, with the one variable it reads."""
    expr, joint = question.expr, question.joint
    if expr is node:
        return law
    if expr.axes[: len(node.axes)] != node.axes:
        raise Unsuited("the elements do not line up")
    own = question.about(node).shape
    repeats = math.prod(question.shape) // math.prod(own)

    def value_at(chances: Array) -> Array:
        x = law.quantile(chances).reshape(len(chances), *own)
        return flattened(expr, {**joint.data, node: x}, joint, len(x))

    probes = np.array([0.25, 0.75]) if slope(expr, node) else normal_rule(1 / 16)[0]
    if len(probes) * math.prod(question.shape) > MAX_QUANTILES:
        raise Unsuited("too many elements")
    probed = value_at(probes[:, None])
    if np.isnan(probed).any():
        raise Unsuited("the expression is not always a number")
    steps = np.diff(probed, axis=0)
    rises = ~(steps < 0).any(axis=0)
    if not (rises | ~(steps > 0).any(axis=0)).all():
        raise Unsuited("the expression both rises and falls")

    def quantile(chances: Array) -> Array:
        if repeats > 1 and chances.shape[1] > 1:
            raise Unsuited("elements that share a variable need different chances")
        found = value_at(chances)
        return found if rises.all() else np.where(rises, found, value_at(1 - chances))

    return Curve(quantile)
