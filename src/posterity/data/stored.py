"""A dataset as a JSON header and plain arrays, for saved fits."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.data.cells import MOMENT, Texts, Values
from posterity.data.column import Batch, Column, Origin
from posterity.data.dataset import Dataset
from posterity.data.numerals import Conventions
from posterity.errors import DataError
from posterity.findings import Finding

Arrays = dict[str, NDArray[Any]]
_VALUE_TYPES = [np.dtype(name) for name in ("float64", "int64", "uint64", "bool", MOMENT)]


def store(dataset: Dataset) -> tuple[dict[str, Any], Arrays]:
    """See `Dataset.store`."""
    arrays: Arrays = {}
    keys: dict[int, str] = {}  # The columns of a table share one array of line numbers.

    def put(array: NDArray[Any]) -> str:
        key = keys.setdefault(id(array), f"data{len(keys)}")
        arrays[key] = array
        return key

    def stored(batch: Batch) -> dict[str, Any]:
        cells, (prefix, numbers) = batch.cells.plain(), batch.origin
        entry = {"prefix": prefix, "lines": None if numbers is None else put(numbers)}
        if isinstance(cells, Values):
            return entry | {"values": put(cells.array)}
        text, lengths = _packed(cells.words)
        return entry | {
            "codes": put(cells.codes),
            "text": put(text),
            "lengths": put(lengths),
            "conventions": list(cells.conventions),
            "ordered": cells.ordered,
        }

    columns = [
        {"name": name, "table": column.table, "batches": [stored(b) for b in column.batches]}
        for name, column in dataset.items()
    ]
    findings = [list(finding) for finding in dataset.findings]
    return {"source": dataset.source, "findings": findings, "columns": columns}, arrays


def restore(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Dataset:
    """See `Dataset.restore`."""
    try:
        columns = [
            Column(str(c["name"]), [_batch(entry, arrays) for entry in c["batches"]], c["table"])
            for c in header["columns"]
        ]
        findings = [Finding(*finding) for finding in header["findings"]]
        dataset = Dataset(columns, str(header["source"]), findings)
        tables = dataset.tables
        _require(all(len(c) == (1 if c.table is None else tables[c.table]) for c in columns))
        _require(all(column.batches for column in columns))
    except (KeyError, IndexError, TypeError, ValueError):
        raise DataError(None, "the data in this saved fit are damaged", "Fit it again.") from None
    return dataset


def digest(dataset: Dataset) -> str:
    """See `Dataset.digest`."""
    sha = hashlib.sha256()
    for name in sorted(dataset):
        column = dataset[name]
        sha.update(json.dumps([name, column.single, column.shape]).encode())
        for batch in column.batches:
            cells = batch.cells.plain()
            if isinstance(cells, Values):
                array = cells.array
                if array.dtype.kind == "f":  # NaN has many bit patterns.
                    array = np.where(np.isnan(array), np.nan, array)
                sha.update(array.dtype.str.encode() + array.tobytes())
            else:
                sha.update(json.dumps([cells.words, cells.conventions]).encode())
                sha.update(cells.codes.tobytes())
    return sha.hexdigest()


def _packed(words: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    text = "".join(words).encode(errors="surrogatepass")
    return np.frombuffer(text, np.uint8), np.array([len(word) for word in words], np.int64)


def _batch(entry: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Batch:
    cells: Values | Texts
    if "values" in entry:
        cells = Values(arrays[entry["values"]].view())
        _require(cells.array.dtype in _VALUE_TYPES and cells.array.ndim in (1, 2))
    else:
        text = arrays[entry["text"]].tobytes().decode(errors="surrogatepass")
        bounds = pairwise(accumulate(arrays[entry["lengths"]].tolist(), initial=0))
        words = [text[start:end] for start, end in bounds]
        codes = arrays[entry["codes"]]
        _require(codes.dtype == np.int64 and codes.ndim == 1)
        _require(bool(((codes >= 0) & (codes < len(words))).all()))
        cells = Texts(codes, words, Conventions(*entry["conventions"]), bool(entry["ordered"]))
        _require(cells.conventions.decimal in (None, ".", ","))
    lines = None if entry["lines"] is None else arrays[entry["lines"]]
    _require(lines is None or (lines.shape == cells.shape[:1] and lines.dtype == np.int64))
    return Batch(cells, Origin(str(entry["prefix"]), lines))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
