"""The way in: anything that holds data, as a `Dataset`."""

import os
from collections.abc import Mapping

from posterity.data.dataset import Dataset
from posterity.data.files import file_name, read_bytes
from posterity.data.objects import from_mapping
from posterity.data.wanted import Wanted


def read(
    source: object, wanted: Wanted | None = None, *, sheet: str | int | None = None
) -> Dataset:
    """Read a dict, a data frame, a path, `-` for standard input, or a list of these."""
    wanted = wanted or Wanted()
    if source is None:
        return Dataset()
    if isinstance(source, Dataset):
        return source
    if isinstance(source, Mapping):
        return from_mapping(source)
    if isinstance(source, str | os.PathLike):
        from posterity.data.delimited import read_delimited

        return read_delimited(read_bytes(source), file_name(source), wanted)
    raise NotImplementedError
