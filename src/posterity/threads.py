"""Array work shared among threads. NumPy and compiled code run without the interpreter's lock."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # Each holds a block of numbers, and beyond this the lock is the limit.


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(job: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The result for each item, in order. A failure or Ctrl-C drops the items not yet begun."""
    if len(items) <= 2:
        return [job(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        return list(pool.map(job, items))
