"""The functions of the notation. To add one, add it to `FUNCTIONS`."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .. import graph
from ..distributions import SPELLINGS
from ..errors import DataError, ModelError
from ..graph import Axis, Expr, Kind, without
from ..notation import Call, Node, Vector, fingerprint, written
from .arguments import matched, positional
from .predictors import columns, lag, spline
from .scope import Scope, along
from .validation import require_finite
from .vectors import MAX_ELEMENTS, elements, lined_up, listed, listed_axis
from .wording import counted, nearest, numeral

Function = Callable[[Scope, Call], Expr]


def called(scope: Scope, call: Call) -> Expr:
    """The value of a call to a function."""
    name = call.function.name
    if name in FUNCTIONS:
        return FUNCTIONS[name](scope, call)
    if name in SPELLINGS:
        message = f"`{name}` is a distribution, but a number is needed here"
        mend = f"Give it a name on a line of its own, with `~`: `u ~ {written(call)}`."
    else:
        near = _OTHER_SPELLINGS.get(name) or nearest(name, FUNCTIONS)
        message = f"there is no function `{name}`"
        mend = f"Did you mean `{near}`?" if near else f"The functions are {', '.join(FUNCTIONS)}."
    raise ModelError(call.function.span, message, mend)


def _elementwise(function: Callable[[Expr], Expr], scope: Scope, call: Call) -> Expr:
    return function(scope.value(*positional(call, "x")))


def _choice(scope: Scope, call: Call) -> Expr:
    nodes = positional(call, "condition", "a", "b")
    return graph.where(*lined_up(scope, [scope.value(node) for node in nodes], nodes))


def _last_axis(scope: Scope, value: Expr, call: Call) -> Axis:
    if not value.axes:
        name = call.function.name
        message = (
            f"`{name}` takes a column or a vector, but `{written(call.args[0])}` is one number"
        )
        raise ModelError(call.span, message)
    scope.averaged.add(value.axes[-1])
    return value.axes[-1]


def _along_last(function: Callable[[Expr, Axis], Expr], scope: Scope, call: Call) -> Expr:
    value = scope.value(*positional(call, "x"))
    return function(value, _last_axis(scope, value, call))


def _softmax(scope: Scope, call: Call) -> Expr:
    if len(call.args) > 1 and not call.keywords:
        value = listed(scope, call.args, call.span)
        return graph.softmax(value, value.axes[-1])
    return _along_last(graph.softmax, scope, call)


def _extreme(name: str, scope: Scope, call: Call) -> Expr:
    if len(call.args) > 1 and not call.keywords:
        values = lined_up(scope, [scope.value(arg) for arg in call.args], call.args)
        return reduce(graph.minimum if name == "min" else graph.maximum, values)
    (node,) = positional(call, "x")
    if axis := elements(value := _summarised(scope, node)):
        return _OF_UNKNOWNS[name](value, axis)
    return _statistic(name, scope, call)


def _summarised(scope: Scope, node: Node) -> Expr:
    return scope.value(node) if isinstance(node, Vector) else scope.observed_value(node)


def _mean(x: Expr, axis: Axis) -> Expr:
    return graph.total(x, axis) / graph.length(axis)


def _sd(x: Expr, axis: Axis) -> Expr:
    squares = graph.total(graph.square(x - _mean(x, axis)), axis)
    return graph.sqrt(squares / (graph.length(axis) - 1))


_OF_UNKNOWNS = {"mean": _mean, "sd": _sd, "min": graph.smallest, "max": graph.largest}
_OF_COLUMNS: dict[str, Callable[..., Any]] = {
    "mean": np.nanmean,
    "sd": partial(np.nanstd, ddof=1),
    "min": np.nanmin,
    "max": np.nanmax,
}


def _statistic(name: str, scope: Scope, call: Call) -> Expr:
    """A statistic of a column is frozen at the first fit. One of unknowns is part of the graph."""
    (node,) = positional(call, "x")
    value, key = _summarised(scope, node), f"{name} {fingerprint(node)}"
    rows = along(Kind.ROWS, value.axes)
    is_column = scope.is_data(value) and not isinstance(node, Vector)
    if not (is_column and (rows or key in scope.frozen)):
        return _OF_UNKNOWNS[name](value, _last_axis(scope, value, call))

    def compute() -> object:
        require_finite(scope, value, node)
        cells, least = scope.cells(value), 2 if name == "sd" else 1
        if (~np.isnan(cells)).sum(0).min() < least:
            message = f"`{written(call)}` needs at least {counted(least, 'value')} in its column"
            raise DataError(scope.dataset.source, message)
        return _OF_COLUMNS[name](cells, axis=0).tolist()

    return scope.store(f"`{key}", without(value.axes, *rows), scope.freeze(key, compute))


def _center(scope: Scope, call: Call) -> Expr:
    return scope.value(*positional(call, "x")) - _statistic("mean", scope, call)


def _standardize(scope: Scope, call: Call) -> Expr:
    centred, spread = _center(scope, call), _statistic("sd", scope, call)
    if scope.is_data(spread):
        _require_spread(scope, spread, call.args[0], _statistic("mean", scope, call))
    return centred / spread


def _require_spread(scope: Scope, spread: Expr, node: Node, mean: Expr) -> None:
    if (scope.array(spread) <= 1e-14 * np.abs(scope.array(mean))).any():
        raise ModelError(
            node.span,
            f"`{written(node)}` is the same on every row, so it cannot be standardized",
            "Leave it out of the model: the data say nothing about its effect.",
        )


def _sequence(scope: Scope, call: Call) -> Expr:
    """`seq(0, 1, 0.25)`: evenly spaced numbers, with both ends."""
    given = matched(call, ["from", "to", "by"], optional=["by"])
    start, end, step = (
        scope.constant(given[key], f"`{key}`") if key in given else 1
        for key in ("from", "to", "by")
    )
    steps = (end - start) / step + 1e-9 if step else -1
    if not 0 <= steps < MAX_ELEMENTS:
        raise ModelError(call.span, f"`seq` must give from 1 to {MAX_ELEMENTS:,} numbers")
    values = [float(numeral(start + i * step)) for i in range(int(steps) + 1)]
    return graph.stack(values, listed_axis(len(values)))


def _levels(scope: Scope, call: Call) -> Expr:
    mend = f"Write `group = {written(call)}` on a line of its own, and use that name."
    raise ModelError(call.span, "`levels` needs a name", mend)


_ELEMENTWISE = {
    "exp": graph.exp,
    "log": graph.log,
    "log1p": graph.log1p,
    "expm1": graph.expm1,
    "sqrt": graph.sqrt,
    "abs": graph.absolute,
    "sin": graph.sin,
    "cos": graph.cos,
    "tanh": graph.tanh,
    "logistic": graph.logistic,
    "logit": graph.logit,
}
FUNCTIONS: dict[str, Function] = {
    **{name: partial(_elementwise, function) for name, function in _ELEMENTWISE.items()},
    "if": _choice,
    "min": partial(_extreme, "min"),
    "max": partial(_extreme, "max"),
    "sum": partial(_along_last, graph.total),
    "cumsum": partial(_along_last, graph.cumsum),
    "softmax": _softmax,
    "mean": partial(_statistic, "mean"),
    "sd": partial(_statistic, "sd"),
    "center": _center,
    "standardize": _standardize,
    "seq": _sequence,
    "levels": _levels,
    "columns": columns,
    "spline": spline,
    "lag": lag,
}
_OTHER_SPELLINGS = {
    **dict.fromkeys(["inv_logit", "invlogit", "expit", "sigmoid", "plogis"], "logistic"),
    **{"ifelse": "if", "where": "if", "ln": "log", "scale": "standardize", "bs": "spline"},
    **{"c": "[1, 2, 3]", "pow": "x ^ y", "std": "sd", "factor": "levels", "range": "seq"},
}
