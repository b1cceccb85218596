"""One page that holds everything it shows, and runs nothing."""

from .page import Block, Code, Folded, Gallery, Items, Section, render

__all__ = ["Block", "Code", "Folded", "Gallery", "Items", "Section", "render"]
