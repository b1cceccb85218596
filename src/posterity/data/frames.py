"""Data frames from pandas, polars and Arrow, and Parquet and Arrow files."""

import io
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np

from posterity.data.cells import MOMENT, Cells, Deferred, Texts, Values, tidy
from posterity.data.dataset import Dataset
from posterity.data.objects import from_pairs, item_cells, library_of
from posterity.errors import DataError


def from_frame(frame: Any, file: str = "") -> Dataset | None:
    """The columns of a frame, or None if this is no kind of frame."""
    if nw.dependencies.is_pandas_like_dataframe(frame):
        # A named index, as `groupby` leaves, is a column to everyone but pandas.
        index = [name for name in frame.index.names if name is not None and name not in frame]
        levels = [(name, frame.index.get_level_values(name).to_series()) for name in index]
        pairs = [*levels, *frame.items()]
    elif nw.dependencies.is_pyarrow_table(frame) or type(frame).__name__ == "RecordBatch":
        pairs = list(zip(frame.column_names, frame.columns, strict=True))
    else:
        frame = nw.from_native(frame, allow_series=True, pass_through=True)
        if isinstance(frame, nw.Series):
            frame = frame.to_frame()
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if not isinstance(frame, nw.DataFrame):
            return None
        pairs = [(series.name, series.to_native()) for series in frame.iter_columns()]
    if not pairs or not len(pairs[0][1]):
        raise DataError(file, "the table has no rows", "Give it at least one row.")
    return from_pairs(pairs, file)


def read_columnar(raw: bytes, file: str) -> Dataset:
    """The table in a Parquet or an Arrow file."""
    import polars as pl

    parquet = raw.startswith(b"PAR1")
    try:
        frame = pl.read_parquet(io.BytesIO(raw)) if parquet else pl.read_ipc(io.BytesIO(raw))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        message = f"this {'Parquet' if parquet else 'Arrow'} file is damaged or incomplete"
        raise DataError(file, message, "Write or copy it again.") from None
    return from_frame(frame, file) or Dataset()


def series_cells(native: Any, name: str, file: str) -> Cells | None:
    """The cells of a series, or None if NumPy should take it as an array."""
    if nw.dependencies.is_pandas_like_series(native):
        native = native.copy()
    elif library_of(native) == "pandas" and native.ndim == 1:  # An index or a categorical.
        native = nw.dependencies.get_pandas().Series(native, copy=True)
    elif library_of(native) == "pyarrow" and hasattr(native, "buffers"):
        native = nw.dependencies.get_pyarrow().chunked_array([native])
    series = nw.from_native(native, allow_series=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return None
    return Deferred(len(series), partial(_cells, series.to_native(), name, file))


def _cells(native: Any, name: str, file: str) -> Values | Texts:
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if isinstance(dtype, nw.Datetime):
        return Values(series.to_numpy().astype(MOMENT))
    if dtype.is_float():
        return Values(np.array(series.to_numpy(), np.float64))
    if (dtype.is_integer() or dtype == nw.Boolean) and not series.null_count():
        wide = dtype in (nw.UInt64, nw.Int128, nw.UInt128)
        if not wide:
            return Values(np.array(series.to_numpy(), np.int64 if dtype.is_integer() else bool))
    try:
        cells = item_cells(series.to_list())
    except (ValueError, OverflowError):
        message = f"`{name}` holds a date or a duration that is out of range"
        raise DataError(file, message, "Years must be from 1 to 9999.") from None
    # The categories of a polars `Categorical` are in no order that the user chose.
    if dtype == nw.Enum or (dtype == nw.Categorical and library_of(native) != "polars"):
        return _in_category_order(cells, _categories(series))
    return cells


def _categories(series: "nw.Series[Any]") -> list[Any]:
    if isinstance(series.dtype, nw.Enum):
        return list(series.dtype.categories)
    native = series.to_native()
    if library_of(native) == "pyarrow":
        return list(native.combine_chunks().dictionary.to_pylist())
    if hasattr(native.dtype, "categories"):
        return list(native.dtype.categories.tolist())
    return []


def _in_category_order(cells: Values | Texts, categories: list[Any]) -> Texts:
    codes, words = (cells.codes, cells.words) if isinstance(cells, Texts) else cells.labels()
    declared = item_cells(categories)
    order = dict.fromkeys([*(tidy(declared.text(i)) for i in range(len(categories))), *words])
    index = {word: code for code, word in enumerate(order)}
    recoded = np.array([index[word] for word in words], np.int64)[codes]
    return Texts(recoded, list(order), ordered=True)
