"""The steps that factor a matrix: their values, their derivatives and their compiled code."""

import numpy as np
import pytest
from differences import finite_differences
from numpy.testing import assert_allclose
from random_graphs import FACTORING, GROUPS

from posterity import graph as g
from posterity.graph import factors
from posterity.native import GENERIC, Kernel, host

TWIN = factors.twin(GROUPS)
X, V, W = (g.placeholder(name, GROUPS) for name in "xvw")
MATRIX = g.exp(-g.square(X - factors.across(X, GROUPS))) + 0.3 * factors.identity(GROUPS)
ROOT = factors.cholesky(MATRIX, GROUPS)
FRACTION = factors.continued(g.square(X), g.square(V), g.square(W), GROUPS)
SOLUTIONS = {
    (transposed, plus): factors.solve(ROOT, V, GROUPS, transposed=transposed, plus=plus)
    for transposed in (False, True)
    for plus in (0, 1)
}
PARTS = [FRACTION, factors.times(ROOT, V, GROUPS), *SOLUTIONS.values()]
RESULT = sum(g.total(g.sin(k * part + W), GROUPS) for k, part in enumerate(PARTS, 1))
FREE = [X, V, W]


def given(size):
    rng = np.random.default_rng(size)
    return {node: rng.normal(size=size) for node in FREE}, {GROUPS: size, TWIN: size}


def test_these_cover_what_random_graphs_leave_out():
    assert {node.op for node in g.ordered(g.gradient(RESULT, FREE))} >= FACTORING


def test_a_factor_is_lower_and_gives_its_matrix_back():
    matrix, root = g.evaluate_all([MATRIX, ROOT], *given(6))
    assert not np.triu(root, 1).any()
    assert_allclose(root @ root.T, matrix, atol=1e-14)


@pytest.mark.parametrize(("transposed", "plus"), SOLUTIONS)
def test_a_solution_solves_its_equations(transposed, plus):
    values, sizes = given(6)
    root, x = g.evaluate_all([ROOT, SOLUTIONS[transposed, plus]], values, sizes)
    assert_allclose((root.T if transposed else root) @ x + plus * x, values[V])


def test_a_continued_fraction_of_ones_tends_to_the_golden_ratio():
    found = g.evaluate(FRACTION, dict.fromkeys(FREE, np.ones(30)), {GROUPS: 30})
    assert_allclose(found[-4:], [21 / 13, 8 / 5, 3 / 2, 1])
    assert found[0] == pytest.approx((1 + 5**0.5) / 2)


@pytest.mark.parametrize("size", [1, 7])
def test_derivatives(size):
    values, sizes = given(size)
    for node, derivative in zip(FREE, g.gradient(RESULT, FREE), strict=True):
        expected = finite_differences(RESULT, node, values, sizes)
        assert_allclose(g.evaluate(derivative, values, sizes), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("target", [host()._replace(width=8), GENERIC], ids=["wide", "generic"])
def test_compiled_code(target):
    """The sizes fall on both sides of the edges of blocks and tiles."""
    derivatives = g.gradient(RESULT, FREE)
    kernel = Kernel(RESULT, [(x, (GROUPS,)) for x in derivatives], FREE, given(40)[1], target)
    for size in (1, 2, 3, 4, 5, 15, 16, 17, 37):
        values, sizes = given(size)
        program = kernel.bind({}, sizes)
        position = program.free.pack(list(values.values()))
        results, packed = program(np.stack([position + 1, position]))
        assert results[1] == pytest.approx(g.evaluate(RESULT, values, sizes), abs=1e-10)
        expected = g.evaluate_all(derivatives, values, sizes)
        assert_allclose(program.outputs.unpack(packed[1]), expected, rtol=1e-8, atol=1e-9)


def test_a_matrix_that_is_not_positive_definite_gives_nan_both_ways():
    root = factors.cholesky(MATRIX - 1.29 * factors.identity(GROUPS), GROUPS)
    result = g.total(factors.diagonal(root, GROUPS), GROUPS)
    values, sizes = given(9)
    assert np.isnan(g.evaluate(result, values, sizes))
    assert np.isnan(Kernel(result, [], [X], sizes).bind({}, sizes)(values[X][None])[0]).all()
