"""The syntax tree of an expression, as a graph."""

import operator
from collections.abc import Callable

from ..errors import ModelError
from ..graph import (
    Expr,
    Kind,
    equal,
    exp,
    expm1,
    lift,
    logistic,
    normal_cdf,
    power,
    total,
    where,
)
from ..notation import (
    COMPARISONS,
    Binary,
    Call,
    Definition,
    Index,
    Name,
    Node,
    Number,
    Text,
    Unary,
    Vector,
    written,
)
from .comparisons import label_places
from .factors import as_number, as_written
from .functions import called
from .indexing import indexed
from .outline import is_call, key_of
from .predictors import row_numbers
from .roles import undefined
from .scope import Scope, along
from .vectors import elements, lined_up, listed

MAX_DEPTH = 80  # Well within Python's stack. A plain chain of definitions does not count.

_INVERSE_LINKS: dict[str | None, Callable[[Expr], Expr]] = {
    None: lambda x: x,
    "log": exp,
    "logit": logistic,
    "probit": normal_cdf,
    "cloglog": lambda x: -expm1(-exp(x)),
}
_OPERATORS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": power,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": equal,
    "!=": lambda a, b: 1 - equal(a, b),
    "and": lambda a, b: where(a, where(b, 1, 0), 0),
    "or": lambda a, b: where(a, 1, where(b, 1, 0)),
}


class Translator(Scope):
    """A scope that knows the whole notation."""

    _depth = 0

    def value(self, node: Node) -> Expr:
        return as_written(self, self.places(node))

    def places(self, node: Node) -> Expr:
        if self._depth >= MAX_DEPTH:
            message = (
                f"with the definitions that it reads, this is nested more than {MAX_DEPTH} deep"
            )
            raise ModelError(node.span, message, "Work some of it out in the data.")
        self._depth += 1
        try:
            return self._translated(node)
        finally:
            self._depth -= 1

    def _translated(self, node: Node) -> Expr:
        if self.is_drawn(key := key_of(node)):
            return self._drawn(key or "", node)
        match node:
            case Number(number):
                return lift(number)
            case Name():
                return self._named(node)
            case Unary("-", operand):
                return -self.value(operand)
            case Unary(_, operand):
                return equal(self.value(operand), 0)
            case Binary():
                return self._chain(node)
            case Call():
                return called(self, node)
            case Index():
                return indexed(self, node)
            case Vector(items):
                return listed(self, items, node.span)
            case Text(text):
                mend = (
                    f'Compare a column with it, like `g == "{text}"`, or put a name in backticks.'
                )
                raise ModelError(node.span, "a number is needed here, not text", mend)
        mend = "Write a list in square brackets, like `[1, 2]`. A decimal point is `.`."
        raise ModelError(node.span, "round brackets hold one expression", mend)

    def _drawn(self, key: str, node: Node) -> Expr:
        if key not in self.meanings:
            mend = "Give the other quantity a name of its own."
            if self.outline.declared[key].indices:
                mend = "For values that follow on from each other, use `RandomWalk` or `AR1`."
            message = f"`{written(node)}` is used in its own distribution, but is not observed"
            raise ModelError(node.span, message, mend)
        return self.meanings[key]

    def _named(self, node: Name) -> Expr:
        name = node.name
        if name == "row":
            return row_numbers(self, node)
        if name in self.outline.definitions:
            if (name, self.held) not in self.defined:
                self._define_up_to(node)
            return self.defined[name, self.held]
        if self.has_column(name):
            return self.numbers(name)
        raise undefined(node, self.outline, self.dataset)

    def _define_up_to(self, node: Name) -> None:
        """Work out a definition after those that it reads, so that long chains do not recurse."""
        needed = self.outline.definitions_under(node.name)
        for name in self.outline.definition_order:
            definition = self.outline.definitions[name]
            is_number = not (is_call(definition.value, "levels") or self.is_drawn(name))
            is_due = name == node.name or (name in needed and is_number)
            if is_due and (name, self.held) not in self.defined:
                self.defined[name, self.held] = self._definition(definition)

    def _definition(self, definition: Definition) -> Expr:
        name = definition.name
        if is_call(definition.value, "levels"):
            return as_number(self, name)
        if self.prediction and name.name in self.prediction.do:
            column = self.prediction.do[name.name]
            axes = self.rows(column)
            return self.store(name.name, axes, column.numbers().reshape(self.shape(axes)), column)
        return _INVERSE_LINKS[definition.link](self.value(definition.value))

    def _chain(self, node: Binary) -> Expr:
        """A run of operators, from left to right, in a loop: a sum may have many terms."""
        chain = [node]
        while isinstance(left := chain[-1].left, Binary) and left.operator not in COMPARISONS:
            chain.append(left)
        first = chain.pop()
        if first.operator in COMPARISONS and (places := label_places(self, first)):
            value = _OPERATORS[first.operator](*places)
        else:
            value = self._applied(first, self.value(first.left))
        for link in reversed(chain):
            value = self._applied(link, value)
        return value

    def _applied(self, node: Binary, left: Expr) -> Expr:
        operands = [left, self.value(node.right)]
        left, right = lined_up(self, operands, [node.left, node.right])
        if node.operator != "@":
            return _OPERATORS[node.operator](left, right)
        for operand, side in ((left, node.left), (right, node.right)):
            if elements(operand) is None:
                raise ModelError(
                    side.span,
                    f"`@` multiplies vectors, but `{written(side)}` is not one",
                    "Write `X = columns(x1, x2)` and `b[X] ~ Normal(0, 1)`, and then `X @ b`.",
                )
        return total(left * right, *along(Kind.ELEMENTS, left.axes))
