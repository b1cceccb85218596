"""The pictures of sensitivity, leave-one-out scores, comparisons and calibration."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..errors import ModelError
from ..show.pictures.verdicts import Alternatives, Influence, Scores, Uniformity, uniformity
from .arguments import one_of, questions

if TYPE_CHECKING:
    from .calibrating import Calibration
    from .comparing import Comparison
    from .scoring import Loo
    from .sensitivity import Sensitivity

_MAX_PANELS = 12
_MAX_LINES = 60


def sensitivity_pictures(found: Sensitivity, what: object = ()) -> list[Alternatives]:
    """A panel for each quantity named, or else for those that move most."""
    _require_few(len(found.priors), "priors")
    with np.errstate(all="ignore"):
        moves = np.array([high - low for low, high in found.ranges.values()]) / found.sd[0]
    return [
        Alternatives(
            found.quantities[j],
            found.priors,
            found.mean[:, j],
            None if found.is_condition[j] else found.interval[:, j],
            found.mass,
        )
        for j in _chosen(found.quantities, what, -moves)
    ]


def calibration_pictures(found: Calibration, what: object = ()) -> list[Uniformity]:
    """A panel for each quantity named, or else for those whose ranks are least even."""
    return [
        uniformity(found.names[j], found.ranks[:, j], found.draws, float(found.p_values[j]))
        for j in _chosen(found.names, what, found.p_values)
    ]


def comparison_picture(found: Comparison) -> Scores:
    _require_few(len(found.names), "models")
    return Scores(found.names, found.elpd, found.se, found.difference_se, found.weights)


def loo_picture(found: Loo) -> Influence:
    return Influence(found.rows, found.pointwise, np.asarray(found.methods) != "importance")


def _chosen(names: list[str], what: object, urgency: np.ndarray) -> list[int]:
    if wanted := questions(what):
        return [names.index(one_of("what", name, names)) for name in wanted]
    return sorted(np.argsort(urgency, kind="stable")[:_MAX_PANELS].tolist())


def _require_few(lines: int, noun: str) -> None:
    if lines > _MAX_LINES:
        message = f"a plot takes up to {_MAX_LINES} {noun}, not {lines:,}"
        raise ModelError(None, message, "Use the table.")
