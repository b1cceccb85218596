"""Drawing each variable in turn, given those before it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..distributions import At, Process
from ..errors import UnreliableFit
from ..graph import ONE, Array, Axis, Expr, Values, evaluate, inputs, shape_of, spread
from ..joint import Joint, Role, Variable

Batch = tuple[int, ...]


def simulate(
    joint: Joint,
    known: Values,
    batch: Batch,
    rng: np.random.Generator,
    *,
    redraw: Collection[Variable] = (),
    needed: Sequence[Expr] | None = None,
) -> dict[Expr, Array]:
    """`known`, with draws of every unknown and forecast that it lacks, and of those in `redraw`.

    Values have the shape (*batch, *axes). Known values may cover only the first labels of a group;
    the rest are drawn. With `needed`, only what those expressions read is drawn. A forecast is NaN
    on any row that lacks its predictors.
    """
    due = to_draw(joint, known, redraw, needed)
    if joint.lags:
        return _row_by_row(joint, known, due, batch, rng)
    return drawn(joint, known, due, batch, rng, redraw)


def to_draw(
    joint: Joint, known: Values, redraw: Collection[Variable], needed: Sequence[Expr] | None
) -> list[Variable]:
    """The variables that have to be drawn, wholly or in part, in order."""
    wanted = set(inputs(*needed or ()))
    due = []
    for variable in reversed(joint.variables):
        node, shape = variable.node, shape_of(variable.node.axes, joint.sizes)
        if node in known:
            lacking = np.shape(known[node])[np.ndim(known[node]) - len(shape) :] != shape
        else:
            lacking = variable.role is not Role.OBSERVED
        if (lacking or variable in redraw) and (needed is None or joint.lags or node in wanted):
            due.append(variable)
            wanted.update(inputs(*variable.distribution.expressions()))
    return due[::-1]


def drawn(
    joint: Joint,
    known: Values,
    due: Sequence[Variable],
    batch: Batch,
    rng: np.random.Generator,
    redraw: Collection[Variable] = (),
) -> dict[Expr, Array]:
    """`known`, with draws of these variables."""
    values, result = {**joint.data, **known}, dict(known)
    for variable in due:
        node = variable.node
        old = None if variable in redraw else known.get(node)
        values[node] = result[node] = draws = _sample(joint, variable, values, old, batch, rng)
        if variable.seen is not ONE:
            seen = spread(joint.data[variable.seen], variable.seen.axes, node.axes, joint.sizes)
            result[node] = np.where(seen, draws, joint.data[node])
            values[node] = np.where(np.isnan(result[node]), draws, result[node])
    return result


def _sample(
    joint: Joint,
    variable: Variable,
    values: Values,
    old: Array | None,
    batch: Batch,
    rng: np.random.Generator,
) -> Array:
    """Draws of a variable, whose first labels keep their `old` values."""
    node, law = variable.node, variable.distribution
    try:
        if old is not None and isinstance(law, Process):
            return law.continued(At(values, joint.sizes, node.axes, batch), old, rng)
        draws = law.sample(node.axes, values, joint.sizes, batch, rng)
    except (ValueError, OverflowError) as error:
        raise UnreliableFit(
            variable.span,
            f"`{variable.name}` cannot be simulated: for some draws, an argument of its "
            f"distribution is out of range ({error})",
            "Narrow the priors that feed it, or keep to rows like those that were fitted.",
        ) from error
    if old is not None:
        draws = np.array(draws)
        draws[_at(slice(old.shape[-len(node.axes)]), node)] = old
    return draws


def cut(joint: Joint, axis: Axis, rows: slice) -> Joint:
    """A joint on a run of its rows. Nothing in it may look along them."""
    data = {node: array[rows] if axis in node.axes else array for node, array in joint.data.items()}
    size = len(range(joint.sizes[axis])[rows])
    return replace(joint, data=data, sizes={**joint.sizes, axis: size}, lags=())


def cut_values(values: Values, axis: Axis, rows: slice) -> dict[Expr, Array]:
    """Values on a run of the rows, which are the first of their own axes."""
    return {
        node: array[_at(rows, node)] if axis in node.axes else array
        for node, array in values.items()
    }


def _at(part: slice, node: Expr) -> Any:
    """The index of a part of a node's first axis, whatever the batch."""
    return (..., part, *[slice(None)] * (len(node.axes) - 1))


def split(due: Sequence[Variable], axis: Axis) -> tuple[list[Variable], list[Variable]]:
    """Those variables that owe nothing to the rows of an axis, and the rest."""
    shared: list[Variable] = []
    rest: dict[Expr, Variable] = {}
    for variable in due:
        read = inputs(*variable.distribution.expressions())
        if axis in variable.node.axes or not rest.keys().isdisjoint(read):
            rest[variable.node] = variable
        else:
            shared.append(variable)
    return shared, list(rest.values())


def _row_by_row(
    joint: Joint, known: Values, due: Sequence[Variable], batch: Batch, rng: np.random.Generator
) -> dict[Expr, Array]:
    """Run a series on, with each row's lags taken from the draws for the rows before it."""
    axis = joint.lags[0].node.axes[0]
    shared, serial = split(due, axis)
    known = drawn(joint, known, shared, batch, rng)
    steps: list[dict[Expr, Array]] = []
    history: dict[Expr, list[Array]] = {lag.source: [] for lag in joint.lags}
    for t in range(joint.sizes[axis]):
        one = cut(joint, axis, slice(t, t + 1))
        given = cut_values(known, axis, slice(t, t + 1))
        for lag in joint.lags:
            past = history[lag.source][t - lag.steps] if lag.pending[t] else one.data[lag.node]
            given[lag.node] = np.broadcast_to(past, (*batch, 1))
        steps.append(drawn(one, given, serial, batch, rng))
        for source, series in history.items():
            series.append(evaluate(source, {**one.data, **steps[-1]}, one.sizes))
    nodes = [*(each.node for each in serial), *(lag.node for lag in joint.lags)]
    return {
        **known,
        **{
            node: np.concatenate([step[node] for step in steps], len(batch))
            if axis in node.axes
            else steps[-1][node]
            for node in nodes
        },
    }
