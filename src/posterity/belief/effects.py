"""The average effect of an intervention, on the outcome's own scale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..data import Column, Dataset
from ..distributions.support import bounds_of
from ..engines import Posterior
from ..errors import DataError, ModelError
from ..graph import ONE, Array, Axis, Expr, Kind, placeholder, scatter, stack, total, where
from ..joint import Joint, Variable, for_prediction, query
from ..joint.scope import filled
from ..notation import Index, expressions, names_in, walk
from ..show.digits import count
from ..show.estimates import MASS, Asked, records, strict
from ..show.page import Page
from ..show.summary import described
from .arguments import share, words
from .contrasts import World, contrast
from .outcomes import expected_value, is_worded, level_chances, part_of
from .predicting import new_rows
from .quantity import Quantity

_STEP = 1e-5  # Of the cause's spread, for a slope.
_HEAVY_TAILED = {"Cauchy", "HalfCauchy", "StudentT", "HalfStudentT", "Pareto", "InverseGamma"}


class Effect(Quantity):
    """A `Quantity` for an average effect, with a sentence that says what it is."""

    def __init__(self, asked: Asked, meaning: str) -> None:
        super().__init__(asked)
        self.meaning = meaning

    def describe(self, mass: float = MASS, histograms: bool = False) -> Page:
        """What the effect prints."""
        tables = described([self.asked], "", share("mass", mass), histograms=histograms)
        return Page([self.meaning, *tables])

    def record(self, mass: float = MASS) -> dict[str, Any]:
        """The effect, as `--json` prints it."""
        found = zip(self.asked.names(), records(self.asked, share("mass", mass)), strict=True)
        return {"meaning": self.meaning, "effects": strict(dict(found))}

    def _page(self, histograms: bool) -> Page:
        return self.describe(histograms=histograms)


class _Average(NamedTuple):
    """What is averaged, over which rows, and within which labels."""

    posterior: Posterior
    rows: Dataset | None
    outcome: str
    groups: Column | None
    counted: Array | bool = True  # By row.

    def worlds(self, cause: str, values: Sequence[object], scale: Array | float) -> list[World]:
        """The model with `cause` set to two values. Each row's outcome is weighed by `scale`."""

        def under(value: object, labelled: Joint) -> Joint:
            fitted = replace(self.posterior.joint, frozen=labelled.frozen)
            return for_prediction(fitted, self.rows, {cause: value})

        # Each has the labels that either adds, so that one draw of a process serves them both.
        before = under(values[0], self.posterior.joint)
        after = under(values[1], before)
        if after.sizes != before.sizes:
            before = under(values[0], after)
        return [self._world(joint, scale) for joint in (before, after)]

    def _world(self, joint: Joint, scale: Array | float) -> World:
        expr, joint = _expected(self.outcome, joint)
        own = _named(self.outcome, joint)
        axes = [*(own.node.axes if own else ()), *expr.axes, *joint.sizes]
        axis = next((axis for axis in axes if axis.kind is Kind.ROWS), None)
        if axis is None:
            weight = placeholder("#weight")
            return World(joint.with_data({weight: np.asarray(scale)}), expr, lambda x: x * weight)
        counts = np.ones(joint.sizes[axis])
        if own and own.seen is not ONE:  # Rows with no past, or no predictors, have no expectation.
            counts, expr = joint.data[own.seen], where(own.seen, expr, 0)
        weight, counts = placeholder("#weight", axis), counts * self.counted
        if self.groups is None:
            joint = joint.with_data({weight: scale * counts / counts.sum()})
            return World(joint, expr, lambda x: total(x * weight, axis))
        codes, levels, _ = self.groups.labels(case_matters=True)
        if len(codes) != len(counts) or codes.min() < 0:
            message = f"`{self.groups.name}` must have a label on every row of `{self.outcome}`"
            raise DataError(joint.dataset.source, message)
        within, index = Axis(Kind.GROUPS, "#by"), placeholder("#by", axis)
        with np.errstate(invalid="ignore"):  # A label with no row that counts gets NaN.
            shares = counts / np.bincount(codes, counts)[codes]
        joint = replace(
            joint.with_data({weight: scale * shares, index: codes}),
            sizes={**joint.sizes, within: len(levels)},
            labels={**joint.labels, within: levels},
        )
        return World(joint, expr, lambda x: scatter(x * weight, within, index))


def effect(
    posterior: Posterior,
    cause: object,
    on: object,
    start: object,
    end: object,
    by: object,
    data: object,
) -> Effect:
    """See `Belief.effect`."""
    cause = words("cause", cause, "dose")
    if (start is None) != (end is None):
        raise ModelError(None, "`start` and `end` go together", "Give both, or neither.")
    rows = new_rows(posterior, data)
    dataset = posterior.joint.dataset if rows is None else rows
    outcome = _outcome(posterior.joint, cause, on)
    groups = None if by is None else _column(dataset, words("by", by, "clinic"))
    average = _Average(posterior, rows, outcome, groups)
    if start is None:
        if dataset.find(cause) is None:
            for_prediction(posterior.joint, rows, {cause: 1})  # It refuses a name that is unknown.
            message = f"`{cause}` is not a column, so it has no values at which to take a slope"
            raise ModelError(None, message, "Give `start` and `end`.")
        column = _column(dataset, cause)
        start, end = _two_values(column, posterior.joint)
    if start is None:
        asked = _slope(average, cause, column)
        meaning = f"Slope of the expected {outcome} with respect to {cause}"
    else:
        asked = contrast(posterior, "effect", *average.worlds(cause, (start, end), 1.0))
        meaning = f"Change in the expected {outcome} when {cause} is set to {end}, not {start}"
    if dataset.tables:
        over = "the fitted rows" if rows is None else "the rows given"
        meaning += f", averaged over {f'the rows of each {by}' if by else over}"
        meaning += f" that have {cause}" * bool(start is None and np.isnan(column.numbers()).any())
    return Effect(asked, meaning + ".")


def _outcome(joint: Joint, cause: str, on: object) -> str:
    if on is not None:
        if words("on", on, "y") == cause:
            raise ModelError(None, f"`{cause}` cannot be both the cause and the outcome")
        return str(on)
    names = [each.name for each in joint.observed or joint.forecasts if each.name != cause]
    if len(names) != 1:
        known = ", ".join(f"`{name}`" for name in names) or "no other"
        message = f"say which outcome `{cause}` acts on: the model has {known}"
        raise ModelError(None, message, "Give it as `on`.")
    return names[0]


def _column(dataset: Dataset, name: str) -> Column:
    if (column := dataset.find(name)) is None:
        raise ModelError(
            None,
            f"`{name}` is not among the columns: {', '.join(dataset) or 'there are none'}",
            "A fit keeps only those that its model uses. Give rows that have it as `data`.",
        )
    return column


def _expected(outcome: str, joint: Joint) -> tuple[Expr, Joint]:
    """An outcome's expected value on each row, or else the value of an expression."""
    if (own := _named(outcome, joint)) is None:
        found = query(joint, outcome)
        return found.expr, found.joint
    if is_worded(own):
        axis = Axis(Kind.ELEMENTS, "#levels", len(own.levels))
        labelled = replace(joint, labels={**joint.labels, axis: own.levels})
        return stack(level_chances(own), axis), labelled
    if (mean := expected_value(own)) is None:
        _require_mean(own)
        mean = own.node  # Its draws are averaged, as a mediator's are.
    return (part_of(own, outcome, mean) if outcome in own.parts else mean), joint


def _named(outcome: str, joint: Joint) -> Variable | None:
    return next((each for each in joint.forecasts if outcome in (each.name, *each.parts)), None)


def _require_mean(outcome: Variable) -> None:
    law = outcome.distribution
    heavy = [each.name for each in law.walk() if each.name in _HEAVY_TAILED]
    if heavy and None in bounds_of(law.support()):
        message = f"`{outcome.name}` may have no expected value, since `{heavy[0]}` has long tails"
        raise ModelError(outcome.span, message, "Give one of its arguments as `on`.")


def _two_values(column: Column, joint: Joint) -> tuple[object, object]:
    """The values of a cause that has just two, since a slope between them would mean nothing."""
    indices = {
        name.name
        for statement in joint.statements
        for node in walk(*expressions(statement))
        if isinstance(node, Index)
        for name in names_in(*node.indices)
    }
    if column.kind == "numbers" and column.name not in indices:
        values = column.numbers()
        return (0, 1) if np.isin(values[~np.isnan(values)], (0, 1)).all() else (None, None)
    levels = column.labels(case_matters=True).levels
    if len(levels) != 2:
        message = f"`{column.name}` has {count(len(levels), 'label')}, so it has no slope"
        if column.kind == "numbers":
            message = f"`{column.name}` is an index, so it has no slope"
        raise ModelError(None, message, "Give the two to compare as `start` and `end`.")
    return levels[0], levels[1]


def _slope(average: _Average, cause: str, column: Column) -> Asked:
    values = column.numbers()
    if (empty := np.isnan(values)).all():
        raise DataError(column.place(0), f"`{cause}` is empty", "Give `start` and `end`.")
    if empty.any():
        values, average = filled(values, empty), average._replace(counted=~empty)
    spread = float(values.std()) or abs(float(values[0])) or 1.0
    # A positive cause may be under a logarithm, so its steps stay clear of zero.
    step = _STEP * (
        np.minimum(spread, values) if values.min() > 0 else np.full_like(values, spread)
    )
    if column.single:
        values, step = values[0], step[0]

    def by_steps_of(size: Array) -> Asked:
        below, above = average.worlds(cause, (values - size, values + size), 0.5 / size)
        return contrast(average.posterior, "slope", below, above, smooth=True)

    slope, wider = by_steps_of(step), by_steps_of(4 * step).marginal
    mean, sd = slope.marginal.mean(), slope.marginal.sd()
    if not np.all(np.abs(wider.mean() - mean) <= 0.01 * (np.abs(mean) + sd)):
        message = f"`{average.outcome}` jumps at some values of `{cause}`, so it has no slope there"
        raise ModelError(None, message, "Give `start` and `end`.")
    return slope
