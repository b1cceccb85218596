"""Sentences and tables, one under another, for a terminal or a notebook."""

import textwrap
from collections.abc import Iterable

from ..errors import printable
from .table import Table, html_block, html_text

WIDTH = 100

Part = str | Table


class Page:
    """Something that prints as its parts, with a blank line between them."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = [part for part in parts if isinstance(part, Table) or part]

    def __repr__(self) -> str:
        return "\n\n".join(
            _wrapped(part) if isinstance(part, str) else repr(part) for part in self.parts
        )

    def _repr_html_(self) -> str:
        return html_block("\n".join(map(_markup, self.parts)))


def _wrapped(text: str) -> str:
    lines = printable(text).split("\n")
    return "\n".join(
        textwrap.fill(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def _markup(part: Part) -> str:
    if isinstance(part, Table):
        return part._repr_html_()
    return "<p>" + html_text(part).replace("\n", "<br>") + "</p>"
