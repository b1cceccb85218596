import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from posterity.data import Dataset, Wanted, read
from posterity.errors import DataError


def csv(text, name="d.csv"):
    file = io.StringIO(text)
    file.name = name
    return read(file, Wanted(["x", "y", "g"]))


def numbers(data):
    return {name: column.numbers().tolist() for name, column in data.items()}


def test_a_dict_has_single_values_tables_and_matrices():
    data = read({"N": 9, "y": range(3), "X": np.ones((3, 2)), "u": (1.5, 2), "on": "yes"})
    assert [column.table for column in data.values()] == [None, 0, 0, 1, None]
    assert data.tables == {0: 3, 1: 2}
    assert data["X"].shape == (3, 2)
    assert data["on"].single
    assert data["on"].numbers().tolist() == [1]


def test_arrays_are_copied():
    values = np.zeros(2)
    data = read({"y": values})
    values[0] = 1
    assert numbers(data) == {"y": [0, 0]}


def test_masked_cells_are_empty():
    column = read({"y": np.ma.array([1, 2], mask=[False, True])})["y"]
    assert np.isnan(column.numbers()).tolist() == [False, True]


@pytest.mark.parametrize("value", [[[1, 2], [3]], {"a": 1}, {1, 2}, np.ones((2, 2, 2)), [1j], []])
def test_an_unusable_value_fails_only_when_used(value):
    data = read({"y": 1, "z": value})
    with pytest.raises(DataError, match=r"`z` (is not a value, a list|has no rows)"):
        data["z"].numbers()


def test_what_holds_no_data_is_refused():
    with pytest.raises(DataError, match="cannot be read from a value of type `int`"):
        read([1, 2])


def test_dicts_and_small_files_import_no_frame_library():
    script = (
        "import io, sys, numpy; from posterity.data import read\n"
        "read([{'y': numpy.ones(3)}, io.StringIO('x\\n1')])['x'].numbers()\n"
        "assert not {'polars', 'narwhals', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_list_of_records_is_one_table():
    assert numbers(read([{"x": 1, "y": 2}, {"y": 4, "x": 3}])) == {"x": [1, 3], "y": [2, 4]}


def test_sources_keep_their_own_tables_and_single_values_override():
    data = read([csv("x,y\n1,2\n3,4\n"), {"u": [5, 6]}, {"x": "7"}])
    assert data.tables == {0: 2, 1: 2}
    assert numbers(data) == {"y": [2, 4], "u": [5, 6], "x": [7]}
    assert data.findings[0].message == "The single value given for `x` replaces the column `x`."


def test_find():
    data = read({"Age ": 1, "m": 2, "M": 3, "Xy": 4, "xY": 5})
    assert (data.find("age").name, data.find("M").name, data.find("z")) == ("Age ", "M", None)
    with pytest.raises(DataError, match="`xy` could be the column `Xy` or `xY`"):
        data.find("xy")


def test_taken_rows_keep_their_places_and_their_reading():
    data = csv("y;g\n1,234;03/04/2026\n0,5;23/04/2026\n").take([True, False])
    assert data["y"].numbers().tolist() == [1.234]
    assert data["g"].labels().levels == ("2026-04-03",)
    assert read({"y": [1, 2, 3]}).take(slice(1, None))["y"].place(0) == "row 2"


def test_only_taken_rows_can_be_refused():
    assert csv("y\n1\nbad\n").take([0])["y"].numbers().tolist() == [1]


def test_each_batch_is_read_by_its_own_conventions():
    data = csv("x,y\n0.5,1.234\n").append(csv("X;Y\n0,5;1.234\n7;8\n", "new.csv"))
    assert numbers(data) == {"x": [0.5, 0.5, 7], "y": [1.234, 1234, 8]}
    mixed = data.take([2, 0, 1])["y"]
    assert mixed.numbers().tolist() == [8, 1.234, 1234]
    assert [mixed.place(row) for row in range(3)] == ["new.csv:3", "d.csv:2", "new.csv:2"]


@pytest.mark.parametrize(
    ("old", "new", "outcomes", "expected"),
    [
        ({"W": 1, "N": 1}, {"W": 1, "N": 1}, None, {"W": [1, 1], "N": [1, 1]}),
        ({"W": 1, "N": 9}, {"W": 1, "N": "9"}, {"W": ["N"]}, {"W": [1, 1], "N": [9]}),
        ({"W": [1, 2], "N": 9}, {"W": 3, "N": 5}, {"W": ["N"]}, {"W": [1, 2, 3], "N": [9, 9, 5]}),
        ({"W": 1, "N": 9}, {"W": [2, 3], "N": 5}, {"W": ["N"]}, {"W": [1, 2, 3], "N": [9, 5, 5]}),
        ({"y": [1, 2], "s": 2}, {"y": [3]}, {"y": []}, {"y": [1, 2, 3], "s": [2]}),
        (
            {"y": [1, 2], "k": 4},
            {"y": [3], "k": 4},
            {"y": [], "k": []},
            {"y": [1, 2, 3], "k": [4, 4]},
        ),
        ({"y": [1, 2], "z": [5]}, {"z": [6, 7]}, {"y": [], "z": []}, {"y": [1, 2], "z": [5, 6, 7]}),
        ({"y": [1], "z": [5]}, {"y": [2], "z": [6]}, {"y": ["z"]}, {"y": [1, 2], "z": [5, 6]}),
        ({"y": [1], "z": [5]}, {"z": [6, 7]}, {"y": [], "z": []}, {"y": [1], "z": [5, 6, 7]}),
    ],
)
def test_append(old, new, outcomes, expected):
    data = read(old).append(read(new), outcomes)
    assert numbers(data) == expected
    assert all(c.single or len(c) == data.tables[c.table] for c in data.values())


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"q": 1}, "the new data hold none of the names that the fit used"),
        ({"y": [1], "N": 9}, "the new data have `y` but no `x`"),
        ({"y": [1], "x": [1]}, "the new data have `y` but no `N`"),
        ({"x": [1]}, "the new data have `x` but no `y`"),
        ({"y": [1], "x": [1, 2], "N": 9}, "`y` has 1 new rows, but `x` has 2"),
        ({"y": [1], "x": [1], "N": 9, "s": 3}, "`s` is 3 here, but was 2 in the fit"),
    ],
)
def test_append_refuses(new, message):
    old = read({"y": [1, 2], "x": [3, 4], "N": 9, "s": 2})
    with pytest.raises(DataError, match=message):
        old.append(read(new), {"y": ["x", "N"]})


def described(data):
    return [
        (name, c.table, c.shape, c.kind, [(c.place(i), c.text(i)) for i in range(len(c))])
        for name, c in data.items()
    ]


@pytest.fixture
def varied():
    others = {"N": 9, "X": np.eye(2), "t": np.array(["2026-01-02", "NaT"], "datetime64[D]")}
    table = csv("y;g\n1.234;é😀\n0,5;007\n").take([0]).append(csv("y,g\n1.234,\n"))
    return read([table, others])


def test_stored_and_pickled_forms_lose_nothing(varied):
    header, arrays = varied.store()
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    file.seek(0)
    restored = Dataset.restore(json.loads(json.dumps(header)), np.load(file))
    for copy in restored, pickle.loads(pickle.dumps(varied)):
        assert described(copy) == described(varied)
        assert copy["y"].numbers().tolist() == [1234, 1.234]
        assert copy.digest() == varied.digest()


def test_the_stored_form_holds_only_what_was_kept():
    _, arrays = csv("g,y\nkept,secret\ndropped,secret\n").keep(["g"]).take([0]).store()
    content = b"".join(array.tobytes() for array in arrays.values())
    assert (b"kept" in content, b"secret" in content, b"dropped" in content) == (True, False, False)


def test_a_damaged_stored_form_is_refused(varied):
    header, arrays = varied.store()
    codes = header["columns"][0]["batches"][0]["codes"]
    for damaged in ({}, arrays), (header, {}), (header, arrays | {codes: arrays[codes] + 5}):
        with pytest.raises(DataError, match="the data in this saved fit are damaged"):
            Dataset.restore(*damaged)


def test_the_digest_follows_the_cells_and_not_the_file():
    digest = csv("x,y\n1,2\n3,4\n").digest()
    assert digest == csv("Title\ny\tx\n2\t1\n4\t3\n", "other.tsv").digest()
    assert digest != csv("x,y\n1,2\n3,5\n").digest()
    assert digest != csv("y,x\n1,2\n3,4\n").digest()
