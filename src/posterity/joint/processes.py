"""Priors that run along their index: `RandomWalk`, `AR1` and `GP`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..data.column import quoted
from ..distributions import GP, KERNELS, PROCESSES, Distribution, Finite, Integers, Series
from ..errors import DataError, ModelError
from ..graph import Array, Axis, Expr, inputs
from ..graph.factors import twin
from ..notation import Call, Node, written
from . import groups
from .arguments import matched
from .distances import stated_distances
from .families import Builder, Built
from .indexing import vector_axis
from .outline import Declaration, is_call
from .ranges import hull
from .scope import Scope, tagged
from .timeline import places
from .wording import nearest

MAX_POINTS = 500  # Of a GP that is fitted. Time grows as their cube.
MAX_NEW_POINTS = 1_000  # In one prediction.


def build_process(scope: Scope, declaration: Declaration) -> Built | None:
    """A declaration's distribution, if it is a process."""
    call = declaration.statement.distribution
    if not is_call(call, *PROCESSES):
        return None
    builder = _ProcessBuilder(scope, declaration, not declaration.statement.forecast)
    axis, family = builder.axis(), PROCESSES[call.function.name]
    built = builder.series(family, axis) if issubclass(family, Series) else builder.field(axis)
    if fault := built.fault():
        raise ModelError(call.span, fault)
    for argument in builder.arguments:
        if argument.expr.axes:
            raise ModelError(
                argument.node.span,
                f"`{argument.keyword}` of `{argument.family}` must be one number here, but "
                f"`{written(argument.node)}` has many",
                f"Give it one, and scale `{written(declaration.target)}` where it is used.",
            )
    return Built(built, builder.arguments, tuple(builder.constants), ())


class _ProcessBuilder(Builder):
    @property
    def call(self) -> Call:
        return self.declaration.statement.distribution

    def axis(self) -> Axis:
        declaration, name = self.declaration, self.call.function.name
        if not declaration.indices:
            raise self.misplaced_process(self.call)
        if declaration.parts or declaration.is_transformed:
            mend = f"Give each its own: `f[t] ~ {name}(...)`. Define others from it with `=`."
            raise ModelError(declaration.span, f"`{name}` is the prior of one plain name", mend)
        for index in declaration.indices:
            if index.name == "row" or vector_axis(self.scope, index):
                mend = "Index by a column of numbers or dates. To go by rows, define `t = row`."
                raise ModelError(index.span, f"`{name}` cannot run along `{index.name}`", mend)
        return groups.group_axis(self.scope, declaration.indices)

    def series(self, family: type[Series], axis: Axis) -> Distribution:
        """The last index is time. Any before it tell separate series apart."""
        scope, name, time = self.scope, self.declaration.name, self.declaration.indices[-1]
        nodes = matched(self.call, [*list(family.parameters)[:2], "unit"], ["unit"])
        times = places(scope, time, name, nodes.pop("unit", None))
        *series, moments = groups.members(scope, axis, time.span)
        order = np.lexsort([times[moments], *series])
        continues = np.all([np.diff(each[order]) == 0 for each in series], axis=0)
        gaps = np.diff(times[moments][order])
        gaps = np.where(np.abs(gaps - gaps.round()) < 1e-7 * gaps, gaps.round(), gaps)
        if (tied := continues & (gaps == 0)).any():
            one, other = (quoted(scope.labels[axis][i]) for i in order[np.argmax(tied) :][:2])
            message = f"`{time.name}` has {one} and {other}, which are the same time"
            raise DataError(scope.dataset.source, message, "Spell them alike.")
        gaps = np.append(0, gaps * continues)

        values = self._values(self.call, family, nodes)
        if "rho" in values and (gaps % 1).any() and hull(scope, values["rho"])[0] < 0:
            raise ModelError(
                nodes["rho"].span,
                f"`rho` can be negative, which has no meaning over part of a step, and "
                f"`{time.name}` has a gap of {gaps[np.argmax(gaps % 1 > 0)]:.6g}",
                "Keep to whole steps, or give it a prior between 0 and 1, like `Beta(2, 2)`.",
            )
        for key, array in {"order": order, "rank": order.argsort(), "gaps": gaps}.items():
            values[key] = scope.store(tagged(name, key), (axis,), array)
        return family(**values, axis=axis)

    def field(self, axis: Axis) -> Distribution:
        scope, name = self.scope, self.declaration.name
        nodes = matched(self.call, ["kernel", "distance", "unit"], ["distance", "unit"])
        kernel = _kernel(nodes["kernel"])
        values = self._values(kernel, GP, matched(kernel, ["sd", "length"]))
        read = inputs(*values.values())
        for each in scope.variables:
            if each.node in read and isinstance(each.distribution.support(), Finite | Integers):
                message = f"a kernel cannot read `{each.name}`, which takes separate values"
                raise ModelError(kernel.span, message, "Give it a prior like `LogNormal(0, 1)`.")
        self._limit(axis)
        distances = self._distances(axis, nodes, KERNELS[kernel.function.name].power)
        scope.sizes[twin(axis)] = scope.sizes[axis]
        values["distances"] = scope.store(tagged(name, "distances"), (axis, twin(axis)), distances)
        return GP(**values, kernel=kernel.function.name, axis=axis)

    def _values(
        self, call: Call, family: type[Distribution], nodes: Mapping[str, Node]
    ) -> dict[str, Any]:
        values = {}
        for key, node in nodes.items():
            domain = family.parameters[key]
            value = self._argument(call, key, domain, node)
            is_number = isinstance(value, Expr)
            values[key] = self.noted(call, key, key, domain, value, node) if is_number else value
        return values

    def _limit(self, axis: Axis) -> None:
        size, prediction = self.scope.sizes[axis], self.scope.prediction
        target, index = written(self.declaration.target), self.declaration.indices[0].name
        if prediction is None and size > MAX_POINTS:
            raise ModelError(
                self.declaration.span,
                f"`{target}` has {size:,} points, and the limit for a `GP` is {MAX_POINTS:,}",
                f"Use a spline (`B = spline({index}, df=20)`, `b[B] ~ Normal(0, sd)`, `B @ b`), "
                "a `RandomWalk` in time, or round the coordinates so that rows share points.",
            )
        if prediction and (new := size - prediction.fitted.sizes[axis]) > MAX_NEW_POINTS:
            message = f"`{target}` has {new:,} new points, and the limit is {MAX_NEW_POINTS:,}"
            raise DataError(self.scope.dataset.source, message, "Predict fewer rows at a time.")

    def _distances(self, axis: Axis, nodes: Mapping[str, Node], power: int) -> Array:
        scope, name, indices = self.scope, self.declaration.name, self.declaration.indices
        if "distance" in nodes:
            if len(indices) > 1 or "unit" in nodes:
                message = "with `distance`, a `GP` takes one index, of places, and no `unit`"
                mend = f"Write `{name}[place] ~ GP(kernel, distance=D)`."
                raise ModelError(self.declaration.span, message, mend)
            return stated_distances(scope, name, indices[0], nodes["distance"], power)
        squares = np.zeros(1)
        for index, codes in zip(indices, groups.members(scope, axis, self.call.span), strict=True):
            x = places(scope, index, name, nodes.get("unit") if index is indices[-1] else None)
            squares = squares + np.subtract.outer(x[codes], x[codes]) ** 2
        return np.sqrt(squares)


def _kernel(node: Node) -> Call:
    if isinstance(node, Call) and node.function.name in KERNELS:
        return node
    near = nearest(node.function.name, KERNELS) if isinstance(node, Call) else None
    usage = f"Write {', '.join(f'`{name}(sd, length)`' for name in KERNELS)}."
    mend = f"{usage} For a sum of kernels, add up two `GP`s."
    message = f"`GP` needs a kernel, but `{written(node)}` is not one"
    raise ModelError(node.span, message, f"Did you mean `{near}`?" if near else mend)
