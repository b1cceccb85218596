"""Shortening sums and regrouping products must change no value and no derivative."""

import numpy as np
import pytest
from differences import evaluate_on
from families import CASES, X
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from random_graphs import GROUPS, ROWS, RandomGraph

from posterity import graph as g
from posterity.rewrite import regroup, shrink


def assert_unchanged(result, free, values, sizes):
    data = {node: value for node, value in values.items() if node not in free}
    short, new_data, new_sizes = shrink(result, data, sizes)
    after = regroup([short, *g.gradient(short, free)], free)
    before = [result, *g.gradient(result, free)]
    for old, new, axes in zip(before, after, [(), *(x.axes for x in free)], strict=True):
        found = evaluate_on(new, axes, values | new_data, new_sizes)
        assert_allclose(found, evaluate_on(old, axes, values, sizes), rtol=1e-8, atol=1e-8)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
@example(seed=886)  # A row reads a total over all the rows.
@example(seed=406)  # An index has two axes.
def test_random_graphs(seed):
    graph = RandomGraph(seed, steps=6)
    # Few distinct rows, so that they merge.
    repeated = {
        node: value[np.arange(len(value)) % 5]
        for node, value in graph.values.items()
        if ROWS in node.axes and node not in graph.free
    }
    assert_unchanged(graph.result, graph.free, graph.values | repeated, graph.sizes)


@pytest.mark.parametrize("case", [case for case in CASES if case.free], ids=lambda case: case.name)
def test_a_grouped_regression_on_the_last_arguments(case):
    rng = np.random.default_rng(1)
    values, sizes = case.given(rng.choice(case.points()[2:-2], 120))
    group, dose, seen = (g.placeholder(name, *X.axes) for name in ("group", "dose", "seen"))
    effects, slope = g.placeholder("effects", GROUPS), g.placeholder("slope")
    values |= {column: rng.integers(3, size=120) for column in (group, dose)}
    values |= {seen: rng.random(120) < 0.9, effects: rng.normal(0, 0.005, 3), slope: 0.002}
    for node in case.free[-2:]:
        varying = node + g.gather(effects, GROUPS, group) + slope * dose
        family = case.ours.map(lambda x, new={node: varying}: g.substitute([x], new)[0])
        result = g.total(g.where(seen, family.log_density(X), 0), *X.axes)
        assert_unchanged(result, [*case.free, effects, slope], values, sizes | {GROUPS: 3})
