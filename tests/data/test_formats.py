"""Frames, Parquet, JSON and workbooks."""

import json
import pickle
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from posterity.data import Wanted, read
from posterity.errors import DataError

WANTED = Wanted(["g", "y", "n", "on", "day"])
TABLE = {
    "g": ["b", None, "007"],
    "y": [1 / 3, None, 1e-12],
    "n": [1, 2, None],
    "on": [True, None, False],
    "day": [date(2026, 4, 3), date(2026, 4, 4), None],
}
RECORDS = [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]
ROWS = [list(TABLE), *(list(record.values()) for record in RECORDS)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_table(data):
    data = pickle.loads(pickle.dumps(data))
    codes, levels, _ = data["g"].labels()
    assert (codes.tolist(), levels) == ([1, -1, 0], ("007", "b"))
    for name in ("y", "n", "on"):
        assert np.array_equal(data[name].numbers(), np.array(TABLE[name], float), equal_nan=True)
    assert data["n"].labels().levels == ("1", "2")
    assert data["day"].dates().astype("datetime64[D]").tolist() == TABLE["day"]


FRAMES = {
    "pandas": lambda: pd.DataFrame(TABLE),
    "pandas with nulls": lambda: pd.DataFrame(TABLE).convert_dtypes(),
    "pandas on Arrow": lambda: pa.table(TABLE).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas index": lambda: pd.DataFrame(TABLE).set_index("g"),
    "polars": lambda: pl.DataFrame(TABLE),
    "lazy polars": lambda: pl.LazyFrame(TABLE),
    "Arrow": lambda: pa.table(TABLE),
    "Arrow batch": lambda: pa.record_batch(TABLE),
    "series in a dict": lambda: dict(pd.DataFrame(TABLE).convert_dtypes().items()),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames(name):
    assert_table(read(FRAMES[name]()))


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical(["high", None, "low"], ["low", "mid", "high"]),
        pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
        pa.DictionaryArray.from_arrays([2, None, 0], ["low", "mid", "high"]),
    ],
)
def test_categories_keep_their_order(values):
    codes, levels, _ = read({"g": values})["g"].labels()
    assert (codes.tolist(), levels) == ([1, -1, 0], ("low", "high"))


def test_numbers_as_categories():
    column = read(pd.DataFrame({"g": pd.Categorical([1.234, 3, None], [3, 1.234])}))["g"]
    assert column.labels().levels == ("3", "1.234")
    assert column.numbers()[:2].tolist() == [1.234, 3]


def test_other_types_in_frames():
    zoned = datetime(2026, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))).astimezone(UTC)
    table = {
        "t": [zoned],
        "d": [Decimal("1.250")],
        "wait": [timedelta(hours=36)],
        "odd": [{"a": 1}],
    }
    for frame in pd.DataFrame(table), pl.DataFrame(table), pa.table(table):
        data = read(frame)
        assert data["t"].dates().tolist() == [datetime(2026, 1, 1)]
        assert [data[name].numbers()[0] for name in ("d", "wait")] == [1.25, 1.5]
        with pytest.raises(DataError, match="is not a number"):
            data["odd"].numbers()


def test_a_frame_is_read_as_it_was_when_given():
    frame = pd.DataFrame([[1.0, 2, 3]], columns=["y", "z", "z"])
    data = read(frame)
    frame.loc[0, "y"] = 9
    assert data["y"].numbers().tolist() == [1]
    with pytest.raises(DataError, match="`z` appears twice"):
        data["z"].numbers()


def test_a_frame_with_no_rows_is_refused():
    with pytest.raises(DataError, match="no rows"):
        read(pl.DataFrame(TABLE).clear())


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_columnar_files(write, tmp_path):
    path = tmp_path / "table"
    write(pl.DataFrame(TABLE), path)
    assert_table(read(path))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(DataError, match="file is damaged or incomplete"):
        read(path)


def dumps(value):
    return json.dumps(value, default=str)


JSON_FORMS = {
    "records": dumps(RECORDS),
    "lines": "\n".join(map(dumps, RECORDS)),
    "Stan": dumps({"N": 3, **TABLE}),
    "wrapped": dumps({"n": 3, "meta": {"page": 1}, "results": RECORDS}),
    "split": dumps({"columns": ROWS[0], "index": [0, 1, 2], "data": ROWS[1:]}),
    "columns": dumps({name: dict(enumerate(cells)) for name, cells in TABLE.items()}),
    "index": dumps(dict(enumerate(RECORDS))),
}


@pytest.mark.parametrize("name", JSON_FORMS)
def test_json(name, tmp_path):
    (tmp_path / "d").write_text(JSON_FORMS[name])
    data = read("d", WANTED)
    assert_table(data)
    assert data["y"].place(2) == "d, row 3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"y":\n[1, 2', "d.json:2: this is not valid JSON: expecting ',' delimiter at column 6"),
        ("[1, 2]", "d.json: this JSON does not name its columns"),
        ("[]", "d.json: the file has no rows"),
        ('{"y": 1, "y": 2}', "d.json: the name `y` appears twice in one object"),
        pytest.param("[" * 100_000, "d.json: this JSON is nested too deeply", id="deep"),
    ],
)
def test_json_refusals(text, message, tmp_path):
    (tmp_path / "d.json").write_text(text)
    with pytest.raises(DataError, match=message):
        read("d.json", WANTED)


def workbook(corner=(0, 0), **sheets):
    with xlsxwriter.Workbook("d.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
    return "d.xlsx"


def test_a_workbook_keeps_types_digits_and_row_numbers():
    data = read(workbook((2, 1), Data=[["A title"], [], *ROWS]), WANTED)
    assert_table(data)
    assert data["y"].place(0) == "d.xlsx:6"


def test_numbers_typed_as_text_in_a_workbook():
    rows = [["y", "n"], ["2,5", "1.234"], [1.234, 1.234], [1e20, 7]]
    data = read(workbook(Data=rows), WANTED)
    assert data["y"].numbers().tolist() == [2.5, 1.234, 1e20]
    assert data["n"].numbers().tolist() == [1234, 1.234, 7]


def test_the_sheet_is_the_one_with_the_names():
    data = read(
        workbook(Empty=[], Notes=[["y", "the outcome"], ["z", "unused"]], Data=ROWS), WANTED
    )
    assert_table(data)
    assert data["y"].place(0) == "d.xlsx[Data]:2"


def test_sheets_alike_must_be_chosen():
    path = workbook(May=[list(TABLE), ["x"]], June=ROWS)
    with pytest.raises(DataError, match="the sheets `May`, `June` all hold the model's columns"):
        read(path, WANTED)
    for sheet in ("june", 2, "2"):
        assert_table(read(path, WANTED, sheet=sheet))
    with pytest.raises(DataError, match="no sheet `July`\n  The sheets are `May`, `June`"):
        read(path, WANTED, sheet="July")


def test_workbook_refusals(tmp_path):
    with pytest.raises(DataError, match="the sheet has no rows"):
        read(workbook(Data=[]), WANTED)
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "d.xlsx").read_bytes()[:999])
    with pytest.raises(DataError, match="not a workbook that can be opened"):
        read("cut.xlsx", WANTED)
    with xlsxwriter.Workbook("vast.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD1000000", 1)
    with pytest.raises(DataError, match="more than the limit of 200,000,000 cells"):
        read("vast.xlsx", WANTED)


def test_a_frame_with_a_column_called_read_is_not_taken_for_a_file():
    assert read(pd.DataFrame({"read": [1.5, 2]}))["read"].numbers().tolist() == [1.5, 2]
