"""One candidate's garden of forking data, as a fan with a ring for each row."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..digits import count
from ..pictures.garden import Garden
from .canvas import BLUE, GREEN, GREY, INK, ORANGE, PALE, PINK, RED, SKY, Key, Style, dress

_RESULTS = ("#FFFFFF", BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY)


def draw_garden(ax: Axes, picture: Garden) -> Key:
    rings, forks = picture.forks.shape
    parents, alive = np.zeros((1, 2)), picture.surviving()
    for ring, (results, lit) in enumerate(zip(picture.forks, alive, strict=True)):
        paths = np.arange(len(lit))
        # Forks from one parent keep together, with a gap before the next parent's.
        places = (paths // forks + (paths % forks + 1) / (forks + 1)) / (len(lit) / forks)
        angles, radius = np.pi * (1 - places), (ring + 1) / rings
        points = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        segments = np.stack([parents.repeat(forks, axis=0), points], axis=1)
        size = float(np.clip(250 * radius / len(lit), 1.2, 9))
        faces = np.array(_RESULTS)[np.tile(results, len(parents)) % len(_RESULTS)]
        for shown, colour, width, alpha in [(~lit, PALE, 0.6, 0.3), (lit, INK, 1.1, 1)]:
            ax.add_collection(
                LineCollection(list(segments[shown]), colors=colour, linewidths=width)
            )
            if shown.any():
                style: Style = {"alpha": alpha, "linewidths": min(size / 8, 0.8), "zorder": 3}
                x, y = points[shown].T
                ax.scatter(x, y, s=size**2, c=faces[shown], edgecolors=INK, **style)
        parents = points
    ways = f"{count(alive[-1].sum())} of {count(len(alive[-1]), 'path')} give the data"
    dress(ax, title=picture.title, note=ways)
    ax.set(xlim=(-1.05, 1.05), ylim=(-0.03, 1.05), aspect="equal")
    ax.set_axis_off()
    key: Key = {
        result: Line2D([], [], ls="", marker="o", mec=INK, mfc=_RESULTS[i % len(_RESULTS)])
        for i, result in enumerate(picture.results)
    }
    return key | {
        "agrees with the data": Line2D([], [], color=INK),
        "ruled out": Line2D([], [], color=PALE),
    }
