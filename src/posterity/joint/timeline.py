"""The labels of an index as places in time or space."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..data.column import quoted
from ..data.dates import is_date, to_date
from ..errors import DataError, ModelError
from ..findings import Finding
from ..graph import Array
from ..notation import Name, Node, Text, quote
from .factors import factor
from .scope import Scope
from .wording import listing

_DAY = 86_400
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 7 * _DAY, "day": _DAY, "hour": 3600, "minute": 60, "second": 1}
UNITS = (*_MONTHS, *_SECONDS)


def places(scope: Scope, index: Name, user: str, unit: Node | None) -> Array:
    """A number for each label: itself, a date in some unit, or its place in a stated order."""
    found = factor(scope, index)
    labels = found.levels
    if not labels:
        raise DataError(scope.dataset.source, f"`{index.name}` has only empty cells")
    kind = scope.freeze(f"places {index.name}", lambda: _kind(labels[0], found.stated))
    if unit is not None and kind != "date":
        message = f"`unit` is for dates, but `{index.name}` does not hold any"
        raise ModelError(unit.span, message, "Remove it: numbers are taken as they are.")
    if kind == "label":
        return np.arange(len(labels), dtype=float)
    for code, label in enumerate(labels):
        if not (is_date if kind == "date" else _is_number)(label):
            raise DataError(
                _first_place(scope, index, code),
                f"`{index.name}` is {quoted(label)}, but line {index.span.line} needs a {kind}",
                "Index by numbers or by dates, or state the order of the labels: "
                f'`{quote(index.name)} = levels({quote(index.name)}, ["first", "second"])`.',
            )
    if kind == "number":
        return np.array(labels, float)
    dates = np.array([to_date(label, True) for label in labels], "datetime64[us]")
    name, shift = scope.freeze(f"unit {user} {index.name}", lambda: _unit(dates, unit))
    times = _in_units(dates, name, shift)
    if unit is None and len(times) > 1 and np.median(np.diff(np.sort(times))).round(6) != 1:
        message = (
            f"The dates in `{index.name}` are unevenly spaced, and `{user}` counts them in "
            f'{name}s. To choose, add `unit="{name}"` or another unit to its prior.'
        )
        scope.note(Finding("data", message, line=index.span.line))
    return times


def _is_number(label: str) -> bool:
    with suppress(ValueError):
        return bool(np.isfinite(float(label)))
    return False


def _kind(label: str, is_stated: bool) -> str:
    if not _is_number(label) and is_date(label):
        return "date"
    return "label" if is_stated and not _is_number(label) else "number"


def _first_place(scope: Scope, index: Name, code: int) -> str | None:
    for codes in factor(scope, index).codes.values():
        if scope.is_data(codes) and (rows := scope.cells(codes) == code).any():
            return scope.place(codes.axes, int(np.argmax(rows)))
    return scope.dataset.source


def _unit(dates: Array, stated: Node | None) -> tuple[str, int]:
    """The longest unit in which the dates are whole steps apart, and days to add to them.

    Adding a day makes the last days of months as regular as the first.
    """
    names: Sequence[str] = UNITS if len(dates) > 1 else ["day"]
    if stated is not None:
        if not (isinstance(stated, Text) and stated.value in UNITS):
            mend = f'Write `unit="day"`, with one of {listing(UNITS)}.'
            raise ModelError(stated.span, "this is not a unit of time", mend)
        names = [stated.value]
    for name in names:
        for shift in 0, 1:
            times = _in_units(dates, name, shift)
            if np.abs(times - times.round()).max() < 1e-9:
                return name, shift
    return names[-1], 0


def _in_units(dates: Array, unit: str, shift: int) -> Array:
    """The time since the first label."""
    second = np.timedelta64(1, "s")
    if unit in _SECONDS:
        return np.asarray((dates - dates[0]) / second / _SECONDS[unit])
    dates = dates + np.timedelta64(shift, "D")
    months = dates.astype("datetime64[M]")
    times = months.astype(int) + (dates - months) / second / (31 * _DAY)
    return np.asarray((times - times[0]) / _MONTHS[unit])
