"""Each distribution, stated once: its support, log density, tails, moments and draws."""

from .at import At
from .base import Distribution
from .bounded import Beta, BetaByMean, Uniform
from .counts import Bernoulli, BetaBinomial, Binomial, Geometric, NegativeBinomial, Poisson
from .parameters import Domain, parameter, setting
from .positive import (
    Exponential,
    Gamma,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    InverseGamma,
    LogNormal,
    Pareto,
    Weibull,
)
from .real import Cauchy, Laplace, Logistic, Normal, StudentT
from .registry import FAMILIES, SPELLINGS, Spelling
from .support import (
    POSITIVE,
    REAL,
    UNIT,
    Correlations,
    Counts,
    Finite,
    Increasing,
    Integers,
    Interval,
    Simplex,
    Support,
    contains,
)

__all__ = [
    "FAMILIES",
    "POSITIVE",
    "REAL",
    "SPELLINGS",
    "UNIT",
    "At",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaByMean",
    "Binomial",
    "Cauchy",
    "Correlations",
    "Counts",
    "Distribution",
    "Domain",
    "Exponential",
    "Finite",
    "Gamma",
    "Geometric",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "Increasing",
    "Integers",
    "Interval",
    "InverseGamma",
    "Laplace",
    "LogNormal",
    "Logistic",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Poisson",
    "Simplex",
    "Spelling",
    "StudentT",
    "Support",
    "Uniform",
    "Weibull",
    "contains",
    "parameter",
    "setting",
]
