"""A model's statements as MathML, which browsers typeset without scripts or fonts of ours."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ...notation import (
    PRECEDENCE,
    PREFIX_PRECEDENCE,
    Binary,
    Bracket,
    Call,
    Definition,
    Index,
    Name,
    Node,
    Number,
    Statement,
    Text,
    Unary,
    Vector,
    names_in,
)
from ..table import html_text

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "phi chi psi omega"
)
_GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστφχψω", strict=True))
_SIGNS = {"-": "−", "*": "·", "@": "·", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_TIGHTEST = 10
_BREAK = "\0"  # Where a line may wrap. Users' text cannot hold it: it is spelt out first.
_SPACE = '<mspace width="0.25em"/>'


class Equation(NamedTuple):
    """Markup for each side, in pieces between which a narrow page may wrap."""

    line: int
    left: list[str]
    relation: str
    right: list[str]
    role: str


def equation(statement: Statement, outcomes: Collection[str]) -> Equation:
    """One statement. `outcomes` has the names and the columns of the model's outcomes."""
    if isinstance(statement, Definition):
        left = _markup(statement.name)
        if statement.link:
            left = _upright(statement.link) + _fenced(left)
        relation, right, role = "=", _markup(statement.value), "definition"
    else:
        left, relation = _listed(map(_markup, statement.targets)), "∼"
        subjects = [x.target if isinstance(x, Index) else x for x in statement.targets]
        is_outcome = any(each.name in outcomes for each in names_in(*subjects))
        role = "forecast" if statement.forecast else "outcome" if is_outcome else "prior"
        right = _markup(statement.distribution)
    return Equation(statement.span.line, left.split(_BREAK), relation, right.split(_BREAK), role)


def _markup(node: Node, within: int = 0) -> str:
    """An expression, in brackets if it binds more loosely than the operator that it is `within`."""
    match node:
        case Number(value):
            return f"<mn>{repr(value).removesuffix('.0')}</mn>"
        case Text(value):
            return f"<mtext>“{html_text(value)}”</mtext>"
        case Name(name):
            return f'<mi mathvariant="normal" class="name">{html_text(_GREEK.get(name, name))}</mi>'
        case Call(function, args, keywords):
            named = (f"{_upright(key.name)}<mo>=</mo>{_markup(value)}" for key, value in keywords)
            return _upright(function.name) + _fenced(_listed([*map(_markup, args), *named]))
        case Index(target, indices):
            base, below = _markup(target, _TIGHTEST), _listed(map(_markup, indices))
            return f"<msub>{_unbroken(base)}{_unbroken(below)}</msub>"
        case Vector(items):
            return _fenced(_listed(map(_markup, items)), "[]")
        case Bracket(items):
            return _fenced(_listed(map(_markup, items)))
        case Unary(operator, operand):
            level = PREFIX_PRECEDENCE[operator]
            sign = _upright("not") + _SPACE if operator == "not" else '<mo form="prefix">−</mo>'
            markup = sign + _markup(operand, level)
        case Binary("^", left, right):
            level = PRECEDENCE["^"]
            markup = (
                f"<msup>{_unbroken(_markup(left, _TIGHTEST))}{_unbroken(_markup(right))}</msup>"
            )
        case _:
            level = PRECEDENCE[node.operator]
            markup = _chain(node, level)
    return _fenced(markup) if level < within else markup


def _chain(node: Node, level: int) -> str:
    """Operators of one level, without recursion: a sum may have thousands of terms."""
    terms = []
    while isinstance(node, Binary) and PRECEDENCE[node.operator] == level:
        sign = html_text(_SIGNS.get(node.operator, node.operator))
        wrap = _BREAK * (level <= PRECEDENCE["+"])
        spaced = f'<mo form="infix" lspace="0.25em" rspace="0.25em">{sign}</mo>'
        terms.append(wrap + spaced + _markup(node.right, level + 1))
        node = node.left
    return _markup(node, level) + "".join(reversed(terms))


def _upright(word: str) -> str:
    return f'<mi mathvariant="normal">{html_text(word)}</mi>'


def _listed(items: Iterable[str]) -> str:
    return f'<mo form="infix" lspace="0" rspace="0.3em">,</mo>{_BREAK}'.join(items)


def _fenced(markup: str, fences: str = "()") -> str:
    opening, closing = (f'<mo stretchy="false" lspace="0" rspace="0">{x}</mo>' for x in fences)
    return opening + markup + closing


def _unbroken(markup: str) -> str:
    return f"<mrow>{markup.replace(_BREAK, '')}</mrow>"
