"""A prior or a posterior, whichever engine made it."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..engines import Effort, Posterior
from ..findings import Finding
from ..graph import Array
from ..show.estimates import MASS, Asked
from ..show.files import PathLike
from ..show.page import Page
from ..show.summary import estimates_table, summary_page, summary_record
from ..show.table import Table
from . import asking
from .arguments import questions, share
from .fitting import Settings, Source
from .progress import is_watched
from .quantity import Quantity

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import xarray
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .deciding import Decision
    from .effects import Effect
    from .odds import Odds
    from .predicting import Prediction
    from .scoring import Evidence, Loo
    from .sensitivity import Sensitivity


class Belief:
    """What is believed about a model's unknowns. It never changes: `update` makes a new one."""

    __iter__ = None  # Or else Python would ask for `belief[0]`, `belief[1]`, ...

    def __init__(
        self,
        source: Source,
        settings: Settings,
        posterior: Posterior,
        findings: tuple[Finding, ...],
    ) -> None:
        self.source, self.settings, self.posterior = source, settings, posterior
        self.findings = findings

    @property
    def text(self) -> str:
        """The model, in the notation."""
        return self.source.text

    @property
    def method(self) -> str:
        """The engine that answered."""
        return self.posterior.method

    @property
    def seed(self) -> int:
        """The seed that gives these draws again."""
        return self.posterior.seed

    @property
    def effort(self) -> Effort:
        """What the draws cost: `cpu_s`, `gradients` and `divergences`."""
        return self.posterior.effort

    @cached_property
    def draws(self) -> Mapping[str, Array]:
        """Draws shaped (chain, draw), under each name in the summary, such as `a[Aitkin]`."""
        return asking.NamedDraws(self._unknowns)

    def __getitem__(self, expression: str) -> Quantity:
        """What is believed about any expression. An outcome's name means a new outcome."""
        return Quantity(self._ask(expression))

    def probability(self, condition: str) -> Any:
        """The probability of a condition such as `p > 0.5`; an array, if it is about a vector."""
        return Quantity(asking.ask_whether(self.posterior, condition)).mean()

    def odds(self, condition: str) -> Odds:
        """Prior odds × Bayes factor = posterior odds, for a condition on the unknowns."""
        from .odds import odds

        return odds(self.posterior, condition)

    def work(self) -> Table:
        """Prior, likelihood, product and posterior: the table as it is done by hand."""
        from ..engines.work import work
        from ..show.work import work_table

        return work_table(work(self.posterior), is_drawn=self.posterior.sampled is not None)

    def update(
        self,
        data: object,
        *,
        seed: int | None = None,
        sheet: str | int | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> Belief:
        """The belief after more data, which equals one fit on all of them.

        `method`, `draws`, `chains`, `points`, `checks` and the seed are as before, unless given.
        """
        from .updating import update

        changes = settings if seed is None else settings | {"seed": seed}
        return update(self, data, changes, sheet, progress)

    def predict(
        self,
        data: object = None,
        *,
        do: Mapping[str, Any] | None = None,
        mass: float = MASS,
        sheet: str | int | None = None,
    ) -> Prediction:
        """New outcomes for these rows, or for the fitted ones. `do` sets names by intervention."""
        from .predicting import predict

        return predict(self.posterior, data, do, share("mass", mass), sheet)

    def effect(
        self,
        cause: str,
        *,
        on: str | None = None,
        start: float | str | None = None,
        end: float | str | None = None,
        by: str | None = None,
        data: object = None,
    ) -> Effect:
        """The average change in an expected outcome when `cause` is moved from `start` to `end`.

        Without those it is the average slope. The average is over the fitted rows, or those of
        `data`, and within each label of the column `by`.
        """
        from .effects import effect

        return effect(self.posterior, cause, on, start, end, by, data)

    def decide(self, losses: Mapping[str, str | float]) -> Decision:
        """The expected loss of each action, the best, and what certainty would be worth."""
        from .deciding import decide

        return decide(self.posterior, losses)

    def plot(
        self,
        what: str | Iterable[str] = (),
        *,
        kind: str = "auto",
        x: str | None = None,
        by: str | None = None,
        mass: float = MASS,
        ax: Axes | None = None,
    ) -> Figure:
        """A matplotlib figure of some expressions, or of every unknown. A condition is shaded.

        `kind` is density, forest, steps, garden, prior_predictive, predictive, curve (against the
        column `x`, with a line for each label of `by`), shrinkage, pairs, trace, rank, or, at
        the cost of further fits, sensitivity, loo or calibration.
        """
        from .plotting import plot

        return plot(self, what, kind, x, by, mass, ax)

    def sensitivity(
        self,
        priors: str | Iterable[str] | Mapping[str, str] | None = None,
        ask: str | Iterable[str] = (),
        *,
        mass: float = MASS,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> Sensitivity:
        """The same data under other priors, such as `["p ~ Beta(2, 8)"]`, side by side.

        By default each top-level prior is made about half and twice as wide.
        """
        from .sensitivity import sensitivity

        return sensitivity(self, priors, ask, mass, executor, progress)

    def loo(
        self,
        *,
        on: str | None = None,
        refits: int | None = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> Loo:
        """How well each row is predicted from the others: all its outcomes, or the one `on` names.

        Rows that importance sampling cannot score are refitted, if `refits` allows so many.
        """
        from .scoring import loo

        return loo(self.posterior, on, refits, executor, progress)

    def log_evidence(self) -> Evidence:
        """The log probability of the data: exact, or by bridge sampling with a small `error`."""
        from .scoring import log_evidence

        return log_evidence(self.posterior)

    def report(
        self,
        path: PathLike,
        ask: str | Iterable[str] = (),
        *,
        title: str | None = None,
        mass: float = MASS,
        sensitivity: bool = True,
    ) -> None:
        """Write one self-contained page, which begins with the answers to these questions.

        `sensitivity=False` saves fitting the data again under other priors.
        """
        from .reporting import report

        report(self, path, ask, title, mass, bool(sensitivity))

    def draws_table(self) -> Table:
        """A row for each draw: `.chain`, `.draw`, and a column for each name in the summary."""
        from .exporting import draws_table

        return draws_table(self.posterior)

    def save_draws(self, path: PathLike) -> None:
        """Write `draws_table()` to a .csv or .parquet file."""
        from .exporting import save_draws

        save_draws(self.posterior, path)

    def to_arviz(self, groups: str | Iterable[str] | None = None) -> xarray.DataTree:
        """ArviZ's tree of labelled arrays. `groups` can leave out those of rows × draws."""
        from .to_arviz import to_arviz

        return to_arviz(self.posterior, groups)

    def save(self, path: PathLike) -> None:
        """Write one file, which `posterity.load` opens without sampling again."""
        from .saving import save

        save(self, path)

    def summary(self, mass: float = MASS) -> Table:
        """A table with the mean, sd and interval of every element of every unknown."""
        unknowns = list(self._unknowns.values())
        return estimates_table(unknowns, "unknown", share("mass", mass), False, False)

    def describe(
        self,
        ask: str | Iterable[str] = (),
        *,
        mass: float = MASS,
        folded: bool = True,
        histograms: bool | None = None,
    ) -> Page:
        """What the belief prints, with the answers to some questions too."""
        return summary_page(
            *self._contents(ask, mass),
            histograms=is_watched(sys.stdout) if histograms is None else histograms,
            folded=folded,
        )

    def to_dict(self, ask: str | Iterable[str] = (), *, mass: float = MASS) -> dict[str, Any]:
        """The summary and the answers to some questions, as `--json` prints them."""
        return summary_record(*self._contents(ask, mass))

    def __repr__(self) -> str:
        return repr(self.describe())

    def _repr_html_(self) -> str:
        return self.describe(histograms=True)._repr_html_()

    @cached_property
    def _unknowns(self) -> dict[str, Asked]:
        return asking.reported(self.posterior)

    def _ask(self, expression: str) -> Asked:
        if isinstance(expression, str) and expression in self._unknowns:
            return self._unknowns[expression]
        return asking.ask(self.posterior, expression)

    def _contents(
        self, ask: object, mass: float
    ) -> tuple[Posterior, list[Asked], list[Asked], tuple[Finding, ...], float]:
        answers = [self._ask(text) for text in questions(ask)]
        unknowns = list(self._unknowns.values())
        return self.posterior, unknowns, answers, self.findings, share("mass", mass)
