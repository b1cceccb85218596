"""A model's names as boxes, with arrows from each to those that read it."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.path import Path

from ...graph import Array
from ..pictures.arrows import Arrows, Kind
from .canvas import BLUE, GREY, INK, PLAIN, USUAL, Key, Sheet, legend, shortened
from .sheets import one_axes

_LETTER, _PADDING, _HALF_HEIGHT, _LAYER, _MARGIN = 0.078, 0.16, 0.135, 0.85, 0.3  # Inches.
_MOST_LETTERS = 48
_WIDEST = 40  # Inches, beyond which everything shrinks.
_STYLES: dict[Kind, tuple[str, str, dict[str, Any]]] = {
    "observed": ("observed", "round", {"facecolor": "#CDE4F2", "edgecolor": BLUE}),
    "given": ("given", "square", {"facecolor": "#EEEEEE", "edgecolor": GREY}),
    "unknown": ("unknown", "round", {"facecolor": "white", "edgecolor": INK}),
    "defined": ("worked out", "round", {"facecolor": "white", "edgecolor": GREY, "ls": ":"}),
}


def draw_arrows(picture: Arrows, given: object = None) -> Figure:
    """A figure of the graph, or the figure of the axes that it is drawn on."""
    shown = {name: shortened(name, _MOST_LETTERS) for name in picture.kinds}
    widths = {name: _LETTER * len(text) + _PADDING for name, text in shown.items()}
    places, paths = picture.laid_out(widths.__getitem__)
    points = {place: np.array([x, _LAYER * layer]) for place, (x, layer) in places.items()}
    halves = np.array([[widths[x] / 2 if isinstance(x, str) else 0, 0] for x in points])
    centres = np.array(list(points.values()))
    low, high = (centres - halves).min(0) - _MARGIN, (centres + halves).max(0) + _MARGIN
    slack = np.array([max(4.2 - (high - low)[0], 0) / 2, 0])  # Room for the legend.
    low, high = low - slack - [0, 0.3], high + slack
    if given is None:
        inches = (high - low) * min(1, _WIDEST / (high - low).max())
        ax = Sheet(figsize=inches).add_axes((0, 0, 1, 1))
    else:
        ax = one_axes(given)
    figure = ax.get_figure(root=True)
    assert figure is not None
    scale = min(1.0, float((np.array(ax.bbox.size) / figure.dpi / (high - low)).min()))
    key: Key = {}
    for name, kind in picture.kinds.items():
        label, shape, style = _STYLES[kind]
        box = {"boxstyle": f"{shape},pad=0.45", "linewidth": 0.9, **style}
        text: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": USUAL * scale, **PLAIN}
        x, y = points[name]
        ax.text(x, y, shown[name], bbox=box, **text)
        key[label] = Patch(**style)
    for path, (start, end) in zip(paths, picture.edges, strict=True):
        stops = [points[place] for place in path]
        stops[0] = _edge(stops[0], stops[1], widths[start])
        stops[-1] = _edge(stops[-1], stops[-2], widths[end])
        ax.add_patch(
            FancyArrowPatch(
                path=_curve(stops), arrowstyle="-|>", mutation_scale=9 * scale, color=GREY, lw=0.9
            )
        )
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()
    legend(ax, key, len(key), loc="lower center", borderaxespad=0)
    return figure


def _edge(centre: Array, toward: Array, width: float) -> Array:
    """The point on the top or the bottom of a box where an arrow meets it."""
    across, up = toward - centre
    aside = max(0.4 * width, 0.25) * np.tanh(across / 1.5)
    return np.add(centre, [aside, np.copysign(_HALF_HEIGHT, up)])


def _curve(stops: list[Array]) -> Path:
    """A line through these points that is upright wherever it passes between boxes."""
    vertices, last = [stops[0]], len(stops) - 2
    for i, (start, end) in enumerate(pairwise(stops)):
        straight = (end - start) / 3
        upright = 1.5 * straight * [0, 1]
        vertices += [
            start + (upright if i else straight),
            end - (upright if i < last else straight),
            end,
        ]
    return Path(vertices, [Path.MOVETO, *[Path.CURVE4] * (len(vertices) - 1)])
