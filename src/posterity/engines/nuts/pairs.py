"""Two chains in step, so that one pass over data beyond the cache serves both."""

import ctypes
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

from ...native import SLACK, Program, Workspace, aligned

_KERNEL = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 3)
Call = tuple[int, int, int]  # A kernel's arguments: a position, room for outputs, and a frame.
Job = Callable[[int], None]  # Runs a chain on the kernel at an address.


class Pair:
    """Stands in for the kernel of each of two chains, and evaluates their points together.

    The nth gradient of one always goes with the nth of the other, so timing cannot change a draw.
    """

    def __init__(self, single: Program) -> None:
        double = single.doubled
        self._single, self._double = (_KERNEL(x.kernel.address) for x in (single, double))
        self._workspace = Workspace(double)
        self._positions = aligned(double.free.size + SLACK)[: double.free.size].reshape(2, -1)
        self._outputs = aligned(double.outputs.size).reshape(2, -1)
        self._calls: SimpleQueue[Call | None] = SimpleQueue()  # None once the follower has ended.
        self._answers: SimpleQueue[float] = SimpleQueue()
        self._is_alone = False

    def run(self, leader: Job, follower: Job) -> None:
        """The follower has a thread only to wait on: all the arithmetic is done on this one."""
        leading, following = _KERNEL(self._lead), _KERNEL(self._follow)
        failures: list[BaseException] = []

        def follow() -> None:
            try:
                follower(_address(following))
            except BaseException as failure:
                failures.append(failure)
            finally:
                self._calls.put(None)

        Thread(target=follow, daemon=True).start()
        try:
            leader(_address(leading))
        finally:
            while call := self._next_call():
                self._answers.put(self._single(*call))
        if failures:
            raise failures[0]

    def _next_call(self) -> Call | None:
        call = None if self._is_alone else self._calls.get()
        self._is_alone = call is None
        return call

    def _follow(self, position: int, outputs: int, frame: int) -> float:
        self._calls.put((position, outputs, frame))
        return self._answers.get()

    def _lead(self, position: int, outputs: int, frame: int) -> float:
        if not (other := self._next_call()):
            return float(self._single(position, outputs, frame))
        for own, address in zip(self._positions, (position, other[0]), strict=True):
            ctypes.memmove(own.ctypes.data, address, own.nbytes)
        self._double(
            self._positions.ctypes.data, self._outputs.ctypes.data, self._workspace.address
        )
        for own, address in zip(self._outputs[:, 1:], (outputs, other[1]), strict=True):
            ctypes.memmove(address, own.ctypes.data, own.nbytes)
        self._answers.put(self._outputs[1, 0])
        return float(self._outputs[0, 0])


def _address(function: "ctypes._CFunctionType") -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0
