import numpy as np
import pictured
import polars
import pytest
from pictured import fit, line
from scipy import stats

import posterity as po
from posterity.belief import to_arviz


@pytest.mark.parametrize("read", [polars.read_csv, polars.read_parquet])
def test_draws_are_written_with_every_digit(tmp_path, read):
    path = tmp_path / f"draws.{read.__name__.removeprefix('read_')}"
    line().save_draws(path)
    frame = read(path)
    assert frame.columns == [".chain", ".draw", *line().draws]
    assert np.array_equal(frame.filter(frame[".chain"] == 2)["a[M]"], line().draws["a[M]"][1])


def test_no_exported_cell_is_a_formula(tmp_path):
    belief = po.Model('`=sum()` ~ Candidates(["=cmd()", "@home"])').prior(seed=1)
    belief.save_draws(tmp_path / "draws.csv")
    assert set(polars.read_csv(tmp_path / "draws.csv")["'=sum()"]) == {"'=cmd()", "'@home"}


def test_other_endings_are_refused(tmp_path):
    with pytest.raises(po.ModelError, match="CSV or Parquet"):
        line().save_draws(tmp_path / "draws.xlsx")


def test_tables_become_frames():
    summary = line().summary()
    for frame in (summary.to_pandas(), summary.to_polars()):
        means = dict(zip(frame["unknown"], frame["mean"], strict=True))
        assert means == pytest.approx({name: x.mean() for name, x in line().draws.items()})


def test_the_tree_is_labelled_and_its_densities_are_right():
    tree, data = line().to_arviz(), pictured.people()
    assert set(tree.children) == set(to_arviz.GROUPS)
    assert np.array_equal(tree["posterior"]["a"].sel(sex="M"), line().draws["a[M]"])
    assert np.array_equal(tree["observed_data"]["height"], data["height"])
    one = {name: x[2, 5] for name, x in line().draws.items()}
    mean = np.where(data["sex"] == "M", one["a[M]"], one["a[F]"])
    mean += one["b"] * (data["weight"] - data["weight"].mean())
    expected = stats.norm(mean, one["sigma"]).logpdf(data["height"])
    assert tree["log_likelihood"]["height"].values[2, 5] == pytest.approx(expected)
    assert tree["log_prior"]["b"].values[2, 5] == pytest.approx(stats.norm(0, 2).logpdf(one["b"]))
    assert tree["prior"]["b"].std().item() == pytest.approx(2, rel=0.1)


def test_rows_without_an_outcome_are_left_out():
    tree = fit("y ~ Poisson(rate)\nrate ~ Gamma(2, 1)", {"y": [3, None, 5]}).to_arviz()
    assert tree["observed_data"]["y"].values.tolist() == [3, 5]
    assert tree["log_likelihood"]["y"]["y_row"].values.tolist() == [1, 3]


def test_large_arrays_of_rows_by_draws_are_made_only_on_request(monkeypatch):
    monkeypatch.setattr(to_arviz, "_MOST_UNASKED", 1_000)
    with pytest.warns(UserWarning, match="log_likelihood.*Name any that you need"):
        assert "log_likelihood" not in line().to_arviz().children
    assert line().to_arviz("log_likelihood")["log_likelihood"]["height"].shape[2] == 120
