"""What the native sampler and optimiser share: points, and moves in the metric's coordinates."""

from ...native.builder import FLOAT, INT, POINTER, Value
from ...native.vectors import Routine, Space, Vector

# The parameters of every routine: the density, the metric, working memory and a flag to stop.
COMMON = {
    **dict.fromkeys(["kernel", "frame", "scale", "basis", "stretch", "memory", "stop"], POINTER),
    **dict.fromkeys(["size", "rank", "point_size"], INT),
}
HEADER = 8  # A point is its log density, padded to this; three vectors; the kernel's outputs.


class Point:
    """A point in memory. Its momentum and gradient are in whitened coordinates."""

    def __init__(self, space: Space, address: Value) -> None:
        self.address = address
        self.momentum, self.gradient, self.position, self.outputs = (
            space.at(address + (space.size * i + HEADER)) for i in range(4)
        )

    @property
    def log_density(self) -> Value:
        return self.address.load()


class Landscape:
    """Native code for a density under a metric. Memory holds `points` points, then vectors."""

    def __init__(self, routine: Routine, points: int) -> None:
        self.code, self.args = routine.code, routine.args
        self.space = Space(self.args["size"])
        self._vectors = self.args["memory"] + self.args["point_size"] * points
        self._scale = self.space.at(self.args["scale"])
        self._work = self.space.at(self._vectors)

    def point(self, number: Value | int) -> Point:
        return Point(self.space, self.args["memory"] + self.args["point_size"] * number)

    def vector(self, number: Value | int) -> Vector:
        return self.space.at(self._vectors + self.space.size * (number + 1))

    def stopped(self) -> Value:
        return self.code.emit(f"load volatile i64, {self.args['stop']}", INT) > 0

    def evaluate(self, point: Point) -> None:
        """Fill in a point from its position."""
        args = [point.position.address, point.outputs.address, self.args["frame"]]
        point.address.store(self.code.call(self.args["kernel"], args, FLOAT))
        # Past the gradient's end lie other outputs, and the scale is zero.
        self._work.set(self._scale.map(lambda s, g: (s > 0).choose(s * g, 0), point.outputs))
        self._stretch(self._work, into=point.gradient)

    def move(self, start: Point, direction: Vector, distance: Value, end: Point) -> None:
        self._stretch(direction, into=self._work)
        end.position.set(start.position + self._scale * self._work * distance)
        self.evaluate(end)

    def _stretch(self, vector: Vector, into: Vector) -> None:
        into.set(vector)
        with self.code.loop(self.args["rank"]) as (i, _):
            axis = self.space.at(self.args["basis"] + self.space.size * i)
            into.set(into + axis * ((axis @ vector) * (self.args["stretch"] + i).load()))
