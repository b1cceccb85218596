import numpy as np
import pytest
from binding import bound, by_node

from posterity.data import read
from posterity.errors import PosterityError
from posterity.joint import for_prediction
from posterity.simulate import by_draws, by_rows, chunks, simulate

COUNT = 4000
MEDIATED = "m ~ Normal(a * x, 1e-9) ; y ~ Normal(b * m + x, 1e-9) ; a, b ~ Normal(0, 9)"
POOLED = "y ~ Normal(a[g], 1e-9) ; a[g] ~ Normal(mu + u, 2) ; mu ~ Normal(0, 1)"
GROUPS = {"y": [1, 2, 3], "g": list("ABA"), "u": [1, 2, 1]}


def rng():
    return np.random.default_rng(0)


def repeated(joint, **values):
    given = by_node(joint, **values).items()
    return {node: np.broadcast_to(value, (COUNT, *value.shape)) for node, value in given}


def predicted(joint, rows=None, do=None, **values):
    new = for_prediction(joint, rows and read(rows), do)
    draws = simulate(new, repeated(joint, **values), (COUNT,), rng())
    return {each.name: draws[each.node] for each in new.forecasts}


def test_a_prior_is_drawn_from_the_top_down():
    joint = bound("y ~ Normal(a, 4) ; a ~ Normal(1, 3)", purpose="prior")
    y = simulate(joint, {}, (2, COUNT), rng())[joint.forecasts[0].node]
    assert y.shape == (2, COUNT)
    assert y.mean() == pytest.approx(1, abs=4 * 5 / y.size**0.5)
    assert y.std() == pytest.approx(5, abs=4 * 5 / (2 * y.size) ** 0.5)


def test_only_what_is_asked_for_is_drawn():
    joint = bound(MEDIATED, {"x": [1, 2], "m": [5, 5], "y": [0, 0]})
    m, y = joint.observed
    known = repeated(joint, a=2, b=3)
    assert simulate(joint, known, (COUNT,), rng()).keys() == known.keys()
    assert simulate(joint, known, (COUNT,), rng(), redraw=[y])[y.node][0] == pytest.approx([16, 17])
    assert simulate(joint, known, (COUNT,), rng(), redraw=[m, y])[y.node][0] == pytest.approx(
        [7, 14]
    )
    assert y.node not in simulate(joint, known, (COUNT,), rng(), redraw=[m, y], needed=[m.node])


@pytest.mark.parametrize(
    ("rows", "do", "y"),
    [
        ({"x": [1, 2]}, None, [7, 14]),
        ({"x": [1, 2], "m": [10, None]}, None, [31, 14]),
        ({"x": [5], "m": [10]}, {"x": 1}, [7]),
        ({"x": [1, 2]}, {"m": 10}, [31, 32]),
        ({"X": 2}, None, [14]),
        (None, None, [16, 17]),
        (None, {"x": [3, 4]}, [21, 28]),
        (None, {"a": 0}, [1, 2]),
    ],
)
def test_a_mediator_is_given_unless_it_is_downstream_of_do(rows, do, y):
    joint = bound(MEDIATED, {"x": [1, 2], "m": [5, 5], "y": [0, 0]})
    assert predicted(joint, rows, do, a=2, b=3)["y"][0] == pytest.approx(y)


@pytest.mark.parametrize(
    ("model", "do", "y"),
    [
        ("m ~ Normal(X @ [a, 0], 1e-9) ; X = columns('x*') ; y ~ Normal(m, 1e-9)", {"x1": 4}, 8),
        ("mu = a * x1 ; m ~ Normal(mu, 1e-9) ; y ~ Normal(m, 1e-9)", {"mu": 6}, 6),
        ("t[row] ~ Normal(a * x1, 1e-9) ; y ~ Normal(t[row], 1e-9)", {"x1": 4}, 8),
        ("m ~ Bernoulli(x1 > a) ; y ~ Normal([3, 4][m + 1], 1e-9)", {"x1": 9}, 4),
        ("g == 'B' ~ Bernoulli(x1 > a) ; y ~ Normal(5 * (g == 'B'), 1e-9)", {"x1": 9}, 5),
        ("g == 'B' ~ Bernoulli(x1 > a) ; y ~ Normal(5 * (g == 'B'), 1e-9)", {"g": "B"}, 5),
        ("m ~ Bernoulli(x1 > a) ; y ~ Normal(c[m], 1e-9) ; c[m] ~ Normal(7, 1e-9)", {"m": 1}, 7),
    ],
)
def test_do_reaches_everything_downstream(model, do, y):
    data = {"x1": [1, 2], "x2": [0, 1], "m": [0, 1], "g": ["A", "B"], "y": [0, 0]}
    joint = bound(model + " ; a ~ Normal(0, 1)", data)
    old = {"t": [50, 50]} if "t[row]" in model else {}
    assert predicted(joint, None, do, a=2, **old)["y"][0] == pytest.approx([y, y])


def test_a_new_label_is_drawn_once_from_its_population():
    rows = {"g": ["Z", "B", "Z"], "u": [100, None, 100]}
    y = predicted(bound(POOLED, GROUPS), rows, a=[5, 7], mu=10)["y"]
    assert y[:, 1] == pytest.approx(7) and y[:, 0] == pytest.approx(y[:, 2])
    assert y[:, 0].mean() == pytest.approx(110, abs=4 * 2 / COUNT**0.5)
    assert y[:, 0].std() == pytest.approx(2, rel=0.05)


def test_old_labels_need_no_group_level_predictors():
    assert predicted(bound(POOLED, GROUPS), {"g": ["B"]}, a=[5, 7], mu=0)["y"][0] == pytest.approx(
        7
    )


def test_a_table_of_groups_need_not_be_given_again():
    model = (
        "y ~ Normal(a[g], 1e-9) ; c = levels(g, id) ; a[c] ~ Normal(b * u, 1e-9) ; b ~ Normal(0, 1)"
    )
    joint = bound(model, {"y": [1, 2, 3], "g": list("ABA"), "id": ["B", "A"], "u": [2, 1]})
    assert predicted(joint, {"g": ["B"]}, a=[5, 7], b=3)["y"][0] == pytest.approx([7])
    rows = {"g": ["Z", "A"], "id": ["Z"], "u": [4]}
    assert predicted(joint, rows, a=[5, 7], b=3)["y"][0] == pytest.approx([12, 5])


def test_new_rows_get_their_own_unknowns_and_need_no_censoring_flag():
    model = "y ~ Censored(Normal(t[row], 1e-9), is_right=c) ; t[row] ~ Normal(x, 1e-9)"
    joint = bound(model, {"y": [0, 0], "x": [1, 2], "c": [0, 1]})
    assert predicted(joint, None, t=[8, 9])["y"][0] == pytest.approx([8, 9])
    assert predicted(joint, {"x": [3, 4]}, t=[8, 9])["y"][0] == pytest.approx([3, 4])


def test_only_the_tables_with_new_rows_are_predicted():
    model = "y ~ Normal(a * x, 1e-9) ; z ~ Normal(a * w, 1) ; a ~ Normal(0, 1)"
    joint = bound(model, {"y": [1, 2], "x": [1, 2], "z": [1, 2, 3], "w": [4, 5, 6]})
    found = predicted(joint, {"x": [7]}, a=2)
    assert list(found) == ["y"] and found["y"][0] == pytest.approx([14])


def test_a_series_runs_on_from_its_own_forecasts():
    joint = bound(
        "y ~ Normal(a * lag(y) + x, 1) ; a ~ Normal(0, 1)", {"y": [1, 2, 8], "x": [0, 0, 0]}
    )
    y = predicted(joint, {"x": [0, 0, 1, 0], "y": [None, None, 20, None]}, a=0.5)["y"]
    assert y.mean(0) == pytest.approx([4, 2, 2, 10], abs=4 * 1.2 / COUNT**0.5)
    assert y.var(0) == pytest.approx([1, 1.25, 1.3125, 1], rel=0.1)
    assert predicted(joint, None, a=0.5)["y"].mean(0) == pytest.approx([1, 0.5, 1], abs=0.07)


def test_a_fitted_row_without_predictors_has_no_prediction():
    joint = bound("y ~ Poisson(a * x) ; a ~ Exponential(1)", {"y": [1, None], "x": [1, None]})
    assert np.isnan(predicted(joint, a=1)["y"]).all(0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("model", "rows", "do", "message"),
    [
        (
            "y ~ Normal(a[g], 1) ; a[g] ~ Normal(0, 1)",
            {"g": ["A", "Z"]},
            None,
            "row 2: the `g` `Z` was not in the fit, and `a[g]` has no population to draw from",
        ),
        (
            "y ~ Normal(a[g] - mean(a), 1) ; a[g] ~ Normal(0, s) ; s ~ Exponential(1)",
            {"g": ["Z"]},
            None,
            "the `g` `Z` was not in the fit, and `a[g]` is summed over the fitted ones",
        ),
        (POOLED, {"g": ["a"]}, None, "`g` is `a`, which differs only in case from the label `A`"),
        (POOLED, {"g": ["Z"]}, None, "no row gives `u` for the `g` `Z`"),
        (
            POOLED,
            {"u": [1]},
            None,
            "a prediction needs `g`, but the new data have no values for it",
        ),
        (POOLED, {"g": ["A", ""]}, None, "row 2: `g` is empty"),
        (POOLED, None, {"uu": 1}, "`uu` cannot be set: the model has no such name"),
        (POOLED, None, {"u": [1, 2]}, "`u` is set to 2 values, but there are 3 rows"),
        (POOLED, None, {"mu": [1, 2, 3]}, "`mu` cannot be set to 3 values"),
        (POOLED, None, {"mu": None}, "`mu` cannot be set to an empty value"),
        ("y ~ Normal(0, u)", {"u": [1, -1]}, None, "row 2: `sd` of `Normal` must be above 0"),
        (
            "y ~ Normal(lag(u), 1)",
            {"u": [None, 1]},
            None,
            "row 2: `lag(u)` has no value on this row",
        ),
    ],
)
def test_refused_predictions(model, rows, do, message):
    with pytest.raises(PosterityError) as caught:
        for_prediction(bound(model, GROUPS), rows and read(rows), do)
    assert message in str(caught.value)


def test_chunks_cover_every_draw_and_row_within_their_budget(monkeypatch):
    monkeypatch.setattr(chunks, "CELLS", 2 * COUNT)
    monkeypatch.setattr(chunks, "ROW_CELLS", 2 * COUNT)
    joint = bound(POOLED, GROUPS)
    new = for_prediction(joint, read({"g": list("ZABAZ"), "u": [0, 1, 2, 1, 0]}))
    known, node = repeated(joint, a=[5, 7], mu=0), new.forecasts[0].node
    runs = [run() for run in by_rows(new, known, COUNT, rng(), node.axes[0])]
    for axis, parts in enumerate([by_draws(new, known, COUNT, rng()), runs]):
        pieces = [part[-1][node] for part in parts]
        y = np.concatenate(pieces, axis)
        assert len(pieces) == 3 and max(piece.size for piece in pieces) <= 2 * COUNT
        assert y.shape == (COUNT, 5) and np.allclose(y[:, 1:4], [5, 7, 5])
        assert np.allclose(y[:, 0], y[:, 4], atol=1e-6) and y[:, 0].std() > 1


def test_fitted_rows_keep_their_unknowns_when_another_table_is_set():
    joint = bound(
        "z ~ Normal(0, 1) ; t[row] ~ Normal(0, 1) ; y ~ Normal(t[row], 1e-9)",
        {"z": [1, 2, 3], "y": [0, 0]},
    )
    assert predicted(joint, None, {"z": 0}, t=[8, 9])["y"][0] == pytest.approx([8, 9])
