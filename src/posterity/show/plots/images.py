"""Figures as files whose bytes depend only on what they show."""

import io
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

_UNDATED: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}
FORMATS = tuple(_UNDATED)


def own_style() -> AbstractContextManager[None]:
    """Within this, the user's settings are put aside, and an SVG file keeps text as text."""
    fixed = {"svg.hashsalt": "posterity", "svg.fonttype": "none"}
    return matplotlib.style.context(["default", fixed])


def image(figure: Figure, form: str) -> bytes:
    """The figure in one of the `FORMATS`."""
    file = io.BytesIO()
    figure.savefig(file, format=form, dpi=200, metadata=_UNDATED[form])
    return file.getvalue()
