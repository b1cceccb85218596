"""What the rewrites of a sum over rows share: its data, and tables with fewer rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from .. import graph as g
from ..graph import Array, Axis, Expr, Kind, Op, Sizes, Values

WORTHWHILE = 0.7  # A shorter table pays for its weights once it is this share of the rows.


class Tables:
    """Data and sizes, to which rewrites add."""

    def __init__(self, data: Values, sizes: Sizes) -> None:
        self.data, self.sizes = dict(data), dict(sizes)

    def values(self, nodes: Sequence[Expr]) -> list[Array]:
        return g.evaluate_all(nodes, self.data, self.sizes)

    def new_axis(self, size: int) -> Axis:
        axis = Axis(Kind.ROWS, f"rewritten {len(self.sizes)}")
        self.sizes[axis] = size
        return axis

    def new_column(self, values: Array, *axes: Axis) -> Expr:
        node = g.placeholder(f"rewritten {len(self.data)}", *axes)
        self.data[node] = values
        return node

    def taken(self, columns: Sequence[Expr], rows: Array, axis: Axis) -> dict[Expr, Expr]:
        """Each column at these rows only, along a new axis."""
        pairs = zip(columns, self.values(columns), strict=True)
        return {node: self.new_column(value[rows], axis, *node.axes[1:]) for node, value in pairs}


def moved(roots: Sequence[Expr], axis: Axis, replacements: dict[Expr, Expr]) -> list[Expr]:
    """Substitute within each row only: a total over the rows, inside, still needs them all."""
    nodes = g.ordered(roots, lambda node: axis not in node.axes)
    return g.substitute(roots, {x: x for x in nodes if axis not in x.axes} | replacements)


def row_data(roots: Iterable[Expr], axis: Axis, live: set[Expr]) -> tuple[list[Expr], bool] | None:
    """The data that a row's values are made from, and whether all of them are indices.

    None if a row depends on other rows, or has an unknown of its own.
    """
    roots = list(roots)
    columns = [root for root in roots if axis in root.axes and root not in live]
    only_indices = not columns
    for node in g.ordered(roots, lambda node: axis not in node.axes or node not in live):
        if axis not in node.axes or node not in live:
            continue
        if node.op is Op.GATHER and axis not in node.args[0].axes:
            columns.append(node.args[1])
        elif g.is_elementwise(node.op) or node.op in _WITHIN_A_ROW:
            data = [arg for arg in node.args if axis in arg.axes and arg not in live]
            columns += data
            only_indices &= not data
        else:
            return None
    if any(column in live or column.axes[0] != axis for column in columns):
        return None
    return list(dict.fromkeys(columns)), only_indices


_WITHIN_A_ROW = (Op.SUM, Op.DOT, Op.LARGEST, Op.STACK, Op.PICK)


def equal_rows(columns: Sequence[Array], most: float) -> tuple[Array, Array] | None:
    """One row of each kind, and each row's kind; None if there are more than `most` kinds."""
    tables = [np.ascontiguousarray(c, float).reshape(len(c), -1).view(np.uint64) for c in columns]
    hashes = np.zeros(len(tables[0]), np.uint64)
    for table in tables:
        for column in table.T:
            hashes ^= column
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(32)
    order = np.argsort(hashes)
    starts = np.ones(len(order), bool)
    starts[1:] = np.diff(hashes[order]) != 0
    if starts.sum() > most:
        return None
    kinds = np.empty(len(order), np.intp)
    kinds[order] = np.cumsum(starts) - 1
    examples = order[starts]
    # Equal hashes all but prove equal rows; this proves it.
    if any((table[examples][kinds] != table).any() for table in tables):
        return None
    return examples, kinds
