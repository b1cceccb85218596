"""Large, regular text files, read by polars. `delimited` reads the rest, and gives the messages."""

import io
from functools import cached_property, partial

import numpy as np
import polars as pl

from posterity.data import numerals
from posterity.data.cells import Cells, Deferred, Floats, Integers, Kind, Texts, tidy
from posterity.data.column import Origin
from posterity.data.dataset import Dataset
from posterity.data.dialect import Dialect, find_dialect
from posterity.data.files import decode
from posterity.data.layout import TAIL_ROWS, assemble, find_body
from posterity.data.numerals import Conventions
from posterity.data.wanted import Wanted

_HEAD_BYTES = 1 << 20
_LINE_FEED = ord("\n")


class BulkTexts(Deferred):
    """Text cells held by polars, which converts them itself when they are plain numbers."""

    def __init__(self, series: pl.Series, conventions: Conventions) -> None:
        super().__init__(len(series), partial(_texts, series, conventions))
        self._series, self._conventions = series, conventions

    @property
    def kind(self) -> Kind:
        return super().kind if self._plain_numbers is None else "numbers"

    def take(self, rows: Integers) -> Cells:
        if self._plain_numbers is None:
            return super().take(rows)
        return BulkTexts(self._series.gather(rows), self._conventions)

    def numbers(self) -> Floats:
        return super().numbers() if self._plain_numbers is None else self._plain_numbers

    def text(self, row: int) -> str:
        return tidy(self._series[row] or "")

    @cached_property
    def _plain_numbers(self) -> Floats | None:
        cells = self._series
        if not self._conventions.expects_point:
            if cells.str.contains(".", literal=True).any():
                return None
            if self._conventions.decimal == ",":
                cells = cells.str.replace(",", ".", literal=True)
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count():
            cells = cells.str.strip_chars()
            numbers = cells.cast(pl.Float64, strict=False)
            others = self._series.filter(numbers.is_null()).drop_nulls().unique()
            if not all(numerals.is_missing(word.strip()) for word in others):
                return None
        return numbers.to_numpy()


def _texts(series: pl.Series, conventions: Conventions) -> Texts:
    series = series.fill_null("")
    words = series.unique(maintain_order=True)
    codes = series.cast(pl.Enum(words)).to_physical().to_numpy().astype(np.int64)
    return Texts(codes, [tidy(word) for word in words.to_list()], conventions)


def read_bulk(raw: bytes, file: str, wanted: Wanted) -> Dataset | None:
    """The table in a file, or None if it is irregular in a way that polars might misread."""
    if not raw.isascii() or b"\n" not in raw[:_HEAD_BYTES] or b"\r\r" in raw[:_HEAD_BYTES]:
        raw = decode(raw, file).encode(errors="replace")
    head = decode(raw[: raw.rfind(b"\n", 0, _HEAD_BYTES) + 1], file)
    if not head.strip():
        return None
    dialect = find_dialect(io.StringIO(head).readlines(), file, wanted)
    frame = _read_frame(raw, dialect)
    if frame is None or (lines := _line_numbers(frame, raw, dialect)) is None:
        return None

    first = pl.first().fill_null("").str.strip_chars()
    header = dialect.header
    unusual = first.str.contains(r"^(# |[-:+=]{3}|\x{feff})") | (first == header.names[0])
    marked = frame.select(unusual | (first == "")).to_series().arg_true().to_numpy()
    suspects = np.union1d(marked, np.arange(frame.height)[-2 * TAIL_ROWS :]).astype(np.int64)
    rows = zip(suspects.tolist(), frame[suspects].fill_null("").iter_rows(), strict=True)
    origin = Origin(f"{file}:", lines)
    body = find_body(frame.height, rows, header, origin, wanted.gaps)
    if len(body.rows) < frame.height:
        frame, origin = frame[body.rows], origin.take(body.rows)
    if _has_short_rows(frame, origin, raw, dialect):
        return None

    conventions = dialect.conventions(wanted)
    cells = [BulkTexts(series, conventions) for series in frame.iter_columns()]
    return assemble(header, cells, origin, body, file)


def _read_frame(raw: bytes, dialect: Dialect) -> pl.DataFrame | None:
    separator = dialect.separator
    if separator == " " or (b'"' in raw and f'{separator} "'.encode() in raw):
        return None
    try:
        return pl.read_csv(
            raw,
            has_header=False,
            separator=separator,
            skip_lines=dialect.header_lines[-1],
            schema={str(i): pl.String for i in range(len(dialect.header.names))},
        )
    except pl.exceptions.PolarsError:
        return None


def _line_numbers(frame: pl.DataFrame, raw: bytes, dialect: Dialect) -> Integers | None:
    """Each row's first line, or None if the rows do not account for all of the lines."""
    above = dialect.header_lines[-1]
    below = raw.count(b"\n") + (not raw.endswith(b"\n")) - above
    lines = np.arange(frame.height) + above + 1
    if below == frame.height:
        return lines
    inside = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    breaks = frame.select(inside).to_series().to_numpy().astype(np.int64)
    return lines + breaks.cumsum() - breaks if below == frame.height + breaks.sum() else None


def _has_short_rows(frame: pl.DataFrame, origin: Origin, raw: bytes, dialect: Dialect) -> bool:
    """Whether polars padded a row: its last cell is empty, yet no separator ends its line."""
    empty = frame[:, -1].is_null().arg_true().to_numpy()
    if not len(empty) or frame.width == 1 or origin.numbers is None:
        return False
    text = np.frombuffer(raw, np.uint8)
    ends = np.append(np.flatnonzero(text == _LINE_FEED), len(text))[origin.numbers[empty] - 1]
    ends -= text[ends - 1] == ord("\r")
    separator = ord(dialect.separator)
    return not np.isin(text[ends - 1], [separator, _LINE_FEED]).all()
