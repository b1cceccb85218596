"""Text files with a separator between cells: CSV, TSV and their relatives."""

import io
from functools import partial

import numpy as np

from posterity.data.cells import Deferred, Texts
from posterity.data.column import Origin
from posterity.data.dataset import Dataset
from posterity.data.dialect import Dialect, Record, find_dialect, records
from posterity.data.files import decode
from posterity.data.layout import assemble, find_body, is_blank
from posterity.data.wanted import Wanted
from posterity.errors import DataError
from posterity.findings import Finding

BULK_BYTES = 1 << 19  # Below this, importing polars costs more than it saves.


def read_delimited(raw: bytes, file: str, wanted: Wanted) -> Dataset:
    """The table in a text file."""
    text = decode(raw, file)
    if len(raw) > BULK_BYTES:
        from posterity.data.bulk import read_bulk

        if (dataset := read_bulk(text, file, wanted)) is not None:
            return dataset
    lines = io.StringIO(text).readlines()
    dialect = find_dialect(lines, file, wanted)
    header = dialect.header
    rows = list(records(lines, dialect.separator, file))[header.row + 1 :]

    origin = Origin(f"{file}:", np.array([row.line for row in rows], np.int64))
    numbered = enumerate(row.cells for row in rows)
    body = find_body(len(rows), numbered, header, origin, wanted.gaps)
    rows = [rows[number] for number in body.rows.tolist()]
    if _has_row_names(rows, dialect, lines):
        rows = [row._replace(cells=row.cells[1:]) for row in rows]
        body = body._replace(last=[])
    body.findings.extend(_square_up(rows, dialect, lines, file))

    conventions = dialect.conventions(wanted)
    columns = zip(*(row.cells for row in rows), strict=False)
    cells = [Deferred(len(rows), partial(Texts.of, column, conventions)) for column in columns]
    return assemble(header, cells, origin.take(body.rows), body, file)


def _has_row_names(rows: list[Record], dialect: Dialect, lines: list[str]) -> bool:
    """Whether each row starts with a name that has no header, as R's `write.table` leaves it."""
    rows = [row for row in rows if not is_blank(row.cells)]
    width = len(dialect.header.names)
    if any(len(row.cells) != width + 1 for row in rows) or is_blank([r.cells[-1] for r in rows]):
        return False
    names = [row.cells[0] for row in rows]
    # Unquoted, the extra cell could as well come from a decimal comma.
    if dialect.separator != "," and names == [str(number + 1) for number in range(len(rows))]:
        return True
    return len(set(names)) == len(rows) and all(
        lines[line - 1].startswith('"') for line in (dialect.header_lines[0], rows[0].line)
    )


def _square_up(rows: list[Record], dialect: Dialect, lines: list[str], file: str) -> list[Finding]:
    """Pad short rows with empty cells, and refuse rows whose cells cannot be told apart."""
    names = dialect.header.names
    width = len(names)
    named = max((i + 1 for i, name in enumerate(names) if name), default=0)
    short = []
    for row in rows:
        count = len(row.cells)
        if count > width and not is_blank(row.cells[named:]):
            raise DataError(
                f"{file}:{row.line}",
                f"this row has {count} cells, but the header has {width}",
                f"Put quotation marks round any cell that holds {dialect.separator!r}, "
                "or give every column a name.",
            )
        if count < width:
            if count < named and not is_blank(row.cells):
                short.append((row, count))
            row.cells.extend([""] * (width - count))
    if not short:
        return []
    first, count = short[0]
    place = f"{file}:{first.line}"
    if first.last_line == len(lines) and not lines[-1].endswith("\n"):
        raise DataError(
            place,
            f"the file ends in the middle of a row, after {count} of its {named} cells",
            "If the file was cut short, copy it again. If not, complete the row or remove it.",
        )
    rows_have = "1 row has" if len(short) == 1 else f"{len(short)} rows have"
    message = (
        f"{rows_have} fewer cells than the header (first at {place}). "
        "The cells that are lacking are taken to be the last ones, and empty."
    )
    return [Finding("data", message, len(short))]
