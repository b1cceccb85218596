"""The table that drives the tests of every distribution: ours beside SciPy's."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

import posterity.distributions as d
from posterity.graph import Axis, Kind, exp, log, logistic, logit, placeholder, softmax, sqrt, stack

TWO, THREE = Axis(Kind.ELEMENTS, "two", 2), Axis(Kind.ELEMENTS, "three", 3)
ROWS = Axis(Kind.ROWS, "rows")
X, V = placeholder("x", ROWS), placeholder("v")


class Case(NamedTuple):
    """`build` and `twin` take the same arguments. Whole numbers among them are `int`s."""

    name: str
    build: Callable[..., d.Distribution]
    twin: Callable[..., Any]
    args: tuple[float, ...]

    @property
    def nodes(self):
        return [placeholder(f"argument {i}") for i in range(len(self.args))]

    @property
    def ours(self):
        return self.build(*self.nodes)

    @property
    def theirs(self):
        return self.twin(*self.args)

    @property
    def discrete(self):
        return not isinstance(self.ours.support(), d.Interval)

    @property
    def free(self):
        """The nodes by which the density has a derivative, other than the value."""
        return [x for x, arg in zip(self.nodes, self.args, strict=True) if isinstance(arg, float)]

    def points(self):
        return self.theirs.ppf([0.001, 0.03, 0.21, 0.47, 0.72, 0.95, 0.999]).astype(float)

    def given(self, x):
        """Values and sizes, with `x` down the rows."""
        values = {n: np.float64(arg) for n, arg in zip(self.nodes, self.args, strict=True)}
        return values | {X: np.asarray(x, dtype=float)}, {ROWS: len(x)}


def listed(chances, values=None):
    chances = np.divide(chances, np.sum(chances))
    return stats.rv_discrete(values=(values or np.arange(len(chances)) + 1, chances))


def counts(mass, low=0, high=80):
    """A distribution on the whole numbers from `low` to `high`, in proportion to `mass`."""
    values = range(low, high + 1)
    return listed(mass(np.array(values)), list(values))


class Frozen:
    """One of SciPy's newer random variables, under the older names of its methods."""

    def __init__(self, variable):
        self.logpdf, self.cdf, self.sf = variable.logpdf, variable.cdf, variable.ccdf
        self.mean, self.var, self.support = variable.mean, variable.variance, variable.support
        self.ppf = lambda q: variable.icdf(np.asarray(q))


@cache
def variable(family, **shapes):
    return stats.make_distribution(family)(**shapes)


def half_t(nu, scale):
    return Frozen(scale * stats.truncate(variable(stats.t, df=nu), lb=0))


def negative_binomial(mean, size):
    return stats.nbinom(size, size / (size + mean))


CASES = [
    Case("Normal", d.Normal, stats.norm, (1.5, 0.7)),
    Case("StudentT", d.StudentT, stats.t, (5.5, -1.0, 2.0)),
    Case("StudentT, nearly normal", d.StudentT, stats.t, (3000.0, -1.0, 2.0)),
    Case("Cauchy", d.Cauchy, stats.cauchy, (0.5, 2.0)),
    Case("Laplace", d.Laplace, stats.laplace, (0.5, 2.0)),
    Case("Logistic", d.Logistic, stats.logistic, (0.5, 2.0)),
    Case("HalfNormal", d.HalfNormal, lambda s: stats.halfnorm(0, s), (2.0,)),
    Case("HalfStudentT", d.HalfStudentT, half_t, (6.0, 2.0)),
    Case("HalfCauchy", d.HalfCauchy, lambda s: stats.halfcauchy(0, s), (2.0,)),
    Case("Exponential", d.Exponential, lambda r: stats.expon(0, 1 / r), (0.3,)),
    Case("Gamma", d.Gamma, lambda a, r: stats.gamma(a, 0, 1 / r), (2.5, 0.4)),
    Case("Gamma, flat at 0", d.Gamma, lambda a, r: stats.gamma(a, 0, 1 / r), (1.0, 0.4)),
    Case("InverseGamma", d.InverseGamma, lambda a, s: stats.invgamma(a, 0, s), (5.5, 2.0)),
    Case("LogNormal", d.LogNormal, lambda m, s: stats.lognorm(s, 0, np.exp(m)), (0.4, 0.6)),
    Case("Weibull", d.Weibull, lambda k, s: stats.weibull_min(k, 0, s), (1.7, 3.0)),
    Case("Pareto", d.Pareto, lambda m, a: stats.pareto(a, 0, m), (2.0, 4.5)),
    Case("Uniform", d.Uniform, lambda a, b: stats.uniform(a, b - a), (-1.0, 3.0)),
    Case("Beta", d.Beta, stats.beta, (2.5, 1.5)),
    Case("Beta by mean", d.BetaByMean, lambda m, n: stats.beta(m * n, n - m * n), (0.3, 9.0)),
    Case("Bernoulli", d.Bernoulli, stats.bernoulli, (0.3,)),
    Case(
        "Bernoulli, logit",
        lambda x: d.Bernoulli(logistic(x)),
        lambda x: stats.bernoulli(special.expit(x)),
        (0.3,),
    ),
    Case("Binomial", d.Binomial, stats.binom, (12, 0.3)),
    Case(
        "Binomial, logit",
        lambda n, x: d.Binomial(n, logistic(x)),
        lambda n, x: stats.binom(n, special.expit(x)),
        (7, 0.8),
    ),
    Case(
        "BetaBinomial",
        d.BetaBinomial,
        lambda n, m, s: stats.betabinom(n, m * s, s - m * s),
        (12, 0.3, 4.0),
    ),
    Case("Poisson", d.Poisson, stats.poisson, (3.7,)),
    Case(
        "Poisson, exposure",
        lambda t, x: d.Poisson(t * exp(x)),
        lambda t, x: stats.poisson(t * np.exp(x)),
        (2.5, 0.4),
    ),
    Case("NegativeBinomial", d.NegativeBinomial, negative_binomial, (4.2, 1.6)),
    Case("NegativeBinomial, nearly Poisson", d.NegativeBinomial, negative_binomial, (4.2, 1500.0)),
    Case("Geometric", d.Geometric, lambda p: stats.geom(p, -1), (0.23,)),
    Case(
        "Candidates",
        lambda *w: d.Candidates(stack([-1, 2, 5], THREE), stack(w, THREE), THREE),
        lambda *w: listed(w, [-1, 2, 5]),
        (1.0, 3.5, 2.0),
    ),
    Case(
        "Categorical",
        lambda a, b: d.Categorical(stack([a, b, 1 - a - b], THREE), THREE),
        lambda a, b: listed([a, b, 1 - a - b]),
        (0.2, 0.45),
    ),
    Case(
        "Categorical, softmax",
        lambda a, b: d.Categorical(softmax(stack([0, a, b], THREE), THREE), THREE),
        lambda a, b: listed(np.exp([0, a, b])),
        (0.2, -0.6),
    ),
    Case(
        "OrderedLogit",
        lambda phi, *cuts: d.OrderedLogit(phi, stack(cuts, THREE), THREE),
        lambda phi, *cuts: listed(np.diff([0, *special.expit(np.subtract(cuts, phi)), 1])),
        (0.4, -1.0, 0.4, 1.5),
    ),
    Case(
        "Density",
        lambda a, b: d.Density((V - a) * (b - V), a, b, V),
        lambda a, b: stats.beta(2, 2, a, b - a),
        (1, 4),
    ),
    Case(
        "Truncated",
        lambda m, s, a, b: d.Truncated(d.Normal(m, s), a, b),
        lambda m, s, a, b: stats.truncnorm((a - m) / s, (b - m) / s, m, s),
        (1.0, 2.0, -0.5, 4.0),
    ),
    Case(
        "Truncated, far out",
        lambda a: d.Truncated(d.Normal(0, 1), lower=a),
        lambda a: stats.truncnorm(a, np.inf),
        (10.0,),
    ),
    Case(
        "Truncated gamma",
        lambda a, b: d.Truncated(d.Gamma(a, 1), upper=b),
        lambda a, b: Frozen(stats.truncate(variable(stats.gamma, a=a), ub=b)),
        (2.5, 3.0),
    ),
    Case(
        "Truncated counts",
        lambda rate, a: d.Truncated(d.Poisson(rate), lower=a),
        lambda rate, a: counts(stats.poisson(rate).pmf, a),
        (1.7, 1),
    ),
    Case(
        "ZeroInflated",
        lambda p, rate: d.ZeroInflated(p, d.Poisson(rate)),
        lambda p, rate: counts(lambda k: p * (k == 0) + (1 - p) * stats.poisson.pmf(k, rate)),
        (0.25, 2.2),
    ),
    Case(
        "Mixture",
        lambda w, m, s: d.Mixture(stack([w, 1 - w], TWO), [d.Normal(m, s), d.Normal(2, 1)], TWO),
        lambda w, m, s: Frozen(
            stats.Mixture([stats.Normal(mu=m, sigma=s), stats.Normal(mu=2)], weights=[w, 1 - w])
        ),
        (0.3, -1.0, 0.5),
    ),
    Case(
        "Mixture of counts",
        lambda w, p: d.Mixture(stack([w, 1 - w], TWO), [d.Binomial(3, p), d.Poisson(5)], TWO),
        lambda w, p: counts(
            lambda k: w * stats.binom.pmf(k, 3, p) + (1 - w) * stats.poisson.pmf(k, 5)
        ),
        (0.3, 0.4),
    ),
    Case(
        "log of a column",
        lambda m, s: d.Transformed(d.Normal(m, s), log(V), V),
        lambda m, s: stats.lognorm(s, 0, np.exp(m)),
        (0.4, 0.6),
    ),
    Case(
        "standardised column",
        lambda m, s: d.Transformed(d.Normal(0, 1), (V - m) / s, V),
        stats.norm,
        (3.0, 2.0),
    ),
    Case(
        "logit of a column",
        lambda m, s: d.Transformed(d.Normal(m, s), logit(V), V),
        lambda m, s: stats.johnsonsb(-m / s, 1 / s),
        (0.4, 0.6),
    ),
    Case(
        "root of a column",
        lambda r: d.Transformed(d.Exponential(r), sqrt(V), V),
        lambda r: stats.weibull_min(0.5, 0, r**-2),
        (0.4,),
    ),
    Case(
        "inverse of a column",
        lambda a: d.Transformed(d.Gamma(a, 1), 1 / V, V),
        stats.invgamma,
        (3.5,),
    ),
    Case(
        "shifted count",
        lambda rate: d.Transformed(d.Poisson(rate), V - 2, V),
        lambda rate: stats.poisson(rate, 2),
        (3.5,),
    ),
]


def vector(name, axis, *numbers):
    return placeholder(name, axis), np.array(numbers)


PAIRS = d.correlation_axis("pairs", 3)
MEAN, SD = vector("mean", THREE, 1.0, -2.0, 0.5), vector("sd", THREE, 0.5, 2.0, 1.2)
CORR = vector("corr", PAIRS, 0.5, -0.3, 0.2)
CORRELATIONS = np.array([[1, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 1]])
ETA = placeholder("eta"), np.float64(2.5)

# Families of vectors, each with the values of its arguments.
VECTORS = {
    "MVNormal": (d.MVNormal(MEAN[0], SD[0], CORR[0], THREE, PAIRS), dict([MEAN, SD, CORR])),
    "Dirichlet": (d.Dirichlet(3 * SD[0], THREE), dict([SD])),
    "Multinomial": (d.Multinomial(9, softmax(MEAN[0], THREE), THREE), dict([MEAN])),
    "Ordered": (d.Ordered(d.Normal(1, ETA[0]), THREE), dict([ETA])),
    "LKJ": (d.LKJ(ETA[0], PAIRS), dict([ETA])),
}
