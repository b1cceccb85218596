"""Answers from weights and closed forms, and from draws only where there is no exact way."""

import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..graph import Array, Op
from .basis import Basis
from .drawn import Drawn
from .laws import Law, Weighted
from .marginal import Marginal
from .moments import Moments, moments
from .outcome import Outcome
from .posterior import Solution
from .question import Question, elements
from .tallies import fits_a_table
from .target import Unsuited

MOST_DRAWS = 1 << 18
_CHEAP_VALUES = 1 << 21


class Exact(Marginal):
    """`drawn` gives the draws, and `rough` whatever the basis cannot."""

    def __init__(
        self, question: Question, basis: Callable[[], Basis], drawn: Drawn, rough: Marginal
    ) -> None:
        self.question, self.basis, self.drawn, self.rough = question, cache(basis), drawn, rough
        self.shape = question.shape

    def mean(self) -> Array:
        return self._moments.mean.reshape(self.shape) if self._moments else self.rough.mean()

    def sd(self) -> Array:
        return self._moments.spread.reshape(self.shape) if self._moments else self.rough.sd()

    def mcse_mean(self) -> Array:
        return self._moments.error.reshape(self.shape) if self._moments else self.rough.mcse_mean()

    def figures(self, chances: ArrayLike) -> Array:
        """A mean can be exact where the quantiles come from draws, so each has its own error."""
        rough, wanted = cache(lambda: self.rough.figures(chances)), np.asarray(chances, float)

        def with_no_error(law: Law) -> Array:
            ends = law.quantile(wanted[:, None])
            return np.vstack([ends, np.zeros_like(ends[:1])])

        def with_error() -> Array:
            _, _, *ends, _, error = rough()
            return np.stack([*ends, error])

        *ends, end_error = self._ask(with_no_error, with_error)
        if self._moments:
            mean, sd, error = self.mean(), self.sd(), self.mcse_mean()
        else:
            mean, sd, *_, error, _ = rough()
        return np.stack([mean, sd, *ends, error, end_error])

    def hdi(self, mass: float) -> Array:
        return self._ask(lambda law: law.hdi(mass), lambda: self.rough.hdi(mass))

    def mode(self) -> Array:
        return self._ask(lambda law: law.mode(), self.rough.mode)

    def weights(self) -> tuple[Array, Array] | None:
        if not self.question.is_discrete:
            return None
        if not isinstance(self._law, Weighted):
            return self.rough.weights()
        values = self.question.listed_values()
        if values is None:
            values = np.unique(self._law.values[self._law.weights > 0])
        if not fits_a_table(len(values), self.shape):
            return None
        return values, self._law.chances(values).reshape(-1, *self.shape)

    def draws(self) -> Array:
        return self.drawn.draws()

    def _quantiles(self, chances: Array) -> Array:
        wanted = chances[:, None]
        return self._ask(lambda law: law.quantile(wanted), lambda: self.rough.quantile(chances))

    def _chances_below(self, values: Array) -> Array:
        return self._ask(lambda law: law.cdf(values[:, None]), lambda: self.rough.cdf(values))

    def _ask(self, exactly: Callable[[Law], Array], roughly: Callable[[], Array]) -> Array:
        if self._law is not None:
            try:
                with np.errstate(all="ignore"):
                    found = exactly(self._law)
                return found.reshape(found.shape[:-1] + self.shape)
            except Unsuited:
                pass
        return roughly()

    @cached_property
    def _moments(self) -> Moments | None:
        try:
            with np.errstate(all="ignore"):
                return moments(self.question, self.basis())
        except Unsuited:
            return None

    @cached_property
    def _law(self) -> Law | None:
        if self.question.expr.op in (Op.LESS, Op.AT_MOST, Op.EQUAL) and self._moments:
            chance = self._moments.mean.clip(0, 1)
            return Weighted(np.array([[0.0], [1.0]]), np.stack([1 - chance, chance]))
        try:
            with np.errstate(all="ignore"):
                if self.question.simulated:
                    return Outcome(self.question).law(self.basis())
                return self.basis().law(self.question)
        except Unsuited:
            return None


def with_more_draws(question: Question, solution: Solution, drawn: Drawn) -> Drawn:
    """Answers from as many independent draws as come cheaply, which may be those of `drawn`."""
    nodes = [question.expr, *(each.node for each in (*question.fitted.unknowns, *question.random))]
    count = min(_CHEAP_VALUES // max(elements(nodes, question.joint), 1), MOST_DRAWS)
    if count <= drawn.count and question is drawn.question:
        return drawn
    batch = (1, max(count, math.prod(drawn.batch)))
    rng = np.random.default_rng([drawn.seed, 2])
    return Drawn(question, cache(lambda: solution.draw(batch, rng)), batch, drawn.seed)
