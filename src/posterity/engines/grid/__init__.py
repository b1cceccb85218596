"""Numerical integration over one or two continuous unknowns."""

from .adaptive import PATIENT, QUICK, Grid

__all__ = ["PATIENT", "QUICK", "Grid"]
