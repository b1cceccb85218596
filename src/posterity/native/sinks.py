"""Where a loop's results go: to memory, or into totals that are finished after the loop."""

import math
from abc import ABC, abstractmethod
from functools import partial

from ..graph import Expr, Op
from .builder import FLOAT, INT, Cell, Value
from .frame import Buffer
from .operations import operate
from .schedule import span
from .scope import Scope, combine, neutral


class Sink(ABC):
    """Made before its loop, fed within it and finished after it."""

    def __init__(self, node: Expr, outside: Scope) -> None:
        self.node, self.outside, self.memory = node, outside, outside.memory
        self.axes, self.needs = span(node), list(node.args)

    @abstractmethod
    def feed(self, scope: Scope, live: Value) -> None:
        """Take in one vector, of which only the `live` lanes are within the axis."""

    def finish(self) -> None:  # noqa: B027
        pass

    def _fill(self, base: Value, count: Value, number: float, width: int) -> None:
        with base.code.loop(count, width) as loop:
            (base + loop.counter).store(base.code.constant(number, FLOAT, width))


class Store(Sink):
    """Keeps a node for later loops, or writes it to `output`."""

    def __init__(self, node: Expr, outside: Scope, output: Buffer | None = None) -> None:
        super().__init__(node, outside)
        self.axes, self.needs = output.axes if output else node.axes, [node]
        self.buffer = output or self.memory.frame.scratch(node.axes)
        self.is_output = output is not None

    def feed(self, scope: Scope, live: Value) -> None:
        value = scope.value(self.node).widened(scope.width)
        self.buffer.address(scope.at).store(value, live if self.is_output else None)

    def finish(self) -> None:
        if not self.is_output:
            self.memory.buffers[self.node] = self.buffer


class Total(Sink):
    """A reduction along the loop's axis, with a running value in each of `width` lanes."""

    def __init__(self, node: Expr, outside: Scope, width: int) -> None:
        super().__init__(node, outside)
        self.width, self.combine = width, partial(combine, node)
        if node.axes:
            self.running = self.memory.frame.scratch(node.axes, copies=width)
            self._fill(self.running.base, self.running.extent() * width, neutral(node), width)
        else:
            self.cell = Cell(outside.code.constant(neutral(node), FLOAT, width))

    def _place(self, scope: Scope) -> Value:
        if not self.node.axes:
            return self.cell.address
        return self.running.address(scope.at, scale=self.width)

    def feed(self, scope: Scope, live: Value) -> None:
        place = self._place(scope)
        running = place.load(FLOAT, self.width)
        data = [arg for arg in self.node.args if arg in self.memory.fixed and arg.axes == self.axes]
        if self.node.op is Op.DOT and len(data) == 1:
            # Data are padded with real rows, so masking the other factor is enough.
            (other,) = (arg for arg in self.node.args if arg is not data[0])
            factors = scope.value(data[0]), live.choose(scope.value(other), 0)
            for a, b in zip(*(factor.pieces(self.width) for factor in factors), strict=True):
                running = running + a * b
        else:
            term = live.choose(scope.term(self.node), neutral(self.node))
            running = self.combine(running, term.folded(self.combine, self.width))
        place.store(running)

    def finish(self) -> None:
        node = self.node
        if not node.axes:
            self.outside.known[node] = self.cell.value.folded(self.combine)
            return
        result = self.memory.frame.scratch(node.axes)
        with self.outside.loops(node.axes) as scope:
            total = self._place(scope).load(FLOAT, self.width).folded(self.combine)
            result.address(scope.at).store(total)
        self.memory.buffers[node] = result


class LogProduct(Sink):
    """The logarithm of a running product, whose exponent is set aside so it cannot overflow.

    A subnormal factor counts as about 1e-308, and factors above 1e307 may count as infinite.
    """

    _FRACTION, _ONE = (1 << 52) - 1, 1023 << 52

    def __init__(self, node: Expr, outside: Scope, width: int) -> None:
        super().__init__(node, outside)
        self.product, self.lowest, self.sum = (
            Cell(outside.code.constant(1, FLOAT, width)) for _ in range(3)
        )
        self.exponent = Cell(outside.code.constant(0, INT, width))

    def feed(self, scope: Scope, live: Value) -> None:
        x = live.choose(scope.value(self.node.args[0]), 1)
        bits = (self.product.value * x).convert("bitcast", INT)
        self.exponent.value += (bits >> 52) - 1023
        self.product.value = (bits & self._FRACTION | self._ONE).convert("bitcast", FLOAT)
        # These two notice zeros, negative factors, infinities and NaN.
        self.lowest.value = _lower(x, self.lowest.value)
        self.sum.value += x

    def finish(self) -> None:
        power = self.exponent.value.sum().convert("sitofp", FLOAT)
        lowest, total = self.lowest.value.folded(_lower), self.sum.value.sum()
        product = (lowest > 0).choose(self.product.value.folded(Value.__mul__), lowest)
        result = operate(Op.LOG, product) + power * math.log(2)
        self.outside.known[self.node] = (total < math.inf).choose(result, result + total)


def _lower(a: Value, b: Value) -> Value:
    return (a < b).choose(a, b)


class Scatter(Sink):
    """Totals by index. With several copies, lanes of one group need not wait for each other."""

    def __init__(self, node: Expr, outside: Scope, width: int, copies: int) -> None:
        super().__init__(node, outside)
        self.needs, self.width = [node.args[0]], width
        first = self.memory.frame.scratch(node.axes, copies)
        self.extent = first.extent()
        self.copies = [first._replace(base=first.base + self.extent * i) for i in range(copies)]
        self._fill(first.base, self.extent * copies, 0, width)

    def feed(self, scope: Scope, live: Value) -> None:
        terms = live.choose(scope.term(self.node), 0)
        for lane, entry in enumerate(scope.entries(self.node.args[1])):
            copy = self.copies[lane % len(self.copies)]
            place = copy.address(scope.at | {self.node.detail: entry})
            place.store(place.load() + terms.lane(lane))

    def finish(self) -> None:
        first, *others = self.copies
        if others:
            with self.outside.code.loop(self.extent, self.width) as loop:
                head, *rest = ((c.base + loop.counter).load(FLOAT, self.width) for c in self.copies)
                (first.base + loop.counter).store(sum(rest, head))
        self.memory.buffers[self.node] = first
