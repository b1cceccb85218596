"""Everything gathered while a model is bound: meanings, data, axes and frozen values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ..data import Column, Dataset, read
from ..data.column import quoted
from ..errors import DataError, ModelError, Span
from ..findings import Finding
from ..graph import (
    Array,
    Axes,
    Axis,
    Expr,
    Kind,
    Op,
    evaluate,
    inputs,
    ordered,
    placeholder,
    shape_of,
    spread,
)
from ..notation import Name, Node, quote, written
from .joint import Joint, Purpose, Role, Variable
from .outline import Outline, pattern_key
from .roles import Roles

T = TypeVar("T")

MAX_CELLS = 2_000_000_000  # In any one array that binding makes: 16 GB.


class Blank(NamedTuple):
    """The cells of an expression that hold a filler, because the data have none."""

    axes: Axes  # The rows, or none for a single value.
    where: Array
    column: Column | None  # None for rows that have no past, which are conditioned on.


class Factor(NamedTuple):
    """A list of labels, and the position in it of each row's label."""

    levels: tuple[str, ...]
    codes: dict[str, Expr]  # By each column that shares the list. They count from 0.
    stated: bool = False  # Whether the model gives the labels and their order.


class Prediction(NamedTuple):
    """What a prediction starts from."""

    fitted: Joint
    same_rows: bool
    do: Mapping[str, Column]
    changed: frozenset[str]  # The names that `do` sets, and the declarations downstream of them.
    fixed: frozenset[str]  # Outcomes that are set, or whose tables have no new rows.


def tagged(name: str, tag: str) -> str:
    """A placeholder's name that cannot be a user's, since no name holds a backtick."""
    return f"{name}`{tag}"


def along(kind: Kind, axes: Axes) -> Axes:
    """Those of the axes that are of this kind."""
    return tuple(axis for axis in axes if axis.kind is kind)


class Scope(ABC):
    """The state of one binding. Only the binder changes it; a query works on a `fork`."""

    def __init__(
        self,
        outline: Outline,
        roles: Roles,
        dataset: Dataset,
        frozen: Mapping[str, Any] | None,
        purpose: Purpose,
        prediction: Prediction | None = None,
    ) -> None:
        self.outline, self.roles, self.dataset = outline, roles, dataset
        self.purpose, self.prediction = purpose, prediction
        self.frozen, self.is_first = dict(frozen or {}), frozen is None
        self.findings = [*dataset.findings, *roles.findings]
        self.data: dict[Expr, Array] = {}
        self.sizes: dict[Axis, int] = {}
        self.labels: dict[Axis, tuple[str, ...]] = {}
        self.variables: list[Variable] = []
        self.pending: dict[Expr, tuple[Node, int, Array]] = {}  # See `Lag`.
        self.series: dict[str, Array] = {}  # What each `lag` looks back on, with NaN for gaps.

        self.meanings: dict[str, Expr] = {}  # By the keys of declarations.
        self.outcome_values: dict[str, Expr] = {}  # What other statements read for each outcome.
        self.defined: dict[tuple[str, frozenset[str]], Expr] = {}  # By name and by what is held.
        self.held: frozenset[str] = frozenset()  # Outcomes that now mean their observed columns.
        self.levels: dict[Expr, tuple[str, ...]] = {}  # The value k stands for levels[k - 1].
        self.factors: dict[str, Factor] = {}
        self.ways: dict[Axis, tuple[str, ...]] = {}  # The index names behind each axis of groups.
        self.averaged: set[Axis] = set()  # Groups that the model sums or averages over.

        self.tables: dict[int, Axis] = {}
        if prediction and prediction.same_rows:  # So that unknowns on the rows are the fitted ones.
            self.tables |= prediction.fitted.scope.tables
            self.sizes |= {axis: prediction.fitted.sizes[axis] for axis in self.tables.values()}
        self.used: dict[str, Column] = {}
        self.sources: dict[Expr, Column] = {}
        self.blanks: dict[Expr, list[Blank]] = {}

    @abstractmethod
    def value(self, node: Node) -> Expr:
        """The expression that a piece of notation stands for."""

    @abstractmethod
    def places(self, node: Node) -> Expr:
        """Like `value`, but every label is its place in its list, even one that is a number."""

    def fork(self) -> Self:
        """A scope that can be added to without changing this one."""
        twin = copy(self)
        for name, member in vars(self).items():
            if isinstance(member, dict | list | set):
                setattr(twin, name, member.copy())
        return twin

    @contextmanager
    def holding(self, outcomes: Collection[str]) -> Iterator[None]:
        """Within this, these outcomes mean their observed columns."""
        before, self.held = self.held, self.held | frozenset(outcomes)
        try:
            yield
        finally:
            self.held = before

    def observed_value(self, node: Node) -> Expr:
        """An expression, with every outcome in it taken as its observed column."""
        with self.holding(self.roles.outcomes):
            return self.value(node)

    def is_drawn(self, key: str | None) -> bool:
        """Whether a key now means a variable."""
        return key in self.outline.declared and self.outline.declared[key].name not in self.held

    def is_column(self, node: Node) -> bool:
        """Whether this is a name that now means a column, as it is in the data."""
        return (
            isinstance(node, Name)
            and node.name not in self.outline.definitions
            and not self.is_drawn(node.name)
            and self.has_column(node.name)
        )

    def is_text(self, name: Name) -> bool:
        """Whether this is a column of words."""
        return self.is_column(name) and self.column(name.name).kind == "text"

    def has_column(self, name: str) -> bool:
        return name in self.roles.columns or name in self.dataset

    def column(self, name: str) -> Column:
        """The column that a name stands for. One that a prior lacks is a single empty cell."""
        column = self.roles.columns.get(name, self.dataset.get(name))
        if column is None:
            return read({name: None})[name]
        self.used[column.name] = column
        return column

    def column_names(self, keys: Iterable[str]) -> list[str]:
        """The names in the data of whichever of these names and patterns stand for columns."""
        names = []
        for key in keys:
            column = self.roles.columns.get(key)
            if column is not None:
                names.append(column.name)
            elif key.startswith(pattern_key("")):
                names += self.frozen.get(key, [])
        return names

    def rows(self, column: Column) -> Axes:
        """The axis of a column's table, or none for a single value."""
        if column.table is None:
            return ()
        if column.table not in self.tables:
            if not len(column):
                raise DataError(self.dataset.source, "the data have no rows")
            new = "new " * bool(self.prediction and not self.prediction.same_rows)
            number = f" {len(self.tables) + 1}" * bool(self.tables)
            axis = self.tables[column.table] = Axis(Kind.ROWS, f"{new}rows{number}")
            self.sizes[axis] = len(column)
        return (self.tables[column.table],)

    def place(self, axes: Axes, row: int) -> str | None:
        """Where a row of the table on these axes came from."""
        tables = [table for table, axis in self.tables.items() if axis in axes]
        return next((c.place(row) for c in self.dataset.values() if c.table in tables), None)

    def store(self, name: str, axes: Axes, values: Any, source: Column | None = None) -> Expr:
        """A placeholder with these values. With a `source`, NaN marks its empty cells."""
        node, array = placeholder(name, *axes), np.asarray(values, dtype=float)
        if source is not None:
            self.sources[node] = source
            if (empty := np.isnan(array)).any():
                rows = along(Kind.ROWS, axes)
                where = empty.any(tuple(range(len(rows), empty.ndim)))
                self.blanks[node] = [Blank(rows, where, source)]
                array = filled(array, empty)
        self.data[node] = array
        return node

    def numbers(self, name: str) -> Expr:
        """A column, a matrix or a single value, as a placeholder."""
        column = self.column(name)
        elements = tuple(Axis(Kind.ELEMENTS, name, size) for size in column.shape[1:])
        axes = self.rows(column) + elements
        label = tagged(name, "observed") if name in self.outline.declared else name
        if (node := placeholder(label, *axes)) in self.data:
            return node
        values = _numbers(column, name)
        return self.store(label, axes, values.reshape(self.shape(axes)), column)

    def shape(self, axes: Axes) -> tuple[int, ...]:
        return shape_of(axes, self.sizes)

    def require_room(self, axes: Axes, span: Span) -> None:
        """Refuse an array that would not fit in memory."""
        if (cells := np.prod(self.shape(axes), dtype=float)) > MAX_CELLS:
            message = f"this would hold {cells:,.0f} numbers, and the limit is {MAX_CELLS:,}"
            raise ModelError(span, message, "Use fewer rows or fewer columns.")

    @property
    def unknowns(self) -> list[Variable]:
        return [each for each in self.variables if each.role is Role.UNKNOWN]

    def is_data(self, expr: Expr) -> bool:
        """Whether an expression reads no variable."""
        drawn = {variable.node for variable in self.variables}
        return drawn.isdisjoint(inputs(expr))

    def array(self, expr: Expr, axes: Axes | None = None) -> Array:
        """The values of an expression of data, on its own axes or on wider ones. Read only."""
        if expr in self.data:
            values = self.data[expr]
        elif expr.op is Op.STACK and all(arg.op is Op.CONSTANT for arg in expr.args):
            values = np.array([arg.detail for arg in expr.args])
        else:
            values = evaluate(expr, self.data, self.sizes)
        axes = expr.axes if axes is None else axes
        if axes == expr.axes and values.shape == self.shape(axes):
            return values
        return spread(values, expr.axes, axes, self.sizes)

    def cells(self, expr: Expr) -> Array:
        """Like `array`, but with NaN wherever a cell that it reads is empty."""
        values = self.array(expr)
        for blank in self.blanks_in(expr):
            if set(blank.axes) <= set(expr.axes):
                empty = spread(blank.where, blank.axes, expr.axes, self.sizes)
                values = np.where(empty, np.nan, values)
            elif blank.column is not None:
                raise self.empty_cell(blank, blank.where)
        return values

    def constant(self, node: Node, what: str) -> float:
        """The value of an expression that must be one number, known before the fit."""
        expr = self.value(node)
        if expr.axes or not self.is_data(expr):
            raise ModelError(node.span, f"{what} must be one fixed number")
        return float(self.cells(expr))

    def whole_number(self, node: Node, what: str, least: int, most: int) -> int:
        value = self.constant(node, what)
        if not (value.is_integer() and least <= value <= most):
            raise ModelError(node.span, f"{what} must be a whole number from {least} to {most:,}")
        return int(value)

    def column_expression(self, node: Node, function: str) -> Expr:
        """An argument that must be worked out from the data alone."""
        expr = self.value(node)
        if not self.is_data(expr):
            message = f"`{function}` takes a column of the data, but `{written(node)}` is not one"
            raise ModelError(node.span, message)
        return expr

    def blanks_in(self, *roots: Expr) -> list[Blank]:
        """The empty cells that these expressions read."""
        nodes = ordered(roots, self.blanks.__contains__) if self.blanks else []
        return [blank for node in nodes for blank in self.blanks.get(node, ())]

    def inherit(self, node: Expr, parts: Sequence[Expr]) -> None:
        """Say that a placeholder was worked out from these, and is empty where they are."""
        if blanks := self.blanks_in(*parts):
            self.blanks[node] = blanks
        if sources := [self.sources[each] for each in inputs(*parts) if each in self.sources]:
            self.sources[node] = sources[0]

    def empty_cell(self, blank: Blank, where: Array) -> DataError:
        """The error for the first of these empty cells, which is needed."""
        assert blank.column is not None
        row = int(np.argmax(where))
        name, place, cell = blank.column.name, blank.column.place(row), blank.column.text(row)
        is_written = cell.strip().lower() not in ("", "nan", "none")
        problem = (
            f"`{name}` is {quoted(cell)}, which counts as empty"
            if is_written
            else f"`{name}` is empty"
        )
        if self.prediction:
            if blank.where.all():
                message = f"a prediction needs `{name}`, but the new data have no values for it"
                return DataError(self.dataset.source, message, "Add it as a column.")
            return DataError(place, problem, "Fill the cell in, or remove the row.")
        if name not in self.dataset:
            return DataError(self.dataset.source, f"`{name}` is needed, but is not in the data")
        mend = "Fill the cell in, or remove the row."
        if blank.column.kind == "numbers" and name not in self.outline.declared:
            mend += f" To have it imputed, give `{name}` a distribution with `~`."
        return DataError(place, problem, mend)

    def freeze(self, key: str, compute: Callable[[], T]) -> T:
        """A value that is worked out at the first fit, and reused ever after."""
        if key not in self.frozen:
            self.frozen[key] = compute()
        value: T = self.frozen[key]
        return value

    def note(self, *findings: Finding) -> None:
        self.findings += [finding for finding in findings if finding not in self.findings]


def _numbers(column: Column, name: str) -> Array:
    """A column's numbers. If it has only words, the model is likelier at fault than a cell."""
    try:
        return column.numbers()
    except DataError as error:
        words = column.labels(case_matters=True).levels if len(column.shape) == 1 else ()
        if not (words and all(word[0].isalpha() for word in words)):
            raise
        name = quote(name)
        mend = f'To use its labels, write a comparison, `{name} == "{words[0]}"`, or `a[{name}]`.'
        raise DataError(error.place, error.message, mend) from None


def filled(array: Array, empty: Array) -> Array:
    """The array, with its first real value in each empty cell."""
    filler = 0.0 if empty.all() else array.flat[np.argmin(empty)]
    return np.where(empty, filler, array)
