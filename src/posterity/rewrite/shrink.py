"""Shorten sums over rows: split them into terms, and give each term the fewest rows it needs."""

from collections.abc import Iterator

import numpy as np

from .. import graph as g
from ..graph import ONE, ZERO, Axis, Expr, Kind, Op, Sizes, Values
from .gaussian import sum_of_squares
from .regroup import Factoriser, Product
from .rows import WORTHWHILE, Tables, equal_rows, moved, row_data

FEW_ROWS = 32  # Below this, looking at the data costs more than it can save.


def shrink(root: Expr, data: Values, sizes: Sizes) -> tuple[Expr, Values, Sizes]:
    """The same function of whichever inputs have no data, with the data and sizes that it reads."""
    tables = Tables(data, sizes)
    unknowns = [node for node in g.inputs(root) if node not in data]

    def rule(node: Expr) -> Expr:
        if node.op is Op.SUM and not node.axes and node.detail.kind is not Kind.ELEMENTS:
            return _sum(node.args[0], node.detail, unknowns, tables)
        return node

    return g.bottom_up([root], rule)[0], tables.data, tables.sizes


def _sum(summand: Expr, axis: Axis, unknowns: list[Expr], tables: Tables) -> Expr:
    live = g.dependents([summand], unknowns)
    is_long = axis.kind is Kind.ROWS and tables.sizes[axis] >= FEW_ROWS
    if is_long and summand in live and summand.op is Op.WHERE and summand.args[0] not in live:
        parts = _by_branch(summand, axis, live, tables)
        if parts is not None:
            return sum((_sum(x, along, unknowns, tables) for x, along in parts), ZERO)

    terms = list(_terms(summand, axis, Factoriser(live)))
    live = g.dependents([term.body for term in terms], unknowns)
    total, by_group, by_row = ZERO, list[Product](), list[Product]()
    for term in terms:
        found = row_data([term.body], axis, live) if is_long and term.body is not ONE else None
        squares = None
        if found and term.body.op is Op.SQUARE:
            squares = sum_of_squares(term.weight, term.body.args[0], axis, live, tables)
        if found and squares is None:
            (by_group if found[1] else by_row).append(term)
        else:
            total += term.outer * (squares or g.total(term.weight * term.body, axis))
    return total + _merged(by_group, axis, live, tables) + _merged(by_row, axis, live, tables)


def _terms(summand: Expr, axis: Axis, factorise: Factoriser) -> Iterator[Product]:
    pending = [(ONE, summand)]
    while pending:
        outer, node = pending.pop()
        term = factorise(node, axis)
        if term.body.op is Op.ADD and term.weight is ONE:
            pending += [(outer * term.outer, arg) for arg in reversed(term.body.args)]
        else:
            yield term._replace(outer=outer * term.outer)


def _by_branch(
    summand: Expr, axis: Axis, live: set[Expr], tables: Tables
) -> list[tuple[Expr, Axis]] | None:
    """Where the data choose between two formulas, each gets only its own rows."""
    condition, *branches = summand.args
    needs = [row_data([branch], axis, live) for branch in branches]
    if condition.axes != (axis,) or None in needs:
        return None
    holds = tables.values([condition])[0] != 0
    parts = []
    for branch, found, rows in zip(branches, needs, (holds, ~holds), strict=True):
        if found and branch is not ZERO and rows.any():
            along = tables.new_axis(int(rows.sum()))
            parts.append((moved([branch], axis, tables.taken(found[0], rows, along))[0], along))
    return parts


def _merged(terms: list[Product], axis: Axis, live: set[Expr], tables: Tables) -> Expr:
    """The sum of the terms, with rows that agree in all but their weights merged into one."""
    bodies, weights = [term.body for term in terms], [term.weight for term in terms]
    needs = row_data(bodies, axis, live)
    rows = tables.sizes[axis]
    if terms and needs and (found := equal_rows(tables.values(needs[0]), WORTHWHILE * rows)):
        examples, kinds = found
        every_row, axis = axis, tables.new_axis(len(examples))
        bodies = moved(bodies, every_row, tables.taken(needs[0], examples, axis))
        distinct = list(dict.fromkeys(weights))
        totals = {
            weight: tables.new_column(np.bincount(kinds, np.broadcast_to(value, rows)), axis)
            for weight, value in zip(distinct, tables.values(distinct), strict=True)
        }
        weights = [totals[weight] for weight in weights]
    parts = zip(terms, weights, bodies, strict=True)
    return sum((term.outer * g.total(weight * body, axis) for term, weight, body in parts), ZERO)
