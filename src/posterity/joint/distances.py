"""A matrix of distances in the data, lined up with the labels of an index."""

import numpy as np

from ..data.column import quoted
from ..errors import DataError, ModelError
from ..findings import Finding
from ..graph import Array, Axis, Kind
from ..notation import Name, Node, written
from .factors import factor
from .scope import Scope
from .wording import listing, numeral

MAX_PLACES = 2_000  # In a matrix, whether or not the data visit them.
# As shares of the longest distance: changes too small to mention, and too large to make.
_ROUNDING, _MOST_CHANGE = 1e-5, 0.05


def stated_distances(scope: Scope, user: str, index: Name, node: Node, power: int) -> Array:
    """The distances between an index's labels. The matrix is read at the first fit, and kept."""
    if scope.prediction is None:
        scope.value(node)  # So that a saved fit keeps the columns that the model names.
    known, matrix = scope.freeze(f"distances {user}", lambda: _read(scope, index, node, power))
    rows = {label: row for row, label in enumerate(known)}
    for label in factor(scope, index).levels:
        if label not in rows:
            raise DataError(
                scope.dataset.source,
                f"`{written(node)}` has no distances for the `{index.name}` {quoted(label)}",
                f"It has them for {listing(known)}. Fit with a matrix that covers every place, "
                "those to be predicted too.",
            )
    chosen = [rows[label] for label in factor(scope, index).levels]
    return np.array(matrix)[np.ix_(chosen, chosen)]


def _read(scope: Scope, index: Name, node: Node, power: int) -> tuple[list[str], list[list[float]]]:
    expr, text = scope.column_expression(node, "distance"), written(node)
    kinds = [axis.kind for axis in expr.axes]
    if kinds != [Kind.ROWS, Kind.ELEMENTS] or len(set(scope.shape(expr.axes))) > 1:
        raise ModelError(
            node.span,
            f"`distance` must be a square matrix, but `{text}` is not one",
            'Give it a row and a column for each place: a matrix in the data, or `columns("d*")`.',
        )
    table, columns = expr.axes
    if columns.size > MAX_PLACES:
        message = f"`{text}` has {columns.size:,} places, and the limit is {MAX_PLACES:,}"
        raise ModelError(node.span, message, "Leave out the places that are not needed.")
    for blank in scope.blanks_in(expr):
        raise scope.empty_cell(blank, blank.where)
    labels, matrix = _row_labels(scope, index, table, text), scope.array(expr)
    headers = scope.labels.get(columns, ())
    if set(headers) == set(labels):
        matrix = matrix[:, [headers.index(label) for label in labels]]
    slack = _ROUNDING * np.abs(matrix).max()
    for wrong, rule in (
        (matrix < 0, "a distance cannot be negative"),
        (np.diag(matrix.diagonal() > slack), "a place is at distance 0 from itself"),
        (np.abs(matrix - matrix.T) > slack, "the distance back is another"),
    ):
        if wrong.any():
            i, j = np.argwhere(wrong)[0]
            raise DataError(
                scope.place((table,), int(i)),
                f"`{text}` is {numeral(matrix[i, j])} from {quoted(labels[i])} to "
                f"{quoted(labels[j])}, but {rule}",
                "Correct the cell, and check that the columns are in the order of the rows.",
            )
    return labels, _valid(scope, (matrix + matrix.T) / 2, power, node).tolist()


def _row_labels(scope: Scope, index: Name, table: Axis, text: str) -> list[str]:
    """Those in the matrix's own table; failing that, the rows' numbers."""
    found, size = factor(scope, index), scope.sizes[table]
    for codes in found.codes.values():
        if codes.axes == (table,) and scope.is_data(codes):
            own = np.nan_to_num(scope.cells(codes), nan=-1).astype(int)
            if own.min() >= 0 and len(set(own)) == size:
                return [found.levels[code] for code in own]
    numbers = list(map(str, range(1, size + 1)))
    if not set(found.levels) <= set(numbers):
        raise ModelError(
            index.span,
            f"nothing says which row of `{text}` belongs to each `{index.name}`",
            f"Number the places from 1 to {size:,}, or put a column of their names beside the "
            f"matrix and index the prior by `place = levels({index.name}, name)`.",
        )
    return numbers


def _valid(scope: Scope, matrix: Array, power: int, node: Node) -> Array:
    """Nearby distances that give a covariance at every length (Schoenberg, 1938).

    Rounded distances, and those on a sphere, just miss. Classical scaling mends them.
    """
    centred = matrix**power - (matrix**power).mean(0)
    spreads, directions = np.linalg.eigh(-0.5 * (centred - centred.mean(1, keepdims=True)))
    products = directions * spreads.clip(0) @ directions.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - products - products.T
    valid = squares.clip(0) ** (1 / power)
    change = np.abs(valid - matrix).max()
    if change > _MOST_CHANGE * matrix.max():
        other = "the `Exponential` kernel, which allows more, or " * (power == 2)
        raise ModelError(
            node.span,
            f"no points lie at the distances in `{written(node)}`, so they give no covariance",
            f"Use {other}coordinates: `f[x, y]`.",
        )
    if change > _ROUNDING * matrix.max():
        message = (
            f"No points lie at exactly the distances in `{written(node)}`, so they were moved, "
            f"by at most {change:.2g}, to ones that give a covariance."
        )
        scope.note(Finding("data", message, float(change), node.span.line))
    return np.asarray(valid)
