"""L-BFGS in native code, with Gilbert and Lemaréchal's (1989) diagonal scaling."""

import math
from collections.abc import Callable
from functools import cache

from ...native.builder import FLOAT, INT, POINTER, Cell, Value
from ...native.vectors import Routine, Vector
from .points import COMMON, Landscape, Point

HISTORY = 12
VECTORS = 2 * HISTORY + 3
_BACKTRACKS = 60


@cache
def climb() -> Callable[..., None]:
    """Moves point `current` (0 or 1) uphill, until it stands to gain under `tolerance`.

    The number of gradients used goes to `used`, and is at most about `budget`.
    """
    routine = Routine(
        "posterity_climb", **COMMON, current=POINTER, used=POINTER, budget=INT, tolerance=FLOAT
    )
    _Climber(routine, 2).write()
    return routine.load()


class _Climber(Landscape):
    def write(self) -> None:
        code, args = self.code, self.args
        self.direction, self.diagonal = self.vector(0), self.vector(1)
        self.curvatures, self.shares = (code.allocate(f"[{HISTORY} x double]") for _ in range(2))
        current, self.pairs = Cell(args["current"].load(INT)), Cell(code.constant(0, INT))
        self.used, calm = Cell(code.constant(1, INT)), Cell(code.constant(0, INT))
        self.evaluate(self.point(current.value))
        self._restart(self.point(current.value))
        with code.loop(args["budget"]) as iterations:
            here, there = self.point(current.value), self.point(1 - current.value)
            self._aim(here.gradient)
            slope = self.direction @ here.gradient
            # A poor estimate of the curvature can promise little, so one promise is not enough.
            calm.value = (slope < args["tolerance"]).choose(calm.value + 1, 0)
            spent = (self.used.value >= args["budget"]) | self.stopped()
            iterations.leave(when=~(slope > 0) | (calm.value > 3) | spent)
            distance = self._search(here, there, slope)
            iterations.leave(when=~(there.log_density > here.log_density))
            current.value = 1 - current.value
            self._learn(self.direction * distance, here.gradient - there.gradient, there)
        args["current"].store(current.value)
        args["used"].store(self.used.value)

    def _restart(self, point: Point) -> None:
        """Forget the past, so that the next step goes up the gradient and is one unit long."""
        norm = (point.gradient @ point.gradient).intrinsic("sqrt") + 1e-3
        self.diagonal.set(self.diagonal.map(lambda part: part.like(1) / norm))
        self.pairs.value = 0

    def _pair(self, number: Value) -> tuple[Vector, Vector, Value]:
        """A past step, the fall in the gradient over it, and its place in the history."""
        place = number - number / HISTORY * HISTORY
        return self.vector(place * 2 + 2), self.vector(place * 2 + 3), place

    def _aim(self, gradient: Vector) -> None:
        """The two-loop recursion."""
        direction, pairs = self.direction, self.pairs.value
        count = pairs.intrinsic("smin", HISTORY)
        direction.set(gradient)
        with self.code.loop(count) as (i, _):
            step, fall, place = self._pair(pairs - 1 - i)
            share = (step @ direction) / (self.curvatures + place).load()
            (self.shares + place).store(share)
            direction.set(direction - fall * share)
        direction.set(direction * self.diagonal)
        with self.code.loop(count) as (i, _):
            step, fall, place = self._pair(pairs - count + i)
            share = (fall @ direction) / (self.curvatures + place).load()
            direction.set(direction + step * ((self.shares + place).load() - share))

    def _search(self, here: Point, there: Point, slope: Value) -> Value:
        """A distance that gains enough and, if one is found, also flattens the slope (Wolfe)."""
        code = self.code
        distance, tried, short, far = (Cell(code.constant(x)) for x in (1, 1, 0, math.inf))
        with code.loop(_BACKTRACKS) as tries:
            tried.value = distance.value
            self.move(here, self.direction, tried.value, there)
            self.used.value += 1
            left = self.direction @ there.gradient
            gain = there.log_density - here.log_density
            gains = (gain > slope * tried.value * 1e-4) & (gain + left.intrinsic("fabs") < math.inf)
            done = gains & ((left < slope * 0.9) | (far.value < math.inf))
            tries.leave(when=done | self.stopped() | (slope * tried.value < 1e-13))
            short.value = gains.choose(tried.value, short.value)
            far.value = gains.choose(far.value, tried.value)
            distance.value = gains.choose(tried.value * 4, (short.value * 3 + far.value) * 0.25)
        return tried.value

    def _learn(self, step: Vector, fall: Vector, point: Point) -> None:
        diagonal = self.diagonal
        curvature, a, b = self.space.dots(
            (step, fall), (fall * diagonal, fall), (step / diagonal, step)
        )
        with self.code.when(~(curvature > 0)):
            self._restart(point)
        with self.code.when(curvature > 0):
            kept_step, kept_fall, place = self._pair(self.pairs.value)
            kept_step.set(step)
            kept_fall.set(fall)
            (self.curvatures + place).store(curvature)
            self.pairs.value += 1

            def rescaled(d: Value, s: Value, y: Value) -> Value:
                rest = 1 - s * s / (d * b)
                return curvature / (a / d * (rest > 1e-8).choose(rest, 1e-8) + y * y)

            diagonal.set(diagonal.map(rescaled, step, fall))
