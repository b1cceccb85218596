"""Named axes. Values line up by the names of their axes, never by position."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """What an axis runs over. Arrays and loops put the lower kinds outermost."""

    ROWS = 0
    GROUPS = 1
    ELEMENTS = 2  # Predictors, categories, cutpoints, candidates.


class Axis(NamedTuple):
    """Rows and groups get their sizes at run time; elements have theirs in `size`."""

    kind: Kind
    name: str
    size: int = 0


Axes = tuple[Axis, ...]
Sizes = Mapping[Axis, int]


def size_of(axis: Axis, sizes: Sizes) -> int:
    return axis.size or sizes[axis]


def shape_of(axes: Axes, sizes: Sizes) -> tuple[int, ...]:
    return tuple(size_of(axis, sizes) for axis in axes)


def union(*groups: Iterable[Axis]) -> Axes:
    """All the axes, in the one order that every array uses."""
    return tuple(sorted({axis for group in groups for axis in group}))


def without(axes: Axes, *dropped: Axis) -> Axes:
    return tuple(axis for axis in axes if axis not in dropped)
