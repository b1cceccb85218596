"""Causal diagrams: the arrows of a model, and what to adjust for."""
