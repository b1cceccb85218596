"""What is on the figures, against closed forms and the data."""

import io

import numpy as np
import pictured
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from pictured import fit, globe, line, pooled
from scipy import stats

import posterity as po
from posterity.belief.plotting import KINDS, Request
from posterity.cli import run
from posterity.show.pictures import chains
from posterity.show.plots import draw

BAG = "blue ~ Bernoulli(p)\np ~ Candidates([0, 0.25, 0.5, 0.75, 1])"


def pictures(belief, kind, *names, **options):
    return KINDS[kind](Request(belief, names, 0.89, **options))


def texts(figure):
    return [each.get_text() for each in figure.findobj(Text)]


def ticks(axis):
    return [each.get_text() for each in axis.get_ticklabels()]


def test_prior_likelihood_and_posterior_are_the_three_betas():
    figure = globe().plot()
    (ax,) = figure.axes
    for curve, shapes in zip(ax.lines, [(2, 3), (7, 4), (8, 6)], strict=True):
        x, y = curve.get_data()
        assert y == pytest.approx(stats.beta(*shapes).pdf(x), abs=1e-3)
    shaded = ax.collections[-1].get_paths()[0].vertices[:, 0]
    assert (shaded.min(), shaded.max()) == pytest.approx(stats.beta(8, 6).interval(0.89))
    assert {"p", "prior", "likelihood (scaled)", "posterior"} <= set(texts(figure))


@pytest.mark.parametrize(
    ("condition", "low", "high"), [("p > 0.5", 0.5, 1), ("0.4 < p and p < 0.6", 0.4, 0.6)]
)
def test_a_condition_is_shaded_and_its_area_is_its_probability(condition, low, high):
    figure = globe().plot(condition)
    x, y = figure.axes[0].collections[-1].get_paths()[0].vertices.T
    chance = np.diff(stats.beta(8, 6).cdf([low, high]))[0]
    assert abs(np.trapezoid(y, x)) == pytest.approx(chance, abs=1e-3)
    assert f"P({condition}) = {chance:.4g}" in texts(figure)


def test_candidates_are_bars():
    (ax,) = fit(BAG, {"blue": [1, 0, 1]}).plot().axes
    prior, likelihood, posterior = ([bar.get_height() for bar in x] for x in ax.containers)
    assert prior == pytest.approx([0.2] * 5)
    for heights in likelihood, posterior:
        assert heights == pytest.approx(np.array([0, 3, 8, 9, 0]) / 20)
    assert ticks(ax.xaxis) == ["0", "0.25", "0.5", "0.75", "1"]


def test_an_element_of_a_sampled_vector_has_its_prior_and_a_density_of_unit_area():
    (picture,) = pictures(line(), "density", 'a["F"]')
    x, y = picture.main
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.01)
    assert np.trapezoid(x * y, x) / np.trapezoid(y, x) == pytest.approx(
        line()['a["F"]'].mean(), abs=0.01
    )
    first = pictures(line(), "density", "a")[0]
    assert first.prior.y == pytest.approx(stats.norm(160, 20).pdf(first.prior.x))
    assert first.likelihood is not None


def test_many_unknowns_make_a_forest_whose_labels_match_their_intervals():
    singles, vector = pooled().plot().axes
    assert ticks(singles.yaxis) == ["mu", "tau"]
    segments = vector.collections[0].get_segments()
    assert len(segments) == 12
    for label, segment in zip(ticks(vector.yaxis), segments, strict=True):
        assert segment[:, 0] == pytest.approx(pooled()[f'a["{label}"]'].interval())


def test_numbers_of_other_scales_get_axes_of_their_own():
    figure = line().plot(['a["F"]', "b", 'a["M"]', "sigma"], kind="forest")
    assert [ticks(ax.yaxis) for ax in figure.axes] == [['a["F"]', 'a["M"]'], ["b", "sigma"]]


def test_a_long_forest_is_sorted_and_names_only_some():
    belief = pooled(200)
    (ax,) = belief.plot("a").axes
    medians = ax.lines[-1].get_xdata()
    assert medians == pytest.approx(np.sort(belief["a"].median())[::-1])
    assert len(ax.get_yticks()) == 15
    for row, label in zip(ax.get_yticks(), ticks(ax.yaxis), strict=True):
        assert medians[int(row)] == pytest.approx(belief[f'a["{label}"]'].median())


def test_a_random_walk_is_drawn_along_its_dates():
    days = np.datetime64("2026-03-01") + np.arange(15)
    text = "y ~ Normal(level[day], 1)\nlevel[day] ~ RandomWalk(0.5, start=Normal(0, 3))"
    belief = fit(text, {"day": days.astype(str), "y": np.sin(np.arange(15))})
    (ax,) = belief.plot().axes
    x, y = ax.lines[0].get_data()
    assert (x == days).all()
    assert y == pytest.approx(belief["level"].median())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("day", "level")


def test_each_step_starts_where_the_last_ended():
    water = [1, 0, 1, 1]
    figure = fit("water ~ Bernoulli(p)\np ~ Beta(2, 2)", {"water": water}).plot(kind="steps")
    assert len(figure.axes) == 4
    for row, ax in enumerate(figure.axes):
        for curve, seen in zip(ax.lines, [water[:row], water[: row + 1]], strict=True):
            x, y = curve.get_data()
            expected = stats.beta(2 + seen.count(1), 2 + seen.count(0)).pdf(x)
            assert y == pytest.approx(expected, abs=1e-3)


def test_the_garden_lights_only_the_paths_that_survive():
    figure = fit(BAG, {"blue": [1, 0, 1]}).plot("garden")
    lit = [
        [len(x.get_segments()) for x in ax.collections if isinstance(x, LineCollection)][1::2]
        for ax in figure.axes
    ]
    assert lit == [[0, 0, 0], [1, 3, 3], [2, 4, 8], [3, 3, 9], [0, 0, 0]]
    assert "9 of 64 paths give the data" in texts(figure)


@pytest.mark.parametrize(("kind", "a", "b"), [("predictive", 8, 6), ("prior_predictive", 2, 3)])
def test_one_count_has_its_exact_predictive(kind, a, b):
    predicted, observed = globe().plot(kind=kind).axes[0].containers
    assert predicted.datavalues == pytest.approx(stats.betabinom(9, a, b).pmf(np.arange(10)))
    assert observed[0].get_center()[0] == pytest.approx(6)


def test_a_predictive_check_by_label_has_each_label_s_rows():
    data = pictured.people()
    found = pictures(line(), "predictive", by="sex")
    assert [each.group for each in found] == ["sex: F", "sex: M"]
    for picture, sex in zip(found, "FM", strict=True):
        own, edges = data["height"][data["sex"] == sex], picture.edges
        assert picture.observed == pytest.approx(np.histogram(own, edges)[0] / len(own))
        centre = np.average((edges[1:] + edges[:-1]) / 2, weights=picture.mean)
        assert centre == pytest.approx(own.mean(), abs=0.5)


def test_a_skewed_outcome_gets_a_log_scale():
    earn = np.random.default_rng(1).lognormal(10, 1, 50)
    belief = fit("log(earn) ~ Normal(mu, 1)\nmu ~ Normal(10, 2)", {"earn": earn})
    (ax,) = belief.plot(kind="predictive").axes
    assert ax.get_xscale() == "log"
    assert ax.containers[0].datavalues.sum() == pytest.approx(1)


def test_censored_rows_give_kaplan_and_meier_s_curve_and_are_marked():
    days = np.array([3.0, 5, 8, 12, 14, 20, 21, 30, 33, 40])
    alive = np.array([0, 1, 0, 0, 1, 0, 0, 1, 0, 1], bool)
    text = "days ~ Censored(Exponential(exp(b * dose) / 20), is_right=alive)\nb ~ Normal(0, 1)"
    belief = fit(text, {"days": days, "alive": alive, "dose": np.linspace(-1, 1, 10)})
    x, y = belief.plot(kind="predictive").axes[0].lines[0].get_data()
    expected = stats.ecdf(stats.CensoredData.right_censored(days, alive)).sf.evaluate(x)
    assert y == pytest.approx(expected, abs=1e-6)
    whole, cut, _ = belief.plot(kind="curve").axes[0].lines
    assert list(whole.get_ydata()) == list(days[~alive])
    assert list(cut.get_ydata()) == list(days[alive])


def test_a_curve_and_its_bands_are_the_predictions():
    data = pictured.people()
    (picture,) = pictures(line(), "curve")
    assert (picture.x_name, picture.by_name) == ("weight", "sex")
    for fitted in picture.lines:
        rows = {"weight": fitted.x[::40], "sex": [fitted.label] * len(fitted.x[::40])}
        predicted = line().predict(rows)
        expected = predicted.expected["height"]
        assert fitted.centre[::40] == pytest.approx(expected.median())
        assert fitted.expected[:, ::40] == pytest.approx(np.array(expected.interval()))
        # Two simulations of 4,000 draws: each end has an error near 0.14.
        assert fitted.new[:, ::40] == pytest.approx(
            np.array(predicted["height"].interval()), abs=0.6
        )
        assert list(fitted.points[1]) == list(data["height"][data["sex"] == fitted.label])


def test_an_ordinal_curve_is_labelled_with_its_levels():
    text = """
        answer ~ OrderedLogit(b * x, cuts)
        answer = levels(answer, ["never", "sometimes", "often"])
        cuts ~ Ordered(Normal(0, 1.5))
        b ~ Normal(0, 1)
    """
    answers = ["never", "never", "sometimes", "never", "often", "sometimes", "often", "often"]
    (ax,) = fit(text, {"answer": answers, "x": np.linspace(-1, 1, 8)}).plot(x="x").axes
    labels = ticks(ax.yaxis)
    assert labels == ["never", "sometimes", "often"]
    assert [labels[round(y) - 1] for y in ax.lines[0].get_ydata()] == answers


def test_shrinkage_runs_from_each_group_s_own_mean():
    data = pictured.sites(pooled()["a"].labels)
    (picture,) = pictures(pooled(), "shrinkage")
    own = [data["y"][data["site"] == label] for label in picture.labels]
    assert picture.alone == pytest.approx([rows.mean() for rows in own], abs=1e-4)
    assert picture.pooled == pytest.approx([pooled()[f'a["{x}"]'].mean() for x in picture.labels])
    assert list(map(len, own)) == sorted(map(len, own))


def test_traces_are_the_draws_and_keep_the_single_numbers():
    axes = pooled(200).plot(kind="trace").axes
    assert len(axes) == 8
    assert {"mu", "tau"} <= {ax.get_ylabel() for ax in axes}
    for ax in axes:
        drawn = [each.get_ydata() for each in ax.lines[:4]]
        assert np.array_equal(drawn, pooled(200).draws[ax.get_ylabel()])


def test_ranks_show_a_chain_that_is_elsewhere():
    draws = np.random.default_rng(1).random((4, 500)) + np.array([[0], [0], [0], [5]])
    counts = chains.ranks(chains.Element("x", draws, "")).counts
    assert counts[3].tolist() == [0] * 15 + [100] * 5
    assert counts.sum(axis=0).tolist() == [100] * 20


def test_pairs_mark_the_draws_that_diverged():
    belief = fit(pictured.LINE, pictured.people())
    belief.posterior.sampled.statistics["diverging"][1, 7] = 1
    figure = belief.plot(["b", "sigma"], kind="pairs")
    cloud, marks = figure.axes[0].lines
    assert np.array_equal(cloud.get_xdata(), belief.draws["b"].ravel())
    assert marks.get_xydata().tolist() == [[belief.draws[x][1, 7] for x in ("b", "sigma")]]
    assert "1 divergence" in texts(figure)


def test_sensitivity_has_a_line_for_each_prior():
    (ax,) = globe().sensitivity(["p ~ Beta(1, 1)", "p ~ Beta(20, 20)"]).plot().axes
    assert ax.lines[1].get_xdata() == pytest.approx([8 / 14, 7 / 11, 26 / 49])
    assert ticks(ax.yaxis) == ["as stated", "p ~ Beta(1, 1)", "p ~ Beta(20, 20)"]


def test_comparison_and_leave_one_out_show_their_scores():
    data = {"y": [0.1, -0.4, 3.5, 0.6, -0.2]}
    fits = {f"sd {sd}": fit(f"y ~ Normal(mu, {sd})\nmu ~ Normal(0, 1)", data) for sd in (0.5, 2)}
    ax = po.compare(fits).plot().axes[0]
    assert ticks(ax.yaxis) == ["sd 2", "sd 0.5"]
    scores = [fits[name].loo() for name in ticks(ax.yaxis)]
    assert ax.lines[1].get_xdata() == pytest.approx([each.pointwise.sum() for each in scores])
    assert any(text.startswith("worst: row 3,") for text in texts(scores[0].plot()))


def test_calibration_counts_the_ranks():
    found = po.Model(pictured.GLOBE).calibrate({"N": 9}, replications=50, seed=1)
    ratios = found.plot("p").axes[0].patches[-1].get_data()
    counts = np.histogram(found.ranks[:, 0] + 0.5, ratios.edges * (found.draws + 1))[0]
    assert ratios.values == pytest.approx(counts / (50 * np.diff(ratios.edges)))


def test_one_panel_goes_on_the_axes_given():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert line().plot("b", ax=left) is figure
    assert line().plot(kind="curve", ax=right) is figure
    assert [ax.get_xlabel() for ax in figure.axes] == ["b", "weight"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "violin"}, "`kind` must be"),
        ({"kind": "garden"}, "no garden of forking data"),
        ({"kind": "shrinkage"}, "not a pooled effect"),
        ({"kind": "trace", "x": "weight"}, "`x` is for the kind `curve`"),
        ({"kind": "forest", "by": "sex"}, "`by` is for curves and predictive checks"),
        ({"x": "age"}, "`age` is not a predictor of `height`"),
        ({"kind": "predictive", "by": "weight"}, "at most 6 labels"),
        ({"kind": "predictive", "what": "b"}, "`b` is not an outcome"),
        ({"kind": "density", "ax": Figure().subplots()}, "has 4 panels"),
        ({"ax": "left"}, "must be one matplotlib Axes"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(po.ModelError, match=message):
        line().plot(**options)


@pytest.mark.parametrize("kind", ["density", "forest", "shrinkage"])
def test_labels_are_never_read_as_mathematics(kind):
    figure = pictured.hostile().plot("a", kind=kind)
    figure.savefig(io.BytesIO(), dpi=30)  # Typesetting `$x^$` would raise.
    assert any("$x^$" in text for text in texts(figure))


def test_nothing_falls_off_a_narrow_figure():
    for belief, kind in [(line(), "curve"), (pooled(), "shrinkage"), (globe(), "sensitivity")]:
        figure = draw(pictures(belief, kind), width=3.9)
        figure.draw_without_rendering()
        box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
        assert 0 <= box.x0 < box.x1 <= width
        assert 0 <= box.y0 < box.y1 <= height


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_command_writes_the_same_file_each_time(tmp_path, ending, start):
    globe().save(saved := tmp_path / "globe.fit")
    files = [tmp_path / f"{name}.{ending}" for name in "ab"]
    for file in files:
        assert run(["plot", str(saved), "--ask", "p > 0.5", "--out", str(file)]) == 0
    assert files[0].read_bytes() == files[1].read_bytes()
    assert files[0].read_bytes().startswith(start)
