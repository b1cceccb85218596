"""The names by which models call distributions."""

from collections.abc import Mapping
from typing import NamedTuple

from . import (
    bounded,
    categories,
    correlated,
    counts,
    density,
    limited,
    mixtures,
    positive,
    real,
    vectors,
)
from .base import Distribution
from .gaussian_process import GP
from .processes import AR1, Process, RandomWalk


class Spelling(NamedTuple):
    """One way to call a family. `keywords` maps what users type, in order, to its parameters."""

    family: type[Distribution]
    keywords: Mapping[str, str]


def _spelling(family: type[Distribution], *keywords: str) -> Spelling:
    typed = keywords or family.parameters
    return Spelling(family, dict(zip(typed, family.parameters, strict=True)))


FAMILIES: dict[str, type[Distribution]] = {
    family.__name__: family
    for family in (
        real.Normal,
        real.StudentT,
        real.Cauchy,
        real.Laplace,
        real.Logistic,
        positive.HalfNormal,
        positive.HalfStudentT,
        positive.HalfCauchy,
        positive.Exponential,
        positive.Gamma,
        positive.InverseGamma,
        positive.LogNormal,
        positive.Weibull,
        positive.Pareto,
        bounded.Uniform,
        bounded.Beta,
        counts.Bernoulli,
        counts.Binomial,
        counts.BetaBinomial,
        counts.Poisson,
        counts.NegativeBinomial,
        counts.Geometric,
        categories.Candidates,
        categories.Categorical,
        categories.OrderedLogit,
        vectors.Multinomial,
        vectors.Dirichlet,
        vectors.Ordered,
        correlated.LKJ,
        correlated.MVNormal,
        density.Density,
        limited.Truncated,
        limited.Censored,
        mixtures.ZeroInflated,
        mixtures.Mixture,
    )
}

# These are built from their index as well as from their arguments.
PROCESSES: dict[str, type[Process]] = {each.__name__: each for each in (RandomWalk, AR1, GP)}

_R_NAMES = {
    "dnorm": _spelling(real.Normal),
    "dcauchy": _spelling(real.Cauchy),
    "dexp": _spelling(positive.Exponential),
    "dgamma": _spelling(positive.Gamma),
    "dlnorm": _spelling(positive.LogNormal, "meanlog", "sdlog"),
    "dunif": _spelling(bounded.Uniform, "min", "max"),
    "dbeta": _spelling(bounded.Beta, "shape1", "shape2"),
    "dbern": _spelling(counts.Bernoulli, "prob"),
    "dbinom": _spelling(counts.Binomial, "size", "prob"),
    "dpois": _spelling(counts.Poisson, "lambda"),
}

# The first spelling is the one that arguments by position follow.
SPELLINGS: dict[str, tuple[Spelling, ...]] = {
    **{name: (_spelling(family),) for name, family in (FAMILIES | PROCESSES).items()},
    **{name: (each, _spelling(each.family)) for name, each in _R_NAMES.items()},
    "Beta": (_spelling(bounded.Beta), _spelling(bounded.BetaByMean)),
}
