"""Datasets side by side, as sources of one fit, and end to end, as batches of an update."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from posterity.data.column import Batch, Column
from posterity.data.dataset import Dataset
from posterity.errors import DataError
from posterity.findings import Finding

Outcomes = Mapping[str, Collection[str]]


def combine(parts: Sequence[Dataset], overriding: bool) -> Dataset:
    """Every part's columns, with its tables kept apart from those of the others.

    With `overriding`, a single value replaces anything of its name before it.
    """
    columns: list[Column] = []
    findings = [finding for part in parts for finding in part.findings]
    tables: dict[tuple[int, int], int] = {}
    for number, part in enumerate(parts):
        for name, column in part.items():
            if column.table is not None:
                table = tables.setdefault((number, column.table), len(tables))
                column = Column(name, column.batches, table)
            elif overriding:
                if any(other.name == name and not other.single for other in columns):
                    message = f"The single value given for `{name}` replaces the column `{name}`."
                    findings.append(Finding("data", message))
                columns = [other for other in columns if other.name != name]
            columns.append(column)
    return Dataset(columns, _sources(parts), findings)


def append(old: Dataset, new: Dataset, outcomes: Outcomes | None) -> Dataset:
    """See `Dataset.append`."""
    fresh = {name: column for name in old if (column := _counterpart(name, old, new)) is not None}
    if not fresh:
        raise DataError(
            new.source,
            "the new data hold none of the names that the fit used",
            f"Give new values for {', '.join(f'`{name}`' for name in old)}.",
        )
    if outcomes:
        old = _split_by_outcome(old, fresh, outcomes)
    columns = dict(old)
    spare_tables = itertools.count(max(old.tables, default=-1) + 1)
    for names in _row_sets(old, fresh, outcomes):
        if not any(name in fresh for name in names):
            continue
        _refuse_if_lacking(names, fresh, new)
        old_rows, new_rows = (_rows([side[name] for name in names]) for side in (old, fresh))
        tables = [old[name].table for name in names if not old[name].single]
        table = tables[0] if tables else next(spare_tables)
        for name in names:
            if old[name].shape[1:] != fresh[name].shape[1:]:
                message = f"the new rows of `{name}` are not as wide as the earlier ones"
                raise DataError(new.source, message)
            if columns[name] is not old[name]:
                message = f"`{name}` has a new value, but it serves more than one table"
                raise DataError(new.source, message, "Give it as a column of each, by two names.")
            batches = [*_spread(old[name], old_rows), *_spread(fresh[name], new_rows)]
            columns[name] = Column(name, batches, table)
    for name, column in fresh.items():
        if columns[name] is old[name] and not _unchanged(old[name], column):
            raise DataError(
                new.source,
                f"`{name}` is {column.text(0)} here, but was {old[name].text(0)} in the fit",
                "An update can add observations, but cannot change a constant. Fit again instead.",
            )
    return Dataset(columns.values(), _sources([old, new]), [*old.findings, *new.findings])


def _counterpart(name: str, old: Dataset, new: Dataset) -> Column | None:
    column = new.find(name)
    return None if column is None or (column.name != name and column.name in old) else column


def _split_by_outcome(old: Dataset, fresh: Mapping[str, Column], outcomes: Outcomes) -> Dataset:
    """Part the outcomes that shared a table only by being equally long, and no longer will be."""
    columns = dict(old)
    spare_tables = itertools.count(max(old.tables, default=-1) + 1)
    for table in old.tables:
        names = {name for name, column in old.items() if column.table == table}
        if len({len(fresh.get(name, ())) for name in names}) == 1:
            continue
        groups = _merged(names & {name, *outcomes[name]} for name in outcomes if name in names)
        if sum(map(len, groups)) == len(names):
            for group in groups[1:]:
                spare = next(spare_tables)
                columns |= {name: Column(name, old[name].batches, spare) for name in group}
    return Dataset(columns.values(), old.source, old.findings)


def _merged(groups: Iterable[set[str]]) -> list[set[str]]:
    """The groups, with any that overlap made one."""
    merged: list[set[str]] = []
    for group in groups:
        touching = [other for other in merged if other & group]
        merged = [other for other in merged if not other & group] + [group.union(*touching)]
    return merged


def _row_sets(
    old: Dataset, fresh: Mapping[str, Column], outcomes: Outcomes | None
) -> list[list[str]]:
    """The sets of names that gain rows together: each table, with the single values it needs."""
    sets = {table: [n for n, c in old.items() if c.table == table] for table in old.tables}
    singles = [name for name, column in old.items() if column.single]
    if outcomes is None:
        longest = max(sets, key=old.tables.__getitem__, default=0)
        return list((sets | {longest: [*sets.get(longest, []), *singles]}).values())

    varying = [n for n in singles if n in outcomes or not _unchanged(old[n], fresh.get(n))]
    loose = []
    for outcome, uses in outcomes.items():
        if outcome in fresh:
            needed = [name for name in varying if name in uses]
            if (table := old[outcome].table) is None:
                loose.append({outcome, *needed})
            else:
                sets[table] += [name for name in needed if name not in sets[table]]
    return [*sets.values(), *map(sorted, _merged(loose))]


def _unchanged(old: Column, new: Column | None) -> bool:
    if new is None or not (old.single and new.single):
        return False
    if old.kind == new.kind == "numbers":
        return bool(old.numbers()[0] == new.numbers()[0])
    return old.text(0) == new.text(0)


def _refuse_if_lacking(names: list[str], fresh: Mapping[str, Column], new: Dataset) -> None:
    if lacking := [name for name in names if name not in fresh]:
        given = next(name for name in names if name in fresh)
        raise DataError(
            new.source,
            f"the new data have `{given}` but no `{lacking[0]}`",
            f"Give `{lacking[0]}` too, as a column or as a single value.",
        )


def _rows(columns: list[Column]) -> int:
    first, *others = [column for column in columns if not column.single] or columns
    for other in others:
        if len(other) != len(first):
            raise DataError(
                None,
                f"`{first.name}` has {len(first)} new rows, but `{other.name}` has {len(other)}",
                "Give one value of each for every new row.",
            )
    return len(first)


def _spread(column: Column, rows: int) -> Sequence[Batch]:
    return column.take(np.zeros(rows, np.int64)).batches if column.single else column.batches


def _sources(parts: Sequence[Dataset]) -> str:
    return ", ".join(dict.fromkeys(part.source for part in parts if part.source))
