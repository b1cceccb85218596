"""Large, regular text files, read by polars. `delimited` reads the rest, and gives the messages."""

import io
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import polars as pl

from posterity.data.cells import Cells, Deferred, Floats, Integers, Kind, Texts, tidy
from posterity.data.column import Origin
from posterity.data.dataset import Dataset
from posterity.data.dialect import Dialect, find_dialect
from posterity.data.layout import TAIL_ROWS, assemble, find_body
from posterity.data.numerals import Conventions, is_missing
from posterity.data.wanted import Wanted

_HEAD_LENGTH = 1 << 18
_GROUPED = r"^-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?$"
_LINE_FEED = ord("\n")


class BulkTexts(Deferred):
    """Text cells held by polars, which converts them itself when they are plain numbers.

    With `swapped`, points and commas have changed places, to make plain numbers of decimal commas.
    """

    def __init__(self, series: pl.Series, conventions: Conventions, swapped: bool) -> None:
        super().__init__(len(series), partial(_texts, series, conventions, swapped))
        self._series, self._conventions, self._swapped = series, conventions, swapped

    @property
    def kind(self) -> Kind:
        return super().kind if self._plain_numbers is None else "numbers"

    def take(self, rows: Integers) -> Cells:
        if self._plain_numbers is None:
            return super().take(rows)
        return BulkTexts(self._series.gather(rows), self._conventions, self._swapped)

    def numbers(self) -> Floats:
        return super().numbers() if self._plain_numbers is None else self._plain_numbers

    def text(self, row: int) -> str:
        return _as_written(self._series[int(row)], self._swapped)

    @cached_property
    def _plain_numbers(self) -> Floats | None:
        cells = self._series
        sure_of_points = self._swapped or self._conventions.expects_point
        if not sure_of_points and cells.str.contains(".", literal=True).any():
            return None
        numbers = _to_floats(cells, pl.first())
        if numbers.null_count() > cells.null_count():
            bare = pl.first().str.strip_chars()
            if self._conventions.decimal == ("," if self._swapped else "."):
                ungrouped = bare.str.replace_all(",", "", literal=True)
                bare = pl.when(bare.str.contains(_GROUPED)).then(ungrouped).otherwise(bare)
            numbers = _to_floats(cells, bare)
            others = self._series.filter(numbers.is_null()).drop_nulls().unique()
            if not all(is_missing(_as_written(word, self._swapped)) for word in others):
                return None
        return numbers.to_numpy()


def _to_floats(cells: pl.Series, text: pl.Expr) -> pl.Series:
    """Null where the text is no number. Only the streaming engine does this on every core."""
    query = cells.to_frame().lazy().select(text.cast(pl.Float64, strict=False))
    return query.collect(engine="streaming").to_series()


def _as_written(cell: str | None, swapped: bool) -> str:
    cell = tidy(cell or "")
    return cell.translate(str.maketrans(".,", ",.")) if swapped else cell


def _texts(series: pl.Series, conventions: Conventions, swapped: bool) -> Texts:
    series = series.fill_null("")
    words = series.unique(maintain_order=True)
    codes = series.cast(pl.Enum(words)).to_physical().to_numpy().astype(np.int64)
    return Texts(codes, [_as_written(word, swapped) for word in words.to_list()], conventions)


def read_bulk(text: str, file: str, wanted: Wanted) -> Dataset | None:
    """The table in a file, or None if it is irregular in a way that polars might misread."""
    head = text[: text.find("\n", _HEAD_LENGTH) + 1 or len(text)]
    dialect = find_dialect(io.StringIO(head).readlines(), file, wanted)
    raw = text.encode(errors="replace")
    conventions = dialect.conventions(wanted)
    swapped = conventions.decimal == "," and dialect.separator != ","
    frame = _read_frame(raw.translate(bytes.maketrans(b".,", b",.")) if swapped else raw, dialect)
    if frame is None or (lines := _line_numbers(frame, raw, dialect)) is None:
        return None

    header = dialect.header
    rows = _unusual_rows(frame, header.names[0], swapped)
    origin = Origin(f"{file}:", lines)
    body = find_body(frame.height, rows, header, origin, wanted.gaps)
    if len(body.rows) < frame.height:
        frame, origin = frame[body.rows], origin.take(body.rows)
    if _has_short_rows(frame, origin, raw, dialect):
        return None

    cells = [BulkTexts(series, conventions, swapped) for series in frame.iter_columns()]
    return assemble(header, cells, origin, body, file)


def _read_frame(raw: bytes, dialect: Dialect) -> pl.DataFrame | None:
    separator = dialect.separator
    if separator == " " or not _is_well_quoted(raw, separator):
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


def _is_well_quoted(raw: bytes, separator: str) -> bool:
    """Whether quotation marks only enclose whole cells, and are doubled inside them."""
    if b'"' not in raw:
        return True
    text = np.frombuffer(raw, np.uint8)
    marks = np.flatnonzero(text == ord('"'))
    may_touch = np.isin(np.arange(256), list(f'{separator}"\n'.encode()))
    before, after = text.take(marks[0::2] - 1, mode="clip"), text.take(marks[1::2] + 1, mode="clip")
    return bool(len(before) == len(after) and may_touch[before].all() and may_touch[after].all())


def _unusual_rows(
    frame: pl.DataFrame, first_name: str, swapped: bool
) -> Iterator[tuple[int, list[str]]]:
    """The rows that `find_body` must see: those at each end, and any that may not be data."""
    first = pl.first().fill_null("").str.strip_chars()
    starts_oddly = first.str.contains(r"^(# |[-:+=`]{3}|\x{feff}|$)")
    is_name = first == _as_written(first_name, swapped)
    unusual = frame.select(starts_oddly | is_name).to_series().to_numpy(writable=True)
    unusual[: 2 * TAIL_ROWS] = unusual[-2 * TAIL_ROWS :] = True
    numbers = np.flatnonzero(unusual)
    for number, row in zip(numbers.tolist(), frame[numbers].iter_rows(), strict=True):
        yield number, [_as_written(cell, swapped) for cell in row]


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
    separator = ord(dialect.separator)
    return not np.isin(text[ends - 1], [separator, _LINE_FEED]).all()
