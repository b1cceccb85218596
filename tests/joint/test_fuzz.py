"""Whatever is typed, the answer is a joint that can be evaluated or one of our own errors."""

import contextlib

import numpy as np
from binding import bound
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.data import read
from posterity.distributions import SPELLINGS
from posterity.errors import PosterityError
from posterity.graph import evaluate, shape_of
from posterity.joint import for_prediction, query
from posterity.joint.functions import FUNCTIONS
from posterity.notation import parse
from posterity.notation.lexer import tokenize
from posterity.simulate import simulate

DATA = {
    "y": [1, 2, 3, 2, 1],
    "x": [0.5, 1, 2, 4, 8],
    "k": [0, 1, None, 1, 0],
    "g": list("ABABC"),
    "h": list("BBAAC"),
    "z": [3, 1],
    "n": 4,
    "M": np.arange(10.0).reshape(5, 2),
}
MODELS = [
    "y ~ Normal(a[g] + b * standardize(x), s)\na[g] ~ Normal(b, s)\n"
    "b ~ Normal(0, 1)\ns ~ Exponential(1)",
    "log(y) ~ Normal(X @ b + k, 1)\nX = columns(x, n)\nb[X] ~ Normal(0, 1)\nk ~ Bernoulli(0.5)",
    "y ~ OrderedLogit(a[g, h] * lag(x, 1), b)\nb ~ Ordered(Normal(0, 1))\na[g, h] ~ Normal(0, 1)",
    "y ~ Poisson(s)\nlog(s) = a[g] + b[g]\n(a, b)[g] ~ MVNormal([0, 1], 1, R)\nR ~ LKJ(2)",
    "X = levels(g, ['A', 'B', 'C'])\nX ~ Categorical(b)\nb ~ Dirichlet(1)\nz ~ Binomial(n, b[1])",
    "x ~ Mixture([s, 1 - s], [Normal(a[row], 1), Cauchy(0, 1)])\na[row] ~ Normal(y, 1)\n"
    "s ~ Density(s, 0, 1)",
    "g == 'A' ~ Bernoulli(if(a == 'B', s, 0.5))\na ~ Candidates(['A', 'B'], [1, 2])\n"
    "s ~ Beta(1, 1)",
    "(y, x) ~ MVNormal([a, mean(x)], [1, 2], 0)\nn ~ Normal(a, 1)\na ~ Truncated(Normal(0, 1), 0)",
    "x ~ Censored(Gamma(2, exp(X @ b)), y > 1)\nX = spline(row, 4)\nb[X] ~ Normal(0, 1)\n"
    "predict a ~ Normal(sum(b), 1)",
]
OPERANDS = [*DATA, *"absRX", "row", "0", "1", "2", "-1", "0.5", "1e9", "'A'", "[1, 2]", "a[g]"]
OPERANDS += ["b[1]", "k[row]", "(g == h)", "seq(1, 3)", "lag(y)", "sum(x)", "columns('*')"]
CALLABLES = [*FUNCTIONS, *SPELLINGS]


@st.composite
def mutants(draw):
    """A sound model, with a few of its words replaced by others of their kind."""
    tokens = tokenize(draw(st.sampled_from(MODELS)), "m")
    words = [f"'{t.value}'" if t.kind == "text" else t.value or "\n" for t in tokens]
    open_places = [i for i, token in enumerate(tokens) if token.kind not in ("symbol", "end")]
    for i in draw(st.lists(st.sampled_from(open_places), max_size=3)):
        words[i] = draw(st.sampled_from(CALLABLES if words[i + 1] == "(" else OPERANDS))
    return " ".join(words)


def exercise(text, purpose, question):
    joint, rng = bound(text, DATA, purpose=purpose), np.random.default_rng(0)
    draws = simulate(joint, {}, (2,), rng)
    for variable in joint.unknowns + joint.observed:
        terms = evaluate(variable.log_density(), {**joint.data, **draws}, joint.sizes)
        np.broadcast_to(terms, (2, *shape_of(variable.plate, joint.sizes)))
    with contextlib.suppress(PosterityError):
        expr, wider, _ = query(joint, question)
        evaluate(expr, {**wider.data, **simulate(wider, draws, (2,), rng)}, wider.sizes)
    known = {each.node: draws[each.node] for each in joint.unknowns}
    for rows, do in [(None, None), (read(DATA).take([4, 0]), None), (None, {question: 1})]:
        with contextlib.suppress(PosterityError):
            simulate(for_prediction(joint, rows, do), known, (2,), rng)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(mutants(), st.sampled_from(["fit", "prior"]), st.sampled_from(OPERANDS))
def test_mutated_models(text, purpose, question):
    with contextlib.suppress(PosterityError):
        exercise(text, purpose, question)


def test_the_unmutated_models_are_sound():
    for text in MODELS:
        exercise(text, "fit", "1")


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("ab1.e ()[],~=<-+*^'`#\n\té", max_size=30) | st.text(max_size=10))
def test_any_text(text):
    try:
        assert parse(text, "m")
    except PosterityError as error:
        assert str(error).startswith("m")
