"""How well each row is predicted from all the others (Vehtari, Gelman and Gabry, 2017)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import engines
from ..diagnostics import psis, reliable_k
from ..engines import Posterior
from ..graph import Array
from ..joint import Joint, Variable, is_discrete
from ..threads import in_threads
from .bridge import LARGEST_ERROR, bridge, log_evidence, log_mean_exp
from .own_effects import FiniteEffect, OwnEffect, own_effects
from .pointwise import Rows

IMPORTANCE, INTEGRATED, REFITTED = "importance", "integrated", "refitted"
MOST_DRAWS = 8000
INTEGRATED_DRAWS = 2000
# With no more different rows than this, an exact engine leaves out each of them in turn.
CHEAP_REFITS = {"enumerate": 1000, "conjugate": 200, "grid": 20}


class Scores:
    """For each row of one table: its scores, how they were had, and whether they can be trusted."""

    def __init__(self, rows: Rows, posterior: Posterior, budget: int) -> None:
        self.rows, self.posterior = rows, posterior
        self.elpd, self.fitted, self.waic, self.k = np.full((4, rows.size), np.nan)
        self.methods = np.full(rows.size, IMPORTANCE, object)
        self.is_sound = np.zeros(rows.size, bool)

        thin = posterior.thinned(MOST_DRAWS).for_rows(rows.size)
        known, count = thin.flat_draws, math.prod(thin.batch)
        self.k_limit = reliable_k(count)
        effects, few = list(own_effects(rows)), thin.thinned(INTEGRATED_DRAWS)
        for effect in effects:
            self._integrate(effect, effect.places, few)
        plain = rows.places[self.methods[rows.places] == IMPORTANCE]
        in_threads(
            lambda part: self._score(part, rows.log_likelihoods(known, count, part), IMPORTANCE),
            rows.batches(plain, count),
        )
        conditional = self.fitted[plain], self.waic[plain]
        for effect in effects:
            self._integrate(effect, plain, few)
        self.fitted[plain], self.waic[plain] = conditional

        self.is_sound[rows.at_a_bound(known, count)] = False
        cheap = min(CHEAP_REFITS.get(posterior.method, 0), budget)
        if cheap and rows.twins(rows.places, cheap) is not None:
            self.is_sound[:] = False
        self._doubtful = rows.places[~self.is_sound[rows.places]]
        self._twins = rows.twins(self._doubtful, rows.size)

    @property
    def to_refit(self) -> list[int]:
        """The rows that need a fit without them. Of rows that are alike, one stands for all."""
        return [] if self._twins is None else np.unique(self._twins).tolist()

    def at_draws(self, place: int) -> Array | None:
        """What `refit` needs of a sampled fit: a row's log likelihood, shaped (chain, draw)."""
        if self.posterior.sampled is None:
            return None
        return _at_draws(self.rows, place, self.posterior)

    def mend(self, place: int, elpd: float) -> None:
        """Take the score that a refit gave."""
        alike = self._doubtful[self._twins == place]
        self.elpd[alike], self.k[alike], self.methods[alike] = elpd, np.nan, REFITTED

    def _integrate(self, effect: OwnEffect | FiniteEffect, places: Array, few: Posterior) -> None:
        """Score again, with an effect integrated out, those of these rows that are in doubt."""
        if len(due := places[~self.is_sound[places]]):
            known, count = few.flat_draws, math.prod(few.batch)
            for part, block in effect._replace(places=due).log_likelihoods(known, count):
                usable = np.isfinite(block).all(1)
                self._score(part[usable], block[usable], INTEGRATED)

    def _score(self, places: Array, block: Array, method: str) -> None:
        weights, k = psis(-block)
        self.elpd[places] = log_mean_exp(weights + block) + math.log(block.shape[1])
        self.fitted[places] = log_mean_exp(block)
        self.waic[places] = self.fitted[places] - block.var(1, ddof=1)
        self.k[places], self.methods[places] = k, method
        # Weights that barely differ have no tail to speak of, whatever shape rounding gives it.
        self.is_sound[places] = (k <= self.k_limit) | (np.ptp(block, axis=1) < 1e-6)


class Refit(NamedTuple):
    """A row's score; or else, with `is_evidence`, the log evidence of all the other rows."""

    value: float
    is_evidence: bool


def refit(rows: Rows, place: int, at_draws: Array | None, seed: int, threads: int | None) -> Refit:
    """Fit the model without one row."""
    method = "auto" if at_draws is None else "nuts"
    others = engines.fit(rows.without(place), method=method, seed=seed, threads=threads)
    if at_draws is not None:
        # The two posteriors differ by the row's likelihood, and the bridge uses the draws of both.
        found = bridge(at_draws, _at_draws(rows, place, others))
        if found.error <= LARGEST_ERROR:
            return Refit(found.value, False)
    return Refit(log_evidence(others, threads).value, True)


def _at_draws(rows: Rows, place: int, posterior: Posterior) -> Array:
    thin = posterior.thinned(MOST_DRAWS)
    block = rows.log_likelihoods(thin.flat_draws, math.prod(thin.batch), np.array([place]))
    return np.fmax(block.reshape(thin.batch), -np.inf)


class Observed(NamedTuple):
    """One outcome as it was scored, to tell whether two models predict the same thing."""

    name: str
    places: Array
    values: Array
    is_density: Array  # Or else the score is a probability.

    @staticmethod
    def all_of(joint: Joint, outcomes: Sequence[Variable]) -> list["Observed"]:
        """A record of each of these outcomes."""
        found = []
        for each in outcomes:
            rows, law = Rows(joint, [each]), each.distribution
            values = joint.data[each.node].reshape(rows.size, -1)[rows.places]
            if each.levels:
                values = np.array(each.levels)[values.astype(int) - 1]
            is_density = rows.column(law.has_density_at(each.node)) * (not is_discrete(each))
            found.append(Observed(each.name, rows.places, values, is_density[rows.places]))
        return found
