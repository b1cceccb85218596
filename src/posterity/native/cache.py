"""Machine code kept on disk between runs. A fit never depends on the cache being usable."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

MOST_FILES = 1000
_SEAL = hashlib.sha256().digest_size


def _path(key: str) -> Path | None:
    folder = Path(os.environ.get("POSTERITY_CACHE") or user_cache_path("posterity"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # What is read from here is run, so nobody else may be able to write to it.
    status = folder.stat()
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()}.code"


def _seal(path: Path, code: bytes) -> bytes:
    """Shows up a file that is damaged, half written or under another's name."""
    return hashlib.sha256(path.name.encode() + code).digest()


def read(key: str) -> bytes | None:
    with suppress(OSError):
        if path := _path(key):
            stored = path.read_bytes()
            if stored[:_SEAL] == _seal(path, stored[_SEAL:]):
                return stored[_SEAL:]
    return None


def write(key: str, code: bytes) -> None:
    with suppress(OSError):
        if path := _path(key):
            path.write_bytes(_seal(path, code) + code)
            files = list(path.parent.glob("[0-9a-f]" * 2 * _SEAL + ".code"))
            if len(files) > MOST_FILES:
                for old in sorted(files, key=os.path.getmtime)[: MOST_FILES // 2]:
                    old.unlink()
