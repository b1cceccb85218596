"""Simulation a piece at a time, so that memory never grows as rows × draws."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

import numpy as np

from ..graph import Array, Axis, Expr, Op, Values, ordered, widest
from ..joint import Joint, Variable
from .forward import cut, cut_values, drawn, simulate, split, to_draw

CELLS = 2_000_000  # In the largest array of a chunk.
ROW_CELLS = 1 << 18  # The same for a run of rows, which is summarised while it is in the cache.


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
) -> list[Callable[[], tuple[Joint, dict[Expr, Array]]]]:
    """For each run of rows, a call that gives the joint cut to them and the values of all draws.

    Whatever the rows share, such as the effect of a new label, is drawn once for all of them.
    The calls may be made in any order, and on any thread.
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
    step = size if tied else max(ROW_CELLS // (count * max(width, 1)), 1)
    seed = int(rng.integers(1 << 63))

    def run(start: int) -> tuple[Joint, dict[Expr, Array]]:
        rows, own = slice(start, start + step), np.random.default_rng([seed, start])
        part = cut(joint, axis, rows)
        values = drawn(part, cut_values(known, axis, rows), rest, (count,), own, redraw)
        return part, {**part.data, **values}

    return [partial(run, start) for start in range(0, size, step)]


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
