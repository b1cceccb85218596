"""An expression that reads one simulated variable, with that variable summed out exactly."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ..distributions import At, Domain, Integers
from ..graph import ONE, Array, Expr, Op, exp, inputs, square, substitute
from ..joint import is_discrete
from .basis import MAX_QUANTILES, Basis, Rule, chunks, normal_rule, through
from .laws import Curve, Law, Weighted
from .question import Question, candidates, slope
from .roots import LARGEST_ARCSINH, solve
from .tallies import fits_a_table
from .target import Unsuited

ACCURACY = 1e-7
_SHORT_LIST = 256
_MAX_TERMS = 40_000_000

# Which points, and the mean and variance given each of them, as (point, element).
Conditional = Iterator[tuple[slice, Array, Array]]


class Outcome:
    """The question's only simulated variable, of which each element is read on its own."""

    def __init__(self, question: Question) -> None:
        variable, *others = question.simulated
        self.question, self.joint, self.expr = question, question.joint, question.expr
        self.variable, self.node, self.distribution = variable, variable.node, variable.distribution
        if others or self.distribution.event_axes() or not question.reads_singly(self.node):
            raise Unsuited("several simulated values are combined")
        if self.joint.lags or variable.seen is not ONE:
            raise Unsuited("some rows are not simply drawn")
        self.is_alone = not any(each.node in inputs(self.expr) for each in question.unknowns)
        self._log_density = self.distribution.log_density_anywhere(self.node)
        self._roots = [self.expr, self._log_density]
        self._size = math.prod(question.shape)

    def formulas(self) -> tuple[Expr, Expr] | None:
        """The mean and the variance given the unknowns."""
        mean, variance = self.distribution.expectation(), self.distribution.variance()
        factor = slope(self.expr, self.node)
        if mean is None or variance is None or factor is None:
            return None
        return substitute([self.expr], {self.node: mean})[0], square(factor) * variance

    def check_arguments(self, rule: Rule) -> None:
        """Leave arguments outside their domains to the simulator, which explains them."""
        for _, count, values in chunks(self.question, self._roots, rule):
            at = self._at(values, count)
            for each in self.distribution.walk():
                for name, argument in each.arguments().items():
                    domain = each.parameters[name]
                    is_number = isinstance(argument, Expr) and not domain.is_vector
                    is_number = is_number and domain is not Domain.SHAPE
                    if is_number and not np.all(domain.holds(at.compact(argument))):
                        raise Unsuited(f"`{name}` leaves its domain")

    def conditional(self, rule: Rule) -> Conditional:
        compared = self.compared()
        if compared and not is_discrete(self.variable):
            return self._by_tails(rule, *compared)
        try:
            return iter(list(self._by_sums(rule)))
        except Unsuited:
            if (value := self._equated()) is not None:
                chance = exp(substitute([self._log_density], {self.node: value})[0])
                return by_formulas(self.question, chance, chance * (1 - chance), rule)
            if not compared:
                raise
            return self._by_tails(rule, *compared)

    def law(self, basis: Basis) -> Law:
        if is_discrete(self.variable) and (self.is_alone or basis.is_finite):
            return _first_accurate(self._listed_law, basis)
        if is_discrete(self.variable) or not self.is_alone or not self.distribution.has_tails:
            raise Unsuited("no exact quantiles")
        return through(self.question, self.node, _first_accurate(self._mixture, basis))

    def compared(self) -> tuple[Expr, bool] | None:
        """If the expression is `variable <= bound` or its opposite: the bound, and which."""
        if self.expr.op not in (Op.LESS, Op.AT_MOST) or not self.distribution.has_tails:
            return None
        is_below = self.expr.args[0] is self.node
        variable, bound = self.expr.args if is_below else self.expr.args[::-1]
        if variable is not self.node or self.node in inputs(bound):
            return None
        return bound, is_below

    def _equated(self) -> Expr | None:
        """The value, if the expression is `count == value`, which needs no sum down a long tail."""
        if self.expr.op is not Op.EQUAL or not isinstance(self.distribution.support(), Integers):
            return None
        others = [each for each in self.expr.args if each is not self.node]
        is_plain = len(others) == 1 and self.question.nodes.isdisjoint(inputs(*others))
        return others[0] if is_plain else None

    def _at(self, values: dict[Expr, Array], count: int) -> At:
        return At(values, self.joint.sizes, self.expr.axes, (count,))

    def _by_tails(self, rule: Rule, bound: Expr, is_below: bool) -> Conditional:
        for part, count, values in chunks(self.question, self._roots, rule, 50):
            at = self._at(values, count)
            edge = at(bound)
            if is_discrete(self.variable) and is_below == (self.expr.op is Op.LESS):
                edge = np.nextafter(edge, -np.inf)
            below = np.broadcast_to(self.distribution.cdf(at, edge), at.shape)
            above = 1 - below
            if not is_below and (above < 1e-6).any():
                far = np.exp(at.apply(self.distribution.log_sf, edge))
                above = np.where(above < 1e-6, far, above)
            chance = below if is_below else above
            yield part, chance.reshape(count, -1), (above * below).reshape(count, -1)

    def _by_sums(self, rule: Rule) -> Conditional:
        lost = 0.0
        for part, values, chances, doubts in self._tables(rule):
            values = np.where(chances > 0, values, 0)
            mean = (chances * values).sum(axis=0)
            squares = (values - mean) ** 2
            variance = (chances * squares).sum(axis=0)
            if doubts is None:
                error = np.abs(chances.sum(axis=0) - 1)
            else:
                ends = (chances * squares)[[0, -1]].sum(axis=0)
                error = (np.abs((doubts * squares).sum(axis=0)) + ends) / (variance + 1e-300)
                error += np.abs((doubts * (values - mean)).sum(axis=0)) / np.sqrt(variance + 1e-300)
            lost += rule.weights[part] @ error
            yield part, mean, variance
        if not np.all(lost < 10 * ACCURACY):
            raise Unsuited("the sum over the outcome has not converged")

    def _tables(self, rule: Rule) -> Iterator[tuple[slice, Array, Array, Array | None]]:
        """The expression and its chances, as (value, point, element), and any doubts."""
        listed = self._listed(rule) if is_discrete(self.variable) else None
        levels, weights, doubts = (x[:, None, None] for x in normal_rule(0.25))
        length = len(levels) if listed is None else len(listed)
        most = MAX_QUANTILES if listed is None else _MAX_TERMS
        if length * len(rule.weights) * self._size > most:
            raise Unsuited("too many terms")
        own, sizes = self.question.about(self.node).shape, self.joint.sizes
        for part, count, values in chunks(self.question, self._roots, rule, length):
            at, shape = self._at(values, count), (length, count, *self.question.shape)
            column = (length, 1, *[1] * len(own))
            if listed is None:
                own_at = At(values, sizes, self.node.axes, (count,))
                x = self.distribution.quantile(own_at, levels.reshape(column))
                values[self.node] = np.broadcast_to(x, (length, count, *own))
                chances = weights
            else:
                values[self.node] = np.broadcast_to(listed.reshape(column), (length, 1, *own))
                chances = np.broadcast_to(np.exp(at(self._log_density)), shape)
                chances = chances.reshape(length, count, -1)
            found = np.broadcast_to(at(self.expr), shape).reshape(length, count, -1)
            yield part, found, chances, doubts if listed is None else None

    def _listed(self, rule: Rule) -> Array:
        """The values of a discrete variable that have any real chance."""
        if (listed := candidates(self.variable, self.joint, _SHORT_LIST)) is not None:
            return listed
        mean, variance = self.distribution.expectation(), self.distribution.variance()
        if mean is None or variance is None:
            raise Unsuited("the outcome's range is not known")
        low, high = np.inf, 0.0
        for part, count, values in chunks(self.question, [mean, variance], rule):
            at, counts = self._at(values, count), rule.weights[part] > 1e-14
            centre, width = at(mean)[counts], at(variance)[counts]
            # The second term reaches down a geometric tail.
            reach = 8 * np.sqrt(width) + 30 * np.fmax(width / centre, 0.5)
            low = min(low, (centre - reach).min(initial=np.inf))
            high = max(high, (centre + reach).max(initial=0))
        if not (isinstance(self.distribution.support(), Integers) and high - max(low, 0) < 1e7):
            raise Unsuited("the outcome's range is too wide")
        return np.arange(max(math.floor(low), 0), math.ceil(high) + 1, dtype=float)

    def _listed_law(self, rule: Rule) -> tuple[Law, float]:
        if not self.is_alone:
            tables = [(x, p * rule.weights[part, None]) for part, x, p, _ in self._tables(rule)]
            values, weights = (
                np.concatenate([each[i].reshape(-1, self._size) for each in tables]) for i in (0, 1)
            )
            return Weighted(values, weights), float(np.abs(weights.sum(axis=0) - 1).max())
        weights, doubts = np.zeros(()), np.zeros(())
        for part, found, chances, _ in self._tables(rule):
            values = found[:, 0]
            weights = weights + rule.weights[part] @ chances
            doubts = doubts + rule.doubts[part] @ chances
        if not fits_a_table(len(values), self.question.shape):
            raise Unsuited("too many values to list")
        error = np.abs(weights.sum(axis=0) - 1).max() + np.abs(doubts).max()
        return Weighted(values, weights), float(error)

    def _mixture(self, rule: Rule) -> tuple[Law, float]:
        own, kept = self.question.about(self.node).shape, rule.weights > 1e-14
        count, distribution = int(kept.sum()), self.distribution
        if count > 1 and count * math.prod(own) > MAX_QUANTILES / 8:
            raise Unsuited("too many terms")
        values = {**self.joint.data, **{node: x[kept] for node, x in rule.values.items()}}
        at = At(values, self.joint.sizes, self.node.axes, (count,))

        def each(function: Callable[[At, Array], Array], row: Array) -> Array:
            x = row.reshape(own) if row.size > 1 else row[0]
            return np.broadcast_to(function(at, x), at.shape).reshape(count, -1)

        def cdf(x: Array, weights: Array = rule.weights) -> Array:
            return np.array([weights[kept] @ each(distribution.cdf, row) for row in x])

        def quantile(chances: Array) -> Array:
            found = (each(distribution.quantile, row) for row in chances)
            low, high = np.array([(x.min(axis=0), x.max(axis=0)) for x in found]).swapaxes(0, 1)
            if count == 1:
                return np.asarray(low)
            # On this scale a few wild points in the tails do not slow the search.
            ends = np.arcsinh([low, high]).clip(-LARGEST_ARCSINH, LARGEST_ARCSINH)
            inner = solve(lambda u: cdf(np.sinh(u)) - chances, ends[0], ends[1], 1e-300)
            return np.where(chances <= 0, low, np.where(chances >= 1, high, np.sinh(inner)))

        error = 0.0
        if rule.doubts.any():
            probes = quantile(np.array([[0.1], [0.7]]))
            error = float(np.abs(cdf(probes, rule.doubts)).max())
        return Curve(quantile, cdf), error


def _first_accurate(make: Callable[[Rule], tuple[Law, float]], basis: Basis) -> Law:
    for rule in basis.rules():
        law, error = make(rule)
        if error < 10 * ACCURACY:
            return law
    raise Unsuited("no rule was fine enough")


def by_formulas(question: Question, mean: Expr, variance: Expr, rule: Rule) -> Conditional:
    joint, axes = question.joint, question.expr.axes
    for part, count, values in chunks(question, [mean, variance, question.expr], rule):
        at = At(values, joint.sizes, axes, (count,))
        yield part, at(mean).reshape(count, -1), at(variance).reshape(count, -1)
