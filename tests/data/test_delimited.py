"""Text files as people save them. Every case is read both with and without polars."""

import io
import sys

import numpy as np
import pytest

from posterity.data import Wanted, delimited, read, read_text
from posterity.errors import DataError

WANTED = Wanted(["region", "height", "a", "b"])
CLEAN = "region,height\nCôte,1250.25\nCôte,-0.5\nSud,2.5\nSud,3\n"


@pytest.fixture(params=["small", "bulk"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "bulk":
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)

    def load(content, wanted=WANTED):
        (tmp_path / "d.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read("d.csv", wanted)

    return load


def refusal(action):
    with pytest.raises(DataError) as caught:
        action()
    return str(caught.value)


def with_column(text, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(text.splitlines(), cells, strict=True))


SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAME_TABLE = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "Excel UTF-8": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "Excel Windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "Excel Unicode": CLEAN.replace(",", "\t").encode("utf-16"),
    "Excel Mac": CLEAN.replace("\n", "\r").encode("macroman"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "separate accents": CLEAN.replace("ô", "o\u0302", 1),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Survey of 2026,\n,\n" + CLEAN,
    "title that is a name": "Height\n\n" + CLEAN,
    "title made of names": "height by region a\n" + CLEAN,
    "title with commas": "Heights, by region, in cm\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("Sud,2", "\n,\n  \nSud,2") + ",\n\n",
    "comments": "# made, by hand\n" + CLEAN.replace("Sud,2", "# second day\nSud,2"),
    "NumPy header": "# " + CLEAN,
    "header case": CLEAN.replace("region,height", "Region , HEIGHT"),
    "padding": CLEAN.replace("Sud,3", " Sud\xa0, 3 "),
    "padded quotes": CLEAN.replace("Sud,3", '"Sud" , "3"'),
    "thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "thousands points": SEMICOLONS.replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace("1250", "1\u202f250"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below": CLEAN.replace("5\n", "5,\n"),
    "joined files": CLEAN.replace("Sud,2", "\ufeffregion,height\nSud,2"),
    "ruled": CLEAN.replace("height\n", "height\n---,---\n"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "unused mess": with_column(CLEAN, "notes", '"wet,\nwindy"', '5" tall', '"""ok"""', "inf\0"),
    "unused twice": with_column(CLEAN, "n,n", *["1,2"] * 4),
    "labels like unknowns": with_column(CLEAN, "u,v,w", *["a,b,height"] * 4),
    "R row names": '"region" "height"\n"a" "Côte" 1250.25\n"b" "Côte" -0.5\n"c" "Sud" 2.5\n'
    '"d" "Sud" 3\n',
    "pandas index": ",region,height\n0,Côte,1250.25\n1,Côte,-0.5\n2,Sud,2.5\n3,Sud,3.0\n",
}
LEFT_OUT = {
    CLEAN + "Total,1255.25\n": "The row `Total` (d.csv:6) sums up the rows above it, so it is "
    "left out.",
    CLEAN + "\nAsk at the desk\n": "`Ask at the desk` (d.csv:7) is left out as a note, with "
    "anything below it.",
    CLEAN + "Source: survey,\n": "`Source: survey` (d.csv:6) is left out as a note, with "
    "anything below it.",
    CLEAN.replace("height\n", "height\n,cm\n"): "`cm` (d.csv:2) is left out as a row of units.",
}


def assert_clean(data):
    codes, levels, _ = data.find("region").labels()
    assert (codes.tolist(), levels) == ([0, 0, 1, 1], ("Côte", "Sud"))
    assert data.find("height").numbers().tolist() == [1250.25, -0.5, 2.5, 3]


@pytest.mark.parametrize("name", SAME_TABLE)
def test_gives_the_clean_table(load, name):
    data = load(SAME_TABLE[name])
    assert_clean(data)
    assert not data.findings


@pytest.mark.parametrize("text", LEFT_OUT)
def test_rows_that_are_not_data_are_left_out_with_a_finding(load, text):
    data = load(text)
    assert_clean(data)
    assert [finding.message for finding in data.findings] == [LEFT_OUT[text]]


def test_a_row_called_total_that_is_no_sum_stays(load):
    data = load(CLEAN + "Total,7\n")
    assert len(data["height"]) == 5
    assert "is taken as data" in data.findings[0].message


@pytest.mark.parametrize("text", [CLEAN, SEMICOLONS, "T\n" + CLEAN.replace("Sud,3", "\nSud,3")])
def test_ordinary_files_stay_on_the_fast_path(text):
    from posterity.data.bulk import read_bulk

    assert_clean(read_bulk(text, "d.csv", WANTED))


def test_places_count_every_line(load):
    column = load('Title\n\nnotes,height\n"a\nb",1\n\nc,2\nd,x\n')["height"]
    assert [column.place(row) for row in range(3)] == ["d.csv:4", "d.csv:7", "d.csv:8"]
    assert refusal(column.numbers) == (
        "d.csv:8: `height` is `x`, which is not a number\n"
        "  Write a number there, or leave the cell empty."
    )


def test_empty_rows_are_kept_as_gaps_when_asked(load):
    data = load("t,y\n\n1,1\n,\n\n4,2\n,\n", Wanted(["y"], gaps=True))
    assert np.array_equal(data["y"].numbers(), [1, np.nan, np.nan, 2], equal_nan=True)


def test_an_empty_line_in_a_lone_column_is_an_empty_cell(load):
    assert np.isnan(load("height\n1\n\n2\n\n")["height"].numbers()).tolist() == [False, True, False]


def test_patterns_find_the_header(load):
    data = load("Run 4\nx1;x2;z\n1;2;3\n", Wanted(patterns=["x*"]))
    assert [column.name for column in data.matching("x*")] == ["x1", "x2"]


@pytest.mark.parametrize("text", [CLEAN, SEMICOLONS, "A survey\n" + CLEAN.replace(",", "\t")])
def test_the_header_is_found_when_no_name_matches(load, text):
    assert list(load(text, Wanted(["other"]))) == ["region", "height"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("height\n1,5\n2,25\n", [1.5, 2.25]),
        ("height\n1.234\n2.345\n", [1.234, 2.345]),
        ('"height"\n"1",2\n"2",5\n', [2, 5]),
        ("a;height\n1;1,234\n2;0,5\n", [1.234, 0.5]),
        ("a;height\n1,5;1.234\n", [1234]),
        ("a;height\n1.5;1.234\n", [1.234]),
        ("unused;height\n1,5;1,234\n", [1.234]),
        ('a,height\n1.5,"1,234"\n', [1234]),
        ('unused,height\n"1,2",1.234\n', [1.234]),
        ('a,height\n1,"1,234"\n2,"1,234,567"\n', [1234, 1234567]),
    ],
)
def test_the_rest_of_the_file_settles_a_separator_in_a_number(load, text, numbers):
    assert load(text)["height"].numbers().tolist() == numbers


AMBIGUOUS = (
    "d.csv:2: `height` is `{}`, which could be 1234 or 1.234\n"
    "  Write it as 1234, or with one more decimal place, as 1.2340."
)
UNCLOSED = (
    "d.csv:3: a quotation mark on this line is never closed\n"
    '  Close it, or write it twice ("") inside a quoted cell. '
    "If the file was cut short, copy it again."
)
REFUSED = {
    'a,height\n1,"1,234"\n': AMBIGUOUS.format("1,234"),
    "a;height\n1;1,234\n": AMBIGUOUS.format("1,234"),
    "a;height\n1;1.234\n": AMBIGUOUS.format("1.234"),
    "section;height\n1.2;1,234\n": AMBIGUOUS.format("1,234"),
    'a,height\n1,2\n3,"6': UNCLOSED,
    'notes,height\nok,2\n"wet,3\nok,4\n"dry",5\n': UNCLOSED,
    "a,height\n1,2,5\n2,3,5\n": "d.csv:2: this row has 3 cells, but the header has 2\n"
    "  Put quotation marks round any cell that holds ',', or give every column a name.",
    "a,height,b\n1,2,3\n4,5": "d.csv:3: the file ends in the middle of a row, after 2 of its 3 "
    "cells\n  If the file was cut short, copy it again. If not, complete the row or remove it.",
    "height,height\n1,2\n": "d.csv: the column `height` appears twice\n"
    "  Rename or remove one of them. To add rows from another file, use `update`.",
    "a,height\n1,1e999\n": "d.csv:2: `height` is `1e999`, which is not a finite number\n"
    "  Write a finite number there, or leave the cell empty.",
    "a,height\n,\n": "d.csv: there are no rows below the header\n  Add at least one row.",
    " \n": "d.csv: the file has no rows\n  It needs a header, and rows below that.",
    b"\x1f\x8b\x08\0\0": "d.csv: this is not a text file\n  Save it as text, in UTF-8.",
}


@pytest.mark.parametrize("text", REFUSED)
def test_refusals(load, text):
    assert refusal(lambda: load(text)["height"].numbers()) == REFUSED[text]


def test_short_rows_are_padded_with_a_finding(load):
    data = load("a,height,b\n1,2,3\n4,5\n6,7,8\n")
    assert data["height"].numbers().tolist() == [2, 5, 7]
    assert data.findings[0].message.startswith("1 row has fewer cells than the header (first at")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SEMICOLONS.encode("cp1252"))))
    data = read("-", WANTED)
    assert_clean(data)
    assert data["height"].place(0) == "<stdin>:2"


def test_an_open_file():
    assert_clean(read(io.StringIO(CLEAN), WANTED))


def test_read_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        (tmp_path / "m.txt").write_bytes("µ ~ Normal(0, 1)\r\n".encode(encoding))
        assert read_text("m.txt") == "µ ~ Normal(0, 1)\n"
    missing = "n.txt: there is no such file\n  Check the name and the folder."
    assert refusal(lambda: read_text("n.txt")) == missing
    assert refusal(lambda: read_text(".")) == ".: cannot be read: is a directory"
