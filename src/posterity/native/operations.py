"""The machine code of each elementwise operation."""

from collections.abc import Callable

from ..graph import Op
from .builder import FLOAT, Function, Value
from .functions import FUNCTIONS


def larger(a: Value, b: Value) -> Value:
    """The maximum, or NaN if either is."""
    return ((a > b) | ~a.equals(a)).choose(a, b)


_SIMPLE: dict[Op, Callable[..., Value]] = {
    Op.ADD: Value.__add__,
    Op.MUL: Value.__mul__,
    Op.DIV: Value.__truediv__,
    Op.NEG: Value.__neg__,
    Op.SQUARE: lambda x: x * x,
    Op.SQRT: lambda x: x.intrinsic("sqrt"),
    Op.ABS: lambda x: x.intrinsic("fabs"),
    Op.FLOOR: lambda x: x.intrinsic("floor"),
    Op.SIN: lambda x: x.intrinsic("sin"),
    Op.COS: lambda x: x.intrinsic("cos"),
    Op.MINIMUM: lambda a, b: -larger(-a, -b),
    Op.MAXIMUM: larger,
    Op.LESS: lambda a, b: (a < b).choose(1, 0),
    Op.AT_MOST: lambda a, b: (a <= b).choose(1, 0),
    Op.EQUAL: lambda a, b: a.equals(b).choose(1, 0),
    Op.WHERE: lambda condition, a, b: condition.equals(0).choose(b, a),
}


def operate(op: Op, *args: Value, hot: bool = False) -> Value:
    """Long functions are written out only where `hot`; a call compiles much faster."""
    if op in _SIMPLE:
        return _SIMPLE[op](*args)
    (x,) = args
    if hot and op in (Op.EXP, Op.LOG, Op.LOG1P, Op.EXPM1):
        return FUNCTIONS[op](x)
    name = f"posterity_{op.name.lower()}_{x.width}"
    if name not in x.code.module.functions:
        function = Function(x.code.module, name, x.type, (FLOAT, x.width))
        function.linkage = "internal"
        function.give(FUNCTIONS[op](function.args[0]))
    return x.code.call(name, [x], FLOAT, x.width)
