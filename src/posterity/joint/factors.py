"""Columns as labels. A list of labels only ever grows, so old labels keep their positions."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..data import Column, Labels
from ..data.column import likeness, natural_order, quoted, slight_difference
from ..distributions import Finite, Integers, contains
from ..errors import DataError, ModelError
from ..graph import Array, Axis, Expr, Kind, equal, gather, inputs, position, stack, total
from ..notation import Call, Name, Node, Number, Text, Unary, Vector, quote, written
from ..notation.printer import quote_label
from .outline import is_call
from .roles import undefined
from .scope import Factor, Scope, tagged
from .wording import listing, numeral

MAX_STATES = 10_000  # Of a variable that serves as an index.


def factor(scope: Scope, name: Name, *, na_is_empty: bool = False) -> Factor:
    """The labels that a name stands for: a column, a `levels(...)`, or a variable's values."""
    if scope.is_drawn(name.name):
        return _of_variable(scope, name)
    key = tagged(name.name, "outcome") if na_is_empty else name.name
    if key not in scope.factors:
        definition = scope.outline.definitions.get(name.name)
        if definition is None:
            scope.factors[key] = _of_columns(scope, key, [name], None, na_is_empty)
        elif isinstance(definition.value, Call) and is_call(definition.value, "levels"):
            is_outcome = na_is_empty or name.name in scope.outline.declared
            columns, stated = _levels_call(definition.value)
            scope.factors[key] = _of_columns(scope, name.name, columns, stated, is_outcome)
        else:
            scope.factors[key] = _of_definition(scope, name)
    return scope.factors[key]


def shared_factor(scope: Scope, *names: Name) -> Factor:
    """One list of labels for several columns."""
    return _of_columns(scope, " and ".join(name.name for name in names), names, None, False)


def sole_codes(found: Factor, name: Name) -> Expr:
    """The codes of labels that come from one column."""
    if len(found.codes) > 1:
        raise ModelError(
            name.span,
            f"`{name.name}` covers several columns, so it has no one label on a row",
            f"Use one of its columns: {listing(list(found.codes))}.",
        )
    return next(iter(found.codes.values()))


def as_number(scope: Scope, name: Name, *, na_is_empty: bool = False) -> Expr:
    """Each row's label as its place in the list, counting from 1."""
    found = factor(scope, name, na_is_empty=na_is_empty)
    expr = sole_codes(found, name) + 1
    scope.levels[expr] = found.levels
    return expr


def as_written(scope: Scope, value: Expr) -> Expr:
    """Labels that are numbers, as in `levels(y, [0, 5, 10])`, as those numbers, not as places."""
    levels = scope.levels.get(value, ())
    numbers = list(map(float, levels)) if are_numerals(levels) else []
    if numbers == list(range(1, len(numbers) + 1)):
        return value
    axis = Axis(Kind.ELEMENTS, tagged("", "labels"), len(levels))
    return gather(stack(numbers, axis), axis, value - 1)


def relabelled(scope: Scope, places: Expr, labels: tuple[str, ...], node: Node) -> Expr:
    """Places in one list of labels, as places in another."""
    own = scope.levels.get(places)
    if own is None:
        message = f"`{written(node)}` holds numbers, but these labels are needed: {listing(labels)}"
        raise ModelError(node.span, message)
    if own == labels:
        return places
    for label in own:
        if label not in labels:
            message = f"`{written(node)}` can be {quoted(label)}, which is not among the labels"
            raise ModelError(node.span, message, f"They are {listing(labels)}.")
    name = tagged(written(node), f"among {','.join(labels)}")
    table = np.array([labels.index(label) + 1 for label in own] or [1])
    if scope.is_data(places):
        result = scope.store(name, places.axes, table[scope.array(places).astype(int) - 1])
        scope.inherit(result, [places])
    else:
        axis = Axis(Kind.ELEMENTS, name, len(own))
        result = gather(scope.store(name, (axis,), table), axis, places - 1)
    scope.levels[result] = labels
    return result


def label_of(node: Node) -> str | None:
    """The label that a literal spells."""
    match node:
        case Text(text):
            return text.strip()
        case Number(value):
            return numeral(value)
        case Unary("-", Number(value)):
            return numeral(-value)
    return None


def labels_in(vector: Vector) -> tuple[str, ...]:
    """The distinct labels in a list like `["low", "high"]`."""
    labels: dict[str, None] = {}
    for item in vector.items:
        label = label_of(item)
        if not label:
            mend = 'Write labels in quotation marks, like `["low", "high"]`.'
            raise ModelError(item.span, f"`{written(item)}` is not a label", mend)
        if label in labels:
            raise ModelError(item.span, f"the label {quoted(label)} is listed twice")
        labels[label] = None
    return tuple(labels)


def are_numerals(labels: Iterable[str]) -> bool:
    return all(label.lstrip("-").replace(".", "", 1).isdecimal() for label in labels)


def unordered(name: Name, labels: Sequence[str] = ("first", "second")) -> ModelError:
    """The error for labels that are used where their order matters."""
    listed = ", ".join([*map(quote_label, labels[:8]), *["..."] * (len(labels) > 8)])
    return ModelError(
        name.span,
        f"`{name.name}` holds labels, and their order is not stated",
        f"State it on a line of its own: `{name.name} = levels({name.name}, [{listed}])`.",
    )


def grown(scope: Scope, key: str, found: Iterable[str]) -> tuple[str, ...]:
    """The frozen list under this key, with any of these distinct labels that are new at its end."""
    old = scope.frozen.get(f"levels {key}")
    levels = tuple(dict.fromkeys([*old, *found]) if old else found)
    scope.frozen[f"levels {key}"] = list(levels)
    return levels


def _levels_call(call: Call) -> tuple[list[Name], tuple[str, ...] | None]:
    last = call.args[-1] if call.args else None
    stated = labels_in(last) if isinstance(last, Vector) else None
    args = call.args[: -1 if stated else None]
    columns = [arg for arg in args if isinstance(arg, Name)]
    if not columns or len(columns) < len(args) or call.keywords:
        raise ModelError(
            call.span,
            "`levels` takes columns, and then a list of labels if their order matters",
            'Write `levels(home, away)` or `levels(size, ["small", "large"])`.',
        )
    return columns, stated


def _of_columns(
    scope: Scope, key: str, names: Sequence[Name], stated: tuple[str, ...] | None, na_is_empty: bool
) -> Factor:
    read: dict[str, tuple[Column, Labels]] = {}
    for name in names:
        if not (scope.has_column(name.name) and scope.outline.is_column(name.name)):
            if name.name in (*scope.outline.declared, *scope.outline.definitions, "row"):
                raise ModelError(name.span, f"`{name.name}` is not a column of labels")
            raise undefined(name, scope.outline, scope.dataset)
        column = scope.column(name.name)
        empty = na_is_empty and "NA" not in (stated or ())
        read[name.name] = column, column.labels(case_matters=bool(stated), na_is_empty=empty)
        scope.note(*(() if stated else read[name.name][1].findings))
    found = [level for _, labels in read.values() for level in labels.levels]
    levels = stated or grown(scope, key, natural_order(set(found)) if len(read) > 1 else found)
    codes = {}
    for member, (column, labels) in read.items():
        if stated:
            _refuse_unlisted(column, labels, stated)
        elif len(levels) > len(labels.levels):
            _refuse_twins(column, labels, levels)
        values = np.append(_places_of(labels.levels, levels), np.nan)[labels.codes]
        axes = scope.rows(column)
        values = values.reshape(scope.shape(axes))
        codes[member] = scope.store(tagged(member, f"in {key}"), axes, values, column)
    return Factor(levels, codes, bool(stated))


def _places_of(own: tuple[str, ...], levels: tuple[str, ...]) -> Array:
    if own == levels:
        return np.arange(len(own))
    places = {level: place for place, level in enumerate(levels)}
    return np.array([places[level] for level in own])


def _first_place(column: Column, labels: Labels, code: int) -> str:
    return column.place(int(np.argmax(labels.codes == code)))


def _refuse_unlisted(column: Column, labels: Labels, stated: tuple[str, ...]) -> None:
    listed = set(stated)
    for code, level in enumerate(labels.levels):
        if level not in listed:
            raise DataError(
                _first_place(column, labels, code),
                f"`{column.name}` is {quoted(level)}, which is not among the model's labels",
                f"Correct the cell, or add its label to the list: {listing(stated)}.",
            )


def _refuse_twins(column: Column, labels: Labels, levels: tuple[str, ...]) -> None:
    earliest = {likeness(level): level for level in reversed(levels)}
    for code, level in enumerate(labels.levels):
        if (twin := earliest[likeness(level)]) != level:
            raise DataError(
                _first_place(column, labels, code),
                f"`{column.name}` is {quoted(level)}, which differs only in "
                f"{slight_difference(level, twin)} from the label {quoted(twin)}",
                "Spell them alike. If they do differ, list every label in the model: "
                f"`group = levels({quote(column.name)}, [...])`.",
            )


def _of_definition(scope: Scope, name: Name) -> Factor:
    """The values of something like `old = age > 60`, as labels."""
    expr = scope.value(name)
    if not scope.is_data(expr) or any(axis.size for axis in expr.axes):
        raise _no_index(name)
    cells = scope.cells(expr)
    values, inverse = np.unique(np.where(np.isnan(cells), np.inf, cells), return_inverse=True)
    levels = grown(scope, name.name, dict.fromkeys(map(numeral, values[np.isfinite(values)])))
    places = {level: place for place, level in enumerate(levels)}
    codes = np.array([places.get(numeral(value), 0) for value in values])[inverse]
    node = scope.store(tagged(name.name, "codes"), expr.axes, codes.reshape(cells.shape))
    scope.inherit(node, [expr])
    return Factor(levels, {name.name: node})


def _of_variable(scope: Scope, name: Name) -> Factor:
    """Every value that a variable can take, so that its simulated values can index too."""
    expr = scope.places(name)
    if expr in scope.levels:
        return Factor(scope.levels[expr], {name.name: expr - 1}, stated=True)
    fitted = scope.prediction.fitted.variables if scope.prediction else ()
    variable = next((each for each in (*scope.variables, *fitted) if each.name == name.name), None)
    if variable is None or not all(axis.kind is Kind.ROWS for axis in expr.axes):
        raise _no_index(name)
    match support := variable.distribution.support():
        case Integers(lower, upper) if upper is not None and not inputs(lower, upper):
            low, high = (float(scope.array(bound)) for bound in (lower, upper))
            if not high - low < MAX_STATES:
                raise _no_index(name)
            values, codes = np.arange(low, high + 1), expr - low
        case Finite(listed, axis) if not inputs(listed):
            values, codes = scope.array(listed), total(equal(expr, listed) * position(axis), axis)
        case _:
            raise _no_index(name)
    levels = tuple(map(numeral, values))
    if scope.is_data(expr) and not scope.array(contains(support, expr)).all():
        raise DataError(None, f"`{name.name}` is an index, so it must be one of {listing(levels)}")
    return Factor(levels, {name.name: codes})


def _no_index(name: Name) -> ModelError:
    return ModelError(
        name.span,
        f"`{name.name}` cannot be an index, since its values are not a fixed list of labels",
        "Index by a column of labels, or by `row`.",
    )
