"""Draw until the answer can be trusted, or refuse."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from ...errors import ModelError
from ...graph import Array, shape_of
from ...joint import Joint, is_discrete
from ...native.program import batch_runner
from ...rewrite import redraw
from ..posterior import Effort, Sampled
from . import climb, transition
from .chains import Chains, Run
from .density import Density
from .metric import Metric
from .modes import find_modes, heavy_values
from .verdict import DIVERGENT_SHARE, Verdict, require_noise
from .warmup import LONG_WINDOWS, WINDOWS, scatter, try_single_steps, warm_up

Progress = Callable[[str, float], None]

LEAST_DRAWS = 4000  # Over all chains.
MOST_DRAWS = 128_000  # Unless more are asked for.
MOST_GRADIENTS = 500_000, 30_000_000  # After the first round: for huge data, and for small.
_MOST_READS = 3e11  # Between those, gradients × the numbers that each reads.
MOST_NUMBERS = 1_000_000_000  # Unknowns × draws.
_MANY = 5000
ACCEPTANCE = (0.8, 0.93, 0.98, 0.995)  # The aim of the first try, and of each after divergences.


def sample(
    joint: Joint,
    *,
    seed: int,
    draws: int | None = None,
    chains: int = 4,
    tuning: Mapping[str, Array] | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
) -> Sampled:
    """At least `draws` a chain, and as many more as the diagnostics ask for."""
    if all(map(is_discrete, joint.unknowns)):
        message = "the `nuts` method needs a continuous unknown"
        raise ModelError(None, message, "Leave the method as `auto`.")
    draws = max(draws or 0, -(-LEAST_DRAWS // chains))
    unknowns = sum(math.prod(shape_of(each.node.axes, joint.sizes)) for each in joint.unknowns)
    if unknowns > _MANY:
        # Among so many, some R-hat would miss by chance, and judging twice costs more than this.
        draws = max(draws, math.ceil(1.3 * LEAST_DRAWS / chains))
    if unknowns * draws * chains > MOST_NUMBERS:
        raise ModelError(
            None,
            f"{draws * chains:,} draws of {unknowns:,} unknowns are over the limit of "
            f"{MOST_NUMBERS:,} numbers",
            "Ask for fewer draws or chains, or use fewer groups.",
        )
    most = max(draws, min(MOST_DRAWS, MOST_NUMBERS // unknowns) // chains)
    with sampling():
        return Sampler(joint, seed, chains, tuning, progress, threads).finish(draws, most)


@contextmanager
def sampling() -> Iterator[None]:
    """The matrices of warm-up are small, and their rounding must not depend on BLAS's threads."""
    with _blas().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        yield


_blas = cache(ThreadpoolController)


class Sampler:
    """Chains that have been warmed up on a joint's posterior."""

    def __init__(
        self,
        joint: Joint,
        seed: int,
        chains: int = 4,
        tuning: Mapping[str, Array] | None = None,
        progress: Progress | None = None,
        threads: int | None = None,
    ) -> None:
        transition.transitions(), climb.climb(), batch_runner()
        self._began, self._progress = time.process_time(), progress
        self._uncounted, self._seeds = 0.0, np.random.SeedSequence(seed)
        self._peaks: list[Array] = []  # As values, which outlast a change of coordinates.
        self._prepare(Density(joint), chains, threads, tuning or {})

    def _prepare(
        self, density: Density, chains: int, threads: int | None, tuning: Mapping[str, Array]
    ) -> None:
        self.density = density
        self._uncounted += density.compile_s
        own, *seeds = self._seeds.spawn(chains + 1)
        self._rng = np.random.default_rng(own)
        self.chains = Chains(self.density.program, seeds, threads)
        self._stage("warming up")
        self.modes = find_modes(self.density, self.chains, self._resume(tuning), self._rng)
        self._peaks += heavy_values(self.density, self.chains, self.modes)
        scatter(self.chains, self.modes, self._rng)
        if not self.modes[0].is_peak:
            warm_up(self.density, self.chains, ACCEPTANCE[0], WINDOWS[:2], self._rng)
        warm_up(self.density, self.chains, ACCEPTANCE[0], WINDOWS, self._rng)
        try_single_steps(self.chains)

    def _resume(self, tuning: Mapping[str, Array]) -> Array:
        """Take up an earlier fit's tuning, if it is for as many unknowns; return where to start."""
        own = self._tuning()
        rank = len(tuning.get("stretch", ()))
        shapes = {name: array.shape for name, array in own.items()}
        shapes |= {"basis": (rank, self.chains.unknowns), "stretch": (rank,)}
        if {name: array.shape for name, array in tuning.items()} != shapes:
            return own["position"]
        self.chains.metric = Metric(*(tuning[name] for name in Metric._fields))
        self.density.retune({node: tuning[node.detail] for node in self.density.tuning})
        return tuning["position"]

    def _tuning(self) -> dict[str, Array]:
        centring = {node.detail: array for node, array in self.density.tuning.items()}
        position = self.chains.members[0].position.copy()
        return {"position": position, **self.chains.metric._asdict(), **centring}

    def _stage(self, name: str) -> None:
        if progress := self._progress:
            self.chains.report = lambda done: progress(name, done)

    def finish(self, least: int, most: int) -> Sampled:
        targets = list(ACCEPTANCE)
        # What to try, once each, when this many times the least draws seem to be needed.
        mends = [(6, self._retune), (16, self._straighten)]
        run = self._draw(least)
        allowed = np.clip(_MOST_READS / (self.chains.reads + 1), *MOST_GRADIENTS)
        budget = self.chains.gradients + allowed
        while True:
            require_noise(self.density.joint, self.density.unpack(run.draws))
            diverging = run.statistics["diverging"]
            count = diverging.shape[1]
            is_divergent = diverging.mean() > DIVERGENT_SHARE
            can_go_on = self.chains.gradients < budget
            if is_divergent and len(targets) > 1 and can_go_on:
                del targets[0]
                self._retune(targets[0])
                run = self._draw(least)
                continue
            verdict = self._judge(run)
            if (self._peaks or len(self.modes) > 1) and verdict.rhat > 1.2:
                raise verdict.separate_modes()
            if is_divergent:
                raise verdict.divergent(diverging)
            if verdict.shortfall < 1:
                for peak in self._peaks:  # Chains that all sit in one mode agree with each other.
                    verdict.require_visit(self.density.unpack(peak))
                return self._result(run, verdict)
            if not can_go_on or count >= most:
                raise verdict.unconverged(count)
            if mends and verdict.shortfall * count > mends[0][0] * least:
                mends.pop(0)[1](targets[0])
                run = self._draw(least)
            else:
                growth = min(max(1.2 * verdict.shortfall, 1.3), 4)
                run = self._draw(min(math.ceil(count * growth / 100) * 100, most), run)

    def _retune(self, target: float) -> None:
        self._stage("tuning again")
        warm_up(self.density, self.chains, target, LONG_WINDOWS, self._rng)

    def _straighten(self, target: float) -> None:
        old = self.chains
        self._prepare(
            Density(self.density.joint, straighten=True), len(old.members), old.threads, {}
        )
        self.chains.gradients += old.gradients
        self._retune(target)

    def _draw(self, count: int, earlier: Run | None = None) -> Run:
        """`count` draws a chain, the earlier ones included."""
        self._stage("sampling further" if earlier else "sampling")
        draws = np.empty((len(self.chains.members), count, self.density.values.size))
        done = earlier.draws.shape[1] if earlier else 0
        run = self.chains.run(draws[:, done:], self.chains.outputs_at + self.density.values_at)
        if earlier is None:
            return run
        draws[:, :done] = earlier.draws
        joined = {k: np.hstack([x, run.statistics[k]]) for k, x in earlier.statistics.items()}
        return Run(draws, joined)

    def _judge(self, run: Run) -> Verdict:
        draws = self.density.unpack(run.draws)
        began = time.process_time()
        verdict = Verdict(self.density.joint, draws, self.chains.threads)
        self._uncounted += time.process_time() - began
        return verdict

    def _result(self, run: Run, verdict: Verdict) -> Sampled:
        diverging = run.statistics["diverging"].astype(bool)
        likelihood, draws = self.density.likelihood, self.density.unpack(run.draws)
        if likelihood.eliminations:
            draws = redraw(
                likelihood.eliminations, draws, likelihood.data, likelihood.sizes, self._rng
            )
        cpu_s = time.process_time() - self._began - self._uncounted
        return Sampled(
            self.density.joint,
            draws,
            verdict.diagnostics,
            run.statistics | {"diverging": diverging},
            self._tuning(),
            Effort(cpu_s, self.chains.gradients, int(diverging.sum())),
        )
