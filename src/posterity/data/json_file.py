"""JSON files: a list of records, one record a line, or names with their values, as Stan has."""

import json
import re
from collections.abc import Iterator
from typing import Any

from posterity.data.batches import combine
from posterity.data.dataset import Dataset
from posterity.data.files import decode
from posterity.data.objects import from_pairs, from_records
from posterity.data.wanted import Wanted
from posterity.errors import DataError

_CONTENT = re.compile(r"\S")


def read_json(raw: bytes, file: str, wanted: Wanted) -> Dataset:
    """The tables and single values in a JSON file."""
    text = decode(raw, file)
    try:
        documents = list(_documents(text, file, wanted))
        dataset = _dataset(documents[0] if len(documents) == 1 else documents, file, wanted)
    except json.JSONDecodeError as error:
        problem = error.msg.lower().removesuffix(" at").removesuffix(" starting")
        message = f"this is not valid JSON: {problem} at column {error.colno}"
        mend = "Mend the file there. If it was cut short, copy it again."
        raise DataError(f"{file}:{error.lineno}", message, mend) from None
    except (RecursionError, ValueError):
        raise DataError(file, "this JSON is nested too deeply, or has too long a number") from None
    if not dataset:
        raise DataError(file, "the file has no rows", "Give it at least one record.")
    return dataset


def _documents(text: str, file: str, wanted: Wanted) -> Iterator[Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = dict(pairs)
        if len(names) < len(pairs):
            keys = [key for key, _ in pairs]
            if repeated := wanted.among(key for key in names if keys.count(key) > 1):
                message = f"the name `{min(repeated)}` appears twice in one object"
                raise DataError(file, message, "Rename or remove one of them.")
        return names

    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    position = 0
    while start := _CONTENT.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def _dataset(document: Any, file: str, wanted: Wanted) -> Dataset:
    if _is_records(document):
        return from_records([dict(_flattened(record)) for record in document], file)
    if not isinstance(document, dict):
        raise DataError(
            file,
            "this JSON does not name its columns",
            'Write records, like [{"x": 1}, {"x": 2}], or lists by name, like {"x": [1, 2]}.',
        )
    match document:
        case {"columns": [*names], "data": [*rows]} if all(  # From pandas, "split".
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            return from_pairs(((n, [row[i] for row in rows]) for i, n in enumerate(names)), file)
    parts = list(document.values())
    if _is_records(parts) and parts and all(part.keys() == parts[0].keys() for part in parts):
        if all(key.isdigit() for key in document):  # From pandas, "index".
            return _dataset(parts, file, wanted)
        if all(key.isdigit() for key in parts[0]):  # And "columns".
            return from_pairs(((n, [c[k] for k in parts[0]]) for n, c in document.items()), file)

    # A service may wrap its table, as in {"count": 2, "results": [...]}.
    nested = {n for n, part in document.items() if isinstance(part, dict) or _is_records(part)}
    inner = [_dataset(part, file, wanted) for n, part in document.items() if n in nested and part]
    inner = [part for part in inner if wanted.among(part)] or inner
    taken = {name for part in inner for name in part}
    outer = [(n, part) for n, part in document.items() if n not in nested and n not in taken]
    return combine([from_pairs(outer, file), *inner], overriding=False)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
