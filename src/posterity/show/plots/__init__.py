"""Pictures drawn by matplotlib, on figures that pyplot does not hold on to."""

from .images import FORMATS, image, own_style
from .sheets import Picture, draw

__all__ = ["FORMATS", "Picture", "draw", "image", "own_style"]
