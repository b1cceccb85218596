"""Each distribution, stated once: its support, log density, tails, moments and draws."""

from .at import At
from .base import Distribution
from .bounded import Beta, BetaByMean, Uniform
from .categories import Candidates, Categorical, OrderedLogit
from .correlated import LKJ, MVNormal, cholesky, correlation_axis
from .counts import Bernoulli, BetaBinomial, Binomial, Geometric, NegativeBinomial, Poisson
from .density import Density
from .gaussian_process import GP, KERNELS
from .limited import Censored, Truncated
from .mixtures import Mixture, ZeroInflated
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
from .processes import AR1, Process, RandomWalk, Series
from .real import Cauchy, Laplace, Logistic, Normal, StudentT
from .registry import FAMILIES, PROCESSES, SPELLINGS, Spelling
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
from .transformed import Transformed
from .vectors import Dirichlet, Multinomial, Ordered

__all__ = [
    "AR1",
    "FAMILIES",
    "GP",
    "KERNELS",
    "LKJ",
    "POSITIVE",
    "PROCESSES",
    "REAL",
    "SPELLINGS",
    "UNIT",
    "At",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaByMean",
    "Binomial",
    "Candidates",
    "Categorical",
    "Cauchy",
    "Censored",
    "Correlations",
    "Counts",
    "Density",
    "Dirichlet",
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
    "MVNormal",
    "Mixture",
    "Multinomial",
    "NegativeBinomial",
    "Normal",
    "Ordered",
    "OrderedLogit",
    "Pareto",
    "Poisson",
    "Process",
    "RandomWalk",
    "Series",
    "Simplex",
    "Spelling",
    "StudentT",
    "Support",
    "Transformed",
    "Truncated",
    "Uniform",
    "Weibull",
    "ZeroInflated",
    "cholesky",
    "contains",
    "correlation_axis",
    "parameter",
    "setting",
]
