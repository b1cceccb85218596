"""Python's values, lists and arrays as columns."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.data.cells import MOMENT, Cells, Texts, Unusable, Values, number_text
from posterity.data.column import Batch, Column, Origin
from posterity.data.dataset import Dataset
from posterity.data.dates import date_text
from posterity.errors import DataError


def from_mapping(mapping: Mapping[Any, Any], file: str = "") -> Dataset:
    """Single values, sequences and matrices by name. Those of one length form one table."""
    tables: dict[int, int] = {}
    columns = []
    for key, value in mapping.items():
        name = str(key)
        single = is_single(value)
        cells = to_cells([value] if single else value, name, file)
        if single:
            origin, table = Origin(file, np.zeros(1, np.int64)), None
        else:
            origin = Origin(f"{file}, row " if file else "row ")
            table = tables.setdefault(cells.shape[0], len(tables))
        columns.append(Column(name, [Batch(cells, origin)], table))
    return Dataset(columns, file)


def is_single(value: object) -> bool:
    """Whether this is one value rather than a collection."""
    if isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0:
        return True
    return not hasattr(value, "__iter__")


def to_cells(values: Any, name: str, file: str = "") -> Cells:
    """A copy of a sequence, an array or a frame's series."""
    if type(values).__module__.partition(".")[0] in ("pandas", "polars", "pyarrow"):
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
        return Unusable(len(values) if isinstance(values, Sequence) else 1, error)


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, Mapping | set | frozenset):
        raise TypeError
    if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if hasattr(values, "__array__"):
        return np.asarray(values)
    values = list(values)
    if set(map(type, values)) <= {str, type(None)} or any(isinstance(v, str) for v in values):
        return np.array(values, object)  # NumPy would spell the other values in its own way.
    return np.array(values)


def _array_cells(array: NDArray[Any]) -> Cells:
    if array.ndim == 2 and array.shape[1] == 1 and len(array) > 1:
        array = array[:, 0]
    if array.ndim > 2:
        raise ValueError
    match array.dtype.kind:
        case "f":
            return Values(array.astype(np.float64, order="C"))
        case "i" | "u" | "b":
            fits = array.dtype.kind != "b" and np.can_cast(array.dtype, np.int64)
            return Values(array.astype(np.int64 if fits else array.dtype, order="C"))
        case "M":
            return Values(array.astype(MOMENT))
        case "m":
            return Values(array / np.timedelta64(1, "D"))
    items = array.ravel().tolist()
    if set(map(type, items)) <= {float, int, type(None)} and (array.ndim > 1 or _exact(items)):
        return Values(array.astype(np.float64))
    if array.ndim > 1:
        return Values(array.astype(np.float64))
    return Texts.of(item if type(item) is str else _item_text(item) for item in items)


def _exact(items: list[Any]) -> bool:
    """Whether floats can hold these. Long integers are identifiers, and must stay apart."""
    return all(abs(item) < 2**53 for item in items if type(item) is int)


def _item_text(item: Any) -> str:
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(item, np.datetime64):
        return _item_text(item.astype(MOMENT).item())
    if isinstance(item, float | np.floating):
        text = number_text(float(item))
        # Three decimal places could be mistaken for thousands, among cells typed with commas.
        return text
    if isinstance(item, datetime):
        return date_text(item)
    if isinstance(item, bytes):
        return item.decode()
    if isinstance(item, complex) or not is_single(item):
        raise TypeError
    if isinstance(item, str | Number | date | np.generic):
        return str(item)
    return str(item)
