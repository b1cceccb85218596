"""Files as bytes, and bytes as text."""

import os
import sys
from pathlib import Path

from posterity.errors import DataError

MAX_FILE_BYTES = 4 << 30
STANDARD_INPUT = "-"
_SIGNATURE = 32  # Binary formats have a zero among their first few bytes.


def file_name(path: str | os.PathLike[str]) -> str:
    """What messages call this file."""
    return "<stdin>" if path == STANDARD_INPUT else os.fspath(path)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The contents of a file, or of standard input for `-`."""
    name = file_name(path)
    try:
        if path == STANDARD_INPUT:
            return sys.stdin.buffer.read() if sys.stdin else b""
        file = Path(path).expanduser()
        if file.stat().st_size > MAX_FILE_BYTES:
            raise DataError(
                name,
                f"the file is larger than the limit of {MAX_FILE_BYTES >> 30} GB",
                "Keep only the columns that the model uses, or pass a data frame.",
            )
        return file.read_bytes()
    except FileNotFoundError:
        raise DataError(name, "there is no such file", "Check the name and the folder.") from None
    except OSError as error:
        raise DataError(name[:200], f"cannot be read: {str(error.strerror).lower()}") from None
    except (ValueError, RuntimeError):
        raise DataError(name[:200], "this is not a file's name") from None


def decode(raw: bytes, name: str) -> str:
    """Bytes as text, with plain line ends and no byte-order mark."""
    import ftfy

    try:
        text = ftfy.guess_bytes(raw)[0]
    except UnicodeError:
        text = "\0"
    if "\0" in text[:_SIGNATURE]:
        raise DataError(name, "this is not a text file", "Save it as text, in UTF-8.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff")


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file, in whichever of the usual encodings it was saved."""
    return decode(read_bytes(path), file_name(path))
