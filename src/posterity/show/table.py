"""The one kind of table that every tabular result uses."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError, printable
from .digits import number
from .files import PathLike, replacing

Cells = Sequence[Any] | NDArray[Any]
Format = Callable[[int], str]

MAX_SHOWN_ROWS = 60
_ROWS_AT_EACH_END = 15
_LONGEST_CELL = 80
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMERAL = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")


class Table:
    """Named columns of one length, with a title above and notes below.

    `formats` gives, for any column, the text to show for a row's number; the values themselves
    keep every digit. Only the first and last rows are printed of more than `max_rows`.
    """

    def __init__(
        self,
        columns: Mapping[str, Cells],
        *,
        title: str = "",
        notes: Sequence[str] = (),
        formats: Mapping[str, Format] | None = None,
        max_rows: int | None = MAX_SHOWN_ROWS,
    ) -> None:
        if len({len(cells) for cells in columns.values()}) > 1:
            raise ValueError("a table's columns must have one length")
        self.columns, self.title, self.notes = dict(columns), title, tuple(notes)
        self.formats, self.max_rows = dict(formats or {}), max_rows

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> Cells:
        if not isinstance(name, str) or name not in self.columns:
            known = ", ".join(f"`{each}`" for each in self.columns)
            raise ModelError(None, f"the table has no column `{name}`", f"It has {known}.")
        return self.columns[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row, as a dict."""
        columns = self.to_dict()
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column as a list of plain Python values."""
        return {name: _plain(cells) for name, cells in self.columns.items()}

    def to_pandas(self) -> Any:
        """The table as a pandas data frame."""
        try:
            import pandas
        except ImportError:
            raise ModelError(None, "pandas is not installed", "Run `pip install pandas`.") from None
        return pandas.DataFrame(self.columns)

    def to_polars(self) -> Any:
        """The table as a polars data frame."""
        import polars

        return polars.DataFrame(self.to_dict(), strict=False)

    def to_csv(self, path: PathLike) -> None:
        """Write every row. Text that a spreadsheet would run as a formula gets a leading `'`."""
        import csv
        import io

        columns = [[name, *cells] for name, cells in self.to_dict().items()]
        with replacing(path) as file:
            text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
            csv.writer(text).writerows(zip(*(map(inert, each) for each in columns), strict=True))
            text.detach()

    def __repr__(self) -> str:
        columns = [
            _aligned([_one_line(name), *_by_point(cells)], right=True)
            if _is_numeric(self.columns[name])
            else _aligned([_one_line(name), *cells], right=False)
            for name, cells in self._shown().items()
        ]
        rows = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        above = [printable(self.title)] if self.title else []
        below = ["", *map(printable, notes)] if (notes := self._all_notes()) else []
        return "\n".join([*above, *rows, *below])

    def _repr_html_(self) -> str:
        shown = self._shown()
        sides = ["right" if _is_numeric(self.columns[name]) else "left" for name in shown]

        def row(tag: str, cells: Sequence[str]) -> str:
            parts = [
                f'<{tag} style="text-align:{side}">{html_text(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            ]
            return f"<tr>{''.join(parts)}</tr>"

        body = "\n".join(row("td", cells) for cells in zip(*shown.values(), strict=True))
        title = f"<p><b>{html_text(self.title)}</b></p>\n" if self.title else ""
        notes = "".join(f"\n<p>{html_text(note)}</p>" for note in self._all_notes())
        head = row("th", list(shown))
        return html_block(
            f"{title}<table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody>\n</table>{notes}"
        )

    def _shown(self) -> dict[str, list[str]]:
        rows: Sequence[int | None] = range(len(self))
        if self.max_rows is not None and len(self) > self.max_rows:
            end = min(_ROWS_AT_EACH_END, max(self.max_rows // 2, 1))
            rows = [*rows[:end], None, *rows[-end:]]
        return {
            name: ["…" if row is None else self._cell(name, row) for row in rows]
            for name in self.columns
        }

    def _all_notes(self) -> tuple[str, ...]:
        if self.max_rows is None or len(self) <= self.max_rows:
            return self.notes
        return (f"{len(self):,} rows in all.", *self.notes)

    def _cell(self, name: str, row: int) -> str:
        if name in self.formats:
            return _one_line(self.formats[name](row))
        cell = self.columns[name][row]
        if isinstance(cell, float | np.floating):
            return number(float(cell))
        return "" if cell is None else _one_line(str(cell))


def html_text(text: str) -> str:
    """Users' text, made harmless for a page."""
    import html

    return html.escape(printable(text))


def html_block(markup: str) -> str:
    """Markup wrapped so that a notebook does not typeset `$...$` in a label as mathematics."""
    return f'<div class="posterity tex2jax_ignore mathjax_ignore">\n{markup}\n</div>'


def inert(cell: Any) -> Any:
    """A cell for a CSV file: no spreadsheet runs it as a formula, and NaN is left empty."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMERAL.fullmatch(cell):
        return "'" + cell
    return "" if isinstance(cell, float) and math.isnan(cell) else cell


def _plain(cells: Cells) -> list[Any]:
    if isinstance(cells, np.ndarray):
        return list(cells.tolist())
    return [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]


def _is_numeric(cells: Cells) -> bool:
    first = next((cell for cell in cells if cell is not None), "")
    return isinstance(first, int | float | np.number)


def _one_line(text: str) -> str:
    if len(text) > _LONGEST_CELL:
        text = f"{text[: _LONGEST_CELL - 11]}…{text[-10:]}"
    return printable(text).replace("\n", "\\n")


def _width(text: str) -> int:
    """Terminal cells: two for an East Asian character, none for an accent."""
    if text.isascii():
        return len(text)
    letters = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def _by_point(cells: list[str]) -> list[str]:
    """Numbers padded on the right, so that their decimal points line up."""
    tails = [len(cell.lstrip("-0123456789,")) if cell[-1:].isdigit() else 0 for cell in cells]
    longest = max(tails, default=0)
    return [cell + " " * (longest - tail) for cell, tail in zip(cells, tails, strict=True)]


def _aligned(cells: list[str], right: bool) -> list[str]:
    widest = max(map(_width, cells))
    gaps = [" " * (widest - _width(cell)) for cell in cells]
    return [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
