"""The difference between two interventions, with the same unknowns in both."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..distributions import Bernoulli, Normal
from ..engines import Posterior
from ..engines.drawn import Drawn, flattened
from ..engines.question import Question, refuse_too_many
from ..errors import ModelError, UnreliableFit
from ..graph import ONE, ZERO, Array, Expr, Kind, Values, inputs, placeholder, shape_of, substitute
from ..joint import Joint, Role, Variable, is_discrete
from ..show.estimates import Asked
from ..simulate import by_draws, simulate

MAX_SIMULATED_VALUES = 2_000_000_000
_MAX_REPEATS = 2_000
_MAX_SUMMED_OUT = 4  # Each doubles the expression.
_NOISE_SHARE = 0.04  # Of the variance, which widens an interval by 2%.


class World(NamedTuple):
    """The model under one intervention, an expression on its rows, and how to average that."""

    joint: Joint
    expr: Expr
    averaged: Callable[[Expr], Expr]


def contrast(
    posterior: Posterior, name: str, before: World, after: World, *, smooth: bool = False
) -> Asked:
    """The average after, less the average before. `smooth` is for the close worlds of a slope."""
    first, second = (_question(posterior, world) for world in (before, after))
    joint = second.joint
    if not (first.simulated or second.simulated):
        # Both fit in one expression, which exact engines answer exactly.
        old = {x: first.joint.data[x] for x in inputs(first.expr) if x in first.joint.data}
        twins = {node: placeholder(f"#before {node.detail}", *node.axes) for node in old}
        joint = joint.with_data({twins[node]: value for node, value in old.items()})
        expr = second.expr - substitute([first.expr], twins)[0]
        if smooth:  # A slope's rounding noise would keep an adaptive grid refining for ever.
            question = Question(expr, joint, posterior.joint)
            return Asked(name, expr, joint, _drawn(posterior, question, posterior.draws))
        return Asked(name, expr, joint, posterior.marginal(expr, joint))
    if smooth and (jumping := [each for each in second.simulated if is_discrete(each)]):
        message = f"the path goes through `{jumping[0].name}`, which moves in whole steps"
        raise ModelError(jumping[0].span, message, "Give `start` and `end` in place of a slope.")
    return _from_draws(posterior, name, second, _simulated(posterior, first, second))


def _from_draws(posterior: Posterior, name: str, like: Question, draws: Array) -> Asked:
    """Ready draws, summarised as those of a real-valued unknown would be."""
    node = placeholder("#effect", *like.expr.axes)
    unknown = Variable(name, Role.UNKNOWN, node, Normal(ZERO, ONE), like.joint.variables[0].span)
    joint = replace(like.joint, variables=(unknown,))
    shaped = {node: draws.reshape(posterior.batch + like.shape)}
    return Asked(name, node, joint, _drawn(posterior, Question(node, joint, joint), shaped))


def _drawn(posterior: Posterior, question: Question, draws: dict[Expr, Array]) -> Drawn:
    chained = posterior.sampled is not None
    return Drawn(question, lambda: draws, posterior.batch, posterior.seed, chained=chained)


def _question(posterior: Posterior, world: World) -> Question:
    """The average, with any yes-or-no mediators nearest the outcome summed out exactly."""
    question = Question(world.expr, world.joint, posterior.joint)
    for _ in range(_MAX_SUMMED_OUT):
        last = question.simulated[-1] if question.simulated else None
        if last is None or not isinstance(last.distribution, Bernoulli):
            break
        if not all(x.kind is Kind.ROWS and question.is_separable(x) for x in last.node.axes):
            break
        yes, no = (substitute([question.expr], {last.node: x})[0] for x in (ONE, ZERO))
        question = question.about(no + last.distribution.p * (yes - no))
    return question.about(world.averaged(question.expr))


def _with_new_labels(
    posterior: Posterior, known: Values, count: int, question: Question
) -> dict[Expr, Array]:
    """Draws of the unknowns that have gained labels, such as a process at new points.

    What is not known about them is part of the answer, so it must not be averaged away.
    """
    grown = [each.node for each in question.joint.unknowns if each.node in known]
    grown = [x for x in grown if known[x].shape[1:] != shape_of(x.axes, question.joint.sizes)]
    refuse_too_many(posterior.batch, grown, question.joint)
    rng = np.random.default_rng([posterior.seed, 3])
    drawn = simulate(replace(question.joint, lags=()), known, (count,), rng, needed=grown)
    return {node: drawn[node] for node in grown}


def _simulated(posterior: Posterior, first: Question, second: Question) -> Array:
    """Draws of the difference, repeated until the mediators' own noise has averaged away."""
    count = math.prod(posterior.batch)
    known = posterior.flat_draws
    known |= _with_new_labels(posterior, known, count, second)

    def drawn(question: Question, repeat: int) -> Array:
        # One seed serves both worlds, so that most of the noise cancels.
        rng = np.random.default_rng([posterior.seed, 2, repeat])
        expr, joint = question.expr, question.joint
        parts = by_draws(joint, known, count, rng, needed=[expr])
        return np.vstack([flattened(expr, x, joint, len(range(count)[part])) for part, x in parts])

    def difference(repeat: int) -> Array:
        return drawn(second, repeat) - drawn(first, repeat)

    one, other = difference(0), difference(1)
    noise, summed = np.var(one - other, axis=0) / 2, one + other
    sizes = second.joint.sizes
    cost = 2 * count * sum(math.prod(shape_of(x.node.axes, sizes)) for x in second.simulated)
    most = min(MAX_SIMULATED_VALUES // max(cost, 1), _MAX_REPEATS)
    for repeats in range(2, max(most, 2) + 1):
        mean: Array = summed / repeats
        variance = np.maximum(mean.var(axis=0), (0.01 * mean.mean(axis=0)) ** 2)
        if np.all(noise / repeats <= _NOISE_SHARE * variance):
            return mean
        if not np.all(noise / max(most, 2) <= _NOISE_SHARE * variance):
            break
        summed += difference(repeats)
    names = ", ".join(f"`{each.name}`" for each in second.simulated)
    raise UnreliableFit(
        None,
        f"the effect passes through {names}, whose simulation is too noisy to average away",
        "Compare a `start` and an `end` that are further apart.",
    )
