"""A named column, made of the batches that it arrived in."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.data import numerals
from posterity.data.cells import Cells, Floats, Integers, Kind, Moments, Texts, Values
from posterity.data.numerals import Unreadable
from posterity.errors import DataError
from posterity.findings import Finding

T = TypeVar("T")
_LONGEST_QUOTATION = 60
_TYPED = str.maketrans("‘’“”‐–—−", "''\"\"----")


def quoted(cell: str) -> str:
    """A cell in backticks, on one line, and cut short if it is long."""
    cell = " ".join(cell.split())
    return f"`{cell}`" if len(cell) <= _LONGEST_QUOTATION else f"`{cell[:_LONGEST_QUOTATION]}…`"


def likeness(label: str) -> str:
    """A label without what a word processor or a slip changes: case, spacing, quotes and dashes."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(_TYPED)
    return " ".join(label.casefold().split())


def slight_difference(one: str, other: str) -> str:
    """How two labels of one likeness differ."""
    return "case" if one.casefold() == other.casefold() else "spacing or the style of a character"


class Origin(NamedTuple):
    """Where rows came from: a row's place is `prefix` and then its number."""

    prefix: str  # Such as "data.csv:" or "row ".
    numbers: Integers | None = None  # None when they count from 1. Zero is left unsaid.

    def place(self, row: int) -> str:
        """The place of one row."""
        number = row + 1 if self.numbers is None else int(self.numbers[row])
        return f"{self.prefix}{number or ''}"

    def take(self, rows: Integers) -> "Origin":
        """The origin of these rows."""
        return Origin(self.prefix, rows + 1 if self.numbers is None else self.numbers[rows])


class Batch(NamedTuple):
    """The cells that one source gave to a column."""

    cells: Cells
    origin: Origin

    def take(self, rows: Integers) -> "Batch":
        """These rows, with their places."""
        return Batch(self.cells.take(rows), self.origin.take(rows))


class Labels(NamedTuple):
    """Row `i` has the label `levels[codes[i]]`, or none where its code is -1."""

    codes: Integers
    levels: tuple[str, ...]
    findings: tuple[Finding, ...] = ()


class Column:
    """A column, or a single value. Nothing is converted, or refused, until it is asked for.

    Columns with the same `table` share their rows. A single value has no table, and one row.
    """

    def __init__(self, name: str, batches: Sequence[Batch], table: int | None) -> None:
        self.name, self.batches, self.table = name, tuple(batches), table

    def __len__(self) -> int:
        return sum(batch.cells.shape[0] for batch in self.batches)

    def __repr__(self) -> str:
        return f"<Column {self.name!r}: {'a single value' if self.single else f'{len(self)} rows'}>"

    @property
    def single(self) -> bool:
        """Whether this is one value that serves every row."""
        return self.table is None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `numbers()`: `(rows,)`, or `(rows, columns)` for a matrix."""
        return (len(self), *self.batches[0].cells.shape[1:])

    @property
    def kind(self) -> Kind:
        """Whether the filled cells are all "numbers" (yes and no count), all "dates", or "text"."""
        kinds = {batch.cells.kind for batch in self.batches}
        if len(kinds) > 1:  # A batch of empty cells says nothing.
            kinds = {b.cells.kind for b in self.batches if any(b.cells.labels().words)}
        return kinds.pop() if len(kinds) == 1 else "text"

    @property
    def has_categories(self) -> bool:
        """Whether it came from a frame's column of categories."""
        cells = (batch.cells.plain() for batch in self.batches)
        return any(isinstance(each, Texts) and each.ordered for each in cells)

    def place(self, row: int) -> str:
        """Where a row (counted from 0) came from, like `data.csv:3`."""
        batch, row = self._locate(row)
        return batch.origin.place(row)

    def text(self, row: int) -> str:
        """A cell as it was written, for messages."""
        batch, row = self._locate(row)
        return batch.cells.text(row)

    def texts(self, rows: Sequence[int]) -> list[str]:
        """`text` for many rows at once."""
        if self.single:
            return [self.text(0)] * len(rows)
        every = [text for batch in self.batches for text in batch.cells.texts()]
        return list(map(every.__getitem__, rows))

    def numbers(self) -> Floats:
        """The cells as finite numbers, with NaN for empty ones. Do not write to the array."""
        numbers = _joined(self._converted(lambda cells: cells.numbers()))
        if (infinite := np.isinf(numbers)).any():
            row = int(np.argwhere(infinite)[0, 0])
            mend = "Write a finite number there, or leave the cell empty."
            raise self._refusal(Unreadable("is not a finite number", mend, row))
        return numbers

    def dates(self) -> Moments:
        """The cells as `datetime64[us]`, with NaT for empty ones."""
        self._refuse_matrix("dates")
        return _joined(self._converted(lambda cells: cells.dates()))

    def labels(self, *, case_matters: bool = False, na_is_empty: bool = False) -> Labels:
        """The cells as labels, in a frame's order of categories or else in natural order.

        Labels of one `likeness` are refused unless `case_matters`. `NA` among words is a
        label, with a finding, unless `na_is_empty`.
        """
        self._refuse_matrix("labels")
        parts = self._converted(lambda cells: cells.labels())
        if len(parts) == 1 and isinstance(self.batches[0].cells.plain(), Values):
            return _already_in_order(*parts[0])
        used = {
            words[code]
            for codes, words in parts
            for code in np.flatnonzero(np.bincount(codes)).tolist()
        }
        doubtful = sorted(word for word in used if word.lower() in numerals.NOT_AVAILABLE)
        levels = self._in_order(used - {"", *(doubtful if na_is_empty else ())})
        index = {level: code for code, level in enumerate(levels)}
        codes = _joined(
            [np.array([index.get(w, -1) for w in words], np.int64)[old] for old, words in parts]
        )
        labels = Labels(codes, levels)
        if not case_matters:
            self._refuse_twins(labels)
        findings = [
            self._kept_as_label(word, codes == index[word]) for word in doubtful if word in index
        ]
        return labels._replace(findings=tuple(findings))

    def take(self, rows: Integers) -> "Column":
        """These rows (counted from 0), in this order, with their places."""
        if len(self.batches) == 1 or not len(rows):
            return Column(self.name, [self.batches[0].take(rows)], self.table)
        starts = np.array([start for start, _ in self._with_starts()])
        owners = np.searchsorted(starts, rows, side="right") - 1
        cuts = np.flatnonzero(np.diff(owners)) + 1
        batches = [
            self.batches[owner].take(run - starts[owner])
            for owner, run in zip(owners[np.r_[0, cuts]], np.split(rows, cuts), strict=True)
        ]
        return Column(self.name, batches, self.table)

    def _with_starts(self) -> Iterator[tuple[int, Batch]]:
        start = 0
        for batch in self.batches:
            yield start, batch
            start += batch.cells.shape[0]

    def _locate(self, row: int) -> tuple[Batch, int]:
        row = 0 if self.single else int(row)  # A single value serves every row.
        for start, batch in self._with_starts():
            if row < start + batch.cells.shape[0]:
                return batch, row - start
        raise IndexError(row)

    def _converted(self, convert: Callable[[Cells], T]) -> list[T]:
        parts = []
        for start, batch in self._with_starts():
            try:
                parts.append(convert(batch.cells))
            except Unreadable as problem:
                raise self._refusal(problem.at(start + problem.row)) from None
        return parts

    def _refuse_matrix(self, use: str) -> None:
        if len(self.shape) > 1:
            raise DataError(self.place(0), f"`{self.name}` is a matrix, so it cannot be {use}")

    def _refusal(self, problem: Unreadable) -> DataError:
        cell = quoted(self.text(problem.row))
        message = f"`{self.name}` is {cell}, which {problem.problem}"
        return DataError(self.place(problem.row), message, problem.mend)

    def _in_order(self, used: set[str]) -> tuple[str, ...]:
        categories = dict.fromkeys(
            word
            for cells in (batch.cells.plain() for batch in self.batches)
            if isinstance(cells, Texts) and cells.ordered
            for word in cells.labels().words
            if word in used
        )
        return (*categories, *natural_order(used - categories.keys()))

    def _refuse_twins(self, labels: Labels) -> None:
        seen: dict[str, int] = {}
        for code, level in enumerate(labels.levels):
            twin = seen.setdefault(likeness(level), code)
            if twin != code:
                first, second = sorted(int((labels.codes == c).argmax()) for c in (twin, code))
                one, other = self.text(first), self.text(second)
                raise DataError(
                    self.place(second),
                    f"`{self.name}` has the labels {quoted(other)} and {quoted(one)} "
                    f"({self.place(first)}), which differ only in {slight_difference(one, other)}",
                    "Spell them alike. If they do differ, list every label in the model: "
                    f'`group = levels({self.name}, ["{one}", "{other}", ...])`.',
                )

    def _kept_as_label(self, word: str, rows: NDArray[np.bool_]) -> Finding:
        count = int(rows.sum())
        return Finding(
            "data",
            f"`{word}` in `{self.name}` is taken as a label, in {count} row{'s' * (count > 1)} "
            f"(first at {self.place(int(rows.argmax()))}). If it means that the value is "
            "missing, leave those cells empty.",
            count,
        )


def _already_in_order(codes: Integers, words: Sequence[str]) -> Labels:
    """Typed values give their words sorted, with no case, and with any empty one last."""
    if words and not words[-1]:
        return Labels(np.where(codes == len(words) - 1, -1, codes), tuple(words[:-1]))
    return Labels(codes, tuple(words))


def natural_order(labels: Iterable[str]) -> list[str]:
    """Labels by value if all are numbers, or else alphabetically, with `a2` before `a10`."""
    labels = sorted(labels)
    values = []
    for label in labels:
        if label.isascii() and label.isdigit():
            values.append(float(label))
        elif found := numerals.readings(label):
            values.append(next(iter(found.values())))
        else:
            return sorted(labels, key=_natural_key)
    return [label for _, label in sorted(zip(values, labels, strict=True))]


def _natural_key(label: str) -> list[Any]:
    pieces = re.split(r"([0-9]+)", label.casefold())
    return [float(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
