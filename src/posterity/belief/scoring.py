"""The scores of one fit: cross-validation, and the evidence."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import engines
from ..checks import bridge
from ..checks.leave_out import IMPORTANCE, INTEGRATED, REFITTED, Observed, Refit, Scores, refit
from ..checks.pointwise import Rows
from ..engines import Posterior
from ..errors import ModelError, PosterityError, UnreliableFit
from ..graph import Array
from ..joint import Joint, Variable
from ..joint.wording import listing
from ..show.digits import count, estimate
from ..show.estimates import strict
from ..show.table import Format, Table
from .arguments import whole, words
from .jobs import checked_executor, own_seed, run_all

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

REFITS = 50  # The default budget of a sampled fit.
EXACT_REFITS = 2000
MAX_REFITS = 1_000_000
_EXACT_DRAWS = (4, 2000)


class Evidence(float):
    """The log probability of the data: a number, with its standard `error` and its `method`."""

    error: float
    method: str

    def __repr__(self) -> str:
        if self.method != "bridge":
            return float.__repr__(self)
        return f"{estimate(self, self.error)} ± {self.error:.1g}"


class Loo(Table):
    """Leave-one-out cross-validation. Scores are log predictive densities: higher is better.

    `elpd` is their sum and `se` its standard error; `waic` and `waic_se` are on the same scale.
    For each of the `rows` there is its `pointwise` score, its `pareto_k`, and in `methods` how it
    was had: by "importance" sampling, with its own effect "integrated" out, or "refitted".
    """

    def __init__(self, tables: list[Scores], observed: list[Observed], notes: list[str]) -> None:
        def joined(field: str) -> Array:
            return np.concatenate([getattr(each, field)[each.rows.places] for each in tables])

        self.observed, self.k_limit = observed, tables[0].k_limit
        self.rows = [
            each.rows.label(place) for each in tables for place in each.rows.places.tolist()
        ]
        self.pointwise, self.pareto_k, self.methods = map(joined, ("elpd", "k", "methods"))
        self.elpd, self.se = total(self.pointwise)
        self.waic, self.waic_se = total(joined("waic"))
        self.p_loo = float(joined("fitted").sum()) - self.elpd
        self.p_waic = float(joined("fitted").sum()) - self.waic
        self.remarks = notes + self._mended()
        names = ", ".join(each.name for each in observed)
        figures = {
            "elpd": np.array([self.elpd, self.waic]),
            "se": np.array([self.se, self.waic_se]),
            "effective unknowns": np.array([self.p_loo, self.p_waic]),
        }
        super().__init__(
            {"score": ["leave-one-out", "WAIC"], **figures},
            title=f"Predictions of {names}, over {count(len(self.rows), 'row')}",
            notes=self.remarks,
            formats=in_tenths(figures),
        )

    def by_row(self) -> Table:
        """Each row's score. The lowest are the rows that surprise the model most."""
        scores = {"elpd": self.pointwise, "pareto_k": self.pareto_k, "method": self.methods}
        return Table({"row": self.rows, **scores})

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """How well each row is predicted by the others."""
        from ..show.plots import draw
        from .verdict_plots import loo_picture

        return draw([loo_picture(self)], ax)

    def record(self) -> dict[str, Any]:
        """The totals, as `--json` prints them."""
        figures = {
            x: getattr(self, x) for x in ("elpd", "se", "p_loo", "waic", "waic_se", "p_waic")
        }
        ways = {way: (self.methods == way).sum() for way in (IMPORTANCE, INTEGRATED, REFITTED)}
        return dict(strict(figures | {"rows": ways}))

    def _mended(self) -> list[str]:
        ways = {INTEGRATED: "an own effect integrated out", REFITTED: "a fit to the other rows"}
        return [
            f"The score of {count(rows, 'row')} comes from {wording}."
            for way, wording in ways.items()
            if (rows := int((self.methods == way).sum()))
        ]


def total(pointwise: Array) -> tuple[float, float]:
    """A sum over rows, and its standard error. One row gives no standard error."""
    rows = len(pointwise)
    with np.errstate(invalid="ignore"):  # A row that the others make impossible scores -inf.
        error = math.sqrt(rows * pointwise.var(ddof=1)) if rows > 1 else math.nan
    return float(pointwise.sum()), error


def in_tenths(columns: Mapping[str, Array]) -> dict[str, Format]:
    """The formats of columns of scores."""

    def shown(cells: Array, row: int) -> str:
        return "" if math.isnan(cells[row]) else f"{round(cells[row], 1) + 0.0:.1f}"

    return {name: partial(shown, cells) for name, cells in columns.items()}


def log_evidence(posterior: Posterior) -> Evidence:
    """See `Belief.log_evidence`."""
    require_data(posterior, "log_evidence")
    if not posterior.grid_points:  # The textbook's grid is a list of candidates, with an evidence.
        posterior = _in_full(posterior)
    value, error = bridge.log_evidence(posterior)
    evidence = Evidence(value)
    evidence.error, evidence.method = error, "bridge" if posterior.sampled else posterior.method
    return evidence


def loo(posterior: Posterior, on: object, refits: object, executor: object, progress: bool) -> Loo:
    """See `Belief.loo`."""
    require_data(posterior, "loo")
    checked_executor(executor)
    outcomes = chosen_outcomes(posterior.joint, on)
    budget = None if refits is None else whole("refits", refits, 0, MAX_REFITS)
    full = _in_full(posterior)
    notes = [f"These are the scores of the full posterior, not of `{posterior.method}`'s sketch."]
    notes *= full is not posterior
    if full.sampled is None:
        full = replace(full, batch=_EXACT_DRAWS)
    if budget is None:
        budget = REFITS if full.sampled else EXACT_REFITS
    tables = [Scores(rows, full, budget) for rows in Rows.of(full.joint, outcomes)]
    _refit_doubtful_rows(tables, full, budget, executor, progress)
    return Loo(tables, Observed.all_of(full.joint, outcomes), notes)


def require_data(posterior: Posterior, verb: str) -> None:
    """Refuse a prior where a fit is needed."""
    if posterior.is_prior or not posterior.joint.observed:
        mend = "Fit the model to data first."
        raise ModelError(None, f"`{verb}` needs a fit, but this belief has seen no data", mend)


def chosen_outcomes(joint: Joint, on: object) -> list[Variable]:
    """The outcome that `on` names, or else all of them, in the order of their names."""
    outcomes = sorted(joint.observed, key=lambda each: each.name)
    if on is None:
        return outcomes
    name = words("on", on, "y")
    if not (found := [each for each in outcomes if name in (each.name, *each.columns)]):
        mend = f"It observes {listing([each.name for each in outcomes])}."
        raise ModelError(None, f"`{name}` is not an outcome of the model", mend)
    return found


def _in_full(posterior: Posterior) -> Posterior:
    """The posterior itself, where a fit was asked only to approximate it."""
    if posterior.method == "quap" or posterior.grid_points:
        return engines.fit(posterior.joint, seed=posterior.seed)
    return posterior


def _refit_doubtful_rows(
    tables: list[Scores], posterior: Posterior, budget: int, executor: object, progress: bool
) -> None:
    due = [(scores, place) for scores in tables for place in scores.to_refit]
    if len(due) > budget:
        scores, place = due[0]
        raise UnreliableFit(
            scores.rows.outcomes[0].span,
            f"{count(len(due), 'row')} (first at {scores.rows.label(place)}) cannot be scored "
            f"without a fit that leaves each out, and the budget is {count(budget, 'refit')}",
            f"Allow them with `refits={len(due)}` (`--refits {len(due)}`). So many influential "
            "rows often mean that the model has too many unknowns, or tails that are too light.",
        )
    items = [(each.rows, place, each.at_draws(place)) for each, place in due]
    results = run_all(partial(_refit, posterior.seed), items, executor, "refitting", progress)
    evidence = cache(lambda: bridge.log_evidence(posterior).value)
    for (scores, place), found in zip(due, results, strict=True):
        if isinstance(found, PosterityError):
            message = f"the fit without {scores.rows.label(place)} failed: {found.message}"
            raise UnreliableFit(found.place, message, found.mend)
        scores.mend(place, evidence() - found.value if found.is_evidence else found.value)


def _refit(seed: int, item: tuple[Rows, int, Array | None], threads: int | None) -> Refit:
    return refit(*item, own_seed(seed, item[1]), threads)
