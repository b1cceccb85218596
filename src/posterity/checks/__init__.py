"""Model criticism and comparison. Only the checks that every fit runs are imported here."""

from .defaults import run

__all__ = ["run"]
