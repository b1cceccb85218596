"""A posterior as the checks see it: a bounded number of weighted values, whatever the engine."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..distributions import Distribution, LogNormal, Normal
from ..engines import Posterior, Sampled
from ..engines.question import elements
from ..graph import Array, Expr, Kind, Op, evaluate, inputs, log, ordered, placeholder, spread
from ..joint import Variable, is_discrete

MOST_POINTS = 20_000  # Of an exact posterior, used as they are.
MOST_DRAWS, FEWEST_DRAWS = 2000, 200
HELD_VALUES = 600_000  # Between those limits, the draws are thinned to this many numbers.
_FEWEST_FRESH_DRAWS = 1  # Draws that must be made cost time too, and one serves for misfit.
_NEGLIGIBLE_WEIGHT = 1e-14


class Fitted:
    """Weighted values of the unknowns, and draws from their priors."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.joint = posterior, posterior.joint
        self._unknown = {each.node for each in self.joint.unknowns}
        self.is_rough = False  # Whether there are too few draws to judge each prior by.
        self._values, self.weights = self._weighted()
        self._priors: dict[Variable, tuple[Expr, Array]] = {}

    def rng(self, purpose: str) -> np.random.Generator:
        """Random numbers for one purpose. An exact fit has the same findings under any seed."""
        seed = self.posterior.seed if self.posterior.sampled else 0
        return np.random.default_rng([seed, *purpose.encode()])

    def values(self, variable: Variable) -> Array:
        """An unknown's values, shaped (point, *axes)."""
        return self._values[variable.node]

    def mean(self, values: Array) -> Array:
        """The posterior mean of anything shaped (point, ...)."""
        return np.tensordot(self.weights, values, 1)

    def sd(self, values: Array) -> Array:
        return np.asarray(np.sqrt(self.mean(np.square(values - self.mean(values)))))

    def draws(
        self, count: int, rng: np.random.Generator, read_by: Iterable[Expr]
    ) -> dict[Expr, Array]:
        """Equally weighted draws of the unknowns that some expressions read."""
        chosen = _systematic(self.weights, count, rng)
        return {node: self._values[node][chosen] for node in self.unknowns_in(read_by)}

    def unknowns_in(self, exprs: Iterable[Expr]) -> list[Expr]:
        return [node for node in inputs(*exprs) if node in self._unknown]

    def at_points(self, expr: Expr, variable: Variable) -> Array:
        """An expression in one unknown and the data, shaped (point, *axes)."""
        known = {**self.joint.data, variable.node: self.values(variable)}
        found = evaluate(expr, known, self.joint.sizes)
        return np.broadcast_to(
            found, (len(self.weights), *found.shape[found.ndim - len(expr.axes) :])
        )

    def by_element(self, expr: Expr, variable: Variable) -> Array:
        """The value of an expression in the data, for each element of a variable."""
        value = evaluate(expr, self.joint.data, self.joint.sizes)
        return spread(value, expr.axes, variable.node.axes, self.joint.sizes).ravel()

    @cached_property
    def top_level(self) -> list[Variable]:
        """The unknowns whose priors are stated outright, and not learnt from the data."""
        if self.is_rough:
            return []
        imputed = {each.name for each in self.joint.observed}
        scaled = self._scaled_effects()
        return [
            each
            for each in self.joint.unknowns
            if not self.unknowns_in(each.distribution.expressions())
            and each.name not in imputed
            and each.node not in scaled
        ]

    @property
    def continuous(self) -> list[Variable]:
        """The continuous ones among `top_level`."""
        return [each for each in self.top_level if not is_discrete(each)]

    def prior(self, variable: Variable) -> tuple[Expr, Array]:
        """A node, and draws for it from a top-level prior. Elements with one prior share them."""
        if variable not in self._priors:
            law, sizes = variable.distribution, self.joint.sizes
            varying = {axis for each in law.expressions() for axis in each.axes}
            axes = [a for a in variable.node.axes if a in varying or a not in variable.plate]
            node = placeholder("#prior", *axes)
            count = _affordable(4 * elements([node], self.joint))
            rng = self.rng(f"prior {variable.name}")
            self._priors[variable] = (
                node,
                law.sample(node.axes, self.joint.data, sizes, (count,), rng),
            )
        return self._priors[variable]

    def prior_of_element(self, variable: Variable, element: int) -> Array:
        """Draws from the prior of one element of a top-level unknown."""
        node, draws = self.prior(variable)
        full = spread(draws, node.axes, variable.node.axes, self.joint.sizes)
        return np.asarray(np.moveaxis(full, 0, -1)[np.unravel_index(element, full.shape[1:])])

    def _weighted(self) -> tuple[dict[Expr, Array], Array]:
        source, rng = self.posterior.source, self.rng("points")
        size = elements(self._unknown, self.joint)
        if isinstance(source, Sampled):
            chains, length = self.posterior.batch
            step = max(chains * length // _affordable(size), 1)
            values = {n: x[:, ::step].reshape(-1, *x.shape[2:]) for n, x in source.draws.items()}
            count = chains * len(range(0, length, step))
        # A conjugate solution would have to build a grid for its points, and its draws are cheap.
        elif self.posterior.method == "conjugate" or (points := source.points()) is None:
            count = _affordable(size, _FEWEST_FRESH_DRAWS)
            values, self.is_rough = source.draw((count,), rng), count < FEWEST_DRAWS // 4
        else:
            kept = np.flatnonzero(points.weights > _NEGLIGIBLE_WEIGHT)
            weights = points.weights[kept]
            if len(kept) > MOST_POINTS:
                kept, weights = _systematic(points.weights, MOST_POINTS, rng), np.ones(MOST_POINTS)
            return {n: x[kept] for n, x in points.values.items()}, weights / weights.sum()
        return values, np.full(count, 1 / count)

    def _scaled_effects(self) -> set[Expr]:
        """The `z` of `tau * z[g]`: group effects written in the non-centred form."""
        found = set()
        roots = [expr for each in self.joint.variables for expr in each.distribution.expressions()]
        for node in ordered(roots):
            if node.op is Op.MUL:
                for effect, scale in (node.args, node.args[::-1]):
                    effect = effect.args[0] if effect.op is Op.GATHER else effect
                    if _is_grouped(effect) and not _is_grouped(scale) and self.unknowns_in([scale]):
                        found.add(effect)
        return found


def as_normal(law: Distribution, x: Expr) -> Expr | None:
    """`x` as a standard normal score, if its distribution is normal on some plain scale."""
    if isinstance(law, Normal):
        return (x - law.mean) / law.sd
    return (log(x) - law.mu) / law.sigma if isinstance(law, LogNormal) else None


def _is_grouped(expr: Expr) -> bool:
    return any(axis.kind is not Kind.ELEMENTS for axis in expr.axes)


def _affordable(size: int, fewest: int = FEWEST_DRAWS) -> int:
    return min(max(HELD_VALUES // max(size, 1), fewest), MOST_DRAWS)


def _systematic(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Positions chosen in proportion to the weights, as evenly as can be."""
    running = weights.cumsum()
    marks = (np.arange(count) + rng.random()) / count * running[-1]
    return np.asarray(running.searchsorted(marks))
