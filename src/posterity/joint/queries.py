"""Questions about a bound model, as expressions in its unknowns and in new outcomes."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from ..errors import ModelError
from ..graph import ONE, Expr, Kind, Op, ordered, placeholder, substitute, union, without
from ..notation import Node, names_in, parse_expression
from .binder import data_read
from .families import uncensored
from .groups import onto_one
from .joint import Joint, Role, Variable
from .scope import Scope, along, tagged
from .validation import require_finite


class Query(NamedTuple):
    """An expression, and a joint that has whatever further data and forecasts it reads."""

    expr: Expr
    joint: Joint
    levels: tuple[str, ...] = ()  # If its values are labels, the value k stands for levels[k - 1].


def query(joint: Joint, text: str, file: str = "<query>") -> Query:
    """An expression in a model's names. An outcome's name means one new, predicted outcome."""
    node = parse_expression(text, file)
    scope: Scope = joint.scope.fork()
    scope.data |= joint.data
    expr = scope.value(node)
    levels = scope.levels.get(expr, ())
    if joint.purpose != "predict":
        expr = _with_new_outcomes(scope, expr, node)
    for blank in scope.blanks_in(expr):
        if blank.column is not None:
            raise scope.empty_cell(blank, blank.where)
        raise ModelError(node.span, "this has no value on the rows that have no past", _PREDICT)
    require_finite(scope, expr, node)
    data = {**joint.data, **data_read(scope, expr)}
    variables = tuple(scope.variables)
    wider = replace(
        joint, variables=variables, data=data, sizes=scope.sizes, labels=scope.labels, scope=scope
    )
    return Query(expr, wider, levels)


_PREDICT = "Use `predict` with the rows that you mean."


def _with_new_outcomes(scope: Scope, expr: Expr, node: Node) -> Expr:
    """Put a new draw in place of each outcome, after drawing the outcomes that it reads."""
    outcomes = {
        scope.outcome_values.get(each.name, each.node): each
        for each in scope.variables
        if _is_outcome(scope, each)
    }
    kept = {each: each for each in _fitted_values(scope) if each not in outcomes}
    nodes = ordered([expr], lambda each: each in outcomes or each in kept)
    _refuse_totals(nodes, outcomes, node)
    needed = set(nodes)
    for value, outcome in reversed(outcomes.items()):
        if value in needed:
            needed.update(ordered(outcome.distribution.expressions(), outcomes.__contains__))
    fresh: dict[Expr, Expr] = {}
    for value, outcome in outcomes.items():
        if value in needed:
            fresh[value] = _new_outcome(scope, outcome, fresh, node)
    return substitute([expr], fresh | kept)[0]


def _fitted_values(scope: Scope) -> list[Expr]:
    """The definitions that the model reads row by row, like `mu`, which keep the observed rows."""
    outline = scope.outline
    read = outline.reach(*(each.statement.distribution for each in outline.declarations.values()))
    values = (value for (name, _), value in scope.defined.items() if name in read)
    return [value for value in values if along(Kind.ROWS, value.axes)]


def _refuse_totals(nodes: list[Expr], outcomes: Collection[Expr], node: Node) -> None:
    """One new outcome cannot stand for all the rows of a sum."""
    new = {each for each in nodes if each in outcomes}
    for each in nodes:
        if each not in new and not new.isdisjoint(each.args):
            new.add(each)
            rows = along(Kind.ROWS, union(*(arg.axes for arg in each.args)))
            if rows and (each.op is Op.RECUR or rows[0] not in each.axes):
                message = "an outcome's name means one new outcome here, so it has no rows"
                raise ModelError(node.span, message, _PREDICT)


def _is_outcome(scope: Scope, variable: Variable) -> bool:
    """Whether a query means a new draw of this: a forecast is new already, unless it has rows."""
    if variable.role is not Role.FORECAST:
        return variable.role is Role.OBSERVED
    declaration = scope.outline.declarations.get(variable.name)
    is_plain = declaration and not (declaration.statement.forecast or declaration.indices)
    return bool(is_plain and along(Kind.ROWS, variable.node.axes))


def _new_outcome(scope: Scope, outcome: Variable, fresh: dict[Expr, Expr], node: Node) -> Expr:
    rows = along(Kind.ROWS, outcome.node.axes)
    new = placeholder(tagged(outcome.name, "new"), *without(outcome.node.axes, *rows))
    if any(each.node is new for each in scope.variables):
        return new
    mentions = (name.span for name in names_in(node) if name.name in (outcome.name, *outcome.parts))
    error = ModelError(
        next(mentions, node.span),
        f"`{outcome.name}` means a new outcome, but its distribution varies by row",
        _PREDICT,
    )
    counts = {} if outcome.seen is ONE or not rows else {rows: scope.data[outcome.seen] > 0}
    law = uncensored(outcome.distribution).map(
        lambda expr: onto_one(scope, substitute([expr], fresh)[0], counts, error, outcome.name)
    )
    scope.variables.append(
        replace(outcome, role=Role.FORECAST, node=new, distribution=law, seen=ONE, columns=())
    )
    return new
