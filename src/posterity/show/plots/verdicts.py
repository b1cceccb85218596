"""Sensitivity, comparison, leave-one-out scores and calibration."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from ..digits import number, percent
from ..pictures.verdicts import Alternatives, Influence, Scores, Uniformity
from .canvas import (
    BLUE,
    DENSE,
    GREY,
    INK,
    ORANGE,
    PALE,
    SMALL,
    Key,
    Style,
    dress,
    name_ticks,
    shortened,
    whole_ticks,
)

_NAMED_ROWS = 3


def draw_alternatives(ax: Axes, picture: Alternatives) -> Key:
    rows, mean = np.arange(len(picture.priors)), picture.mean
    key: Key = {"as stated": ax.axvline(mean[0], color=GREY, linewidth=0.8, linestyle="--")}
    (key["mean"],) = ax.plot(mean, rows, "o", color=BLUE, zorder=3)
    if picture.interval is None:
        ax.set_xlim(-0.03, 1.03)
    else:
        label = f"{percent(picture.mass)} interval"
        key[label] = ax.hlines(rows, *picture.interval.T, color=BLUE, linewidth=1.4)
    failed = [" (failed)" * bool(np.isnan(value)) for value in mean]
    _name_rows(ax, [prior + end for prior, end in zip(picture.priors, failed, strict=True)])
    dress(ax, f"P({picture.name})" if picture.interval is None else picture.name)
    return key


def draw_scores(ax: Axes, picture: Scores) -> Key:
    rows, elpd, apart = np.arange(len(picture.names)), picture.elpd, picture.difference_se
    ax.axvline(elpd[0], color=GREY, linewidth=0.8, linestyle="--")
    ax.hlines(rows, elpd - picture.se, elpd + picture.se, color=BLUE)
    ax.hlines(rows[1:] - 0.25, (elpd - apart)[1:], (elpd + apart)[1:], color=ORANGE)
    ax.plot(elpd, rows, "o", color=BLUE)
    ax.plot(elpd[1:], rows[1:] - 0.25, "^", color=ORANGE, ms=5)
    key: Key = {
        "score ± standard error": Line2D([], [], color=BLUE, marker="o"),
        "error of its gap to the best": Line2D([], [], color=ORANGE, marker="^", ms=5),
    }
    weights = [f"weight {weight:.2f}" for weight in picture.weights]
    _name_rows(ax, list(picture.names))
    side = ax.secondary_yaxis("right")
    side.set_yticks(rows, weights, fontsize=SMALL, color=GREY)
    side.tick_params(length=0)
    side.spines["right"].set_visible(False)
    dress(ax, "leave-one-out score (higher is better)")
    return key


def draw_influence(ax: Axes, picture: Influence) -> Key:
    scores, mended = picture.pointwise, picture.is_mended
    rows, is_dense = np.arange(1, len(scores) + 1), len(scores) > DENSE
    style: Style = {"ms": 2 if is_dense else 4, "mew": 0, "alpha": 0.7, "rasterized": is_dense}
    key: Key = {}
    for label, shown, marker, colour in [
        ("by importance sampling", ~mended, "o", BLUE),
        ("integrated or refitted", mended, "D", ORANGE),
    ]:
        if shown.any():
            (key[label],) = ax.plot(rows[shown], scores[shown], marker, color=colour, **style)
    worst = np.argsort(scores, kind="stable")[:_NAMED_ROWS]
    ax.plot(rows[worst], scores[worst], "o", ms=9, mfc="none", mec=INK, mew=0.8)
    whole_ticks(ax.xaxis)
    names = ", ".join(shortened(picture.labels[i], 14) for i in worst.tolist())
    dress(ax, "row", "log density when left out", note=f"worst: {names}")
    return key


def draw_uniformity(ax: Axes, picture: Uniformity) -> Key:
    edges, (low, high) = picture.edges, picture.band
    band = ax.stairs(high, edges, baseline=low, fill=True, color=PALE, alpha=0.7)
    ax.axhline(1, color=INK, linewidth=0.6, linestyle="--")
    ranks = ax.stairs(picture.ratio, edges, baseline=None, color=BLUE, linewidth=2)
    ax.set(xlim=(0, 1), ylim=(0, 1.1 * max(high.max(), picture.ratio.max())))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    note = f"p = {number(picture.p_value, 2)}"
    dress(ax, f"rank of the true {picture.name}", "count / expected", note=note)
    return {"ranks": ranks, "99% range, if calibrated": band}


def _name_rows(ax: Axes, names: list[str]) -> None:
    name_ticks(ax.yaxis, np.arange(len(names)), names, 28)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.locator_params("x", nbins=4)
    ax.tick_params("y", length=0)
