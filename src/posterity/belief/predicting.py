"""The predictive distribution of each outcome, row by row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data import Dataset
from ..engines import Posterior
from ..engines.question import elements
from ..errors import ModelError
from ..graph import Expr, Kind, placeholder, shape_of, where
from ..joint import Joint, Variable, for_prediction, refuse_unused_clues
from ..show.digits import percent
from ..show.estimates import Asked, Estimates, strict, tails
from ..show.summary import chance_format
from ..show.table import Cells, Format, Table
from .arguments import named
from .fitting import read_for
from .outcomes import expected_value, is_worded, part_of, value
from .quantity import Quantity

_MAX_ECHOED_COLUMNS = 4


class _Outcome(NamedTuple):
    """One outcome's figures, with an entry for each element."""

    new: Asked
    expected: Asked | None
    figures: Estimates
    of_expected: Estimates
    rows: list[int]
    names: list[str]
    chances: dict[str, Any]  # Of each label, if the outcome is one.
    quantities: dict[str, Quantity]  # By its name, and by each name in its bracket.
    expectations: dict[str, Quantity]


class Prediction(Table):
    """A table with a line for each row and outcome.

    `prediction["y"]` is a `Quantity` for the new outcomes themselves, and
    `prediction.expected["y"]` one for their expected values, which lack the outcome's own noise.
    """

    def __init__(self, outcomes: Sequence[_Outcome], joint: Joint, mass: float) -> None:
        self._outcomes = outcomes
        self.outcomes = {name: x for each in outcomes for name, x in each.quantities.items()}
        self.expected = {name: x for each in outcomes for name, x in each.expectations.items()}
        rows = [row for each in outcomes for row in each.rows]
        lines: dict[str, Cells] = {"row": np.array(rows) + 1}
        names = [name for each in outcomes for name in each.names]
        figures, formats = _figure_columns(outcomes, mass)
        echoed = _echoed(joint, rows, {"row", "outcome", *figures, *self.outcomes})
        super().__init__(lines | echoed | {"outcome": names} | figures, formats=formats)

    def __getitem__(self, name: str) -> Any:
        if isinstance(name, str) and name in self.outcomes:
            return self.outcomes[name]
        return super().__getitem__(name)

    def record(self) -> dict[str, Any]:
        """The prediction, as `--json` prints it."""
        rows: list[dict[str, Any]] = [{} for _ in range(max(self.columns["row"]))]
        for each in self._outcomes:
            both = zip(each.figures.records(), each.of_expected.records(), strict=True)
            for i, (new, expected) in enumerate(both):
                found = {key: new[key] for key in ("mean", "sd", "interval", "mcse_mean")}
                if each.expected:
                    found |= {key: expected[key] for key in ("mean", "mcse_mean")}
                    found["expected"] = {key: expected[key] for key in ("mean", "sd", "interval")}
                if each.chances:
                    found["values"] = list(each.chances)
                    found["weights"] = [chance[i] for chance in each.chances.values()]
                rows[each.rows[i]][each.names[i]] = found
        return {"rows": strict(rows)}


def predict(
    posterior: Posterior, data: object, do: object, mass: float, sheet: str | int | None
) -> Prediction:
    """See `Belief.predict`."""
    settings = None if do is None else named("do", do, '{"dose": 2}')
    joint = for_prediction(posterior.joint, new_rows(posterior, data, sheet), settings)
    refuse_unused_clues(joint)
    if not joint.forecasts:
        raise ModelError(None, "this model has no outcome left to predict")
    posterior = posterior.for_rows(elements([each.node for each in joint.forecasts], joint))
    return Prediction([_outcome(posterior, joint, x, mass) for x in joint.forecasts], joint, mass)


def new_rows(posterior: Posterior, data: object, sheet: str | int | None = None) -> Dataset | None:
    """Data as the model reads them. None stands for the fitted rows."""
    return None if data is None else read_for(posterior.joint.statements, data, sheet)


def _outcome(posterior: Posterior, joint: Joint, variable: Variable, mass: float) -> _Outcome:
    node, name = variable.node, variable.name
    written, words = value(variable), variable.levels if is_worded(variable) else ()
    new = Asked(name, written, joint, posterior.marginal(written, joint), words)
    figures = Estimates.of(new.marginal, mass, diagnosed=False)
    expected, of_expected = None, Estimates(*np.full_like(figures, np.nan))
    chances = {}
    if words:
        if weighted := new.marginal.weights():
            by_value = weighted[1].reshape(len(weighted[0]), -1)
            chances = dict(zip(new.labelled(weighted[0]), by_value, strict=True))
        figures = of_expected  # Words have no mean.
    elif (mean := expected_value(variable)) is not None:
        mean = where(variable.seen, mean, written)  # A row with no past keeps its own cell.
        joint, mean = _on_axes_of(variable, mean, joint)
        expected = Asked(f"expected {name}", mean, joint, posterior.marginal(mean, joint))
        of_expected = Estimates.of(expected.marginal, mass, diagnosed=False)

    shape = new.marginal.shape
    has_rows = bool(node.axes) and node.axes[0].kind is Kind.ROWS
    count = shape[0] if has_rows else 1
    within = placeholder(name, *node.axes[has_rows:])
    names = joint.element_names(name, within)
    rows = np.repeat(np.arange(count), len(names)).tolist()
    by_name = (_by_name(posterior, variable, x) if x else {} for x in (new, expected))
    return _Outcome(new, expected, figures, of_expected, rows, names * count, chances, *by_name)


def _by_name(posterior: Posterior, variable: Variable, whole: Asked) -> dict[str, Quantity]:
    found = {variable.name: Quantity(whole)}
    for name in variable.parts:
        part, joint = part_of(variable, name, whole.expr), whole.joint
        found[name] = Quantity(Asked(name, part, joint, posterior.marginal(part, joint)))
    return found


def _on_axes_of(variable: Variable, expr: Expr, joint: Joint) -> tuple[Joint, Expr]:
    """An expression repeated for each row, where it is the same on all of them."""
    if expr.axes == variable.node.axes:
        return joint, expr
    ones = placeholder("#ones", *variable.node.axes)
    return joint.with_data({ones: np.ones(shape_of(ones.axes, joint.sizes))}), expr * ones


def _figure_columns(
    outcomes: Sequence[_Outcome], mass: float
) -> tuple[dict[str, Cells], dict[str, Format]]:
    columns: dict[str, Cells] = {}
    formats: dict[str, Format] = {}
    if not all(each.chances for each in outcomes):
        columns, formats = Estimates.joined([each.figures for each in outcomes]).columns(mass)
    if any(each.expected for each in outcomes):
        expected = Estimates.joined([each.of_expected for each in outcomes])
        values, shown = expected.columns(mass)
        for end in map(percent, tails(mass)):
            columns[f"expected {end}"], formats[f"expected {end}"] = values[end], shown[end]
        # Both have the same mean, but the expected value's has less Monte Carlo error.
        known = np.concatenate([np.full(len(x.rows), bool(x.expected)) for x in outcomes])
        drawn = formats["mean"]
        columns["mean"] = np.where(known, expected.mean, columns["mean"])
        formats["mean"] = lambda row: (shown["mean"] if known[row] else drawn)(row)
    for label in dict.fromkeys(label for each in outcomes for label in each.chances):
        parts = [each.chances.get(label, np.full(len(each.rows), np.nan)) for each in outcomes]
        columns[f"P({label})"] = np.concatenate(parts)
        is_drawn = any(each.new.is_drawn for each in outcomes)
        formats[f"P({label})"] = chance_format(columns[f"P({label})"], is_drawn)
    return columns, formats


def _echoed(joint: Joint, rows: list[int], taken: set[str]) -> dict[str, Cells]:
    """The predictors, if they are few, so that each line says what it is about."""
    columns = [c for c in joint.dataset.values() if c.name not in taken and len(c.shape) == 1]
    if len(columns) > _MAX_ECHOED_COLUMNS or len(joint.dataset.tables) > 1:
        return {}
    texts = {c.name: c.texts(rows) for c in columns if c.single or len(c) > max(rows)}
    return {name: cells for name, cells in texts.items() if any(cells)}
