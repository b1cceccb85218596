"""Every combination of the values of some unknowns."""

import math
from collections.abc import Iterable

import numpy as np

from ..distributions import Finite, Integers
from ..graph import Array, Expr, evaluate, inputs, shape_of
from ..joint import Joint, Variable
from .target import Unsuited

MAX_STATES = 4_200_000


class States:
    """A table with a row for each state. The first unknown changes slowest.

    Counts that have no upper bound are listed up to `reach`, if that is given.
    """

    def __init__(self, joint: Joint, most: int = MAX_STATES, reach: int | None = None) -> None:
        self.joint, self.most, self.reach = joint, most, reach
        self.values: dict[Expr, Array] = {}
        self.count = 1

    def add_finite(self, variables: Iterable[Variable]) -> "States":
        variables, least = list(variables), self.count
        for each in variables:  # Counted first, so that a refusal allocates nothing.
            if self._has_fixed_values(each):
                least = self._counted(least, each, len(self._listed(each)))
        for each in variables:
            self.add(each, self._listed(each))
        return self

    def add(self, variable: Variable, values: Array) -> None:
        """Let each element of a variable take each of its values, given as (*, value)."""
        shape = shape_of(variable.node.axes, self.joint.sizes)
        size, choices = math.prod(shape), values.shape[-1]
        ways = self._counted(self.count, variable, choices) // self.count
        digits = np.arange(ways)[:, None] // choices ** np.arange(size)[::-1] % choices
        own = np.broadcast_to(values, (*shape, choices)).reshape(size, -1)[np.arange(size), digits]
        self.values = {node: x.repeat(ways, axis=0) for node, x in self.values.items()}
        self.values[variable.node] = np.tile(own, (self.count, 1)).reshape(-1, *shape)
        self.count *= ways

    def _has_fixed_values(self, variable: Variable) -> bool:
        bounds = [each for each in variable.distribution.support() if isinstance(each, Expr)]
        return all(node in self.joint.data for node in inputs(*bounds))

    def _counted(self, count: int, variable: Variable, choices: int) -> int:
        size = math.prod(shape_of(variable.node.axes, self.joint.sizes))
        if math.log(count) + size * math.log(choices) > math.log(self.most + 0.5):
            raise self._too_many(variable)
        return int(count * choices**size)

    def _listed(self, variable: Variable) -> Array:
        match variable.distribution.support():
            case Finite(values, axis) if values.axes == (axis,):
                return np.array(list(dict.fromkeys(self._value(values, variable).flat)))
            case Finite(values, _):
                return np.unique(self._value(values, variable))
            case Integers(lower, Expr() as upper):
                low, high = self._value(lower, variable).min(), self._value(upper, variable).max()
                if high - low >= self.most:
                    raise self._too_many(variable)
                return np.arange(math.ceil(low), high + 1, dtype=float)
            case Integers(_, None) if self.reach:
                return np.arange(self.reach + 1.0)
        raise Unsuited(f"`{variable.name}` does not have a finite list of values")

    def _value(self, expr: Expr, variable: Variable) -> Array:
        known = {**self.joint.data, **self.values}
        if any(node not in known for node in inputs(expr)):
            raise Unsuited(f"the values of `{variable.name}` depend on a continuous unknown")
        return evaluate(expr, known, self.joint.sizes)

    def _too_many(self, variable: Variable) -> Unsuited:
        return Unsuited(
            f"with `{variable.name}` there are more combinations of values than the limit "
            f"of {self.most:,}"
        )
