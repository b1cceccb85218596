"""Numbers as text, with no more digits than they deserve."""

import math

SIGNIFICANT = 4
_MOST_SIGNIFICANT = 15
_PLAIN_POWERS = range(-4, 12)  # Beyond these, the zeros are harder to count than an exponent.


def number(value: float, significant: int = SIGNIFICANT) -> str:
    """A number to some significant digits, without trailing zeros. Whole digits are all kept."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return str(float(value))
    if value == 0:
        return "0"
    # Rounding error in the last bit must not decide which way a tie such as 0.028125 goes.
    value = float(f"{value:.{max(significant, 13)}g}")
    if _power(value) not in _PLAIN_POWERS:
        return f"{value:.{significant}g}"
    text = f"{value:.{max(significant - 1 - _power(value), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def count(value: float, noun: str = "", plural: str = "") -> str:
    """A whole number with its thousands marked, and what it counts: `1,200 rows`."""
    word = noun if round(value) == 1 else plural or (noun and noun + "s")
    return f"{round(value):,} {word}".rstrip()


def estimate(value: float, error: float = 0.0, spread: float = 0.0) -> str:
    """A figure with the digits that its Monte Carlo error supports.

    The last digit shown is the first that the error can change. With no error, there are enough
    digits to tell apart the values within `spread`, the standard deviation.
    """
    if not math.isfinite(value):
        return number(value)
    if 0 < error < math.inf:
        return _to_place(value, _power(2 * error))
    if value and 0 < spread < math.inf:
        needed = _power(value) - _power(spread) + 2
        return number(value, min(max(SIGNIFICANT, needed), _MOST_SIGNIFICANT))
    return number(value)


def probability(value: float, error: float = 0.0) -> str:
    """Like `estimate`, but what is short of certain is never rounded up to 1."""
    if 0 < value < 1 and 0 < error < math.inf:
        return _to_place(value, min(_power(2 * error), _power(min(value, 1 - value))))
    return estimate(value, spread=1 - value if 0.999 < value < 1 - 1e-12 else 0)


def percent(share: float) -> str:
    """A share as a percentage: `89%`."""
    return f"{100 * share:.10g}%"


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _to_place(value: float, place: int) -> str:
    """Rounded to a multiple of ten to the power `place`."""
    rounded = round(float(value), -place) + 0.0  # Adding zero drops the sign of -0.
    if rounded == 0:
        return f"{0:.{-place}f}" if -8 <= place < 0 else "0"
    if _power(rounded) not in _PLAIN_POWERS:
        return f"{rounded:.{min(max(_power(rounded) - place, 0), _MOST_SIGNIFICANT)}e}"
    return f"{rounded:.{min(max(-place, 0), _MOST_SIGNIFICANT)}f}"
