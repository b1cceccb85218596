"""A model bound to its data: what every engine, check and picture starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from ..data import Dataset
from ..distributions import Counts, Distribution, Finite, Integers
from ..errors import Span
from ..findings import Finding
from ..graph import ONE, Array, Axes, Axis, Expr, size_of, where, without
from ..notation import Statement

Purpose = Literal["fit", "prior", "predict"]


class Role(Enum):
    """What a name before `~` is."""

    UNKNOWN = auto()
    OBSERVED = auto()  # Its values are in the data.
    FORECAST = auto()  # Nothing observed depends on it, so it is only ever simulated.


@dataclass(frozen=True, eq=False)
class Variable:
    """One name before `~`, or one bracket of names that are drawn together."""

    name: str
    role: Role
    node: Expr  # A placeholder on the variable's own axes, event axes included.
    distribution: Distribution  # Its arguments read data and the nodes of earlier variables.
    span: Span
    seen: Expr = ONE  # Data: 0 on the rows that do not count, where `node` holds a valid filler.
    levels: tuple[str, ...] = ()  # If its values are labels, the value k stands for levels[k - 1].
    constants: tuple[Expr, ...] = ()  # The placeholders for the numbers written in its prior.
    columns: tuple[str, ...] = ()  # The columns that it observes.
    parts: tuple[str, ...] = ()  # The names in its bracket, along its event axis.

    @property
    def plate(self) -> Axes:
        """The axes along which draws are independent, given the arguments."""
        return without(self.node.axes, *self.distribution.event_axes())

    def log_density(self) -> Expr:
        """One term for each element of the plate."""
        return where(self.seen, self.distribution.log_density(self.node), 0)


def is_discrete(variable: Variable) -> bool:
    """Whether its values are separate, so that it has chances and not a density."""
    return isinstance(variable.distribution.support(), Finite | Integers | Counts)


class Lag(NamedTuple):
    """Rows of `node` whose value is that of `source`, `steps` rows before, once it is simulated."""

    node: Expr
    source: Expr
    steps: int
    pending: Array


@dataclass(frozen=True, eq=False)
class Joint:
    """The joint density of unknowns and outcomes."""

    variables: tuple[Variable, ...]  # Each after those that it depends on.
    reported: Mapping[str, Expr]  # The unknowns as users name them, in the model's order.
    data: Mapping[Expr, Array]  # Columns, indices, priors' constants and observed nodes.
    sizes: Mapping[Axis, int]
    labels: Mapping[Axis, tuple[str, ...]]  # An axis without labels counts from 1.
    findings: tuple[Finding, ...] = ()
    statements: tuple[Statement, ...] = ()
    dataset: Dataset = field(default_factory=Dataset)  # Only the columns that the model uses.
    frozen: Mapping[str, Any] = field(default_factory=dict)  # Statistics and levels, fit for JSON.
    purpose: Purpose = "fit"
    lags: tuple[Lag, ...] = ()  # Only a prediction that runs on from its own forecasts has any.
    scope: Any = field(default=None, repr=False)  # What the names mean, for queries.

    @property
    def unknowns(self) -> list[Variable]:
        return [each for each in self.variables if each.role is Role.UNKNOWN]

    @property
    def observed(self) -> list[Variable]:
        return [each for each in self.variables if each.role is Role.OBSERVED]

    @property
    def forecasts(self) -> list[Variable]:
        return [each for each in self.variables if each.role is Role.FORECAST]

    def axis_labels(self, axis: Axis) -> tuple[str, ...]:
        """A label for each position along an axis."""
        if axis in self.labels:
            return self.labels[axis]
        return tuple(map(str, range(1, size_of(axis, self.sizes) + 1)))

    def element_labels(self, expr: Expr) -> tuple[str, ...]:
        """A label for each element of an expression, flattened; none for a single number."""
        if len(expr.axes) < 2:
            return self.axis_labels(expr.axes[0]) if expr.axes else ()
        return tuple(map(",".join, product(*map(self.axis_labels, expr.axes))))

    def element_names(self, name: str, expr: Expr) -> list[str]:
        """Names like `a[Aitkin]` for the elements of an expression, flattened."""
        return [f"{name}[{label}]" for label in self.element_labels(expr)] if expr.axes else [name]

    def count(self, variable: Variable) -> int:
        """How many draws of a variable count: for an outcome, the rows observed."""
        if variable.seen is not ONE:
            return int(np.count_nonzero(self.data[variable.seen]))
        return int(np.prod([size_of(axis, self.sizes) for axis in variable.plate]))

    def with_data(self, values: Mapping[Expr, Array]) -> "Joint":
        """The same graph with other values for some placeholders. They are not checked."""
        return replace(self, data={**self.data, **values})
