"""Group effects whose conditional posterior is exactly normal.

Centred on that posterior, their z is a standard normal that depends on nothing else. In effect
they are integrated out of the other unknowns' posterior, and redrawn at no cost to the step.
"""

import math

from .. import distributions as d
from .. import graph as g
from ..graph import ZERO, Expr, Op, Sizes
from ..joint import Variable
from .centring import Pull

# An exact pull takes further passes over any rows that are left. With more rows a group than
# this, the measured pull is nearly as good, and cheaper.
FEW_ROWS_A_GROUP = 4
FEW_ROWS = 256


def exact_effect(
    unknowns: list[Variable], likelihood: Expr, sizes: Sizes
) -> tuple[Variable, Pull] | None:
    """The largest such effect, with the data's pull on it as a function of the other unknowns."""
    parents = {node for each in unknowns for node in g.inputs(*each.distribution.expressions())}

    def count(variable: Variable) -> int:
        return math.prod(g.shape_of(variable.plate or variable.node.axes, sizes))

    for variable in sorted(unknowns, key=count, reverse=True):
        prior = variable.distribution
        has_population = any(each.node in g.inputs(*prior.expressions()) for each in unknowns)
        is_normal = isinstance(prior, d.Normal | d.MVNormal) and len(variable.plate) == 1
        is_suited = isinstance(prior, d.Process) or (is_normal and has_population)
        if is_suited and variable.node not in parents:
            most_rows = max(FEW_ROWS, FEW_ROWS_A_GROUP * count(variable))
            if pull := _pull(variable, likelihood, sizes, most_rows):
                return variable, pull
    return None


def _pull(variable: Variable, likelihood: Expr, sizes: Sizes, most_rows: int) -> Pull | None:
    effects = [variable.node]
    for axis in variable.distribution.event_axes() if variable.plate else ():
        effects = [g.placeholder(f"effect {k}", *variable.plate) for k in range(axis.size)]
        (likelihood,) = g.substitute([likelihood], {variable.node: g.stack(effects, axis)})
    slopes = g.gradient(likelihood, effects)
    mixing = [x for x in g.dependents(slopes, effects) if x.args and not g.is_elementwise(x.op)]
    if any(node.op not in (Op.GATHER, Op.SCATTER) for node in mixing):
        return None
    # With two indices, a row could tie two groups together.
    indices = {node.args[1] for node in mixing}
    if len(indices) > 1 or any(math.prod(g.shape_of(i.axes, sizes)) > most_rows for i in indices):
        return None
    information = [g.gradient(-slope, effects[: k + 1]) for k, slope in enumerate(slopes)]
    if not set(effects).isdisjoint(g.inputs(*(x for row in information for x in row))):
        return None
    return Pull(information, g.substitute(slopes, dict.fromkeys(effects, ZERO)))
