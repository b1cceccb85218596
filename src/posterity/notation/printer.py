"""Syntax trees back to text, with only the brackets that they need."""

from ..errors import ModelError
from .lexer import quote
from .parser import COMPARISONS, PRECEDENCE, PREFIX_PRECEDENCE
from .syntax import Binary, Bracket, Call, Index, Name, Node, Number, Text, Unary, Vector

_TIGHTEST = max(PRECEDENCE.values()) + 1


def spelt(node: Node, floor: int = 0) -> str:
    """An expression as text, in brackets if it binds more loosely than `floor`."""
    match node:
        case Number(value):
            return repr(value).removesuffix(".0")
        case Text(value):
            return quote_label(value)
        case Name(name):
            return name if name == "row" else quote(name)
        case Call(function, args, keywords):
            named = [f"{quote(key.name)}={spelt(value)}" for key, value in keywords]
            return f"{function.name}({', '.join([*map(spelt, args), *named])})"
        case Index(target, indices):
            return f"{spelt(target, _TIGHTEST)}[{', '.join(map(spelt, indices))}]"
        case Vector(items):
            return f"[{', '.join(map(spelt, items))}]"
        case Bracket(items):
            return f"({', '.join(map(spelt, items))})"
        case Unary(operator, operand):
            own = PREFIX_PRECEDENCE[operator]
            text = operator + " " * operator.isalpha() + spelt(operand, own + 1)
        case Binary(operator, left, right):
            own, is_power = PRECEDENCE[operator], operator == "^"
            first = spelt(left, own + (is_power or operator in COMPARISONS))
            second = spelt(right, own + (not is_power))
            text = f"{first}^{second}" if is_power else f"{first} {operator} {second}"
    return f"({text})" if own < floor else text


def quote_label(label: str) -> str:
    """A label in whichever quotation marks it does not hold."""
    for opener, closer in ('""', "''", "“”", "‘’"):
        if not {closer, "\n", "\r"} & set(label):
            return opener + label + closer
    message = f"the label {label!r:.60} cannot be written in a model"
    raise ModelError(None, message, "Remove its line breaks or quotation marks from the data.")
