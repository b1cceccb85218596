"""Write the IR of `double kernel(position, outputs, frame)` for a graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..graph import Axes, Axis, Expr, Op, dependents, ordered
from .builder import FLOAT, POINTER, Function, Module, Value
from .frame import Buffer, Frame, Slot
from .lower import lower
from .schedule import accumulates, schedule, span
from .scope import Memory, Scope
from .sinks import LogProduct, Scatter, Sink, Store, Total
from .whole import write_whole

NAME = "posterity_kernel"
LONG = 256  # Loops this long take several vectors at a time, to hide the latency of each.
HOT = 64  # Loops this long have their special functions written out in place.


class Source(NamedTuple):
    """A kernel's IR, with what its frame must hold."""

    ir: str
    slots: list[Slot]
    widths: Mapping[Axis, int]
    indexed: list[tuple[Expr, Axis]]  # Each index, and the axis that it must stay within.


def emit(
    result: Expr,
    outputs: Sequence[tuple[Expr, Axes]],
    free: Sequence[Expr],
    size: Callable[[Axis], int],
    width: int,
) -> Source:
    """Sizes guide the code's shape, but the code is right for any."""
    result, *lowered = lower([result, *(node for node, _ in outputs)], free)
    live = dependents([result, *lowered], free)
    nodes = ordered([result, *lowered], lambda node: node not in live)
    axes = {axis for node in [*nodes, *free] for axis in node.axes}
    axes |= {axis for _, shape in outputs for axis in shape}
    widths = {axis: width * 2 if size(axis) >= LONG else width for axis in axes}
    writer = _Writer({node for node in nodes if node not in live}, widths, size, width)
    writer.write(result, [(x, axes) for x, (_, axes) in zip(lowered, outputs, strict=True)], free)
    indexed = [(n.args[1], n.detail) for n in nodes if n in live and n.op in _INDEXING]
    return Source(str(writer.code.module), writer.frame.slots, widths, indexed)


_INDEXING = (Op.GATHER, Op.SCATTER)


class _Writer:
    def __init__(
        self, fixed: set[Expr], widths: Mapping[Axis, int], size: Callable[[Axis], int], width: int
    ) -> None:
        self.widths, self.size, self.width = widths, size, width
        self.code = Function(Module(), NAME, FLOAT, *[(POINTER, 1)] * 3)
        self.frame = Frame(self.code, self.code.args[2], widths)
        self.memory = Memory(self.frame, fixed)
        self.top = Scope(self.code, self.memory)

    def write(self, result: Expr, outputs: list[tuple[Expr, Axes]], free: Sequence[Expr]) -> None:
        position, out, _ = self.code.args
        slices = self._slices(position, [node.axes for node in free])
        self.memory.buffers.update(zip(free, slices, strict=True))
        places = self._slices(out, [axes for _, axes in outputs])
        unwritten = [(node, place) for (node, _), place in zip(outputs, places, strict=True)]

        given = self.memory.fixed | set(free)
        plan = schedule([result, *(node for node, _ in outputs)], given)
        for axis, roots in plan.passes:
            if axis is None:
                for node in roots:
                    write_whole(node, self.top, self.width)
                continue
            plain = {node for node in roots if not accumulates(node)}
            direct = [(x, to) for x, to in unwritten if x in plain and x.axes == to.axes]
            unwritten = [each for each in unwritten if each not in direct]
            body = [node for node in ordered(roots, self._is_done) if not self._is_done(node)]
            kept = plan.stored | plain.intersection(node for node, _ in unwritten)
            sinks = [self._total(node) for node in roots if accumulates(node)]
            sinks += [Store(x, self.top) for x in body if x in kept and not accumulates(x)]
            self._loop(axis, sinks + [Store(node, self.top, to) for node, to in direct])

        for node, place in unwritten:
            if place.axes:
                self._loop(place.axes[0], [Store(node, self.top, place)])
            else:
                place.base.store(self.top.value(node))
        self.code.give(self.top.value(result))

    def _is_done(self, node: Expr) -> bool:
        return self.memory.holds(node) or node in self.top.known

    def _slices(self, start: Value, shapes: list[Axes]) -> list[Buffer]:
        buffers = []
        for axes in shapes:
            buffers.append(self.frame.packed(start, axes))
            start = start + buffers[-1].extent()
        return buffers

    def _total(self, node: Expr) -> Sink:
        axis = span(node)[0]
        if node.op is Op.SCATTER:
            crowded = self.size(axis) >= 8 * self.size(node.detail)
            return Scatter(node, self.top, self.width, 4 if crowded else 1)
        if node.op is Op.LOG_PRODUCT and not node.axes:
            return LogProduct(node, self.top, self.widths[axis])
        return Total(node, self.top, self.width)

    def _loop(self, axis: Axis, sinks: list[Sink]) -> None:
        self.top.hoist(node for sink in sinks for node in sink.needs)
        by_inner_axes: dict[Axes, list[Sink]] = {}
        for sink in sinks:
            by_inner_axes.setdefault(sink.axes[1:], []).append(sink)
        size = self.frame.size(axis)
        with self.code.loop(size, self.widths[axis]) as loop:
            scope = self.top.within(axis, loop.counter)
            scope.lead, scope.width, scope.hot = axis, self.widths[axis], self.size(axis) >= HOT
            live = self.code.lanes(scope.width) < size - loop.counter
            for inner_axes, group in by_inner_axes.items():
                with scope.loops(inner_axes, (x for sink in group for x in sink.needs)) as inner:
                    for sink in group:
                        sink.feed(inner, live)
        for sink in sinks:
            sink.finish()
