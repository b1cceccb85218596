"""Lining values up: short vectors meet by length, and rows and groups never mix by accident."""

from collections.abc import Sequence

from ..errors import ModelError, Span
from ..graph import Axis, Expr, Kind, pick, stack, union
from ..notation import Index, Name, Node, children, names_in, walk, written
from .scope import Scope, along
from .wording import counted

MAX_ELEMENTS = 10_000  # In a list, or in any vector whose length the model states.
_LISTED = "elements"


def listed_axis(size: int) -> Axis:
    """The axis of a list like `[1, 2, 3]`, which gives way to any other of its length."""
    return Axis(Kind.ELEMENTS, _LISTED, size)


def elements(expr: Expr) -> Axis | None:
    """The axis along which an expression is a vector."""
    return next(iter(along(Kind.ELEMENTS, expr.axes)), None)


def listed(scope: Scope, items: Sequence[Node], span: Span) -> Expr:
    """The items end to end as one vector, so that `[0, shares]` puts a 0 first."""
    parts: list[Expr] = []
    values = [scope.value(item) for item in items]
    check_plates(scope, values, items)
    for value in values:
        axis = elements(value)
        if len(parts) + (axis.size if axis else 1) > MAX_ELEMENTS:
            raise ModelError(span, f"a list may have at most {MAX_ELEMENTS:,} elements")
        parts += [pick(value, axis, i) for i in range(axis.size)] if axis else [value]
    return stack(parts, listed_axis(len(parts)))


def moved(expr: Expr, axis: Axis, node: Node) -> Expr:
    """A vector on another axis of its length. A single number stays as it is."""
    own = elements(expr)
    if own is None or own == axis:
        return expr
    if own.size != axis.size:
        raise ModelError(
            node.span,
            f"`{written(node)}` has {counted(own.size, 'element')}, where {axis.size} "
            f"{'is' if axis.size == 1 else 'are'} needed",
        )
    return stack([pick(expr, own, i) for i in range(own.size)], axis)


def lined_up(scope: Scope, values: Sequence[Expr], nodes: Sequence[Node]) -> list[Expr]:
    """Values that can meet element by element."""
    if len({value.axes for value in values} - {()}) < 2:
        return list(values)
    check_plates(scope, values, nodes)
    axes = [axis for axis in map(elements, values) if axis]
    if not axes:
        return list(values)
    axis = min(axes, key=lambda each: each.name == _LISTED)
    scope.require_room((*union(*(along(Kind.ROWS, v.axes) for v in values)), axis), nodes[0].span)
    return [moved(value, axis, node) for value, node in zip(values, nodes, strict=True)]


def check_plates(scope: Scope, values: Sequence[Expr], nodes: Sequence[Node]) -> None:
    """Refuse values that run over different tables or groups."""
    plates = [axis for axis in union(*(v.axes for v in values)) if axis.kind is not Kind.ELEMENTS]
    if len(plates) > 1:
        stray = next(n for v, n in zip(values, nodes, strict=True) if plates[-1] in v.axes)
        raise out_of_place(scope, stray, plates[-1], plates[0])


def out_of_place(scope: Scope, node: Node, axis: Axis, expected: Axis | None) -> ModelError:
    """The error for an expression that runs along an axis where it must not."""
    name = _culprit(scope, node, axis)
    text = written(name)
    if axis.kind is Kind.GROUPS:
        index = ", ".join(scope.ways.get(axis, [axis.name]))
        message = f"`{text}` has one value for each `{index}`, so it needs an index here"
        return ModelError(name.span, message, f"Write `{text}[{index}]`.")
    if axis.kind is Kind.ELEMENTS:
        message = f"`{text}` has {counted(axis.size, 'element')}, where one number is needed"
        return ModelError(name.span, message, f"Pick one, like `{text}[1]`, or sum with `@`.")
    others = f", and the rest of this line has {scope.sizes[expected]:,}" if expected else ""
    return ModelError(
        name.span,
        f"`{text}` is in another table: it has {counted(scope.sizes[axis], 'row')}{others}",
        "Columns that are used together must have the same rows.",
    )


def _culprit(scope: Scope, root: Node, axis: Axis) -> Node:
    """The name that brings an axis into an expression, looking through definitions for groups."""
    while True:
        indexing = {id(part) for n in walk(root) if isinstance(n, Index) for part in children(n)}
        bare = (name for name in names_in(root) if id(name) not in indexing)
        name = next((each for each in bare if _runs_along(scope, each, axis)), None)
        if name is None or axis.kind is not Kind.GROUPS or scope.outline.is_column(name.name):
            return name or root
        root = scope.outline.definitions[name.name].value


def _runs_along(scope: Scope, name: Name, axis: Axis) -> bool:
    if scope.is_column(name):
        return axis in scope.rows(scope.column(name.name))
    return name.name != "row" and axis in scope.value(name).axes
