"""Axes of groups, the codes that lead to them from rows, and predictors that live on them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np

from ..data.column import quoted
from ..errors import DataError, ModelError, PosterityError, Span
from ..graph import Array, Axes, Axis, Expr, Kind, Op, ordered, position, substitute, union, without
from ..notation import Name
from .factors import factor, grown, sole_codes
from .scope import Scope, along, tagged
from .wording import listing

_BETWEEN_WAYS = "\x1f"  # In frozen labels, where a comma could be part of either label.


def group_axis(scope: Scope, ways: Sequence[Name]) -> Axis:
    """The axis of `a[county]`, or of `a[actor, block]`, which has the pairs that occur."""
    axis = Axis(Kind.GROUPS, ",".join(way.name for way in ways))
    if axis not in scope.ways:
        factors = [factor(scope, way) for way in ways]
        scope.ways[axis] = tuple(way.name for way in ways)
        if len(ways) == 1:
            scope.labels[axis] = factors[0].levels
        else:
            for members in product(*(each.codes for each in factors)):
                _crossed(scope, axis, [Name(member, ways[0].span) for member in members])
        scope.sizes[axis] = len(scope.labels[axis])
    return axis


def codes(scope: Scope, axis: Axis, indices: Sequence[Name]) -> Expr:
    """Each row's position on an axis of groups, by these columns."""
    return (
        _each_way(scope, axis, indices)[0] if len(indices) == 1 else _crossed(scope, axis, indices)
    )


def all_codes(scope: Scope, axis: Axis, span: Span) -> list[Expr]:
    """The codes by each column, or set of columns, that leads to an axis."""
    members = product(*(factor(scope, Name(way, span)).codes for way in scope.ways[axis]))
    return [codes(scope, axis, [Name(name, span) for name in each]) for each in members]


def members(scope: Scope, axis: Axis, span: Span) -> list[Array]:
    """For each of an axis's indices, where each group comes in that index's labels."""
    if len(scope.ways[axis]) == 1:
        return [np.arange(scope.sizes[axis])]
    keys = (key.split(_BETWEEN_WAYS) for key in grown(scope, axis.name, ()))
    found = []
    for way, labels in zip(scope.ways[axis], zip(*keys, strict=True), strict=True):
        places = {level: i for i, level in enumerate(factor(scope, Name(way, span)).levels)}
        found.append(np.array([places[label] for label in labels]))
    return found


def _each_way(scope: Scope, axis: Axis, indices: Sequence[Name]) -> list[Expr]:
    found = []
    for way, index in zip(scope.ways[axis], indices, strict=True):
        labels = factor(scope, Name(way, index.span))
        if index.name in labels.codes:
            found.append(labels.codes[index.name])
        elif index.name == way:
            found.append(sole_codes(labels, index))
        else:
            raise ModelError(
                index.span,
                f"this has one value for each `{way}`, so `{index.name}` cannot index it",
                f"Index it by {listing(list(labels.codes))}. If the columns share their labels, "
                f"define `group = levels({way}, {index.name})` and give the prior to `[group]`.",
            )
    return found


def _crossed(scope: Scope, axis: Axis, indices: Sequence[Name]) -> Expr:
    parts = _each_way(scope, axis, indices)
    axes = union(*(part.axes for part in parts))
    if len(axes) > 1 or not all(map(scope.is_data, parts)):
        message = "the columns of an index must be plain labels, in one table"
        raise ModelError(indices[0].span, message)
    cells = np.stack([np.broadcast_to(scope.cells(part), scope.shape(axes)) for part in parts], -1)
    cells = np.nan_to_num(cells, nan=-1).astype(int).reshape(-1, len(parts))
    rank = np.zeros(len(cells), int)
    for way in cells.T:  # Ranked after each way, so that the combined code cannot overflow.
        combined = rank * (way.max() + 2) + way + 1
        _, first, rank = np.unique(combined, return_index=True, return_inverse=True)
    levels = [factor(scope, Name(way, indices[0].span)).levels for way in scope.ways[axis]]
    keys = [
        _BETWEEN_WAYS.join(each[i] for each, i in zip(levels, pair, strict=True))
        if min(pair) >= 0
        else ""
        for pair in cells[first].tolist()
    ]
    places = {key: i for i, key in enumerate(grown(scope, axis.name, filter(None, keys)))}
    scope.labels[axis] = tuple(key.replace(_BETWEEN_WAYS, ",") for key in places)
    values = np.array([places.get(key, 0) for key in keys])[rank].reshape(scope.shape(axes))
    name = tagged(",".join(index.name for index in indices), f"in {axis.name}")
    node = scope.store(name, axes, values)
    scope.inherit(node, parts)
    return node


def onto_groups(scope: Scope, expr: Expr, axis: Axis, span: Span, *, known: bool) -> Expr:
    """An expression of columns that are constant within each group, on the axis of groups.

    With `known`, a prediction has the fitted groups' values already, and needs only the new ones.
    """
    rows = along(Kind.ROWS, expr.axes)
    if not rows:
        return expr
    leading = [each for each in all_codes(scope, axis, span) if each.axes in (rows, ())]
    if len(leading) != 1 or not scope.is_data(leading[0]):
        raise ModelError(
            span,
            f"a predictor of this prior needs one label of `{axis.name}` on each of its rows",
            "Put it in a table with one column of those labels, named in `levels(...)`.",
        )
    group = np.nan_to_num(scope.cells(leading[0]), nan=-1).astype(int)
    group = np.broadcast_to(group, scope.shape(rows))
    fitted = scope.prediction.fitted if scope.prediction else None
    old = fitted.sizes.get(axis, 0) if fitted else 0
    if known:
        group = np.where(group < old, -1, group)

    def varies(node: Expr, row: int, first: int) -> PosterityError:
        column, label = scope.sources.get(node), quoted(scope.labels[axis][group[row]])
        if column is None:
            message = f"this prior is for each `{axis.name}`, but its arguments vary by row"
            return ModelError(span, message, "For one unknown a row, index it by `row`.")
        return DataError(
            column.place(row),
            f"`{column.name}` varies within the `{axis.name}` {label}: it is "
            f"{quoted(column.text(row))} here, and {quoted(column.text(first))} at "
            f"{column.place(first)}",
            f"The prior on line {span.line} needs one value for each `{axis.name}`. "
            "Correct the cell, or move the predictor to the outcome's line.",
        )

    def condensed(node: Expr) -> Expr:
        if node is leading[0]:
            return position(axis)
        values, found = _first_of_each(scope, node, group, scope.sizes[axis], varies)
        axes = (axis, *without(node.axes, *rows))
        result = scope.store(tagged(node.detail, f"by {axis.name}"), axes, values)
        if fitted and result in fitted.data:
            values[:old][~found[:old]] = fitted.data[result][~found[:old]]
        if not found[old:].all():
            name = scope.sources[node].name if node in scope.sources else node.detail
            label = quoted(scope.labels[axis][old + int(np.argmin(found[old:]))])
            message = f"no row gives `{name}` for the `{axis.name}` {label}"
            raise DataError(scope.dataset.source, message, "Add a row that does.")
        return result

    return _leaves_replaced(expr, condensed)


def onto_one(
    scope: Scope, expr: Expr, counts: Mapping[Axes, Array], error: PosterityError, user: str
) -> Expr:
    """An expression without its rows. They must all be alike, but for any that do not count."""

    def condensed(node: Expr) -> Expr:
        rows = along(Kind.ROWS, node.axes)
        group = np.where(counts.get(rows, np.ones(scope.shape(rows))), 0, -1)
        values, found = _first_of_each(scope, node, group, 1, lambda *_: error)
        if not found[0]:
            raise error
        name = tagged(node.detail, f"for {user}")
        return scope.store(name, without(node.axes, *rows), values[0])

    return _leaves_replaced(expr, condensed)


def _leaves_replaced(expr: Expr, replace: Callable[[Expr], Expr]) -> Expr:
    """Replace whatever brings rows into an expression."""

    def is_leaf(node: Expr) -> bool:
        return not along(Kind.ROWS, node.axes) or node.op in (Op.RECUR, Op.SCATTER)

    leaves = [node for node in ordered([expr], is_leaf) if is_leaf(node) or not node.args]
    on_rows = [node for node in leaves if along(Kind.ROWS, node.axes)]
    return substitute([expr], {node: replace(node) for node in on_rows})[0]


def _first_of_each(
    scope: Scope,
    node: Expr,
    group: Array,
    size: int,
    varies: Callable[[Expr, int, int], PosterityError],
) -> tuple[Array, Array]:
    """Each group's one value of a placeholder, and whether it has one. Group -1 is skipped."""
    if node not in scope.data or not scope.is_data(node):
        raise varies(node, int(np.argmax(group >= 0)), 0)
    cells = scope.cells(node)
    flat = cells.reshape(len(cells), -1)
    rows = np.flatnonzero((group >= 0) & ~np.isnan(flat).any(1))
    first = np.full(size, -1)
    first[group[rows[::-1]]] = rows[::-1]
    differs = (flat[rows] != flat[first[group[rows]]]).any(1)
    if differs.any():
        row = int(rows[np.argmax(differs)])
        raise varies(node, row, int(first[group[row]]))
    return scope.data[node][first], first >= 0
