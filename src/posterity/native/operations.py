"""The machine code of each elementwise operation."""

from collections.abc import Callable

from ..graph import Expr, Op
from .builder import FLOAT, Function, Value
from .functions import FUNCTIONS, exp_non_positive, log1p_unit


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


def compute(node: Expr, args: list[Value], hot: bool) -> Value:
    """An elementwise node, by a shorter function where its argument's range allows."""
    if _is_decay(node):
        return _special(exp_non_positive, args[0], hot)
    if node.op is Op.LOG1P and _is_decay(node.args[0]):
        return _special(log1p_unit, args[0], hot)
    return operate(node.op, *args, hot=hot and node.op in (Op.EXP, Op.LOG, Op.LOG1P, Op.EXPM1))


def _is_decay(node: Expr) -> bool:
    match node:
        case Expr(Op.EXP, [Expr(Op.NEG, [Expr(Op.ABS)])]):
            return True
    return False


def operate(op: Op, *args: Value, hot: bool = False) -> Value:
    return _SIMPLE[op](*args) if op in _SIMPLE else _special(FUNCTIONS[op], args[0], hot)


def _special(write: Callable[[Value], Value], x: Value, hot: bool) -> Value:
    """Long functions are written out only where `hot`; a call compiles much faster."""
    if hot:
        return write(x)
    name = f"posterity_{write.__name__}_{x.width}"
    if name not in x.code.module.functions:
        function = Function(x.code.module, name, x.type, (FLOAT, x.width))
        function.linkage = "internal"
        function.give(write(function.args[0]))
    return x.code.call(name, [x], FLOAT, x.width)
