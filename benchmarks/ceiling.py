"""One gradient against this machine's limits: `python benchmarks/ceiling.py SUITE NAME...`.

The memory limit is the time to read as many bytes and add them up. The arithmetic limit is the
gradient's operations, at the rate of a loop that does nothing but independent multiply-adds.
"""

import math
import sys
import timeit
from pathlib import Path

import numpy as np

import posterity as po
from posterity import graph as g
from posterity.engines.nuts.density import Density
from posterity.joint import bind
from posterity.native import Kernel
from posterity.native.lower import lower

SERIES = {g.Op.EXP: 22, g.Op.LOG: 22, g.Op.LOG1P: 22}  # Operations in each, roughly.


def seconds(program):
    points = np.full((20, program.free.size), 0.1)
    return min(timeit.repeat(lambda: program(points), number=10, repeat=30)) / 10 / len(points)


def loop_seconds(numbers, chains, steps):
    """Of a pass over so many numbers, with `chains` × `steps` multiply-adds on each."""
    rows = g.Axis(g.Kind.ROWS, "rows")
    x, free = g.placeholder("x", rows), g.placeholder("free", g.Axis(g.Kind.ELEMENTS, "k", chains))
    terms = [g.pick(free, free.axes[0], k) for k in range(chains)]
    for _ in range(steps):
        terms = [term * x + x for term in terms]
    total = g.total(g.absolute(sum(terms[1:], terms[0]) + x), rows)
    data, sizes = {x: np.full(numbers, 0.5)}, {rows: numbers}
    return seconds(Kernel(total, [], [free], sizes).bind(data, sizes))


def operations(program):
    """A product that is only added to something is half of a multiply-add, so it is free."""
    result, outputs, free, sizes, _ = program.kernel.recipe
    roots = lower([result, *(expr for expr, _ in outputs)], free)
    live = g.dependents(roots, free) - set(free)
    fused = {x for node in live if node.op is g.Op.ADD for x in node.args if x.op is g.Op.MUL}

    def width(node):
        axes = node.axes if node.op is g.Op.GATHER else g.union(*(x.axes for x in node.args))
        return math.prod(g.shape_of(axes, sizes))

    return sum(SERIES.get(node.op, 1) * width(node) for node in live - fused)


def measure(folder):
    model = po.Model.read(folder / "model.txt")
    program = Density(bind(model.statements, model.data_for(folder / "data.csv"))).program
    numbers = sum(array.nbytes for array in program.arrays.values()) // 8
    arithmetic = operations(program) * loop_seconds(2048, 8, 16) / (2048 * 8 * 16)
    times = seconds(program), arithmetic, loop_seconds(numbers, 1, 0)
    print(f"{folder.name:14}{numbers * 8 / 1e6:8.2f}", *(f"{1e6 * x:13.1f}" for x in times))


if __name__ == "__main__":
    print("workload            MB   gradient_us arithmetic_us     memory_us")
    for name in sys.argv[2:]:
        measure(Path(sys.argv[1], name))
