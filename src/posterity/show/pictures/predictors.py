"""The columns against which an outcome can be drawn, and the choice between them."""

from typing import NamedTuple

import numpy as np

from ...data import Column
from ...errors import ModelError
from ...graph import Array, Kind, inputs
from ...joint import Joint
from ...notation import Call, Index, expressions, names_in, walk
from .reading import Outcome, is_series

MAX_LINES = 6
_MAX_LABELS = 30
_FEW_LABELS = 12


class Predictor(NamedTuple):
    """Each row's value: a number, a date, or the place of its label among `labels`."""

    name: str
    column: Column | None  # None for the row's number.
    values: Array
    labels: tuple[str, ...] = ()
    is_index: bool = False  # Only the values that occur have a meaning.


def predictors(outcome: Outcome, joint: Joint) -> dict[str, Predictor]:
    """The columns that an outcome's distribution reads, row by row."""
    variable = outcome.variable
    if not variable.plate or variable.plate[0].kind is not Kind.ROWS:
        return {}
    nodes = list(walk(*(node for each in joint.statements for node in expressions(each))))
    if any(isinstance(node, Call) and node.function.name == "lag" for node in nodes):
        return {"row": _row_numbers(outcome, joint)}  # New rows would run on from the last.
    indices = [node.indices for node in nodes if isinstance(node, Index)]
    indexing = {name.name.casefold() for each in indices for name in names_in(*each)}
    serial = {
        way.casefold()
        for each in joint.unknowns
        if is_series(each)
        for way in each.node.axes[0].name.split(",")
    }
    found = {}
    for column in _columns_read(outcome, joint):
        key = column.name.casefold()
        found[column.name] = _predictor(column, key in indexing, key in serial)
    return found


def chosen(
    known: dict[str, Predictor],
    x: str | None,
    by: str | None,
    outcome: Outcome,
    observed: tuple[Array, Array] | None,
) -> tuple[Predictor, Predictor | None]:
    """The predictor along the axis, and the one, if any, that has a line for each label."""
    groups = None if by is None else grouping(known, by, outcome)
    if x is not None and x == by:
        raise ModelError(None, f"`{x}` cannot be both `x` and `by`")
    along = _named(known, x, outcome) if x is not None else _best(known, by, outcome, observed)
    if len(along.labels) > _MAX_LABELS:
        message = f"`{along.name}` has {len(along.labels):,} labels; a curve takes {_MAX_LABELS}"
        raise ModelError(None, message, "Draw the kind `forest` or `shrinkage`.")
    if groups is None:
        others = [each for each in known.values() if each is not along]
        is_plain = len(others) == 1 and 1 < len(others[0].labels) <= MAX_LINES // 2
        return along, others[0] if is_plain else None
    return along, groups


def grouping(known: dict[str, Predictor], by: str, outcome: Outcome) -> Predictor:
    """A predictor as labels, each of which is to have a line or a panel."""
    found = _named(known, by, outcome)
    groups = _labelled(found.column) if found.column else found
    if not 0 < len(groups.labels) <= MAX_LINES:
        message = f"`by` takes a column with at most {MAX_LINES} labels, which `{by}` is not"
        raise ModelError(None, message)
    return groups


def _named(known: dict[str, Predictor], name: str, outcome: Outcome) -> Predictor:
    if name not in known:
        listed = ", ".join(f"`{each}`" for each in list(known)[:20]) or "none"
        message = f"`{name}` is not a predictor of `{outcome.name}`"
        raise ModelError(None, message, f"Its predictors are: {listed}.")
    return known[name]


def _best(
    known: dict[str, Predictor],
    by: str | None,
    outcome: Outcome,
    observed: tuple[Array, Array] | None,
) -> Predictor:
    def merit(each: Predictor) -> tuple[bool, float]:
        if observed is None or each.values.dtype.kind != "f":
            return not each.labels, 0.0
        pairs = np.array([each.values[observed[0]], observed[1]])
        pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
        varies = pairs.size and np.ptp(pairs, axis=1).all()
        return not each.labels, abs(np.corrcoef(pairs)[0, 1]) if varies else 0.0

    usable = [
        each
        for each in known.values()
        if each.name != by and len(each.labels) <= _FEW_LABELS and len(each.labels) != 1
    ]
    if not usable:
        message = f"`{outcome.name}` has no predictor to draw a curve against"
        raise ModelError(None, message, "Draw the kind `predictive`.")
    return max(usable, key=merit)


def _columns_read(outcome: Outcome, joint: Joint) -> list[Column]:
    """Those that move the expected value, where there is a formula for it."""
    law, scope = outcome.variable.distribution, joint.scope
    mean = outcome.expected()
    moving = law.expressions() if mean is None else [mean]
    ignored = set(outcome.variable.columns)
    names = []
    for node in inputs(*moving):
        if outcome.variable.plate[0] not in node.axes:
            continue
        if node in scope.sources:
            names.append(scope.sources[node].name)
        for axis in node.axes:  # A matrix has the names of its columns as labels.
            names += joint.labels.get(axis, ()) if axis.kind is Kind.ELEMENTS else ()
    columns = (joint.dataset.get(name) for name in dict.fromkeys(names) if name not in ignored)
    return [each for each in columns if each and not each.single and len(each.shape) == 1]


def _predictor(column: Column, is_index: bool, is_serial: bool) -> Predictor:
    if column.kind == "dates" and is_serial:
        return Predictor(column.name, column, column.dates(), is_index=True)
    if column.kind != "numbers" or (is_index and not is_serial):
        return _labelled(column)
    values = column.numbers()
    if not is_serial and len(np.unique(values[~np.isnan(values)])) <= 2:
        return _labelled(column)
    return Predictor(column.name, column, values, is_index=is_serial)


def _labelled(column: Column) -> Predictor:
    codes, levels, _ = column.labels(case_matters=True)
    return Predictor(column.name, column, np.where(codes < 0, np.nan, codes), levels)


def _row_numbers(outcome: Outcome, joint: Joint) -> Predictor:
    return Predictor("row", None, np.arange(1.0, len(outcome.seen(joint)) + 1))
