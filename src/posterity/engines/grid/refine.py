"""Adaptive integration along many lines at once.

A panel is divided for either of two reasons: its series has not converged, or the log density has
a sharp peak in it. The second finds needles, whose densities underflow at every point, but whose
log densities point to them from far away.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...graph import Array
from ..roots import EPSILON, solve
from .panels import (
    DEGREE,
    LOWEST,
    POINTS,
    SERIES,
    WEIGHTS,
    LogDensity,
    Panels,
    between,
    log_totals,
    places_within,
)

LOG_TOLERANCE = float(np.log(1e-8))  # Of a panel's error, as a share of its line's mass.
_LOG_MARGIN = float(np.log(1e-5))  # Of the mass beyond the ends, as a share of that error.
FARTHEST = 1e100
MAX_ROUNDS = 120
_STEEP = 25.0  # A fall in log density beyond which nothing counts.
HIDDEN_RISE = 30.0  # How many times its visible fall a peak might rise: log(width / needle).
_SUMS = np.column_stack([WEIGHTS, SERIES[:, -2:]])

Switches = Callable[[Array, Array], Array]  # Of (line, place): a row of values that change sign.


class Integrals(NamedTuple):
    """The panels, and for each line its log mass and the estimated relative error in that."""

    panels: Panels
    log_masses: Array
    errors: Array


# Columns of the table that has a row for each panel.
(
    _LINE, _LEFT, _RIGHT, _STORED, _TOP, _MASS, _ERROR,
    _FIRST, _SECOND, _LAST_BUT_ONE, _LAST, _PEAK, _FALL,
) = range(13)  # fmt: skip


def integrate(
    log_density: LogDensity,
    line: Array,
    edges: Array,
    *,
    most_panels: int,
    best: float = LOWEST,
    log_tolerance: float = LOG_TOLERANCE,
    hidden_rise: float = HIDDEN_RISE,
) -> Integrals:
    """Refine the panels between these edges, and add more outside them while mass lies there.

    Lines far below the `best` log mass, or the best among them, are integrated only roughly.
    """
    lines = int(line.max()) + 1
    fresh = between(line, edges)
    stored: list[Array] = []
    finished: list[Array] = []
    table = np.empty((0, _FALL + 1))
    unsettled = np.zeros(lines, bool)
    with np.errstate(all="ignore"):
        for rounds_left in reversed(range(MAX_ROUNDS)):
            line, left, right = fresh
            logs = log_density(line.repeat(POINTS), places_within(left, right).ravel())
            logs = np.where(logs < np.inf, logs, -np.inf).reshape(-1, POINTS)
            rows = _describe(line, left, right, logs, sum(map(len, stored)))
            stored.append(logs)
            table = np.concatenate([table, rows])
            table = table[np.lexsort((table[:, _LEFT], table[:, _LINE]))]

            line = table[:, _LINE].astype(int)
            totals = np.maximum(log_totals(line, table[:, _MASS], lines), LOWEST)
            best = max(best, totals.max())
            divided, outward = _verdicts(table, totals[line], best, log_tolerance, hidden_rise)
            busy = np.bincount(line, divided | outward.any(axis=0), lines) > 0
            spent = np.bincount(line, minlength=lines) > (most_panels if rounds_left else 0)
            endless = outward & (np.abs(table[:, [_LEFT, _RIGHT]].T) >= FARTHEST)
            spent[line[endless.any(axis=0)]] = True
            unsettled |= busy & spent
            going = (busy & ~spent)[line]
            finished.append(table[~going])
            if not going.any():
                break
            fresh = _next_panels(table[divided & going], stored, table, outward & going)
            table = table[going & ~divided]

        table = np.concatenate(finished)
        table = table[np.lexsort((table[:, _LEFT], table[:, _LINE]))]
        line = table[:, _LINE].astype(int)
        totals = log_totals(line, table[:, _MASS], lines)
        errors = np.exp(log_totals(line, table[:, _ERROR], lines) - np.maximum(totals, LOWEST))
    logs = np.concatenate(stored)[table[:, _STORED].astype(int)]
    panels = Panels(line, table[:, _LEFT], table[:, _RIGHT], logs)
    return Integrals(panels, totals, np.where(unsettled, 1.0, errors))


def _describe(line: Array, left: Array, right: Array, logs: Array, start: int) -> Array:
    """The table's rows for new panels."""
    across = np.ascontiguousarray(logs.T)  # NumPy is slow to reduce along a short last axis.
    top = np.maximum(across.max(axis=0), LOWEST)
    # The exponential is slow where it underflows.
    sums = np.abs(_SUMS.T @ np.exp(np.maximum(across - top, -600)))
    scale = np.where(top > LOWEST, top + np.log(right - left), -np.inf)

    rises = np.diff(across, axis=0)
    point, panel = np.nonzero((rises[:-1] > 0) & (rises[1:] <= 0))
    sides = np.stack([rises[point, panel], -rises[point + 1, panel]])
    falls = np.where(sides < np.inf, sides, 0).max(axis=0)
    falls[sides.min(axis=0) < 1e-6] = 0  # Flat on one side: a step, not a peak.
    hopes = across[point + 1, panel] + HIDDEN_RISE * falls
    order = np.argsort(np.where(falls > 1, hopes, -np.inf))
    peak, fall = np.ones(len(line)), np.zeros(len(line))
    peak[panel[order]], fall[panel[order]] = point[order] + 1, falls[order]

    return np.column_stack([
        line, left, right, start + np.arange(len(line)), top,
        scale + np.log(sums[0]), scale + np.log(sums[1] + sums[2]),
        across[0], across[1], across[-2], across[-1], peak, fall,
    ])  # fmt: skip


def _verdicts(
    table: Array, totals: Array, best: float, log_tolerance: float, hidden_rise: float
) -> tuple[Array, Array]:
    """Which panels to divide, and which to add a panel to the (left, right) of."""
    line, left, right, _, top, mass, error, first, second, last_but_one, last, _, fall = table.T
    noise = 16 * EPSILON * np.abs(top)
    reference = totals + (best - totals) / 3
    rough = (error > reference + log_tolerance) & (error > mass + np.log(noise))

    # A panel's end is a peak unless the density goes on rising in the next panel.
    changes = line[1:] != line[:-1]
    starts, stops = np.append(True, changes), np.append(changes, True)
    before = np.where(starts, np.inf, np.roll(last_but_one, 1))
    after = np.where(stops, np.inf, np.roll(second, -1))
    for end, inside, outside in (first, second, before), (last, last_but_one, after):
        is_peak = (end + 0.01 + noise >= outside) & (inside > -np.inf)
        fall = np.fmax(fall, np.where(is_peak, end - inside, 0))
    width, reach = right - left, np.maximum(np.abs(left), np.abs(right))
    sharp = (fall > 1 + noise) & (top + hidden_rise * fall + np.log(width) > best - 2 * _STEEP)
    divided = (rough | sharp) & (width > 256 * EPSILON * reach)

    outward = []
    for is_end, end, inside, place in (
        (starts, first, second, left),
        (stops, last, last_but_one, right),
    ):
        # How far the density carries on at its present slope; a power law's reach is |place|.
        carry = np.fmin(np.abs(place) + width, width / np.abs(inside - end))
        matters = end + np.log(carry) > reference + log_tolerance + _LOG_MARGIN
        rising = end > inside + noise + 1e-9
        outward.append(is_end & (matters | rising))
    return divided, np.array(outward)


def _next_panels(
    divided: Array, stored: list[Array], table: Array, outward: Array
) -> tuple[Array, Array, Array]:
    stored[:] = [np.concatenate(stored)]
    cuts = _cuts(divided, stored[0][divided[:, _STORED].astype(int)])
    edges = np.column_stack([divided[:, _LEFT], cuts, divided[:, _RIGHT]])
    lower, upper = table[outward[0]], table[outward[1]]
    line = np.concatenate([divided[:, _LINE].repeat(4), lower[:, _LINE], upper[:, _LINE]])
    left = np.concatenate([edges[:, :-1].ravel(), _beyond(lower, _LEFT, -1), upper[:, _RIGHT]])
    right = np.concatenate([edges[:, 1:].ravel(), lower[:, _LEFT], _beyond(upper, _RIGHT, 1)])
    kept = right > left
    return line[kept].astype(int), left[kept], right[kept]


def _beyond(ends: Array, column: int, direction: int) -> Array:
    place, width = ends[:, column], ends[:, _RIGHT] - ends[:, _LEFT]
    # Short steps at first, since a density on a log scale soon loses all its digits.
    step = np.where(np.abs(place) < 1e3, 1, 30) * np.maximum(width, 0.25 * np.abs(place))
    result: Array = (place + direction * step).clip(-FARTHEST, FARTHEST)
    return result


def _cuts(rows: Array, logs: Array) -> Array:
    """Three places in order at which to divide each panel; some may coincide."""
    left, right, each = rows[:, _LEFT], rows[:, _RIGHT], np.arange(len(rows))
    places = places_within(left, right)
    alive = logs > rows[:, _TOP, None] - _STEEP
    low = places[each, np.maximum(alive.argmax(axis=1) - 1, 0)]
    high = places[each, np.minimum(POINTS - alive[:, ::-1].argmax(axis=1), DEGREE)]
    narrow = high - low < 0.4 * (right - left)
    cuts = np.where(narrow, [low, low, high], (left + right) / 2)

    # A parabola through a sharp peak says where the needle is, and how wide.
    around = rows[:, _PEAK].astype(int) + np.array([[-1], [0], [1]])
    x, y = places[each, around], logs[each, around]
    slopes = np.diff(y, axis=0) / np.diff(x, axis=0)
    curvature = 2 * (slopes[0] - slopes[1]) / (x[2] - x[0])
    centre = (x[0] + x[1]) / 2 + slopes[0] / curvature
    reach = np.minimum(7 / np.sqrt(curvature), x[2] - x[0])
    reach = np.maximum(reach, 1e-7 * (x[2] - x[0]))
    is_needle = (rows[:, _FALL] > 3) & np.isfinite(centre + reach)
    cuts = np.where(is_needle, [centre - reach, centre, centre + reach], cuts)
    result: Array = cuts.clip(left, right).T
    return result


def with_breaks(switches: Switches, line: Array, edges: Array) -> tuple[Array, Array]:
    """Add edges just either side of each place where a switch changes sign.

    One break can reveal others, as the root of `p - 0.3` does those of `abs(p - 0.3) - 0.001`.
    """
    found = -1
    for _ in range(4):
        panel_line, left, right = between(line, edges)
        at, places = panel_line.repeat(POINTS), places_within(left, right).ravel()
        signs = switches(at, places) > 0
        gap, which = np.nonzero((signs[1:] != signs[:-1]) & (at[1:] == at[:-1])[:, None])
        if len(gap) in (0, found):
            break
        found = len(gap)
        low, high = places[gap], places[gap + 1]
        roots = crossing(switches, at[gap], which, low, high)
        margin = 64 * EPSILON * np.maximum(np.abs(roots), np.minimum(high - low, 1))
        # A root that an earlier pass found lies in a sliver already.
        sliver = (right - left)[gap // POINTS] < 256 * EPSILON * np.maximum(np.abs(roots), 1)
        if sliver.all():
            break
        line = np.concatenate([line, np.tile(at[gap][~sliver], 2)])
        edges = np.concatenate([edges, (roots - margin)[~sliver], (roots + margin)[~sliver]])
    return line, edges


def crossing(switches: Switches, line: Array, which: Array, low: Array, high: Array) -> Array:
    """Where the named switches change sign, between `low` and `high` on their lines."""
    each = np.arange(len(line))
    tolerance = 8 * EPSILON * np.minimum(high - low, 1)
    return solve(lambda x: switches(line, x)[each, which], low, high, tolerance)
