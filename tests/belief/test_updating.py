import numpy as np
import pytest

import posterity as po


def test_an_update_is_one_fit_on_all_the_data(water):
    assert water.update({"W": 1, "N": 1})["p"].mean() == pytest.approx(8 / 12)
    assert water.update({"W": [1, 2], "N": 3})["p"].mean() == pytest.approx(10 / 17)
    assert water["p"].mean() == pytest.approx(7 / 11)


def test_updating_a_prior_is_fitting(globe):
    prior = globe.prior({"N": 9})
    assert prior.update({"W": 6})["p"].mean() == pytest.approx(7 / 11)
    assert prior.update({"W": [1, 1], "N": [1, 2]})["p"].mean() == pytest.approx(3 / 5)


def test_an_update_keeps_the_settings_unless_told(globe):
    coarse = globe.fit({"W": 5, "N": 8}, points=5, seed=7)
    later = coarse.update({"W": 1, "N": 1})
    assert (later.method, later.seed) == ("grid", 7)
    assert later["p"].mean() == pytest.approx(0.63840694)
    assert coarse.update({"W": 1, "N": 1}, method="auto").method == "conjugate"


def test_an_update_keeps_the_first_fits_statistics():
    model = po.Model("y ~ Normal(a + (x - mean(x)), 1)\na ~ Normal(0, 1000)")
    later = model.fit({"x": [0, 2], "y": [0, 2]}).update({"x": [10, 12], "y": [10, 12]})
    assert later["a"].mean() == pytest.approx(1, abs=1e-4)


def test_a_sampled_update_admits_new_groups_and_matches_one_fit(mediated, rows, sampled):
    early = np.array([name != "site 14" for name in rows["g"]])
    first, second = ({k: np.array(x)[part] for k, x in rows.items()} for part in (early, ~early))
    later = mediated.fit(first, seed=2, checks=False).update(second)
    for name in "b", "c", "tau", 'a["site 14"] - a["site 0"]':
        ours, right = later[name], sampled[name]
        assert abs(ours.mean() - right.mean()) < 4.5 * np.hypot(ours.mcse(), right.mcse())


def test_steps_give_the_belief_after_each_row(globe):
    steps = globe.steps({"W": [None, 1, 0, 1], "N": 1})
    means = [1 / 2, 2 / 3, 2 / 4, 3 / 5]
    assert [each["p"].mean() for each in steps] == pytest.approx(means)
    assert steps[-1] is steps[3] is steps[1:][2]
    assert steps.summary("1 - p")["mean"] == pytest.approx(1 - np.array([1 / 2, *means]))


def test_steps_freeze_statistics_and_labels_on_the_whole_table():
    model = po.Model("y ~ Normal(a[g] + center(x), 1)\na[g] ~ Normal(0, 1)")
    first = model.steps({"x": [0, 10], "y": [1, 0], "g": ["u", "v"]})[0]
    assert first["a"].labels == ("u", "v")
    assert first["a"].mean() == pytest.approx([3, 0], abs=4.5 * max(first["a"].mcse()) + 1e-6)
