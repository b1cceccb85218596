"""The belief after each row of a table."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np

from .. import engines
from ..errors import ModelError
from ..graph import evaluate
from ..joint import Joint, bind
from ..show.estimates import MASS, Estimates
from ..show.table import Cells, Table
from .arguments import share
from .asking import ask, reported, require_single
from .belief import Belief
from .fitting import Settings, Source, solve

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_SHOWN_STEPS = 20
_MAX_SHOWN_COLUMNS = 4


class Steps(Sequence[Belief]):
    """`steps[0]` is the belief after the first row, and `steps.prior` the one before it.

    Each is a fit on the rows so far, made when it is first wanted.
    """

    def __init__(self, source: Source, settings: Settings, joint: Joint) -> None:
        self.source, self.settings, self.joint = source, settings, joint
        if len(joint.dataset.tables) > 1:
            raise ModelError(
                None,
                "`steps` goes through the rows of one table, but these data have several",
                "Use `update` to add the data in the order that you want.",
            )
        self._rows = max(joint.dataset.tables.values(), default=1)
        self._made: dict[int, Belief] = {}

    def __len__(self) -> int:
        return self._rows

    @overload
    def __getitem__(self, index: int) -> Belief: ...
    @overload
    def __getitem__(self, index: slice) -> list[Belief]: ...
    def __getitem__(self, index: int | slice) -> Belief | list[Belief]:
        rows = range(self._rows)[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        if rows not in self._made:
            self._made[rows] = self._after(rows + 1)
        return self._made[rows]

    @cached_property
    def prior(self) -> Belief:
        """The belief before the first row."""
        whole = self.joint
        joint = bind(whole.statements, whole.dataset, frozen=whole.frozen, purpose="prior")
        return Belief(self.source, self.settings, engines.prior(joint, self.settings.seed), ())

    def summary(self, expression: str | None = None, *, mass: float = MASS) -> Table:
        """A row for each step, about an expression or else about the first unknown."""
        return self._table(list(range(self._rows)), expression, share("mass", mass))

    def plot(self, expression: str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """A panel for each row, or for twelve of many, with the belief before it and after."""
        from ..show.plots import draw
        from .plotting import step_pictures

        return draw(step_pictures(self, expression), ax)

    def __repr__(self) -> str:
        return repr(self._shown())

    def _repr_html_(self) -> str:
        return self._shown()._repr_html_()

    def _shown(self) -> Table:
        rows = np.unique(np.linspace(0, self._rows - 1, MAX_SHOWN_STEPS).round()).astype(int)
        return self._table(rows.tolist(), None, MASS)

    def _table(self, rows: list[int], expression: str | None, mass: float) -> Table:
        parts, name = [], ""
        for belief in [self.prior, *(self[row] for row in rows)]:
            if expression is not None:
                asked = ask(belief.posterior, expression)
                require_single(asked, "what is followed through the steps")
            elif unknowns := reported(belief.posterior):
                asked = next(iter(unknowns.values()))
            else:
                raise ModelError(None, "this model has no unknowns to follow through the steps")
            name = asked.names()[0]
            parts.append(Estimates.of(asked.marginal, mass, diagnosed=False).take([0]))
        figures, formats = Estimates.joined(parts).columns(mass)
        columns: dict[str, Cells] = {"rows": [0, *(row + 1 for row in rows)]}
        for column in list(self.joint.dataset.values())[:_MAX_SHOWN_COLUMNS]:
            if len(column.shape) == 1 and column.name not in {*figures, *columns}:
                columns[column.name] = ["", *map(column.text, rows)]
        return Table(columns | figures, title=f"{name}, row by row", formats=formats)

    def _after(self, count: int) -> Belief:
        if count <= self._idle_rows:
            return self.prior
        whole = self.joint
        joint = bind(whole.statements, whole.dataset.take(slice(count)), frozen=whole.frozen)
        return Belief(self.source, self.settings, *solve(joint, self.settings))

    @cached_property
    def _idle_rows(self) -> int:
        """How many rows come before the first with an outcome that counts."""
        joint = self.joint
        masks = [evaluate(each.seen, joint.data, joint.sizes) for each in joint.observed]
        return min((int(x.argmax()) if x.size == self._rows else 0 for x in masks), default=0)
