"""One gradient against this machine's limits: `python benchmarks/ceiling.py SUITE NAME...`.

The memory limit is the time that BLAS takes to read as many bytes. The arithmetic limit is the
gradient's operations, at the rate of multiply-adds that BLAS reaches in a matrix product.
"""

import math
import sys
import timeit
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import posterity as po
from posterity import graph as g
from posterity.engines.nuts.density import Density
from posterity.joint import bind
from posterity.native.lower import lower

SERIES = {g.Op.EXP: 22, g.Op.LOG: 22, g.Op.LOG1P: 22}  # Operations in each, roughly.


def seconds(call):
    return min(timeit.repeat(call, number=20, repeat=30)) / 20


def operations(program):
    """A product that is only added to something is half of a multiply-add, so it is free."""
    result, outputs, free, sizes, _ = program.kernel.recipe
    roots = lower([result, *(expr for expr, _ in outputs)], free)
    live = g.dependents(roots, free) - set(free)
    fused = {x for node in live if node.op is g.Op.ADD for x in node.args if x.op is g.Op.MUL}
    spans = {node: g.union(node.axes, *(x.axes for x in node.args)) for node in live - fused}
    return sum(
        SERIES.get(node.op, 1)
        * math.prod(g.shape_of(node.axes if node.op is g.Op.GATHER else axes, sizes))
        for node, axes in spans.items()
    )


def measure(folder):
    model = po.Model.read(folder / "model.txt")
    program = Density(bind(model.statements, model.data_for(folder / "data.csv"))).program
    points, square = np.full((20, program.free.size), 0.1), np.ones((400, 400))
    same_bytes = np.ones(sum(array.nbytes for array in program.arrays.values()) // 8)
    times = [
        seconds(lambda: program(points)) / len(points),
        operations(program) * seconds(lambda: square @ square.copy()) / len(square) ** 3,
        seconds(lambda: same_bytes @ same_bytes),
    ]
    print(f"{folder.name:14}{same_bytes.nbytes / 1e6:8.2f}", *(f"{1e6 * x:13.1f}" for x in times))


if __name__ == "__main__":
    print("workload            MB   gradient_us arithmetic_us     memory_us")
    with threadpool_limits(1):
        for name in sys.argv[2:]:
            measure(Path(sys.argv[1], name))
