"""Many independent fits: in this process, in local workers, or on any executor.

A job is a picklable function of one item and a number of threads. Its result depends on the item
alone, so it is the same however and wherever the items are shared out.
"""

import hashlib
import multiprocessing
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from ..errors import ModelError, PosterityError, UnreliableFit
from .arguments import refusal
from .progress import progress_bar

T = TypeVar("T")
Job = Callable[[Any, int | None], T]
Numbered = tuple[int, Any]  # An item's number, and its result.

WORTH_WORKERS_S = 3.0  # Workers take about a second to start and to load their code.
_BATCH_S = 0.5
_LARGEST_BATCH = 25
_IN_FLIGHT = 256  # Batches handed at once to an executor whose size is not known.
_MOST_NAMED = 5
_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")

_blas = cache(ThreadpoolController)


def run_all(
    job: Job[T], items: Sequence[Any], executor: object, phase: str, progress: bool = True
) -> list[T | PosterityError]:
    """Each item's result, or the error that it met. No failure loses another item's result."""
    given = checked_executor(executor)
    results: dict[int, T | PosterityError] = {}
    # Rounding must not depend on how many threads BLAS has where a job happens to run.
    with progress_bar(progress) as report, _blas().limit(limits=1, user_api="blas"):
        for number, result in _results(job, items, given):
            results[number] = result
            if report:
                report(phase, len(results) / len(items))
    return [results[number] for number in range(len(items))]


def checked_executor(executor: object) -> Executor | None:
    """The executor that a user gave, if any."""
    if executor is None or isinstance(executor, Executor):
        return executor
    mend = "For a Dask cluster, pass `client.get_executor()`."
    raise refusal("executor", "a concurrent.futures.Executor", executor, mend)


def own_seed(seed: int, name: object) -> int:
    """A seed for one item, which does not depend on what other items there are."""
    return int.from_bytes(hashlib.sha256(repr((seed, name)).encode()).digest()[:7])


def sorted_out(
    names: Sequence[Any], results: Sequence[T | PosterityError]
) -> tuple[dict[Any, T], dict[Any, str]]:
    """The answers and the failures, by name. If there is no answer at all, the first error."""
    pairs = list(zip(names, results, strict=True))
    answers = {name: each for name, each in pairs if not isinstance(each, PosterityError)}
    errors = {name: each for name, each in pairs if isinstance(each, PosterityError)}
    if not answers:
        raise next(iter(errors.values()))
    return answers, {name: _one_line(error) for name, error in errors.items()}


def failure_notes(failures: dict[Any, str], prefix: str = "") -> list[str]:
    """A line for each of the first few failures."""
    lines = [f"No answer for {prefix}{name}: {why}" for name, why in failures.items()]
    more = len(lines) - _MOST_NAMED
    return lines[:_MOST_NAMED] + [f"… and {more:,} more, in `failures`."] * (more > 0)


def _one_line(error: PosterityError) -> str:
    return f"{error.place}: {error.message}" if error.place else error.message


def _results(job: Job[Any], items: Sequence[Any], given: Executor | None) -> Iterator[Numbered]:
    """Every item's result, in any order."""
    queue = _Queue(job, items, range(len(items)))
    size = min(-(-len(items) // _IN_FLIGHT), _LARGEST_BATCH)
    if given is None:
        size = yield from queue.run_while_brief()
    else:
        yield from queue.share(given, size, _IN_FLIGHT)
        retry = queue.lost_ones()
        yield from retry.share(given, 1, _IN_FLIGHT)
        if queue.is_broken or retry.is_broken:  # Local workers finish what it no longer can.
            queue.left += [*retry.left, *retry.lost]
        else:
            yield from retry.given_up()
    while queue.left:
        workers = min(_workers(), len(queue.left))
        with _pool(workers) as pool:
            yield from queue.share(pool, size, 2 * workers)
        suspects = queue.lost_ones()
        while suspects.left:  # One at a time, so that an item that kills its worker is found.
            with _pool(1) as pool:
                yield from suspects.share(pool, 1, 1)
        yield from suspects.given_up()


class _Queue:
    """The numbers of the items that are `left`, and of those `lost` with a worker."""

    def __init__(self, job: Job[Any], items: Sequence[Any], numbers: Iterable[int]) -> None:
        self.job, self.items, self.left = job, items, deque(numbers)
        self.lost: list[int] = []
        self.is_broken = False

    def run_while_brief(self) -> Generator[Numbered, None, int]:
        """Work here, unless the rest would repay starting workers. Returns a size for batches."""
        began = None
        while self.left:
            number = self.left.popleft()
            yield number, _attempt(self.job, self.items[number], None)
            began = began or time.perf_counter()  # The first has paid for imports and compiling.
            each = (time.perf_counter() - began) / max(number, 1)
            if len(self.left) > 1 and each * len(self.left) > WORTH_WORKERS_S and _workers() > 1:
                return min(int(_BATCH_S / each) + 1, _LARGEST_BATCH)
        return 1

    def share(self, executor: Executor, size: int, most: int) -> Iterator[Numbered]:
        """Keep up to `most` batches running, until none are left or the executor breaks."""
        running: dict[Future[list[Any]], list[int]] = {}
        self.is_broken = False
        try:
            while True:
                while self.left and len(running) < most and not self.is_broken:
                    running |= self._submit(executor, size)
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    batch = running.pop(future)
                    if future.cancelled() or future.exception():
                        self.lost += batch
                    else:
                        yield from zip(batch, future.result(), strict=True)
        finally:
            for future in running:
                future.cancel()

    def lost_ones(self) -> "_Queue":
        """A queue of the lost items, which this one then forgets."""
        lost, self.lost = self.lost, []
        return _Queue(self.job, self.items, lost)

    def given_up(self) -> Iterator[Numbered]:
        """An error for each lost item."""
        message = "its worker failed or was killed, twice"
        mend = "It may have run out of memory. Workers need the same version of posterity."
        return ((number, UnreliableFit(None, message, mend)) for number in self.lost)

    def _submit(self, executor: Executor, size: int) -> dict[Future[list[Any]], list[int]]:
        batch = list(islice(self.left, size))
        try:
            # One opaque function, so that Dask does not search the items for keys of its own.
            future = executor.submit(partial(_batch, self.job, [self.items[i] for i in batch]))
        except BrokenExecutor:
            self.is_broken = True
            return {}
        except RuntimeError as error:
            raise ModelError(None, f"the executor takes no work: {error}") from error
        return {future: [self.left.popleft() for _ in batch]}


def _batch(job: Job[T], items: Sequence[Any]) -> list[T | PosterityError]:
    with _blas().limit(limits=1, user_api="blas"):
        return [_attempt(job, item, 1) for item in items]


def _attempt(job: Job[T], item: Any, threads: int | None) -> T | PosterityError:
    """Errors are made afresh, without the draws and the frames that they would keep alive."""
    try:
        return job(item, threads)
    except PosterityError as error:
        return type(error)(error.place, error.message, error.mend)
    except Exception as error:
        if os.environ.get("POSTERITY_DEBUG"):
            raise
        message = f"the fit met a fault: {type(error).__name__}: {error}"
        return UnreliableFit(None, message, "Set POSTERITY_DEBUG=1 to see where it happened.")


@cache
def _workers() -> int:
    import loky

    # A daemon, such as a worker of another pool, may not start processes.
    return 1 if multiprocessing.current_process().daemon else int(loky.cpu_count())


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    """Unlike the standard library's, loky's workers do not run the user's script again."""
    import loky

    env = dict.fromkeys(_THREAD_SETTINGS, "1")
    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with_parent, env=env)
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would otherwise wait for ever."""

    def watch(parent: int) -> None:
        if os.name == "nt" and (process := multiprocessing.parent_process()):
            process.join()  # There, `getppid` goes on giving the id of a parent that has ended.
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, args=(os.getppid(),), daemon=True).start()
