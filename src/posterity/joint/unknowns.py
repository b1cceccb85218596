"""Names before `~` that are not in the data: unknowns and forecasts."""

import numpy as np

from ..data.column import quoted
from ..distributions import Distribution, Process
from ..errors import DataError, ModelError
from ..graph import Array, Axes, Axis, Expr, Kind, inputs, pick, placeholder, union, without
from ..notation import Name, written
from . import groups
from .families import Built, build, check_family, uncensored
from .indexing import vector_axis
from .joint import Role, Variable
from .outline import Declaration
from .predictors import sole_table
from .processes import build_process
from .scope import Scope, along, tagged
from .validation import EVERY_ROW, check_arguments, check_conditions
from .vectors import out_of_place
from .wording import listing


def bind_unknown(scope: Scope, declaration: Declaration) -> None:
    """Add an unknown or a forecast to the scope."""
    name, prediction = declaration.name, scope.prediction
    is_prior = not declaration.statement.forecast
    built = build_process(scope, declaration) or build(scope, declaration, is_prior=is_prior)
    distribution = built.distribution
    check_family(scope, declaration, distribution)
    role = _role(scope, declaration, distribution)
    for each in distribution.walk():
        if each.outcomes_only and role is Role.UNKNOWN:
            message = f"`{each.name}` describes observed values, but `{name}` is not in the data"
            raise ModelError(declaration.span, message, "To bound an unknown, use `Truncated`.")
    read = union(*(expr.axes for expr in distribution.expressions()))
    plate = _indexed_axes(scope, declaration, along(Kind.ROWS, read))
    if role is Role.FORECAST and not declaration.indices:
        plate = along(Kind.ROWS, read)
    group = next(iter(along(Kind.GROUPS, plate)), None)
    _check_axes(scope, declaration, built, plate, group)
    check_arguments(scope, built.arguments)
    check_conditions(scope, distribution, declaration.statement.distribution.span, EVERY_ROW)

    distribution = uncensored(distribution)
    redrawn = bool(prediction and name in prediction.changed)
    if group:
        known = bool(prediction) and not redrawn and role is Role.UNKNOWN
        span = declaration.statement.distribution.span
        distribution = distribution.map(
            lambda expr: groups.onto_groups(scope, expr, group, span, known=known)
        )
    for blank in scope.blanks_in(*distribution.expressions()):
        if blank.column is None:
            message = "`lag` has no value on the first rows, so only an outcome can use it"
            mend = f"If `{name}` is one, give it a column in the data; its cells may be empty."
            raise ModelError(declaration.span, message, mend * (role is Role.FORECAST))
        raise scope.empty_cell(blank, blank.where)

    axes = union(plate, distribution.event_axes())
    scope.require_room(axes, declaration.span)
    node = placeholder(tagged(name, "redrawn") if redrawn else name, *axes)
    if prediction and name in prediction.do:
        scope.data[node] = _set_value(scope, declaration, built, axes)
    else:
        if group and role is Role.UNKNOWN:
            _check_new_labels(scope, declaration, distribution, group)
        scope.variables.append(
            Variable(
                name,
                role,
                node,
                distribution,
                declaration.span,
                levels=built.levels,
                constants=built.constants,
                parts=declaration.parts,
            )
        )
    give_meaning(scope, declaration, node, distribution, built.levels)


def give_meaning(
    scope: Scope,
    declaration: Declaration,
    value: Expr,
    distribution: Distribution,
    levels: tuple[str, ...],
) -> None:
    """Say what other statements read when they mention a declaration's names."""
    if levels:
        scope.levels[value] = levels
    for place, key in enumerate(declaration.keys):
        event = distribution.event_axes()
        scope.meanings[key] = pick(value, event[0], place) if declaration.parts else value


def _role(scope: Scope, declaration: Declaration, distribution: Distribution) -> Role:
    """Without data, a prior takes as an outcome whatever looks like one."""
    if declaration.statement.forecast:
        return Role.FORECAST
    read = inputs(*distribution.expressions())
    simulated = {each.node for each in scope.variables if each.role is Role.FORECAST}
    if scope.purpose == "prior" and not simulated.isdisjoint(read):
        return Role.FORECAST
    if declaration.name in scope.roles.informed or declaration.indices:
        return Role.UNKNOWN
    on_rows = any(along(Kind.ROWS, expr.axes) for expr in distribution.expressions())
    is_last = declaration.name not in scope.roles.predictors
    is_random = any(each.node in read for each in scope.variables)
    return Role.FORECAST if on_rows or (is_last and is_random) else Role.UNKNOWN


def _indexed_axes(scope: Scope, declaration: Declaration, rows: Axes) -> Axes:
    """The axes that a declaration's indices give it. `rows` are those that its prior reads."""
    axes: list[Axis] = []
    ways: list[Name] = []
    for index in declaration.indices:
        if [each.name for each in declaration.indices].count(index.name) > 1:
            raise ModelError(index.span, f"`{index.name}` is in this index twice")
        if index.name == "row":
            axes += rows or sole_table(scope, index.span, _users_columns(scope, declaration))
        elif axis := vector_axis(scope, index):
            axes.append(axis)
        else:
            ways.append(index)
    axes += [groups.group_axis(scope, ways)] if ways else []
    if len(along(Kind.ELEMENTS, tuple(axes))) > 1 or len({a for a in axes if not a.size}) > 1:
        message = "an index can hold one set of `columns`, and either labels or `row`"
        raise ModelError(declaration.span, message)
    return union(axes)


def _users_columns(scope: Scope, declaration: Declaration) -> list[str]:
    """The names in the statements that read a declaration, whose rows it must share."""
    outline = scope.outline
    users = [d for d in outline.declarations.values() if declaration.name in outline.parents(d)]
    return [key for user in users for key in (*user.keys, *outline.reads(user))]


def _check_axes(
    scope: Scope, declaration: Declaration, built: Built, plate: Axes, group: Axis | None
) -> None:
    event = built.distribution.event_axes()
    if len(along(Kind.ELEMENTS, union(plate, event))) > 1:
        raise ModelError(declaration.span, "a vector cannot be indexed by `columns` as well")
    for argument in built.arguments:
        for axis in without(argument.expr.axes, *plate):
            if axis.kind is Kind.GROUPS:
                raise out_of_place(scope, argument.node, axis, None)
            if axis.kind is Kind.ROWS and not group:
                raise _reads_a_column(scope, declaration, argument.expr)


def _reads_a_column(scope: Scope, declaration: Declaration, expr: Expr) -> ModelError:
    name = declaration.name
    on_rows = [node for node in inputs(expr) if along(Kind.ROWS, node.axes)]
    columns = [scope.sources[node].name for node in on_rows if node in scope.sources]
    what = f"the column `{columns[0]}`" if columns else "something that varies by row"
    near = next((each for each in scope.dataset if each.casefold() == name.casefold()), None)
    mend = f"To observe the column `{near}`, spell it so." if near else "If it is data, add it."
    return ModelError(
        declaration.span,
        f"`{name}` is not in the data, so it is one unknown, but its distribution reads {what}",
        f"{mend} For one unknown a row, write `{written(declaration.subject)}[row]`.",
    )


def _check_new_labels(
    scope: Scope, declaration: Declaration, distribution: Distribution, group: Axis
) -> None:
    """A new label needs a population to be drawn from."""
    if scope.prediction is None or scope.prediction.fitted.purpose == "prior":
        return
    old = scope.prediction.fitted.sizes.get(group, 0)
    has_population = not all(map(scope.is_data, distribution.expressions()))
    has_population |= isinstance(distribution, Process)
    if scope.sizes[group] == old or (
        has_population and group not in scope.prediction.fitted.scope.averaged
    ):
        return
    place = None
    for codes in groups.all_codes(scope, group, declaration.span):
        if scope.is_data(codes) and (rows := scope.array(codes) == old).any():
            place = scope.place(codes.axes, int(np.argmax(rows)))
    reason = (
        "is summed over the fitted ones" if has_population else "has no population to draw from"
    )
    raise DataError(
        place or scope.dataset.source,
        f"the `{group.name}` {quoted(scope.labels[group][old])} was not in the fit, and "
        f"`{written(declaration.target)}` {reason}",
        f"Use the fitted labels ({listing(scope.labels[group][:old])})"
        + ("." if has_population else ", or give its prior unknowns, like `Normal(mu, tau)`."),
    )


def _set_value(scope: Scope, declaration: Declaration, built: Built, axes: Axes) -> Array:
    """The value that `do` gives to an unknown."""
    assert scope.prediction is not None
    column = scope.prediction.do[declaration.name]
    if built.levels:
        if column.text(0) not in built.levels:
            message = f"`{declaration.name}` cannot be set to {quoted(column.text(0))}"
            raise DataError(None, message, f"Its labels are {listing(built.levels)}.")
        values = np.array([built.levels.index(column.text(0)) + 1.0])
    else:
        values = column.numbers()
    if len(values) > 1 and values.shape != scope.shape(axes):
        raise DataError(None, f"`{declaration.name}` cannot be set to {len(values)} values")
    return np.broadcast_to(values if len(values) > 1 else values[0], scope.shape(axes))
