"""Several fits to the same rows, side by side."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks.leave_out import Observed
from ..checks.stacking import stacking_weights
from ..errors import DataError, ModelError, UnreliableFit
from ..joint.wording import listing
from ..show.digits import count, estimate, number
from ..show.estimates import strict
from ..show.table import Table
from .arguments import named, refusal
from .belief import Belief
from .scoring import Evidence, Loo, chosen_outcomes, in_tenths, require_data, total

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CLEAR_LEAD = 2  # Standard errors.
SMALL_DIFFERENCE = 4  # Below this, the standard error is itself unreliable (Sivula and others).


class Comparison(Table):
    """Models from best to worst. Each array has a value for each of the `names`.

    `elpd` and `se` are the leave-one-out scores, `difference` and `difference_se` compare each with
    the `best`, and `weights` are those of stacking. `loos` has each model's own scores, and
    `evidence` its log evidence if that was asked for.
    """

    def __init__(self, loos: Mapping[str, Loo], evidence: Mapping[str, Evidence]) -> None:
        self.names = sorted(loos, key=lambda name: -loos[name].elpd)
        self.loos, self.evidence = {name: loos[name] for name in self.names}, dict(evidence)
        self.best, each = self.names[0], list(self.loos.values())
        pointwise = np.array([loo.pointwise for loo in each])
        self.elpd, self.se = np.array([(loo.elpd, loo.se) for loo in each]).T
        self.difference, self.difference_se = np.array(
            [total(x) for x in pointwise - pointwise[0]]
        ).T
        self.weights = stacking_weights(pointwise)
        columns = {
            "elpd": self.elpd,
            "se": self.se,
            "difference": self.difference,
            "its se": self.difference_se,
            "effective unknowns": np.array([loo.p_loo for loo in each]),
            "waic": np.array([loo.waic for loo in each]),
        }
        formats = in_tenths(columns)
        columns["weight"], formats["weight"] = self.weights, lambda row: f"{self.weights[row]:.2f}"
        if evidence:
            logs = [evidence[name] for name in self.names]
            columns["log evidence"] = np.array(logs)
            columns["Bayes factor"] = factors = np.exp(np.array(logs) - max(logs))
            formats["log evidence"] = lambda row: estimate(logs[row], logs[row].error)
            formats["Bayes factor"] = lambda row: number(factors[row], 2)
        super().__init__(
            {"model": self.names, **columns},
            title=each[0].title,
            notes=self._notes(),
            formats=formats,
        )

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """The scores, with their errors and weights."""
        from ..show.plots import draw
        from .verdict_plots import comparison_picture

        return draw([comparison_picture(self)], ax)

    def record(self) -> dict[str, Any]:
        """The comparison, as `--json` prints it."""
        models = {}
        for row, (name, loo) in enumerate(self.loos.items()):
            models[name] = loo.record() | {
                "difference": self.difference[row],
                "difference_se": self.difference_se[row],
                "weight": self.weights[row],
            }
            if name in self.evidence:
                evidence = self.evidence[name]
                models[name] |= {"log_evidence": evidence, "log_evidence_error": evidence.error}
        return dict(strict({"models": models, "best": self.best}))

    def _notes(self) -> list[str]:
        bar = np.fmax(CLEAR_LEAD * self.difference_se, SMALL_DIFFERENCE)
        close = [name for name, x in zip(self.names, -self.difference < bar, strict=True) if x][1:]
        notes = []
        if close:
            notes.append(f"`{self.best}` scores best, but not clearly above {listing(close)}.")
        elif len(self.names) > 1:
            notes.append(f"`{self.best}` predicts best, by more than {CLEAR_LEAD} standard errors.")
        kinds = [[x.is_density.tobytes() for x in loo.observed] for loo in self.loos.values()]
        if any(kind != kinds[0] for kind in kinds):
            notes.append(
                "Some models give a probability where others give a density. These compare only "
                "if the outcome is recorded in steps of 1, and is censored alike."
            )
        return notes + [f"{name}: {x}" for name, loo in self.loos.items() for x in loo.remarks]


def compare(
    fits: Mapping[str, Belief],
    *,
    on: str | None = None,
    evidence: bool = False,
    refits: int | None = None,
    executor: object = None,
    progress: bool = True,
) -> Comparison:
    """Rank fits by how well they predict rows that they have not seen. See `Belief.loo`.

    With `evidence`, there are Bayes factors too. Fits to different rows are refused.
    """
    beliefs = named("fits", fits, '{"linear": first, "curved": second}')
    if not beliefs:
        raise ModelError(None, "there are no fits to compare")
    for name, belief in beliefs.items():
        if not isinstance(belief, Belief):
            raise refusal(name, "a fit", belief, "Use `model.fit(data)` or `posterity.load(path)`.")
        require_data(belief.posterior, "compare")
    # The evidence is that of every outcome, whichever of them is cross-validated.
    _require_same_rows(beliefs, None if evidence else on)
    loos = {}
    for name, belief in beliefs.items():
        try:
            loos[name] = belief.loo(on=on, refits=refits, executor=executor, progress=progress)
        except UnreliableFit as error:
            raise UnreliableFit(error.place, f"in `{name}`, {error.message}", error.mend) from None
    if all(loo.elpd == -np.inf for loo in loos.values()):
        message = "under every model, some row is impossible given the others"
        raise UnreliableFit(None, message, "Use distributions with fewer hard limits.")
    logs = {name: each.log_evidence() for name, each in beliefs.items()} if evidence else {}
    return Comparison(loos, logs)


def _require_same_rows(beliefs: Mapping[str, Belief], on: str | None) -> None:
    joints = {name: belief.posterior.joint for name, belief in beliefs.items()}
    seen = {name: Observed.all_of(x, chosen_outcomes(x, on)) for name, x in joints.items()}
    (first, ours), *others = seen.items()
    for name, theirs in others:
        start = f"`{first}` and `{name}` were not fitted to the same rows"
        if len(ours) != len(theirs):
            one, other = (listing([each.name for each in side]) for side in (ours, theirs))
            mend = "Name an outcome that they share with `on=` (`--on`), and do without evidence."
            raise DataError(None, f"{start}: one observes {one}, and the other {other}", mend)
        for one_side, other_side in zip(ours, theirs, strict=True):
            if difference := _difference(one_side, other_side):
                raise DataError(
                    None,
                    f"{start}: {difference}",
                    "Fit both to the same rows, in the same order. To change an outcome's scale, "
                    "do it in the model, as in `log(y) ~ ...`.",
                )


def _difference(one: Observed, other: Observed) -> str | None:
    """Where the outcomes differ. Rows that neither counts make no difference."""
    if len(one.values) != len(other.values):
        rows, others = count(len(one.values), "row"), count(len(other.values))
        return f"`{one.name}` counts on {rows} in one, and on {others} in the other"
    if one.values.shape != other.values.shape or one.values.dtype.kind != other.values.dtype.kind:
        return f"`{one.name}` is a different kind of value in each"
    unlike = np.flatnonzero((one.values != other.values).any(1))
    return (
        f"`{one.name}` differs, first on row {one.places[unlike[0]] + 1}" if len(unlike) else None
    )
