"""Finitely many states, each weighed in log space."""

import math
from typing import NoReturn

import numpy as np

from ..distributions import Integers
from ..errors import UnreliableFit
from ..graph import Array, Values
from ..joint import Joint, Variable, is_discrete
from .basis import Listed
from .drawn import Drawn
from .exact import Exact, with_more_draws
from .marginal import Marginal
from .posterior import Draws, Points, Solution
from .question import Question
from .states import States
from .target import Target, Unsuited, log_density_of, log_joint

MAX_OPERATIONS = 100_000_000_000


class Enumerated(Solution):
    """The posterior chance of each state, each of which stands for `log_volume` of the prior."""

    method = "enumerate"

    def __init__(self, states: States, log_volume: float = 0.0) -> None:
        self.joint, self.states = states.joint, states
        target = Target(
            log_joint(self.joint), list(states.values), self.joint.data, self.joint.sizes
        )
        if target.cost * states.count > MAX_OPERATIONS:
            raise Unsuited(
                f"{states.count:,} combinations of values on this many rows would take more than "
                f"the limit of {MAX_OPERATIONS:,} operations"
            )
        logs = target(states.values, states.count)
        top = logs.max()
        if top == -np.inf:
            refuse_impossible(self.joint, states.values, states.count)
        if top == np.inf:
            raise UnreliableFit(
                None,
                "the density is infinite at one of the points, so they cannot be weighed",
                "Leave out `points`, or use values that stay clear of the bounds.",
            )
        weights = np.exp(logs - top)
        self.weights: Array = weights / weights.sum()
        self.log_evidence = float(top + math.log(weights.sum()) + log_volume)

    def draw(self, batch: tuple[int, ...], rng: np.random.Generator) -> Draws:
        chosen = rng.choice(len(self.weights), batch, p=self.weights)
        return {node: x[chosen] for node, x in self.states.values.items()}

    def points(self) -> Points:
        return Points(self.states.values, self.weights)

    def marginal(self, question: Question, drawn: Drawn) -> Marginal:
        values = {n: x for n, x in self.states.values.items() if n in question.nodes}
        basis = Listed(values, self.weights if values else np.ones(1))
        return Exact(question, lambda: basis, drawn, with_more_draws(question, self, drawn))


def enumerate_all(joint: Joint) -> Enumerated:
    """A count with no upper bound is listed until neither prior nor posterior has mass beyond."""
    for each in joint.unknowns:
        if not is_discrete(each):
            raise Unsuited(f"`{each.name}` is continuous")
    endless = [each.node for each in joint.unknowns if _is_endless(each)]
    reach = 64
    while endless:
        states = States(joint, reach=reach).add_finite(joint.unknowns)
        prior, posterior = (
            Target(root, list(states.values), joint.data, joint.sizes)(states.values, states.count)
            for root in (log_density_of(joint.unknowns), log_joint(joint))
        )
        largest = np.max([states.values[n].reshape(states.count, -1).max(1) for n in endless], 0)
        beyond = posterior[largest > reach / 2].max()
        if np.exp(prior).sum() > 1 - 1e-6 and beyond < posterior.max() - 40:
            return Enumerated(states)
        reach *= 2
    return Enumerated(States(joint).add_finite(joint.unknowns))


def _is_endless(variable: Variable) -> bool:
    support = variable.distribution.support()
    return isinstance(support, Integers) and support.upper is None


def refuse_impossible(
    joint: Joint, values: Values, count: int, under: str = "candidate"
) -> NoReturn:
    """Name the first outcome that, with those before it, rules out every one of these points."""
    blamed, so_far = None, list(joint.unknowns)
    for blamed in joint.observed:
        so_far.append(blamed)
        target = Target(log_density_of(so_far), list(values), joint.data, joint.sizes)
        if target(values, count).max() == -np.inf:
            break
    raise impossible(joint, blamed, under)


def impossible(joint: Joint, outcome: Variable | None, under: str) -> UnreliableFit:
    names = [each.name for each in joint.unknowns]
    listed = ", ".join(f"`{name}`" for name in names)
    where = f"under every {under} for {listed}" if names else "under this model"
    return UnreliableFit(
        outcome.span if outcome else None,
        f"the data{f' in `{outcome.name}`' if outcome else ''} are impossible {where}",
        "Check the data, or give prior weight to values that could have produced them.",
        unknowns=names,
    )
