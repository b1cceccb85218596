"""The figure, the colours, and text that is never read as mathematics."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ...errors import printable
from ...graph import Array

# Okabe and Ito's colours, which stay distinct in the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
INK, GREY, PALE = "#222222", "#6E6E6E", "#D4D4D4"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INK, GREY)
SMALL, USUAL = 8.5, 9.5
DENSE = 500  # Marks, beyond which a vector file holds them as one image.

Style = dict[str, Any]
PLAIN: Style = {"parse_math": False, "usetex": False}
Key = dict[str, Artist]  # A legend's entries.


class Sheet(Figure):
    """A figure that shows in a notebook, or by `show()`, though pyplot did not make it."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=200)
        return image.getvalue(), {"width": round(100 * self.get_figwidth())}

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window."""
        from matplotlib import pyplot

        pyplot.figure(self)
        pyplot.show()


def shortened(text: str, most: int) -> str:
    """Users' text on one line, with its middle left out if it is long."""
    text = printable(text).replace("\n", " ")
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def dress(ax: Axes, x: str = "", y: str = "", title: str = "", note: str = "") -> None:
    """Label the axes, and leave out the frame. The `note` goes above them, under any title."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(labelsize=SMALL, color=GREY, length=3)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize(SMALL)
    ax.set_xlabel(shortened(x, 56), fontsize=USUAL, **PLAIN)
    ax.set_ylabel(shortened(y, 36), fontsize=USUAL, **PLAIN)
    if title:
        style: Style = {"fontsize": USUAL, "fontweight": "bold", **PLAIN}
        ax.set_title(shortened(title, 40), loc="left", pad=17 if note else 6, **style)
    if note:
        ax.annotate(
            shortened(note, 58),
            (0, 1),
            (0, 5),
            xycoords="axes fraction",
            textcoords="offset points",
            fontsize=SMALL,
            color=GREY,
            **PLAIN,
        )


def name_ticks(axis: Axis, places: ArrayLike, labels: Sequence[str], most: int = 24) -> None:
    """Put labels along an axis. Below a panel, they slant if they would collide."""
    shown = [shortened(label, most) for label in labels]
    style = dict(PLAIN)
    if axis is axis.axes.xaxis and len(shown) * (max(map(len, shown), default=0) + 1) > 48:
        style |= {"rotation": 45 if len(shown) <= 15 else 90, "rotation_mode": "xtick"}
    axis.set_ticks(places, shown, fontsize=SMALL, **style)


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def sparse_ticks(ax: Axes, x: Array) -> None:
    """Few enough ticks below a narrow panel, whether `x` holds numbers or dates."""
    if x.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        formatter = ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
        ax.xaxis.set(major_locator=locator, major_formatter=formatter)
    else:
        is_whole = bool((x == x.round()).all())
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=is_whole, steps=[1, 2, 2.5, 5, 10]))


def no_scale(ax: Axes) -> None:
    """Leave out the upright scale, where only the shapes matter."""
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def legend(owner: Axes | Figure, key: Key, columns: int, **place: Any) -> Legend:
    made = owner.legend(
        list(key.values()),
        [shortened(label, 44) for label in key],
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
        handlelength=1.6,
        handletextpad=0.5,
        columnspacing=1.2,
        **place,
    )
    for mark in made.get_lines():  # Those of a crowded panel are too faint to be told apart.
        mark.set(markersize=max(mark.get_markersize(), 4.5), alpha=max(mark.get_alpha() or 1, 0.6))
    for text in made.get_texts():
        text.set(**PLAIN)
    return made
