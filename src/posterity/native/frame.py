"""Where compiled code finds its sizes, data and working memory: a table of 64-bit slots."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..graph import Axes, Axis, Expr, Kind
from .builder import FLOAT, INDEX, INT, POINTER, Function, Value

SLACK = 32  # Vector loads may run this far past an array's end; those lanes are ignored.


class Slot(NamedTuple):
    role: Literal["size", "data", "index", "scratch"]
    axes: Axes
    node: Expr | None = None
    copies: int = 1


class Buffer(NamedTuple):
    """An array in memory, stored column by column: its first axis is contiguous.

    A table of data is instead cut into tiles of `tile` rows, so that a pass reads one stream.
    """

    base: Value
    axes: Axes
    stride: Value  # From one column to the next.
    sizes: list[Value]
    tile: int = 0
    kind: str = FLOAT

    def address(self, at: Mapping[Axis, Value], scale: int = 1) -> Value:
        """Of the entry at this position, where each entry is `scale` numbers."""
        if not self.axes:
            return self.base
        entry = at[self.axes[0]]
        if len(self.axes) > 1:
            column, columns = at[self.axes[1]], self.sizes[1]
            for axis, size in zip(self.axes[2:], self.sizes[2:], strict=True):
                column, columns = column * size + at[axis], columns * size
            if self.tile:
                entry = (entry & -self.tile) * columns + (entry & self.tile - 1)
            entry = entry + column * (self.tile or self.stride)
        return self.base.offset(entry if scale == 1 else entry * scale, self.kind)

    def extent(self) -> Value:
        """How many numbers the buffer spans."""
        count = self.stride
        for size in self.sizes[1:]:
            count = count * size
        return count


def tile_of(axes: Axes, widths: Mapping[Axis, int]) -> int:
    return widths[axes[0]] if len(axes) > 1 and axes[0].kind is Kind.ROWS else 0


class Frame:
    """Hands out slots while code is written; `program` fills them in."""

    def __init__(self, code: Function, table: Value, widths: Mapping[Axis, int]) -> None:
        self.slots: list[Slot] = []
        self._code, self._table, self._widths = code, table, widths
        self._shared: dict[Slot, Value] = {}

    def _slot(self, slot: Slot, kind: str) -> Value:
        if slot.role == "scratch" or slot not in self._shared:
            with self._code.at_entry():
                self._shared[slot] = (self._table + len(self.slots)).load(kind)
            self.slots.append(slot)
        return self._shared[slot]

    def size(self, axis: Axis) -> Value:
        if axis.size:
            return self._code.constant(axis.size, INT)
        return self._slot(Slot("size", (axis,)), INT)

    def packed(self, base: Value, axes: Axes) -> Buffer:
        """An array with no padding, such as a stretch of the position."""
        sizes = [self.size(axis) for axis in axes]
        return Buffer(base, axes, sizes[0] if axes else self._code.constant(1, INT), sizes)

    def _padded(self, slot: Slot) -> Buffer:
        buffer = self.packed(self._slot(slot, POINTER), slot.axes)
        with self._code.at_entry():
            return buffer._replace(stride=(buffer.stride + (SLACK - 1)) & -SLACK)

    def data(self, node: Expr) -> Buffer:
        buffer = self._padded(Slot("data", node.axes, node))
        return buffer._replace(tile=tile_of(node.axes, self._widths))

    def index(self, node: Expr) -> Buffer:
        buffer = self._padded(Slot("index", node.axes, node))
        return buffer._replace(tile=tile_of(node.axes, self._widths), kind=INDEX)

    def scratch(self, axes: Axes, copies: int = 1) -> Buffer:
        """Working memory of one thread's own, with room for `copies` arrays in a row."""
        return self._padded(Slot("scratch", axes, None, copies))
