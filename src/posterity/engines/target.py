"""A log density, made cheap to evaluate at many points."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..graph import (
    ZERO,
    Array,
    Expr,
    Op,
    Sizes,
    Values,
    dependents,
    evaluate,
    evaluate_all,
    inputs,
    ordered,
    shape_of,
    total,
    where,
)
from ..joint import Joint, Role, Variable, is_discrete

if TYPE_CHECKING:
    from ..native import Program

MAX_COORDINATES = 2  # Of the adaptive grid.
CHUNK_VALUES = 1 << 15  # Of any one array, so that all stay in the cache.
_FEW_ROWS = 31
_WORTH_COMPILING = 30_000_000  # Operations, which take NumPy about as long as a compile.


class Unsuited(Exception):
    """An engine cannot solve this model, or cannot vouch for its solution. Says why."""


class Unsure(Unsuited):
    """The model is of the right kind, but the computation could not be verified."""


def log_density_of(variables: Iterable[Variable]) -> Expr:
    """The sum of these variables' log densities."""
    result = ZERO
    for each in variables:
        term = each.log_density()
        if is_discrete(each) and each.role is Role.UNKNOWN:
            # One list of states serves for all elements, whatever each one's own bounds.
            term = where(each.seen, each.distribution.log_density_anywhere(each.node), 0)
        result += total(term, *each.plate)
    return result


def log_joint(joint: Joint) -> Expr:
    return log_density_of([*joint.unknowns, *joint.observed])


def folded(roots: Sequence[Expr], data: Values, sizes: Sizes) -> dict[Expr, Array]:
    """The values of the largest parts of these expressions that read only data."""
    live = dependents(roots, [node for node in inputs(*roots) if node not in data])
    fixed = [node for node in ordered(roots, lambda node: node not in live) if node not in live]
    return dict(zip(fixed, evaluate_all(fixed, data, sizes), strict=True))


def compiles(live: Collection[Expr]) -> bool:
    """Machine code takes its indices from data only. `live` are the nodes that are not data."""
    return not any(node.op is Op.GATHER and node.args[1] in live for node in live)


class Target:
    """A scalar function of the `free` nodes. It is compiled once that has become worthwhile."""

    def __init__(self, root: Expr, free: Sequence[Expr], data: Values, sizes: Sizes) -> None:
        if max(sizes.values(), default=0) > _FEW_ROWS:
            from ..rewrite import shrink

            root, data, sizes = shrink(root, data, sizes)
        self.root, self.data, self.sizes = root, data, sizes
        self.free = free
        live = dependents([self.root], free)
        widths = [math.prod(shape_of(node.axes, sizes)) for node in live]
        self.cost, self.spent = sum(widths), 0
        self._step = max(CHUNK_VALUES // max([1, *widths]), 1)
        self._compiles = compiles(live)
        self._program: Program | None = None

    def __call__(self, values: Values, count: int) -> Array:
        """The value at `count` points, with minus infinity for NaN."""
        is_once = not self.spent and count <= self._step
        self.spent += count * self.cost
        if self._compiles and self.spent > _WORTH_COMPILING:
            result = self._compiled(values, count)
        else:
            result, fixed = np.empty(count), self.data if is_once else self._fixed
            for start in range(0, count, self._step):
                part = slice(start, start + self._step)
                known = {**fixed, **{node: values[node][part] for node in self.free}}
                result[part] = evaluate(self.root, known, self.sizes)
        result[np.isnan(result)] = -np.inf
        return result

    @cached_property
    def _fixed(self) -> Values:
        return folded([self.root], self.data, self.sizes)

    def _compiled(self, values: Values, count: int) -> Array:
        if self._program is None:
            from ..native import Kernel

            kernel = Kernel(self.root, [], self.free, self.sizes)
            self._program = kernel.bind(self.data, self.sizes)
        packed = self._program.free.pack([values[node] for node in self.free], (count,))
        return self._program(packed)[0]
