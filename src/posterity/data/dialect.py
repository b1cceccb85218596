"""How a text file is written: its separator, its header and its decimal mark."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from posterity.data import numerals
from posterity.data.layout import HEAD_ROWS, Header, find_header, is_blank
from posterity.data.numerals import Conventions
from posterity.data.wanted import Wanted
from posterity.errors import DataError

SEPARATORS = ",;\t| "  # A tie goes to the earlier.
MAX_CELL_LENGTH = 1 << 27
_SAMPLE_ROWS = 40


class Record(NamedTuple):
    """One row of a file. Its lines count from 1, and differ if a quoted cell holds a line break."""

    cells: list[str]
    line: int
    last_line: int
    well_quoted: bool = True


def records(lines: Sequence[str], separator: str, file: str) -> Iterator[Record]:
    """The rows in these lines, refusing a quotation mark that would swallow the rows after it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    while True:
        try:
            for cells in reader:
                yield Record(cells, line, reader.line_num)
                line = reader.line_num + 1
            return
        except csv.Error:
            # Text after a closing mark, such as padding, does no harm within one line.
            alone = [lines[line - 1], ""]
            rows = list(csv.reader(alone, delimiter=separator, skipinitialspace=True))
            if reader.line_num > line or len(rows) == 1:
                raise DataError(
                    f"{file}:{line}",
                    "a quotation mark on this line is never closed",
                    'Close it, or write it twice ("") inside a quoted cell. '
                    "If the file was cut short, copy it again.",
                ) from None
            yield Record(rows[0], line, line, well_quoted=False)
            line += 1


class Dialect(NamedTuple):
    """A way to split a file, with the first rows that it yields below the header."""

    separator: str
    header: Header
    header_lines: range  # Counted from 1.
    sample: list[Record]

    @property
    def rank(self) -> tuple[bool, int, float, bool]:
        """Higher for a likelier dialect: the model's names, above rows of the same width."""
        width = len(self.header.names)
        fits = [
            record.well_quoted * (1 if len(record.cells) == width else 0.6)
            for record in self.sample
            if len(record.cells) in (width, width + 1)
        ]
        fit = sum(fits) / max(len(self.sample), 1)
        matches = self.header.matches
        return (fit > 0.5 and (matches > 0 or width > 1), matches, round(fit), fit == 1)

    def conventions(self, wanted: Wanted) -> Conventions:
        """What the numbers in the first rows say about those that can be read two ways."""
        names = self.header.names
        mentioned = wanted.among(names)
        rows = [row.cells for row in self.sample if len(row.cells) >= len(names)]
        if rows and all(len(row) > len(names) and row[-1].strip() for row in rows):
            rows = [row[1:] for row in rows]  # R's row names.
        columns = zip((name in mentioned for name in names), zip(*rows, strict=False), strict=False)
        conventions = numerals.settle(columns, usual="," if self.separator == ";" else ".")
        if self.separator == "," and not conventions.decimal:
            return conventions._replace(expects_point=True)
        return conventions


def find_dialect(lines: Sequence[str], file: str, wanted: Wanted) -> Dialect:
    """The separator that yields the model's names, from the first lines of a file."""
    head = "".join(lines[: 2 * HEAD_ROWS])
    # Semicolons are always tried, since they leave a lone column of decimal commas whole.
    separators = [s for s in SEPARATORS if s in head or s in ",;"]
    found = [dialect for s in separators if (dialect := _dialect(lines, s, wanted))]
    if not found:
        list(islice(records(lines, ",", file), HEAD_ROWS))  # An open quotation is the better story.
        raise DataError(file, "the file has no rows", "It needs a header, and rows below that.")
    named = [dialect for dialect in found if dialect.header.matches]
    return max(named or found, key=lambda dialect: dialect.rank)


def _dialect(lines: Sequence[str], separator: str, wanted: Wanted) -> Dialect | None:
    head: list[Record] = []
    with suppress(DataError):  # If this is the right separator, the full reading will say so.
        head.extend(islice(records(lines, separator, ""), HEAD_ROWS + _SAMPLE_ROWS))
    header = find_header([record.cells for record in head], wanted)
    if header is None:
        return None
    below = (record for record in head[header.row + 1 :] if not is_blank(record.cells))
    top = head[header.row]
    header_lines = range(top.line, top.last_line + 1)
    return Dialect(separator, header, header_lines, list(islice(below, _SAMPLE_ROWS)))
