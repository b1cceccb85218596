"""Simulation-based calibration (Talts and others, 2018).

If the truth is drawn from the prior and data from the truth, then the truth is one more draw from
the posterior, so its rank among the others is uniform. Any fault in the computation can upset that.
"""

import math
from dataclasses import replace

import numpy as np

from .. import engines
from .. import graph as g
from ..distributions import Censored
from ..errors import ModelError
from ..graph import ZERO, Array, Expr
from ..joint import Joint, Variable
from ..simulate import by_draws, simulate

# Spread evenly over a fit with 1,000 effective draws or more, these are all but independent.
DRAWS = 99
MOST_ELEMENTS = 20  # Of one vector.
LIKELIHOOD = "log likelihood"


def quantities(joint: Joint) -> dict[str, tuple[Expr, int]]:
    """What is ranked: by name, an expression and which of its elements.

    The likelihood shows up a fit that ignores its data, which no unknown's rank does (Modrák and
    others, 2023).
    """
    found: dict[str, tuple[Expr, int]] = {}
    for name, expr in joint.reported.items():
        names = joint.element_names(name, expr)
        chosen = np.linspace(0, len(names) - 1, min(len(names), MOST_ELEMENTS)).astype(int)
        found |= {names[i]: (expr, i) for i in chosen.tolist()}
    terms = (g.total(each.log_density(), *each.plate) for each in joint.observed)
    return found | {LIKELIHOOD: (sum(terms, ZERO), 0)}


def replicate(joint: Joint, method: str, seed: int, threads: int | None) -> Array:
    """Simulate data, fit them, and give the truth's rank in each of the `quantities`."""
    rng = np.random.default_rng([seed, 3])
    truth = simulate(joint, {}, (), rng, redraw=joint.observed)
    fake = _recorded(joint, truth)
    posterior = engines.fit(fake, method=method, seed=seed, draws=DRAWS, threads=threads)
    picks = np.linspace(0, math.prod(posterior.batch) - 1, DRAWS).astype(int)
    # The truth goes through the same arithmetic as the draws, so that a tie stays a tie.
    known = {
        node: np.concatenate([truth[node][None], x[np.unravel_index(picks, posterior.batch)]])
        for node, x in posterior.draws.items()
    }
    ranked = list(quantities(fake).values())
    exprs = [expr for expr, _ in ranked]
    table = np.empty((DRAWS + 1, len(ranked)))
    for part, values in by_draws(fake, known, DRAWS + 1, rng, needed=exprs):
        for j, found in enumerate(g.evaluate_all(exprs, values, fake.sizes)):
            batch = found.shape[: found.ndim - len(exprs[j].axes)]
            table[part, j] = found.reshape(*batch, -1)[..., ranked[j][1]]
    below, tied = (table[1:] < table[0]).sum(0), (table[1:] == table[0]).sum(0)
    return np.asarray(below + rng.integers(tied + 1))


def uniformity(ranks: Array) -> float:
    """The exact p-value of the ranks' worst departure from a uniform cumulative count.

    That is the statistic of Säilynoja, Bürkner and Vehtari (2022).
    """
    from scipy.special import bdtr, bdtrc, gammaln

    size, counts = len(ranks), np.arange(len(ranks) + 1)

    def tails(share: float) -> Array:
        return np.asarray(np.minimum(bdtr(counts, size, share), bdtrc(counts - 1, size, share)))

    def poisson(mean: float) -> Array:
        return np.asarray(np.exp(counts * math.log(mean) - mean - gammaln(counts + 1)))

    table = [tails((rank + 1) / (DRAWS + 1)) for rank in range(DRAWS)]
    worst = min(row[(ranks <= rank).sum()] for rank, row in enumerate(table))
    # Uniform counts are independent Poisson counts, given their total. Add up the paths by where
    # they first stray that far, which keeps the digits of a small p-value.
    each = size / (DRAWS + 1)
    step, inside, chance = np.trim_zeros(poisson(each), "b"), np.ones(1), 0.0
    for rank, row in enumerate(table):
        inside = np.pad(np.convolve(inside, step), (0, size))[: size + 1]
        strays = row <= worst * (1 + 1e-9)
        chance += inside[strays] @ poisson(each * (DRAWS - rank))[::-1][strays]
        inside[strays] = 0
    return min(float(chance / poisson(size)[-1]), 1.0)


def _recorded(joint: Joint, truth: dict[Expr, Array]) -> Joint:
    """The joint with simulated outcomes as its data."""
    data = {each.node: truth[each.node] for each in joint.observed}
    variables = [
        _censored(each, joint, data) if each in joint.observed else each for each in joint.variables
    ]
    return replace(joint.with_data(data), variables=tuple(variables))


def _censored(outcome: Variable, joint: Joint, data: dict[Expr, Array]) -> Variable:
    """Where the real data are censored, hide each simulated value that is beyond the same limit."""
    law, node = outcome.distribution, outcome.node
    if not any(isinstance(each, Censored) for each in law.walk()):
        return outcome
    if not isinstance(law, Censored) or node not in joint.data:
        raise ModelError(
            outcome.span,
            f"the censoring of `{outcome.name}` cannot be simulated",
            "Give its column, which holds the limits, and put `Censored` outermost.",
        )
    limit, true = joint.data[node], data[node]
    right, left, until = g.evaluate_all(
        [law.is_right or ZERO, law.is_left or ZERO, law.until or node], joint.data, joint.sizes
    )
    right, left = (right > 0) & (true >= limit), (left > 0) & (true <= limit)
    within = (limit < until) & (limit <= true) & (true <= until)
    data[node] = np.where(right | left | within, limit, true)
    flags = {"is_right": right, "is_left": left, "until": np.where(within, until, data[node])}
    changes = {}
    for name in flags.keys() & law.arguments().keys():
        changes[name] = g.placeholder(f"{outcome.name}`{name}", *node.axes)
        data[changes[name]] = flags[name].astype(float)
    return replace(outcome, distribution=law.replace(**changes))
