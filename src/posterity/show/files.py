"""Writing files so that a kill or a full disk leaves the old one whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..errors import DataError, ModelError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A binary file to write, which takes the place of `path` only once it is complete."""
    with _refusing_failure(path):
        if _is_stream(path):
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = _target(path)
        draft = _draft(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def require_writable(path: PathLike) -> None:
    """Refuse now a path that `replacing` would refuse after a long computation."""
    with _refusing_failure(path):
        if not _is_stream(path):
            draft = _draft(_target(path))
            draft.touch(exist_ok=False)
            draft.unlink()


def _is_stream(path: PathLike) -> bool:
    """Pipes and devices, such as /dev/stdout, are written to and never replaced."""
    return Path(path).is_fifo() or Path(path).is_char_device()


def _target(path: PathLike) -> Path:
    target = Path(os.path.realpath(Path(path).expanduser()))  # A link keeps pointing at the file.
    if target.is_dir() or os.fspath(path).endswith((os.sep, "/")):
        raise OSError(errno.EISDIR, "it is a folder")
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "its folder does not exist")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    return target


def _draft(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")


@contextmanager
def _refusing_failure(path: PathLike) -> Iterator[None]:
    if not isinstance(path, str | os.PathLike) or not (name := os.fspath(path)) or "\0" in name:
        raise ModelError(None, f"a file's name is needed, not {path!r:.60}")
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise DataError(name[:200], f"cannot be written: {reason}") from None
