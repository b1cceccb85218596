"""Numbers as people write them: decimal commas, thousands separators, yes and no."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

# Spellings of a missing cell, in lower case. They count only where a number or a date is due.
NOT_AVAILABLE = frozenset(["na", "n/a", "n.a.", "#n/a", "#na", "nan", "null", "<na>", "\\n"])
MISSING = NOT_AVAILABLE | {"", "none", "nil", "missing", "nat", ".", "..", "-", "--", "–", "—", "?"}
TRUTHS = {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
INITIALS = ({"y": 1.0, "n": 0.0}, {"t": 1.0, "f": 0.0})

_LONGEST_NUMBER = 400
_CURRENCY = "[$€£¥₹]"
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?)(?:{_CURRENCY} ?)?(?P<inner_sign>-?)(?P<digits>[\d.,' ]*[\d.,])"
    rf"(?P<power>[eE][-+]?\d+)? ?(?:(?P<percent>%)|{_CURRENCY})?",
    re.ASCII,
)
_WHOLE = re.compile(r"-?(?:0|[1-9]\d*)\.00?")
_TYPOGRAPHY = str.maketrans("−–’\xa0\u202f\u2009０１２３４５６７８９．－", "--'   0123456789.-")


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{thousands}' ])\d{{3}}(?:(?P=by)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(rf"(?:\d+|{grouped}|{lakhs})(?:[{decimal}]\d*)?|[{decimal}]\d+")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


class Unreadable(Exception):
    """A cell cannot be what the model needs. The problem completes "`x` is `...`, which"."""

    def __init__(self, problem: str, mend: str, row: int = 0) -> None:
        super().__init__(problem, mend, row)
        self.problem, self.mend, self.row = problem, mend, row

    def at(self, row: int) -> "Unreadable":
        """The same problem, in the given row."""
        return Unreadable(self.problem, self.mend, row)


class Ambiguous(Unreadable):
    """A cell can be read in two ways, and nothing settles which."""


class Conventions(NamedTuple):
    """How the rest of a file reads the cells that could be read two ways."""

    decimal: str | None = None  # The decimal mark, where something has settled it.
    expects_point: bool = True  # With nothing to settle it, is `1.234` a little over one?
    day_first: bool | None = None


def is_missing(word: str) -> bool:
    """Whether this is one of the usual ways to write that there is no value."""
    return word.lower() in MISSING


def readings(word: str) -> dict[str, float]:
    """The word's value under each decimal mark that makes a number of it."""
    if len(word) > _LONGEST_NUMBER:
        return {}
    word = word.translate(_TYPOGRAPHY)
    if word.startswith("(") and word.endswith(")"):  # An accountant's minus.
        word = "-" + word[1:-1]
    elif word.endswith("-"):
        word = "-" + word[:-1]
    match = _DRESSED.fullmatch(word)
    if not match or (match["sign"] and match["inner_sign"]):
        return {}
    if match["power"] and match["percent"]:
        return {}
    sign, power = match["sign"] or match["inner_sign"], match["power"] or ""
    found = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(match["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
            found[mark] = float(sign + digits + ("e-2" if match["percent"] else power))
    if power and len(found) == 2:  # Nobody groups the digits before an exponent.
        mark = "," if "," in word else "."
        return {mark: found[mark]}
    return found


def decimal_marks(words: Iterable[str]) -> set[str]:
    """The decimal marks shown by those words that can be read in only one way."""
    marked = (readings(word) for word in words if "." in word or "," in word)
    return {mark for found in marked if len(found) == 1 for mark in found}


def settle(columns: Iterable[tuple[bool, Iterable[str]]], usual: str) -> Conventions:
    """A file's conventions, from the first cells of each column and whether the model uses it."""
    used: set[str] = set()
    unused: set[str] = set()
    for is_used, cells in columns:
        words = {word for word in map(str.strip, cells) if not is_missing(word)}
        if all(map(readings, words)):
            (used if is_used else unused).update(decimal_marks(words))
    marks = used or unused
    # An unused column may hold codes like `1.2`, so it can only confirm what is usual.
    decimal = min(marks) if len(used) == 1 or marks == {usual} else None
    return Conventions(decimal, expects_point=(marks or {usual}) == {"."})


def unit(word: str) -> str:
    """The per cent or currency sign in a number, if it has one."""
    return "".join(re.findall(f"%|{_CURRENCY}", word))


def number_label(word: str, decimal: str | None) -> str:
    """A number as a label: as written, but with a decimal point, and `2` for `2.0`."""
    if decimal == "," and re.fullmatch(r"-?\d+,\d+", word):
        word = word.replace(",", ".")
    return word.partition(".")[0] if _WHOLE.fullmatch(word) else word


def truths_among(words: Iterable[str]) -> dict[str, float]:
    """The words for 1 and 0 here. Initials count only as a whole pair: `F` may be a sex."""
    present = {word.lower() for word in words} - MISSING
    return next((pair for pair in INITIALS if present == pair.keys()), TRUTHS)


def to_number(word: str, conventions: Conventions, truths: dict[str, float]) -> float:
    """The number in a cell, or NaN for a missing one."""
    lower = word.lower()
    if lower in MISSING:
        return math.nan
    if lower in truths:
        return truths[lower]
    if lower.lstrip("+-−") in ("inf", "infinity", "∞"):
        return math.inf
    found = readings(word)
    if not found:
        raise Unreadable("is not a number", "Write a number there, or leave the cell empty.")
    if len(set(found.values())) == 1:
        return next(iter(found.values()))
    if conventions.decimal:
        return found[conventions.decimal]
    if conventions.expects_point and "." in word:
        return found["."]
    small, large = sorted(found.values(), key=abs)
    raise Ambiguous(
        f"could be {large:.12g} or {small:.12g}",
        f"Write it as {large:.12g}, or with one more decimal place, as {small:.4f}.",
    )
