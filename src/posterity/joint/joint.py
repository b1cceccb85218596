"""A model bound to its data: what every engine, check and picture starts from."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ..distributions import Distribution
from ..errors import Span
from ..findings import Finding
from ..graph import ONE, Array, Axes, Axis, Expr, where, without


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

    @property
    def plate(self) -> Axes:
        """The axes along which draws are independent, given the arguments."""
        return without(self.node.axes, *self.distribution.event_axes())

    def log_density(self) -> Expr:
        """One term for each element of the plate."""
        return where(self.seen, self.distribution.log_density(self.node), 0)


@dataclass(frozen=True, eq=False)
class Joint:
    """The joint density of unknowns and outcomes."""

    variables: tuple[Variable, ...]  # Each after those that it depends on.
    reported: Mapping[str, Expr]  # The unknowns as users name them, in the model's order.
    data: Mapping[Expr, Array]  # Columns, indices, priors' constants and observed nodes.
    sizes: Mapping[Axis, int]
    labels: Mapping[Axis, tuple[str, ...]]
    findings: tuple[Finding, ...] = ()

    @property
    def unknowns(self) -> list[Variable]:
        return [each for each in self.variables if each.role is Role.UNKNOWN]

    @property
    def observed(self) -> list[Variable]:
        return [each for each in self.variables if each.role is Role.OBSERVED]
