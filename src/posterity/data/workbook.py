"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from functools import partial
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from posterity.data.cells import Deferred, Texts, Values
from posterity.data.column import Origin
from posterity.data.dataset import Dataset
from posterity.data.files import MAX_FILE_BYTES
from posterity.data.layout import HEAD_ROWS, assemble, find_body, find_header
from posterity.data.numerals import Conventions, settle
from posterity.data.objects import item_cells
from posterity.data.wanted import Wanted, fold
from posterity.errors import DataError

MAX_SHEET_CELLS = 200_000_000
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
)
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(raw: bytes, file: str, wanted: Wanted, sheet: str | int | None) -> Dataset:
    """The table on the given sheet, or else on the one sheet that holds the model's names."""
    try:
        _refuse_if_vast(raw, file)
        book = fastexcel.read_excel(raw)
        name = _best_sheet(book, file, wanted) if sheet is None else _named(book, file, sheet)
        # Only a cell that is typed as a number has a truth value.
        texts, numbers, typed = (_load(book, name, kind) for kind in ("string", "float", "boolean"))
    except _DAMAGE:
        raise DataError(
            file,
            "this is not a workbook that can be opened",
            "If it is an archive, unpack it. If it has a password, save a copy without one.",
        ) from None

    source = f"{file}[{name}]" if len(book.sheet_names) > 1 else file
    rows = texts.fill_null("").rows()
    header = find_header(rows, wanted)
    if header is None:
        raise DataError(source, "the sheet has no rows", "It needs a header, and rows below that.")
    top = header.row + 1
    origin = Origin(f"{source}:", np.arange(top, len(rows)) + 1)
    body = find_body(len(rows) - top, enumerate(rows[top:]), header, origin, wanted.gaps)
    texts, numbers, typed = (frame[top + body.rows] for frame in (texts, numbers, typed))
    mentioned = wanted.among(header.names)
    written = (
        text.filter(flags.is_null()).drop_nulls() for text, flags in zip(texts, typed, strict=True)
    )
    samples = zip(header.names, written, strict=True)
    conventions = settle(((n in mentioned, cells.head(HEAD_ROWS)) for n, cells in samples), ".")
    cells = [
        Deferred(len(body.rows), partial(_cells, *column, conventions))
        for column in zip(texts, numbers, typed, strict=True)
    ]
    return assemble(header, cells, origin.take(body.rows), body, source)


def _refuse_if_vast(raw: bytes, file: str) -> None:
    """A sheet is unpacked into a full rectangle, however few of its cells are filled."""
    if not raw.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        for part in archive.infolist():
            cells = 0
            if "worksheets/" in part.filename and not part.flag_bits & 1:
                with archive.open(part) as stream:
                    extent = _EXTENT.search(stream.read(4096))
                if extent:
                    columns = sum(26**i * (c - ord("@")) for i, c in enumerate(extent[1][::-1]))
                    cells = columns * int(extent[2])
            if cells > MAX_SHEET_CELLS or part.file_size > MAX_FILE_BYTES:
                raise DataError(
                    file,
                    f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells",
                    "Delete any stray cells far from the table, or save the table as CSV.",
                )


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: Any, rows: int | None = None
) -> pl.DataFrame:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype)
    return sheet.to_polars() if sheet.width else pl.DataFrame()


def _named(book: fastexcel.ExcelReader, file: str, sheet: str | int) -> str:
    names = book.sheet_names
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {fold(name): name for name in names}
    if fold(str(sheet)) not in known:
        raise DataError(file, f"there is no sheet `{sheet}`", f"The sheets are {_listed(names)}.")
    return known[fold(str(sheet))]


def _best_sheet(book: fastexcel.ExcelReader, file: str, wanted: Wanted) -> str:
    names = book.sheet_names
    if len(names) == 1:
        return names[0]
    matches = {}
    for name in names:
        rows = _load(book, name, "string", HEAD_ROWS).fill_null("").rows()
        header = find_header(rows, wanted)
        if header and header.row + 1 < len(rows):
            matches[name] = header.matches
    best = [name for name, count in matches.items() if count == max(matches.values())]
    if len(best) > 1 and any(matches.values()):
        raise DataError(
            file,
            f"the sheets {_listed(best)} all hold the model's columns",
            f'Choose one with `--sheet "{best[0]}"`, or `sheet="{best[0]}"` in Python.',
        )
    if not names:
        raise DataError(file, "the workbook has no sheets")
    return (best or names)[0]


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _cells(
    texts: pl.Series, numbers: pl.Series, typed: pl.Series, conventions: Conventions
) -> Values | Texts:
    """Each cell as its own type, since a number's text is rounded and `007` has a number."""
    items = [
        text if flag is None or number is None or text in ("true", "false") else number
        for text, number, flag in zip(texts, numbers, typed, strict=True)
    ]
    return item_cells(items, conventions)
