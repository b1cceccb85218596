"""The rows of a table as things to be predicted, and their log likelihoods a few at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .. import graph as g
from ..distributions.support import Integers, Interval
from ..engines.question import Question
from ..graph import ZERO, Array, Axes, Expr, Values
from ..joint import Joint, Variable
from ..simulate import by_draws

CELLS = 1 << 18  # Draws × rows at a time.
_TIED_CELLS = 1 << 23  # Where rows read each other, every block costs a pass over all of them.


class Rows:
    """The outcomes that are left out together: all those on one table, or one single value."""

    def __init__(self, joint: Joint, outcomes: Sequence[Variable]) -> None:
        self.joint, self.outcomes = joint, list(outcomes)
        self.axes: Axes = outcomes[0].plate
        self.size = math.prod(g.shape_of(self.axes, joint.sizes))
        self.term = sum((each.log_density() for each in outcomes), ZERO)
        self.places = np.flatnonzero(np.any([self.column(x.seen) for x in outcomes], axis=0))

    @staticmethod
    def of(joint: Joint, outcomes: Sequence[Variable]) -> list["Rows"]:
        """Outcomes sorted into tables."""
        tables: dict[object, list[Variable]] = {}
        for each in outcomes:
            tables.setdefault(each.plate or each.name, []).append(each)
        return [Rows(joint, members) for members in tables.values()]

    def column(self, expr: Expr) -> Array:
        """An expression of the data, on each row."""
        values = g.evaluate(expr, self.joint.data, self.joint.sizes)
        return np.broadcast_to(values, self.size)

    def label(self, place: int) -> str:
        """Where a row came from, like `data.csv:3`."""
        first = self.outcomes[0]
        if not self.axes:
            return first.name
        column = self.joint.dataset.get(first.columns[0]) if first.columns else None
        return f"row {place + 1}" if column is None else column.place(place)

    def is_separable(self, *exprs: Expr) -> bool:
        """Whether these can be worked out on some rows without the others."""
        questions = (Question(each, self.joint, self.joint) for each in exprs)
        return bool(self.axes) and all(
            replace(each, joint=replace(self.joint, variables=())).is_separable(self.axes[0])
            for each in questions
        )

    def taken(self, values: Values, places: Array) -> tuple[dict[Expr, Array], g.Sizes]:
        """Values and sizes on some of the rows."""
        (axis,) = self.axes
        cut = {
            node: x.take(places, -len(node.axes)) if axis in node.axes else x
            for node, x in values.items()
        }
        return cut, {**self.joint.sizes, axis: len(places)}

    def batches(self, places: Array, count: int) -> list[Array]:
        """The places, in runs that are short enough for `log_likelihoods` at `count` draws."""
        step = max((CELLS if self._stand_alone else _TIED_CELLS) // count, 1)
        return [places[start : start + step] for start in range(0, len(places), step)]

    def log_likelihoods(self, known: Values, count: int, places: Array) -> Array:
        """Shaped (place, draw)."""
        block = np.empty((len(places), count))
        if self._stand_alone:
            values, sizes = self.taken({**self.joint.data, **known}, places)
            block.T[:] = g.evaluate(self.term, values, sizes)
        else:
            for draws, found in self._by_draws(self.term, known, count):
                block.T[draws] = found[:, places]
        return block

    @cached_property
    def _stand_alone(self) -> bool:
        return self.is_separable(self.term)

    def twins(self, places: Array, most: int) -> Array | None:
        """For each place, the first one with the same data; None if more than `most` differ."""
        data, read = self.joint.data, g.inputs(self.term)
        varying = [node for node in read if self.axes and self.axes[0] in node.axes]
        if not self._stand_alone or any(node not in data for node in varying):
            return places if len(places) <= most else None
        kinds = np.zeros(len(places), np.int64)
        for node in varying:
            for column in data[node].reshape(self.size, -1).T:
                codes = np.unique(column[places], return_inverse=True)[1]
                kinds = np.unique(kinds * len(places) + codes, return_inverse=True)[1]
                if kinds.max(initial=0) >= most:
                    return None
        return np.asarray(places[np.unique(kinds, return_index=True)[1][kinds]])

    def at_a_bound(self, known: Values, count: int) -> Array:
        """The rows that hold back a bound of their own distribution, as in `Uniform(0, most)`.

        Without such a row the unknowns could go where no draw has been, which no weight can show.
        """
        found = [np.empty(0, int)]
        for each in self.outcomes:
            support = each.distribution.support()
            for bound in support if isinstance(support, Interval | Integers) else ():
                if bound is not None and not known.keys().isdisjoint(g.inputs(bound)):
                    gap = g.where(each.seen, g.absolute(each.node - bound), math.inf)
                    found += [gaps.argmin(1) for _, gaps in self._by_draws(gap, known, count)]
        return np.unique(np.concatenate(found))

    def without(self, place: int) -> Joint:
        """The joint in which one row's outcomes do not count."""
        variables, data = list(self.joint.variables), dict(self.joint.data)
        for each in self.outcomes:
            if self.axes:
                seen = g.placeholder(f"{each.name}`kept", *self.axes)
                data[seen] = self.column(each.seen) * (np.arange(self.size) != place)
                variables[variables.index(each)] = replace(each, seen=seen)
            else:
                variables.remove(each)
        return replace(self.joint, variables=tuple(variables), data=data)

    def _by_draws(self, expr: Expr, known: Values, count: int) -> Iterator[tuple[slice, Array]]:
        rng = np.random.default_rng(0)  # Every unknown is known, so nothing is drawn.
        for draws, values in by_draws(self.joint, known, count, rng, needed=[expr]):
            found = g.evaluate(expr, values, self.joint.sizes)
            shape = (draws.stop - draws.start, self.size)
            yield draws, np.broadcast_to(found if self.axes else found[..., None], shape)
