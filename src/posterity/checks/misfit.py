"""Posterior predictive checks: could the fitted model have produced data like these?

At each posterior draw, the data's residuals are compared with those of a data set simulated from
that same draw (Gelman, Meng and Stern, 1996). A sound model is cleared after a few draws.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..findings import Finding
from ..graph import Array
from ..joint import Variable
from .fitted import Fitted
from .residuals import Residuals
from .wording import figure

MOST_DRAWS, FEWEST_DRAWS = 512, 32
CELLS = 800_000  # Between those limits, draws × rows.
_CHUNK_CELLS = 50_000
_ALLOWED = 1  # Of the most draws, how many may be as extreme as the data in a finding.
_CLEAR_SDS = 5.0  # With fewer draws, none may be, and the gap must be this many of its sds.

# Large data show up any flaw, so a finding also needs a gap that matters.
_LEAST_OFFSET = 0.1
_LEAST_SPREAD_RATIO = 1.2
_LEAST_EXTREME_RATIO = 1.3
_LEAST_ZERO_SHARE = 0.02


class _Summary(NamedTuple):
    """One figure for each draw. All but `zeros` are of the residuals, and never negative."""

    offset: Array
    spread: Array
    zeros: Array
    highest: Array
    lowest: Array


def misfit(fit: Fitted, *, is_prior_suspect: bool = False) -> list[Finding]:
    """At most one finding for each outcome."""
    outcomes = [each for each in fit.joint.observed if fit.joint.count(each)]
    return [found for each in outcomes if (found := _check(fit, each, is_prior_suspect))]


def _check(fit: Fitted, outcome: Variable, is_prior_suspect: bool) -> Finding | None:
    residuals = Residuals(fit, outcome)
    width = residuals.rows.width
    limit = min(max(CELLS // width, FEWEST_DRAWS), MOST_DRAWS)
    pairs = np.empty((2, len(_Summary._fields), 0))
    totals = np.zeros(())
    while (done := pairs.shape[-1]) < limit:
        count = min(max(_CHUNK_CELLS // width, 1), max(done, 16), limit - done)
        if (drawn := residuals.draw(count)) is None:
            return None
        totals = totals + drawn[0][1].sum(0)
        pairs = np.concatenate([pairs, [_summarise(*each) for each in drawn]], axis=-1)
        if not _flaws(residuals, *(_Summary(*each) for each in pairs), is_final=False):
            return None
    flaws = _flaws(residuals, *(_Summary(*each) for each in pairs), is_final=True)
    if not flaws:
        return None
    data, model = (_Summary(*np.median(each, 1)) for each in pairs)
    flaw = _chief(flaws, data, totals)
    fault, mend = _described(residuals, flaw, flaws, data, model, totals)
    message = (
        f"`{outcome.name}` does not look like data from the model: {fault}. Of {limit} simulated "
        f"data sets, {'only one' if flaws[flaw] else 'none'} was as extreme. "
        f"{'Mend the prior first, since it may be the cause.' if is_prior_suspect else mend}"
    )
    return Finding("misfit", message, (flaws[flaw] + 1) / (limit + 1), outcome.span.line)


def _summarise(values: Array, residuals: Array) -> _Summary:
    """From arrays shaped (draw, row, part)."""
    spread = np.sqrt(np.square(residuals).mean((1, 2)))
    return _Summary(
        abs(residuals.mean(1)).max(1) / (spread + 1e-9),
        spread,
        (values == 0).mean((1, 2)),
        residuals.max((1, 2), initial=0),
        -residuals.min((1, 2), initial=0),
    )


def _flaws(
    residuals: Residuals, data: _Summary, model: _Summary, *, is_final: bool
) -> dict[str, int]:
    """The ways in which the data stand out so far, each with the count of draws that match them."""
    # Each flaw: what would be the greater, the lesser, and the least gap that matters.
    tests = {"offset": (data.offset, model.offset, _LEAST_OFFSET)}
    if not residuals.is_label:
        spreads, highs, lows = (
            np.log(np.array(pair) + 1e-9)
            for pair in (
                (data.spread, model.spread),
                (data.highest, model.highest),
                (data.lowest, model.lowest),
            )
        )
        tests["wide"] = (spreads[0], spreads[1], np.log(_LEAST_SPREAD_RATIO))
        tests["narrow"] = (spreads[1], spreads[0], np.log(_LEAST_SPREAD_RATIO))
        if residuals.has_zeros:
            tests["many zeros"] = (data.zeros, model.zeros, _LEAST_ZERO_SHARE)
            tests["few zeros"] = (model.zeros, data.zeros, _LEAST_ZERO_SHARE)
        tests["high"] = (highs[0], highs[1], np.log(_LEAST_EXTREME_RATIO))
        tests["low"] = (lows[0], lows[1], np.log(_LEAST_EXTREME_RATIO))
    flaws = {}
    for name, (greater, lesser, least) in tests.items():
        gaps = greater - lesser
        matched = int(np.sum(~(gaps > 1e-9)))
        is_clear = len(gaps) == MOST_DRAWS or (
            not matched and gaps.mean() > _CLEAR_SDS * gaps.std()
        )
        if matched <= _ALLOWED and (not is_final or (is_clear and np.median(gaps) > least)):
            flaws[name] = matched
    return flaws


def _chief(flaws: dict[str, int], data: _Summary, residuals: Array) -> str:
    """The flaw that best explains the others."""
    squares = np.square(residuals)
    extreme = "high" if data.highest > data.lowest else "low"
    is_alone = squares.size == 1 or (squares.size >= 10 and squares.max() > 0.7 * squares.sum())
    if extreme in flaws and is_alone:
        return extreme
    if "few zeros" in flaws and not data.zeros:
        return "few zeros"
    if "offset" in flaws and data.offset > 0.5:
        return "offset"
    return min(flaws, key=lambda flaw: flaw == "offset")


def _described(
    residuals: Residuals,
    flaw: str,
    flaws: Collection[str],
    data: _Summary,
    model: _Summary,
    totals: Array,
) -> tuple[str, str]:
    """What is wrong, and what to try. `totals` are each value's residuals, summed over draws."""
    zeros = f"{data.zeros:.0%} of its values are 0, where the model expects {model.zeros:.0%}"
    ratio = float(data.spread / model.spread)
    spread = f"it varies {figure(ratio, 2)} times as much as the model expects"
    wider = residuals.wider_family()
    match flaw:
        case "offset":
            offset = figure(float(data.offset) * ratio, 2)
            what = "the share of a label" if residuals.is_label else "its average"
            mend = "Add an intercept, or free whatever holds it in place."
            return f"{what} is {offset} sd from what the model expects", mend
        case "wide" if "many zeros" in flaws:
            return f"{spread}, and {zeros}", f"Try {wider} or `ZeroInflated`."
        case "wide":
            return spread, f"Try {wider}, or a predictor or group effect that is missing."
        case "narrow":
            return spread, "Try a family whose spread is free, and look for repeated rows."
        case "many zeros":
            return zeros, f"Try `ZeroInflated` or {wider}."
        case "few zeros":
            return zeros, "If zeros could not be recorded, use `Truncated(..., lower=1)`."
    value = residuals.extreme(totals if flaw == "high" else -totals)
    return f"{value} is {flaw}er than the model can explain", f"Check that value, or try {wider}."
