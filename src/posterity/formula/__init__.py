"""A formula and its data, written out as notation. Nothing here builds or fits a model."""

from .writer import write

__all__ = ["write"]
