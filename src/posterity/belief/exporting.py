"""Draws as a table, and as a CSV or Parquet file."""

import os
from pathlib import PurePath

import numpy as np

from ..engines import Posterior
from ..errors import ModelError
from ..graph import Array
from ..show.files import PathLike, replacing, require_writable
from ..show.table import Cells, Table, inert
from .asking import flat_draws, reported


def draws_table(posterior: Posterior) -> Table:
    """See `Belief.draws_table`."""
    chain, draw = np.indices(posterior.batch).reshape(2, -1) + 1
    columns: dict[str, Cells] = {".chain": chain, ".draw": draw}  # As R's posterior names them.
    for asked in reported(posterior).values():
        values = flat_draws(asked).reshape(len(chain), -1).T
        if asked.levels:
            values = np.array(asked.levels)[values.astype(int) - 1]
        columns |= dict(zip(asked.names(), values, strict=True))
    return Table(columns, max_rows=10)


def draws_format(path: PathLike) -> str:
    """The ending of a file for draws, which says how to write it."""
    require_writable(path)
    if (ending := PurePath(path).suffix.lower()) not in (".csv", ".parquet"):
        message = "draws are written as CSV or Parquet"
        raise ModelError(os.fspath(path), message, "End the file's name with .csv or .parquet.")
    return ending


def save_draws(posterior: Posterior, path: PathLike) -> None:
    """See `Belief.save_draws`."""
    import polars

    is_csv, columns = draws_format(path) == ".csv", draws_table(posterior).columns
    if is_csv:
        columns = {inert(name): _inert_words(np.asarray(cells)) for name, cells in columns.items()}
    frame = polars.DataFrame(columns)
    with replacing(path) as file:
        frame.write_csv(file) if is_csv else frame.write_parquet(file)


def _inert_words(cells: Array) -> Cells:
    return list(map(inert, cells.tolist())) if cells.dtype.kind == "U" else cells
