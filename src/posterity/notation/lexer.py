"""Text to tokens."""

import math
import re
import unicodedata
from typing import Literal, NamedTuple

from ..errors import ModelError, Span

MAX_CHARACTERS = 200_000
KEYWORDS = frozenset({"if", "and", "or", "not", "row", "predict"})

_WORD = r"[^\W\d][\w.\u0300-\u036f]*"
_TOKEN = re.compile(
    rf"""
    (?P<space> \s+ | \#.* )
    | (?P<number> (?: [0-9]+ \.? [0-9]* | \. [0-9]+ ) (?: [eE] [-+]? [0-9]+ )? )
    | (?P<word> {_WORD} )
    | (?P<name> `[^`]*` )
    | (?P<text> "[^"]*" | '[^']*' | “[^”]*” | ‘[^’]*’ )
    | (?P<symbol> \*\* | \|\| | [<>=!]= | [-+*/^@~=<>,:|()\[\]−×·∼≤≥≠] )
    """,
    re.VERBOSE,
)
# What comes of pasting from a book.
_SPELLINGS = {"**": "^", "−": "-", "×": "*", "·": "*", "∼": "~", "≤": "<=", "≥": ">=", "≠": "!="}
_MENDS = {
    ";": "Write one statement a line, with nothing at its end.",
    "&": "Write `and`.",
    "!": "Write `not`.",
    "%": "Write a share as a decimal, like 0.05, and a product of a matrix as `X @ b`.",
    "$": "Name a column by itself, without its table.",
    ".": "Name a function by itself, like `exp(x)`. A model is not Python.",
}


class Token(NamedTuple):
    """Keywords count as symbols. Each line closes with an "end"."""

    kind: Literal["number", "name", "text", "symbol", "end"]
    value: str
    span: Span


def tokenize(text: str, file: str) -> list[Token]:
    """The tokens of each line, without spaces and comments."""
    if len(text) > MAX_CHARACTERS:
        raise ModelError(
            file,
            f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}",
            "Put numbers in the data, and write many predictors as `X @ b`.",
        )
    lines = re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text.removeprefix("\ufeff")))
    return [token for i, line in enumerate(lines) for token in _tokens(line, file, i + 1)]


def quote(name: str) -> str:
    """A name as a model must spell it: in backticks, unless it is a plain word."""
    return name if re.fullmatch(_WORD, name) and name not in KEYWORDS else f"`{name}`"


def _tokens(line: str, file: str, number: int) -> list[Token]:
    tokens, start, end = [], 0, 0
    while start < len(line):
        found = _TOKEN.match(line, start)
        if found is None:
            raise _stray(Span(file, number, start + 1, 1, line))
        if found.lastgroup != "space":
            tokens.append(_token(found, Span(file, number, start + 1, len(found[0]), line)))
            end = found.end()
        start = found.end()
    return [*tokens, Token("end", "", Span(file, number, end + 1, 1, line))]


def _token(found: re.Match[str], span: Span) -> Token:
    value = found[0]
    match found.lastgroup:
        case "number":
            if math.isinf(float(value)):
                raise ModelError(span, "this number is too large")
            return Token("number", value, span)
        case "word":
            return Token("symbol" if value in KEYWORDS else "name", value, span)
        case "name":
            if not value[1:-1].strip():
                raise ModelError(span, "there is no name between these backticks")
            return Token("name", value[1:-1].strip(), span)
        case "text":
            return Token("text", value[1:-1], span)
    return Token("symbol", _SPELLINGS.get(value, value), span)


def _stray(span: Span) -> ModelError:
    character = span.text[span.column - 1]
    if character in "\"'`“‘":
        return ModelError(span, "this quotation is never closed")
    mend = _MENDS.get(character, "If it is part of a column's name, put that name in backticks.")
    return ModelError(span, f"`{character}` has no meaning here", mend)
