"""A model against its data: predictive checks, curves and shrinkage."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ...graph import Array
from ..digits import count, percent
from ..pictures.curves import Curve, Fitted
from ..pictures.predictive import Replicates, Survival
from ..pictures.reading import evenly
from ..pictures.shrinkage import Shrinkage
from .canvas import (
    BLUE,
    DENSE,
    GREY,
    INK,
    ORANGE,
    PALE,
    SERIES,
    SKY,
    Key,
    Style,
    dress,
    name_ticks,
    sparse_ticks,
    whole_ticks,
)

_MAX_NAMED = 30
_MARKERS = "o^Dvs<"


def draw_replicates(ax: Axes, picture: Replicates) -> Key:
    edges, mean, observed = picture.edges, picture.mean, picture.observed
    x, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    predicted = f"{picture.word} predictive"
    key: Key = {}
    if picture.rows == 1 or observed is None:
        key[predicted] = ax.bar(x, mean, 0.9 * widths, color=SKY)[0]
        if observed is not None:
            seen = observed > 0
            key["observed"] = ax.bar(x[seen], mean[seen], 0.9 * widths[seen], color=ORANGE)[0]
            ax.plot(x[seen], [0], "^", color=INK, clip_on=False, zorder=4)
    else:
        key["observed"] = ax.bar(x, observed, 0.9 * widths, color=PALE)[0]
        band = f"{percent(picture.mass)} of simulations"
        if picture.is_discrete:
            (key[predicted],) = ax.plot(x, mean, "o", color=BLUE, ms=4.5 if len(x) < 25 else 3)
            key[band] = ax.vlines(x, *picture.band, color=BLUE, linewidth=1.4)
        else:
            (key[predicted],) = ax.plot(x, mean, color=BLUE, linewidth=1.8)
            key[band] = ax.fill_between(x, *picture.band, color=BLUE, alpha=0.2, linewidth=0)
    if picture.labels:
        named = evenly(len(x), _MAX_NAMED)
        name_ticks(ax.xaxis, x[named], [picture.labels[i] for i in named], 16)
    elif picture.is_log:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(lambda value, _: f"{value:,.7g}")
        ax.xaxis.set_minor_formatter("")
        ax.locator_params("x", numticks=6)
    elif picture.is_discrete:
        whole_ticks(ax.xaxis)
    else:
        ax.locator_params("x", nbins=6)
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(lambda y, _: percent(y))
    ax.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    note = f"{picture.beyond:.0%} of simulated values are out of view" * (picture.beyond >= 0.01)
    across = picture.name + " (log scale)" * picture.is_log
    dress(ax, across, "probability" if picture.rows == 1 else "share of rows", picture.group, note)
    return key


def draw_survival(ax: Axes, picture: Survival) -> Key:
    x = picture.x
    key: Key = {
        "observed, allowing for censoring": ax.step(
            x, picture.observed, where="post", color=INK, linewidth=1.2, zorder=3
        )[0],
        f"{picture.word} predictive": ax.plot(x, picture.mean, color=BLUE, linewidth=1.8)[0],
        f"{percent(picture.mass)} of simulations": ax.fill_between(
            x, *picture.band, color=BLUE, alpha=0.2, linewidth=0
        ),
    }
    ax.set_ylim(0, 1.02)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    dress(ax, picture.name, "share of rows above", picture.group)
    return key


def draw_curve(ax: Axes, picture: Curve) -> Key:
    key: Key = {}
    marks: Key = {}
    is_alone, mass = len(picture.lines) == 1, percent(picture.mass)
    for i, line in enumerate(picture.lines):
        colour = SERIES[i]
        shift = 0.7 * ((i + 0.5) / len(picture.lines) - 0.5) if picture.labels else None
        marks = (
            _draw_rows(ax, line, picture, INK if is_alone else colour, _MARKERS[i], shift) | marks
        )
        if shift is None:
            (centre,) = ax.plot(line.x, line.centre, color=colour, linewidth=1.8, zorder=4)
        else:
            (centre,) = ax.plot(
                line.x + shift, line.centre, "_", color=colour, ms=18, mew=2, zorder=5
            )
        name = "median" if line.expected is None else "expected"
        key[name if is_alone else f"{picture.by_name}: {line.label}"] = centre
        for band, alpha in [(line.expected, 0.35), (line.new, 0.13 if is_alone else 0.08)]:
            if band is not None and shift is None:
                ax.fill_between(line.x, *band, color=colour, alpha=alpha, linewidth=0, zorder=3)
            elif band is not None:
                x = line.x + shift
                ax.vlines(x, band[0], band[1], colour, alpha=2 * alpha, linewidth=12, zorder=4)
    shade = BLUE if is_alone else GREY
    if line.expected is not None:
        key[f"{mass} for the average"] = Patch(color=shade, alpha=0.45, linewidth=0)
    if line.new is not None:
        key[f"{mass} for a new row"] = Patch(color=shade, alpha=0.13, linewidth=0)
    if picture.labels:
        name_ticks(ax.xaxis, np.arange(len(picture.labels)), picture.labels, 16)
        ax.set_xlim(-0.6, len(picture.labels) - 0.4)
    else:
        sparse_ticks(ax, line.x)
    if picture.levels:
        name_ticks(ax.yaxis, np.arange(len(picture.levels)) + 1, picture.levels, 16)
    notes = ["averaged over other predictors"] * picture.is_averaged
    if line.points is not None and picture.shown_rows < picture.rows:
        notes.append(f"{count(picture.shown_rows)} of {count(picture.rows, 'row')}")
    dress(ax, picture.x_name, picture.name, note="; ".join(notes))
    return key | marks


def _draw_rows(
    ax: Axes, line: Fitted, picture: Curve, colour: str, marker: str, shift: float | None
) -> Key:
    rng, crowd = np.random.default_rng(0), max(picture.shown_rows / 100, 1)
    size, alpha = max(4.5 / crowd**0.25, 2), max(0.75 / crowd**0.3, 0.15)
    faint: Style = {"alpha": alpha, "rasterized": picture.shown_rows > DENSE, "zorder": 2}
    is_rug = line.averages is not None  # Each row is only 0 or 1.
    sorts: dict[str, tuple[tuple[Array, Array] | None, Style]] = {
        "observed": (line.points, {"marker": "|"} if is_rug else {"marker": marker, "mew": 0}),
        "censored here": (line.censored, {"marker": "+", "mew": 0.9, "ms": size + 1.5}),
    }
    key: Key = {}
    for label, (found, style) in sorts.items():
        if found is None:
            continue
        x, y = found
        if shift is not None:
            x = x + shift + rng.uniform(-0.25, 0.25, len(x)) / len(picture.lines)
        if picture.levels:
            y = y + rng.uniform(-0.15, 0.15, len(y))
        style = {"ls": "", "ms": size, **style}
        ax.plot(x, y, color=colour, **style, **faint)
        key[label] = Line2D([], [], color=INK, **style)
    if line.averages is not None:
        x, y = line.averages
        style = {"ls": "", "marker": marker, "mfc": "white", "ms": 4.5}
        ax.plot(x if shift is None else x + shift, y, color=colour, zorder=6, **style)
        key = {"average of rows": Line2D([], [], color=INK, **style)}
    return key


def draw_shrinkage(ax: Axes, picture: Shrinkage) -> Key:
    alone, pooled = picture.alone, picture.pooled
    x, size = np.arange(len(pooled)), float(np.clip(38 / len(pooled) ** 0.55, 2, 5.5))
    finite = np.concatenate([alone[np.isfinite(alone)], picture.interval.ravel()])
    margin = 0.06 * np.ptp(finite)
    shown = np.clip(alone, finite.min() - margin, finite.max() + margin)
    width = min(220 / len(x), 8)
    ax.vlines(x, *picture.interval, color=BLUE, alpha=0.16, linewidth=width)
    ax.vlines(x, shown, pooled, color=GREY, linewidth=0.6)
    style: Style = {"color": ORANGE, "mfc": "white", "ms": size, "mew": min(size / 3.5, 1.3)}
    key: Key = {"own rows alone": ax.plot(x, alone, "o", **style)[0]}
    for marker, end in [("^", np.inf), ("v", -np.inf)]:
        if (beyond := alone == end).any():
            (key["alone: off the scale"],) = ax.plot(x[beyond], shown[beyond], marker, **style)
    (key["pooled"],) = ax.plot(x, pooled, "o", color=BLUE, ms=size, mew=0)
    key[f"{percent(picture.mass)} interval"] = Patch(color=BLUE, alpha=0.16, linewidth=0)
    key["average"] = ax.axhline(picture.centre, color=INK, linewidth=0.8, linestyle="--", zorder=1)
    named = x if len(x) <= _MAX_NAMED else x[:0]
    name_ticks(ax.xaxis, named, [picture.labels[i] for i in named], 14)
    note = f"{count(len(x))} of {count(picture.total)}" if len(x) < picture.total else ""
    dress(ax, f"{picture.groups}, from the least data to the most", picture.name, note=note)
    return key
