"""Sections of sentences, tables, equations and pictures, as HTML."""

import base64
import warnings
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from ...errors import printable
from ..plots import Picture, draw, image, own_style
from ..table import Table
from .mathematics import Equation

_NARROW = 3.9  # Inches: as wide as a phone, and two side by side on a desk.


class Gallery(NamedTuple):
    """Pictures, each with words for those who cannot see it."""

    pictures: Sequence[tuple[str, Picture]]


class Items(NamedTuple):
    """Sentences that stand out, each under a heading. `style` is "answers" or "findings"."""

    style: str
    items: Sequence[tuple[str, str]]


class Code(NamedTuple):
    text: str


class Folded(NamedTuple):
    """Detail that opens on a click."""

    summary: str
    block: Code | Table


# A string is a paragraph, in which backticks mark code; a dict is a list of facts.
Block = str | Table | Gallery | Items | Code | Folded | dict[str, str] | list[Equation]


class Section(NamedTuple):
    anchor: str
    heading: str
    blocks: Sequence[Block]


def render(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """The page. Nothing in it depends on the time, or on the user's matplotlib settings."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"kind": _kind, "prose": _prose, "source": _source}
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    with own_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's browser sets the text.
        return template.render(title=title, subtitle=subtitle, sections=sections)


def _kind(block: Block) -> str:
    return "Table" if isinstance(block, Table) else type(block).__name__


def _prose(text: str) -> Markup:
    pieces = printable(text).split("`")
    if len(pieces) % 2 == 0:
        return Markup.escape(printable(text))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if i % 2 else piece
        for i, piece in enumerate(pieces)
    )


def _source(picture: Picture) -> str:
    """A picture as an image, in which a browser runs no script, and follows no link."""
    drawn = image(draw([picture], width=_NARROW), "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(drawn).decode()
