"""Model formulas, in the algebra of Wilkinson and Rogers (1973) with the groups of lme4."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from ..errors import ModelError
from .parser import COMPARISONS, PRECEDENCE, Parser
from .syntax import Binary, Call, Name, Node, Number, Text, Unary, fingerprint, walk, written

MAX_FORMULA_TERMS = 500
MAX_FORMULA_PARTS = 100  # Of the expression for one predictor.
_BARS = ("|", "||")
_PRECEDENCE = {**PRECEDENCE, ":": 7, **dict.fromkeys(_BARS, 1)}
_EXAMPLE = "Write it like `y ~ x + (1 | group)`."
_ARITHMETIC = "For arithmetic, put it inside `I()`, like `I(x^2)` or `I(x / 2)`."
_STRAYS = {
    ".": 'List the predictors, or match their names with `columns("x*")`.',
    "%": "Write nesting as `outer / inner`.",
}
_R_NAMES = {
    **{"scale": "standardize", "ifelse": "if", "qlogis": "logit", "plogis": "logistic"},
    **dict.fromkeys(["C", "as.factor"], "factor"),
}

Term = tuple[Node, ...]  # Predictors that are multiplied. The intercept has none.
_Terms = dict[frozenset[str], Term]


class Varying(NamedTuple):
    """`(1 + x | school:class)`: terms whose coefficients differ from group to group."""

    terms: tuple[Term, ...]
    group: Term
    correlated: bool
    node: Node


class Formula(NamedTuple):
    """A formula multiplied out. Terms of lower order come first."""

    text: str
    outcome: Node
    trials: Node | None
    terms: tuple[Term, ...]
    offsets: tuple[Node, ...]
    varying: tuple[Varying, ...]

    def predictors(self) -> list[Node]:
        """Every predictor, whether its coefficient is common or varies."""
        terms = [*self.terms, *(term for each in self.varying for term in each.terms)]
        return [node for term in terms for node in term]

    def right_side(self) -> list[Node]:
        """Every expression after `~`."""
        groups = [node for each in self.varying for node in each.group]
        return [*self.predictors(), *self.offsets, *groups]

    def expressions(self) -> list[Node]:
        """Every expression on either side."""
        return [self.outcome, *([self.trials] if self.trials else []), *self.right_side()]


class Header(Protocol):
    """The names in the data."""

    def find(self, name: str) -> Any:
        """The column with this `name` in any letter case, or None."""

    def matching(self, pattern: str) -> Sequence[Any]:
        """The columns that a pattern matches."""


class _Parser(Parser):
    """Spells each column as the data do, so that it has one name throughout."""

    def __init__(self, text: str, header: Header | None) -> None:
        super().__init__(text, "<formula>", _PRECEDENCE)
        for i, (token, after) in enumerate(pairwise(self._tokens)):
            is_name = token.kind == "name" or token[:2] == ("symbol", "row")
            is_value = after[:2] not in (("symbol", "("), ("symbol", "="))
            if header and is_name and is_value and (column := header.find(token.value)) is not None:
                self._tokens[i] = token._replace(kind="name", value=_spelling(column.name))


def _spelling(column: str) -> str:
    """In a model `row` is the row's number, but a column answers to any letter case."""
    return "Row" if column == "row" else column


def parse_formula(text: str, header: Header | None = None) -> Formula:
    """The terms of a formula. Without a `header`, `columns("x*")` stays one term."""
    text = " ".join(line.strip() for line in text.strip().splitlines())
    try:
        parser = _Parser(text, header)
    except ModelError as error:
        mend = next((m for stray, m in _STRAYS.items() if f"`{stray}`" in error.message), None)
        raise ModelError(error.place, error.message, mend or error.mend) from None
    if not parser.more() or parser.accept("~"):
        raise ModelError("<formula>", "the formula has no outcome", _EXAMPLE)
    left = parser.expression()
    if not parser.accept("~"):
        raise ModelError(parser.next.span, "`~` is expected here", _EXAMPLE)
    start = parser.next.span
    right = parser.expression()
    parser.end_line()
    if _is(right, *_BARS) and right.span.column == start.column:
        raise ModelError(right.span, "a group term needs brackets of its own", _EXAMPLE)
    algebra = _Algebra(header)
    terms = algebra.model(right, outermost=True)
    return Formula(text, *_outcome(left), terms, tuple(algebra.offsets), tuple(algebra.varying))


def _is(node: Node, *operators: str) -> bool:
    return isinstance(node, Binary) and node.operator in operators


def _outcome(node: Node) -> tuple[Node, Node | None]:
    """The outcome, and its number of trials if it has one."""
    match node:
        case Binary("|", outcome, Call(Name("trials"), [trials], [])):
            return _plain(outcome), _plain(trials)
        case Call(Name("cbind"), [successes, failures], []):
            successes, failures = _plain(successes), _plain(failures)
            match failures:
                case Binary("-", trials, taken) if fingerprint(taken) == fingerprint(successes):
                    return successes, trials
            return successes, Binary("+", successes, failures, node.span)
        case Binary("|" | "||") | Call(Name("cbind" | "trials")):
            mend = "Write `y | trials(n)` or `cbind(successes, failures)`."
            raise ModelError(node.span, "this is not a count of successes in trials", mend)
        case Binary("+" | "*" | ":"):
            mend = "For a sum or a product, put it inside `I()`."
            raise ModelError(node.span, "a formula has one outcome", mend)
    return _plain(node), None


def _plain(root: Node) -> Node:
    """An expression as the notation spells it, without `I()` and R's names for functions."""
    if sum(1 for _ in walk(root)) > MAX_FORMULA_PARTS and not _is_call(root, "levels"):
        message = f"a predictor may have at most {MAX_FORMULA_PARTS} parts"
        raise ModelError(root.span, message, "Work it out in the data.")

    def rewritten(node: Node) -> Node:
        match node:
            case Call(Name("I"), [inner], []):
                return rewritten(inner)
            case Call(Name("log2" | "log10" as name) as function, [inner], []):
                log, base = function._replace(name="log"), Number(float(name[3:]), node.span)
                above, below = (Call(log, (x,), (), node.span) for x in (rewritten(inner), base))
                return Binary("/", above, below, node.span)
            case Call(Name("offset" | "I" as name)):
                message = f"`{name}` takes one expression, and is a term by itself"
                raise ModelError(node.span, message, f"Write it like `y ~ x + {name}(log(n))`.")
            case Call(Name("poly")):
                message = "a formula has no orthogonal polynomials"
                raise ModelError(node.span, message, "Write `center(x) + I(center(x)^2)`.")
            case Call(Name("s" | "bs" | "ns" | "spline")):
                mend = "Print the model without it, and add `B = spline(x, df=10)` and `B @ w`."
                raise ModelError(node.span, "splines are written in the notation", mend)
            case Call(function, args, keywords, span):
                function = function._replace(name=_R_NAMES.get(function.name, function.name))
                named = tuple((key, rewritten(value)) for key, value in keywords)
                return Call(function, tuple(map(rewritten, args)), named, span)
            case Binary(":" | "|" | "||" as operator):
                mend = "Inside a function, write `*` to multiply and `or` for either."
                raise ModelError(node.span, f"`{operator}` has no meaning here", mend)
            case Binary(operator, left, right, span):
                return Binary(operator, rewritten(left), rewritten(right), span)
            case Unary(operator, operand, span):
                return Unary(operator, rewritten(operand), span)
        if any(_is(inner, ":", *_BARS) for inner in walk(node)):
            raise ModelError(node.span, f"`{written(node)}` is not a predictor", _EXAMPLE)
        return node

    return rewritten(root)


def _is_call(node: Node, function: str) -> bool:
    return isinstance(node, Call) and node.function.name == function


class _Algebra:
    """Multiplies terms out, and sets offsets and group terms aside."""

    def __init__(self, header: Header | None) -> None:
        self.header = header
        self.offsets: list[Node] = []
        self.varying: list[Varying] = []

    def model(self, root: Node, *, outermost: bool = False) -> tuple[Term, ...]:
        """The terms of a sum, with an intercept unless it is removed."""
        terms: _Terms = {}
        has_intercept = True
        for is_added, node in _summands(root):
            match node:
                case Number(value) if value == 1 or (value == 0 and is_added):
                    has_intercept = is_added and value == 1
                case Binary("|" | "||") if outermost and is_added:
                    self._vary(node)
                case Call(Name("offset"), [inner], []) if outermost and is_added:
                    self.offsets.append(_plain(inner))
                case _:
                    terms = self._combined(terms, is_added, node)
        return ((),) * has_intercept + tuple(sorted(terms.values(), key=len))

    def _vary(self, node: Binary) -> None:
        terms = self.model(node.left)
        if not terms:
            raise ModelError(node.span, "nothing varies in this group term", _EXAMPLE)
        for group in self._terms(node.right).values():
            self.varying.append(Varying(terms, group, node.operator == "|", node))

    def _combined(self, terms: _Terms, is_added: bool, node: Node) -> _Terms:
        others = self._terms(node)
        if is_added:
            return _gathered([*terms.values(), *others.values()], node)
        if self.header is not None and terms.keys().isdisjoint(others):
            message = f"`-` removes a term, but `{written(node)}` is not one of those before it"
            raise ModelError(node.span, message, _ARITHMETIC)
        return {key: term for key, term in terms.items() if key not in others}

    def _terms(self, node: Node) -> _Terms:
        match node:
            case Binary("+" | "-") | Unary("-"):
                terms: _Terms = {}
                for is_added, part in _summands(node):
                    terms = self._combined(terms, is_added, part)
                return terms
            case Binary(":" | "*" | "/"):
                return self._product(node)
            case Binary("^", base, power):
                return self._power(node, base, power)
            case Binary("|" | "||"):
                message = "a group term can only be added to the formula"
                raise ModelError(node.span, message, "Write it like `y ~ x + (1 + x | group)`.")
            case Call(Name("columns"), args, []) if args and self.header is not None:
                return _gathered([(x,) for arg in args for x in self._matches(arg)], node)
            case Name() | Call() | Unary() | Binary("and" | "or"):
                return _gathered([(_plain(node),)], node)
            case Binary(operator) if operator in COMPARISONS:
                return _gathered([(_plain(node),)], node)
        mend = _ARITHMETIC if isinstance(node, Number) else "Put a column's name in backticks."
        raise ModelError(node.span, f"`{written(node)}` is not a predictor", mend)

    def _matches(self, node: Node) -> list[Node]:
        if not isinstance(node, Text):
            return [_plain(node)]
        assert self.header is not None
        if not (names := [column.name for column in self.header.matching(node.value)]):
            raise ModelError(node.span, f"no column matches `{node.value}`")
        return [Name(_spelling(name), node.span) for name in names]

    def _product(self, node: Binary) -> _Terms:
        """A run of `:`, `*` and `/`, from left to right."""
        chain = [node]
        while isinstance(left := chain[-1].left, Binary) and left.operator in ":*/":
            chain.append(left)
        terms = self._terms(chain[-1].left)
        for link in reversed(chain):
            outer, inner = list(terms.values()), list(self._terms(link.right).values())
            crossed = [sum(outer, ())] if link.operator == "/" else outer
            kept = {":": [], "*": outer + inner, "/": outer}[link.operator]
            terms = _gathered([*kept, *(a + b for b in inner for a in crossed)], link)
        return terms

    def _power(self, node: Node, base: Node, power: Node) -> _Terms:
        terms = first = self._terms(base)
        is_whole = isinstance(power, Number) and power.value >= 1 and power.value.is_integer()
        if not (isinstance(power, Number) and is_whole) or (
            len(first) < 2 and not _is_call(base, "columns")
        ):
            message = "in a formula, `^` gives the interactions of a sum, like `(a + b + c)^2`"
            raise ModelError(node.span, message, _ARITHMETIC)
        for _ in range(min(int(power.value), len(first)) - 1):
            before = list(terms.values())
            terms = _gathered((a + b for a in [(), *before] for b in first.values()), node)
            if len(terms) == len(before):
                break
        return terms


def _summands(root: Node) -> list[tuple[bool, Node]]:
    """What a sum adds and what it takes away, from left to right."""
    found: list[tuple[bool, Node]] = []
    while isinstance(root, Binary) and root.operator in "+-":
        if root.operator == "+" and _is(root.right, "+"):
            found += reversed(_summands(root.right))
        else:
            found.append((root.operator == "+", root.right))
        root = root.left
    found.append((True, root))
    return [
        (False, node.operand)
        if is_added and isinstance(node, Unary) and node.operator == "-"
        else (is_added, node)
        for is_added, node in reversed(found)
    ]


def _gathered(terms: Iterable[Term], node: Node) -> _Terms:
    """Each term once, with each of its predictors once."""
    found: _Terms = {}
    for term in terms:
        distinct = {fingerprint(each): each for each in term}
        found.setdefault(frozenset(distinct), tuple(distinct.values()))
        if len(found) > MAX_FORMULA_TERMS:
            message = f"a formula may have at most {MAX_FORMULA_TERMS} terms"
            raise ModelError(node.span, message, "Write many predictors in the notation: `X @ b`.")
    return found
