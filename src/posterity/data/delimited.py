"""CSV files."""

import csv
import io

import numpy as np

from posterity.data.cells import Texts
from posterity.data.column import Batch, Column, Origin
from posterity.data.dataset import Dataset
from posterity.data.files import decode
from posterity.data.wanted import Wanted


def read_delimited(raw: bytes, file: str, wanted: Wanted) -> Dataset:
    """The table in a comma-separated file."""
    header, *rows = csv.reader(io.StringIO(decode(raw, file).strip()))
    origin = Origin(f"{file}:", np.arange(len(rows)) + 2)
    cells = (Texts.of(row[i] for row in rows) for i in range(len(header)))
    return Dataset(
        (Column(n, [Batch(c, origin)], 0) for n, c in zip(header, cells, strict=True)), file
    )
