"""A fitted model bound again, to the rows and the interventions of a prediction."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from ..data import Column, Dataset, read
from ..errors import DataError, ModelError
from ..graph import Kind
from ..notation import names_in
from .binder import complete
from .expressions import Translator
from .joint import Joint
from .outline import closure, is_call
from .roles import empty_cells
from .scope import Prediction, Scope, along
from .wording import counted, listing, nearest


def for_prediction(
    joint: Joint,
    dataset: Dataset | None = None,
    do: Mapping[str, Any] | None = None,
    *,
    afresh: bool = False,
) -> Joint:
    """A joint whose forecasts are the outcomes on new rows, or by default on the fitted ones.

    `do` sets names to values, and cuts the arrows into them. An outcome that predicts another is
    taken as given where the rows have it, unless it is downstream of `do`. With `afresh` none
    is, and a `lag` looks back on simulated values.
    """
    fitted: Scope = joint.scope
    same_rows = dataset is None or not dataset
    settings = _settings(fitted, do or {})
    if dataset is None or same_rows:
        columns, left_out = _fitted_columns(fitted, joint.dataset), frozenset[str]()
    else:
        columns, left_out = _new_columns(fitted, dataset)
    names = {
        name: column.name for name, column in fitted.roles.columns.items() if column is not None
    }
    for name, setting in settings.items():
        target = names.get(name, name)
        settings[name] = _on_rows(setting, columns.get(target), columns)
        if target in columns:
            columns[target] = Column(target, settings[name].batches, settings[name].table)

    source = joint.dataset if dataset is None or same_rows else dataset
    rows = Dataset(columns.values(), source.source, () if same_rows else source.findings)
    roles = fitted.roles._replace(
        columns={name: rows.get(names.get(name, name)) for name in fitted.roles.columns},
        findings=(),
    )
    fixed, changed = _effects(fitted, settings)
    if afresh:
        changed |= fitted.roles.outcomes
    prediction = Prediction(joint, same_rows, settings, changed, fixed | left_out)
    result = complete(Translator(fitted.outline, roles, rows, joint.frozen, "predict", prediction))
    _refuse_reshaped(joint, result, changed)
    return result


def _refuse_reshaped(fitted: Joint, new: Joint, redrawn: Collection[str]) -> None:
    """An unknown that no longer matches its fitted self would be drawn from its prior."""
    nodes = {each.node for each in fitted.variables}
    for each in new.unknowns:
        is_fresh = each.name in redrawn or along(Kind.ROWS, each.node.axes)
        if each.node not in nodes and not is_fresh:
            message = (
                f"with these rows and settings, `{each.name}` has another shape than in the fit"
            )
            raise ModelError(each.span, message, "Set columns, rather than what is made of them.")


def refuse_unused_clues(new: Joint) -> None:
    """Draws run forward, so a new row's outcome cannot inform what it shares with an empty one."""
    prediction, outline = new.scope.prediction, new.scope.outline
    if prediction.same_rows or prediction.fitted.purpose != "fit":
        return
    declarations = {
        name: each
        for name, each in outline.declarations.items()
        if name not in prediction.changed | prediction.fixed
    }
    latent = {name for name, x in declarations.items() if "row" in (i.name for i in x.indices)}
    parents = {name: latent.intersection(outline.parents(x)) for name, x in declarations.items()}
    sources, empty = {}, {}
    for name, columns in _outcome_columns(prediction.fitted.scope).items():
        if name in declarations and not outline.is_derived(declarations[name]):
            for column in filter(new.dataset.__contains__, columns):
                sources[column] = closure([name], parents)
                empty[column] = empty_cells(new.dataset[column])
    for clue, wanted in permutations(sources, 2):
        shared = min(sources[clue] & sources[wanted], default=None)
        if shared and (~empty[clue] & empty[wanted]).any():
            mend = f"Leave `{clue}` out, or write `{wanted}` as a regression on it."
            if shared in latent:
                mend = (
                    f"Add the rows with `update`, with `{wanted}` empty. Then predict with no data."
                )
            raise ModelError(
                declarations[shared].span,
                f"a prediction cannot use what a new row's `{clue}` tells of `{wanted}` "
                f"through `{shared}`",
                mend,
            )


def _settings(fitted: Scope, do: Mapping[str, Any]) -> dict[str, Column]:
    """The values of `do`, by the names that the model uses."""
    outline = fitted.outline
    known = [*fitted.roles.columns, *fitted.dataset, *outline.definitions, *outline.declarations]
    aliases = {
        column.name: name for name, column in fitted.roles.columns.items() if column is not None
    }
    for name, definition in outline.definitions.items():
        members = names_in(definition.value)
        if is_call(definition.value, "levels") and len(members) == 1:
            aliases[name] = members[0].name
    settings = {}
    for name, value in do.items():
        if name in outline.declared and outline.declared[name].parts:
            raise ModelError(None, f"`{name}` is drawn together with others, so it cannot be set")
        if name not in known:
            near = nearest(str(name), known)
            mend = (
                f"Did you mean `{near}`?" if near else f"It has {listing([*dict.fromkeys(known)])}."
            )
            raise ModelError(None, f"`{name}` cannot be set: the model has no such name", mend)
        column = read({name: value})[name]
        if column.single and not column.text(0).strip():
            raise DataError(None, f"`{name}` cannot be set to an empty value")
        settings[aliases.get(name, name)] = column
    return settings


def _outcome_columns(fitted: Scope) -> dict[str, list[str]]:
    """The names in the data of the columns that each outcome observes."""
    outline = fitted.outline
    return {
        name: fitted.column_names(outline.sources(outline.declarations[name]))
        for name in fitted.roles.outcomes
    }


def _fitted_columns(fitted: Scope, dataset: Dataset) -> dict[str, Column]:
    """The fitted columns. Outcomes that were single values get a table of one row."""
    columns = dict(dataset)
    if not dataset.tables:
        for names in _outcome_columns(fitted).values():
            columns |= {n: Column(n, columns[n].batches, 0) for n in names if n in columns}
    return columns


def _new_columns(fitted: Scope, new: Dataset) -> tuple[dict[str, Column], frozenset[str]]:
    """A column for each of the fit's, empty if the new data lack it; and the outcomes left out."""
    old, outcomes = fitted.dataset, _outcome_columns(fitted)
    aliases = {
        column.name: name for name, column in fitted.roles.columns.items() if column is not None
    }
    found: dict[str, Column] = {}
    for name in old:
        column = new[name] if name in new else new.find(aliases.get(name, name))
        if column is not None and (column.name == name or column.name not in old):
            found[name] = Column(name, column.batches, column.table)
    tables = new.tables or {0: 1}
    longest = max(tables, key=tables.__getitem__)
    homes = {old[name].table: c.table for name, c in found.items() if not c.single}
    given = {old[name].table for name in found}
    left_out = {
        outcome
        for outcome, names in outcomes.items()
        if names and all(old[name].table not in given for name in names)
    }
    if len(left_out) == len(outcomes):
        left_out = set()
    observed = {name for key, names in outcomes.items() if key not in left_out for name in names}
    renewed = given | {old[name].table for name in observed} if observed else set(old.tables)
    spare = max(tables) + 1
    columns = {}
    for name, column in old.items():
        table = homes.get(column.table, longest)
        assert table is not None
        if name in found:
            is_lone_outcome = found[name].single and name in observed
            columns[name] = (
                _spread(found[name], table, tables[table]) if is_lone_outcome else found[name]
            )
        elif column.single and name not in observed:
            columns[name] = column
        elif column.table is not None and column.table not in renewed:
            columns[name] = Column(name, column.batches, spare + column.table)
        else:
            cells = np.full((tables[table], *column.shape[1:]), np.nan)
            columns[name] = Column(name, read({name: cells})[name].batches, table)
    return columns, frozenset(left_out)


def _spread(single: Column, table: int | None, rows: int) -> Column:
    return Column(single.name, single.take(np.zeros(rows, np.int64)).batches, table)


def _on_rows(setting: Column, replaced: Column | None, columns: Mapping[str, Column]) -> Column:
    """A setting on the rows of the column that it replaces."""
    if replaced is None or replaced.single:
        if setting.single:
            return setting
        fitting = (c for c in columns.values() if not c.single and len(c) == len(setting))
        replaced = next(fitting, max(columns.values(), key=len, default=setting))
    if setting.single:
        return _spread(setting, replaced.table, len(replaced))
    if len(setting) != len(replaced):
        message = f"`{setting.name}` is set to {counted(len(setting), 'value')}"
        raise DataError(None, f"{message}, but there are {counted(len(replaced), 'row')}")
    return Column(setting.name, setting.batches, replaced.table)


def _effects(
    fitted: Scope, settings: Mapping[str, Column]
) -> tuple[frozenset[str], frozenset[str]]:
    """The outcomes that `do` sets, and those with all the declarations downstream of it."""
    outline, outcomes = fitted.outline, fitted.roles.outcomes

    def names(keys: Collection[str]) -> set[str]:
        return {*keys, *fitted.column_names(keys)}

    is_frozen = partial(outline.is_frozen, outcomes=outcomes)
    children: dict[str, list[str]] = {}
    fixed = outcomes & settings.keys()
    for name, declaration in outline.declarations.items():
        if name in outcomes and not settings.keys().isdisjoint(names(outline.sources(declaration))):
            fixed |= {name}
        # A prior like `Normal(mean(x), 1)` does not move when `x` is set.
        law = declaration.statement.distribution
        frozen = outline.reach(law).keys() - outline.reach(law, skipped=is_frozen).keys()
        causes = outline.reads(declaration).keys() - frozen
        for key in names(causes) - names(outline.reach(*declaration.indices)):
            parent = outline.declared[key].name if key in outline.declared else key
            children.setdefault(parent, []).append(name)
    return fixed, closure([*settings, *fixed], children)
