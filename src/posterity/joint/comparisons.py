"""Comparisons of labels, like `sex == "F"`, which compare their places in a list."""

from ..data.column import quoted
from ..errors import ModelError
from ..graph import Expr, lift
from ..notation import Binary, Name, Node, Text, written
from .factors import as_number, shared_factor, unordered
from .scope import Scope, tagged
from .vectors import lined_up
from .wording import listing


def label_places(scope: Scope, node: Binary) -> list[Expr] | None:
    """The two sides of a comparison as numbers, if they are labels."""
    match node.left, node.right:
        case (Name() as left, Name() as right) if scope.is_text(left) and scope.is_text(right):
            _require_equality(node, left)
            codes = shared_factor(scope, left, right).codes
            return lined_up(scope, [codes[left.name], codes[right.name]], [left, right])
        case (other, Text() as text):
            return _against(scope, node, other, text)
        case (Text() as text, other):
            return _against(scope, node, other, text)[::-1]
    return None


def _against(scope: Scope, node: Binary, other: Node, text: Text) -> list[Expr]:
    label = text.value.strip()
    if isinstance(other, Name) and scope.is_column(other):
        _require_equality(node, other)
        value = as_number(scope, other, na_is_empty=label != "NA")
        levels = scope.levels[value]
        # Where every row is alike, the label may be one that a later batch will bring.
        key = f"compared {other.name} {label}"
        plausible = scope.freeze(key, lambda: label in levels or len(levels) < 2)
        if label not in levels and (not plausible or label.casefold() in map(str.casefold, levels)):
            raise _never(text, other, levels)
        place = levels.index(label) + 1 if label in levels else 0
        return [value, scope.store(tagged(other.name, f"place of {label}"), (), place)]
    value = scope.places(other)
    if value not in scope.levels:
        message = f"`{written(other)}` is a number, so it cannot be compared with text"
        raise ModelError(node.span, message, "Compare it with a number: yes is 1, and no is 0.")
    if label not in scope.levels[value]:
        raise _never(text, other, scope.levels[value])
    return [value, lift(scope.levels[value].index(label) + 1)]


def _require_equality(node: Binary, name: Name) -> None:
    if node.operator not in ("==", "!="):
        raise unordered(name)


def _never(text: Text, other: Node, levels: tuple[str, ...]) -> ModelError:
    return ModelError(
        text.span,
        f"`{written(other)}` is never {quoted(text.value)}",
        f"Its labels are {listing(levels)}. To allow others, list them all with `levels`.",
    )
