"""One step of a trajectory.

It is leapfrog with a drift of sin(step) and kicks of tan(step / 2). That is just as reversible,
but exact on a standard normal, which is what the metric tries to make of the posterior. So steps
can stay long however many unknowns there are.

Where the posterior is much tighter than usual, as in a funnel's neck, a step is split in halves
until it keeps the energy. It counts only if the way back would be split alike (Bou-Rabee,
Carpenter, Kleppe and Liu's WALNUTS, 2025).
"""

import math
from typing import NamedTuple

from ...native.builder import BOOL, INT, Cell, Value
from ...native.vectors import Routine
from .points import Landscape, Point

DIVERGENCE = 1000.0
TOLERANCE = 2.0  # A step that changes the energy by more is split.
MOST_HALVINGS = 10
_WALL_HALVINGS = 3  # A step this short that meets zero density has not merely overshot.


class Stride(NamedTuple):
    is_split: Value
    is_reversible: Value
    is_blocked: Value


class Integrator(Landscape):
    def __init__(self, routine: Routine, points: int) -> None:
        super().__init__(routine, points)
        self.gradients = Cell(self.code.constant(0))

    def energy(self, point: Point) -> Value:
        energy = (point.momentum @ point.momentum) * 0.5 - point.log_density
        return (energy > -math.inf).choose(energy, math.inf)

    def stride(self, start: Point, end: Point, step: Value, scratch: Point) -> Stride:
        """Fill in `end`, one step on from `start`."""
        halvings = self._first_to_settle(
            start, end, step, self.code.constant(MOST_HALVINGS + 1, INT)
        )
        is_blocked = ~(end.log_density > -math.inf) & (halvings <= MOST_HALVINGS)
        is_reversible = Cell(self.code.constant(1, BOOL))
        with self.code.when((halvings > 0) & ~is_blocked):
            coarser = halvings.intrinsic("smin", MOST_HALVINGS)
            is_reversible.value = self._first_to_settle(end, scratch, -step, coarser) >= coarser
        return Stride(halvings > 0, is_reversible.value, is_blocked)

    def _first_to_settle(self, start: Point, end: Point, step: Value, tries: Value) -> Value:
        """The fewest halvings that keep the energy or show a wall; `tries` if none does."""
        before, found = self.energy(start), Cell(tries)
        with self.code.loop(tries) as halvings:
            error = self._leapfrog(start, end, step, halvings.counter, before)
            is_wall = ~(end.log_density > -math.inf) & (halvings.counter >= _WALL_HALVINGS)
            settles = (error < TOLERANCE) | is_wall | self.stopped()
            found.value = settles.choose(halvings.counter, tries)
            halvings.leave(when=settles)
        return found.value

    def _leapfrog(
        self, start: Point, end: Point, step: Value, halvings: Value, before: Value
    ) -> Value:
        """Take the step in 2^halvings parts, or until it diverges; return the energy's change."""
        code = self.code
        parts = code.constant(1, INT) << halvings
        drift = _sine(step / parts.convert("sitofp", step.kind))
        kick = drift / (1 + (1 - drift * drift).intrinsic("sqrt"))
        source, error = Cell(start.address), Cell(code.constant(0))
        with code.loop(parts) as loop:
            here = Point(self.space, source.value)
            end.momentum.set(here.momentum + here.gradient * kick)
            self.move(here, end.momentum, drift, end)
            end.momentum.set(end.momentum + end.gradient * kick)
            self.gradients.value += 1
            source.value, error.value = end.address, (self.energy(end) - before).intrinsic("fabs")
            loop.leave(when=~(error.value < DIVERGENCE) | self.stopped())
        return error.value


def _sine(x: Value) -> Value:
    """Within 0.3% up to a quarter turn. Any odd function would do: it only names the step."""
    square = x * x
    return x * (1 + square * (square * (1 / 120) - 1 / 6))
