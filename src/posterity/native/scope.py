"""The values of nodes at one place in the loops."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from ..graph import Axes, Axis, Expr, Op, ordered
from .builder import FLOAT, INDEX, INT, Cell, Function, Value
from .frame import Buffer, Frame
from .operations import compute, larger, operate
from .schedule import REDUCTIONS, span


class Memory:
    """Knows where each finished node is kept."""

    def __init__(self, frame: Frame, fixed: set[Expr]) -> None:
        self.frame, self.fixed = frame, fixed
        self.buffers: dict[Expr, Buffer] = {}

    def holds(self, node: Expr) -> bool:
        return node in self.buffers or node in self.fixed

    def buffer(self, node: Expr) -> Buffer:
        return self.buffers[node] if node in self.buffers else self.frame.data(node)


class Scope:
    """A position along some axes. Along `lead`, it covers `width` elements at once."""

    def __init__(self, code: Function, memory: Memory) -> None:
        self.code, self.memory = code, memory
        self.at: dict[Axis, Value] = {}
        self.known: dict[Expr, Value] = {}
        self.lead: Axis | None = None
        self.width = 1
        self.hot = False

    def within(self, axis: Axis, index: Value) -> Scope:
        inner = Scope(self.code, self.memory)
        inner.lead, inner.width, inner.hot = self.lead, self.width, self.hot
        inner.at = self.at | {axis: index}
        inner.known = {node: value for node, value in self.known.items() if axis not in node.axes}
        return inner

    @contextmanager
    def loops(self, axes: Axes, needed: Iterable[Expr] = ()) -> Iterator[Scope]:
        """Run over further axes, having first computed what does not change along them."""
        scope, needed = self, list(needed)
        with ExitStack() as stack:
            for i, axis in enumerate(axes):
                scope.hoist(needed, axes[i:])
                loop = stack.enter_context(self.code.loop(self.memory.frame.size(axis)))
                scope = scope.within(axis, loop.counter)
            yield scope

    def hoist(self, roots: Iterable[Expr], varying: Axes = ()) -> None:
        """Compute the parts of `roots` that can be computed here."""
        settled = self.at.keys() - varying

        def stop(node: Expr) -> bool:
            return settled.issuperset(node.axes) or self.memory.holds(node)

        for node in ordered(roots, stop):
            if settled.issuperset(node.axes):
                self.value(node)

    def value(self, root: Expr) -> Value:
        for node in ordered([root], self._is_leaf):
            if node not in self.known:
                self.known[node] = self._compute(node)
        return self.known[root]

    def _is_leaf(self, node: Expr) -> bool:
        loops_itself = node.op in REDUCTIONS or node.op in (Op.GATHER, Op.PICK)
        return loops_itself or node in self.known or self.memory.holds(node)

    def _compute(self, node: Expr) -> Value:
        if node.op is Op.CONSTANT:
            return self.code.constant(node.detail)
        if self.memory.holds(node):
            buffer = self.memory.buffer(node)
            width = self.width if self.lead in node.axes else 1
            return buffer.address(self.at).load(FLOAT, width)
        if node.op in REDUCTIONS:
            return self._reduce(node)
        if node.op is Op.GATHER:
            table = self.memory.buffer(node.args[0])
            places = (table.address(self.at | {node.detail: i}) for i in self.entries(node.args[1]))
            return self.code.vector([place.load() for place in places])
        if node.op is Op.PICK:
            return self._pick(node.args[0], *node.detail)
        args = [self.known[arg] for arg in node.args]
        if node.op is Op.STACK:
            chosen = args[0]
            for i, arg in enumerate(args[1:], 1):
                chosen = self.positions(node.detail).equals(i).choose(arg, chosen)
            return chosen
        return compute(node, args, self.hot)

    def positions(self, axis: Axis) -> Value:
        return self.at[axis] + self.code.lanes(self.width) if axis == self.lead else self.at[axis]

    def entries(self, index: Expr) -> list[Value]:
        """The value of an index in each lane."""
        start = self.memory.frame.index(index).address(self.at)
        lanes = range(self.width if index.axes else 1)
        return [start.offset(lane, INDEX).load(INDEX).convert("zext", INT) for lane in lanes]

    def _pick(self, x: Expr, axis: Axis, element: int) -> Value:
        index = self.code.constant(element, INT)
        if x.axes[0] != axis:
            self.hoist([x], (axis,))
            return self.within(axis, index).value(x)
        buffer, at = self.memory.buffer(x), self.at | {axis: index}
        if self.lead is None or self.lead not in x.axes[1:]:
            return buffer.address(at).load()
        last = self.memory.frame.size(self.lead) - 1
        lanes = ((at[self.lead] + lane).intrinsic("smin", last) for lane in range(self.width))
        places = (buffer.address(at | {self.lead: lane}) for lane in lanes)
        return self.code.vector([place.load() for place in places])

    def term(self, node: Expr) -> Value:
        """What this place adds to a reduction or a scatter."""
        first = self.value(node.args[0])
        if node.op is Op.LOG_PRODUCT:
            return operate(Op.LOG, first)
        return first * self.value(node.args[1]) if node.op is Op.DOT else first

    def _reduce(self, node: Expr) -> Value:
        """A reduction along an inner axis."""
        width = self.width if self.lead in span(node) else 1
        result = Cell(self.code.constant(neutral(node), FLOAT, width))
        with self.loops((node.detail,), node.args) as inner:
            result.value = combine(node, result.value, inner.term(node))
        return result.value


def neutral(reduction: Expr) -> float:
    return -math.inf if reduction.op is Op.LARGEST else 0.0


def combine(reduction: Expr, a: Value, b: Value) -> Value:
    return larger(a, b) if reduction.op is Op.LARGEST else a + b
