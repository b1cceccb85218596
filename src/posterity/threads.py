"""Array work shared among threads. NumPy and compiled code run without the interpreter's lock."""

import os
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # Each holds a block of numbers, and beyond this the lock is the limit.


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(job: Callable[[T], R], items: Sequence[T], threads: int | None = None) -> list[R]:
    """The result for each item, in order. A failure or Ctrl-C drops the items not yet begun."""
    threads = min(threads or cores(), _MOST_THREADS)
    if len(items) <= 2 or threads == 1:
        return [job(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # It holds NumPy's settings for floating-point errors.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(job, item), items))
