"""Priors whose posteriors are of the same family, found by adding up statistics of the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import distributions as d
from ..graph import (
    ONE,
    ZERO,
    Array,
    Expr,
    Op,
    equal,
    evaluate,
    evaluate_all,
    gradient,
    inputs,
    ordered,
    placeholder,
    position,
    spread,
    sqrt,
    square,
    substitute,
    total,
    where,
)
from ..joint import Joint, Variable
from .question import constant, slope
from .target import Unsuited, log_density_of, log_joint


class Family(NamedTuple):
    """A conjugate family, in the parameters to which the data simply add."""

    name: str
    parameters: tuple[str, ...]
    build: Callable[..., d.Distribution]


BETA = Family("Beta", ("a", "b"), d.Beta)
GAMMA = Family("Gamma", ("shape", "rate"), d.Gamma)
NORMAL = Family(
    "Normal",
    ("precision × mean", "precision"),
    lambda weighted, precision: d.Normal(weighted / precision, 1 / sqrt(precision)),
)
DIRICHLET = Family("Dirichlet", ("alpha",), lambda alpha: d.Dirichlet(alpha, alpha.axes[-1]))


class Update(NamedTuple):
    """One unknown's parameters before the data, and what the data add to each."""

    variable: Variable
    family: Family
    prior: list[Array]
    added: list[Array]


class Pairing(NamedTuple):
    """How an outcome reads one unknown."""

    family: Family
    site: Expr  # The unknown, or the elements of it that the rows pick out.
    statistics: tuple[Expr, ...]  # What each row adds to each parameter.
    predictive: Callable[..., d.Distribution | None]  # Given the site's own distribution.


def updates(joint: Joint) -> list[Update]:
    """Raises `Unsuited` unless every unknown is conjugate to all the outcomes that read it."""
    priors = {each.node: _prior(each, joint) for each in joint.unknowns}
    added = {node: [ZERO] * len(parameters) for node, (_, parameters) in priors.items()}
    for outcome in joint.observed:
        read = [node for node in inputs(outcome.log_density()) if node in priors]
        if not read:
            continue
        node, found = read[0], pairing(outcome, read[0], joint)
        if len(read) > 1 or found is None or found.family is not priors[node][0]:
            raise Unsuited(f"`{outcome.name}` does not read one unknown in a conjugate way")
        for i, statistic in enumerate(found.statistics):
            # The derivative by the unknown sends each row's statistic to the element it reads.
            each_row = where(outcome.seen, statistic + 0 * outcome.node, 0)
            added[node][i] += gradient(each_row * found.site, [node])[0]

    def arrays(exprs: list[Expr], node: Expr) -> list[Array]:
        found = zip(evaluate_all(exprs, joint.data, joint.sizes), exprs, strict=True)
        return [spread(x, expr.axes, node.axes, joint.sizes) for x, expr in found]

    return [
        Update(each, priors[n][0], arrays(priors[n][1], n), arrays(added[n], n))
        for each in joint.unknowns
        for n in [each.node]
    ]


def posterior_joint(joint: Joint, found: list[Update]) -> Joint:
    """A joint with no outcomes, whose priors are the posteriors."""
    variables, data = [], dict[Expr, Array]()
    for variable, family, prior, added in found:
        node = variable.node
        names = [placeholder(f"#{name} of {node.detail}", *node.axes) for name in family.parameters]
        data |= {name: a + b for name, a, b in zip(names, prior, added, strict=True)}
        variables.append(replace(variable, distribution=family.build(*names), seen=ONE))
    return replace(joint.with_data(data), variables=tuple(variables))


def log_evidence(joint: Joint, posterior: Joint) -> float:
    """Prior × likelihood / posterior, which is the same at every value of the unknowns."""
    values = dict(posterior.data)
    for each in posterior.unknowns:
        mean = each.distribution.expectation()
        assert mean is not None
        found = evaluate(mean, posterior.data, posterior.sizes)
        if isinstance(each.distribution, d.Beta):
            found = np.minimum(found, np.nextafter(1, 0))
        values[each.node] = found
    difference = log_joint(joint) - log_density_of(posterior.unknowns)
    return float(evaluate(difference, values, joint.sizes))


def _prior(variable: Variable, joint: Joint) -> tuple[Family, list[Expr]]:
    prior = variable.distribution
    if variable.seen is ONE and all(node in joint.data for node in inputs(*prior.expressions())):
        match prior:
            case d.Beta():
                return BETA, [prior.a, prior.b]
            case d.Uniform() if _is(prior.lower, 0, joint) and _is(prior.upper, 1, joint):
                return BETA, [ONE, ONE]
            case d.Gamma():
                return GAMMA, [prior.shape, prior.rate]
            case d.Exponential():
                return GAMMA, [ONE, prior.rate]
            case d.Normal():
                return NORMAL, [prior.mean / square(prior.sd), 1 / square(prior.sd)]
            case d.Dirichlet():
                return DIRICHLET, [prior.alpha]
    raise Unsuited(
        f"the prior of `{variable.name}` is not of a conjugate family with fixed numbers"
    )


def family_of(variable: Variable, joint: Joint) -> Variable:
    """The same variable, with Uniform(0, 1) written as a Beta and Exponential as a Gamma."""
    if isinstance(variable.distribution, d.Uniform | d.Exponential):
        try:
            family, parameters = _prior(variable, joint)
        except Unsuited:
            return variable
        return replace(variable, distribution=family.build(*parameters))
    return variable


def sites(roots: list[Expr], node: Expr) -> list[Expr]:
    """The ways in which expressions read an unknown: whole, or by labels that are data."""

    def is_site(each: Expr) -> bool:
        while each.op in (Op.GATHER, Op.PICK) and node not in inputs(*each.args[1:]):
            each = each.args[0]
        return each is node

    return [each for each in ordered(roots, is_site) if is_site(each)]


def pairing(outcome: Variable, node: Expr, joint: Joint) -> Pairing | None:
    """How an outcome reads an unknown, if that is in one of the conjugate ways."""
    y, family = outcome.node, outcome.distribution
    site, *others = sites(family.expressions(), node)
    readers = [each for each in family.expressions() if node in inputs(each)]
    if others or len(readers) > 1:
        return None
    factor = slope(readers[0], site)
    offset = substitute(readers, {site: ZERO})[0]
    is_scaled = factor is not None and _is(offset, 0, joint) and _is(factor >= 0, 1, joint)
    scale = factor or ONE
    match family:
        case d.Bernoulli() if family.p is site:
            return Pairing(BETA, site, (y, 1 - y), lambda p: d.Bernoulli(p.expectation()))
        case d.Binomial() if family.p is site:
            return Pairing(
                BETA,
                site,
                (y, family.n - y),
                lambda p: d.BetaBinomial(family.n, p.expectation(), p.a + p.b),
            )
        case d.Geometric() if family.p is site:
            return Pairing(BETA, site, (ONE, y), lambda p: None)
        case d.Poisson() if is_scaled:
            return Pairing(
                GAMMA,
                site,
                (y, scale),
                lambda rate: d.NegativeBinomial(scale * rate.expectation(), rate.shape),
            )
        case d.Exponential() if is_scaled:
            return Pairing(GAMMA, site, (ONE, scale * y), lambda rate: None)
        case d.Normal() if factor is not None and readers[0] is family.mean:
            weight = scale / square(family.sd)
            return Pairing(
                NORMAL,
                site,
                (weight * (y - offset), weight * scale),
                lambda mean: d.Normal(
                    offset + scale * mean.mean, sqrt(square(scale * mean.sd) + square(family.sd))
                ),
            )
        case d.Categorical() if family.p is site:
            return Pairing(
                DIRICHLET,
                site,
                (equal(position(family.axis) + 1, y),),
                lambda p: family.replace(p=p.alpha / total(p.alpha, family.axis)),
            )
        case d.Multinomial() if family.p is site:
            return Pairing(DIRICHLET, site, (y,), lambda p: None)
    return None


def _is(expr: Expr, number: float, joint: Joint) -> bool:
    value = constant(expr, joint)
    return value is not None and bool((value == number).all())
