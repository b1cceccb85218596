"""Interned expression nodes: equal expressions are one object, so their work is shared."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from .axis import Axes, Axis, Sizes, shape_of, union
from .op import Op


class Expr:
    """An array of floats with named axes. `==` is identity; see `equal` for the comparison."""

    __slots__ = ("__weakref__", "args", "axes", "detail", "op")
    __match_args__ = ("op", "args", "detail")
    __array_ufunc__ = None  # So that a NumPy number on the left defers to us.

    op: Op
    args: tuple[Expr, ...]
    detail: Any  # A constant's value, an input's name, or the axis acted on.
    axes: Axes

    def __repr__(self, depth: int = 8) -> str:
        """Only the top of it: shared parts, written out, can double at every level."""
        if self.op in (Op.CONSTANT, Op.INPUT):
            return str(self.detail)
        args = ", ".join(each.__repr__(depth - 1) if depth else "…" for each in self.args)
        return f"{self.op.name.lower()}({args or self.detail.name})"

    def __reduce__(self) -> tuple[Any, ...]:
        return intern, (self.op, self.args, self.detail, self.axes)

    def __add__(self, other: Like) -> Expr:
        return add(self, lift(other))

    def __radd__(self, other: float) -> Expr:
        return add(lift(other), self)

    def __sub__(self, other: Like) -> Expr:
        return add(self, negate(lift(other)))

    def __rsub__(self, other: float) -> Expr:
        return add(lift(other), negate(self))

    def __mul__(self, other: Like) -> Expr:
        return multiply(self, lift(other))

    def __rmul__(self, other: float) -> Expr:
        return multiply(lift(other), self)

    def __truediv__(self, other: Like) -> Expr:
        return divide(self, lift(other))

    def __rtruediv__(self, other: float) -> Expr:
        return divide(lift(other), self)

    def __neg__(self) -> Expr:
        return negate(self)

    def __lt__(self, other: Like) -> Expr:
        return apply(Op.LESS, self, other)

    def __le__(self, other: Like) -> Expr:
        return apply(Op.AT_MOST, self, other)

    def __gt__(self, other: Like) -> Expr:
        return apply(Op.LESS, other, self)

    def __ge__(self, other: Like) -> Expr:
        return apply(Op.AT_MOST, other, self)


Like = Expr | float

_nodes: WeakValueDictionary[tuple[Any, ...], Expr] = WeakValueDictionary()
_lock = Lock()


def intern(op: Op, args: tuple[Expr, ...], detail: Any, axes: Axes) -> Expr:
    """The one node with these parts, exactly as given."""
    key = (op, args, detail.hex() if op is Op.CONSTANT else detail, axes)
    with _lock:
        node = _nodes.get(key)
        if node is None:
            node = _nodes[key] = Expr()
            node.op, node.args, node.detail, node.axes = op, args, detail, axes
    return node


def lift(value: Like) -> Expr:
    """A number as a constant, which is compiled into the code."""
    return value if isinstance(value, Expr) else intern(Op.CONSTANT, (), float(value), ())


def placeholder(name: str, *axes: Axis) -> Expr:
    """An input, whose value arrives at run time: a column, a prior's constant or an unknown."""
    return intern(Op.INPUT, (), name, union(axes))


ZERO, ONE = lift(0), lift(1)


def apply(op: Op, *operands: Like) -> Expr:
    """An elementwise node, with no simplification."""
    args = tuple(map(lift, operands))
    axes = args[0].axes
    if any(arg.axes != axes for arg in args):
        axes = union(*(arg.axes for arg in args))
    return intern(op, args, None, axes)


# These simplify only where that holds for infinities and NaN too: `x * 0` stays.


def add(a: Expr, b: Expr) -> Expr:
    if a.op is b.op is Op.CONSTANT:
        return lift(a.detail + b.detail)
    if a.op is Op.CONSTANT and a.detail == 0:
        return b
    if b.op is Op.CONSTANT and b.detail == 0:
        return a
    if a is ONE and b.op is Op.NEG and b.args[0].op in (Op.LOGISTIC, Op.NORMAL_CDF):
        # The complement of a chance near 1 would round to 0.
        return apply(b.args[0].op, negate(b.args[0].args[0]))
    return apply(Op.ADD, a, b)


def negate(a: Expr) -> Expr:
    if a.op is Op.CONSTANT:
        return lift(-a.detail)
    return a.args[0] if a.op is Op.NEG else apply(Op.NEG, a)


def multiply(a: Expr, b: Expr) -> Expr:
    if a.op is b.op is Op.CONSTANT:
        return lift(a.detail * b.detail)
    if a is ONE or b is ONE:
        return b if a is ONE else a
    return apply(Op.SQUARE, a) if a is b else apply(Op.MUL, a, b)


def divide(a: Expr, b: Expr) -> Expr:
    if a.op is b.op is Op.CONSTANT and b.detail:
        return lift(a.detail / b.detail)
    return a if b is ONE else apply(Op.DIV, a, b)


def ordered(roots: Iterable[Expr], stop: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Every node under `roots`, arguments first. Nodes where `stop` holds count as leaves."""
    done: dict[Expr, None] = {}
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, expanded = stack.pop()
        if node in done:
            continue
        if expanded or not node.args or (stop and stop(node)):
            done[node] = None
        else:
            stack.append((node, True))
            stack.extend((arg, False) for arg in reversed(node.args))
    return list(done)


def inputs(*roots: Expr) -> list[Expr]:
    """The placeholders that these expressions read."""
    return [node for node in ordered(roots) if node.op is Op.INPUT]


def widest(nodes: Iterable[Expr], sizes: Sizes) -> int:
    """The most elements in any of these nodes, and at least 1."""
    return max([1, *(math.prod(shape_of(node.axes, sizes)) for node in nodes)])


def dependents(roots: Iterable[Expr], sources: Iterable[Expr]) -> set[Expr]:
    """The sources, and every node under `roots` that changes with one of them."""
    found = set(sources)
    for node in ordered(roots, found.__contains__):
        if not found.isdisjoint(node.args):
            found.add(node)
    return found
