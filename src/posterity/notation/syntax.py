"""The syntax tree. Tuples of different types may compare equal, so tell them apart with `match`."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import Span


class Number(NamedTuple):
    value: float
    span: Span


class Text(NamedTuple):
    """Words in quotation marks."""

    value: str
    span: Span


class Name(NamedTuple):
    name: str
    span: Span


class Call(NamedTuple):
    """`Normal(0, sd=1)`: a function or a distribution, with its arguments."""

    function: Name
    args: "tuple[Node, ...]"
    keywords: "tuple[tuple[Name, Node], ...]"
    span: Span


class Index(NamedTuple):
    """`a[county]`, `R[a, b]` or `mu[1]`."""

    target: "Node"
    indices: "tuple[Node, ...]"
    span: Span


class Vector(NamedTuple):
    """`[1, 2, 3]`."""

    items: "tuple[Node, ...]"
    span: Span


class Bracket(NamedTuple):
    """`(a, b)`: names that are drawn together."""

    items: "tuple[Node, ...]"
    span: Span


class Unary(NamedTuple):
    operator: str  # "-" or "not".
    operand: "Node"
    span: Span


class Binary(NamedTuple):
    operator: str  # A key of `parser.PRECEDENCE`. `**` is read as `^`.
    left: "Node"
    right: "Node"
    span: Span


Node = Number | Text | Name | Call | Index | Vector | Bracket | Unary | Binary


class Draw(NamedTuple):
    """`a, b ~ Normal(0, 1)`. `forecast` says that the line starts with `predict`."""

    targets: tuple[Node, ...]
    distribution: Call
    forecast: bool
    span: Span


class Definition(NamedTuple):
    """`mu = a + b * x`, or with a link, `logit(p) = a + b * x`."""

    name: Name
    link: str | None
    value: Node
    span: Span


Statement = Draw | Definition


def children(node: Node) -> tuple[Node, ...]:
    """The expressions directly within one. The names of functions and keywords are not."""
    match node:
        case Call(_, args, keywords):
            return (*args, *(value for _, value in keywords))
        case Index(target, indices):
            return (target, *indices)
        case Vector(items) | Bracket(items):
            return items
        case Unary(_, operand):
            return (operand,)
        case Binary(_, left, right):
            return (left, right)
    return ()


def walk(*roots: Node) -> Iterator[Node]:
    """These expressions and all within them, from left to right."""
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))


def names_in(*roots: Node) -> list[Name]:
    """Every mention of a name, from left to right."""
    return [node for node in walk(*roots) if isinstance(node, Name)]


def expressions(statement: Statement) -> tuple[Node, ...]:
    """Both sides of a statement."""
    if isinstance(statement, Draw):
        return (*statement.targets, statement.distribution)
    return (statement.name, statement.value)


def written(node: Node | Statement) -> str:
    """The text as it was typed, up to the end of its first line."""
    span = node.span
    return span.text[span.column - 1 : span.column - 1 + span.length]


def fingerprint(root: Node) -> str:
    """An expression in prefix form: the same however it was spaced and bracketed."""
    return " ".join(map(_head, walk(root)))


def _head(node: Node) -> str:
    match node:
        case Number(value) | Text(value):
            return repr(value)
        case Name(name):
            return name
        case Call(function, args, keywords):
            return f"{function.name}({','.join([str(len(args)), *(k.name for k, _ in keywords)])})"
        case Unary(operator):
            return f"{operator}(1)"
        case Binary(operator):
            return operator
    return f"{type(node).__name__}({len(children(node))})"
