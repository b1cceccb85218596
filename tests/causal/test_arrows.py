"""The graph of a model."""

import io
from itertools import combinations

import pytest
from matplotlib.figure import Figure

import posterity as po
from posterity.causal.arrows import arrows

MEDIATED = """
m ~ Normal(b * x, 1)
y ~ Normal(mu, 1)
mu = a[g] + c * m + r * lag(y)
a[g] ~ Normal(mean(y), tau)
b, c, r ~ Normal(0, 1)
tau ~ Exponential(1)
"""


def graph_of(text, data=None):
    model = po.Model(text)
    return arrows(model.statements, model.data_for(data))


@pytest.mark.parametrize("data", [None, {name: [1, 2] for name in "mxyg"}])
def test_names_and_arrows(data):
    kinds, edges = graph_of(MEDIATED, data)
    assert kinds == {
        **dict.fromkeys("my", "observed"),
        **dict.fromkeys(["a[g]", "b", "c", "r", "tau"], "unknown"),
        **{"mu": "defined", "x": "given", "lag(y)": "given"},
    }
    into_mu = {(name, "mu") for name in ("a[g]", "c", "m", "r", "lag(y)")}
    assert set(edges) == {("b", "m"), ("x", "m"), ("mu", "y"), ("tau", "a[g]"), *into_mu}


def test_an_outcome_in_its_own_arguments_makes_no_circle():
    _, edges = graph_of("W ~ Binomial(n, p)\nn = W + L\np ~ Beta(1, 1)")
    assert set(edges) == {("n", "W"), ("p", "W"), ("L", "n")}


def test_boxes_do_not_overlap_and_arrows_point_down():
    figure = po.Model(MEDIATED).graph()
    figure.savefig(io.BytesIO())
    (ax,) = figure.axes
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(boxes) == 10
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    ends = [arrow.get_path().vertices[[0, -2], 1] for arrow in ax.patches]
    assert len(ends) == 9
    assert all(start > end for start, end in ends)


def test_drawing_on_given_axes_keeps_names_as_text():
    figure = Figure()
    ax = figure.subplots()
    assert po.Model("`$\\bad{$` ~ Normal(0, 1)").graph(ax=ax) is figure
    figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == ["$\\bad{$"]
    with pytest.raises(po.ModelError, match="`ax` must be one matplotlib Axes"):
        po.Model(MEDIATED).graph(ax=figure)
