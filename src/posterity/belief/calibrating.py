"""Whether a model's fits can be believed, tried on data simulated from the model itself."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks.ranks import DRAWS, quantities, replicate, uniformity
from ..data import Dataset
from ..errors import ModelError, PosterityError
from ..graph import Array
from ..joint import Joint, Role, bind
from ..joint.wording import listing
from ..notation import Statement
from ..show.digits import count, number, percent
from ..show.estimates import strict
from ..show.table import Table
from .arguments import whole
from .faking import prior_joint
from .fitting import Settings
from .jobs import failure_notes, own_seed, run_all, sorted_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEAST_REPLICATIONS = 20
MAX_REPLICATIONS = 100_000
FALSE_ALARMS = 0.01  # The most often that a sound computation fails, over all quantities together.
MOST_REFUSED = 0.05


class Calibration(Table):
    """The rank of the truth among posterior draws, which is uniform if the fits are right.

    `ranks` has a row for each replication that was answered and a column for each of the `names`;
    they run from 0 to `draws`. `p_values` test each column. `passed` and `verdict` sum it all up,
    and `failures` has the reason for each replication that was refused.
    """

    draws = DRAWS

    def __init__(self, names: list[str], ranks: Array, failures: dict[int, str], seed: int) -> None:
        self.names, self.ranks, self.seed = names, ranks, seed
        self.failures, self.replications = failures, len(ranks) + len(failures)
        self.p_values = np.array([uniformity(column) for column in ranks.T])
        is_off = self.p_values < FALSE_ALARMS / len(names)
        too_many_refused = len(failures) > MOST_REFUSED * self.replications
        self.passed = not (is_off.any() or too_many_refused)
        self.verdict = self._verdict([names[i] for i in np.flatnonzero(is_off)], too_many_refused)
        from_middle = np.abs(ranks - DRAWS / 2) / (DRAWS + 1)
        covered = {f"in {percent(x)}": (from_middle < x / 2).mean(0) for x in (0.5, 0.9)}
        super().__init__(
            {
                "quantity": names,
                **covered,
                "p-value": self.p_values,
                "ranks": [
                    _fault(x) if off else "even" for x, off in zip(ranks.T, is_off, strict=True)
                ],
            },
            title=f"Intervals that held the truth, in {count(len(ranks), 'fit')} (seed {seed})",
            notes=[self.verdict, *failure_notes(failures, "replication ")],
            formats={"p-value": lambda row: number(self.p_values[row], 2)}
            | {k: partial(lambda x, row: f"{x[row]:.0%}", x) for k, x in covered.items()},
        )

    def plot(self, what: str | list[str] | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Histograms of the ranks: of those named, or else the twelve least even."""
        from ..show.plots import draw
        from .verdict_plots import calibration_pictures

        return draw(calibration_pictures(self, what), ax)

    def record(self) -> dict[str, Any]:
        """The verdict and the ranks, as `--json` prints them."""
        fields = ("passed", "verdict", "seed", "replications", "draws", "failures")
        each = zip(self.names, self.p_values, self.ranks.T, strict=True)
        ranked = {name: {"p_value": p, "ranks": ranks} for name, p, ranks in each}
        return dict(strict({name: getattr(self, name) for name in fields} | {"quantities": ranked}))

    def _verdict(self, uneven: list[str], too_many_refused: bool) -> str:
        refused = f"{len(self.failures):,} of {count(self.replications, 'fit')} had no answer"
        if uneven:
            return f"Failed: the ranks of {listing(uneven)} are not uniform; {refused}."
        if too_many_refused:
            return (
                f"Failed: {refused}, and the limit is {percent(MOST_REFUSED)}. The ranks of the "
                "others show no fault. Vague priors often simulate data that cannot be fitted."
            )
        return f"Passed: the ranks show no fault; {refused}."


def calibrate(
    statements: Sequence[Statement],
    dataset: Dataset,
    settings: Settings,
    replications: object,
    rows: object,
    executor: object,
    progress: bool,
) -> Calibration:
    """See `Model.calibrate`."""
    last = whole("replications", replications, LEAST_REPLICATIONS, MAX_REPLICATIONS)
    joint = _design(statements, dataset, rows)
    if not (joint.unknowns and joint.observed):
        lacking = "outcome" if joint.unknowns else "unknowns"
        raise ModelError(None, f"there is nothing to calibrate: the model has no {lacking}")
    numbers = range(1, last + 1)
    seeds = [own_seed(settings.seed, each) for each in numbers]
    job = partial(replicate, replace(joint, scope=None, dataset=Dataset()), settings.method)
    ranks, failures = sorted_out(numbers, run_all(job, seeds, executor, "calibrating", progress))
    return Calibration(
        list(quantities(joint)), np.array([*ranks.values()]), failures, settings.seed
    )


def _design(statements: Sequence[Statement], dataset: Dataset, rows: object) -> Joint:
    """A joint with the predictors, whose observed variables are those to be simulated."""
    if rows is None:
        # Real outcomes, if there are any, show which cells are empty or censored.
        with suppress(PosterityError):
            return bind(statements, dataset)
    prior = prior_joint(statements, dataset, rows)
    declared = prior.scope.outline.declarations
    variables = [
        replace(each, role=Role.OBSERVED)
        if each.role is Role.FORECAST and not declared[each.name].statement.forecast
        else each
        for each in prior.variables
    ]
    return replace(prior, variables=tuple(variables), purpose="fit")


def _fault(ranks: Array) -> str:
    """The plainest way in which ranks are uneven."""
    centred = (ranks + 0.5) / (DRAWS + 1) - 0.5
    shift, spread = centred.mean() * 12**0.5, (centred**2 - 1 / 12).mean() * 180**0.5
    if abs(shift) > abs(spread):
        return "fits too low" if shift > 0 else "fits too high"
    return "fits too narrow" if spread > 0 else "fits too wide"
