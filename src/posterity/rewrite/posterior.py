"""A whole joint as one log density of free coordinates."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .. import graph as g
from ..distributions import Increasing, Interval
from ..errors import ModelError
from ..graph import ZERO, Expr, Sizes, Values
from ..joint import Joint, Variable, is_discrete
from .centring import Coordinates, Effect, coordinates
from .finite import Elimination, sum_out
from .gaussian_effects import exact_effect
from .shrink import shrink
from .unconstrain import constrain, free_node

# Limits on the unknowns that an effect's centre follows: their number, and that times its groups.
MOST_FOLLOWED = 256
MOST_COUPLINGS = 100_000


class Likelihood(NamedTuple):
    """The log likelihood by the continuous unknowns' nodes, on as few rows as it needs."""

    expr: Expr
    data: Values
    sizes: Sizes
    unknowns: list[Variable]
    absorbed: list[Variable]  # Their priors depend on a finite unknown, so `expr` includes them.
    eliminations: list[Elimination]


class Reparameterised(NamedTuple):
    log_density: Expr
    free: list[Expr]
    values: dict[Expr, Expr]  # By each unknown's node.
    effects: list[Effect]  # Those whose pull is to be measured, each after those it follows.
    by_value: dict[Expr, Expr]  # The other leaders of effects: their nodes, by their free nodes.
    centred: list[Expr]  # The free nodes of all group effects: near 0 once they are tuned.
    data: Values
    sizes: Sizes


def likelihood_of(joint: Joint) -> Likelihood:
    finite = [x for x in joint.unknowns if is_discrete(x)]
    unknowns = [x for x in joint.unknowns if x not in finite]
    nodes = {x.node for x in finite}
    absorbed = [x for x in unknowns if nodes & set(g.inputs(*x.distribution.expressions()))]
    for x in absorbed:
        if nodes & set(g.inputs(constrain(x.node, x.distribution.support())[0])):
            message = f"the bounds of `{x.name}` cannot depend on a finite unknown"
            raise ModelError(x.span, message, "Give it fixed bounds, and scale it with `=`.")
    factors = [x.log_density() for x in [*joint.observed, *absorbed]]
    factors, eliminations, data = sum_out(finite, factors, joint)
    expr = sum((g.total(factor, *factor.axes) for factor in factors), ZERO)
    return Likelihood(*shrink(expr, data, joint.sizes), unknowns, absorbed, eliminations)


def reparameterise(likelihood: Likelihood, *, straighten: bool = False) -> Reparameterised:
    """The normalised joint density, with the Jacobian of the change of coordinates.

    To `straighten` is to treat plain intercepts and slopes as effects too, which then follow the
    bounded unknowns. It unbends the ridge of `a + b * x` where `b` is positive and `x` far from 0.
    """
    sizes, unknowns = likelihood.sizes, likelihood.unknowns
    nodes, plain = {x.node for x in unknowns}, [x for x in unknowns if x not in likelihood.absorbed]
    found = None if likelihood.absorbed else exact_effect(plain, likelihood.expr, sizes)
    exact, pull = found or (None, None)
    own = {}
    for x in plain:
        has_population = not nodes.isdisjoint(g.inputs(*x.distribution.expressions()))
        is_tuned = has_population or (straighten and x.distribution.standardised() is not None)
        own[x] = coordinates(x, is_tuned, pull if x is exact else None)
    for x in likelihood.absorbed:
        own[x] = Coordinates([free_node(x)], *constrain(free_node(x), x.distribution.support()))
    read = set(g.inputs(likelihood.expr))
    centred = [x for x in unknowns if own[x].effect or x is exact]
    leaders: list[tuple[Expr, Expr]] = []
    by_value: dict[Expr, Expr] = {}
    values: dict[Expr, Expr] = {}
    effects: list[Effect] = []
    prior = ZERO

    def rank(x: Variable) -> tuple[bool, bool, int]:
        """Fine groups come after coarse ones, and after other unknowns, so as to follow them."""
        return x is exact, x in centred, _count(x.node, sizes)

    for variable in _after_parents(unknowns, rank):
        _, value, term, effect = own[variable]
        known = values
        if effect and variable.node in read:
            effect, potentials = _following(effect, leaders, sizes)
            known = values | potentials
        value, term, *latent = g.substitute(
            [value, term, *(effect.latent if effect else [])], known
        )
        values[variable.node] = value
        prior += g.total(term, *variable.plate)
        if effect:
            effects.append(effect._replace(latent=latent))
            if variable.node in read:
                leaders += zip(effect.free, map(Expr.__add__, latent, effect.nudges), strict=True)
        elif variable.node in read and isinstance(
            variable.distribution.support(), Interval | Increasing
        ):
            leaders.append((own[variable].free[0], value))
            by_value[own[variable].free[0]] = variable.node
    prior, data, sizes = shrink(prior, likelihood.data, sizes)
    return Reparameterised(
        prior + g.substitute([likelihood.expr], values)[0],
        [z for variable in unknowns for z in own[variable].free],
        {variable.node: values[variable.node] for variable in unknowns},
        effects,
        by_value,
        [z for variable in centred for z in own[variable].free],
        data,
        sizes,
    )


def _count(node: Expr, sizes: Sizes) -> int:
    return math.prod(g.shape_of(node.axes, sizes))


def _after_parents(
    unknowns: list[Variable], rank: Callable[[Variable], tuple[int, ...]]
) -> Iterator[Variable]:
    parents = {x: g.inputs(*x.distribution.expressions()) for x in unknowns}
    waiting = {x.node: x for x in sorted(unknowns, key=rank)}
    while waiting:
        ready = next(x for x in waiting.values() if waiting.keys().isdisjoint(parents[x]))
        yield waiting.pop(ready.node)


def _following(
    effect: Effect, leaders: list[tuple[Expr, Expr]], sizes: Sizes
) -> tuple[Effect, dict[Expr, Expr]]:
    """Let the data's pull on an effect shift, linearly, with other unknowns of the likelihood.

    In `a + u[group]`, the data say where a + u is, so the centre of u must fall as a rises.
    `leaders` pairs each such unknown's free node with its value.
    """
    plate, groups = effect.free[0].axes, _count(effect.free[0], sizes)
    potentials = {h: h for h in effect.pull.potential}
    couplings: dict[Expr, list[Expr]] = {}
    room = min(MOST_FOLLOWED, max(MOST_COUPLINGS // (groups * len(effect.free)), 4))
    for free, value in sorted(leaders, key=lambda leader: _count(leader[0], sizes)):
        is_alongside = free.axes == plate
        cost = 1 if is_alongside else _count(free, sizes)
        if cost > room or len(plate) > 1 or len(free.axes) > 1:
            continue
        room -= cost
        couplings[free] = [
            g.placeholder(f"{h.detail} by {free.detail}", *plate, *free.axes) for h in potentials
        ]
        for h, coupling in zip(potentials, couplings[free], strict=True):
            potentials[h] -= g.total(coupling * value, *(() if is_alongside else free.axes))
    return effect._replace(couplings=couplings), potentials
