import csv
import math

import numpy as np
import pytest

from posterity.errors import DataError, ModelError
from posterity.show.digits import count, estimate, number, probability
from posterity.show.files import replacing, require_writable
from posterity.show.table import Table


def test_text_is_aligned_left_and_numbers_by_their_points():
    table = Table({"name": ["a", "日本"], "x": np.array([0.123456, 12.0])}, title="T", notes=["n"])
    assert str(table) == "T\nname        x\na      0.1235\n日本  12\n\nn"


def test_long_tables_are_folded_when_shown_but_not_when_converted():
    table = Table({"row": np.arange(1000)})
    assert str(table).endswith("999\n\n1,000 rows in all.")
    assert len(str(table).splitlines()) == 34
    assert len(table.to_pandas()) == len(table.to_polars()) == len(list(table)) == 1000


def test_labels_stay_text(tmp_path):
    labels = ["\x1b[2Ja\nb", "<script>", "=cmd()", " @x", "-3", "+a"]
    table = Table({"=name": labels, "x": [-1.5, math.nan, 0, 0, 0, 0]})
    assert "\\x1b[2Ja\\nb" in str(table)
    assert "&lt;script&gt;" in table._repr_html_()
    assert "<script>" not in table._repr_html_()
    table.to_csv(tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        names, values = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", *labels[:2], "'=cmd()", "' @x", "-3", "'+a")
    assert values[1:3] == ("-1.5", "")


def test_a_missing_column_is_named():
    with pytest.raises(ModelError, match="no column `y`\n  It has `x`"):
        Table({"x": [1]})["y"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(0.54610674), "0.5461"),
        (number(123456.7), "123457"),
        (number(1.2266e-5), "1.227e-05"),
        (number(2.0), "2"),
        (estimate(4.38621, error=0.06), "4.4"),
        (estimate(4.38621, error=0.004), "4.386"),
        (estimate(25812.3, error=90), "25800"),
        (estimate(-0.001, error=0.02), "0.00"),
        (estimate(-3.4760988, spread=0.00058), "-3.4761"),
        (estimate(3.21e-9, error=2e-11), "3.21e-09"),
        (probability(0.9999991), "0.9999991"),
        (probability(0.9995, error=0.002), "0.9995"),
        (count(1, "row"), "1 row"),
        (count(1200, "row"), "1,200 rows"),
    ],
)
def test_digits(text, expected):
    assert text == expected


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_replacing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "reason"), [("no/out", "folder does not exist"), ("", "a folder")]
)
def test_unwritable_paths_are_refused(tmp_path, name, reason):
    with pytest.raises(DataError, match=reason):
        require_writable(tmp_path / name)
