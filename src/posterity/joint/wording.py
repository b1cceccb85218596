"""Pieces of messages."""

from collections.abc import Iterable, Sequence

from ..data.column import quoted

_MOST_LISTED = 8


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is likeliest to be a slip for."""
    from difflib import get_close_matches

    folded = {candidate.casefold(): candidate for candidate in candidates}
    found = get_close_matches(word.casefold(), folded, n=1, cutoff=0.65)
    return folded[found[0]] if found else None


def listing(words: Sequence[str]) -> str:
    """The first few words, each in backticks."""
    more = len(words) - _MOST_LISTED
    return ", ".join(map(quoted, words[:_MOST_LISTED])) + (f" and {more:,} more" * (more > 0))


def counted(count: int, noun: str) -> str:
    """Like `1 row` or `2 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def numeral(value: float) -> str:
    """A number as it would be typed."""
    return f"{value + 0.0:.15g}"
