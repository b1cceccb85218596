"""Steps that need the whole of their arguments, and have loops of their own.

The two that take n³ operations keep a block of their result in registers. At a few hundred rows
that is quicker than LAPACK's routines, and it needs no library and no threads.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..graph import Expr, Op
from .builder import FLOAT, INT, Cell, Value
from .frame import Buffer
from .scope import Scope

_COLUMNS = 4  # In a block. Its rows are two vectors.


def write_whole(node: Expr, top: Scope, width: int) -> None:
    """Compute a node into working memory."""
    top.hoist(node.args)
    step = _Step(node, top, width)
    _WRITERS[node.op](step)
    top.memory.buffers[node] = step.result


class _Step:
    def __init__(self, node: Expr, top: Scope, width: int) -> None:
        self.node, self.top, self.code, self.tile = node, top, top.code, 2 * width
        self.result = top.memory.frame.scratch(node.axes)
        self.size, self.zero = self.result.sizes[0], top.code.constant(0, INT)

    def at(self, place: Value, *args: Expr) -> Iterator[Value]:
        return map(self.top.within(self.node.axes[0], place).value, args)

    @contextmanager
    def between(self, start: Value, stop: Value, *, backwards: bool = False) -> Iterator[Value]:
        with self.code.loop(stop - start) as (i, _):
            yield stop - 1 - i if backwards else start + i

    @contextmanager
    def tiles(self, start: Value) -> Iterator[tuple[Value, Value]]:
        """The first row of each tile from `start` on, and which of its lanes are in range."""
        first = start & -self.tile
        with self.code.loop(self.size - first, self.tile) as (i, _):
            rows = first + i + self.code.lanes(self.tile)
            yield first + i, (rows >= start) & (rows < self.size)

    def load(self, place: Value) -> Value:
        return place.load(FLOAT, self.tile)

    def dot(self, a: Value, b: Value, start: Value) -> Value:
        """Of two columns, from the row `start` on."""
        total = Cell(self.code.constant(0, FLOAT, self.tile))
        with self.tiles(start) as (row, live):
            total.value += live.choose(self.load(a + row) * self.load(b + row), 0)
        return total.value.sum()

    def subtract(
        self,
        source: Buffer,
        columns: Sequence[Value],
        start: Value,
        inner: tuple[Value, Value],
        weight: Callable[[Value, Value], Value],
    ) -> None:
        """result[i, j] = source[i, j] - Σ result[i, k] weight(k, j), for k in `inner`.

        That is for the rows from `start` on. Any others in their tiles are left meaningless.
        """
        with self.tiles(start) as (row, _):
            totals = [Cell(self.load(_entry(source, row, j))) for j in columns]
            with self.between(*inner) as k:
                part = self.load(_entry(self.result, row, k))
                for j, total in zip(columns, totals, strict=True):
                    total.value -= part * weight(k, j)
            for j, total in zip(columns, totals, strict=True):
                _entry(self.result, row, j).store(total.value)

    def block(self, number: Value) -> tuple[Value, Value, list[Value]]:
        """Where a block starts and stops, and its columns. A short one repeats its last."""
        first = number * _COLUMNS
        stop = (first + _COLUMNS).intrinsic("smin", self.size)
        return first, stop, [(first + j).intrinsic("smin", stop - 1) for j in range(_COLUMNS)]

    @property
    def blocks(self) -> Value:
        return (self.size + (_COLUMNS - 1)) / _COLUMNS


def _entry(matrix: Buffer, row: Value | int, column: Value) -> Value:
    return matrix.base + (column * matrix.stride + row)


def _recur(step: _Step) -> None:
    last, backwards = Cell(step.code.constant(0)), step.node.detail[1]
    first = step.size - 1 if backwards else step.zero
    with step.between(step.zero, step.size, backwards=backwards) as t:
        factor, term = step.at(t, *step.node.args)
        last.value = t.equals(first).choose(term, factor * last.value + term)
        (step.result.base + t).store(last.value)


def _continued(step: _Step) -> None:
    last = Cell(step.code.constant(0))
    with step.between(step.zero, step.size, backwards=True) as t:
        term, gain, damping = step.at(t, *step.node.args)
        last.value = term + gain * last.value / (1 + damping * last.value)
        (step.result.base + t).store(last.value)


def _cholesky(step: _Step) -> None:
    """A column at a time, from the left. The root of a negative pivot is NaN."""
    matrix, factor = step.top.memory.buffer(step.node.args[0]), step.result

    def weight(k: Value, j: Value) -> Value:
        return _entry(factor, j, k).load()

    with step.between(step.zero, step.blocks) as number:
        first, stop, columns = step.block(number)
        step.subtract(matrix, columns, first, (step.zero, first), weight)
        with step.between(first, stop) as j:
            step.subtract(factor, [j], j, (first, j), weight)
            scale = 1 / _entry(factor, j, j).load().intrinsic("sqrt")
            with step.tiles(step.zero) as (row, live):
                place, is_below = _entry(factor, row, j), row + step.code.lanes(step.tile) >= j
                place.store((live & is_below).choose(step.load(place) * scale, 0))


def _cholesky_adjoint(step: _Step) -> None:
    """A column at a time, from the right, each mirrored into its row."""
    factor, adjoint = map(step.top.memory.buffer, step.node.args)
    result = step.result

    def weight(k: Value, j: Value) -> Value:
        return _entry(factor, k, j).load()

    with step.between(step.zero, step.blocks, backwards=True) as number:
        first, stop, columns = step.block(number)
        step.subtract(adjoint, columns, stop, (stop, step.size), weight)
        with step.between(first, stop, backwards=True) as j:
            step.subtract(result, [j], stop, (j + 1, stop), weight)
            scale = 1 / _entry(factor, j, j).load()
            with step.tiles(stop) as (row, live):
                place = _entry(result, row, j)
                place.store(live.choose(step.load(place) * scale, 0))
            # Within the block, a row is not there yet, but its mirror image is.
            with step.between(j, stop, backwards=True) as i:
                known = step.dot(_entry(result, 0, i), _entry(factor, 0, j), j + 1)
                value = (_entry(adjoint, i, j).load() - known) * scale
                _entry(result, i, j).store(value)
                _entry(result, j, i).store(value)
        with step.between(stop, step.size) as i:
            for j in columns:
                _entry(result, j, i).store(_entry(result, i, j).load())


def _solve(step: _Step) -> None:
    _, transposed, plus = step.node.detail
    factor, x = step.top.memory.buffer(step.node.args[0]), step.result.base
    with step.between(step.zero, step.size) as i:
        (x + i).store(*step.at(i, step.node.args[1]))
    with step.between(step.zero, step.size, backwards=transposed) as j:
        column, scale = _entry(factor, 0, j), 1 / (_entry(factor, j, j).load() + plus)
        if transposed:
            (x + j).store(((x + j).load() - step.dot(column, x, j + 1)) * scale)
        else:
            value = (x + j).load() * scale
            with step.tiles(j) as (row, live):
                old, is_own = step.load(x + row), (row + step.code.lanes(step.tile)).equals(j)
                new = is_own.choose(value, old - step.load(column + row) * value)
                (x + row).store(live.choose(new, old))


_WRITERS = {
    Op.RECUR: _recur,
    Op.CONTINUED: _continued,
    Op.CHOLESKY: _cholesky,
    Op.CHOLESKY_ADJOINT: _cholesky_adjoint,
    Op.SOLVE: _solve,
}
