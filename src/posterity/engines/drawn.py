"""Answers from draws, worked out a few elements at a time where there are many."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from ..diagnostics import Diagnostics, diagnose, mcse_mean
from ..errors import UnreliableFit
from ..graph import Array, Expr, Values, dependents, evaluate, shape_of, widest
from ..joint import Joint, Role
from ..threads import in_threads
from . import tallies
from .marginal import QUANTILE_ERROR, Marginal
from .question import Question, refuse_too_many
from .target import compiles

MAX_HELD_VALUES = 1 << 23
WORTH_COMPILING = 1 << 24  # Draws × the rows that an expression sums over.
_ROUNDED_SHARE = 1e-3  # Fewer draws than this on a bound move a mean by less than its error.


class Drawn(Marginal):
    """An expression's values at draws of the unknowns. `chained` draws are autocorrelated."""

    def __init__(
        self,
        question: Question,
        unknowns: Callable[[], dict[Expr, Array]],
        batch: tuple[int, int],
        seed: int,
        *,
        chained: bool = False,
    ) -> None:
        self.question, self.unknowns, self.batch, self.seed = question, unknowns, batch, seed
        self.chained = chained
        self.shape, self.count = question.shape, math.prod(batch)
        self.diagnosed: Diagnostics | None = None

    def mean(self) -> Array:
        return np.asarray(self._moments[0])

    def sd(self) -> Array:
        return np.asarray(self._moments[1])

    def hdi(self, mass: float) -> Array:
        return self._each(lambda x: tallies.shortest_interval(x, mass))

    def mode(self) -> Array:
        return self._each(tallies.commonest if self.question.is_discrete else tallies.densest)

    def weights(self) -> tuple[Array, Array] | None:
        if not self.question.is_discrete:
            return None
        listed = self.question.listed_values()
        if listed is None:
            listed = np.unique(np.concatenate(self._by_blocks(np.unique)))
        values = listed
        if not tallies.fits_a_table(len(values), self.shape):
            return None
        return values, self._each(lambda x: tallies.shares(x, values))

    def mcse_mean(self) -> Array:
        if self.diagnosed:
            return self.diagnosed.mcse_mean
        if self.chained:
            return self._each(lambda x: mcse_mean(x.reshape(*self.batch, -1)))
        return self.sd() / math.sqrt(self.count)

    def figures(self, chances: ArrayLike) -> Array:
        if math.prod(self.shape) * self.count <= MAX_HELD_VALUES or self.diagnosed:
            return super().figures(chances)
        wanted, is_discrete = np.asarray(chances, float), self.question.is_discrete

        def in_one_pass(x: Array) -> Array:
            """Values that are too many to hold would otherwise be simulated once a figure."""
            sd = x.std(0, ddof=self.count > 1)
            error = mcse_mean(x.reshape(*self.batch, -1)) if self.chained else sd / self.count**0.5
            ends = tallies.quantiles(x, wanted, is_discrete=is_discrete)
            return np.stack([x.mean(0), sd, *ends, error, QUANTILE_ERROR * error])

        self._require_digits()
        return self._each(in_one_pass)

    def diagnostics(self) -> Diagnostics | None:
        if self.chained and not self.diagnosed:
            found = self._each(lambda x: np.array(diagnose(x.reshape(*self.batch, -1))))
            self.diagnosed = Diagnostics(*found)
        return self.diagnosed

    def draws(self) -> Array:
        refuse_too_many(self.batch, [self.question.expr], self.question.joint)
        return self._each(lambda x: x).reshape(self.batch + self.shape)

    def _quantiles(self, chances: Array) -> Array:
        is_discrete = self.question.is_discrete
        return self._each(lambda x: tallies.quantiles(x, chances, is_discrete=is_discrete))

    def _chances_below(self, values: Array) -> Array:
        return self._each(lambda x: tallies.shares_below(x, values))

    @cached_property
    def _moments(self) -> Array:
        self._require_digits()
        return self._each(lambda x: np.stack([x.mean(0), x.std(0, ddof=self.count > 1)]))

    def _require_digits(self) -> None:
        if self.question.loses_a_logarithm(self._known, _ROUNDED_SHARE):
            raise UnreliableFit(
                None,
                "some draws are too near a bound for a float to tell them from it, so the mean "
                "of their logarithm is not known",
                "Ask on the unknown's own scale, or give it a prior with less weight at the bound.",
            )

    def _each(self, summarise: Callable[[Array], Array]) -> Array:
        """Apply a summary of (draw, element) arrays to all elements."""
        result = np.concatenate(self._by_blocks(summarise), axis=-1)
        return result.reshape(result.shape[:-1] + self.shape)

    def _by_blocks(self, summarise: Callable[[Array], Array]) -> list[Array]:
        with np.errstate(invalid="ignore", over="ignore"):
            return in_threads(lambda block: summarise(block()), self._blocks())

    def _blocks(self) -> list[Callable[[], Array]]:
        """Calls that give the values as (draw, element) arrays of bounded size, always the same."""
        expr, size = self.question.expr, math.prod(self.shape)
        step = max(MAX_HELD_VALUES // self.count, 1)
        if size <= step:
            return [lambda: self._held]
        known = self._known  # Drawn here, before any threads start.
        if self.question.is_separable(expr.axes[0]):
            return self._by_rows(known)
        return [partial(self._by_draws, slice(i, i + step)) for i in range(0, size, step)]

    @cached_property
    def _held(self) -> Array:
        return self._by_draws(slice(None))

    @cached_property
    def _known(self) -> dict[Expr, Array]:
        if not self.question.random:
            return {}
        needed = self.question.nodes
        drawn = self.unknowns().items()
        return {node: x.reshape(self.count, *x.shape[2:]) for node, x in drawn if node in needed}

    def _by_draws(self, wanted: slice) -> Array:
        from ..simulate import by_draws

        expr, joint = self.question.expr, self.question.joint
        if self._known and not self.question.simulated:
            if expr in self._known:
                return self._known[expr].reshape(self.count, -1)[:, wanted]
            live = dependents([expr], self._known)
            width = widest(live, joint.sizes)
            if wanted == slice(None) and width * self.count > WORTH_COMPILING and compiles(live):
                from .compiled import at_draws

                return at_draws(expr, self._known, joint, width).reshape(self.count, -1)
        # The seed leaves out the expression, so that `y` and `y > 3` see the same new outcomes.
        rng = np.random.default_rng([self.seed, 1])
        redraw = [each for each in self.question.simulated if each.role is Role.OBSERVED]
        result = np.empty((self.count, len(range(math.prod(self.shape))[wanted])))
        for part, values in by_draws(
            joint, self._known, self.count, rng, redraw=redraw, needed=[expr]
        ):
            result[part] = flattened(expr, values, joint, len(result[part]))[:, wanted]
        return result

    def _by_rows(self, known: Values) -> list[Callable[[], Array]]:
        from ..simulate import by_rows

        expr, random = self.question.expr, self.question.random
        joint = replace(self.question.joint, variables=tuple(random))
        rng = np.random.default_rng([self.seed, 1])
        redraw = [each for each in random if each.role is Role.OBSERVED]

        def block(run: Callable[[], tuple[Joint, Values]]) -> Array:
            cut, values = run()
            return flattened(expr, values, cut, self.count)

        runs = by_rows(joint, known, self.count, rng, expr.axes[0], redraw=redraw, needed=[expr])
        return [partial(block, run) for run in runs]


def flattened(expr: Expr, values: Values, joint: Joint, count: int) -> Array:
    """An expression at `count` values of the unknowns, shaped (count, element)."""
    shape = shape_of(expr.axes, joint.sizes)
    found = evaluate(expr, values, joint.sizes)
    return np.broadcast_to(found, (count, *shape)).reshape(count, math.prod(shape))
