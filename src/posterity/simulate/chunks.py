"""Simulation a piece at a time, so that memory never grows as rows × draws."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..graph import Array, Axis, Expr, Op, Values, ordered, widest
from ..joint import Joint, Variable
from .forward import cut, cut_values, drawn, simulate, split, to_draw

CELLS = 2_000_000  # In the largest array of a chunk.


def by_draws(
    joint: Joint,
    known: Values,
    count: int,
    rng: np.random.Generator,
    *,
    redraw: Collection[Variable] = (),
    needed: Sequence[Expr] | None = None,
) -> Iterator[tuple[slice, dict[Expr, Array]]]:
    """Some of the `count` draws at a time, with the values (data too) of all their rows.

    Each of `known` has the shape (count, *axes). See `simulate`.
    """
    nodes = _nodes(joint, to_draw(joint, known, redraw, needed), needed or ())
    step = max(CELLS // widest(nodes, joint.sizes), 1)
    for start in range(0, count, step):
        draws = slice(start, min(start + step, count))
        given = {node: array[draws] for node, array in known.items()}
        batch = (draws.stop - start,)
        values = simulate(joint, given, batch, rng, redraw=redraw, needed=needed)
        yield draws, {**joint.data, **values}


def by_rows(
    joint: Joint,
    known: Values,
    count: int,
    rng: np.random.Generator,
    axis: Axis,
    *,
    redraw: Collection[Variable] = (),
    needed: Sequence[Expr] | None = None,
) -> Iterator[tuple[slice, Joint, dict[Expr, Array]]]:
    """Some rows at a time, with the joint cut to them and the values (data too) of all draws.

    Whatever the rows share, such as the effect of a new label, is drawn once for all of them.
    """
    due = to_draw(joint, known, redraw, needed)
    shared, rest = split(due, axis)
    nodes = _nodes(joint, rest, needed or ())
    size = joint.sizes[axis]
    tied = any(axis not in each.plate for each in rest) or any(_looks_along(n, axis) for n in nodes)
    if tied or joint.lags:
        known, rest = simulate(joint, known, (count,), rng, redraw=redraw, needed=needed), []
    else:
        known = drawn(joint, known, shared, (count,), rng, redraw)
    width = widest([node for node in nodes if axis in node.axes], joint.sizes) // size
    step = size if tied else max(CELLS // (count * max(width, 1)), 1)
    for start in range(0, size, step):
        rows = slice(start, min(start + step, size))
        part = cut(joint, axis, rows)
        values = drawn(part, cut_values(known, axis, rows), rest, (count,), rng, redraw)
        yield rows, part, {**part.data, **values}


def _nodes(joint: Joint, variables: Sequence[Variable], others: Sequence[Expr]) -> list[Expr]:
    """The nodes that drawing these variables works out: data are there already."""
    roots = [expr for each in variables for expr in (each.node, *each.distribution.expressions())]
    own = {each.node for each in variables}
    return [node for node in ordered([*roots, *others]) if node in own or node not in joint.data]


def _looks_along(node: Expr, axis: Axis) -> bool:
    """Whether a node reads other rows than its own."""
    if node.op in (Op.PICK, Op.RECUR):
        return bool(node.detail[0] == axis)
    return isinstance(node.detail, Axis) and node.detail == axis
