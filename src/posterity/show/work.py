"""The arithmetic of a fit, laid out as it would be on paper."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engines.work import Arithmetic, Worked
from .digits import count, number
from .table import Cells, Table

_MAX_ROWS = 200
_MAX_NOTES = 6
_ALL_DIGITS = 10


def work_table(parts: Sequence[Worked | Arithmetic], *, is_drawn: bool) -> Table:
    """One table for all the parts of `engines.work.work`."""
    if sums := [each for each in parts if isinstance(each, Arithmetic)]:
        return _sums(sums)
    tables = [each for each in parts if isinstance(each, Worked)]
    table = _one(tables[0]) if len(tables) == 1 else _several(tables)
    if is_drawn:
        table.notes += ("The posterior is counted from draws, so these figures are rough.",)
    return table


def _figures(worked: Worked) -> dict[str, Cells]:
    columns: dict[str, Cells | None] = {
        "prior": worked.prior,
        "ways": worked.ways,
        "likelihood": worked.likelihood,
        "scaled likelihood": worked.scaled_likelihood,
        "product": worked.product,
        "posterior": worked.posterior,
    }
    return {name: cells for name, cells in columns.items() if cells is not None}


def _rule(worked: Worked) -> str:
    factor = "scaled likelihood" if worked.likelihood is None else "likelihood"
    return f"product = prior × {factor}; posterior = product / total"


def _one(worked: Worked) -> Table:
    figures = _figures(worked)
    candidates = {
        f"`{name}`" if name in figures else name: _listed(values)
        for name, values in worked.candidates.items()
    }
    notes = [f"{_rule(worked)}; total = {number(worked.total)}."]
    if worked.ways is not None:
        notes.append(
            f"From a bag of {worked.bag}, there are {count(sum(worked.ways), 'way')} in all "
            "to draw these data in their order."
        )
    return Table(candidates | figures, notes=notes, max_rows=_MAX_ROWS)


def _several(tables: Sequence[Worked]) -> Table:
    """A run of rows for each unknown, with the others averaged out."""
    figures = [_figures(each) for each in tables]
    rows = [
        (name, value if isinstance(value, str) else number(value, _ALL_DIGITS))
        for each in tables
        for name, values in each.candidates.items()
        for value in _listed(values)
    ]
    columns: dict[str, Cells] = {"unknown": [r[0] for r in rows], "value": [r[1] for r in rows]}
    for name in figures[0]:
        if all(name in each for each in figures):
            columns[name] = np.concatenate([each[name] for each in figures])
    notes = [
        f"{', '.join(each.candidates)}: {_rule(each)}; total = {number(each.total)}."
        for each in tables
    ]
    return Table(columns, notes=notes, max_rows=_MAX_ROWS)


def _listed(values: list[Any]) -> list[Any]:
    return [_range(*each) for each in values] if isinstance(values[0], tuple) else values


def _range(low: float, high: float) -> str:
    start, end = number(low, _ALL_DIGITS), number(high, _ALL_DIGITS)
    if math.isinf(low):
        return f"below {end}"
    return f"above {start}" if math.isinf(high) else f"{start} to {end}"


def _sums(updates: Sequence[Arithmetic]) -> Table:
    rows = [
        (f"{each.name}[{label}]" if label else each.name, parameter)
        for each in updates
        for label in each.labels or [""]
        for parameter in each.parameters
    ]
    columns: dict[str, Cells] = {"unknown": [r[0] for r in rows], "parameter": [r[1] for r in rows]}
    for field in "prior", "added", "posterior":
        columns[field] = np.concatenate([getattr(each, field).T.ravel() for each in updates])
    notes = [
        f"{each.name} is {each.family} before the data and after: posterior = prior + added."
        for each in updates[:_MAX_NOTES]
    ]
    return Table(columns, notes=notes)
