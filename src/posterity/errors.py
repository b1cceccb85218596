"""The errors that users see. Each says where, what, and how to mend it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Span(NamedTuple):
    """A stretch of one line of a model or a query. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    length: int
    text: str  # The whole line.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def underlined(self) -> str:
        """The line, with carets beneath this stretch of it."""
        carets = " " * (self.column - 1) + "^" * max(self.length, 1)
        return f"  {self.text.expandtabs(1)}\n  {carets}"


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


class PosterityError(Exception):
    """The base of every error that posterity raises on purpose."""

    def __init__(self, place: Span | str | None, message: str, mend: str = "") -> None:
        super().__init__(place, message, mend)
        self.place, self.message, self.mend = place, message, mend

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.message}" if self.place else self.message]
        if isinstance(self.place, Span):
            lines.append(self.place.underlined())
        if self.mend:
            lines.append(f"  {self.mend}")
        return printable("\n".join(lines))


class ModelError(PosterityError):
    """The model, a query or a call is mistaken."""


class DataError(PosterityError):
    """The data, or a saved fit, cannot be used. The place is like `data.csv:3`."""


class UnreliableFit(PosterityError):
    """No trustworthy answer could be computed. `draws` holds any that were made."""

    def __init__(
        self,
        place: Span | str | None,
        message: str,
        mend: str = "",
        *,
        unknowns: Sequence[str] = (),
        draws: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(place, message, mend)
        self.unknowns, self.draws = tuple(unknowns), draws or {}
