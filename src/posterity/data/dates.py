"""Dates as people write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from posterity.data.numerals import Ambiguous, Unreadable

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d(?::[0-5]\d)?)?")
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([-+]\d\d):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]) ?(\d\d?)\2 ?(\d\d?)\.?")
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-/](\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?: |,|$)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]{3,9})"
_GAP = r"[-/., ]{0,3}"
_NAMED = (
    rf"{_DAY}{_GAP}(?:of )?{_MONTH}{_GAP}(?P<year>\d{{4}}|\d\d)",
    rf"{_MONTH}{_GAP}{_DAY}[-/., ]{{1,3}}(?P<year>\d{{4}}|\d\d)",
    rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}",
    rf"{_MONTH}{_GAP}(?P<year>\d{{4}})(?P<day>)",
)
_PARTIAL_OR_A_CODE = re.compile(r"\d{4}[-/]\d\d|[A-Za-z]+\W*\d{4}|\d\d?[-.]\d\d?[-.]\d\d")
_CENTURY_PIVOT = 69  # As in POSIX: 68 is 2068, and 69 is 1969.


def day_orders(words: Iterable[str]) -> set[bool]:
    """Whether the day comes first, according to each word that can be read in only one way."""
    orders = set()
    for match in filter(None, map(_YEAR_LAST.match, words)):
        first, second = int(match[1]), int(match[3])
        if (first > 12) != (second > 12):
            orders.add(first > 12)
    return orders


def to_date(word: str, day_first: bool | None) -> datetime:
    """The moment in a cell. One with a time zone is given in UTC."""
    try:
        if _ISO.fullmatch(word):  # The usual case, and much the fastest.
            return datetime.fromisoformat(word)
        text = _WEEKDAY.sub("", " ".join(word.lower().split()))
        if clock := _CLOCK.search(text):
            return _day(text[: clock.start()], day_first) + _time_of_day(clock)
        return _day(text, day_first)
    except (ValueError, OverflowError):
        raise Unreadable("is not a date", "Write it as year-month-day, like 2026-04-03.") from None


def is_date(word: str) -> bool:
    """Whether this is a date, with the day either first or second."""
    try:
        to_date(word, day_first=None)
    except Ambiguous:
        return True
    except Unreadable:
        return False
    return True


def date_label(word: str, day_first: bool | None) -> str:
    """One spelling for each day. Months, and what may be a code like `1.2.10`, stay as written."""
    return word if _PARTIAL_OR_A_CODE.fullmatch(word) else date_text(to_date(word, day_first))


def date_text(moment: datetime) -> str:
    """The ISO spelling, without the time if that is midnight."""
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute = int(clock[1]), int(clock[2])
    second = float((clock[3] or "0").replace(",", "."))
    if hour > (12 if clock[4] else 24) or minute > 59 or second >= 61:
        raise ValueError
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] == "pm")
    if clock[5]:
        hour -= int(clock[5])
        minute -= int(clock[5][0] + (clock[6] or "0"))
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _day(text: str, day_first: bool | None) -> datetime:
    if match := _YEAR_FIRST.fullmatch(text):
        return datetime(int(match[1]), int(match[3]), int(match[4]))
    if match := _YEAR_AND_MONTH.fullmatch(text):
        return datetime(int(match[1]), int(match[2]), 1)
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), _year(match[4])
        if day_first is None and max(first, second) > 12:
            day_first = first > 12
        if day_first is None and match[2] == ".":  # Dots are written only after the day.
            day_first = True
        if day_first is None and first != second:
            one, other = datetime(year, second, first), datetime(year, first, second)
            raise Ambiguous(
                f"could be {one.day} {one:%B} or {other.day} {other:%B}",
                f"Write the dates as year-month-day: {date_text(one)} or {date_text(other)}.",
            )
        return datetime(year, second, first) if day_first else datetime(year, first, second)
    for pattern in _NAMED:
        if match := re.fullmatch(pattern, text):
            month = [name.startswith(match["month"]) for name in _MONTHS].index(True) + 1
            return datetime(_year(match["year"]), month, int(match["day"] or 1))
    raise ValueError


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < _CENTURY_PIVOT else 1900)
