"""R-hat, effective sample sizes, Monte Carlo error and Pareto smoothing, on plain arrays."""

from posterity.diagnostics.convergence import Diagnostics, diagnose, ess_mean, mcse_mean
from posterity.diagnostics.pareto import psis, reliable_k

__all__ = ["Diagnostics", "diagnose", "ess_mean", "mcse_mean", "psis", "reliable_k"]
