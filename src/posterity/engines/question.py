"""An expression whose distribution is wanted, and what it takes to evaluate it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..distributions import UNIT, Finite, Increasing, Integers, Interval, Simplex
from ..errors import ModelError
from ..graph import (
    ONE,
    ZERO,
    Array,
    Axis,
    Expr,
    Op,
    Values,
    dependents,
    evaluate,
    evaluate_all,
    inputs,
    is_elementwise,
    ordered,
    shape_of,
    spread,
    widest,
)
from ..joint import Joint, Role, Variable, is_discrete

MAX_DRAWN_VALUES = 500_000_000  # 4 GB.
STEPS = (Op.LESS, Op.AT_MOST, Op.EQUAL, Op.FLOOR)
_LEAST_LOGS = {Op.LOG: -690, Op.LOG1P: -36}  # Of the floats that are next to 0, and to -1.
_LOOKED_AT = 1 << 20


@dataclass(frozen=True, eq=False)
class Question:
    """`expr` reads `joint`, which is the `fitted` joint or that model bound afresh."""

    expr: Expr
    joint: Joint
    fitted: Joint

    def about(self, expr: Expr) -> "Question":
        return replace(self, expr=expr)

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.expr.axes, self.joint.sizes)

    @cached_property
    def random(self) -> list[Variable]:
        """The variables on which the answer depends, each after those that it reads."""
        named = set(inputs(self.expr))
        needed, solved = set(named), {each.node for each in self.fitted.unknowns}
        found = []
        for variable in reversed(self.joint.variables):
            if variable.role is Role.OBSERVED:
                is_random = variable.node in named and self.joint.purpose != "predict"
            else:
                is_random = variable.node in needed or bool(self.joint.lags)
            if is_random:
                found.append(variable)
                if variable.node not in solved or self._has_grown(variable):
                    needed.update(inputs(variable.distribution.log_density(variable.node)))
        return found[::-1]

    @cached_property
    def nodes(self) -> set[Expr]:
        """Those of the random variables."""
        return {each.node for each in self.random}

    @cached_property
    def simulated(self) -> list[Variable]:
        """Those random variables that the fit does not give whole: outcomes and new groups."""
        solved = {each.node for each in self.fitted.unknowns}
        return [each for each in self.random if each.node not in solved or self._has_grown(each)]

    @property
    def unknowns(self) -> list[Variable]:
        """The other random variables."""
        return [each for each in self.random if each not in self.simulated]

    @property
    def roots(self) -> list[Expr]:
        """The expression, and the densities of everything that is simulated for it."""
        return [self.expr, *(each.distribution.log_density(each.node) for each in self.simulated)]

    @property
    def is_as_fitted(self) -> bool:
        """Whether the expression means just what it does in the fitted joint."""
        data, old = self.joint.data, self.fitted.data
        return not self.simulated and all(data.get(x) is old.get(x) for x in inputs(self.expr))

    @cached_property
    def is_discrete(self) -> bool:
        """Whether continuous variables reach the expression only through comparisons."""
        smooth = {each.node for each in self.random if not is_discrete(each)}
        return smooth.isdisjoint(ordered([self.expr], lambda node: node.op in STEPS))

    def listed_values(self) -> Array | None:
        """The candidates in the order written, if the expression is a variable that has some."""
        for variable in self.random:
            if variable.node is self.expr:
                return candidates(variable, self.joint)
        return np.array([0.0, 1.0]) if self.expr.op in (Op.LESS, Op.AT_MOST, Op.EQUAL) else None

    def is_separable(self, axis: Axis) -> bool:
        """Whether each position along `axis` can be worked out without the others."""
        return not axis.size and not any(
            axis in (node.detail, node.detail[0])
            for node in ordered(self.roots)
            if isinstance(node.detail, tuple)
        )

    def reads_singly(self, node: Expr) -> bool:
        """Whether each element of the expression reads just one element of `node`."""
        readers = dependents([self.expr], [node]) - {node}
        return not node.axes or all(is_elementwise(each.op) for each in readers)

    def loses_a_logarithm(self, values: Values, share: float = 0) -> bool:
        """Whether over a `share` of these values round onto a bound whose logarithm is taken."""
        logs = [x for x in dependents([self.expr], self.nodes) if x.op in _LEAST_LOGS]
        if not logs or self.simulated or has_steps(self.expr, self.nodes):
            return False
        if any(map(is_discrete, self.random)):
            return False
        most = max(_LOOKED_AT // widest(dependents(logs, self.nodes), self.joint.sizes), 16)
        few = {node: x[:: -(-len(x) // most)] for node, x in values.items()}
        with np.errstate(all="ignore"):
            found = evaluate_all(logs, {**self.joint.data, **few}, self.joint.sizes)
        # What is always minus infinity is the logarithm of a 0 in the data.
        return any(
            (((x < _LEAST_LOGS[log.op]).mean(0) > share) & (x.max(0) > -np.inf)).any()
            for log, x in zip(logs, found, strict=True)
        )

    def _has_grown(self, variable: Variable) -> bool:
        axes = variable.node.axes
        return shape_of(axes, self.joint.sizes) != shape_of(axes, self.fitted.sizes)


def candidates(variable: Variable, joint: Joint, most: int = 1_000_000) -> Array | None:
    """The values that a variable can take, if they are fixed and no more than `most`."""
    match variable.distribution.support():
        case Finite(values, axis) if values.axes == (axis,):
            return constant(values, joint)
        case Integers(lower, Expr() as upper):
            low, high = constant(lower, joint), constant(upper, joint)
            if low is not None and high is not None and high.max() - low.min() < most:
                return np.arange(low.min(), high.max() + 1)
    return None


def fixed_bounds(variable: Variable, joint: Joint) -> tuple[Array, Array]:
    """For each element of a continuous variable; infinite where a bound is absent or moves."""
    match variable.distribution.support():
        case (Interval() as within) | Increasing(_, within):
            pass
        case Simplex():
            within = UNIT
        case _:
            within = Interval(-ONE, ONE)

    def value(bound: Expr | None, otherwise: float) -> Array:
        found = None if bound is None else constant(bound, joint)
        if bound is None or found is None:
            return spread(np.array(otherwise), (), variable.node.axes, joint.sizes)
        return spread(found, bound.axes, variable.node.axes, joint.sizes)

    return value(within.lower, -np.inf), value(within.upper, np.inf)


def constant(expr: Expr, joint: Joint) -> Array | None:
    """The value of an expression that reads nothing but data."""
    if any(node not in joint.data for node in inputs(expr)):
        return None
    return evaluate(expr, joint.data, joint.sizes)


def elements(exprs: Iterable[Expr], joint: Joint) -> int:
    """How many numbers these expressions hold together."""
    return sum(math.prod(shape_of(expr.axes, joint.sizes)) for expr in exprs)


def refuse_too_many(batch: tuple[int, ...], exprs: Iterable[Expr], joint: Joint) -> None:
    """Refuse, before allocating them, draws that would not fit in memory."""
    count, size = math.prod(batch), elements(exprs, joint)
    if count * size > MAX_DRAWN_VALUES:
        raise ModelError(
            None,
            f"{count:,} draws of {size:,} quantities are more than the limit "
            f"of {MAX_DRAWN_VALUES:,} values",
            "Ask for fewer draws, or for a summary such as the mean or an interval.",
        )


def slope(expr: Expr, node: Expr) -> Expr | None:
    """The factor on `node`, if the expression is a straight line in it."""
    live = dependents([expr], [node])
    slopes = {node: ONE}
    for each in ordered([expr], lambda each: each is node or each not in live):
        if each is node or each not in live:
            continue
        match each.op, [slopes.get(arg) for arg in each.args]:
            case Op.ADD, [a, b]:
                slopes[each] = (a or ZERO) + (b or ZERO)
            case Op.NEG, [Expr() as a]:
                slopes[each] = -a
            case Op.MUL, [Expr() as a, None]:
                slopes[each] = a * each.args[1]
            case Op.MUL, [None, Expr() as b]:
                slopes[each] = each.args[0] * b
            case Op.DIV, [Expr() as a, None]:
                slopes[each] = a / each.args[1]
            case _:
                return None
    return slopes.get(expr)


def has_steps(expr: Expr, nodes: Iterable[Expr]) -> bool:
    """Whether the expression may jump or bend as these nodes change."""
    bends = (*STEPS, Op.ABS, Op.MINIMUM, Op.MAXIMUM)
    return any(each.op in bends for each in dependents([expr], nodes))
