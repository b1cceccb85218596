"""One batch's cells of one column, as they arrived, and their conversions."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.data import numerals
from posterity.data.dates import date_label, date_text, day_orders, is_date, to_date
from posterity.data.numerals import Conventions, Unreadable
from posterity.errors import DataError

T = TypeVar("T")
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Moments = NDArray[np.datetime64]
Kind = Literal["numbers", "dates", "text"]

MOMENT = "datetime64[us]"
_INVISIBLE = "\0\x1a\ufeff\u200b\u200e\u200f"


def tidy(cell: str) -> str:
    """A cell without its padding, and with each accent written in one way."""
    cell = cell.strip().strip(_INVISIBLE).strip()
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ")


def number_text(number: float) -> str:
    """The shortest spelling that keeps the value, and nothing for NaN."""
    return "" if number != number else repr(number + 0).removesuffix(".0")


class Words(NamedTuple):
    """Cells as text: row `i` holds `words[codes[i]]`. Not every word need be in use."""

    codes: Integers
    words: Sequence[str]


class Cells(ABC):
    """A run of cells. Conversions raise `Unreadable` for the first cell at fault."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The number of rows, then the shape of each."""

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """What the cells hold."""

    @abstractmethod
    def take(self, rows: Integers) -> "Cells":
        """These rows, read as they would be among all the others."""

    @abstractmethod
    def numbers(self) -> Floats:
        """Each cell's number, or NaN."""

    @abstractmethod
    def dates(self) -> Moments:
        """Each cell's moment, or NaT."""

    @abstractmethod
    def labels(self) -> Words:
        """Each cell's label, or the empty word."""

    @abstractmethod
    def text(self, row: int) -> str:
        """One cell as it was written."""

    def texts(self) -> list[str]:
        """Every cell as it was written."""
        return list(map(self.text, range(self.shape[0])))

    @abstractmethod
    def plain(self) -> "Values | Texts":
        """The same cells, holding nothing else and needing no library."""


class Values(Cells):
    """Cells that came typed: floats, integers, truth values or moments."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        array.flags.writeable = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def kind(self) -> Kind:
        return "dates" if self.array.dtype.kind == "M" else "numbers"

    def take(self, rows: Integers) -> "Values":
        return Values(self.array[rows])

    def numbers(self) -> Floats:
        if self.kind == "dates":
            return self._as_texts().numbers()
        return self.array.astype(np.float64, copy=False)

    def dates(self) -> Moments:
        return self.array if self.kind == "dates" else self._as_texts().dates()

    def labels(self) -> Words:
        distinct, codes = _distinct(self.array.ravel())
        return Words(codes, [_value_text(value) for value in distinct.tolist()])

    def text(self, row: int) -> str:
        return ", ".join(map(_value_text, self.array[row : row + 1].ravel().tolist()))

    def texts(self) -> list[str]:
        if self.array.ndim > 1:
            return super().texts()
        return list(map(_value_text, self.array.tolist()))

    def plain(self) -> "Values":
        return self

    def _as_texts(self) -> "Texts":
        return Texts(*self.labels())


def _distinct(array: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """Like `np.unique` with its inverse, but with no sort for integers in a short range."""
    if array.dtype == np.int64 and array.size:
        lowest = int(array.min())
        if int(array.max()) - lowest <= 4 * array.size:
            offsets = array - lowest
            present = np.bincount(offsets) > 0
            return np.flatnonzero(present) + lowest, (np.cumsum(present) - 1)[offsets]
    return np.unique(array, return_inverse=True)


def _value_text(value: float | datetime | None) -> str:
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime):
        return date_text(value)
    return "" if value is None else str(value)


class Texts(Cells):
    """Cells that came as text. Each distinct word is converted once.

    `ordered` says that the words are a frame's categories, in their order.
    """

    def __init__(
        self,
        codes: Integers,
        words: Sequence[str],
        conventions: Conventions | None = None,
        ordered: bool = False,
    ) -> None:
        self.codes, self.words, self.ordered = codes, words, ordered
        self._of_the_file = conventions or Conventions()

    @classmethod
    def of(cls, cells: Iterable[str], conventions: Conventions | None = None) -> "Texts":
        """From one string a row."""
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(cell, len(index)) for cell in cells], np.int64)
        return cls(codes, [tidy(word) for word in index], conventions)

    @cached_property
    def conventions(self) -> Conventions:
        """The file's conventions, overruled by whatever this column itself shows."""
        conventions = self._of_the_file
        if self._plain_values is not None:
            return conventions
        if marks := numerals.decimal_marks(self.words):
            decimal = marks.pop() if len(marks) == 1 else None
            conventions = conventions._replace(decimal=decimal, expects_point=decimal == ".")
        if orders := day_orders(self.words):
            conventions = conventions._replace(day_first=orders.pop() if len(orders) == 1 else None)
        return conventions

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @cached_property
    def kind(self) -> Kind:
        if self._plain_values is not None:
            return "numbers"
        words = [word for word in self.words if not numerals.is_missing(word)]
        if all(word.lower() in self._truths or numerals.readings(word) for word in words):
            return "numbers"
        return "dates" if all(map(is_date, words)) else "text"

    def take(self, rows: Integers) -> "Texts":
        codes = self.codes[rows]
        kept = np.unique(codes)
        words = [self.words[code] for code in kept.tolist()]
        if self._truths is not numerals.TRUTHS or self.ordered:  # These need the other words.
            return Texts(codes, self.words, self.conventions, self.ordered)
        return Texts(np.searchsorted(kept, codes), words, self.conventions)

    def numbers(self) -> Floats:
        return self._numbers

    def dates(self) -> Moments:
        def convert(word: str) -> datetime | None:
            return None if numerals.is_missing(word) else to_date(word, self.conventions.day_first)

        return np.array(self._each_word(convert), MOMENT)[self.codes]

    def labels(self) -> Words:
        if self.kind == "text" or all(map(numerals.is_missing, self.words)):
            return Words(self.codes, self.words)
        if self.kind == "dates":
            day_first = self.conventions.day_first
            days = self._each_word(
                lambda word: "" if numerals.is_missing(word) else date_label(word, day_first)
            )
            return Words(self.codes, [day or "" for day in days])
        words = ["" if numerals.is_missing(word) else word for word in self.words]
        lowered = [word.lower() if word.lower() in numerals.TRUTHS else word for word in words]
        if len(set(lowered)) < len(set(words)):  # `Yes` beside `YES` is never two answers.
            words = lowered
        decimal = self.conventions.decimal
        return Words(self.codes, [numerals.number_label(word, decimal) for word in words])

    def text(self, row: int) -> str:
        return self.words[int(self.codes[row])]

    def plain(self) -> "Texts":
        return self

    @cached_property
    def _truths(self) -> dict[str, float]:
        return numerals.truths_among(self.words)

    @cached_property
    def _numbers(self) -> Floats:
        if self._plain_values is not None:
            return self._plain_values[self.codes]
        values = self._each_word(lambda w: numerals.to_number(w, self.conventions, self._truths))
        self._refuse_mixed_units(values)
        return np.array(values, np.float64)[self.codes]

    @cached_property
    def _plain_values(self) -> Floats | None:
        """Each word's value, if all are numbers as programs write them. This is the short way."""
        if not self._of_the_file.expects_point or "_" in "".join(self.words):
            return None
        try:
            return np.array([float(word or "nan") for word in self.words])
        except ValueError:
            return None

    def _refuse_mixed_units(self, values: list[float | None]) -> None:
        """`12%` beside `12` may or may not be the same, and `$12` beside `€12` is not."""
        sized = [code for code, value in enumerate(values) if value and value == value]
        first = {numerals.unit(self.words[code]): code for code in reversed(sized)}
        if "%" not in first:
            first.pop("", None)
        if len(first) > 1:
            one, other = sorted(first.values())[:2]
            raise Unreadable(
                f"is not in the same unit as `{self.words[one]}`",
                "Write every cell of the column in one unit.",
                int((self.codes == other).argmax()),
            )

    def _each_word(self, convert: Callable[[str], T]) -> list[T | None]:
        values: list[T | None] = []
        problems = {}
        for code, word in enumerate(self.words):
            try:
                values.append(convert(word))
            except Unreadable as problem:
                values.append(None)
                problems[code] = problem
        if problems and (faulty := np.isin(self.codes, list(problems))).any():
            row = int(faulty.argmax())
            raise problems[int(self.codes[row])].at(row)
        return values


class Deferred(Cells):
    """Cells that cost nothing, and cannot fail, until the model turns out to use them."""

    def __init__(self, rows: int, load: Callable[[], "Values | Texts"]) -> None:
        self._rows, self._load = rows, load

    @property
    def shape(self) -> tuple[int, ...]:
        return (self._rows,)

    @property
    def kind(self) -> Kind:
        return self._loaded.kind

    def take(self, rows: Integers) -> Cells:
        return Deferred(len(rows), partial(_taken, self, rows))

    def numbers(self) -> Floats:
        return self._loaded.numbers()

    def dates(self) -> Moments:
        return self._loaded.dates()

    def labels(self) -> Words:
        return self._loaded.labels()

    def text(self, row: int) -> str:
        return self._loaded.text(row)

    def plain(self) -> Values | Texts:
        return self._loaded

    @cached_property
    def _loaded(self) -> Values | Texts:
        return self._load()


def unusable(rows: int, error: DataError) -> Deferred:
    """Cells that are refused if they are ever used."""
    return Deferred(rows, partial(_refuse, error))


def _refuse(error: DataError) -> NoReturn:
    raise error


def _taken(cells: Cells, rows: Integers) -> Values | Texts:
    return cells.plain().take(rows)
