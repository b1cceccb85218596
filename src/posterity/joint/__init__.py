"""Statements and data, bound into one validated joint density."""

from .joint import Joint, Purpose, Role, Variable

__all__ = ["Joint", "Purpose", "Role", "Variable"]
