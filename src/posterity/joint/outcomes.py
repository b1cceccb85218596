"""Names before `~` that are in the data: which rows count, and what becomes of empty cells."""

from collections.abc import Sequence

import numpy as np

from ..distributions import Censored, Distribution, Integers
from ..errors import DataError, ModelError
from ..findings import Finding
from ..graph import (
    ONE,
    Array,
    Axes,
    Axis,
    Expr,
    Kind,
    gather,
    placeholder,
    spread,
    stack,
    union,
    where,
)
from ..notation import Name, names_in
from .factors import relabelled, unordered
from .families import Built, build, check_family, uncensored
from .groups import onto_one
from .joint import Role, Variable
from .lengths import CATEGORICAL, has_stated_order, observed_value, uses
from .outline import Declaration
from .scope import Blank, Scope, along, tagged
from .unknowns import give_meaning
from .validation import (
    Mask,
    check_arguments,
    check_conditions,
    check_observed,
    is_fixed,
    require_finite,
)
from .vectors import check_plates, elements, moved, out_of_place
from .wording import counted


def bind_outcome(scope: Scope, declaration: Declaration) -> None:
    """Add an outcome to the scope, and an unknown for its empty cells if others read it."""
    if scope.prediction and declaration.name in scope.prediction.fixed:
        _fix(scope, declaration)
        return
    name, span = declaration.name, declaration.span
    reads_itself = not scope.outline.reads(declaration).keys().isdisjoint(declaration.keys)
    with scope.holding([name] * reads_itself):
        built = build(scope, declaration, is_prior=False)
    check_family(scope, declaration, built.distribution)
    if any(isinstance(each, Censored) for each in built.distribution.walk()):
        _refuse_censored_predictor(scope, declaration)
    if scope.purpose != "fit":
        built = built._replace(distribution=uncensored(built.distribution))
    observed, levels = _observed(scope, declaration, built)
    distribution, rows = _on_shared_rows(scope, declaration, built, observed)

    missing = scope.blanks_in(observed)
    lacking = scope.blanks_in(*distribution.expressions())
    empty = _any(scope, missing, rows)
    counts = _rows_that_count(scope, declaration, empty, lacking, rows)
    check_arguments(scope, built.arguments, Mask(rows, counts))
    check_conditions(
        scope, distribution, declaration.statement.distribution.span, Mask(rows, counts)
    )
    is_fit = scope.purpose == "fit"
    if is_fit or name in scope.roles.predictors:
        require_finite(scope, observed, declaration.subject)
        check_observed(
            scope, name, observed, distribution, span, Mask(rows, ~empty & (counts | is_fit))
        )

    node = placeholder(name, *rows, *distribution.event_axes())
    seen = ONE if counts.all() else scope.store(tagged(name, "seen"), rows, counts)
    if is_fit:
        scope.data[node] = _with_fillers(scope, observed, distribution, node.axes, empty)
    elif seen is not ONE:
        scope.data[node] = spread(scope.cells(observed), observed.axes, node.axes, scope.sizes)
    role = Role.OBSERVED if is_fit else Role.FORECAST
    columns = tuple(scope.column_names(scope.outline.sources(declaration)))
    variable = Variable(
        name, role, node, distribution, span, seen, levels, (), columns, declaration.parts
    )
    scope.variables.append(variable)
    if observed in scope.sources:
        scope.sources[node] = scope.sources[observed]

    left_out, value = empty, node
    if name in scope.roles.predictors:
        value, left_out = _as_predictor(scope, variable, observed, missing, lacking)
    elif missing and is_fit:
        scope.blanks[node] = missing
    if is_fit:
        _note_left_out(scope, declaration, missing, left_out, rows)
    scope.outcome_values[name] = value
    give_meaning(scope, declaration, value, distribution, levels)


def _refuse_censored_predictor(scope: Scope, declaration: Declaration) -> None:
    """A limit taken for the true value would bias whatever it predicts."""
    outline, name = scope.outline, declaration.name
    for reader in outline.declarations.values():
        if name in outline.parents(reader, scope.roles.outcomes):
            raise ModelError(
                reader.span,
                f"`{name}` is censored (line {declaration.span.line}), so it cannot predict "
                f"`{reader.name}`: some of its cells are only limits",
                "To predict from the recorded values, copy the column under another name.",
            )


def _fix(scope: Scope, declaration: Declaration) -> None:
    """Make an outcome mean its column, which a prediction sets or takes as given."""
    assert scope.prediction is not None
    fitted = scope.prediction.fitted.variables
    levels = next((each.levels for each in fitted if each.name == declaration.name), ())
    if declaration.parts:
        for part in names_in(declaration.subject):
            scope.meanings[part.name] = scope.observed_value(part)
    else:
        value = observed_value(scope, declaration)
        value = relabelled(scope, value, levels, declaration.subject) if levels else value
        scope.meanings[declaration.keys[0]] = value


def _observed(scope: Scope, declaration: Declaration, built: Built) -> tuple[Expr, tuple[str, ...]]:
    """An outcome's observations as an expression of data, and their labels if they have any."""
    subject, event = declaration.subject, built.distribution.event_axes()
    if declaration.parts:
        names = names_in(subject)
        parts = [scope.observed_value(name) for name in names]
        check_plates(scope, parts, names)
        for part, name in zip(parts, names, strict=True):
            if axis := elements(part):
                raise out_of_place(scope, name, axis, None)
        return stack(parts, event[0]), ()
    value = observed_value(scope, declaration)
    if (axis := elements(value)) and not event:
        raise out_of_place(scope, subject, axis, None)
    if event and not axis and not _any(scope, scope.blanks_in(value), value.axes).all():
        raise ModelError(
            subject.span,
            f"`{built.distribution.name}` draws a vector, but `{declaration.name}` is one column",
            "Name a column for each element, in a bracket: `(a, b, c) ~ ...`.",
        )
    if event:
        return moved(value, event[0], subject), ()
    if built.levels:
        return relabelled(scope, value, built.levels, subject), built.levels
    levels = scope.levels.get(value, ())
    if levels and isinstance(subject, Name):
        _check_labels(scope, declaration, subject, built.distribution, levels)
    return value, levels


def _check_labels(
    scope: Scope, declaration: Declaration, name: Name, law: Distribution, levels: tuple[str, ...]
) -> None:
    """Labels must match the categories of their distribution, one for one and in a known order."""
    support = law.support()
    if not (uses(declaration, *CATEGORICAL) and isinstance(support, Integers) and support.upper):
        raise ModelError(
            name.span,
            f"`{name.name}` holds labels, but `{law.name}` gives numbers",
            f'Use `Categorical` or `OrderedLogit`, or observe `{name.name} == "{levels[0]}"`.',
        )
    if (size := int(scope.array(support.upper))) != len(levels):
        raise ModelError(
            name.span,
            f"`{name.name}` has {counted(len(levels), 'label')}, but its distribution has {size}",
            f"List every label: `{name.name} = levels({name.name}, [...])`.",
        )
    named = any(scope.labels.get(axis) == levels for e in law.expressions() for axis in e.axes)
    if not (named or has_stated_order(scope, declaration)):
        raise unordered(name, levels)


def _on_shared_rows(
    scope: Scope, declaration: Declaration, built: Built, observed: Expr
) -> tuple[Distribution, Axes]:
    """The distribution and the rows of an outcome, once its arguments are seen to fit them."""
    rows = along(Kind.ROWS, observed.axes)
    for argument in built.arguments:
        for axis in argument.expr.axes:
            if axis.kind is Kind.GROUPS or (axis.kind is Kind.ROWS and rows and axis != rows[0]):
                raise out_of_place(scope, argument.node, axis, rows[0] if rows else None)
    if rows or scope.purpose != "fit":
        read = (expr.axes for expr in built.distribution.expressions())
        return built.distribution, along(Kind.ROWS, union(rows, *read))
    error = ModelError(
        declaration.span,
        f"`{declaration.name}` is a single value, but its distribution varies by row",
        f"Give `{declaration.name}` as a column, with a value for each row.",
    )
    return built.distribution.map(
        lambda expr: onto_one(scope, expr, {}, error, declaration.name)
    ), ()


def _any(scope: Scope, blanks: Sequence[Blank], rows: Axes) -> Array:
    """The rows on which any of these is blank."""
    found = np.zeros(scope.shape(along(Kind.ROWS, rows)), bool)
    for blank in blanks:
        found = found | (blank.where if set(blank.axes) <= set(rows) else True)
    return np.asarray(found)


def _rows_that_count(
    scope: Scope, declaration: Declaration, empty: Array, lacking: Sequence[Blank], rows: Axes
) -> Array:
    """The rows that are observed or simulated. An empty predictor on one of them is refused."""
    pastless = _any(scope, [blank for blank in lacking if blank.column is None], rows)
    needed = ~pastless & ~empty
    if scope.purpose != "fit":
        is_new = empty.all() or bool(scope.prediction and not scope.prediction.same_rows)
        needed = ~pastless if is_new else needed
    for blank in lacking:
        if blank.column is not None and (needed & _any(scope, [blank], rows)).any():
            raise scope.empty_cell(
                blank, needed & blank.where if blank.axes == rows else blank.where
            )
    counts = needed if scope.purpose == "fit" else ~_any(scope, lacking, rows)
    if not counts.any() and scope.is_first:
        problem = "has no values" if empty.all() else "has no row with enough rows before it"
        mend = "Give the first ones, for `lag` to start from." * bool(empty.all() and lacking)
        raise DataError(scope.dataset.source, f"`{declaration.name}` {problem}", mend)
    return np.asarray(counts)


def _with_fillers(
    scope: Scope, observed: Expr, law: Distribution, axes: Axes, empty: Array
) -> Array:
    """The observations, with a value from the support in each empty cell."""
    values, support = scope.array(observed, axes), law.support()
    if empty.any() and isinstance(support, Integers) and is_fixed(scope, support.lower):
        values = np.where(empty, scope.array(support.lower, axes), values)
    elif empty.any() and empty.ndim:
        values = values[np.where(empty, np.argmin(empty), np.arange(len(empty)))]
    return values if values.flags.c_contiguous else values.copy()


def _as_predictor(
    scope: Scope, outcome: Variable, observed: Expr, missing: list[Blank], lacking: list[Blank]
) -> tuple[Expr, Array]:
    """What other statements read for an outcome, and the empty rows that are not imputed."""
    node, rows, prediction = outcome.node, outcome.plate, scope.prediction
    pastless = [blank for blank in missing if blank.column is None]
    empty, unusable = _any(scope, missing, rows), _any(scope, lacking + pastless, rows)
    stuck = empty & unusable if rows == node.axes else empty
    blanks = [Blank(rows, stuck & _any(scope, [each], rows), each.column) for each in missing]
    blanks = [blank for blank in blanks if blank.where.any()]
    source = prediction.fitted if prediction and prediction.same_rows else scope
    is_simulated = source.purpose == "prior" or (prediction and outcome.name in prediction.changed)
    if is_simulated or (prediction and empty.all()):
        scope.blanks[node] = blanks if outcome.seen is not ONE else []
        return node, empty
    value = observed if prediction else node
    if empty.any() and prediction and not prediction.same_rows:
        value = where(scope.store(tagged(outcome.name, "empty"), rows, empty), node, value)
        blanks = []
    elif (empty & ~stuck).any():
        imputed = _imputed(scope, outcome, empty & ~stuck)
        value = where(scope.store(tagged(outcome.name, "empty"), rows, empty), imputed, value)
    scope.blanks[value] = blanks
    return value, stuck


def _imputed(scope: Scope, outcome: Variable, where: Array) -> Expr:
    """Add an unknown for these empty cells of an outcome, and give it back on the rows."""
    name, rows, law = outcome.name, outcome.plate, outcome.distribution
    if not rows:
        raise DataError(scope.dataset.source, f"`{name}` is empty", "Give it a value.")
    if any(each.outcomes_only for each in uncensored(law).walk()):
        message = f"the empty cells of `{name}` cannot be imputed from `{law.name}`"
        raise ModelError(outcome.span, message, "Fill them in, or remove their rows.")
    places = np.flatnonzero(where)
    axis = Axis(Kind.GROUPS, f"empty {name}")
    scope.sizes[axis], scope.labels[axis] = len(places), tuple(map(str, places + 1))
    source = scope.store(tagged(name, "empty rows"), (axis,), places)
    law = uncensored(law).map(lambda expr: gather(expr, rows[0], source))
    node = placeholder(tagged(name, "imputed"), axis)
    unknown = Variable(name, Role.UNKNOWN, node, law, outcome.span, levels=outcome.levels)
    scope.variables.append(unknown)
    codes = scope.store(tagged(name, "among empty"), rows, np.maximum(where.cumsum() - 1, 0))
    return gather(node, axis, codes)


def _note_left_out(
    scope: Scope, declaration: Declaration, missing: list[Blank], left_out: Array, rows: Axes
) -> None:
    """Report the empty cells. Rows that only lack a past, as in `y - lag(y)`, are expected."""
    cells = [blank for blank in missing if blank.column is not None]
    where = left_out & _any(scope, cells, rows)
    if not where.any():
        return
    column = next(blank.column for blank in cells if blank.column is not None)
    count, place = int(where.sum()), column.place(int(np.argmax(where)))
    message = (
        f"`{declaration.name}` is empty on {counted(count, 'row')} (first at {place}), which "
        f"{'is' if count == 1 else 'are'} left out. If the values are missing because of what they "
        "would have been, the answer is biased."
    )
    scope.note(Finding("data", message, count, declaration.span.line))
