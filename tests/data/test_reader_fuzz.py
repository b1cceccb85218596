import csv
import io
from contextlib import suppress
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.data import Dataset, Wanted, delimited, read
from posterity.errors import DataError

WANTED = Wanted(["g", "y", "a"])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def both_ways(raw):
    """What each of the two readers makes of the bytes, with any refusal as its text."""
    outcomes = []
    for threshold in (0, len(raw)):
        with patch.object(delimited, "BULK_BYTES", threshold):
            outcomes.append(attempt(lambda: contents(read(io.BytesIO(raw), WANTED))))
    return outcomes


def attempt(action):
    try:
        return action()
    except DataError as error:
        return str(error)


def contents(data):
    with suppress(DataError):
        assert Dataset.restore(*data.store()).digest() == data.digest()
    return {
        name: {
            "numbers": attempt(lambda c=column: [repr(x) for x in c.numbers().tolist()]),
            "dates": attempt(lambda c=column: c.dates().tolist()),
            "labels": attempt(lambda c=column: labels(c)),
            "places": [column.place(row) for row in range(len(column))],
        }
        for name, column in data.items()
    }


def labels(column):
    codes, levels, _ = column.labels(case_matters=True)
    return [levels[code] if code >= 0 else "" for code in codes]


label = st.text('ab é,;"\n|', max_size=5).map(lambda text: f"k{text}z")
note = st.text('ab1 é.,;"\n\t', max_size=6)
number = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)


@seeded
@given(
    rows=st.lists(st.tuples(label, number, note), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([".", ",", ".,", ",.", ", "]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], [["A survey, 2026"], []], [["y"]]]),
    order=st.permutations(range(3)),
)
def test_any_way_of_saving_a_table_reads_back(
    rows, separator, marks, quoting, line_end, encoding, title, order
):
    spelling = str.maketrans({".": marks[0], ",": marks[1:]})
    table = [("g", "y", "notes"), *((g, f"{y:,.2f}".translate(spelling), n) for g, y, n in rows)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([*title, *([row[i] for i in order] for row in table)])
    bulk, small = both_ways(text.getvalue().encode(encoding))
    assert bulk == small
    assert small["g"]["labels"] == [g for g, _, _ in rows]
    assert small["y"]["numbers"] == [repr(y) for _, y, _ in rows]


PIECES = [
    *'gya,,,;\t\n\n\n"" .-#1209é',
    "\r",
    "\r\n",
    "NA",
    "1,234",
    "Total",
    "3/4/26",
    "1e5",
    "yes",
]
scraps = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@seeded
@given(st.sampled_from(["", "g,y\n", "g;y\n", "y\n"]), scraps)
def test_the_two_readers_agree_on_any_text(header, body):
    bulk, small = both_ways((header + body).encode())
    assert bulk == small


@seeded
@given(
    st.sampled_from([b"", b"g,y\n", b"\xff\xfe", b'{"y":', b"PK\x03\x04", b"PAR1\x15"]), st.binary()
)
def test_any_bytes_give_a_table_or_a_message(start, rest):
    for outcome in both_ways(start + rest):
        assert isinstance(outcome, dict) or outcome.startswith("<data>")
