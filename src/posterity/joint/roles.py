"""Which names are data, and which of those before `~` are observed.

A slip here would give a wrong answer silently, so whatever is doubtful is refused.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from ..data import Column, Dataset
from ..errors import ModelError
from ..findings import Finding
from ..graph import Array
from ..notation import Name, written
from .joint import Purpose
from .outline import Declaration, Outline, closure, is_condition, twice
from .wording import listing, nearest


class Roles(NamedTuple):
    """`columns` has each name that stands for data; None is an outcome that a prior lacks."""

    columns: dict[str, Column | None]
    outcomes: frozenset[str]  # Names of declarations.
    predictors: frozenset[str]  # The declarations that others read.
    informed: frozenset[str]  # The outcomes, and the declarations upstream of them.
    findings: tuple[Finding, ...] = ()


def assign(outline: Outline, dataset: Dataset, purpose: Purpose, *, first: bool) -> Roles:
    """Match a model's names to the data. `first` is false when an earlier fit vouches for them."""
    parents = {name: outline.parents(each) for name, each in outline.declarations.items()}
    read = frozenset(parent for each in parents.values() for parent in each)
    exact = {name.name for name in outline.mentions() if name.name in dataset}
    taken = {name for name in exact if outline.is_column(name)}
    columns: dict[str, Column | None] = {}
    outcomes, optional = set(), outline.censoring()
    for declaration in outline.declarations.values():
        if outline.is_derived(declaration):
            outcomes.add(declaration.name)
            optional |= set(outline.sources(declaration))
        elif found := _columns_of(declaration, dataset, taken, declaration.name in read):
            outcomes.add(declaration.name)
            columns |= found
    for name in _data_names(outline):
        if name.name not in columns:
            columns[name.name] = _loosely(name.name, dataset, taken)
        if columns[name.name] is None and not (purpose == "prior" and name.name in optional):
            raise undefined(name, outline, dataset)

    used = {column.name for column in columns.values() if column is not None}
    for declaration in outline.declarations.values():
        if declaration.name in outcomes:
            _check_outcome(declaration, outline, outcomes)
            if first and declaration.name in read:
                _refuse_captured(declaration, outline, columns)
        elif any(parent not in outcomes for parent in parents[declaration.name]):
            _refuse_near_miss(declaration, dataset, used)
    informed = closure(outcomes, parents)
    _check_forecasts(outline, dataset, parents, informed, purpose)
    hidden = [_hides(outline, name) for name in outline.definitions if name in exact - taken]
    return Roles(columns, frozenset(outcomes), read, informed, tuple(hidden))


def undefined(name: Name, outline: Outline, dataset: Dataset) -> ModelError:
    """The error for a name that neither the model nor the data have."""
    lines = {key: each.span.line for key, each in outline.declared.items() if key[0] != "`"}
    lines |= {key: each.span.line for key, each in outline.definitions.items()}
    near = nearest(name.name, [each for each in (*dataset, *lines) if each != name.name])
    if near in lines:
        mend = f"Did you mean `{near}` (line {lines[near]})?"
    elif near:
        mend = f"Did you mean the column `{near}`?"
    else:
        columns = f" (which have {listing(list(dataset))})" if dataset else ""
        mend = f"Give it a prior with `~`, define it with `=`, or add it to the data{columns}."
    before = name.span.text[: name.span.column]
    if before.count("[") > before.count("]") and near not in dataset:
        mend = f'If it is a label, put it in quotation marks: `"{name.name}"`. {mend}'
    return ModelError(name.span, f"`{name.name}` is not defined", mend)


def _loosely(name: str, dataset: Dataset, taken: Collection[str]) -> Column | None:
    """The column with this name, or one in another case that the model does not spell exactly."""
    column = dataset.find(name)
    return column if column is None or column.name == name or column.name not in taken else None


def _columns_of(
    declaration: Declaration, dataset: Dataset, taken: Collection[str], is_read: bool
) -> dict[str, Column]:
    """The columns that a declaration observes, if any."""
    keys, forecast = declaration.keys, declaration.statement.forecast
    if declaration.indices or forecast:
        for key in keys:
            if key in dataset:
                raise _named_like_a_column(declaration, key)
        return {}
    found = {key: dataset.get(key) if is_read else _loosely(key, dataset, taken) for key in keys}
    columns = {key: column for key, column in found.items() if column is not None}
    if columns and len(columns) < len(keys):
        lacking = next(key for key in keys if key not in columns)
        raise ModelError(
            declaration.span,
            f"`{next(iter(columns))}` is a column of the data, but `{lacking}` is not",
            "Names in one bracket are all observed, or all unknown. Check the spelling.",
        )
    return columns


def _named_like_a_column(declaration: Declaration, key: str) -> ModelError:
    if declaration.statement.forecast:
        mend = "Remove `predict` to observe the column, or give the forecast another name."
        return ModelError(declaration.span, f"the forecast `{key}` is also a column", mend)
    return ModelError(
        declaration.span,
        f"`{key}` has an index, so it is an unknown, but the data have a column `{key}`",
        "Rename the unknown. To observe the column, write it without an index.",
    )


def _data_names(outline: Outline) -> Iterable[Name]:
    """The mentions of names that nothing in the model gives a meaning."""
    for mention in outline.mentions():
        name = mention.name
        undeclared = name not in outline.declared or name in outline.definitions
        if undeclared and outline.is_column(name) and name != "row":
            yield mention


def _check_outcome(declaration: Declaration, outline: Outline, outcomes: Collection[str]) -> None:
    if not outline.is_derived(declaration):
        return
    drawn = [outline.declared.get(key) for key in outline.sources(declaration)]
    unknown = next((each for each in drawn if each and each.name not in outcomes), None)
    definition = next(filter(None, map(outline.definitions.get, declaration.keys)), None)
    if definition and (
        unknown
        or declaration.indices
        or declaration.parts
        or declaration.statement.forecast
        or not drawn
    ):
        raise twice(definition.name.name, declaration.span, definition.name.span)
    if unknown or not drawn or declaration.statement.forecast:
        raise ModelError(
            declaration.span,
            "a condition before `~` must be about columns of the data",
            'Write one like `vote == "yes" ~ Bernoulli(p)`.',
        )


def _refuse_captured(
    declaration: Declaration, outline: Outline, columns: dict[str, Column | None]
) -> None:
    """A slope `b` must not turn into data because there happens to be a column `b`."""
    sources = [columns.get(key) for key in outline.sources(declaration)]
    is_constant = all(key in outline.definitions for key in outline.reads(declaration))
    if not is_constant or declaration.parts or is_condition(declaration.subject):
        return
    if all(each is not None and not (each.single or empty_cells(each).any()) for each in sources):
        if definition := outline.definitions.get(declaration.name):
            raise twice(declaration.name, declaration.span, definition.name.span)
        raise ModelError(
            declaration.span,
            f"`{declaration.name}` looks like an unknown, but the data have a column of that name",
            "Rename the unknown. If the column is meant, remove its prior: it has no empty cells.",
        )


def empty_cells(column: Column) -> Array:
    """Whether each row is empty."""
    if column.kind == "numbers":
        return np.asarray(np.isnan(column.numbers()).reshape(len(column), -1).any(1))
    return column.labels(case_matters=True, na_is_empty=True).codes < 0


def _refuse_near_miss(declaration: Declaration, dataset: Dataset, used: Collection[str]) -> None:
    """A mediator `m` must not turn into an unknown because its column is spelt `M`."""
    if declaration.indices or declaration.statement.forecast:
        return
    for key in declaration.keys:
        column = dataset.find(key)
        if column is not None and column.name not in used:
            raise ModelError(
                declaration.span,
                f"`{key}` is taken as an unknown, but the data have a column `{column.name}`",
                f"To observe the column, spell it `{column.name}`. Otherwise rename the unknown.",
            )


def _check_forecasts(
    outline: Outline,
    dataset: Dataset,
    parents: dict[str, list[str]],
    informed: Collection[str],
    purpose: Purpose,
) -> None:
    for each in outline.declarations.values():
        if each.statement.forecast and each.name in informed:
            message = f"`{each.name}` is marked as a forecast, but the data inform it"
            raise ModelError(each.span, message, "Remove `predict`.")
    idle = [
        each
        for each in outline.declarations.values()
        if each.name not in informed and not each.statement.forecast
    ]
    if idle and purpose == "fit":
        read = {parent for each in idle for parent in parents[each.name]}
        raise _idle(next((each for each in idle if each.name not in read), idle[0]), dataset)


def _idle(declaration: Declaration, dataset: Dataset) -> ModelError:
    name = declaration.name
    forecast = f"mark it as a forecast: `predict {written(declaration.target)} ~ ...`."
    if near := nearest(name, dataset):
        mend = f"Did you mean the column `{near}`? Otherwise remove it, or {forecast}"
    else:
        columns = f" (which have {listing(list(dataset))})" if dataset else ""
        mend = f"Add it to the data{columns}, use it, remove it, or {forecast}"
    message = f"`{name}` is not in the data, and nothing observed depends on it"
    return ModelError(declaration.span, message, mend)


def _hides(outline: Outline, name: str) -> Finding:
    line = outline.definitions[name].span.line
    message = f"`{name}` is defined on line {line}, so the column `{name}` is not used."
    return Finding("data", message, line=line)
