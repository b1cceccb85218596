"""Prior, likelihood and posterior; steps; forests and series."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..digits import count, number, percent
from ..pictures.beliefs import Bars, Curves, rounded
from ..pictures.forests import MAX_LABELLED, Forest, Series
from ..pictures.reading import evenly
from ..pictures.smoothing import Line
from ..pictures.steps import Step
from .canvas import (
    BLUE,
    DENSE,
    GREY,
    ORANGE,
    PALE,
    PLAIN,
    SKY,
    SMALL,
    Key,
    Style,
    dress,
    name_ticks,
    no_scale,
    sparse_ticks,
    whole_ticks,
)

_MAX_GROUPED = 16
_MAX_NAMED_BARS = 30
_LIKELIHOOD = "likelihood (scaled)"


def draw_curves(ax: Axes, picture: Curves) -> Key:
    key: Key = {}
    if picture.prior:
        (key["prior"],) = ax.plot(*picture.prior, color=GREY, linewidth=1.4, linestyle=(0, (4, 2)))
    if picture.likelihood:
        (key[_LIKELIHOOD],) = ax.plot(
            *picture.likelihood, color=ORANGE, linewidth=2.2, linestyle=(0, (1, 1)), zorder=3
        )
    (x, y), shade = picture.main, picture.shade
    (key[picture.word],) = ax.plot(x, y, color=BLUE, linewidth=1.8)
    ax.fill_between(x, y, color=BLUE, alpha=0.08, linewidth=0)
    if shade:
        low, high = np.clip([shade.low, shade.high], x[0], x[-1])
        inside = np.concatenate([[low], x[(low < x) & (x < high)], [high]])
        ax.fill_between(inside, np.interp(inside, x, y), color=BLUE, alpha=0.28, linewidth=0)
        for end in (shade.low, shade.high) if np.isinf([shade.low, shade.high]).any() else ():
            ax.axvline(end, color=BLUE, linewidth=0.8)
    lines = [line for line in (picture.main, picture.prior, picture.likelihood) if line]
    ax.set(xlim=picture.view, ylim=(0, 1.07 * max(map(_peak, lines))))
    ax.locator_params("x", nbins=6)
    dress(ax, picture.name, "density", note=shade.label if shade else "")
    no_scale(ax)
    return key


def _peak(line: Line) -> float:
    """The greatest height, but for a spike at a bound, where a density may be infinite."""
    heights = np.nan_to_num(line.y, posinf=0)
    return float(min(heights.max(), 1.5 * heights[3:-3].max()))


def draw_bars(ax: Axes, picture: Bars) -> Key:
    given = [("prior", picture.prior, PALE), (_LIKELIHOOD, picture.likelihood, ORANGE)]
    series = [(name, y, colour) for name, y, colour in given if y is not None]
    values, shade = picture.values, picture.shade
    inside = (shade.low <= values) & (values <= shade.high) if shade else values == values
    colours = np.where(inside, BLUE, SKY)
    key: Key = {}
    if len(values) <= _MAX_GROUPED or picture.labels:
        places, width = np.arange(len(values)), 0.8 / (len(series) + 1)
        for i, (name, y, colour) in enumerate([*series, (picture.word, picture.main, colours)]):
            bars = ax.bar(places + (i - len(series) / 2) * width, y, width, color=colour)
            key[name] = bars[int(inside.argmax())]
        named = evenly(len(values), _MAX_NAMED_BARS)
        labels = picture.labels or [number(value) for value in values]
        name_ticks(ax.xaxis, named, [labels[i] for i in named], 16)
    else:
        for name, y, colour in series:
            ink, dashes = (GREY, "--") if name == "prior" else (colour, ":")
            (key[name],) = ax.plot(values, y, linewidth=1.8, color=ink, linestyle=dashes)
        ax.vlines(values, 0, picture.main, colours.tolist(), linewidth=min(160 / len(values), 5))
        key[picture.word] = Line2D([], [], color=BLUE, linewidth=3)
        if (values == values.round()).all():
            whole_ticks(ax.xaxis)
    ax.set_ylim(bottom=0)
    dress(ax, picture.name, "probability", note=shade.label if shade else "")
    return key


def draw_step(ax: Axes, step: Step) -> Key:
    picture = step.picture
    key = draw_curves(ax, picture) if isinstance(picture, Curves) else draw_bars(ax, picture)
    if isinstance(picture, Bars) and len(picture.values) <= _MAX_GROUPED:
        ax.set_ylim(0, 1)
    dress(ax, ax.get_xlabel(), ax.get_ylabel(), note=step.title)
    return {"before" if name == "prior" else "after": mark for name, mark in key.items()}


def draw_forest(ax: Axes, picture: Forest) -> Key:
    low, lower, median, upper, high = picture.ends
    rows = np.arange(len(median))
    is_dense, scale = len(rows) > DENSE, min(1, max(MAX_LABELLED / len(rows), 0.4))
    style: Style = {"rasterized": is_dense, "linewidth": 1.2 * scale}
    if np.nanmin(low) < 0 < np.nanmax(high):
        ax.axvline(0, color=PALE, linewidth=1, zorder=0)
    ax.hlines(rows, low, high, color=BLUE if len(rows) <= MAX_LABELLED else SKY, **style)
    if not is_dense:
        ax.hlines(rows, lower, upper, color=BLUE, linewidth=3.4 * scale)
    face = "white" if len(rows) <= MAX_LABELLED else "#003A5C"
    edge = 1.2 * (len(rows) <= MAX_LABELLED)
    ax.plot(median, rows, "o", color=BLUE, mfc=face, ms=4.5 * scale, mew=edge, rasterized=is_dense)
    named = rows if len(rows) <= MAX_LABELLED else evenly(len(rows), 15)
    name_ticks(ax.yaxis, named, [picture.labels[i] for i in named], 20)
    margin = max(0.6, 0.015 * len(rows))
    ax.set_ylim(len(rows) - 1 + margin, -margin)
    ax.locator_params("x", nbins=5)
    note = ""
    if len(rows) > MAX_LABELLED:
        shown = "all " if len(rows) == picture.total else f"{count(len(rows))} of "
        note = f"{shown}{count(picture.total)}{', sorted' * picture.is_sorted}; some are named"
    elif not picture.name:
        _write_medians(ax, picture)
    dress(ax, picture.name or "value", picture.along, note=note)
    ax.tick_params("y", length=0)
    ax.spines["left"].set_visible(False)
    key: Key = {"median": Line2D([], [], ls="", marker="o", color=BLUE, mfc="white", ms=4.5)}
    if not is_dense and picture.mass > 0.5:
        key["50%"] = Line2D([], [], color=BLUE, linewidth=3.4)
    return key | {f"{percent(picture.mass)} interval": Line2D([], [], color=BLUE, linewidth=1.2)}


def draw_series(ax: Axes, picture: Series) -> Key:
    x, (low, lower, median, upper, high) = picture.x, picture.ends
    style: Style = {"color": BLUE, "linewidth": 0, "rasterized": len(x) > DENSE}
    key: Key = {"median of a series": ax.plot(x, median, color=BLUE, linewidth=1.6)[0]}
    if picture.mass > 0.5:
        key["50% band"] = ax.fill_between(x, lower, upper, alpha=0.3, **style)
    key[f"{percent(picture.mass)} band"] = ax.fill_between(x, low, high, alpha=0.15, **style)
    ax.margins(x=0)
    sparse_ticks(ax, x)
    dress(ax, picture.x_name, picture.name)
    return key


def _write_medians(ax: Axes, picture: Forest) -> None:
    """Unknowns of different scales share this axis, so each has its figure beside it."""
    for row, (low, _, median, _, high) in enumerate(picture.ends.T.tolist()):
        ax.annotate(
            rounded(median, high - low),
            (1, row),
            (4, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            va="center",
            color=GREY,
            fontsize=SMALL,
            **PLAIN,
        )
