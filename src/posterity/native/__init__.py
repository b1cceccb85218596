"""Graphs compiled to vector machine code."""

from .frame import SLACK
from .machine import GENERIC, Target, host
from .program import Kernel, Packing, Program, Workspace, aligned

__all__ = [
    "GENERIC",
    "SLACK",
    "Kernel",
    "Packing",
    "Program",
    "Target",
    "Workspace",
    "aligned",
    "host",
]
