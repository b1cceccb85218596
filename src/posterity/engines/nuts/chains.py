"""Chains: their memory, their random numbers, and the threads that run them."""

import ctypes
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from threading import Event, Thread
from typing import Any, NamedTuple

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence

from ...graph import Array
from ...native import Program, Workspace, aligned, host
from ...threads import cores
from . import climb, transition
from .metric import Metric
from .pairs import Pair
from .points import HEADER

_NORMALS = 1 << 15  # Drawn at a time: few enough to stay in the cache.
BEYOND_CACHE = 4_000_000  # Numbers that a gradient reads, from which chains go in pairs.
_BRIEF = 0.004  # Seconds of work that are not worth a thread.

Job = Callable[[int, int], None]  # Of a chain's number, and the address of the kernel to use.


class Run(NamedTuple):
    """Draws as (chain, draw, number), and each statistic as (chain, draw)."""

    draws: Array
    statistics: dict[str, Array]


class Chain:
    """One chain's state. Its draws depend on its seed alone, not on threads or slices."""

    def __init__(self, team: "Chains", seed: SeedSequence) -> None:
        self._team = team
        self._workspace = Workspace(team.program)
        normals, self._uniforms = map(SFC64, seed.spawn(2))
        self._normals = Generator(normals)
        vectors = max(transition.VECTORS, climb.VECTORS) + 1
        self._memory = aligned(transition.POINTS * team.point_size + vectors * team.size)
        self._noise = aligned(max(_NORMALS // team.size, 1) * team.size).reshape(-1, team.size)
        self._current, self._used = ctypes.c_int64(), ctypes.c_int64()
        self.step, self.moved, self.done = ctypes.c_double(), True, 0
        interface = self._uniforms.ctypes
        self._arguments = {
            "frame": self._workspace.address,
            "memory": self._memory.ctypes.data,
            "normals": self._noise.ctypes.data,
            "current": ctypes.addressof(self._current),
            "used": ctypes.addressof(self._used),
            "step": ctypes.addressof(self.step),
            "uniform": ctypes.cast(interface.next_double, ctypes.c_void_p).value,
            "generator": interface.state_address,
        }

    @property
    def position(self) -> Array:
        start = self._current.value * self._team.point_size + self._team.position_at
        return self._memory[start : start + self._team.unknowns]

    def place(self, position: Array) -> None:
        self._current.value, self.moved = 0, True
        self.position[:] = position

    def climb(self, start: Array, budget: int, tolerance: float, kernel: int) -> tuple[Array, int]:
        """A local mode, and the gradients spent on it."""
        self.place(start)
        climb.climb()(
            **self._team.arguments,
            **self._arguments,
            kernel=kernel,
            budget=budget,
            tolerance=tolerance,
        )
        return self.position.copy(), self._used.value

    def run(self, draws: Array, statistics: Array, settings: dict[str, Any], kernel: int) -> None:
        team, self.done = self._team, 0
        most = max(1, min(len(self._noise), int(0.1 / team.seconds_a_draw)))
        while self.done < len(draws) and not team.stop.value:
            noise = self._noise[: min(most, len(draws) - self.done)]
            noise[:, : team.unknowns] = self._normals.standard_normal((len(noise), team.unknowns))
            transition.transitions()(
                **team.arguments,
                **self._arguments,
                **settings,
                kernel=kernel,
                count=len(noise),
                moved=self.moved,
                draws=draws[self.done :].ctypes.data,
                statistics=statistics[self.done :].ctypes.data,
            )
            self.done, self.moved = self.done + len(noise), False


class Chains:
    """Several chains on one density, with one metric and one step size."""

    def __init__(
        self, program: Program, seeds: Sequence[SeedSequence], threads: int | None
    ) -> None:
        self.program, self.unknowns = program, program.free.size
        self.size = self.unknowns + -self.unknowns % host().width
        self.position_at, self.outputs_at = HEADER + 2 * self.size, HEADER + 3 * self.size
        self.point_size = self.outputs_at + (program.outputs.size // 32 + 2) * 32
        self.threads = min(threads or cores(), len(seeds))
        self.stop = ctypes.c_int64()
        self.gradients, self.step, self.depth = 0, 0.5, transition.DEEPEST
        self.reads = sum(array.size for array in program.arrays.values())  # In each gradient.
        self.seconds_a_gradient, self._steps_a_draw = 1.0, 7.0
        self.report: Callable[[float], None] = lambda done: None
        self.members = [Chain(self, seed) for seed in seeds]
        self.metric = Metric.diagonal(np.ones(self.unknowns))

    @property
    def seconds_a_draw(self) -> float:
        return self.seconds_a_gradient * self._steps_a_draw

    @property
    def metric(self) -> Metric:
        return self._metric

    @metric.setter
    def metric(self, metric: Metric) -> None:
        rank = len(metric.stretch)
        self._metric, self._rows = metric, aligned((rank + 1) * self.size + rank)
        rows = self._rows[: (rank + 1) * self.size].reshape(rank + 1, self.size)
        rows[0, : self.unknowns], rows[1:, : self.unknowns] = metric.scale, metric.basis
        self._rows[rows.size :] = metric.stretch - 1
        start = self._rows.ctypes.data
        self.arguments = {
            "scale": start,
            "basis": start + 8 * self.size,
            "stretch": start + 8 * rows.size,
            "stop": ctypes.addressof(self.stop),
            "size": self.size,
            "rank": rank,
            "point_size": self.point_size,
        }
        for chain in self.members:
            chain.moved = True

    def evaluate(self, positions: Array) -> tuple[Array, Array]:
        """The log density and the kernel's outputs at each row."""
        began = time.perf_counter()
        most = max(1, int(0.2 / self.seconds_a_gradient))  # Short calls let Ctrl-C through.
        parts = [self.program(positions[i : i + most]) for i in range(0, len(positions), most)]
        each = (time.perf_counter() - began) / len(positions)
        self.seconds_a_gradient = min(self.seconds_a_gradient, each)
        self.gradients += len(positions)
        results, outputs = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        return results, outputs

    def climb(self, starts: Array, budget: int, tolerance: float) -> Array:
        """The local mode that is reached from each row."""
        ends, used, count = np.empty_like(starts), [0] * len(starts), len(self.members)

        def job(number: int, kernel: int) -> None:
            for i in range(number, len(starts), count):
                ends[i], used[i] = self.members[number].climb(starts[i], budget, tolerance, kernel)

        self._share(job, 30 * len(starts) * self.seconds_a_gradient)
        self.gradients += sum(used)
        return ends

    def run(
        self,
        draws: Array,
        kept_from: int,
        *,
        gain: float = 0,
        target: float = 0,
        depth: int | None = None,
    ) -> Run:
        """Fill `draws` with the stretch of each draw's point that starts at `kept_from`."""
        chains, count, kept = draws.shape
        table = np.empty((chains, count, len(transition.STATISTICS)))
        settings = {"gain": gain, "target": target, "depth": depth or self.depth}
        settings |= {"kept": kept, "kept_from": kept_from}
        for chain in self.members:
            chain.step.value, chain.done = self.step, 0
            self.gradients += chain.moved
        self._share(
            lambda i, kernel: self.members[i].run(draws[i], table[i], settings, kernel),
            chains * count * self.seconds_a_draw,
            lambda: self.report(sum(chain.done for chain in self.members) / (chains * count)),
        )
        statistics = dict(zip(transition.STATISTICS, table.transpose(2, 0, 1), strict=True))
        steps = int(statistics["n_steps"].sum())
        self.gradients, self._steps_a_draw = self.gradients + steps, steps / (chains * count)
        return Run(draws, statistics)

    def _jobs(self, job: Job) -> Iterator[Callable[[], None]]:
        """The job of each chain, or of each pair of them."""
        own = [partial(job, number) for number in range(len(self.members))]
        jobs = []
        while self.reads >= BEYOND_CACHE and len(own) > 1:
            jobs.append(partial(Pair(self.program).run, own.pop(), own.pop()))
        return iter([*jobs, *(partial(each, self.program.kernel.address) for each in own)])

    def _share(self, job: Job, seconds: float, tick: Callable[[], None] = lambda: None) -> None:
        """Do each chain's job. In a long one, this thread stays free for progress and Ctrl-C."""
        waiting = self._jobs(job)
        if seconds < _BRIEF:
            for each in waiting:
                each()
            return
        failures: list[BaseException] = []

        def work(finished: Event) -> None:
            try:
                for each in waiting:
                    each()
            except BaseException as failure:
                failures.append(failure)
            finally:
                finished.set()

        started: list[Event] = []
        try:
            for finished in [Event() for _ in range(self.threads)]:
                Thread(target=work, args=(finished,), daemon=True).start()
                started.append(finished)
            for finished in started:
                while not finished.wait(0.1):
                    tick()
        except BaseException:
            self.stop.value = 1
            for finished in started:
                finished.wait()
            raise
        if failures:
            raise failures[0]
