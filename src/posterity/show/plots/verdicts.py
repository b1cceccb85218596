"""Sensitivity, comparison, leave-one-out scores and calibration."""

import numpy as np
from matplotlib.axes import Axes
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
    PLAIN,
    SMALL,
    Key,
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
    key: Key = {
        "score ± standard error": ax.errorbar(elpd, rows, xerr=picture.se, fmt="o", color=BLUE),  # type: ignore[dict-item]
        "error of its gap to the best": ax.errorbar(  # type: ignore[dict-item]
            elpd[1:], rows[1:] - 0.25, xerr=apart[1:], fmt="^", color=ORANGE, ms=5
        ),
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
    style = {"ms": 2 if is_dense else 4, "mew": 0, "alpha": 0.7, "rasterized": is_dense}
    key: Key = {
        "by importance sampling": ax.plot(rows[~mended], scores[~mended], "o", color=BLUE, **style)[
            0
        ]
    }
    if mended.any():
        (key["integrated or refitted"],) = ax.plot(
            rows[mended], scores[mended], "D", color=ORANGE, **style
        )
    for i in np.argsort(scores)[:_NAMED_ROWS].tolist():
        side = -1 if i > len(scores) / 2 else 1
        ax.annotate(
            shortened(picture.labels[i], 16),
            (rows[i], scores[i]),
            (4 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=SMALL,
            **PLAIN,
        )
    whole_ticks(ax.xaxis)
    dress(ax, "row", "log density when left out", note="the worst predicted are named")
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
