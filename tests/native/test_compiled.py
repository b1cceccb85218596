"""Compiled code against the NumPy evaluator."""

import math

import numpy as np
import pytest
from differences import evaluate_on
from families import CASES, VECTORS, X
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from random_graphs import COLUMNS, GROUPS, ROWS, RandomGraph

from posterity import graph as g
from posterity.native import GENERIC, Kernel, host

TARGETS = [*(host()._replace(width=width) for width in (2, 4, 8)), GENERIC]
on_every_target = pytest.mark.parametrize("target", TARGETS, ids=lambda t: f"{t.cpu}-{t.width}")
A, B = g.placeholder("a", ROWS), g.placeholder("b", ROWS)
EXTREMES = [math.nan, -math.inf, -1e10, -800, -2, -1, -0.5, 0, 1e-300, 0.5, 1, 3, 800, math.inf]


def compare(result, free, values, sizes, target=None, *, outputs=None, kernel_sizes=None):
    """The result and its gradient, or else the `outputs`, must be the same both ways."""
    if outputs is None:
        outputs = list(zip(g.gradient(result, free), (x.axes for x in free), strict=True))
    data = {node: value for node, value in values.items() if node not in free}
    program = Kernel(result, outputs, free, kernel_sizes or sizes, target).bind(data, sizes)
    position = program.free.pack([values[node] for node in free])
    # Twice over, so that anything left in working memory would show.
    results, packed = program(np.stack([position + 1, position]))
    assert_allclose(results[1], g.evaluate(result, values, sizes), rtol=1e-11, atol=1e-11)
    for found, (output, axes) in zip(program.outputs.unpack(packed[1]), outputs, strict=True):
        expected = evaluate_on(output, axes, values, sizes)
        assert_allclose(found, expected, rtol=1e-9, atol=1e-10, err_msg=repr(output)[:200])


@on_every_target
@settings(max_examples=7, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_random_graphs(target, seed):
    graph = RandomGraph([seed, target.width], steps=6)
    compare(graph.result, graph.free, graph.values, graph.sizes, target)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_any_node_can_be_an_output(seed):
    graph = RandomGraph(seed, steps=5)
    outputs = [(node, node.axes) for node in graph.nodes]
    compare(graph.result, graph.free, graph.values, graph.sizes, outputs=outputs)


@on_every_target
@pytest.mark.parametrize("planned", [5, 1000])
def test_one_kernel_serves_any_number_of_rows(target, planned):
    table, slopes = g.placeholder("table", ROWS, COLUMNS), g.placeholder("slopes", COLUMNS)
    effects, group = g.placeholder("effects", GROUPS), g.placeholder("group", ROWS)
    eta = g.total(table * slopes, COLUMNS) + g.gather(effects, GROUPS, group)
    result = g.total(A * eta, ROWS) - g.total(g.softplus(eta), ROWS)
    rng = np.random.default_rng(1)
    for rows in (1, 7, 16, 33, 1001):
        sizes = {ROWS: rows, GROUPS: 3}
        values = {x: rng.normal(size=g.shape_of(x.axes, sizes)) for x in g.inputs(result)}
        values[group] = rng.integers(3, size=rows)
        plan = {ROWS: planned, GROUPS: 3}
        compare(result, [slopes, effects], values, sizes, target, kernel_sizes=plan)


@on_every_target
def test_every_operation_at_extremes(target):
    unary = [g.exp, g.expm1, g.log, g.log1p, g.logistic, g.softplus, g.tanh, g.sqrt, g.floor]
    unary += [g.absolute, g.sin, g.cos, g.normal_cdf, g.log_normal_cdf]
    binary = [g.minimum, g.maximum, g.equal, g.log_add_exp, g.Expr.__lt__, g.Expr.__le__]
    outputs = [f(A) for f in unary] + [f(A, B) for f in binary]
    outputs += [A / B, g.where(A, B, 7), g.power(g.absolute(A), B), g.lgamma(g.absolute(A))]
    a, b = (grid.ravel() for grid in np.meshgrid(EXTREMES, EXTREMES))
    shaped = [(each, (ROWS,)) for each in outputs]
    compare(g.ZERO, [A, B], {A: a, B: b}, {ROWS: len(a)}, target, outputs=shaped)


@pytest.mark.parametrize("function", [g.log, g.log1p, g.softplus])
@pytest.mark.parametrize("odd", [*EXTREMES, 3e-308, 1e307])
def test_sums_of_logarithms_at_extremes(function, odd):
    """They are compiled as the logarithm of a product."""
    a = np.full(37, 1.9)
    a[[20, 29]] = odd
    compare(g.total(function(A), ROWS), [A], {A: a}, {ROWS: len(a)}, outputs=[])


@pytest.mark.parametrize("seed", [348, 386])
def test_a_maximum_is_found_again_for_its_derivative(seed):
    """In these graphs, fused multiply-adds round the argument differently in another loop."""
    graph = RandomGraph(seed, steps=9)
    compare(graph.result, graph.free, graph.values, graph.sizes, TARGETS[seed % 4])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_density(case):
    free = case.free if case.discrete else [*case.free, X]
    result = g.total(case.ours.log_density(X), *X.axes)
    compare(result, free, *case.given(case.points()))


@pytest.mark.parametrize("name", ["Normal", "Gamma", "Binomial"])
def test_tails(name):
    [case] = [case for case in CASES if case.name == name]
    result = g.total(case.ours.log_cdf(X) + 2 * case.ours.log_sf(X), *X.axes)
    compare(result, case.free, *case.given(case.points()))


@pytest.mark.parametrize("name", VECTORS)
def test_every_density_of_vectors(name):
    family, values = VECTORS[name]
    x, sizes = g.placeholder("x", GROUPS, *family.event_axes()), {GROUPS: 11}
    draws = family.sample(x.axes, values, sizes, (), np.random.default_rng(1))
    free = [*values] if name == "Multinomial" else [*values, x]
    compare(g.total(family.log_density(x), GROUPS), free, values | {x: draws}, sizes)


@pytest.mark.parametrize("entry", [-1, 3, math.nan])
def test_an_index_out_of_range_never_reaches_native_code(entry):
    effects, sizes = g.placeholder("effects", GROUPS), {ROWS: 2, GROUPS: 3}
    kernel = Kernel(g.total(g.gather(effects, GROUPS, A), ROWS), [], [effects], sizes)
    with pytest.raises(IndexError, match="an index into groups is out of range"):
        kernel.bind({A: np.array([0, entry])}, sizes)
