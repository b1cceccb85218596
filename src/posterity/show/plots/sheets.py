"""Laying pictures out on a figure, with one legend beneath them."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...errors import ModelError
from ..pictures.beliefs import Bars, Curves
from ..pictures.chains import Pairs, Ranks, Trace
from ..pictures.curves import Curve
from ..pictures.forests import MAX_LABELLED, Forest, Series
from ..pictures.garden import Garden
from ..pictures.predictive import Replicates, Survival
from ..pictures.shrinkage import Shrinkage
from ..pictures.steps import Step
from ..pictures.verdicts import Alternatives, Influence, Scores, Uniformity
from . import beliefs, chains, fits, garden, verdicts
from .canvas import Key, Sheet, legend

Picture = (
    Curves
    | Bars
    | Step
    | Forest
    | Series
    | Garden
    | Replicates
    | Survival
    | Curve
    | Shrinkage
    | Trace
    | Ranks
    | Pairs
    | Alternatives
    | Scores
    | Influence
    | Uniformity
)

# How each is drawn; its width and height in inches among others; and how many go in a row.
_KINDS: dict[type, tuple[Callable[[Axes, Any], Key], float, float, int]] = {
    Curves: (beliefs.draw_curves, 3.1, 2.2, 3),
    Bars: (beliefs.draw_bars, 3.1, 2.2, 3),
    Step: (beliefs.draw_step, 2.6, 1.8, 3),
    Forest: (beliefs.draw_forest, 3.6, 3.0, 3),
    Series: (beliefs.draw_series, 4.2, 2.2, 2),
    Garden: (garden.draw_garden, 3.4, 2.2, 3),
    Replicates: (fits.draw_replicates, 3.8, 2.6, 3),
    Survival: (fits.draw_survival, 3.8, 2.6, 3),
    Curve: (fits.draw_curve, 4.2, 3.0, 2),
    Shrinkage: (fits.draw_shrinkage, 4.6, 3.0, 2),
    Trace: (chains.draw_trace, 4.2, 1.8, 2),
    Ranks: (chains.draw_ranks, 3.3, 2.2, 3),
    Pairs: (chains.draw_pair, 4.0, 3.4, 1),
    Alternatives: (verdicts.draw_alternatives, 4.4, 2.0, 2),
    Scores: (verdicts.draw_scores, 4.4, 2.0, 1),
    Influence: (verdicts.draw_influence, 4.4, 2.6, 1),
    Uniformity: (verdicts.draw_uniformity, 3.0, 2.1, 3),
}
_LONE_WIDTH = 6.0
_LETTER = 0.068  # Inches, in a legend.


def draw(pictures: Sequence[Picture], ax: object = None, *, width: float = _LONE_WIDTH) -> Figure:
    """A figure with a panel for each picture. A single one is `width` inches wide, or on `ax`."""
    first = pictures[0]
    side = len(first.names) if isinstance(first, Pairs) and len(first.names) > 2 else 0
    if ax is not None:
        return _on_axes(first, ax, side**2 or len(pictures))
    figure = Sheet(layout="constrained")
    key: Key = {}
    if isinstance(first, Pairs) and side:
        figure.set_size_inches(max(width, 1.5 * side), max(width, 1.5 * side))
        key = chains.draw_pairs(figure.subplots(side, side).tolist(), first)
    else:
        for panel, picture in zip(_panels(figure, pictures, width), pictures, strict=True):
            key |= _KINDS[type(picture)][0](panel, picture)
    columns = _legend_columns(key, figure.get_figwidth())
    legend(figure, key, columns, loc="outside lower center")
    figure.set_figheight(figure.get_figheight() + 0.19 * math.ceil(len(key) / columns))
    return figure


def one_axes(ax: object) -> Axes:
    """What a user gave as `ax`."""
    if not isinstance(ax, Axes):
        raise ModelError(None, f"`ax` must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def _on_axes(picture: Picture, given: object, panels: int) -> Figure:
    ax = one_axes(given)
    if panels > 1:
        message = f"this picture has {panels} panels, so it cannot be drawn on one `ax`"
        raise ModelError(None, message, "Name one quantity, or leave `ax` out.")
    legend(ax, _KINDS[type(picture)][0](ax, picture), 1, loc="best")
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def _panels(figure: Figure, pictures: Sequence[Picture], lone_width: float) -> list[Axes]:
    """Pictures of one sort share rows. A sort with one column has whole rows."""
    sorts = [list(run) for _, run in groupby(pictures, _sort)]
    columns = max(_columns(run) for run in sorts)
    width = _KINDS[type(pictures[0])][1] * columns if columns > 1 else lone_width
    heights: list[float] = []
    places: list[tuple[int, int | slice]] = []
    for run in sorts:
        _, usual, height, _ = _KINDS[type(run[0])]
        height *= (lone_width / usual) ** 0.6 if columns == 1 else 1
        is_stacked = _columns(run) == 1
        for start in range(0, len(run), step := 1 if is_stacked else columns):
            row = run[start : start + step]
            places += [(len(heights), slice(None) if is_stacked else i) for i in range(len(row))]
            heights.append(max(_listed_height(each) or height for each in row))
    figure.set_size_inches(width, sum(heights))
    # What is left of a row's height after its labels is what the ratios divide.
    grid = figure.add_gridspec(len(heights), columns, height_ratios=[h - 0.5 for h in heights])
    return [figure.add_subplot(grid[place]) for place in places]


def _sort(picture: Picture) -> tuple[type, bool]:
    kind = Curves if isinstance(picture, Bars) else type(picture)
    kind = Replicates if isinstance(picture, Survival) else kind
    return kind, isinstance(picture, Forest) and not picture.name


def _columns(run: Sequence[Picture]) -> int:
    """The fewest that need no more rows than the most would."""
    if isinstance(run[0], Forest) and not run[0].name:
        return 1
    return math.ceil(len(run) / math.ceil(len(run) / _KINDS[type(run[0])][3]))


def _listed_height(picture: Picture) -> float | None:
    """The height of a picture that has a line for each of its labels."""
    if isinstance(picture, Forest):
        return 0.8 + 0.17 * len(picture.labels) if len(picture.labels) <= MAX_LABELLED else 3.8
    if isinstance(picture, Alternatives):
        return 0.8 + 0.24 * len(picture.priors)
    return 0.8 + 0.42 * len(picture.names) if isinstance(picture, Scores) else None


def _legend_columns(key: Key, width: float) -> int:
    """As many as fit."""
    widths = [0.42 + _LETTER * min(len(label), 44) for label in key]
    for columns in range(len(key), 1, -1):
        depth = math.ceil(len(key) / columns)
        if sum(max(widths[i : i + depth]) for i in range(0, len(key), depth)) <= width:
            return math.ceil(len(key) / depth)
    return 1
