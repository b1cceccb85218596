"""The way in: anything that holds data, as a `Dataset`."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from posterity.data.batches import combine
from posterity.data.dataset import Dataset
from posterity.data.files import file_name, read_bytes
from posterity.data.objects import from_mapping, from_records, is_single
from posterity.data.wanted import Wanted
from posterity.errors import DataError

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COLUMNAR = (b"PAR1\x15", b"ARROW1\0")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')


def read(
    source: object, wanted: Wanted | None = None, *, sheet: str | int | None = None
) -> Dataset:
    """Read a dict, a data frame, a path, `-` for standard input, or a list of these.

    A file's header, separator and sheet are those that yield the `wanted` names. `sheet` is a
    workbook's sheet, by name or by number from 1. In a list, each source has its own tables, and
    a single value replaces anything of its name before it.
    """
    wanted = wanted or Wanted()
    if source is None:
        return Dataset()
    if isinstance(source, Dataset):
        return source
    if isinstance(source, Mapping):
        return from_mapping(source)
    if isinstance(source, str | os.PathLike):
        return _read_file(read_bytes(source), file_name(source), wanted, sheet)
    if isinstance(source, list | tuple):
        if _is_records(source):
            return from_records(source)
        return combine([read(part, wanted, sheet=sheet) for part in source], overriding=True)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return from_mapping({name: source[name] for name in source.dtype.names})
    if callable(reader := getattr(source, "read", None)):  # A data frame may have such a column.
        content = reader()
        raw = content.encode(errors="replace") if isinstance(content, str) else content
        return _read_file(raw, str(getattr(source, "name", "<data>")), wanted, sheet)

    from posterity.data.frames import from_frame

    if (dataset := from_frame(source)) is None:
        raise DataError(
            None,
            f"data cannot be read from a value of type `{type(source).__name__}`",
            'Pass a dict that names each column, like {"y": [1, 2]}, a data frame or a path.',
        )
    return dataset


def _is_records(parts: Sequence[Any]) -> bool:
    """Whether a list is rows rather than sources: dicts of single values with a name in common."""
    return (
        len(parts) > 1
        and all(isinstance(part, Mapping) and not isinstance(part, Dataset) for part in parts)
        and all(is_single(value) for part in parts for value in part.values())
        and bool(set(parts[0]).intersection(*parts[1:]))
    )


def _read_file(raw: bytes, file: str, wanted: Wanted, sheet: str | int | None) -> Dataset:
    """Formats are told by their first bytes, since names mislead and standard input has none."""
    if raw.startswith(_WORKBOOK):
        from posterity.data.workbook import read_workbook

        return read_workbook(raw, file, wanted, sheet)
    if raw.startswith(_COLUMNAR):
        from posterity.data.frames import read_columnar

        return read_columnar(raw, file)
    if file.lower().endswith((".json", ".jsonl", ".ndjson")) or _JSON.match(raw):
        from posterity.data.json_file import read_json

        return read_json(raw, file, wanted)

    from posterity.data.delimited import read_delimited

    return read_delimited(raw, file, wanted)
