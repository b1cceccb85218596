"""The figures that sum up an expression, as table columns and as JSON."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engines import Marginal
from ..engines.drawn import Drawn
from ..graph import Array, Expr
from ..joint import Joint
from .digits import estimate, number, percent
from .table import Cells, Format

MASS = 0.89


class Asked(NamedTuple):
    """An expression with the name that the user gave it, and its distribution."""

    name: str
    expr: Expr
    joint: Joint
    marginal: Marginal
    levels: tuple[str, ...] = ()  # If its values are labels, the value k stands for levels[k - 1].
    is_condition: bool = False

    @property
    def is_drawn(self) -> bool:
        """Whether the answers are counted from draws."""
        return isinstance(self.marginal, Drawn) and bool(self.marginal.question.random)

    def names(self) -> list[str]:
        """A name for each element."""
        plain = self.name.replace(".", "_").isidentifier() or self.name in self.joint.reported
        name = self.name if plain or not self.expr.axes else f"({self.name})"
        return self.joint.element_names(name, self.expr)

    def labelled(self, values: Array) -> list[Any]:
        """Values as the user knows them: the labels that they stand for, or else numbers."""
        return [self.levels[int(x) - 1] if self.levels else x for x in values.tolist()]


class Estimates(NamedTuple):
    """One figure of each kind for every element. NaN marks one that does not apply."""

    mean: Array
    sd: Array
    lower: Array
    upper: Array
    mcse_mean: Array
    mcse_ends: Array
    ess_bulk: Array
    rhat: Array

    @staticmethod
    def of(marginal: Marginal, mass: float, *, diagnosed: bool = True) -> "Estimates":
        """The figures of a distribution, with the central interval that holds `mass`."""
        found = marginal.diagnostics() if diagnosed else None
        unknown = np.full(marginal.shape, np.nan)
        health = (found.ess_bulk, found.rhat) if found else (unknown, unknown)
        return Estimates(*map(np.ravel, (*marginal.figures(tails(mass)), *health)))

    @staticmethod
    def joined(parts: Sequence["Estimates"]) -> "Estimates":
        """The elements of each, one after another."""
        return Estimates(*np.hstack([np.empty((len(Estimates._fields), 0)), *map(np.array, parts)]))

    def take(self, rows: Sequence[int] | Array) -> "Estimates":
        """Some of the elements."""
        return Estimates(*(figure[rows] for figure in self))

    def columns(self, mass: float) -> tuple[dict[str, Cells], dict[str, Format]]:
        """A table's columns and their formats. Diagnostics are left out where there are none."""
        low, high = (percent(tail) for tail in tails(mass))
        columns: dict[str, Cells] = {"mean": self.mean, "sd": self.sd}
        columns |= {low: self.lower, high: self.upper}
        formats: dict[str, Format] = {
            "mean": lambda row: estimate(self.mean[row], self.mcse_mean[row], self.sd[row]),
            "sd": lambda row: estimate(self.sd[row], self.mcse_mean[row]),
            low: lambda row: self._end(self.lower[row], row),
            high: lambda row: self._end(self.upper[row], row),
        }
        if np.isfinite(self.rhat).any():
            columns |= {"ess": self.ess_bulk, "rhat": self.rhat}
            formats["ess"] = lambda row: number(self.ess_bulk[row], 1)
            formats["rhat"] = lambda row: f"{self.rhat[row]:.3f}".replace("nan", "")
        return columns, formats

    def records(self) -> list[dict[str, Any]]:
        """A JSON object for each element."""
        rows = zip(*(figure.tolist() for figure in self), strict=True)
        return [
            {"mean": mean, "sd": sd, "interval": [low, high], "mcse_mean": error}
            | {"ess_bulk": ess, "rhat": rhat}
            for mean, sd, low, high, error, _, ess, rhat in rows
        ]

    def _end(self, value: float, row: int) -> str:
        if float(value).is_integer():  # A count is a count, whatever the error.
            return number(value)
        return estimate(value, self.mcse_ends[row], self.sd[row])


def tails(mass: float) -> list[float]:
    """The chances below each end of a central interval."""
    return [(1 - mass) / 2, (1 + mass) / 2]


def records(asked: Asked, mass: float, *, diagnosed: bool = True) -> list[dict[str, Any]]:
    """A JSON object for each element. A discrete one also has its values and their weights."""
    found = Estimates.of(asked.marginal, mass, diagnosed=diagnosed).records()
    if not asked.is_condition and (weighted := asked.marginal.weights()):
        values, chances = asked.labelled(weighted[0]), weighted[1]
        for record, weights in zip(found, chances.reshape(len(values), -1).T, strict=True):
            record |= {"values": values, "weights": weights.tolist()}
    return found


def strict(value: Any) -> Any:
    """Nested results as strict JSON can hold them: plain values, with null for NaN and infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
