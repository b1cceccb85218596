"""Independent unknowns, each with a distribution in closed form."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..distributions import At, Beta, Dirichlet, Distribution
from ..graph import Expr, Op, inputs, placeholder, rebuild, substitute, total, without
from ..joint import Joint, Role, Variable, is_discrete
from . import conjugate
from .basis import CERTAIN, MAX_QUANTILES, Basis, Rule, normal_rule
from .drawn import Drawn
from .exact import Exact, with_more_draws
from .forward import Forward
from .laws import Law
from .marginal import Marginal
from .outcome import Outcome
from .posterior import Points
from .question import Question, elements
from .target import Unsuited

if TYPE_CHECKING:
    from .grid import Grid


class Closed(Forward):
    """The distribution given by the priors of `joint`, which read nothing but data."""

    method = "direct"

    def points(self) -> Points | None:
        try:
            return _grid(self.joint).points()
        except Unsuited:
            return None

    def marginal(self, question: Question, drawn: Drawn) -> Marginal:
        own = self._on_own_sites(question)
        if own is None:
            return with_more_draws(question, self, drawn)
        own = _compounded(own)
        rough = with_more_draws(own, Forward(own.fitted), drawn)
        if len(own.random) == 1 and _needs_no_grid(alone := _as_simulated(own)):
            return Exact(alone, lambda: CERTAIN, drawn, rough)
        if any(each.node.axes for each in own.unknowns):
            return Exact(own, lambda: Quantiles(own), drawn, rough)
        if not own.unknowns:
            return Exact(own, lambda: CERTAIN, drawn, rough)
        return Exact(own, lambda: _grid(own.fitted).basis(own), drawn, rough)

    def _on_own_sites(self, question: Question) -> Question | None:
        """The same question, with a variable of its own for each element or gather that it reads.

        Then two groups among a million cost no more than two alone.
        """
        closed = {each.node: each for each in self.joint.unknowns}
        joint = replace(question.joint, data={**self.joint.data, **question.joint.data})
        if joint.lags or any(each.node in closed for each in question.simulated):
            return None
        if any(x.role is Role.FORECAST and x.node in joint.data for x in question.simulated):
            return None  # Some of its rows keep their own cells, which only draws allow for.

        roots = [
            question.expr,
            *(x for v in question.simulated for x in v.distribution.expressions()),
        ]
        variables, nodes = [], dict[Expr, Expr]()
        for each in question.unknowns:
            variable = conjugate.family_of(closed[each.node], self.joint)
            found = conjugate.sites(roots, each.node)
            if not _are_independent(found, variable, question):
                found = [each.node]
            for site in found:
                if site is not each.node:
                    nodes[site] = placeholder(f"#site {len(nodes)}", *site.axes)
                distribution = _at_site(variable, site, question)
                node = nodes.get(site, site)
                variables.append(replace(variable, node=node, distribution=distribution))

        def moved(expr: Expr) -> Expr:
            return substitute([expr], nodes)[0]

        outcomes = [
            replace(each, distribution=each.distribution.map(moved), role=Role.FORECAST)
            for each in question.simulated
        ]
        data = {node: x for node, x in joint.data.items() if node not in question.nodes}
        fitted = replace(joint, data=data, variables=tuple(variables))
        whole = replace(fitted, variables=(*variables, *outcomes))
        return Question(moved(question.expr), whole, fitted)


class Conjugate(Closed):
    """The posterior of a model whose unknowns are all conjugate to its outcomes."""

    method = "conjugate"

    def __init__(self, joint: Joint) -> None:
        self.updates = conjugate.updates(joint)
        super().__init__(conjugate.posterior_joint(joint, self.updates))
        self.log_evidence = conjugate.log_evidence(joint, self.joint)
        if not np.isfinite(self.log_evidence):
            raise Unsuited("the data have no chance under it")


def direct(joint: Joint) -> Closed:
    """Priors that are independent of each other."""
    nodes = {each.node for each in joint.unknowns}
    for each in joint.unknowns:
        if not nodes.isdisjoint(inputs(*each.distribution.expressions())):
            raise Unsuited(f"the prior of `{each.name}` reads another unknown")
    return Closed(joint)


class Quantiles(Basis):
    """Quadrature over one unknown with many elements, of which each answer reads only one."""

    def __init__(self, question: Question) -> None:
        self.variable, *others = question.unknowns
        self.joint, prior = question.joint, self.variable.distribution
        is_smooth = not (prior.event_axes() or is_discrete(self.variable))
        if others or not is_smooth or not question.reads_singly(self.variable.node):
            raise Unsuited("several elements are combined")

    def rules(self) -> Iterator[Rule]:
        node = self.variable.node
        at = At(self.joint.data, self.joint.sizes, node.axes)
        for step in 0.5, 0.25, 0.125, 0.0625:
            chances, weights, doubts = normal_rule(step)
            if len(chances) * elements([node], self.joint) > MAX_QUANTILES:
                raise Unsuited("too many elements")
            x = self.variable.distribution.quantile(at, chances.reshape(-1, *[1] * len(node.axes)))
            yield Rule({node: np.broadcast_to(x, (len(chances), *at.shape))}, weights, doubts)

    def law(self, question: Question) -> Law:
        return Outcome(_as_simulated(question)).law(CERTAIN)


def _grid(joint: Joint) -> "Grid":
    from .grid import Grid

    return Grid(joint)


def _are_independent(sites: list[Expr], variable: Variable, question: Question) -> bool:
    """Whether no element of the answer can read the same value through two of these sites."""
    is_vector = bool(variable.distribution.event_axes())
    if is_vector and not isinstance(variable.distribution, Dirichlet):
        return False
    if len(sites) > 1:
        return not is_vector and all(not site.axes and _only_picks(site) for site in sites)
    if not sites or not question.nodes.isdisjoint(set(inputs(sites[0])) - {variable.node}):
        return False
    plate = without(sites[0].axes, *variable.distribution.event_axes())
    return _only_picks(sites[0]) or all(map(question.is_separable, plate))


def _only_picks(site: Expr) -> bool:
    return site.op is Op.INPUT or (site.op is Op.PICK and _only_picks(site.args[0]))


def _at_site(variable: Variable, site: Expr, question: Question) -> Distribution:
    """The distribution of the elements that a site reads."""

    def read(argument: Expr, at: Expr = site) -> Expr:
        if at.op is Op.INPUT:
            return argument
        return rebuild(at, [read(argument, at.args[0]), *at.args[1:]])

    prior = variable.distribution
    if isinstance(prior, Dirichlet) and (
        prior.axis not in site.axes or (not question.simulated and question.reads_singly(site))
    ):
        return Beta(read(prior.alpha), read(total(prior.alpha, prior.axis) - prior.alpha))
    return prior if site is variable.node else prior.map(read)


def _compounded(question: Question) -> Question:
    """With the only unknown integrated out of the only outcome, where that has a closed form."""
    if len(question.unknowns) != 1 or len(question.simulated) != 1:
        return question
    unknown, outcome = question.unknowns[0], question.simulated[0]
    if unknown.node in inputs(question.expr) or not question.reads_singly(outcome.node):
        return question
    found = conjugate.pairing(outcome, unknown.node, question.joint)
    if (
        not found
        or found.site is not unknown.node
        or found.family.name != unknown.distribution.name
    ):
        return question
    if (predictive := found.predictive(unknown.distribution)) is None:
        return question
    joint = replace(question.joint, variables=(replace(outcome, distribution=predictive),))
    return Question(question.expr, joint, replace(joint, variables=()))


def _as_simulated(question: Question) -> Question:
    return replace(question, fitted=replace(question.fitted, variables=()))


def _needs_no_grid(question: Question) -> bool:
    try:
        outcome = Outcome(question)
    except Unsuited:
        return False
    return bool(is_discrete(outcome.variable) or outcome.formulas() or outcome.compared())
