"""The one kind of result that every engine returns."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..diagnostics import Diagnostics
from ..findings import Finding
from ..graph import Array, Expr
from ..joint import Joint
from .drawn import Drawn
from .marginal import Marginal
from .question import Question, refuse_too_many

Draws = dict[Expr, Array]  # By each unknown's node: (chain, draw, *axes).
ROW_DRAWS = 100_000_000  # Rows × draws, beyond which figures for each row take fewer draws.
FEWEST_ROW_DRAWS = 1000


class Effort(NamedTuple):
    """What the draws cost once the density was compiled, without diagnostics or checks."""

    cpu_s: float = 0.0
    gradients: int = 0
    divergences: int = 0


class Sampled(NamedTuple):
    """What the sampler hands back: draws that passed the convergence checks."""

    joint: Joint
    draws: Draws
    diagnostics: dict[str, Diagnostics]  # By reported name.
    statistics: dict[str, Array]  # (chain, draw): diverging, energy, lp, n_steps, acceptance_rate.
    tuning: dict[str, Array]  # Pass it back to shorten the warm-up of a related fit.
    effort: Effort


class Points(NamedTuple):
    """Weighted values of the unknowns, whose weighted sums are expectations."""

    values: dict[Expr, Array]  # By each unknown's node: (point, *axes).
    weights: Array  # These add up to 1.


class Solution(ABC):
    """A distribution of the unknowns that was found without Markov chains."""

    method: str
    log_evidence: float | None = None
    error: float | None = None
    findings: tuple[Finding, ...] = ()

    @abstractmethod
    def draw(self, batch: tuple[int, ...], rng: np.random.Generator) -> Draws:
        """Independent draws of every unknown."""

    def marginal(self, question: Question, drawn: Drawn) -> Marginal:
        """The best answer that can be given; `drawn` is the one from draws."""
        return drawn

    def points(self) -> Points | None:
        """Weighted points, if there are few enough unknowns for that."""
        return None


@dataclass(frozen=True, eq=False)
class Posterior:
    """What is believed about a joint's unknowns, before the data or after."""

    method: str
    joint: Joint
    seed: int
    source: Solution | Sampled
    batch: tuple[int, int]  # Chains, and draws in each.
    effort: Effort
    is_prior: bool = False
    grid_points: int | None = None  # As in `points=20`.

    @property
    def sampled(self) -> Sampled | None:
        """The sampler's own record, if it was used."""
        return self.source if isinstance(self.source, Sampled) else None

    @property
    def log_evidence(self) -> float | None:
        """The log probability of the data, where the engine gives it exactly."""
        if isinstance(self.source, Sampled) or self.is_prior:
            return None
        return self.source.log_evidence

    @property
    def error(self) -> float | None:
        """The adaptive grid's estimate of its error in probabilities and the log evidence."""
        return None if isinstance(self.source, Sampled) else self.source.error

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What the engine itself noticed."""
        return () if isinstance(self.source, Sampled) else self.source.findings

    @cached_property
    def draws(self) -> Draws:
        """Draws of each unknown, by its node. Exact engines make them on first use."""
        if isinstance(self.source, Sampled):
            return self.source.draws
        refuse_too_many(self.batch, [each.node for each in self.joint.unknowns], self.joint)
        return self.source.draw(self.batch, np.random.default_rng(self.seed))

    @property
    def flat_draws(self) -> Draws:
        """The draws as (draw, *axes), one chain after another."""
        count = math.prod(self.batch)
        return {node: x.reshape(count, *x.shape[2:]) for node, x in self.draws.items()}

    def thinned(self, most: int) -> Posterior:
        """The same belief with at most so many draws, evenly spaced along each chain."""
        chains, length = self.batch
        each = max(most // chains, 1)
        if each >= length:
            return self
        source = self.source
        if isinstance(source, Sampled):
            kept = np.arange(each) * length // each
            draws = {node: x.take(kept, 1) for node, x in source.draws.items()}
            source = source._replace(draws=draws, diagnostics={}, statistics={})
        return replace(self, source=source, batch=(chains, each))

    def for_rows(self, rows: int) -> Posterior:
        """The belief with as many draws as can be afforded for each of so many rows."""
        return self.thinned(max(ROW_DRAWS // max(rows, 1), FEWEST_ROW_DRAWS))

    def points(self) -> Points | None:
        """The weighted points of an exact posterior over a few unknowns."""
        return None if isinstance(self.source, Sampled) else self.source.points()

    def marginal(self, expr: Expr, joint: Joint | None = None) -> Marginal:
        """The distribution of an expression, in which an outcome's node means a new outcome.

        `joint` is the model bound afresh, for a query or to new rows.
        """
        question = Question(expr, joint or self.joint, self.joint)
        if isinstance(self.source, Solution):
            drawn = Drawn(question, lambda: self.draws, self.batch, self.seed)
            return self.source.marginal(question, drawn)
        drawn = Drawn(question, lambda: self.draws, self.batch, self.seed, chained=True)
        for name, reported in self.joint.reported.items():
            if reported is expr and question.is_as_fitted and name in self.source.diagnostics:
                drawn.diagnosed = self.source.diagnostics[name]
        return drawn
