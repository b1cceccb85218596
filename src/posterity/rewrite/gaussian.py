"""Sufficient statistics for a sum of squares whose residual is linear in the data.

The rows are replaced by triangular factors, not by a Gram matrix, which would lose digits.
"""

import math

import numpy as np

from .. import graph as g
from ..graph import ONE, ZERO, Array, Axis, Expr, Op
from .rows import WORTHWHILE, Tables, equal_rows, moved, row_data

# The sum of data × coefficient. A coefficient may vary by row only through group indices.
Linear = dict[Expr, Expr]
MOST_PRODUCTS = 64


def sum_of_squares(
    weight: Expr, residual: Expr, axis: Axis, live: set[Expr], tables: Tables
) -> Expr | None:
    """The sum over rows of weight × residual², or None if it cannot be shortened."""
    linear = _linear(residual, axis, live) if residual.axes == (axis,) else None
    if linear is None:
        return None
    by_group = {x: b for x, b in linear.items() if axis in b.axes}
    shared = {x: b for x, b in linear.items() if x not in by_group}
    rows = tables.sizes[axis]
    weights, *columns = tables.values([weight, *by_group, *shared])
    width = sum(math.prod(column.shape[1:]) for column in columns)
    if any(len(x.axes) > 1 for x in by_group) or width > WORTHWHILE * rows or (weights < 0).any():
        return None
    matrix = np.empty((width, rows))
    np.concatenate(
        [np.broadcast_to(c.T, (*c.shape[1:], rows)).reshape(-1, rows) for c in columns], out=matrix
    )
    matrix *= np.sqrt(weights)
    if not np.isfinite(matrix).all():
        return None

    def combination(factor: Array, terms: list[tuple[Expr, Expr]], along: Axis) -> Expr:
        result, start = ZERO, 0
        for x, b in terms:
            inner = x.axes[1:]
            stop = start + math.prod(g.shape_of(inner, tables.sizes))
            column = factor[start:stop].T if inner else factor[start]
            result += g.total(tables.new_column(column, along, *inner) * b, *inner)
            start = stop
        return g.total(g.square(result), along)

    total = ZERO
    if by_group:
        most = WORTHWHILE * rows / len(by_group)
        cells = _cells(list(by_group.values()), axis, live, tables, most)
        if cells is None:
            return None
        along, cell, coefficients = cells
        terms = [*zip(by_group, coefficients, strict=True), *shared.items()]
        for k in range(len(by_group)):
            total += combination(_sweep(matrix[k:], cell, tables.sizes[along]), terms[k:], along)
    if shared:
        factor = np.transpose(np.linalg.qr(matrix[len(by_group) :].T, mode="r"))
        total += combination(factor, list(shared.items()), tables.new_axis(len(factor)))
    return total


def _sweep(columns: Array, cell: Array, cells: int) -> Array:
    """One step of modified Gram-Schmidt in every cell: remove the first column from the rest."""
    norms = np.sqrt(np.bincount(cell, columns[0] ** 2, cells))
    unit = columns[0] / np.where(norms > 0, norms, 1)[cell]
    factor = np.array([norms, *(np.bincount(cell, unit * column, cells) for column in columns[1:])])
    for column, projection in zip(columns[1:], factor[1:], strict=True):
        column -= unit * projection[cell]
    return factor


def _cells(
    coefficients: list[Expr], axis: Axis, live: set[Expr], tables: Tables, most: float
) -> tuple[Axis, Array, list[Expr]] | None:
    """An axis of the groups that occur together, each row's place on it, and the coefficients."""
    nodes = g.ordered(coefficients, lambda node: axis not in node.axes)
    gathers = [node for node in nodes if node.op is Op.GATHER and axis in node.axes]
    indices = list(dict.fromkeys(node.args[1] for node in gathers))
    codes, groups = tables.values(indices), gathers[0].detail
    plain = all(node.args[0].axes == (groups,) and node.axes == (axis,) for node in gathers)
    if len(indices) == 1 and plain:
        if groups not in tables.sizes or tables.sizes[groups] > most:
            return None
        direct = moved(coefficients, axis, {node: node.args[0] for node in gathers})
        return groups, codes[0].astype(np.intp), direct
    found = equal_rows(codes, most)
    if found is None:
        return None
    along = tables.new_axis(len(found[0]))
    return along, found[1], moved(coefficients, axis, tables.taken(indices, found[0], along))


def _linear(root: Expr, axis: Axis, live: set[Expr]) -> Linear | None:
    forms: dict[Expr, Linear] = {}

    def is_leaf(node: Expr) -> bool:
        is_arithmetic = node.op in (Op.ADD, Op.NEG, Op.MUL, Op.DIV)
        return not is_arithmetic or axis not in node.axes or node not in live

    for node in g.ordered([root], is_leaf):
        form = _leaf(node, axis, live) if is_leaf(node) else _combine(node, forms)
        if form is None:
            return None
        forms[node] = form
    return forms[root]


def _leaf(node: Expr, axis: Axis, live: set[Expr]) -> Linear | None:
    if axis not in node.axes:
        return {ONE: node}
    if node not in live:
        return {node: ONE}
    if node.op is Op.DOT:
        x, b = sorted(node.args, key=live.__contains__)
        if x not in live and x.axes == (axis, node.detail) and axis not in b.axes:
            return {x: b}
    found = row_data([node], axis, live)
    return {ONE: node} if found and found[1] else None


def _combine(node: Expr, forms: dict[Expr, Linear]) -> Linear | None:
    a, b = forms[node.args[0]], forms[node.args[-1]]
    pairs = (
        [(first, second) for first in a.items() for second in b.items()]
        if node.op in (Op.MUL, Op.DIV)
        else []
    )
    if len(pairs) > max(MOST_PRODUCTS, len(a), len(b)) or (node.op is Op.DIV and len(b) > 1):
        return None
    if any(len(y.axes) > 1 and (len(x.axes) > 1 or node.op is Op.DIV) for (x, _), (y, _) in pairs):
        return None
    match node.op:
        case Op.NEG:
            return {x: -c for x, c in a.items()}
        case Op.ADD:
            terms = [*a.items(), *b.items()]
        case Op.MUL:
            terms = [(x * y, c * d) for (x, c), (y, d) in pairs]
        case _:
            terms = [(x / y, c / d) for (x, c), (y, d) in pairs]
    combined: Linear = {}
    for x, c in terms:
        combined[x] = combined.get(x, ZERO) + c
    return combined
