"""Graphs compiled to vector machine code."""

from .machine import GENERIC, Target, host
from .program import Kernel, Packing, Program, Workspace, aligned

__all__ = ["GENERIC", "Kernel", "Packing", "Program", "Target", "Workspace", "aligned", "host"]
