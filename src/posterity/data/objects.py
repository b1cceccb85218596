"""Python's values, lists and arrays as columns."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.data.cells import MOMENT, Cells, Texts, Values, number_text, unusable
from posterity.data.column import Batch, Column, Origin
from posterity.data.dataset import Dataset
from posterity.data.dates import date_text
from posterity.data.numerals import Conventions, decimal_marks, readings
from posterity.errors import DataError

_LARGEST_EXACT = 2**53  # Longer integers are identifiers, which floats would run together.


def from_mapping(mapping: Mapping[Any, Any], file: str = "") -> Dataset:
    """Single values, sequences and matrices by name. Those of one length form one table."""
    return from_pairs(mapping.items(), file)


def from_records(records: Sequence[Mapping[Any, Any]], file: str = "") -> Dataset:
    """One mapping for each row. A name that a row lacks is an empty cell."""
    names = dict.fromkeys(name for record in records for name in record)
    return from_pairs(((name, [row.get(name) for row in records]) for name in names), file)


def from_pairs(pairs: Iterable[tuple[Any, Any]], file: str = "") -> Dataset:
    """Like `from_mapping`, for names that may repeat."""
    tables: dict[int, int] = {}
    columns = []
    for key, value in pairs:
        name = str(key)
        if is_single(value):
            cells = to_cells([value], name, file)
            origin, table = Origin(file, np.zeros(1, np.int64)), None
        else:
            cells = to_cells(value, name, file)
            origin = Origin(f"{file}, row " if file else "row ")
            table = tables.setdefault(cells.shape[0], len(tables))
        columns.append(Column(name, [Batch(cells, origin)], table))
    return Dataset(columns, file)


def is_single(value: object) -> bool:
    """Whether this is one value rather than a collection."""
    if isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0:
        return True
    return not hasattr(value, "__iter__")


def library_of(value: object) -> str:
    """The package that defines this value's type, found without importing any."""
    return type(value).__module__.partition(".")[0]


def to_cells(values: Any, name: str, file: str = "") -> Cells:
    """A copy of a sequence, an array or a frame's series."""
    if isinstance(values, Sized) and not len(values):
        return unusable(0, DataError(file, f"`{name}` has no rows", "Give it at least one value."))
    if library_of(values) in ("pandas", "polars", "pyarrow", "narwhals"):
        from posterity.data.frames import series_cells

        if (cells := series_cells(values, name, file)) is not None:
            return cells
    try:
        return _array_cells(_as_array(values))
    except (TypeError, ValueError, OverflowError):
        error = DataError(
            file,
            f"`{name}` is not a value, a list of values or a matrix of numbers",
            "Give one number or label for each row, or rows of numbers that are equally long.",
        )
        return unusable(len(values) if isinstance(values, Sized) else 1, error)


def item_cells(items: Sequence[Any], conventions: Conventions | None = None) -> Values | Texts:
    """Cells from Python values of any mix of types."""
    types = set(map(type, items))
    if types <= {float, int, type(None)} and (
        int not in types or all(abs(item) < _LARGEST_EXACT for item in items if type(item) is int)
    ):
        return Values(np.array(items, np.float64))
    if types <= {str}:
        return Texts.of(items, conventions)
    words = [item if type(item) is str else _item_text(item) for item in items]
    if any(issubclass(kind, float | np.floating) for kind in types):
        typed = [isinstance(item, float | np.floating) for item in items]
        written = {word for word, is_typed in zip(words, typed, strict=True) if not is_typed}
        commas = "," in decimal_marks(written) or (conventions and conventions.decimal == ",")
        if commas or (conventions and not conventions.expects_point):
            words = [
                _beyond_doubt(word, "," if commas else ".") if is_typed else word
                for word, is_typed in zip(words, typed, strict=True)
            ]
    return Texts.of(words, conventions)


def _beyond_doubt(number: str, decimal: str) -> str:
    """A typed 1.234 must not pass for 1234 among cells of text, and 1.2340 cannot."""
    padding = "0" if "." in number and len(readings(number)) > 1 else ""
    return number.replace(".", decimal) + padding


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, Mapping | set | frozenset):
        raise TypeError
    if type(values).__name__ == "MaskedArray":
        values = values.tolist()
    if hasattr(values, "__array__"):
        return np.asarray(values)
    values = list(values)
    types = set(map(type, values))
    # Left to itself, NumPy would turn numbers into text, and long integers into floats.
    array = np.array(values, object if any(issubclass(kind, str) for kind in types) else None)
    return np.array(values, object) if types == {int} and array.dtype.kind == "f" else array


def _array_cells(array: NDArray[Any]) -> Cells:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim > 2 or array.dtype.kind in "cV" or not array.size:
        raise ValueError
    match array.dtype.kind:
        case "i" | "u" if np.can_cast(array.dtype, np.int64):
            return Values(array.astype(np.int64, order="C"))
        case "b" | "u":
            return Values(array.copy())
        case "M" if array.ndim > 1:
            raise ValueError
        case "M":
            return Values(array.astype(MOMENT))
        case "m":
            return Values(array / np.timedelta64(1, "D"))
    if array.dtype.kind == "f" or array.ndim > 1:
        return Values(array.astype(np.float64, order="C"))
    return item_cells(array.tolist())


def _item_text(item: Any) -> str:
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(item, float | np.floating):
        return number_text(float(item))
    if isinstance(item, datetime):
        return date_text(item)
    if isinstance(item, timedelta):
        return number_text(item / timedelta(days=1))
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    return str(item)
