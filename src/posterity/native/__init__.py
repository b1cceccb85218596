"""Graphs compiled to vector machine code."""
