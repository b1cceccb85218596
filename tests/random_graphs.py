"""Random expressions over several axes, with values for their inputs."""

import numpy as np

from posterity import graph as g
from posterity.graph import Axis, Kind, Op

ROWS, OTHER_ROWS = Axis(Kind.ROWS, "rows"), Axis(Kind.ROWS, "second table")
GROUPS, BLOCKS = Axis(Kind.GROUPS, "groups"), Axis(Kind.GROUPS, "other groups")
PAIR, COLUMNS = Axis(Kind.ELEMENTS, "a pair", 2), Axis(Kind.ELEMENTS, "columns", 5)

SHAPES = [
    (),
    (ROWS,),
    (OTHER_ROWS,),
    (GROUPS,),
    (PAIR,),
    (COLUMNS,),
    (ROWS, COLUMNS),
    (GROUPS, PAIR),
    (GROUPS, BLOCKS),
    (PAIR, COLUMNS),
]
# None is a multiple of a vector's width but 16; the longest take the paths for long loops.
ROW_COUNTS = [1, 3, 7, 13, 16, 67, 261]


def positive(x):
    return 0.5 + g.square(x)


def moderate(x):
    """Within ±3, so that rounding and finite differences stay small however deep the graph."""
    return 3 * x / g.sqrt(9 + g.square(x))


# Jumps and kinks sit at odd places, where no value will land exactly.
UNARY = [
    lambda x: -x,
    g.square,
    g.exp,
    g.expm1,
    g.logistic,
    g.softplus,
    g.sin,
    g.cos,
    g.tanh,
    g.normal_cdf,
    g.log_normal_cdf,
    lambda x: g.absolute(x - 0.123),
    lambda x: g.floor(x + 0.377) * x,
    lambda x: g.sqrt(positive(x)),
    lambda x: g.log(positive(x)),
    lambda x: g.log1p(g.square(x)),
    lambda x: g.lgamma(positive(x)),
    lambda x: g.where(x > 0.211, g.log(x - 0.111), g.sqrt(0.311 - x)),  # The unused side is NaN.
]
BINARY = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / positive(b),
    lambda a, b: g.power(positive(a), g.tanh(b)),
    lambda a, b: g.minimum(a, b + 0.057),
    lambda a, b: g.maximum(a, b - 0.057),
    lambda a, b: g.where(a <= 0.173, b, a),
    lambda a, b: g.equal(g.floor(a + 0.377), 0) * b,
    g.log_add_exp,
]


class RandomGraph:
    """A scalar `result` of the `free` inputs, and the `nodes` that were made on the way."""

    def __init__(self, seed, steps=10):
        self.rng = np.random.default_rng(seed)
        self.sizes = {
            ROWS: self.choice(ROW_COUNTS),
            OTHER_ROWS: self.choice([2, 9]),
            GROUPS: self.choice([1, 4, 11]),
            BLOCKS: 3,
        }
        self.values = {}
        unknowns = [self.input(self.choice(SHAPES)) for _ in range(3)]
        self.nodes = list(unknowns)
        for _ in range(steps):
            self.nodes.append(moderate(self.step()))
        ends = [self.choice(UNARY)(x) for x in self.nodes[-3:]]
        self.result = sum(g.total(x, *x.axes) for x in ends)
        self.free = [x for x in unknowns if x in g.inputs(self.result)]

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def input(self, axes, below=None):
        node = g.placeholder(f"x{len(self.values)}", *axes)
        shape = g.shape_of(node.axes, self.sizes)
        drawn = self.rng.integers(below, size=shape) if below else self.rng.normal(size=shape)
        self.values[node] = np.asarray(drawn, dtype=float)
        return node

    def index(self, axes, into):
        return self.input(axes, below=g.size_of(into, self.sizes))

    def partner(self, x):
        """Something to combine with `x`, within three axes."""
        axis = self.choice([ROWS, GROUPS, COLUMNS])
        data = [self.input(self.choice(SHAPES)), g.position(axis) / g.length(axis)]
        fitting = [y for y in self.nodes + data if len(g.union(x.axes, y.axes)) <= 3]
        return self.choice(fitting)

    def step(self):
        x = self.choice(self.nodes[-4:])
        kind = self.rng.integers(5)
        if kind == 0:
            return self.choice(UNARY)(x)
        if kind == 1 or not x.axes:
            return self.choice(BINARY)(x, self.partner(x))
        return self.along(x, self.choice(x.axes))

    def along(self, x, axis):
        y = self.partner(x)
        match self.rng.integers(12):
            case 0:
                return g.total(self.choice(UNARY)(x), axis)
            case 1:
                return g.total(x * y, axis)
            case 2:
                return g.largest(x, axis)
            case 3:
                return g.softmax(x, axis)
            case 4 | 5 if axis.kind is not Kind.ROWS:
                by = self.choice([(), (ROWS,), (ROWS,), (GROUPS,), (ROWS, PAIR)])
                if set(by).isdisjoint(x.axes) and len(by + x.axes) <= 4:
                    return g.gather(x, axis, self.index(by, axis))
            case 6 if x.axes[0].kind is Kind.ROWS and all(each.size for each in x.axes[1:]):
                return g.scatter(x, GROUPS, self.index(x.axes[:1], GROUPS))
            case 7 if len(g.union(x.axes, y.axes)) < 3 and PAIR not in x.axes + y.axes:
                return g.stack([x, y], PAIR)
            case 8:
                return g.pick(x, axis, int(self.rng.integers(g.size_of(axis, self.sizes))))
            case 9 if axis.size or x.axes == (axis,):
                factor = g.tanh(y if set(y.axes) <= set(x.axes) else x)
                return g.recur(factor, x, axis, backwards=self.choice([False, True]))
            case 10 if axis.size or x.axes[0] == axis:
                return g.shift(x, axis, self.choice([-1, 1, 2]), 0.5)
        return self.choice(BINARY)(x, y)


# These arise only from derivatives, or from lowering.
DERIVED = {Op.DIGAMMA, Op.TRIGAMMA, Op.LOG_PRODUCT}
# These need a positive definite matrix, and have `graph/test_factors.py` to themselves.
FACTORING = {Op.CONTINUED, Op.CHOLESKY, Op.CHOLESKY_ADJOINT, Op.SOLVE}
