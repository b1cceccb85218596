"""Traces, ranks and pairs of draws."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from ..digits import count
from ..pictures.chains import Pairs, Ranks, Trace
from .canvas import BLUE, GREY, INK, RED, SERIES, SKY, SMALL, Key, dress, name_ticks, shortened

_CHAINS = (*(colour for colour in SERIES if colour != RED), "#7A4E9E")  # Red marks divergences.


def draw_trace(ax: Axes, picture: Trace) -> Key:
    key: Key = {}
    for i, draws in enumerate(picture.draws):
        ax.plot(picture.steps, draws, color=_CHAINS[i], linewidth=0.5, alpha=0.7, rasterized=True)
        key[f"chain {i + 1}"] = Line2D([], [], color=_CHAINS[i])
    if len(x := picture.divergent):
        along = ax.get_xaxis_transform()
        (key["divergence"],) = ax.plot(x, x * 0 + 0.03, "^", color=RED, ms=5, transform=along)
    ax.margins(x=0)
    dress(ax, "draw", picture.name, note=picture.note)
    return key


def draw_ranks(ax: Axes, picture: Ranks) -> Key:
    counts = picture.counts
    edges, scale = np.linspace(0, 1, counts.shape[1] + 1), 0.9 / counts.max()
    floors = np.arange(len(counts))[::-1]
    for floor, chain, colour in zip(floors, counts, _CHAINS, strict=False):
        ax.stairs(floor + chain * scale, edges, baseline=floor, fill=True, color=colour)
        even = ax.axhline(floor + counts.mean() * scale, color=INK, linewidth=0.8, linestyle="--")
    name_ticks(ax.yaxis, floors + 0.4, [str(i + 1) for i in range(len(counts))])
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    dress(ax, f"rank of {picture.name} among all draws", "chain", note=picture.note)
    return {"if the chains agree": even}


def draw_pair(ax: Axes, picture: Pairs, across: int = 0, up: int = 1) -> Key:
    x, y = picture.draws[across], picture.draws[up]
    ax.plot(x, y, "o", color=BLUE, ms=2, mew=0, alpha=0.25, rasterized=True)
    key: Key = {"draw": Line2D([], [], ls="", marker="o", color=BLUE, ms=3)}
    if divergences := picture.divergent.shape[1]:
        (key[count(divergences, "divergence")],) = ax.plot(
            *picture.divergent[[across, up]], "X", color=RED, mec="white", mew=0.5, ms=6
        )
    ax.locator_params(nbins=4)
    dress(ax, picture.names[across], picture.names[up])
    return key


def draw_pairs(grid: Sequence[Sequence[Axes]], picture: Pairs) -> Key:
    """Scatters below the diagonal, histograms on it, and correlations above."""
    key: Key = {}
    names, last = [shortened(name, 18) for name in picture.names], len(grid) - 1
    with np.errstate(all="ignore"):
        correlations = np.corrcoef(picture.draws)
    for up, row in enumerate(grid):
        for across, ax in enumerate(row):
            if across > up:
                ax.set_axis_off()
                r = correlations[up, across]
                size = SMALL + 5 * np.nan_to_num(abs(r))
                ax.text(0.5, 0.5, f"r = {r:z.2f}", ha="center", va="center", size=size, color=GREY)
                continue
            if across < up:
                key = draw_pair(ax, picture, across, up)
            else:
                draws = picture.draws[up]
                ax.stairs(*np.histogram(draws[np.isfinite(draws)], 30), fill=True, color=SKY)
                ax.locator_params("x", nbins=4)
                ax.set_yticks([])
            if up < last:
                ax.sharex(grid[last][across])
            dress(ax, names[across] * (up == last), names[up] * (across == 0))
            ax.tick_params(labelbottom=up == last, labelleft=across == 0)
    return key
