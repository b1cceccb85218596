"""The axes of vectors whose lengths the model leaves unsaid, from the outcomes that use them."""

import numpy as np

from ..distributions import correlation_axis
from ..distributions.correlated import MOST_CORRELATED
from ..errors import DataError, ModelError
from ..graph import Axis, Expr, Kind
from ..notation import Call, Name, Node, Vector, walk
from .factors import are_numerals, as_number, factor
from .indexing import vector_axis
from .outline import Declaration, is_call
from .scope import Scope
from .vectors import elements
from .wording import numeral

MAX_CATEGORIES = 1_000

CATEGORICAL = ("Categorical", "OrderedLogit")


def uses(declaration: Declaration, *families: str) -> bool:
    """Whether a declaration's distribution is one of these, or has one nested in it."""
    return any(is_call(node, *families) for node in walk(declaration.statement.distribution))


def observed_value(scope: Scope, declaration: Declaration) -> Expr:
    """What an outcome that is not a bracket observes. Labels count from 1."""
    subject = declaration.subject
    with scope.holding(scope.roles.outcomes):
        is_labelled = uses(declaration, *CATEGORICAL, "Candidates")
        if is_labelled and isinstance(subject, Name) and _holds_labels(scope, subject):
            return as_number(scope, subject, na_is_empty=True)
        return scope.places(subject)


def _holds_labels(scope: Scope, name: Name) -> bool:
    return scope.freeze(f"labelled {name.name}", lambda: scope.is_text(name))


def has_stated_order(scope: Scope, declaration: Declaration) -> bool:
    """Whether an outcome's labels are in an order that the model chose, or are numbers."""
    subject = declaration.subject
    assert isinstance(subject, Name)
    with scope.holding(scope.roles.outcomes):
        found = factor(scope, subject, na_is_empty=True)
    return found.stated or are_numerals(found.levels)


def own_axis(scope: Scope, declaration: Declaration) -> Axis | None:
    """The axis that a declaration's own left side gives to a vector."""
    if declaration.parts:
        axis = Axis(Kind.ELEMENTS, declaration.name, len(declaration.parts))
        scope.labels[axis] = declaration.parts
        return axis
    if declaration.name in scope.roles.outcomes:
        return elements(observed_value(scope, declaration))
    return next(filter(None, (vector_axis(scope, index) for index in declaration.indices)), None)


def axis_from_use(
    scope: Scope, declaration: Declaration, family: str, stated: int = 0
) -> Axis | None:
    """The axis that `Ordered`, `Dirichlet` or `LKJ` needs for the first statement that reads it."""
    outline = scope.outline
    for user in outline.declarations.values():
        if declaration.name not in outline.parents(user):
            continue
        for call in walk(user.statement.distribution):
            if (
                isinstance(call, Call)
                and declaration.name in outline.reach(call)
                and (axis := _needed_by(scope, user, call, declaration.name, family, stated))
            ):
                return axis
    return None


def _needed_by(
    scope: Scope, user: Declaration, call: Call, name: str, family: str, stated: int
) -> Axis | None:
    given = [*call.args, *(value for _, value in call.keywords)]
    lists = [len(node.items) for node in given if isinstance(node, Vector)]
    match family, call.function.name:
        case "Ordered", "OrderedLogit" if user.name in scope.roles.outcomes:
            return Axis(Kind.ELEMENTS, name, _categories(scope, user)[0] - 1)
        case "Dirichlet", "Categorical" if user.name in scope.roles.outcomes:
            size, levels = _categories(scope, user, stated)
            axis = Axis(Kind.ELEMENTS, name, size)
            scope.labels |= {axis: levels} if levels else {}
            return axis
        case "Dirichlet", "Multinomial":
            return own_axis(scope, user)
        case "Dirichlet", "Mixture" if lists:
            return Axis(Kind.ELEMENTS, name, lists[-1])
        case "LKJ", "MVNormal":
            members = own_axis(scope, user)
            size = members.size if members else next(iter(lists), 0)
            if size:
                return pairs_axis(
                    scope, name, size, scope.labels.get(members, ()) if members else (), call
                )
    return None


def pairs_axis(scope: Scope, name: str, size: int, labels: tuple[str, ...], node: Node) -> Axis:
    """The axis of the correlations between `size` things, labelled like `a,b`."""
    if not 2 <= size <= MOST_CORRELATED:
        raise ModelError(node.span, f"correlations need from 2 to {MOST_CORRELATED} quantities")
    labels = labels or tuple(map(str, range(1, size + 1)))
    axis = correlation_axis(name, size)
    scope.labels[axis] = tuple(f"{labels[j]},{labels[i]}" for i in range(size) for j in range(i))
    return axis


def _categories(scope: Scope, outcome: Declaration, stated: int = 0) -> tuple[int, tuple[str, ...]]:
    """How many categories an outcome has, and their labels if it has any."""
    value = observed_value(scope, outcome)
    levels = scope.levels.get(value, ())
    cells = np.nan_to_num(scope.cells(value))
    key = f"categories {outcome.name}"
    seen = 0 if scope.prediction else len(levels) or int(min(cells.max(), 1e18))
    size = scope.frozen[key] = max(seen, scope.frozen.get(key, 0))
    if size > MAX_CATEGORIES:
        place = scope.place(value.axes, int(np.argmax(cells))) or scope.dataset.source
        message = (
            f"`{outcome.name}` has {numeral(size)} categories; the limit is {MAX_CATEGORIES:,}"
        )
        raise DataError(place, message, "Treat it as a count or a measurement.")
    if max(size, stated) < 2:
        raise ModelError(
            outcome.span,
            f"the data do not show how many categories `{outcome.name}` has",
            f"List them: `{outcome.name} = levels({outcome.name}, [...])`.",
        )
    return size, levels
