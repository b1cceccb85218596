"""Statements and data in; a validated `Joint` out."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..data import Dataset
from ..distributions import SPELLINGS
from ..errors import ModelError
from ..graph import Expr, inputs
from ..notation import Call, Statement, expressions, walk
from .expressions import Translator
from .families import check_spelling
from .functions import FUNCTIONS
from .joint import Joint, Purpose, Role
from .outcomes import bind_outcome
from .outline import Outline, is_call
from .predictors import pending_lags
from .roles import assign
from .scope import Scope
from .unknowns import bind_unknown


def bind(
    statements: Sequence[Statement],
    dataset: Dataset,
    *,
    frozen: Mapping[str, Any] | None = None,
    purpose: Purpose = "fit",
) -> Joint:
    """The joint density of a model on these data.

    `frozen` comes from an earlier joint of the same model, whose statistics and labels then hold.
    For a "prior", outcomes need not be in the data, and none is observed.
    """
    outline = Outline(statements)
    for declaration in outline.declarations.values():
        check_spelling(declaration.statement.distribution)
    _refuse_called_names(outline)
    roles = assign(outline, dataset, purpose, first=frozen is None)
    return complete(Translator(outline, roles, dataset, frozen, purpose))


def _refuse_called_names(outline: Outline) -> None:
    """Refuse `b(x)`, before `b` is blamed for being unused."""
    own = {*outline.declared, *outline.definitions} - {*FUNCTIONS, *SPELLINGS}
    for node in walk(*(side for each in outline.statements for side in expressions(each))):
        if isinstance(node, Call) and node.function.name in own:
            message = f"`{node.function.name}` is not a function"
            raise ModelError(node.span, message, "Write `*` to multiply, or `[ ]` to index.")


def complete(scope: Scope) -> Joint:
    """Bind every statement, each after those that it reads."""
    outline, outcomes = scope.outline, scope.roles.outcomes
    for declaration in outline.in_order(outcomes):
        (bind_outcome if declaration.name in outcomes else bind_unknown)(scope, declaration)
    if scope.purpose != "predict":  # A definition that only queries will use is checked now too.
        for definition in outline.definitions.values():
            if not is_call(definition.value, "levels"):
                scope.value(definition.name)
    lags = pending_lags(scope)
    scope.dataset = scope.dataset.keep(scope.used)
    return Joint(
        tuple(scope.variables),
        _reported(scope),
        data_read(scope, *(expr for lag in lags for expr in (lag.node, lag.source))),
        scope.sizes,
        scope.labels,
        tuple(scope.findings),
        outline.statements,
        scope.dataset,
        scope.frozen,
        scope.purpose,
        lags,
        scope,
    )


def data_read(scope: Scope, *others: Expr) -> dict[Expr, Any]:
    """The values of the placeholders that the variables and these expressions read."""
    roots = [*others]
    for variable in scope.variables:
        roots += [variable.node, variable.seen, *variable.distribution.expressions()]
    return {node: scope.data[node] for node in inputs(*roots) if node in scope.data}


def _reported(scope: Scope) -> dict[str, Expr]:
    unknowns = {each.name: each for each in scope.variables if each.role is Role.UNKNOWN}
    reported: dict[str, Expr] = {}
    for name, declaration in scope.outline.declarations.items():
        if name in unknowns:
            parts = {part: scope.meanings[part] for part in declaration.parts}
            reported |= parts or {name: unknowns[name].node}
    return reported


def extended(joint: Joint, new: Dataset) -> Dataset:
    """The rows that a joint observes and then these, for an update."""
    scope: Scope = joint.scope
    outline = scope.outline

    outcomes: dict[str, tuple[str, ...]] = {}
    for variable in joint.observed:
        read = scope.column_names(outline.reads(outline.declarations[variable.name]))
        outcomes |= dict.fromkeys(variable.columns, (*read, *variable.columns))
    return joint.dataset.append(new, outcomes)
