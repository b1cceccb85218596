"""An expression at many draws, by machine code, for when NumPy would pass over too many rows."""

import numpy as np

from ..graph import ZERO, Array, Expr, Values, inputs
from ..joint import Joint
from ..native import Kernel

_CELLS_A_CALL = 1 << 26  # Short calls let Ctrl-C through.


def at_draws(expr: Expr, known: Values, joint: Joint, width: int) -> Array:
    """Its values as (draw, *axes), from unknowns shaped alike. A draw takes `width` numbers."""
    free = [node for node in inputs(expr) if node in known]
    program = Kernel(ZERO, [expr], free, joint.sizes).bind(joint.data, joint.sizes)
    count, step = len(known[free[0]]), max(_CELLS_A_CALL // width, 1)
    parts = []
    for start in range(0, count, step):
        values = [known[node][start : start + step] for node in free]
        _, outputs = program(program.free.pack(values, (len(values[0]),)))
        parts += program.outputs.unpack(outputs)
    return np.concatenate(parts)
