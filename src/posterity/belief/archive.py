"""The container of a saved fit: one zip file of `fit.json` and `.npy` arrays, with no pickle."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ..errors import DataError
from ..graph import Array
from ..show.files import PathLike, replacing

FORMAT = 1
KIND = "posterity fit"
HEADER = "fit.json"
MAX_UNPACKED_BYTES = 8 << 30
MAX_HEADER_BYTES = 256 << 20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError),
    *(SyntaxError, TokenError, TypeError),  # From NumPy's reading of an array's header.
)


def pack(path: PathLike, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Write a header and arrays atomically."""
    text = json.dumps({"kind": KIND, "format": FORMAT, **header}, indent=1).encode()
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        _require_small(path, len(text), sum(np.asarray(x).nbytes for x in arrays.values()))
        archive.writestr(_entry(HEADER, compressed=True), text)
        for key, value in arrays.items():
            array = np.asarray(value)
            entry = _entry(f"{key}.npy", compressed=array.dtype.kind != "f")  # Draws do not shrink.
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def unpack(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """What `pack` wrote. Anything else is refused before it can take much memory."""
    name = os.fspath(path)
    try:
        file = Path(path).expanduser().open("rb")
    except FileNotFoundError:
        raise DataError(name, "there is no such file", "Check the name and the folder.") from None
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise DataError(name[:200], f"cannot be read: {reason}".lower()) from None
    try:
        with file:
            if file.read(2) != b"PK":
                raise _not_a_fit(name)
            with zipfile.ZipFile(file) as archive:
                header = _header(archive, name)
                entries = [each for each in archive.infolist() if each.filename.endswith(".npy")]
                return header, {e.filename[:-4]: _array(archive, e) for e in entries}
    except _DAMAGE:
        raise damaged(name) from None


def is_another_kind(path: PathLike) -> bool:
    """Whether a file is there which neither is a saved fit nor is named like one."""
    file = Path(path).expanduser()
    if file.suffix == ".fit" or not file.is_file() or not file.stat().st_size:
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return HEADER not in archive.namelist()
    except _DAMAGE:
        return True


def damaged(name: str) -> DataError:
    """The refusal of a file that was once a saved fit."""
    return DataError(name, "this saved fit is damaged", "Use another copy, or fit the model again.")


def _not_a_fit(name: str) -> DataError:
    return DataError(
        name, "this is not a saved fit", "Make one with `posterity fit MODEL DATA --save FILE`."
    )


def _entry(name: str, compressed: bool) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    entry.external_attr = 0o644 << 16
    return entry


def _require_small(path: PathLike, header_bytes: int, all_bytes: int) -> None:
    for size, limit in (header_bytes, MAX_HEADER_BYTES), (all_bytes, MAX_UNPACKED_BYTES):
        if size > limit:
            message = f"the fit takes {size >> 20:,} MB, more than the limit of {limit >> 20:,} MB"
            raise DataError(os.fspath(path), message, "Fit with fewer draws or fewer rows.")


def _header(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    if HEADER not in archive.namelist():
        raise _not_a_fit(name)
    entries = archive.infolist()
    _require_small(name, archive.getinfo(HEADER).file_size, sum(e.file_size for e in entries))
    if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
        raise damaged(name)
    with archive.open(HEADER) as member:
        header = json.loads(member.read(MAX_HEADER_BYTES))
    if not isinstance(header, dict) or header.get("kind") != KIND:
        raise _not_a_fit(name)
    if type(version := header.get("format")) is not int or version < 1:
        raise damaged(name)
    if version > FORMAT:
        raise DataError(
            name,
            f"this fit was saved in format {version}, by a newer version of posterity",
            f"This version reads up to format {FORMAT}. Run `pip install --upgrade posterity`.",
        )
    return header


def _array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Array:
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        # NumPy allocates whatever shape is declared, so that must be what the entry holds.
        if math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
            raise ValueError("an array's shape does not match its size")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
