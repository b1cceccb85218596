"""A model against its data: predictive checks, curves and shrinkage."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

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
    dress,
    name_ticks,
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
    elif picture.is_discrete:
        whole_ticks(ax.xaxis)
    else:
        ax.locator_params("x", nbins=6)
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(lambda y, _: percent(y))
    ax.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    note = f"{picture.beyond:.0%} of simulated values are out of view" * (picture.beyond >= 0.01)
    dress(ax, picture.name, "probability" if picture.rows == 1 else "share of rows", note=note)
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
    dress(ax, picture.name, "share of rows above")
    return key


def draw_curve(ax: Axes, picture: Curve) -> Key:
    key: Key = {}
    is_alone, mass = len(picture.lines) == 1, percent(picture.mass)
    for i, line in enumerate(picture.lines):
        colour = SERIES[i]
        shift = 0.7 * ((i + 0.5) / len(picture.lines) - 0.5) if picture.labels else None
        marks = _draw_rows(ax, line, picture, INK if is_alone else colour, _MARKERS[i], shift)
        if shift is None:
            (centre,) = ax.plot(line.x, line.centre, color=colour, linewidth=1.8, zorder=4)
        else:
            (centre,) = ax.plot(line.x + shift, line.centre, "o", color=colour, mec="w", zorder=5)
        name = "median" if line.expected is None else "expected"
        key[name if is_alone else f"{picture.by_name}: {line.label}"] = centre
        for band, alpha in [(line.expected, 0.35), (line.new, 0.13 if is_alone else 0.08)]:
            if band is not None and shift is None:
                ax.fill_between(line.x, *band, color=colour, alpha=alpha, linewidth=0, zorder=3)
            elif band is not None:
                ax.vlines(line.x + shift, *band, colour, alpha=2 * alpha, linewidth=7, zorder=4)
    shade = BLUE if is_alone else GREY
    if line.expected is not None:
        key[f"{mass} for the average"] = Patch(color=shade, alpha=0.45, linewidth=0)
    if line.new is not None:
        key[f"{mass} for a new row"] = Patch(color=shade, alpha=0.13, linewidth=0)
    if picture.labels:
        name_ticks(ax.xaxis, np.arange(len(picture.labels)), picture.labels, 16)
        ax.set_xlim(-0.6, len(picture.labels) - 0.4)
    elif line.x.dtype.kind == "M":
        locator = AutoDateLocator(maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    else:
        ax.locator_params("x", nbins=6)
    notes = ["averaged over other predictors"] * picture.is_averaged
    if line.points is not None and picture.shown_rows < picture.rows:
        notes.append(f"{count(picture.shown_rows)} of {count(picture.rows, 'row')}")
    dress(ax, picture.x_name, picture.name, note="; ".join(notes))
    return key | (marks if is_alone else {})


def _draw_rows(
    ax: Axes, line: Fitted, picture: Curve, colour: str, marker: str, shift: float | None
) -> Key:
    if line.points is None:
        return {}
    x, y = line.points
    if shift is not None:
        x = x + shift + np.random.default_rng(0).uniform(-0.25, 0.25, len(x)) / len(picture.lines)
    crowd = max(picture.shown_rows / 100, 1)
    style = {"color": colour, "alpha": max(0.75 / crowd**0.3, 0.15), "rasterized": len(x) > DENSE}
    if line.averages is None:
        size = max(4.5 / crowd**0.25, 2)
        return {"observed": ax.plot(x, y, marker, ms=size, mew=0, zorder=2, **style)[0]}
    ax.plot(x, y, "|", ms=5, **style)
    x, y = line.averages
    x = x if shift is None else x + shift + 0.12
    return {"observed share": ax.plot(x, y, marker, color=colour, mfc="w", ms=4.5, zorder=6)[0]}


def draw_shrinkage(ax: Axes, picture: Shrinkage) -> Key:
    alone, pooled = picture.alone, picture.pooled
    x, size = np.arange(len(pooled)), float(np.clip(38 / len(pooled) ** 0.55, 2, 5.5))
    finite = np.concatenate([alone[np.isfinite(alone)], picture.interval.ravel()])
    margin = 0.06 * np.ptp(finite)
    shown = np.clip(alone, finite.min() - margin, finite.max() + margin)
    width = min(220 / len(x), 8)
    band = ax.vlines(x, *picture.interval, color=BLUE, alpha=0.16, linewidth=width)
    ax.vlines(x, shown, pooled, color=GREY, linewidth=0.6)
    style = {"color": ORANGE, "mfc": "white", "ms": size, "mew": min(size / 3.5, 1.3)}
    key: Key = {"own rows alone": ax.plot(x, alone, "o", **style)[0]}
    for marker, end in [("^", np.inf), ("v", -np.inf)]:
        if (beyond := alone == end).any():
            (key["alone: off the scale"],) = ax.plot(x[beyond], shown[beyond], marker, **style)
    (key["pooled"],) = ax.plot(x, pooled, "o", color=BLUE, ms=size, mew=0)
    key[f"{percent(picture.mass)} interval"] = band
    key["average"] = ax.axhline(picture.centre, color=INK, linewidth=0.8, linestyle="--", zorder=1)
    named = x if len(x) <= _MAX_NAMED else x[:0]
    name_ticks(ax.xaxis, named, [picture.labels[i] for i in named], 14)
    note = f"{count(len(x))} of {count(picture.total)}" if len(x) < picture.total else ""
    dress(ax, f"{picture.groups}, from the least data to the most", picture.name, note=note)
    return key
