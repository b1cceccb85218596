"""Bayesian inference from textbook notation.

>>> import posterity as po
>>> model = po.Model("W ~ Binomial(N, p)\\np ~ Uniform(0, 1)")
>>> round(model.fit({"W": 6, "N": 9}).probability("p > 0.5"), 4)
0.8281
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DataError, ModelError, PosterityError, UnreliableFit
from .findings import Finding
from .version import __version__ as __version__

if TYPE_CHECKING:
    from .belief.belief import Belief as Belief
    from .belief.comparing import compare as compare
    from .belief.eliciting import elicit as elicit
    from .belief.quantity import Quantity as Quantity
    from .belief.saving import load as load
    from .causal.adjustment import adjustment_sets as adjustment_sets
    from .model import Model as Model
    from .show.table import Table as Table

# Each is imported on first use, so that `posterity --help` does not wait for NumPy.
_HOMES = {
    "Belief": "belief.belief",
    "Model": "model",
    "Quantity": "belief.quantity",
    "Table": "show.table",
    "adjustment_sets": "causal.adjustment",
    "compare": "belief.comparing",
    "elicit": "belief.eliciting",
    "load": "belief.saving",
}

__all__ = ["DataError", "Finding", "ModelError", "PosterityError", "UnreliableFit"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'posterity' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
