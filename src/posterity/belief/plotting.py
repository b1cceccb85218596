"""From a request for a plot to the pictures that answer it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .. import engines
from ..engines import Posterior
from ..engines.question import constant
from ..errors import ModelError, UnreliableFit
from ..notation import Binary, Node, parse_expression, written
from ..show.digits import count
from ..show.estimates import Asked
from ..show.pictures import chains
from ..show.pictures.beliefs import belief_picture, interval, threshold
from ..show.pictures.curves import curve
from ..show.pictures.forests import forests
from ..show.pictures.garden import gardens
from ..show.pictures.predictive import predictive
from ..show.pictures.reading import element, evenly, outcomes, size
from ..show.pictures.shrinkage import Shrinkage, is_pooled, shrinkage
from ..show.pictures.steps import steps
from .arguments import one_of, questions, share, words
from .asking import require_single
from .verdict_plots import calibration_pictures, loo_picture, sensitivity_pictures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..show.plots import Picture
    from .belief import Belief
    from .steps import Steps

MAX_PANELS = 24
FEW = 9  # Unknowns that each get a panel by default.
_MAX_STEPS = 12
_FIRST_STEP = 200  # It has at least one row in this many.
_MAX_PAIRED = 8
_REPLICATIONS = 200
_PRIOR_DRAWS = 5_000  # A chain.
_PRIOR_CELLS = 4_000_000


class Request:
    """What is to be drawn from one belief. Each kind of plot is a method."""

    def __init__(
        self,
        belief: Belief,
        names: Sequence[str],
        mass: float,
        x: str | None = None,
        by: str | None = None,
        *,
        one_panel: bool = False,
    ) -> None:
        self.belief, self.posterior, self.names = belief, belief.posterior, list(names)
        self.mass, self.x, self.by, self.one_panel = mass, x, by, one_panel

    def auto(self) -> Sequence[Picture]:
        if self.x or self.by:
            return self.curve()
        if not (self.names or self.posterior.joint.unknowns):
            return self.predictive()
        total = sum(size(each.expr, each.joint) for each in self.asked)
        is_few = total <= (1 if self.one_panel else FEW)
        return self.density() if is_few or all(x.levels for x in self.asked) else self.forest()

    def density(self) -> Sequence[Picture]:
        _require_few(sum(size(each.expr, each.joint) for each in self.asked), MAX_PANELS)
        pictures = []
        for asked in (one for each in self.asked for one in self._elements(each)):
            shade = None
            if asked.is_condition and (found := self._range(asked)):
                asked, shade = found[0], threshold(asked, *found[1:])
            elif not (asked.is_condition or asked.levels):
                shade = interval(asked, self.mass)
            before = None if self.posterior.is_prior else self.prior
            pictures.append(belief_picture(asked, self.posterior, before, shade))
        return pictures

    def forest(self) -> Sequence[Picture]:
        numeric = [each for each in self.asked if not each.levels]
        if not numeric:
            raise ModelError(None, "words have no intervals to draw", "Draw the kind `density`.")
        return forests(numeric, self.mass, together=self.one_panel)

    def steps(self) -> Sequence[Picture]:
        from .steps import Steps

        if self.posterior.is_prior:
            raise ModelError(None, "a prior has seen no rows, so it has no steps")
        _require_few(len(self.names), 1)
        settings = self.belief.settings._replace(checks=False)
        sequence = Steps(self.belief.source, settings, self.posterior.joint)
        return step_pictures(sequence, next(iter(self.names), None))

    def garden(self) -> Sequence[Picture]:
        return gardens(self.posterior.joint)

    def prior_predictive(self) -> Sequence[Picture]:
        return self._simulated(self.prior)

    def predictive(self) -> Sequence[Picture]:
        return self._simulated(self.posterior)

    def curve(self, *, hides_rows: bool = False) -> Sequence[Picture]:
        found = outcomes(self.posterior.joint, self.names)
        chosen = found[:MAX_PANELS] if self.names else found[-1:]  # The last reads the others.
        return [
            curve(self.posterior, each, self.x, self.by, self.mass, hides_rows=hides_rows)
            for each in chosen
        ]

    def shrinkage(self) -> Sequence[Shrinkage]:
        pooled = [each for each in self.asked if self.names or is_pooled(each, each.joint)]
        chosen = (pooled or self.asked)[: 1 if self.one_panel and not self.names else MAX_PANELS]
        return [shrinkage(each, self.posterior, self.mass) for each in chosen]

    def pairs(self) -> Sequence[Picture]:
        chosen = self._draws(_MAX_PAIRED, 2 if self.one_panel else 5, worst=False)
        if len(chosen) < 2:
            raise ModelError(None, "pairs need two quantities or more")
        return [chains.pairs(chosen, self.posterior)]

    def trace(self) -> Sequence[Picture]:
        chosen = self._draws(MAX_PANELS, 1 if self.one_panel else 8, worst=True)
        return [chains.trace(each, self.posterior) for each in chosen]

    def rank(self) -> Sequence[Picture]:
        chosen = self._draws(MAX_PANELS, 1 if self.one_panel else FEW, worst=True)
        return [chains.ranks(each) for each in chosen]

    def sensitivity(self) -> Sequence[Picture]:
        from .sensitivity import quick_sensitivity

        return sensitivity_pictures(quick_sensitivity(self.belief, self.names, self.mass))

    def loo(self) -> Sequence[Picture]:
        return [loo_picture(self.belief.loo())]

    def calibration(self) -> Sequence[Picture]:
        from .calibrating import calibrate

        joint, settings = self.posterior.joint, self.belief.settings
        found = calibrate(
            joint.statements, joint.dataset, settings, _REPLICATIONS, None, None, True
        )
        return calibration_pictures(found, self.names)

    @cached_property
    def asked(self) -> list[Asked]:
        """The quantities named, or else every unknown."""
        found = [self.belief[name].asked for name in self.names or self.posterior.joint.reported]
        if not found:
            raise ModelError(None, "this model has no unknowns to draw")
        return found

    @cached_property
    def prior(self) -> Posterior:
        posterior, joint = self.posterior, self.posterior.joint
        if posterior.is_prior:
            return posterior
        width = sum(size(each.node, joint) for each in joint.unknowns)
        draws = int(np.clip(_PRIOR_CELLS // (4 * max(width, 1)), 25, _PRIOR_DRAWS))
        return engines.prior(joint, posterior.seed, draws)

    def _simulated(self, belief: Posterior) -> Sequence[Picture]:
        chosen = outcomes(belief.joint, self.names)[:MAX_PANELS]
        return [x for each in chosen for x in predictive(belief, each, self.mass, self.by)]

    def _draws(self, most: int, usual: int, *, worst: bool) -> list[chains.Element]:
        """A few elements; but at least as many as were named."""
        _require_few(len(self.names), most)
        return chains.elements(self.asked, self.posterior, max(usual, len(self.names)), worst=worst)

    def _elements(self, asked: Asked) -> list[Asked]:
        return [element(asked, i, name, self.posterior) for i, name in enumerate(asked.names())]

    def _range(self, condition: Asked) -> tuple[Asked, float, float] | None:
        """The quantity and the ends, if a condition only puts fixed limits on one quantity."""
        if condition.name not in self.names:
            return None
        subjects, low, high = {}, -math.inf, math.inf
        for node in _conjuncts(parse_expression(condition.name)):
            if not (isinstance(node, Binary) and node.operator in ("<", "<=", ">", ">=")):
                return None
            subject, limit = (self.belief[written(x)].asked for x in (node.left, node.right))
            is_above = ">" in node.operator
            if constant(limit.expr, limit.joint) is None:
                subject, limit, is_above = limit, subject, not is_above
            if (value := constant(limit.expr, limit.joint)) is None:
                return None
            end = float(value)
            if "=" not in node.operator:
                end = math.nextafter(end, math.inf if is_above else -math.inf)
            low, high = (max(low, end), high) if is_above else (low, min(high, end))
            subjects[subject.expr] = subject
        return (subject, low, high) if len(subjects) == 1 and low <= high else None


KINDS: dict[str, Callable[[Request], Sequence[Picture]]] = {
    "auto": Request.auto,
    "density": Request.density,
    "forest": Request.forest,
    "steps": Request.steps,
    "garden": Request.garden,
    "prior_predictive": Request.prior_predictive,
    "predictive": Request.predictive,
    "curve": Request.curve,
    "shrinkage": Request.shrinkage,
    "pairs": Request.pairs,
    "trace": Request.trace,
    "rank": Request.rank,
    "sensitivity": Request.sensitivity,
    "loo": Request.loo,
    "calibration": Request.calibration,
}


def plot(
    belief: Belief, what: object, kind: object, x: object, by: object, mass: float, ax: object
) -> Figure:
    """See `Belief.plot`."""
    from ..show.plots import draw

    names, kind = questions(what), one_of("kind", kind, KINDS)
    joint = belief.posterior.joint
    own = {*joint.reported, *joint.dataset, *(each.name for each in joint.variables)}
    if kind == "auto" and names and names[0] in KINDS and names[0] not in own:
        kind = names.pop(0)  # As in `plot("trace")`.
    across, within = (None if v is None else words(k, v, "age") for k, v in [("x", x), ("by", by)])
    if across and kind not in ("auto", "curve"):
        raise ModelError(None, f"`x` is for the kind `curve`, not `{kind}`")
    if within and kind not in ("auto", "curve", "predictive", "prior_predictive"):
        raise ModelError(None, f"`by` is for curves and predictive checks, not `{kind}`")
    request = Request(belief, names, share("mass", mass), across, within, one_panel=ax is not None)
    return draw(KINDS[kind](request), ax)


def step_pictures(sequence: Steps, expression: str | None) -> Sequence[Picture]:
    """A panel for each row, or for a dozen rows of many, about one quantity."""
    rows = evenly(len(sequence), _MAX_STEPS)
    if len(sequence) > _MAX_STEPS:  # Beliefs change fastest at first.
        spread = np.geomspace(max(len(sequence) / _FIRST_STEP, 1), len(sequence), _MAX_STEPS)
        rows = np.maximum(spread.round().astype(int) - 1, np.arange(_MAX_STEPS))
    if expression is None:
        singles = [name for name, x in sequence.joint.reported.items() if not x.axes]
        if not singles:
            raise ModelError(None, "name one quantity to follow through the steps")
        expression = singles[0]
    require_single(sequence.prior[expression].asked, "what is followed through the steps")
    fitted = {}
    for row in rows.tolist()[:-1]:
        with suppress(UnreliableFit):  # A few rows can be harder to fit than all of them.
            fitted[row] = sequence[row]
    fitted[len(sequence) - 1] = sequence[-1]
    joint = sequence.joint
    columns = [joint.dataset[name] for each in joint.observed for name in each.columns][:2]
    titles = [f"after {count(row + 1, 'row')}" for row in fitted]
    if len(fitted) == len(sequence):
        cells = [", ".join(f"{c.name} = {c.text(row)}" for c in columns) for row in fitted]
        titles = [f"row {row + 1}: {text}" for row, text in enumerate(cells)]
    beliefs = [sequence.prior, *fitted.values()]
    return steps(titles, [(each[expression].asked, each.posterior) for each in beliefs])


def _conjuncts(node: Node) -> list[Node]:
    if isinstance(node, Binary) and node.operator == "and":
        return [*_conjuncts(node.left), node.right]
    return [node]


def _require_few(panels: int, most: int) -> None:
    if panels > most:
        message = f"this kind of plot takes {count(most, 'quantity', 'quantities')}, not {panels:,}"
        raise ModelError(None, message, "Name fewer, or draw the kind `forest`.")
