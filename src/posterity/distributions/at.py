"""The values of a distribution's arguments, laid out like its draws."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..graph import (
    Array,
    Axes,
    Axis,
    Expr,
    Sizes,
    Values,
    align,
    evaluate,
    placeholder,
    shape_of,
    union,
)


class At:
    """Evaluates expressions to the shape (*batch, *axes). `At()` serves for plain numbers."""

    def __init__(
        self,
        values: Values | None = None,
        sizes: Sizes | None = None,
        axes: Axes = (),
        batch: tuple[int, ...] = (),
    ) -> None:
        self.values: Values = {} if values is None else values
        self.sizes: Sizes = {} if sizes is None else sizes
        self.axes, self.batch = axes, batch

    @property
    def shape(self) -> tuple[int, ...]:
        return self.batch + shape_of(self.axes, self.sizes)

    def __call__(self, expr: Expr) -> Array:
        """The value, as a read-only view."""
        value = self.compact(expr)
        return np.broadcast_to(value, np.broadcast_shapes(value.shape, self.shape))

    def compact(self, expr: Expr) -> Array:
        """The value, with a dimension of one wherever it does not vary."""
        usual = union(self.axes)
        value = align(evaluate(expr, self.values, self.sizes), expr.axes, usual)
        if usual == self.axes or not value.ndim:
            return value
        return np.moveaxis(value, _places(self.axes, usual), _places(usual, usual))

    def along(self, axis: Axis) -> At:
        """The same, with one more axis at the end."""
        return At(self.values, self.sizes, (*self.axes, axis), self.batch)

    def in_usual_order(self, array: Array) -> Array:
        """An array on these axes, with its dimensions in the order that graphs use."""
        usual = union(self.axes)
        return np.moveaxis(array, _places(usual, usual), _places(self.axes, usual))

    def apply(self, function: Callable[[Expr], Expr], x: Array | float) -> Array:
        """A function of expressions, applied to an array that is laid out like the draws."""
        given = placeholder("#given", *self.axes)
        full = np.broadcast_to(x, np.broadcast_shapes(np.shape(x), self.shape))
        values = {**self.values, given: self.in_usual_order(full)}
        return At(values, self.sizes, self.axes, self.batch)(function(given))


def _places(axes: Axes, among: Axes) -> list[int]:
    return [among.index(axis) - len(among) for axis in axes]
