"""The space that a grid covers: finite states, each with one or two real coordinates."""

import math
from collections.abc import Sequence

import numpy as np

from ...distributions import Interval, contains
from ...graph import (
    MINUS_INFINITY,
    ONE,
    Array,
    Expr,
    Op,
    Sizes,
    Values,
    bottom_up,
    dependents,
    evaluate_all,
    inputs,
    lift,
    ordered,
    shape_of,
    sin,
    smallest,
    substitute,
    total,
    where,
    widest,
)
from ...joint import Joint, Variable, is_discrete
from ...rewrite.unconstrain import constrain, free_node
from ..conjugate import sites
from ..question import constant, elements
from ..states import States
from ..target import CHUNK_VALUES, MAX_COORDINATES, Target, Unsuited, Unsure, folded, log_joint

MAX_GRID_STATES = 20_000
# First edges. A log or logit scale starts narrower, since far out it has no digits left.
_REAL_EDGES = np.array([-1e12, -1e4, -50, 0.37, 50, 1e4, 1e12])
_BOUNDED_EDGES = np.array([-30, -6, 0.37, 6, 30])


class Space:
    """A joint's unknowns as functions of a state and coordinates, with their density there."""

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        self.continuous = [each for each in joint.unknowns if not is_discrete(each)]
        self.dimensions = elements([each.node for each in self.continuous], joint)
        if not 0 < self.dimensions <= MAX_COORDINATES:
            raise Unsuited(
                "a grid takes one or two continuous unknowns, "
                f"and this model has {self.dimensions:,}"
            )
        self.states = States(joint, MAX_GRID_STATES).add_finite(filter(is_discrete, joint.unknowns))
        self.columns: dict[Expr, range] = {}  # Each free node's coordinates.
        self.values: dict[Expr, Expr] = {}
        self.first_edges: list[Array] = []
        self.is_bounded: list[bool] = []
        density = log_joint(joint)
        for each in self.continuous:
            density = self._add(each, density)
        self.free = [*self.states.values, *self.columns]
        self.target = Target(self.in_coordinates(density), self.free, joint.data, joint.sizes)

    def _add(self, variable: Variable, density: Expr) -> Expr:
        support, z = variable.distribution.support(), free_node(variable)
        if isinstance(support, Interval):
            # A bound that moves with an unknown is a step, so that each coordinate means one thing.
            fixed = [self._fixed(bound) for bound in support]
            moving = Interval(*(None if f else b for f, b in zip(fixed, support, strict=True)))
            inside = contains(moving, variable.node)
            for axis in inside.axes:
                inside = smallest(inside, axis)
            support = Interval(*fixed)
            density = self._without_certainties(density, variable.node, support)
            density = where(inside, density, MINUS_INFINITY)
        value, volume = constrain(z, support)
        count, start = elements([z], self.joint), len(self.first_edges)
        self.columns[z], self.values[variable.node] = range(start, start + count), value
        self.is_bounded += [value is not z] * count
        self.first_edges += [_REAL_EDGES if value is z else _BOUNDED_EDGES] * count
        return density + total(volume, *variable.plate)

    def _fixed(self, bound: Expr | None) -> Expr | None:
        value = None if bound is None else constant(bound, self.joint)
        if value is None or np.isinf(value).any():
            return None
        # As constants, 0 and 1 let the logarithms in a density undo the transform exactly.
        return lift(float(value)) if not value.ndim and value in (0, 1) else bound

    def _without_certainties(self, density: Expr, node: Expr, support: Interval) -> Expr:
        """Drop the comparisons that hold for every value within the bounds."""
        lower, upper = (None if bound is None else constant(bound, self.joint) for bound in support)

        def rule(each: Expr) -> Expr:
            if each.op in (Op.LESS, Op.AT_MOST) and node in each.args and each.axes == node.axes:
                low, high = each.args
                a = upper if low is node else constant(low, self.joint)
                b = lower if high is node else constant(high, self.joint)
                if a is not None and b is not None and np.all(a <= b):
                    return ONE
            return each

        return bottom_up([density], rule)[0]

    def in_coordinates(self, expr: Expr) -> Expr:
        return substitute([expr], self.values)[0]

    def at(self, state: Array, places: Sequence[Array]) -> dict[Expr, Array]:
        """The values of the free nodes."""
        values = {node: x[state] for node, x in self.states.values.items()}
        for node, columns in self.columns.items():
            if node.axes:
                own = np.stack([places[i] for i in columns], axis=1)
                values[node] = own.reshape(len(state), *shape_of(node.axes, self.joint.sizes))
            else:
                values[node] = places[columns[0]]
        return values

    def unknowns_at(self, state: Array, places: Sequence[Array]) -> dict[Expr, Array]:
        """The values of the unknowns, on their own scales."""
        free = self.at(state, places)
        found = evaluate_all(
            list(self.values.values()), {**self.joint.data, **free}, self.joint.sizes
        )
        return {n: free[n] for n in self.states.values} | dict(zip(self.values, found, strict=True))

    def reads(self, *exprs: Expr) -> set[int]:
        """The coordinates on which these expressions may depend."""
        found = set[int]()
        for variable in self.continuous:
            columns = self.columns[free_node(variable)]
            is_plain = isinstance(variable.distribution.support(), Interval)
            for site in [
                *sites(list(exprs), variable.node),
                *sites(list(exprs), free_node(variable)),
            ]:
                is_one = is_plain and site.op is Op.PICK and len(variable.node.axes) == 1
                found.update([columns[site.detail[1]]] if is_one else columns)
        return found


def switches_in(root: Expr, free: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Expressions that change sign at any step or bend, and at the centre of any bump.

    A bump such as exp(-x²) on a flat background gives no sign of itself from a distance.
    """
    live = dependents([root], free)
    steps, hiding = [], list[Expr]()
    for node in ordered([root], lambda node: node.op is Op.DETACH or node not in live):
        if node not in live:
            continue
        match node:
            case Expr(Op.LESS, [a, b]) if {where(node, a, b), where(node, b, a)} <= live:
                pass  # It only sorts two terms, as in `log_add_exp`, which is smooth.
            case Expr(Op.LESS, [a, b]) | Expr(Op.AT_MOST | Op.MINIMUM | Op.MAXIMUM, [b, a]):
                steps.append(b - a)
                hiding += node.args
            case Expr(Op.ABS, [x]):
                steps.append(x)
            case Expr(Op.FLOOR, [x]):
                steps.append(sin(math.pi * x))
            case Expr(Op.EXP | Op.SOFTPLUS | Op.LOGISTIC | Op.TANH | Op.NORMAL_CDF, [x]):
                hiding.append(x)
    bumps = [node.args[0] for node in ordered(hiding) if node.op is Op.SQUARE and node in live]
    return list(dict.fromkeys(steps)), bumps


class Columns:
    """The elements of some expressions side by side, as a function of the free nodes."""

    def __init__(self, exprs: Sequence[Expr], data: Values, sizes: Sizes) -> None:
        self.exprs, self.sizes = exprs, sizes
        self.shapes = [shape_of(each.axes, sizes) for each in exprs]
        self.count = sum(map(math.prod, self.shapes))
        self._free = [node for node in inputs(*exprs) if node not in data]
        self._fixed = folded(exprs, data, sizes)
        changing = [*exprs, *dependents(exprs, self._free)]
        self._step = max(4 * CHUNK_VALUES // widest(changing, sizes), 1)

    def __call__(self, values: Values, count: int) -> Array:
        result = np.empty((count, self.count))
        for start in range(0, count, self._step):
            rows = result[start : start + self._step]
            known = {node: values[node][start : start + self._step] for node in self._free}
            found = evaluate_all(self.exprs, self._fixed | known, self.sizes)
            parts = (
                np.broadcast_to(x, (len(rows), *shape)).reshape(len(rows), -1)
                for x, shape in zip(found, self.shapes, strict=True)
            )
            np.concatenate(list(parts), axis=1, out=rows)
        return result


class Breaks:
    """The switches of one expression, sorted by the coordinates along which they act."""

    def __init__(
        self, space: Space, root: Expr, data: Values, sizes: Sizes, more: Sequence[Expr] = ()
    ) -> None:
        self.space, self.data, self.sizes = space, data, sizes
        steps, self.bumps = switches_in(root, list(space.columns))
        self.steps = [*more, *steps]

    def along(self, coordinate: int, inner: int | None, most: int) -> Columns | None:
        """Those that move with `coordinate`, but not with an `inner` one."""

        def acts(each: Expr) -> bool:
            read = self.space.reads(each)
            return coordinate in read and inner not in read

        chosen, count = [], 0
        for each in filter(acts, dict.fromkeys([*self.bumps, *self.steps])):
            size = math.prod(shape_of(each.axes, self.sizes))
            if count + size <= most:
                chosen.append(each)
                count += size
            elif each in self.bumps:
                raise Unsure("narrow bumps could hide in too many places")
            # Steps that are left out are still found by dividing panels, only more slowly.
        return Columns(chosen, self.data, self.sizes) if chosen else None
