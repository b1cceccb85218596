"""Statements and data, bound into one validated joint density."""

from .binder import bind, extended
from .joint import Joint, Lag, Purpose, Role, Variable, is_discrete
from .outline import wanted
from .prediction import for_prediction, refuse_unused_clues
from .queries import Query, query

__all__ = [
    "Joint",
    "Lag",
    "Purpose",
    "Query",
    "Role",
    "Variable",
    "bind",
    "extended",
    "for_prediction",
    "is_discrete",
    "query",
    "refuse_unused_clues",
    "wanted",
]
