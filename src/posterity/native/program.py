"""A graph compiled, and then bound to data."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..graph import (
    ZERO,
    Array,
    Axes,
    Expr,
    Sizes,
    Values,
    dependents,
    evaluate_all,
    placeholder,
    shape_of,
    size_of,
    substitute,
)
from .builder import FLOAT, INT, POINTER
from .emit import NAME, emit
from .frame import SLACK, Slot, tile_of
from .machine import Target, host, load
from .vectors import Routine


class Kernel:
    """Machine code for a scalar `result` and for `outputs`, as functions of the `free` nodes.

    An output may come with axes, to be repeated along those that it lacks. All that does not
    depend on a free node is computed once, by NumPy, when data are bound.
    """

    def __init__(
        self,
        result: Expr,
        outputs: Sequence[Expr | tuple[Expr, Axes]],
        free: Sequence[Expr],
        sizes: Sizes,
        target: Target | None = None,
    ) -> None:
        target = target or host()
        shaped = [(x, x.axes) if isinstance(x, Expr) else x for x in outputs]
        self.recipe = result, shaped, free, sizes, target
        self.free, self.outputs = [node.axes for node in free], [axes for _, axes in shaped]
        self.source = emit(result, shaped, free, lambda axis: size_of(axis, sizes), target.width)
        self._library = load(self.source.ir, target)
        self.address = self._library.address(NAME)

    def doubled(self) -> "Kernel":
        """A kernel of two positions, whose outputs are the result and the outputs at each."""
        result, shaped, free, sizes, target = self.recipe
        twins = {node: placeholder(f"#twin {node.detail}", *node.axes) for node in free}
        first = [(result, ()), *shaped]
        second = zip(substitute([x for x, _ in first], twins), [x for _, x in first], strict=True)
        return Kernel(ZERO, [*first, *second], [*free, *twins.values()], sizes, target)

    def bind(self, data: Values, sizes: Sizes) -> "Program":
        return Program(self, data, sizes)


class Packing:
    """Arrays laid end to end in one vector, each with its first axis contiguous."""

    def __init__(self, arrays: Sequence[Axes], sizes: Sizes) -> None:
        self.shapes = [shape_of(axes, sizes) for axes in arrays]
        self.slices: list[slice] = []
        self.size = 0
        for shape in self.shapes:
            self.slices.append(slice(self.size, self.size + math.prod(shape)))
            self.size += math.prod(shape)

    def unpack(self, vectors: Array) -> list[Array]:
        """Views of each array, with the leading dimensions of `vectors`."""
        batch = vectors.shape[:-1]
        arrays = []
        for where, shape in zip(self.slices, self.shapes, strict=True):
            array = vectors[..., where].reshape(batch + shape[1:] + shape[:1])
            arrays.append(np.moveaxis(array, -1, len(batch)) if len(shape) > 1 else array)
        return arrays

    def pack(self, arrays: Sequence[Array], batch: tuple[int, ...] = ()) -> Array:
        vectors = np.empty((*batch, self.size))
        for view, array in zip(self.unpack(vectors), arrays, strict=True):
            view[...] = array
        return vectors


class Program:
    """A kernel with its data. Each thread that runs it needs a `Workspace` of its own."""

    def __init__(self, kernel: Kernel, data: Values, sizes: Sizes) -> None:
        self.kernel, self.data, self.sizes = kernel, dict(data), sizes
        self.free, self.outputs = Packing(kernel.free, sizes), Packing(kernel.outputs, sizes)
        self.arrays: dict[Slot, Array] = {}
        self._lay_out([slot for slot in kernel.source.slots if slot.node is not None])
        self._threads = threading.local()

    @cached_property
    def doubled(self) -> "Program":
        """See `Kernel.doubled`."""
        return Program(self.kernel.doubled(), self.data, self.sizes)

    def update(self, changes: Values) -> None:
        """Change some of the data in place, for every workspace."""
        self.data.update(changes)
        stale = dependents([slot.node for slot in self.arrays if slot.node], changes)
        self._lay_out([slot for slot in self.arrays if slot.node in stale])
        if "doubled" in vars(self):
            self.doubled.update(changes)

    def _lay_out(self, slots: list[Slot]) -> None:
        values = evaluate_all([slot.node for slot in slots if slot.node], self.data, self.sizes)
        for slot, value in zip(slots, values, strict=True):
            if slot.role == "index":
                self._check_index(slot, value)
            if slot not in self.arrays:
                dtype = np.int32 if slot.role == "index" else np.float64
                self.arrays[slot] = aligned(self.extent(slot.axes), dtype)
            self._write(self.arrays[slot], value, tile_of(slot.axes, self.kernel.source.widths))

    def _check_index(self, slot: Slot, index: Array) -> None:
        """Native code does not check its indices."""
        for node, axis in self.kernel.source.indexed:
            if node is slot.node and not ((index >= 0) & (index < size_of(axis, self.sizes))).all():
                raise IndexError(f"an index into {axis.name} is out of range")

    def extent(self, axes: Axes) -> int:
        """The numbers in an array whose first axis is padded to whole vectors."""
        first, *rest = shape_of(axes, self.sizes) or (1,)
        return (first + -first % SLACK) * math.prod(rest)

    @staticmethod
    def _write(memory: Array, value: Array, tile: int) -> None:
        if not value.ndim or not value.size:
            memory[: value.size] = value.ravel()
            return
        rows = value.reshape(len(value), -1)
        tile = tile or len(memory) // rows.shape[1]
        tiles = memory.reshape(-1, rows.shape[1], tile).transpose(0, 2, 1)
        whole, extra = divmod(len(rows), tile)
        tiles[:whole] = rows[: whole * tile].reshape(whole, tile, rows.shape[1])
        tiles[whole:] = rows[-1]
        if extra:
            tiles[whole, :extra] = rows[-extra:]

    def __call__(self, positions: Array) -> tuple[Array, Array]:
        """The result and the packed outputs, at each of a batch of packed positions."""
        batch = positions.shape[:-1]
        padded = np.zeros(positions.size + SLACK)
        padded[: positions.size] = positions.ravel()
        results, outputs = np.empty(batch), np.empty((*batch, self.outputs.size))
        if not hasattr(self._threads, "workspace"):  # One belief may be asked from many threads.
            self._threads.workspace = Workspace(self)
        batch_runner()(
            kernel=self.kernel.address,
            frame=self._threads.workspace.address,
            positions=padded.ctypes.data,
            outputs=outputs.ctypes.data,
            results=results.ctypes.data,
            count=results.size,
            inputs_each=self.free.size,
            outputs_each=self.outputs.size,
        )
        return results, outputs


class Workspace:
    """One thread's frame for a program, with its own working memory."""

    def __init__(self, program: Program) -> None:
        slots = program.kernel.source.slots
        counts = [program.extent(s.axes) * s.copies * (s.role == "scratch") for s in slots]
        self._scratch = aligned(sum(counts), np.float64)
        self._arrays = program.arrays
        entries, free = [], self._scratch.ctypes.data
        for slot, count in zip(slots, counts, strict=True):
            if slot.role == "size":
                entries.append(program.sizes[slot.axes[0]])
            else:
                entries.append(program.arrays[slot].ctypes.data if slot.node else free)
            free += 8 * count
        self._table = np.array(entries, np.int64)
        self.address: int = self._table.ctypes.data


def aligned(count: int, dtype: Any = np.float64) -> Array:
    """Zeros that start on a cache line."""
    memory = np.zeros(count + 16, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + count]


@cache
def batch_runner() -> Callable[..., None]:
    pointers = dict.fromkeys(["kernel", "frame", "positions", "outputs", "results"], POINTER)
    routine = Routine("posterity_batch", **pointers, count=INT, inputs_each=INT, outputs_each=INT)
    kernel, frame, positions, outputs, results, count, inputs_each, outputs_each = routine.code.args
    with routine.code.loop(count) as (i, _):
        args = [positions + i * inputs_each, outputs + i * outputs_each, frame]
        (results + i).store(routine.code.call(kernel, args, FLOAT))
    return routine.load()
