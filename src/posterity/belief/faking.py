"""Fake data from known values of the unknowns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..data import Column, Dataset, read
from ..distributions import contains
from ..distributions.support import Finite, Increasing, Integers, Interval, Simplex
from ..errors import ModelError
from ..graph import Array, Expr, Kind, evaluate, inputs
from ..joint import Joint, Variable, bind, for_prediction, is_discrete
from ..notation import Binary, Draw, Name, Statement, Text, written
from ..show.digits import number
from ..show.estimates import strict
from ..show.table import Cells, Table
from ..simulate import simulate
from .arguments import chosen_seed, named, refusal, whole

MAX_ROWS = 100_000_000
_MAX_NOTED_VALUES = 12


class FakeData(Table):
    """Predictors and simulated outcomes, ready for `fit`. `truth` has the unknowns' values."""

    def __init__(self, columns: Mapping[str, Cells], truth: dict[str, float], seed: int) -> None:
        self.truth, self.seed = truth, seed
        listed = [f"{name} = {number(x)}" for name, x in list(truth.items())[:_MAX_NOTED_VALUES]]
        more = ", …" * (len(truth) > len(listed))
        super().__init__(columns, notes=[f"From {', '.join(listed)}{more} (seed {seed})."])

    def record(self) -> dict[str, Any]:
        """The data and where they came from, as `--json` prints them."""
        return dict(strict({"data": self.to_dict(), "truth": self.truth, "seed": self.seed}))


def fake_data(
    statements: Sequence[Statement], dataset: Dataset, values: object, rows: object, seed: object
) -> FakeData:
    """See `Model.simulate`."""
    seed = chosen_seed(seed)
    given = {} if values is None else named("values", values, '{"p": 0.7}')
    joint = prior_joint(statements, dataset, rows)
    rng = np.random.default_rng(seed)
    known: dict[Expr, Array] = {}
    for each in joint.unknowns:  # In order, so that a group effect is drawn given its population.
        drawn = np.array(simulate(joint, known, (), rng, needed=[each.node])[each.node])
        known[each.node] = drawn
        _impose(given, each, joint, known)
    if given:
        raise ModelError(
            None,
            f"`{next(iter(given))}` is not an unknown of the model",
            f"Its unknowns are {', '.join(joint.reported) or 'none'}.",
        )
    # A series runs on from its own draws, not from the values that it was given.
    run = for_prediction(joint, afresh=True) if joint.scope.series else joint
    everything = {**run.data, **simulate(run, known, (), rng)}
    truth = {
        element: float(value)
        for name, expr in joint.reported.items()
        for element, value in zip(
            joint.element_names(name, expr),
            evaluate(expr, everything, joint.sizes).flat,
            strict=True,
        )
    }
    return FakeData(_columns(joint, everything), truth, seed)


def prior_joint(statements: Sequence[Statement], dataset: Dataset, rows: object) -> Joint:
    """The model with nothing observed, on the data's rows or else on a number of `rows`."""
    joint = bind(statements, dataset, purpose="prior")
    if rows is None:
        return joint
    blank = _blank_outcomes(joint, dataset, whole("rows", rows, 1, MAX_ROWS))
    return bind(statements, read([dataset, blank]), purpose="prior")


def _blank_outcomes(joint: Joint, dataset: Dataset, rows: int) -> dict[str, Array]:
    if dataset.tables:
        raise ModelError(None, "`rows` is for data with no rows of their own", "Leave it out.")
    lacking = [name for name, column in joint.scope.roles.columns.items() if column is None]
    names = [*lacking, *(name for each in joint.forecasts for name in each.parts or [each.name])]
    return dict.fromkeys(names, np.full(rows, np.nan))


def _impose(
    given: dict[str, Any], unknown: Variable, joint: Joint, known: dict[Expr, Array]
) -> None:
    """Write over an unknown's drawn elements with those given, and strike them off the list."""
    node, drawn = unknown.node, known[unknown.node]
    before = drawn.copy()
    positions = {node: np.arange(drawn.size).reshape(drawn.shape)}
    for name, expr in joint.reported.items():
        if inputs(expr) != [node]:
            continue
        places = evaluate(expr, positions, joint.sizes).astype(int).ravel()
        if isinstance(given.get(name), Mapping):
            given |= {f"{name}[{label}]": x for label, x in given.pop(name).items()}
        if name in given:
            drawn.flat[places] = _numbers(name, given.pop(name), unknown, len(places))
        for element, place in zip(joint.element_names(name, expr), places, strict=True):
            if element in given:
                drawn.flat[place] = _numbers(element, given.pop(element), unknown, 1)[0]
    if (drawn != before).any() and not _is_possible(unknown, {**joint.data, **known}, joint):
        message = f"the value given for `{unknown.name}` is one that its prior rules out"
        raise ModelError(unknown.span, message)


def _is_possible(unknown: Variable, values: Mapping[Expr, Array], joint: Joint) -> bool:
    node, law = unknown.node, unknown.distribution
    support, value = law.support(), values[node]
    if isinstance(support, Interval | Integers | Finite):
        return bool(evaluate(contains(support, node), values, joint.sizes).all())
    if isinstance(support, Increasing) and (np.diff(value) <= 0).any():
        return False
    if isinstance(support, Simplex) and not np.allclose(value.sum(-1), 1):
        return False
    return bool(np.isfinite(evaluate(law.log_density(node), values, joint.sizes)).all())


def _numbers(name: str, value: object, unknown: Variable, size: int) -> Array:
    if isinstance(value, str) and value in unknown.levels:
        value = unknown.levels.index(value) + 1
    try:
        numbers = np.broadcast_to(np.ravel(np.asarray(value, float)), size)
        if np.isfinite(numbers).all():
            return numbers
    except (TypeError, ValueError):
        pass
    raise refusal(name, "a number" + f", or a list of {size}" * (size > 1), value)


def _columns(joint: Joint, values: Mapping[Expr, Array]) -> dict[str, Cells]:
    if len(joint.dataset.tables) > 1:
        raise ModelError(None, "fake data are made for one table, but these data have several")
    rows = max(joint.dataset.tables.values(), default=1)
    # The values drawn are true ones, so the marks of censoring would misdescribe them.
    marks = joint.scope.column_names(joint.scope.outline.censoring())
    columns = {name: _cells(x, rows) for name, x in joint.dataset.items() if name not in marks}
    for each in joint.forecasts:
        drawn = values[each.node]
        if each.node.axes[:1] and each.node.axes[0].kind is Kind.ROWS:
            drawn = drawn.reshape(rows, -1)
        else:
            drawn = np.tile(drawn.ravel(), (rows, 1))
        if is_discrete(each):
            drawn = _counts_or_labels(drawn, each.levels)
        names = each.parts or [each.name]
        if len(names) != drawn.shape[1]:
            names = [f"{each.name}{k}" for k in range(1, drawn.shape[1] + 1)]
        columns |= dict(zip(names, drawn.T, strict=True))
    for statement in joint.statements:
        match statement:  # For `vote == "yes" ~ ...`, a fit will look for a column `vote`.
            case Draw([Binary("==", Name(name), Text(word)) as condition]):
                holds = columns.pop(written(condition))
                columns[name] = np.where(holds, word, "no" if word == "yes" else f"not {word}")
    return columns


def _counts_or_labels(drawn: Array, levels: Sequence[str]) -> Array:
    """A row with no past has no draw, and stays empty."""
    if levels:
        return np.take(["", *levels], np.nan_to_num(drawn).astype(int))
    return drawn if np.isnan(drawn).any() else drawn.astype(int)


def _cells(column: Column, rows: int) -> Cells:
    """A predictor as it was written, so that a label such as `007` stays what it is."""
    texts = [column.text(row) for row in range(len(column))] * (rows if column.single else 1)
    if column.kind != "numbers" or any(text[:1] == "0" and text[1:2].isdigit() for text in texts):
        return texts
    numbers = np.resize(column.numbers(), (rows, *column.shape[1:]))
    is_whole = (numbers == np.round(numbers)).all() and np.abs(numbers).max() < 2**53
    return numbers.astype(int) if is_whole else numbers
