"""The evaluator against plain NumPy, and the simplifications made as graphs are built."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from random_graphs import COLUMNS, GROUPS, PAIR, ROWS, RandomGraph
from scipy import special

from posterity import graph as g

rng = np.random.default_rng(1)
SIZES = {ROWS: 6, GROUPS: 3}
X = g.placeholder("x")
TABLE, SLOPES = g.placeholder("table", ROWS, COLUMNS), g.placeholder("slopes", COLUMNS)
EFFECTS, GROUP = g.placeholder("effects", GROUPS, PAIR), g.placeholder("group", ROWS)
table, slopes, effects = rng.normal(size=(6, 5)), rng.normal(size=5), rng.normal(size=(3, 2))
group = np.array([2, 0, 0, 1, 2, 0])
VALUES = {TABLE: table, SLOPES: slopes, EFFECTS: effects, GROUP: group}


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (SLOPES * GROUP, np.outer(group, slopes)),
        (g.total(TABLE * SLOPES, COLUMNS), table @ slopes),
        (g.total(TABLE * GROUP, ROWS), group @ table),
        (g.total(SLOPES, ROWS), 6 * slopes),
        (g.largest(TABLE, ROWS), table.max(0)),
        (g.smallest(TABLE, COLUMNS), table.min(1)),
        (g.softmax(1000 * TABLE, COLUMNS), special.softmax(1000 * table, 1)),
        (g.gather(EFFECTS, GROUPS, GROUP), effects[group]),
        (g.gather(TABLE, COLUMNS, GROUP), table[range(6), group]),
        (g.scatter(TABLE, GROUPS, GROUP), np.eye(3)[group].T @ table),
        (g.stack([GROUP, 7], PAIR), np.c_[group, np.full(6, 7)]),
        (g.pick(TABLE, COLUMNS, 3), table[:, 3]),
        (g.cumsum(TABLE, COLUMNS), table.cumsum(1)),
        (g.recur(g.lift(2), GROUP, ROWS), [2, 4, 8, 17, 36, 72]),
        (g.recur(g.lift(2), GROUP, ROWS, backwards=True), [42, 20, 10, 5, 2, 0]),
        (g.shift(GROUP, ROWS, 2, 9), [9, 9, 2, 0, 0, 1]),
        (g.shift(TABLE, COLUMNS, -1), np.c_[table[:, 1:], np.zeros(6)]),
        (g.position(GROUPS) / g.length(ROWS), [0, 1 / 6, 2 / 6]),
        (g.lgamma(GROUP * SLOPES + 9), special.gammaln(np.outer(group, slopes) + 9)),
    ],
)
def test_values(expr, expected):
    assert_allclose(g.evaluate(expr, VALUES, SIZES), expected, atol=1e-12)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_a_batch_is_the_same_as_one_at_a_time(seed):
    graph = RandomGraph(seed)
    batch = {x: graph.rng.normal(size=(2, *graph.values[x].shape)) for x in graph.free}
    together = g.evaluate(graph.result, graph.values | batch, graph.sizes)
    for i, found in enumerate(np.broadcast_to(together, 2)):
        one = {node: values[i] for node, values in batch.items()}
        assert found == pytest.approx(g.evaluate(graph.result, graph.values | one, graph.sizes))


@settings(max_examples=50, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_substituting_is_the_same_as_evaluating_in_two_steps(seed):
    graph = RandomGraph(seed)
    [changed] = g.substitute([graph.result], {x: g.logistic(x) for x in graph.free})
    inner = {x: special.expit(graph.values[x]) for x in graph.free}
    expected = g.evaluate(graph.result, graph.values | inner, graph.sizes)
    assert g.evaluate(changed, graph.values, graph.sizes) == pytest.approx(expected)


def test_equal_expressions_are_one_object_even_after_pickling():
    assert g.exp(X + 1) is g.exp(X + 1)
    assert pickle.loads(pickle.dumps(g.exp(X + 1))) is g.exp(X + 1)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (g.log(g.exp(-X)), -900),
        (g.log(2 * g.logistic(-X)), math.log(2) - 900),
        (g.log(1 - g.logistic(X)), -900),
        (g.log1p(-g.normal_cdf(X)), special.log_ndtr(-900)),
        (g.log1p(g.exp(X)), 900),
        (g.logit(g.logistic(X)), 900),
    ],
)
def test_logarithms_undo_links(expr, expected):
    assert g.evaluate(expr, {X: np.float64(900)}, {}) == pytest.approx(expected)


@pytest.mark.parametrize("expr", [X * 0, X - X, X / X])
def test_no_simplification_hides_an_infinity(expr):
    assert np.isnan(g.evaluate(expr, {X: np.float64(np.inf)}, {}))


def test_a_long_chain_needs_no_recursion():
    chain = sum((X * i for i in range(3000)), g.ZERO)
    assert g.evaluate(g.gradient(chain, [X])[0], {}, {}) == 2999 * 3000 / 2
