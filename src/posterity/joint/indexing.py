"""Square brackets: `a[county]`, `a["Aitkin"]`, `x[row]`, `mu[1]`, `R[a, b]` and `steps[dose]`."""

from collections.abc import Sequence

import numpy as np

from ..data.column import quoted
from ..errors import DataError, ModelError
from ..graph import Axis, Expr, Kind, gather, pick, size_of
from ..notation import Index, Name, Node, Number, Text, names_in, written
from . import groups
from .factors import as_number, label_of, relabelled, unordered
from .outline import is_call
from .ranges import hull, is_whole
from .scope import Scope, along, tagged
from .vectors import check_plates, elements
from .wording import counted, listing, nearest, numeral


def indexed(scope: Scope, node: Index) -> Expr:
    """The value of an expression with indices. Those of groups come before those of vectors."""
    value = scope.places(node.target)
    levels = scope.levels.get(value)
    indices = [each for each in node.indices if not _spans(scope, each, value)]
    if indices and (axes := along(Kind.GROUPS, value.axes)):
        ways = len(scope.ways.get(axes[0], "1"))
        value, indices = _by_group(scope, value, axes[0], indices[:ways], node), indices[ways:]
    if indices and (axis := elements(value)):
        value = _by_element(scope, value, axis, indices, node)
    elif indices:
        value = _by_row(scope, value, indices, node)
    if levels:
        scope.levels[value] = levels
    return value


def vector_axis(scope: Scope, index: Node) -> Axis | None:
    """The axis of the predictors that an index like the `X` of `b[X]` stands for."""
    if not isinstance(index, Name) or scope.is_drawn(index.name):
        return None
    definition = scope.outline.definitions.get(index.name)
    is_matrix = scope.is_column(index) and len(scope.column(index.name).shape) > 1
    if is_matrix or (definition and not is_call(definition.value, "levels")):
        return elements(scope.value(index))
    return None


def _spans(scope: Scope, index: Node, value: Expr) -> bool:
    """Whether an index only names an axis that the value runs along anyway."""
    if isinstance(index, Name) and index.name == "row":
        return bool(along(Kind.ROWS, value.axes)) or (not value.axes and scope.is_data(value))
    return elements(value) is not None and vector_axis(scope, index) == elements(value)


def _by_group(scope: Scope, value: Expr, axis: Axis, indices: Sequence[Node], node: Index) -> Expr:
    labels = [label_of(index) for index in indices]
    if None not in labels:
        label = ",".join(filter(None, labels))
        return pick(value, axis, _position(scope.labels[axis], label, node))
    names = [index for index in indices if isinstance(index, Name)]
    ways = scope.ways.get(axis, ())
    if len(names) != len(ways) or not ways or any(name.name == "row" for name in names):
        target = written(node.target)
        raise ModelError(
            node.span,
            f"`{target}` has one value for each `{axis.name}`",
            f'Write `{target}[{", ".join(ways)}]`, or give a label: `{target}["..."]`.',
        )
    return gather(value, axis, groups.codes(scope, axis, names))


def _by_element(
    scope: Scope, value: Expr, axis: Axis, indices: Sequence[Node], node: Index
) -> Expr:
    labels = scope.labels.get(axis, ())
    words = [each.name if isinstance(each, Name) else label_of(each) or "" for each in indices]
    for label in (",".join(words), ",".join(reversed(words))):
        if label in labels:
            return pick(value, axis, labels.index(label))
    index = indices[0]
    if len(indices) > 1 or isinstance(index, Text):
        counting = tuple(map(str, range(1, axis.size + 1)))
        return pick(value, axis, _position(labels or counting, ",".join(words), node))
    if isinstance(index, Name) and scope.is_column(index) and labels:
        place = as_number(scope, index)
    elif isinstance(index, Name) and scope.is_text(index):
        raise unordered(index)
    else:
        place = scope.places(index)
    if labels and place in scope.levels:
        place = relabelled(scope, place, labels, index)
    check_plates(scope, [value, place], [node.target, index])
    _check_places(scope, place, axis, index, node)
    return gather(value, axis, place - 1)


def _check_places(scope: Scope, place: Expr, axis: Axis, index: Node, node: Index) -> None:
    """Compiled code does not check indices, so every one that can arise is checked here."""
    extent = f"`{written(node.target)}` has {counted(axis.size, 'element')}, which count from 1"
    if elements(place):
        raise ModelError(index.span, "an index cannot be a list")
    if not scope.is_data(place):
        low, high = hull(scope, place)
        if not (is_whole(scope, place) and low >= 1 and high <= axis.size):
            message = f"`{written(index)}` can be other than a whole number from 1 to {axis.size}"
            raise ModelError(index.span, message, f"{extent}.")
        return
    values = scope.array(place)
    wrong = ~((values >= 1) & (values <= axis.size) & (values == np.floor(values)))
    if wrong.any():
        row = int(np.argmax(wrong))
        for blank in scope.blanks_in(place):
            if blank.column is not None and blank.where.all():
                raise scope.empty_cell(blank, blank.where)
        if place.axes:
            message = f"`{written(index)}` is {numeral(values.flat[row])}, but {extent}"
            raise DataError(scope.place(place.axes, row), message)
        raise ModelError(index.span, f"there is no element {numeral(float(values))}: {extent}")


def _by_row(scope: Scope, value: Expr, indices: Sequence[Node], node: Index) -> Expr:
    rows, target = along(Kind.ROWS, value.axes), written(node.target)
    for each in scope.variables:
        if each.node.detail == tagged(target, "imputed") and len(indices) == 1:
            (axis,), label = each.node.axes, label_of(indices[0])
            if label in scope.labels[axis]:
                return pick(each.node, axis, scope.labels[axis].index(label))
    if rows and len(indices) == 1 and isinstance(indices[0], Number):
        row = scope.whole_number(indices[0], "a row's number", 1, size_of(rows[0], scope.sizes))
        return pick(value, rows[0], row - 1)
    declaration = scope.outline.declared.get(target)
    if declaration and declaration.indices:
        message = f"`{target}` is declared as `{written(declaration.target)}`, not with this index"
        raise ModelError(node.span, message)
    mend = "Remove the index."
    if declaration and not rows and names_in(*indices):
        mend = f"Remove the index, or index its prior too: `{written(node)} ~ ...`."
    what = "has one value a row" if rows else "is a single number"
    raise ModelError(node.span, f"`{target}` {what}, so it takes no index", mend)


def _position(labels: tuple[str, ...], label: str, node: Index) -> int:
    if label in labels:
        return labels.index(label)
    near = nearest(label, labels[:10_000])
    mend = f"Did you mean {quoted(near)}?" if near else f"Its labels are {listing(labels)}."
    raise ModelError(node.span, f"`{written(node.target)}` has no label {quoted(label)}", mend)
