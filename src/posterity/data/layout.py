"""Finding the table in a sheet or a text file: its header, and which rows below it are data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.data import numerals
from posterity.data.cells import Cells, Integers, tidy
from posterity.data.column import Batch, Column, Origin, quoted
from posterity.data.dataset import Dataset
from posterity.data.wanted import Wanted, fold
from posterity.errors import DataError
from posterity.findings import Finding

Row = Sequence[str]

HEAD_ROWS = 200  # The header must be among these.
TAIL_ROWS = 50  # And notes below the table, among these.
_NOTE = re.compile(r"(?i)(sources?|notes?|exported|generated|printed)\b.+|[#*].+|\(\d+ rows.*\)")
_TOTAL = re.compile(r"(?i)((grand|overall) )?(totals?|sum|summe|gesamt|mean|average):?")
_RULE = re.compile(r"[-:+=]{3,}|```")
_UNIT = re.compile(r"[^\d<>]+[23]?|[(\[].*\D.*[)\]]")
_ROUNDING = 0.005  # How far a total may be from the sum of the rounded cells above it.


class Header(NamedTuple):
    """The row that names the columns, and how many of the model's names it holds."""

    row: int
    names: list[str]
    matches: int


def find_header(rows: Sequence[Row], wanted: Wanted) -> Header | None:
    """The first row that holds most of the model's names, or else the first full row."""
    rows = rows[:HEAD_ROWS]
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    if not any(filled):
        return None
    best, best_rank = None, (False, 0, 0)
    for number, row in enumerate(rows):
        if matches := len(wanted.among(_names(row))):
            # A label in the data may equal an unknown's name, but there are numbers beside it.
            wordy = not any(numerals.readings(cell.strip()) for cell in row)
            if (rank := (wordy, matches, filled[number])) > best_rank:
                best, best_rank = number, rank
    if best is None:
        usual = Counter(filter(None, filled)).most_common(1)[0][0]
        best = next(n for n, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))
    return Header(best, [tidy(name) for name in _names(rows[best])], best_rank[1])


def _names(row: Row) -> list[str]:
    names = [" ".join(cell.split()) for cell in row]
    return [name.removeprefix("# ") for name in names[:1]] + names[1:]  # As NumPy writes it.


def is_blank(row: Row) -> bool:
    """Whether every cell is empty."""
    return not "".join(row).strip()


class Body(NamedTuple):
    """Which rows below the header are data, and the last of them."""

    rows: Integers
    last: Row
    findings: list[Finding]


def find_body(
    count: int, rows: Iterable[tuple[int, Row]], header: Header, origin: Origin, gaps: bool
) -> Body:
    """Leave out empty rows, comments, units, repeats of the header, and notes below the table.

    Of `count` rows in all, `rows` must hold each that may be one of these, and a few at each end.
    """
    keep, blank = np.ones(count, bool), np.zeros(count, bool)
    first_name, names = header.names[0], [name for name in header.names if name]
    tail: list[tuple[int, Row]] = []
    for number, row in rows:
        start = row[0].strip() if row else ""
        if not start and is_blank(row):
            blank[number] = True
        elif start.startswith("# ") or (
            (start == first_name or not start or start[0] in "-:+=`\ufeff")
            and _is_decor(row, names)
        ):
            keep[number] = False
        else:
            tail.append((number, row))

    findings = []
    if len(names) > 1 and len(tail) > 2 and _is_units(*(row for _, row in tail[:TAIL_ROWS])):
        number, row = tail.pop(0)
        keep[number] = False
        findings.append(_left_out(row, origin.place(number), "a row of units."))
    tail = tail[-TAIL_ROWS:]
    if notes := _count_notes(tail, blank) if len(names) > 1 else 0:
        number, row = tail[-notes]
        keep[number:] = False
        tail = tail[:-notes]
        findings.append(_left_out(row, origin.place(number), "a note, with anything below it."))

    filled = np.flatnonzero(keep & ~blank)
    if not len(filled):
        file = origin.prefix.removesuffix(":")
        raise DataError(file, "there are no rows below the header", "Add at least one row.")
    # In a table of one column, an empty line cannot be told from an empty cell.
    if gaps or len(header.names) == 1:
        filled = filled[0] + np.flatnonzero(keep[filled[0] : filled[-1] + 1])
    return Body(filled, tail[-1][1] if tail else [], findings)


def _left_out(row: Row, place: str, reason: str) -> Finding:
    return Finding("data", f"{quoted(' '.join(row))} ({place}) is left out as {reason}")


def _is_units(first: Row, *below: Row) -> bool:
    """Whether a row holds only words like `cm`, each above a column of numbers."""
    for column, word in enumerate(map(str.strip, first)):
        if not word:
            continue
        is_value = word.lower() in (*numerals.NOT_AVAILABLE, *numerals.TRUTHS, "inf", "-inf")
        if is_value or numerals.readings(word) or not _UNIT.fullmatch(word):
            return False
        cells = (row[column].strip() for row in below if column < len(row))
        numeric = {bool(numerals.readings(c)) for c in cells if not numerals.is_missing(c)}
        if numeric != {True}:
            return False
    return True


def _is_decor(row: Row, names: list[str]) -> bool:
    """Whether a row is a ruled line, or the header again, as where two files were joined."""
    cells = [name for name in map(tidy, _names(row)) if name]
    if len(names) == 1:  # A lone `y` below the header `y` may mean yes.
        return cells == names and len(names[0]) > 1
    return cells == names or all(map(_RULE.fullmatch, cells))


def _count_notes(tail: list[tuple[int, Row]], blank: NDArray[np.bool_]) -> int:
    """How many last rows are notes: lone texts that begin like one, or follow an empty row."""
    notes = 0
    for count, (number, row) in enumerate(reversed(tail), 1):
        text, *others = [cell.strip() for cell in row if cell.strip()]
        if others and not re.match(r"(?i)(sources?|notes?): ", text):
            break
        if numerals.readings(text) or not row[0].strip():
            break
        seen_above = any(other[0].strip() == text for _, other in tail[:-count])
        after_gap = number > 0 and blank[number - 1] and not text[0].isdigit()
        if not seen_above and count < len(tail) and (after_gap or _NOTE.fullmatch(text)):
            notes = count
    return notes


def assemble(
    header: Header, cells: Sequence[Cells], origin: Origin, body: Body, source: str
) -> Dataset:
    """The named columns as one table, without any row of totals at its foot."""
    named = [(i, name) for i, name in enumerate(header.names) if name]
    columns = [Column(name, [Batch(cells[i], origin)], 0) for i, name in named]
    dataset = Dataset(columns, source, body.findings)
    caption = next((cell.strip() for cell in body.last if cell.strip()), "")
    last = len(body.rows) - 1
    if last < 2 or not _TOTAL.fullmatch(caption):
        return dataset
    row = f"The row {quoted(caption)} ({origin.place(last)})"
    summary = np.mean if fold(caption).startswith(("mean", "average")) else np.sum
    if any(_ends_in(summary, column) for column in columns):
        dataset = dataset.take(slice(last))
        message = f"{row} sums up the rows above it, so it is left out."
    elif summary is np.sum:
        message = f"{row} is taken as data, since it is not the sum of the rows above it."
    else:
        return dataset
    return Dataset(dataset.values(), source, [*body.findings, Finding("data", message)])


def _ends_in(summary: Any, column: Column) -> bool:
    try:
        numbers = column.numbers()
    except DataError:
        return False
    above = numbers[:-1][~np.isnan(numbers[:-1])]
    return bool(above.any() and abs(summary(above) - numbers[-1]) <= _ROUNDING * abs(numbers[-1]))
