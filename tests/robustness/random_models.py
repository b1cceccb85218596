"""Random valid models from the notation's grammar, and data that they can be fitted to."""

import random
from typing import NamedTuple

import numpy as np

REAL_PRIORS = [
    *["Normal(0, 1)", "Normal(0.5, 2)", "StudentT(5, 0, 1)", "Logistic(0, 0.5)", "Laplace(0, 1)"],
    *["Uniform(-2, 2)", "Truncated(Normal(0, 1), upper=1)", "Truncated(Cauchy(0, 1), -3, 3)"],
]
POSITIVE_PRIORS = [
    *["Gamma(4, 4)", "LogNormal(0, 0.5)", "InverseGamma(5, 4)", "Weibull(3, 1)", "Pareto(0.5, 4)"],
    *["Uniform(0.5, 3)", "Truncated(Normal(1, 1), lower=0.3)", "Candidates([0.5, 1, 2])"],
    *["Exponential(1)", "HalfNormal(1)", "HalfStudentT(5, 1)"],
]
CHANCE_PRIORS = ["Beta(2, 3)", "Uniform(0, 1)", "Beta(mean=0.4, size=6)"]

# In a template, each capital after `$` is a random expression: real, positive, or a chance.
OUTCOMES = {
    "y": [
        *["y ~ Normal($R, $P)"] * 4,
        *["y ~ StudentT(2 + $P, $R, $P)", "y ~ Cauchy($R, $P)", "y ~ Logistic($R, $P)"],
        *["y ~ Laplace($R, $P)", "y ~ Truncated(Normal($R, $P), lower=-9)"],
        "y ~ Censored(Normal($R, $P), is_right=z > 0)",
        "y ~ Mixture([0.3, 0.7], [Normal($R, $P), StudentT(4, $R, 2)])",
        "y ~ Normal($R + 0.5 * lag(y), $P)",
        "standardize(y) ~ Normal($R, $P)",
    ],
    "w": [
        *["log(w) ~ Normal($R, $P)", "w ~ LogNormal($R, $P)", "w ~ Exponential($P)"],
        *["w ~ Gamma($P, $P)", "w ~ Weibull($P, $P)", "w ~ InverseGamma($P, $P)"],
        *["w ~ HalfNormal($P)", "w ~ HalfCauchy($P)", "w ~ Pareto(0.01, $P)"],
        "w ~ Censored(Exponential($P), is_left=z < 0)",
    ],
    "u": ["u ~ Beta($P, $P)", "u ~ Beta(mean=$C, size=$P)", "logit(u) ~ Normal($R, $P)"],
    "k": ["k ~ Bernoulli($C)", "k == 0 ~ Bernoulli($C)"],
    "s": ["s ~ Binomial(n, $C)", "s ~ BetaBinomial(n, $C, $P)"],
    "c": [
        *["c ~ Poisson($P)", "c ~ NegativeBinomial($P, $P)", "c ~ Geometric($C)"],
        *["c ~ ZeroInflated($C, Poisson($P))", "c ~ Poisson(n * $P)"],
    ],
    "o": [
        "o ~ OrderedLogit($R, cuts)\ncuts ~ Ordered(Normal(0, 1.5))",
        "o ~ Categorical(softmax(0, $R, $R))",
    ],
}
# Each term of a linear predictor comes with the statements that it needs. `@1` is a new name.
TERMS = [
    *[("$U", "")] * 3,
    *[(f"$U * {column}", "") for column in ("x", "z", "standardize(x)", "(g == 'A')", "sin(t)")],
    *[(f"@1[{by}]", f"@1[{by}] ~ Normal(0, $S)") for by in ("g", "h", "g, h", "t", "row")],
    ("@1[g]", "@1[g] ~ Normal($U, $S)"),
    ("@1[h] * x", "@1[h] ~ StudentT(5, 0, $S)"),
    ("@1[g]", "@1[g] ~ Normal(0, 1)"),
    ("log(@1[g])", "@1[g] ~ Gamma(2 + $S, 3)"),
    ("logit(@1[h])", "@1[h] ~ Beta(2 + $S, 3)"),
    ("@1[g, h]", "@1[g, h] ~ Normal(@2[g], $S)\n@2[g] ~ Normal(0, 1)"),
    ("@1[g] + @2[g] * x", "(@1, @2)[g] ~ MVNormal([0, $U], sd=[$S, $S], corr=@3)\n@3 ~ LKJ(3)"),
    ("@1 @ @2", "@1 = columns(x, z, x * z)\n@2[@1] ~ Normal(0, $S)"),
    ("@1 @ @2[h]", "@1 = columns(x, z)\n@2[h, @1] ~ Normal(0, 1)"),
    ("@1 @ @2", "@1 = spline(t, df=4)\n@2[@1] ~ Normal(0, 1)"),
    ("@1[1] + @1[2] * z", "@1 ~ Ordered(Normal(0, 1), 2)"),
    ("cumsum([0, @1])[z + 2]", "@1 ~ Dirichlet(2, 2)"),
    ("@1[t]", "@1[t] ~ RandomWalk($S, start=Normal(0, 1))"),
    ("@1[t]", "@1[t] ~ AR1(@2, $S)\n@2 ~ Uniform(-0.9, 0.9)"),
    ("@1[t]", "@1[t] ~ GP(Matern32(@2, @3))\n@2, @3 ~ LogNormal(0, 0.3)"),
    ("@1 * x", "@1 ~ Bernoulli(0.4)"),
    ("if(t > @1, $U, 0)", "@1 ~ Candidates([1, 2])"),
    ("@1", "@1 ~ Density(exp(-abs(@1)), -2, 3)"),
    ("@1", "@1 ~ Uniform(@2, @2 + 1)\n@2 ~ Normal(0, 1)"),
]
REALS = ["$T + $T", "$T + $R", "$T - 0.5 * ($R)", "tanh($R)", "if(z > 0, $R, $R)", "log1p($P)"]
REALS += ["max($R, -3)", "$S * z + $T", "-($R) / (1 + $S)"]
POSITIVES = ["exp(0.3 * ($R))", "$S * exp(0.2 * x)", "sqrt($P)", "(0.5 + ($R)^2)", "($S + $S)"]
CHANCES = ["logistic($R)", "(0.1 + 0.8 * $C)", "(1 - $C)", "(1 - exp(-$S))"]


class RandomModel(NamedTuple):
    text: str
    data: dict


def table(rng, rows):
    """Predictors and labels, and then an outcome of each kind."""
    trials = rng.integers(1, 9, rows)
    return {
        "x": rng.normal(size=rows).round(1),
        "z": rng.permuted(np.resize([-1, 0, 1], rows)),
        "g": rng.permuted(np.resize(list("ABC"), rows)),
        "h": rng.permuted(np.resize(list("uv"), rows)),
        "t": np.arange(rows) % 5 + 1,
        "n": trials,
        "y": rng.normal(size=rows),
        "w": rng.lognormal(0, 0.5, rows),
        "u": rng.uniform(0.1, 0.9, rows),
        "k": rng.integers(0, 2, rows),
        "c": rng.poisson(2, rows),
        "s": rng.binomial(trials, 0.5),
        "o": rng.permuted(np.resize([1, 2, 3], rows)),
    }


def random_model(seed):
    """One or two outcomes, on a number of rows that may or may not fill the last vector."""
    writer = _Writer(random.Random(seed))
    rng = writer.rng
    data = table(np.random.default_rng(seed), rng.choice([6, 8, 9, 15, 16, 33, 70]))
    for name in rng.sample(list(OUTCOMES), rng.choice([1, 1, 1, 2])):
        writer.state(rng.choice(OUTCOMES[name]), depth=rng.choice([0, 1, 1, 2]))
        if rng.random() < 0.2:
            data[name] = np.where(np.arange(len(data[name])) == 4, np.nan, data[name])
    rng.shuffle(writer.lines)
    return RandomModel("\n".join(writer.lines), data)


class _Writer:
    def __init__(self, rng):
        self.rng, self.lines, self._names, self._known = rng, [], 0, {}

    def state(self, template, depth=0):
        self.lines += [self._filled(line, depth) for line in template.splitlines()]

    def _name(self):
        self._names += 1
        return f"v{self._names}"

    def _filled(self, template, depth):
        first, *rest = template.split("$")
        return first + "".join(self._expression(part[0], depth) + part[1:] for part in rest)

    def _expression(self, kind, depth):
        if kind in "USB":
            return self._unknown({"U": REAL_PRIORS, "S": POSITIVE_PRIORS, "B": CHANCE_PRIORS}[kind])
        if kind == "T":
            return self._term()
        simple, forms = {"R": ("T", REALS), "P": ("S", POSITIVES), "C": ("B", CHANCES)}[kind]
        if not depth or self.rng.random() < 0.3:
            return self._expression(simple, 0)
        if self.rng.random() < 0.3:
            links = {"R": ["{}"], "P": ["log({})"], "C": ["logit({})", "probit({})", "cloglog({})"]}
            name = self._name()
            self.state(self.rng.choice(links[kind]).format(name) + " = 0.5 * ($R)", depth - 1)
            return name
        return self._filled(self.rng.choice(forms), depth - 1)

    def _unknown(self, priors):
        known = self._known.setdefault(priors[0], [])
        if not known or self.rng.random() < 0.8:
            known.append(self._name())
            self.state(f"{known[-1]} ~ {self.rng.choice(priors)}")
            return known[-1]
        return self.rng.choice(known)

    def _term(self):
        term, needs = self.rng.choice(TERMS)
        for mark in "@1", "@2", "@3":
            name = self._name()
            term, needs = term.replace(mark, name), needs.replace(mark, name)
        self.state(needs)
        return self._filled(term, 0)
