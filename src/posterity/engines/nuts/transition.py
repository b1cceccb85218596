"""Multinomial NUTS in native code (Hoffman and Gelman, 2014; Betancourt, 2017)."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ...graph import Op
from ...native.builder import BOOL, FLOAT, INT, POINTER, Cell, Value
from ...native.operations import operate
from ...native.vectors import Routine, Vector
from .integrator import DIVERGENCE, Integrator
from .points import COMMON

STATISTICS = ("lp", "energy", "acceptance_rate", "n_steps", "diverging", "step_size")
LONGEST_STEP = 1.15  # Three of these pass half a turn, which ends a trajectory.
QUARTER_TURN = 1.48  # On a normal, one step of this length forgets where it began.
DEEPEST = 10
SPLITS = 16  # A transition that takes this many times its most steps counts as divergent.
POINTS = 7  # Both ends, the leading point, two proposals, a spare, and one for the integrator.
VECTORS = 3 * DEEPEST + 3


class Span(NamedTuple):
    """Consecutive points of a trajectory: their total momentum, and that at each end."""

    total: Vector
    first: Vector
    last: Vector


@cache
def transitions() -> Callable[..., None]:
    """Makes `count` draws from point number `current`, which is updated, as is `step`.

    With a `gain`, the log step follows the acceptance rate towards `target`. Each draw copies
    `kept` numbers, from `kept_from` in its point, to `draws`.
    """
    pointers = ["current", "step", "normals", "uniform", "generator", "draws", "statistics"]
    routine = Routine(
        "posterity_nuts",
        **COMMON,
        **dict.fromkeys(pointers, POINTER),
        **dict.fromkeys(["count", "moved", "depth", "kept", "kept_from"], INT),
        **dict.fromkeys(["gain", "target"], FLOAT),
    )
    _Sampler(routine, POINTS).write()
    return routine.load()


def _exp(x: Value) -> Value:
    return operate(Op.EXP, x)


def _at_most(x: Value, limit: float) -> Value:
    return (x < limit).choose(x, limit)


class _Sampler(Integrator):
    def write(self) -> None:
        code, args = self.code, self.args
        self.chosen = Cell(args["current"].load(INT))
        with code.when(args["moved"] > 0):
            self.evaluate(self.point(self.chosen.value))
        with code.loop(args["count"]) as draws:
            draws.leave(when=self.stopped())
            step = args["step"].load()
            self._transition(self.space.at(args["normals"] + args["size"] * draws.counter), step)
            acceptance = self.accepted.value / self.leaves.value
            with code.when(args["gain"] > 0):
                change = _exp(args["gain"] * (acceptance - args["target"]))
                args["step"].store(_at_most(step * change, LONGEST_STEP))
            self._record(draws.counter, acceptance, step)
        args["current"].store(self.chosen.value)

    def _transition(self, noise: Vector, step: Value) -> None:
        code = self.code
        start = self.point(self.chosen.value)
        start.momentum.set(noise)
        self.first_energy = self.energy(start)
        self.accepted, self.leaves, self.diverged = (Cell(code.constant(0)) for _ in range(3))
        self.gradients.value = 0
        self.ends = Cell(self.chosen.value), Cell(self.chosen.value)
        weight, total = Cell(code.constant(1)), self.vector(0)
        total.set(noise)

        with code.loop(self.args["depth"]) as doubling:
            forwards = self._uniform() < 0.5
            back, front = (end.value for end in self.ends)
            near, far = forwards.choose(front, back), forwards.choose(back, front)
            signed = forwards.choose(step, -step)
            tip, proposal, new_weight, new, ended = self._subtree(near, doubling.counter, signed)
            doubling.leave(when=ended)
            # Favouring the new half moves further, and keeps the same stationary distribution.
            take = self._uniform() * weight.value < new_weight
            self.chosen.value = take.choose(proposal, self.chosen.value)
            weight.value += new_weight
            old = Span(total, self.point(far).momentum, self.point(near).momentum)
            doubling.leave(when=self._turns(old, new))
            total.set(total + new.total)
            self.ends[0].value = forwards.choose(back, tip)
            self.ends[1].value = forwards.choose(tip, front)

    def _subtree(
        self, near: Value, depth: Value, step: Value
    ) -> tuple[Value, Value, Value, Span, Value]:
        """Take 2^depth steps: the last point, a proposal, their weight, their span, and failure."""
        code = self.code
        tip, proposal, weight = Cell(near), Cell(near), Cell(code.constant(0))
        ended, total = Cell(code.constant(0, BOOL)), self.vector(1)
        first = Cell(total.address)
        with code.loop(code.constant(1, INT) << depth) as steps:
            spare = self._spare(tip, proposal, self.chosen, *self.ends)
            point = self.point(spare)
            stride = self.stride(self.point(tip.value), point, step, self.point(POINTS - 1))
            tip.value = spare
            error = self.energy(point) - self.first_energy
            self.leaves.value += 1
            most = (code.constant(SPLITS, INT) << self.args["depth"]).convert("sitofp", FLOAT)
            lost = ~(error < DIVERGENCE) | (self.gradients.value > most)
            # Meeting a place where the density is zero ends a trajectory, but is no fault.
            self.diverged.value = (lost & ~stride.is_blocked).choose(1, 0)
            ended.value = lost | ~stride.is_reversible | self.stopped()
            steps.leave(when=ended.value)
            own_weight = _exp(_at_most(-error, 700))
            # A step that had to be split was too long, however well it then did.
            self.accepted.value += stride.is_split.choose(0, _at_most(own_weight, 1))
            weight.value += own_weight
            take = self._uniform() * weight.value <= own_weight
            proposal.value = take.choose(spare, proposal.value)

            # Finished spans merge as the digits of a binary counter carry.
            total.set(point.momentum)
            first.value = point.momentum.address
            with code.loop(depth) as levels:
                waiting = Span(*(self.vector(levels.counter * 3 + 2 + i) for i in range(3)))
                span = Span(total, self.space.at(first.value), point.momentum)
                carries = ((steps.counter >> levels.counter) & 1).equals(1)
                with code.when(~carries):
                    for place, vector in zip(waiting, span, strict=True):
                        place.set(vector)
                levels.leave(when=~carries)
                ended.value = self._turns(waiting, span)
                levels.leave(when=ended.value)
                total.set(total + waiting.total)
                first.value = waiting.first.address
            steps.leave(when=ended.value)
        span = Span(total, self.space.at(first.value), self.point(tip.value).momentum)
        return tip.value, proposal.value, weight.value, span, ended.value

    def _turns(self, a: Span, b: Span) -> Value:
        """Whether `a` then `b` makes a U-turn, as a whole or across their seam."""
        spans = (
            Span(a.total + b.total, a.first, b.last),
            Span(a.total + b.first, a.first, b.first),
            Span(a.last + b.total, a.last, b.last),
        )
        first, *rest = self.space.dots(*((s.total, end) for s in spans for end in s[1:]))
        onwards = first > 0
        for progress in rest:
            onwards &= progress > 0
        return ~onwards

    def _spare(self, *taken: Cell) -> Value:
        """The number of a point that is not in use. Points are never copied."""
        used = self.code.constant(0, INT)
        for cell in taken:
            used |= self.code.constant(1, INT) << cell.value
        return self.code.call("llvm.cttz.i64", [~used, self.code.constant(0, BOOL)], INT)

    def _uniform(self) -> Value:
        return self.code.call(self.args["uniform"], [self.args["generator"]], FLOAT)

    def _record(self, draw: Value, acceptance: Value, step: Value) -> None:
        args, point = self.args, self.point(self.chosen.value)
        copy = [args["draws"] + args["kept"] * draw, point.address + args["kept_from"]]
        copy += [args["kept"] * 8, self.code.constant(0, BOOL)]
        self.code.call("llvm.memcpy.p0.p0.i64", copy, "void")
        row = args["statistics"] + draw * len(STATISTICS)
        statistics = point.log_density, self.energy(point), acceptance, self.gradients.value
        for i, value in enumerate([*statistics, self.diverged.value, step]):
            (row + i).store(value)
