"""Tokens to statements, by precedence climbing (Pratt, 1973)."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ..errors import ModelError, Span
from .lexer import KEYWORDS, Token, tokenize
from .syntax import (
    Binary,
    Bracket,
    Call,
    Definition,
    Draw,
    Index,
    Name,
    Node,
    Number,
    Statement,
    Text,
    Unary,
    Vector,
    written,
)

T = TypeVar("T")

MAX_NESTING = 50
MAX_TERMS = 1_000
MAX_STATEMENTS = 2_000
LINKS = ("log", "logit", "probit", "cloglog")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
PRECEDENCE = {
    **{"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "@": 6, "^": 8},
    **dict.fromkeys(COMPARISONS, 4),
}
PREFIX_PRECEDENCE = {"not": 3, "-": 7, "+": 7}
_CLOSERS = {"(": ")", "[": "]"}


def parse(text: str, file: str = "<model>") -> tuple[Statement, ...]:
    """The statements of a model, in the order written."""
    parser = Parser(text, file)
    statements = []
    while parser.more():
        statements.append(parser.statement())
        if len(statements) > MAX_STATEMENTS:
            raise ModelError(
                statements[-1].span,
                f"a model may have at most {MAX_STATEMENTS:,} statements",
                "Give many unknowns one line, with an index: `a[group] ~ ...`.",
            )
    if not statements:
        raise ModelError(file, "the model is empty", "Write a line like `y ~ Normal(mu, 1)`.")
    return tuple(statements)


def parse_expression(text: str, file: str = "<query>") -> Node:
    """One expression, such as a query."""
    parser = Parser(text, file)
    if not parser.more():
        raise ModelError(file, "the expression is empty", "Write one like `p > 0.5`.")
    node = parser.expression()
    parser.end_line()
    if parser.more():
        raise ModelError(parser.next.span, "only one expression is expected here")
    return node


class Parser:
    """A cursor over tokens. Another `precedence` gives another grammar, with `:` and `|` free."""

    def __init__(self, text: str, file: str, precedence: Mapping[str, int] = PRECEDENCE) -> None:
        self._tokens = tokenize(text, file)
        self._precedence = precedence
        self._at = self._depth = 0
        self._open: list[Token] = []
        self._last = self._tokens[0].span
        self._on_left = False

    @property
    def next(self) -> Token:
        """The token at the cursor. Within brackets, the ends of lines do not count."""
        if self._open and not self.more():
            raise self._never_closed()
        return self._tokens[self._at]

    def more(self) -> bool:
        """Skip empty lines, and say whether anything is left."""
        while self._tokens[self._at].kind == "end":
            if self._at == len(self._tokens) - 1:
                return False
            self._at += 1
        return True

    def accept(self, symbol: str) -> bool:
        """Step over this symbol, if it is next."""
        found = self._sees(symbol)
        if found:
            self._take()
        return found

    def end_line(self) -> None:
        """Refuse anything more on this line."""
        if self.next.kind != "end":
            raise self._unexpected("the end of the line")

    def statement(self) -> Statement:
        """One line of a model."""
        start = self.next.span
        if self._sees("+") or self._sees("-"):
            raise ModelError(
                start,
                f"a statement cannot start with `{self.next.value}`",
                "To continue the line above, put the whole expression in brackets.",
            )
        forecast = self.accept("predict")
        self._on_left = True
        targets = [self.expression()]
        while self.accept(","):
            targets.append(self.expression())
        arrow, self._on_left = self._sees_arrow(), False
        if self.accept("~"):
            distribution = self.expression()
            self.end_line()
            if not isinstance(distribution, Call):
                raise ModelError(
                    distribution.span,
                    "`~` must be followed by one distribution, with its arguments",
                    "Write a line like `y ~ Normal(a + b * x, sigma)`, or define a name with `=`.",
                )
            return Draw(tuple(targets), distribution, forecast, self._since(start))
        if forecast or len(targets) > 1:
            raise self._unexpected("`~`")
        if not (self.accept("=") or (arrow and self.accept("<") and self.accept("-"))):
            raise self._unexpected("`~` or `=`")
        value = self.expression()
        self.end_line()
        return Definition(*_defined(targets[0]), value, self._since(start))

    def expression(self, floor: int = 0) -> Node:
        """An expression whose operators all bind more tightly than `floor`."""
        start = self.next.span
        self._descend()
        left, compared, terms = self._operand(), False, 1
        while (token := self.next).kind == "symbol":
            operator = token.value
            precedence = self._precedence.get(operator, 0)
            if precedence <= floor or self._sees_arrow():
                break
            if compared and operator in COMPARISONS:
                raise ModelError(
                    token.span, "comparisons cannot be chained", "Write `0 < p and p < 1`."
                )
            compared, terms = operator in COMPARISONS, terms + 1
            if terms > MAX_TERMS:
                message = f"an expression may have at most {MAX_TERMS:,} terms"
                raise ModelError(token.span, message, "Write many predictors as `X @ b`.")
            self._take()
            right = self.expression(precedence - (operator == "^"))
            left = Binary(operator, left, right, self._since(start))
        self._depth -= 1
        return left

    def _operand(self) -> Node:
        token = self.next
        if token.kind == "symbol" and token.value in PREFIX_PRECEDENCE:
            self._take()
            operand = self.expression(PREFIX_PRECEDENCE[token.value])
            span = self._since(token.span)
            return operand if token.value == "+" else Unary(token.value, operand, span)
        node, depth = self._atom(), self._depth
        while self._sees("["):
            self._descend()
            node = Index(node, self._listed(self.expression), self._since(token.span))
        self._depth = depth
        return node

    def _atom(self) -> Node:
        token = self.next
        if token.kind == "number":
            return Number(float(self._take().value), token.span)
        if token.kind == "text":
            return Text(self._take().value, token.span)
        if token.kind == "name" or self._sees("if") or self._sees("row"):
            name = Name(self._take().value, token.span)
            if self._sees("("):
                return self._call(name)
            if token.kind == "symbol" and token.value == "if":
                raise ModelError(token.span, "`if` is a function", "Write `if(condition, a, b)`.")
            return name
        if self._sees("["):
            return Vector(self._listed(self.expression), self._since(token.span))
        if self._sees("("):
            items = self._listed(self.expression)
            return items[0] if len(items) == 1 else Bracket(items, self._since(token.span))
        raise self._unexpected("a number or a name")

    def _call(self, function: Name) -> Call:
        args: list[Node] = []
        keywords: dict[str, tuple[Name, Node]] = {}

        def argument() -> None:
            node = self.expression()
            if isinstance(node, Name) and self.accept("="):
                if node.name in keywords:
                    raise ModelError(node.span, f"`{node.name}` is given twice")
                keywords[node.name] = (node, self.expression())
            elif keywords:
                raise ModelError(
                    node.span,
                    "an argument without a name follows one with a name",
                    "Name this one too, or put it first.",
                )
            else:
                args.append(node)

        self._listed(argument, may_be_empty=True)
        return Call(function, tuple(args), tuple(keywords.values()), self._since(function.span))

    def _listed(self, item: Callable[[], T], *, may_be_empty: bool = False) -> tuple[T, ...]:
        """Items between the bracket at the cursor and its partner."""
        self._open.append(self._take())
        closer = _CLOSERS[self._open[-1].value]
        items = [] if may_be_empty and self._sees(closer) else [item()]
        while self.accept(",") and not self._sees(closer):
            items.append(item())
        if not self._sees(closer):
            if self.next.span.line > self._last.line or self._sees("~"):
                raise self._never_closed()
            raise self._unexpected(f"`,` or `{closer}`")
        self._take()
        self._open.pop()
        return tuple(items)

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ModelError(
                self.next.span,
                f"this is nested more than {MAX_NESTING} deep",
                "Give some of its parts names of their own, with `=`.",
            )

    def _sees(self, symbol: str) -> bool:
        return self.next[:2] == ("symbol", symbol)

    def _take(self) -> Token:
        token = self.next
        self._at += 1
        self._last = token.span
        return token

    def _sees_arrow(self) -> bool:
        """`<-` means `=` only straight after what a statement starts with."""
        span = self.next.span
        return self._on_left and self._depth <= 1 and span.text.startswith("<-", span.column - 1)

    def _since(self, start: Span) -> Span:
        last = self._last
        end = last.column + last.length if last.line == start.line else len(start.text) + 1
        return start._replace(length=end - start.column)

    def _never_closed(self) -> ModelError:
        opener = self._open[-1]
        return ModelError(
            opener.span,
            f"this `{opener.value}` is never closed",
            f"Add `{_CLOSERS[opener.value]}`.",
        )

    def _unexpected(self, expected: str) -> ModelError:
        token, mend = self.next, ""
        if token.kind == "end":
            if expected.startswith("a number"):
                mend = "To continue on the next line, put the whole expression in brackets."
            return ModelError(token.span, f"the line ends where {expected} is expected", mend)
        if token.kind != "symbol" or token.value == "(":
            mend = "Write `*` to multiply, and put a name that has spaces in backticks."
        elif token.value in KEYWORDS:
            mend = "To use this word as a name, put it in backticks."
        elif token.value in ("=", "|", "||"):
            mend = "Write `==` to compare." if token.value == "=" else "Write `or`."
        return ModelError(token.span, f"expected {expected}, but found `{token.value}`", mend)


def _defined(left: Node) -> tuple[Name, str | None]:
    """The name and the link on the left of `=`."""
    match left:
        case Name("row"):
            raise ModelError(left.span, "`row` cannot be defined", "Choose another name.")
        case Name():
            return left, None
        case Call(Name(link), [Name() as name], []) if link in LINKS:
            return name, link
        case Index(Name() as name) | Call(_, [Index(Name() as name)]):
            mend = f"Write `{written(name)}` without an index: it varies as its right side does."
        case _:
            mend = "Write a name, alone or inside `log`, `logit`, `probit` or `cloglog`."
    raise ModelError(left.span, f"`{written(left)}` cannot be defined with `=`", mend)
