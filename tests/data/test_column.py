from datetime import date, datetime

import numpy as np
import pytest

from posterity.data import read
from posterity.errors import DataError


def column(*cells):
    return read({"x": list(cells)})["x"]


def refusal(action):
    with pytest.raises(DataError) as caught:
        action()
    return str(caught.value)


NUMBERS = {
    "+1.5": 1.5, ".5": 0.5, "5.": 5, "1E-3": 0.001, "1,5e3": 1500, "−2": -2, "(2.5)": -2.5,
    "2.5-": -2.5, "12.5%": 0.125, "$1,250.50": 1250.5, "-$3": -3, "3,5 €": 3.5, "1'234": 1234,
    "1 234,5": 1234.5, "1.234.567": 1234567, "12,34,567": 1234567, "0,125": 0.125, "１２": 12,
    "Yes": 1, "no": 0, "TRUE": 1, "False": 0,
}  # fmt: skip


@pytest.mark.parametrize("word", NUMBERS)
def test_spellings_of_numbers(word):
    assert column(word).numbers().tolist() == [NUMBERS[word]]
    assert column(word).kind == "numbers"


@pytest.mark.parametrize("word", ["", " ", "NA", "n/a", "NaN", "NULL", "#N/A", ".", "-", None])
def test_spellings_of_a_missing_cell(word):
    assert np.isnan(column("1", word).numbers()).tolist() == [False, True]
    assert np.isnat(column("2026-01-02", word).dates()).tolist() == [False, True]


@pytest.mark.parametrize(
    "word", ["1_000", "1,23,4", "1 2", "0x10", "<5", "1-2", "5 kg", "F", "--1"]
)
def test_what_is_not_a_number(word):
    assert refusal(column("1", word).numbers).startswith(f"row 2: `x` is `{word}`, which is not a")


def test_initials_are_truth_values_only_as_a_pair():
    data = read({"x": ["Y", "n", ""]})
    assert data["x"].numbers()[:2].tolist() == [1, 0]
    assert data.take([1])["x"].numbers().tolist() == [0]
    assert column("F", "M").kind == column("F", "F").kind == "text"


def test_mixed_units_are_refused():
    assert refusal(column("5%", "0", "7").numbers) == (
        "row 3: `x` is `7`, which is not in the same unit as `5%`\n"
        "  Write every cell of the column in one unit."
    )
    assert column("$5", "7").numbers().tolist() == [5, 7]


def test_a_typed_number_keeps_its_value_among_decimal_commas():
    assert column(1.234, "2,5").numbers().tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    "word",
    [
        *("2026-04-23", "2026/4/23", "23/04/2026", "4/23/2026", "4/23/26", "23.04.2026"),
        *("23 Apr 2026", "23-APR-26", "April 23, 2026", "Thursday, 23rd of April 2026"),
        *("2026-04-23T00:00:00Z", "2026-04-23 02:00+02:00", "4/23/2026 12:00 AM"),
        *(date(2026, 4, 23), datetime(2026, 4, 23), np.datetime64("2026-04-23")),
    ],
)
def test_spellings_of_dates(word):
    cells = column(word)
    assert cells.kind == "dates"
    assert cells.dates().tolist() == [datetime(2026, 4, 23)]
    assert cells.labels().levels == ("2026-04-23",)


def test_other_dates_settle_the_order_of_day_and_month():
    assert column("03/04/2026", "23/04/2026").dates()[0] == np.datetime64("2026-04-03")
    assert column("03/04/2026", "04/23/2026").dates()[0] == np.datetime64("2026-03-04")


@pytest.mark.parametrize("others", [[], ["23/04/2026", "04/23/2026"]])
def test_an_ambiguous_date_is_refused(others):
    cells = column("03/04/2026", *others)
    assert refusal(cells.labels) == refusal(cells.dates)
    assert refusal(cells.dates) == (
        "row 1: `x` is `03/04/2026`, which could be 3 April or 4 March\n"
        "  Write the dates as year-month-day: 2026-04-03 or 2026-03-04."
    )


def test_an_impossible_date_is_refused():
    assert "`2026-02-30`, which is not a date" in refusal(column("2026-02-30").dates)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["10", "9", "-1", "2.5"], ("-1", "2.5", "9", "10")),
        (["7", "007"], ("007", "7")),
        (["1.10", "1.1"], ("1.1", "1.10")),
        (["2.0", "2", "NA"], ("2",)),
        (["b", "a10", "C", "a2"], ("a2", "a10", "b", "C")),
        (["1.2.10", "1.2.11"], ("1.2.10", "1.2.11")),
        (["Yes", "no", "YES"], ("no", "yes")),
        ([10, -3, 10], ("-3", "10")),
        ([10**12, 3], ("3", "1000000000000")),
        ([2**60, 2**60 + 1, None], (str(2**60), str(2**60 + 1))),
        ([2.0, 0.5, np.nan], ("0.5", "2")),
    ],
)
def test_levels(cells, levels):
    assert column(*cells).labels().levels == levels


def test_an_empty_label_has_no_code():
    assert column("b", None, "a", " ").labels().codes.tolist() == [1, -1, 0, -1]
    assert column(2.5, None, -1, np.nan).labels().codes.tolist() == [1, -1, 0, -1]
    days = np.array(["2026-02-01", "NaT", "2026-01-01", "NaT"], "datetime64[D]")
    assert column(*days).labels().codes.tolist() == [1, -1, 0, -1]


def test_na_among_labels_is_a_label_with_a_finding():
    cells = column("EU", "NA", "NA")
    _, levels, (finding,) = cells.labels()
    assert levels == ("EU", "NA")
    assert finding.message == (
        "`NA` in `x` is taken as a label, in 2 rows (first at row 2). If it means that the value "
        "is missing, leave those cells empty."
    )
    assert cells.labels(na_is_empty=True).codes.tolist() == [0, -1, -1]


@pytest.mark.parametrize("twin", ["St Mary’s-East", "St Mary's–East", "St  Mary's-East"])
def test_labels_that_only_look_alike(twin):
    cells = column("St Mary's-East", "West", twin)
    assert "differ only in spacing or the style of a character" in refusal(cells.labels)
    assert len(cells.labels(case_matters=True).levels) == 3


def test_labels_that_differ_only_in_case():
    cells = column("north", "South", "North")
    assert refusal(cells.labels) == (
        "row 3: `x` has the labels `North` and `north` (row 1), which differ only in case\n"
        "  Spell them alike. If they do differ, list every label in the model: "
        '`group = levels(x, ["north", "North", ...])`.'
    )
    assert cells.labels(case_matters=True).levels == ("North", "north", "South")
