"""Predictors that are worked out from columns: `columns`, `spline`, `lag` and `row`."""

from collections.abc import Sequence

import numpy as np

from ..data import Column
from ..errors import DataError, ModelError, Span
from ..graph import Array, Axes, Axis, Expr, Kind, stack, union
from ..notation import Call, Name, Node, Text, fingerprint, written
from .arguments import matched
from .joint import Lag
from .outline import pattern_key
from .scope import Blank, Scope, filled, tagged
from .validation import require_finite
from .vectors import MAX_ELEMENTS, check_plates, out_of_place
from .wording import listing

MAX_SPLINE_TERMS = 1_000
MAX_LAG = 100_000


def columns(scope: Scope, call: Call) -> Expr:
    """`columns("x*")` or `columns(age, log(dose))`: many predictors as one matrix."""
    if not call.args or call.keywords:
        mend = 'Write `columns(age, dose)` or `columns("x*")`.'
        raise ModelError(call.span, "`columns` takes columns, or patterns for their names", mend)
    nodes: dict[str, Node] = {}
    for arg in call.args:
        for node in _matching(scope, arg) if isinstance(arg, Text) else [arg]:
            label = node.name if isinstance(node, Name) else written(node)
            if nodes.setdefault(label, node) is not node:
                raise ModelError(arg.span, f"`{label}` is among these columns twice")
    parts = [_one_a_row(scope, scope.value(node), node) for node in nodes.values()]
    check_plates(scope, parts, list(nodes.values()))
    axis = _matrix_axis(scope, call, len(parts))
    scope.labels[axis] = tuple(nodes)
    if not all(map(scope.is_data, parts)):
        return stack(parts, axis)
    rows = union(*(part.axes for part in parts))
    scope.require_room((*rows, axis), call.span)
    for part, node in zip(parts, nodes.values(), strict=True):
        require_finite(scope, part, node)
    values = np.stack([scope.array(part, rows) for part in parts], -1)
    return _matrix(scope, (*rows, axis), values, parts)


def _matching(scope: Scope, pattern: Text) -> list[Node]:
    def find() -> list[str]:
        return [column.name for column in scope.dataset.matching(pattern.value)]

    names = scope.freeze(pattern_key(pattern.value), find)
    if not names:
        mend = f"The columns are {listing(list(scope.dataset))}." if scope.dataset else ""
        raise ModelError(pattern.span, f"no column matches `{pattern.value}`", mend)
    for name in names:
        if name in scope.outline.declared or name in scope.outline.definitions:
            raise ModelError(
                pattern.span,
                f"this pattern matches `{name}`, which has a statement of its own",
                "Narrow the pattern, or list the columns by name.",
            )
    return [Name(name, pattern.span) for name in names]


def _one_a_row(scope: Scope, value: Expr, node: Node) -> Expr:
    for axis in value.axes:
        if axis.kind is not Kind.ROWS:
            raise out_of_place(scope, node, axis, None)
    return value


def _matrix_axis(scope: Scope, call: Call, size: int) -> Axis:
    if size > MAX_ELEMENTS:
        raise ModelError(call.span, f"a matrix may have at most {MAX_ELEMENTS:,} columns")
    names = (name for name, each in scope.outline.definitions.items() if each.value is call)
    return Axis(Kind.ELEMENTS, next(names, fingerprint(call)), size)


def _matrix(scope: Scope, axes: Axes, values: Array, parts: Sequence[Expr]) -> Expr:
    node = scope.store(tagged(axes[-1].name, "matrix"), axes, values)
    scope.inherit(node, parts)
    return node


def spline(scope: Scope, call: Call) -> Expr:
    """`spline(year, df=15)`: cubic B-splines with knots at quantiles, straight past their ends."""
    given = matched(call, ["x", "df"])
    size = scope.whole_number(given["df"], "`df`", 4, MAX_SPLINE_TERMS)
    x = _one_a_row(scope, scope.column_expression(given["x"], "spline"), given["x"])
    require_finite(scope, x, given["x"])

    def place_knots() -> object:
        cells = scope.cells(x).ravel()
        distinct = np.unique(cells[~np.isnan(cells)])
        if len(distinct) < size:
            message = f"`df` is {size}, but the column has only {len(distinct)} distinct values"
            raise ModelError(given["df"].span, message, "Lower `df`; the least is 4.")
        return np.quantile(distinct, np.linspace(0, 1, size - 2)).tolist()

    knots = np.array(scope.freeze(f"knots {fingerprint(call)}", place_knots))
    axes = (*x.axes, _matrix_axis(scope, call, size))
    scope.require_room(axes, call.span)
    basis = _cubic_basis(scope.array(x).ravel(), knots)
    return _matrix(scope, axes, basis.reshape(scope.shape(axes)), [x])


def _cubic_basis(x: Array, knots: Array) -> Array:
    """The Cox-de Boor recursion, over the four B-splines that are not zero at each point."""
    inside = x.clip(knots[0], knots[-1])
    first = (np.searchsorted(knots, inside, "right") - 1).clip(0, len(knots) - 2)
    padded = np.pad(knots, 3, mode="edge")
    values = [np.ones_like(inside)]
    for degree in (1, 2, 3):
        raised = [np.zeros_like(inside) for _ in range(degree + 1)]
        for i, value in enumerate(values):
            left, right = padded[first + 4 + i - degree], padded[first + 4 + i]
            share = (inside - left) / (right - left)
            raised[i] += (1 - share) * value
            raised[i + 1] += share * value
        values = raised
    basis = np.zeros((len(x), len(knots) + 2))
    np.put_along_axis(basis, first[:, None] + np.arange(4), np.stack(values, 1), 1)
    below = 3 * np.minimum(x - knots[0], 0) / (knots[1] - knots[0])
    above = 3 * np.maximum(x - knots[-1], 0) / (knots[-1] - knots[-2])
    basis[:, :2] += np.outer(below, [-1, 1])
    basis[:, -2:] += np.outer(above, [-1, 1])
    return basis


def lag(scope: Scope, call: Call) -> Expr:
    """`lag(y, 2)`: a column as it was observed two rows before. New rows follow the fitted ones."""
    given = matched(call, ["x", "steps"], optional=["steps"])
    node = given["x"]
    steps = scope.whole_number(given["steps"], "a lag", 1, MAX_LAG) if "steps" in given else 1
    with scope.holding(scope.roles.outcomes):
        source = _one_a_row(scope, scope.column_expression(node, "lag"), node)
    if not source.axes:
        message = f"`lag` takes a column, but `{written(node)}` is one number"
        raise ModelError(node.span, message, "Give its values as a list, with one for each row.")
    require_finite(scope, source, node)
    key, prediction = fingerprint(node), scope.prediction
    series = scope.cells(source)
    if prediction and not prediction.changed.isdisjoint(_outcomes_in(scope, node)):
        series = np.full_like(series, np.nan)
    scope.series[key] = series
    past = (
        prediction.fitted.scope.series.get(key, ())
        if prediction and not prediction.same_rows
        else ()
    )
    values = np.concatenate([np.full(steps, np.nan), past, series])[len(past) :][: len(series)]
    absent = np.isnan(values)
    lagged = scope.store(f"`lag {steps} {key}", source.axes, filled(values, absent))
    if prediction and _outcomes_in(scope, node):
        pending = absent & (np.arange(len(series)) >= steps)
        scope.pending[lagged] = (node, steps, pending)
        absent &= ~pending
    if absent.any():
        if prediction and not prediction.same_rows:
            raise DataError(
                scope.place(source.axes, int(np.argmax(absent))),
                f"`{written(call)}` has no value on this row",
                "Give the earlier value that it looks back on.",
            )
        scope.blanks[lagged] = [Blank(source.axes, absent, None)]
    return lagged


def pending_lags(scope: Scope) -> tuple[Lag, ...]:
    """The lags that look back on outcomes which have yet to be simulated."""
    return tuple(
        Lag(lagged, scope.value(node), steps, pending)
        for lagged, (node, steps, pending) in list(scope.pending.items())
        if pending.any()
    )


def _outcomes_in(scope: Scope, node: Node) -> set[str]:
    declared = scope.outline.declared
    names = {declared[key].name for key in scope.outline.reach(node) if key in declared}
    return names - set(scope.prediction.do if scope.prediction else ())


def row_numbers(scope: Scope, name: Name) -> Expr:
    """`row` as a number, which counts from 1. New rows follow the fitted ones."""
    (axis,) = axes = sole_table(scope, name.span)
    start, prediction = 0, scope.prediction
    if prediction and not prediction.same_rows:
        start = max(prediction.fitted.dataset.tables.values(), default=0)
    return scope.store("`row", axes, start + 1 + np.arange(scope.sizes[axis]))


def sole_table(scope: Scope, span: Span, names: Sequence[str] = ()) -> Axes:
    """The rows of the first of these names to be a column, or else of the model's only table."""

    def tabled(candidates: Sequence[str]) -> list[Column]:
        found = (scope.roles.columns.get(name) for name in candidates)
        return [column for column in found if column is not None and not column.single]

    found = tabled(names)[:1] or tabled(list(scope.roles.columns))
    found = found or [column for column in scope.dataset.values() if not column.single]
    if len({column.table for column in found}) != 1:
        problem = "could be a row of several tables" if found else "needs a table of data"
        raise ModelError(span, f"`row` {problem}", "Add a column of row numbers, and use that.")
    scope.used[found[0].name] = found[0]
    return scope.rows(found[0])
