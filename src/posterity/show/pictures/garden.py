"""The garden of forking data (McElreath): every way that the rows could have come out."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ...distributions import Bernoulli, Categorical
from ...engines.question import candidates
from ...errors import ModelError
from ...graph import Array, evaluate, exp, lift, spread
from ...joint import Joint
from ..digits import number

MAX_PATHS = 1_500  # For each candidate.
MAX_CANDIDATES = 12
_MAX_FORKS = 20
_NEEDS = (
    "It needs one unknown with `Candidates`, and one Bernoulli or Categorical outcome "
    "whose chances are simple fractions, with a row for each observation."
)


class Garden(NamedTuple):
    """One candidate's paths. At each row, a path forks once for each equally likely result."""

    title: str
    results: tuple[str, ...]  # The names of the outcome's values.
    forks: Array  # (row, fork): the place among `results` of what each fork gives.
    observed: Array  # Likewise, for each row.

    def surviving(self) -> list[Array]:
        """For each row, which of its forks lie on a path that agrees with all the data."""
        whole = np.ones(1, bool)
        for forks, seen in zip(self.forks, self.observed, strict=True):
            whole = np.outer(whole, forks == seen).ravel()
        rows, forks = self.forks.shape
        return [whole.reshape(forks ** (row + 1), -1).max(axis=1) for row in range(rows)]


def gardens(joint: Joint) -> list[Garden]:
    """A garden for each candidate of a model's one unknown."""
    values = candidates(joint.unknowns[0], joint) if len(joint.unknowns) == 1 else None
    if values is None or joint.unknowns[0].node.axes or len(joint.observed) != 1:
        raise ModelError(None, "this model has no garden of forking data", _NEEDS)
    unknown, outcome = joint.unknowns[0], joint.observed[0]
    possible = candidates(outcome, joint)
    if possible is None or not isinstance(outcome.distribution, Bernoulli | Categorical):
        raise ModelError(None, "this model has no garden of forking data", _NEEDS)
    if len(values) > MAX_CANDIDATES:
        message = (
            f"`{unknown.name}` has {len(values):,} candidates; a garden takes {MAX_CANDIDATES}"
        )
        raise ModelError(None, message)
    seen = np.broadcast_to(
        evaluate(outcome.seen, joint.data, joint.sizes), joint.data[outcome.node].shape
    )
    seen = seen.ravel() > 0
    if seen.sum() > math.log2(MAX_PATHS):
        raise _too_many(int(seen.sum()))

    def chance_of(result: float) -> Array:
        expr = exp(outcome.distribution.log_density(lift(result)))
        found = evaluate(expr, {**joint.data, unknown.node: values}, joint.sizes)
        found = spread(found, expr.axes, outcome.node.axes, joint.sizes)
        return np.broadcast_to(found.reshape(len(values), -1), (len(values), len(seen)))[:, seen]

    chances = np.stack([chance_of(result) for result in possible.tolist()], axis=-1)
    fractions = (Fraction(x).limit_denominator(_MAX_FORKS) for x in np.unique(chances).tolist())
    forks = math.lcm(*(each.denominator for each in fractions))
    counts = (chances * forks).round().astype(int)
    # Thirds are often typed as 0.333, but a chance that is merely small is not none.
    is_near = np.abs(counts / forks - chances) <= 2e-3 * np.minimum(counts, 1)
    if forks > _MAX_FORKS or not is_near.all() or (counts.sum(axis=-1) != forks).any():
        raise ModelError(None, f"the chances of `{outcome.name}` are not simple fractions", _NEEDS)
    if forks ** int(seen.sum()) > MAX_PATHS:
        raise _too_many(int(seen.sum()))
    results = outcome.levels or tuple(map(number, possible))
    if not outcome.levels and isinstance(outcome.distribution, Bernoulli):
        results = ("no", "yes")
    observed = possible.searchsorted(joint.data[outcome.node].ravel()[seen])
    return [
        Garden(
            f"{unknown.name} = {unknown.levels[int(x) - 1] if unknown.levels else number(x)}",
            tuple(f"{outcome.name}: {result}" for result in results),
            np.array([np.repeat(np.arange(len(possible)), row) for row in rows]),
            observed,
        )
        for x, rows in zip(values.tolist(), counts, strict=True)
    ]


def _too_many(rows: int) -> ModelError:
    message = f"{rows:,} rows give each candidate more than {MAX_PATHS:,} paths"
    return ModelError(None, message, "Fit the first three or four rows, and draw those.")
