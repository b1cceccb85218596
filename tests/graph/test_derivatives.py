"""Gradients against finite differences."""

import numpy as np
import pytest
from differences import evaluate_on, finite_differences
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import DERIVED, FACTORING, PAIR, RandomGraph

from posterity import graph as g

X = g.placeholder("x")


def slope(output, at):
    return g.evaluate(g.gradient(output, [X])[0], {X: np.float64(at)}, {})


def assert_gradient_is_right(output, graph):
    """Along one random direction for each input."""
    for node, derivative in zip(graph.free, g.gradient(output, graph.free), strict=True):
        direction = graph.rng.normal(size=graph.values[node].shape)
        moved = graph.values[node] + 1e-7 * np.stack([direction, -direction])
        ends = np.broadcast_to(g.evaluate(output, graph.values | {node: moved}, graph.sizes), 2)
        exact = (evaluate_on(derivative, node.axes, graph.values, graph.sizes) * direction).sum()
        rounding = 1e-7 * (1 + abs(ends[0]))
        assert exact == pytest.approx((ends[0] - ends[1]) / 2e-7, rel=1e-5, abs=rounding)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_random_graphs(seed):
    graph = RandomGraph(seed)
    assert_gradient_is_right(graph.result, graph)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_gradients_can_be_differentiated(seed):
    graph = RandomGraph(seed, steps=5)
    first = g.gradient(graph.result, graph.free)
    assert_gradient_is_right(sum((g.total(g.sin(x), *x.axes) for x in first), g.ZERO), graph)


def test_random_graphs_use_every_operation():
    used = {node.op for seed in range(60) for node in g.ordered([RandomGraph(seed).result])}
    assert used == set(g.Op) - DERIVED - FACTORING


def test_an_unused_branch_leaves_no_nan():
    assert slope(g.where(X > 0, g.sqrt(X) * g.log(X), 3 * X), -1) == 3
    assert slope(g.log_add_exp(2 * X, g.log(g.maximum(X - 5, 0))), 1) == 2


def test_ties_share_one_derivative():
    assert slope(g.maximum(X, g.absolute(X)), 1) == 1
    assert slope(g.largest(g.stack([X, X], PAIR), PAIR), 1) == 1


def test_a_detached_value_has_no_derivative():
    assert slope(X * g.detach(X), 3) == 3


def test_a_value_that_lacks_an_axis_counts_once_for_each_element():
    output = g.stack([X, g.square(X)], PAIR) + X
    assert slope(output, 3) == pytest.approx(finite_differences(output, X, {X: 3.0}, {}))
    assert slope(output, 3) == 9
