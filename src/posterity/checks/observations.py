"""An outcome on a bounded number of the rows that count."""

from collections.abc import Sequence

import numpy as np

from ..distributions import Distribution, Transformed
from ..engines.target import folded
from ..graph import (
    ONE,
    Array,
    Axes,
    Axis,
    Expr,
    Op,
    Values,
    evaluate,
    ordered,
    placeholder,
    shape_of,
    spread,
)
from ..joint import Joint, Variable


class Observations:
    """Evaluates `exprs`, and draws outcomes, on at most `most` random rows of those seen."""

    def __init__(
        self,
        joint: Joint,
        outcome: Variable,
        exprs: Sequence[Expr],
        most: int,
        rng: np.random.Generator,
    ) -> None:
        self.axes, self.sizes = outcome.node.axes, joint.sizes
        self._axis = outcome.plate[0] if outcome.plate else None
        # A function on the left side reads data too: `standardize(y)` has the mean and sd of y.
        free = placeholder("#free", *self.axes)
        wrapped = [each for each in outcome.distribution.walk() if isinstance(each, Transformed)]
        exprs = [*exprs, *(f(free) for each in wrapped for f in (each.forward, each.backward))]
        # Whatever reads only data is worked out first, since it may look along the rows.
        self._fixed = folded([outcome.node, *exprs], joint.data, joint.sizes)
        self._is_cut = False
        self.rows = np.zeros(1, int)
        if self._axis is None:
            return
        (size,) = shape_of((self._axis,), joint.sizes)
        self.rows = np.arange(size)
        if outcome.seen is not ONE:
            self.rows = np.flatnonzero(joint.data[outcome.seen])
        if len(self.rows) > most:
            self.rows = np.sort(rng.choice(self.rows, most, replace=False))
        live = [
            node for node in ordered(exprs, self._fixed.__contains__) if node not in self._fixed
        ]
        is_tied = self._axis.size or any(_looks_along(node, self._axis) for node in live)
        if len(self.rows) < size and not is_tied:
            self._is_cut = True
            self.sizes = {**joint.sizes, self._axis: len(self.rows)}
            self._fixed = self._cut(self._fixed)

    @property
    def width(self) -> int:
        """How many numbers one draw of the outcome takes."""
        return int(np.prod(shape_of(self.axes, self.sizes)))

    def given(self, unknowns: Values) -> dict[Expr, Array]:
        """All that the expressions read, at some draws of the unknowns."""
        return self._fixed | (self._cut(unknowns) if self._is_cut else dict(unknowns))

    def value(self, expr: Expr, given: Values) -> Array:
        """An expression, shaped (*draws, *axes)."""
        return spread(evaluate(expr, given, self.sizes), expr.axes, self.axes, self.sizes)

    def draw(self, law: Distribution, given: Values, count: int, rng: np.random.Generator) -> Array:
        """`count` simulated data sets."""
        return law.sample(self.axes, given, self.sizes, (count,), rng)

    def counted(self, values: Array, count: int, axes: Axes | None = None) -> Array:
        """Values like the outcome's on the chosen rows alone, shaped (draw, row, part)."""
        shape = shape_of(axes or self.axes, self.sizes)
        full = np.broadcast_to(values, (count, *shape))
        full = full.reshape(count, shape[0] if self._axis else 1, -1)
        return full if full.shape[1] == len(self.rows) else full[:, self.rows]

    def _cut(self, values: Values) -> dict[Expr, Array]:
        return {
            node: x.take(self.rows, -len(node.axes)) if self._axis in node.axes else x
            for node, x in values.items()
        }


def _looks_along(node: Expr, axis: Axis) -> bool:
    return bool((node.detail[0] if node.op in (Op.PICK, Op.RECUR) else node.detail) == axis)
