"""The same data under other priors."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data import Dataset
from ..engines.question import elements
from ..errors import ModelError
from ..joint import Joint, bind
from ..show.digits import estimate, number, probability
from ..show.estimates import Estimates, strict
from ..show.table import Table
from .arguments import named, questions, share, words
from .belief import Belief
from .figures import Figures
from .fitting import Settings, Source, solve
from .jobs import failure_notes, run_all, sorted_out
from .other_priors import Statements, with_rescaled, with_stated
from .reweighting import reweighted
from .scoring import require_data

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STATED = "as stated"
MAX_PRIORS = 10_000
_MOST_ELEMENTS = 8  # A longer vector is followed only if it is asked for, or there is nothing else.
_MOST_NOTES = 20
_MANY_ROWS = 10_000  # From here the usual other priors are tried by weighting before refitting.


class Sensitivity(Table):
    """Each of the `quantities` under each of the `priors`, of which the first is the model's own.

    `mean` and `sd` are shaped (prior, quantity), and `interval` (prior, quantity, 2). `ranges` has
    the least and greatest mean of each quantity. A prior in `failures` has NaN for its figures.
    """

    def __init__(
        self, priors: list[str], found: Mapping[str, Figures], failures: dict[str, str], mass: float
    ) -> None:
        self.priors, self.failures, self.mass = priors, failures, mass
        self.quantities, self.is_condition, _ = found[STATED]
        places = {name: j for j, name in enumerate(self.quantities)}
        figures = np.full((len(Estimates._fields), len(priors), len(places)), np.nan)
        for i, prior in enumerate(priors):
            names, _, estimates = found.get(prior) or Figures([], [], Estimates.joined([]))
            shared = [j for j, name in enumerate(names) if name in places]
            figures[:, i, [places[names[j]] for j in shared]] = estimates.take(shared)
        self._figures = each = Estimates(*figures)
        self.mean, self.sd = each.mean, each.sd
        self.interval = np.stack([each.lower, each.upper], axis=-1)
        ends = zip(
            np.fmin.reduce(self.mean).tolist(), np.fmax.reduce(self.mean).tolist(), strict=True
        )
        self.ranges = dict(zip(self.quantities, ends, strict=True))

        columns, formats = Estimates(*(figure.T.ravel() for figure in each)).columns(mass)
        labels = {
            "quantity": [name for name in self.quantities for _ in priors],
            "prior": priors * len(places),
        }
        super().__init__(
            {**labels, **{k: x for k, x in columns.items() if k not in ("ess", "rhat")}},
            title="The same data under other priors",
            notes=[*map(self._range, range(len(places))[:_MOST_NOTES]), *failure_notes(failures)],
            formats=formats,
            max_rows=200,
        )

    def plot(self, what: str | list[str] | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Each quantity under each prior: those named, or else the twelve that move most."""
        from ..show.plots import draw
        from .verdict_plots import sensitivity_pictures

        return draw(sensitivity_pictures(self, what), ax)

    def record(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        rows = (Estimates(*(x[i] for x in self._figures)) for i in range(len(self.priors)))
        priors = {
            prior: dict(zip(self.quantities, row.records(), strict=True))
            for prior, row in zip(self.priors, rows, strict=True)
            if prior not in self.failures
        }
        return dict(strict({"priors": priors, "ranges": self.ranges, "failures": self.failures}))

    def _range(self, column: int) -> str:
        name, sd = self.quantities[column], self.sd[0, column]
        (low, high), error = self.ranges[name], np.fmax.reduce(self._figures.mcse_mean[:, column])
        if self.is_condition[column] and low == high:
            return f"The probability of `{name}` stays at {probability(low, error)}."
        if self.is_condition[column]:
            ends = f"{probability(low, error)} to {probability(high, error)}"
            return f"The probability of `{name}` runs from {ends}."
        ends = f"{estimate(low, error, sd)} to {estimate(high, error, sd)}"
        scaled = f", a range of {number((high - low) / sd, 2)} sd" if 0 < sd < np.inf else ""
        return f"The mean of `{name}` runs from {ends}{scaled}."


def sensitivity(
    belief: Belief,
    priors: object,
    ask: object,
    mass: object,
    executor: object,
    progress: bool,
    *,
    quick: bool = False,
) -> Sensitivity:
    """See `Belief.sensitivity`. If `quick`, weighting is tried first however few the rows."""
    require_data(belief.posterior, "sensitivity")
    joint, held = belief.posterior.joint, share("mass", mass)
    models = with_rescaled(joint) if priors is None else _stated(joint, priors)
    texts = questions(ask) or short_unknowns(joint)
    own = Figures.of(belief, texts, held)
    labels = [STATED, *models]
    quick = quick or elements([each.node for each in joint.observed], joint) >= _MANY_ROWS
    may_weigh = quick and priors is None and belief.posterior.sampled
    if may_weigh and (found := reweighted(belief, models, texts, own, held)):
        return Sensitivity(labels, dict(zip(labels, [own, *found], strict=True)), {}, held)
    # Another family of prior may be beyond the exact engine that the first fit was told to use.
    is_exact = belief.settings.method in ("enumerate", "conjugate")
    settings = belief.settings._replace(method="auto") if is_exact else belief.settings
    job = partial(
        _refit,
        belief.source,
        settings._replace(checks=False),
        joint.dataset,
        joint.frozen,
        texts,
        held,
    )
    results = run_all(job, list(models.values()), executor, "trying priors", progress)
    return Sensitivity(labels, *sorted_out(labels, [own, *results]), held)


def quick_sensitivity(belief: Belief, ask: list[str], mass: float) -> Sensitivity:
    """Under the usual other priors, with no more sampling if weights will do."""
    return sensitivity(belief, None, ask, mass, None, True, quick=True)


def _stated(joint: Joint, priors: object) -> dict[str, Statements]:
    """A slip in any of them is refused before anything is fitted."""
    example = "p ~ Beta(2, 2)"
    if isinstance(priors, Mapping):
        given = named("priors", priors, f'{{"sceptic": "{example}"}}')
        texts = {label: words("a prior", text, example) for label, text in given.items()}
    else:
        many = priors if isinstance(priors, Iterable) and not isinstance(priors, str) else [priors]
        listed = [words("a prior", each, example) for each in many]
        texts = {"; ".join(map(str.strip, text.strip().splitlines())): text for text in listed}
    if not 0 < len(texts) <= MAX_PRIORS:
        raise ModelError(None, f"give from 1 to {MAX_PRIORS:,} priors, not {len(texts):,}")
    if STATED in texts:
        raise ModelError(None, f"`{STATED}` is the label of the model's own priors", "Use another.")
    models = {label: with_stated(joint, text) for label, text in texts.items()}
    for statements in models.values():
        bind(statements, joint.dataset, frozen=joint.frozen)
    return models


def short_unknowns(joint: Joint) -> list[str]:
    """The unknowns that are followed when none is asked for."""
    if not joint.reported:
        raise ModelError(None, "this model has no unknowns, so it has no priors to change")
    sizes = {name: len(joint.element_labels(expr)) for name, expr in joint.reported.items()}
    return [name for name, size in sizes.items() if size <= _MOST_ELEMENTS] or list(sizes)


def _refit(
    source: Source,
    settings: Settings,
    dataset: Dataset,
    frozen: Mapping[str, Any],
    texts: list[str],
    mass: float,
    statements: Statements,
    threads: int | None,
) -> Figures:
    joint = bind(statements, dataset, frozen=frozen)
    solved = solve(joint, settings, progress=False, threads=threads)
    return Figures.of(Belief(source, settings, *solved), texts, mass)
