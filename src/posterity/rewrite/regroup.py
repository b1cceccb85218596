"""Reorder products, so that data fold together and what is constant leaves the loop."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import graph as g
from ..graph import ONE, Axis, Expr, Op


class Product(NamedTuple):
    """A value along an axis, as outer × weight × body."""

    outer: Expr = ONE  # The same all along the axis.
    weight: Expr = ONE  # Data.
    body: Expr = ONE  # The rest.

    def joined(self) -> Expr:
        return self.outer * (self.weight * self.body)


class Factoriser:
    """Splits expressions into products. The `live` nodes are those that depend on unknowns."""

    def __init__(self, live: set[Expr]) -> None:
        self._live = live
        self._products: dict[tuple[Expr, Axis], Product] = {}

    def __call__(self, root: Expr, axis: Axis) -> Product:
        def is_leaf(node: Expr) -> bool:
            return (node, axis) in self._products or not self._splits(node, axis)

        for node in g.ordered([root], is_leaf):
            if (node, axis) not in self._products:
                self._products[node, axis] = self._product(node, axis)
        return self._products[root, axis]

    def _splits(self, node: Expr, axis: Axis) -> bool:
        is_product = node.op in (Op.MUL, Op.DIV, Op.NEG, Op.SQUARE)
        return is_product and axis in node.axes and node in self._live

    def _product(self, node: Expr, axis: Axis) -> Product:
        if axis not in node.axes:
            return Product(outer=node)
        if not self._splits(node, axis):
            return Product(body=node) if node in self._live else Product(weight=node)
        a, b = (self._products[node.args[i], axis] for i in (0, -1))
        if node.op is Op.NEG:
            return a._replace(outer=-a.outer)
        return Product(*map(Expr.__truediv__ if node.op is Op.DIV else Expr.__mul__, a, b))


def regroup(roots: Sequence[Expr], unknowns: Sequence[Expr]) -> list[Expr]:
    """The same values, up to rounding, with fewer operations in each loop."""
    live = g.dependents(roots, unknowns)
    factorise = Factoriser(live)
    new: dict[Expr, Expr] = {}
    for node in g.ordered(roots, lambda node: node not in live):
        if node not in live:
            continue
        result = g.rebuild(node, [new.get(arg, arg) for arg in node.args])
        _mark(result, live)
        if len(result.axes) == 1 and result.op in (Op.MUL, Op.DIV, Op.SQUARE):
            result = factorise(result, result.axes[0]).joined()
            _mark(result, live)
        new[node] = result
    return [new.get(root, root) for root in roots]


def _mark(root: Expr, live: set[Expr]) -> None:
    """Add the newly made nodes under `root` to `live`."""
    for node in g.ordered([root], live.__contains__):
        if not live.isdisjoint(node.args):
            live.add(node)
