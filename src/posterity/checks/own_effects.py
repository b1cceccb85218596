"""Likelihoods with a row's own effect integrated out (Li and others, 2016).

An effect that only one row informs is fitted to that row. Importance weights cannot undo that, so
they flatter the model. Its population does not depend so much on any one row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import graph as g
from ..distributions.support import Interval
from ..graph import ZERO, Array, Expr, Op, Values
from ..joint import Variable
from ..rewrite.unconstrain import constrain
from .bridge import log_mean_exp
from .pointwise import Rows

_CELLS = 1 << 15  # Draws × rows at a time: few enough to stay in the cache.
_STEP = 0.25
_NODES = _STEP * np.arange(-18, 19)  # They reach sinh(4.5) = 45 standard deviations.
_CLIMBS = 4
_COARSE_ERROR = 0.02  # Of every other node alone. That of them all is about its square.


class OwnEffect(NamedTuple):
    """An unknown whose elements each belong to one row, on the rows where that is so."""

    rows: Rows
    places: Array
    free: Expr  # The effect on the real line, by row.
    start: Expr  # Its value in the draws.
    with_row: Expr  # The log density of the effect and of every outcome that reads it.
    without_row: Expr | None  # That without the outcomes left out; None if it is just the prior.

    def log_likelihoods(self, known: Values, count: int) -> Iterator[tuple[Array, Array]]:
        """A few places, and their (row, draw) array. A row is NaN if its integrals are in doubt."""
        step = max(_CELLS // count, 1)
        for first in range(0, len(self.places), step):
            places = self.places[first : first + step]
            values, sizes = self.rows.taken({**self.rows.joint.data, **known}, places)
            with np.errstate(all="ignore"):
                block = self._integral(self.with_row, values, sizes)
                if self.without_row is not None:
                    block -= self._integral(self.without_row, values, sizes)
            yield places, block.T

    def _integral(self, density: Expr, values: Values, sizes: g.Sizes) -> Array:
        """By the trapezoid rule in t, where z = top + width × sinh(t), for each draw and row."""
        moving = g.dependents([density], [self.free])
        steady = list({arg for node in moving for arg in node.args} - moving)
        top, *found = g.evaluate_all([self.start, *steady], values, sizes)
        given = dict(zip(steady, found, strict=True))

        def height(z: Array) -> Array:
            return np.fmax(g.evaluate(density, {**given, self.free: z}, sizes), -np.inf)

        # The draw itself comes from the integrand, so a few parabolas find the top from there.
        width = np.broadcast_to(top.std(0) + 1e-9, top.shape)
        for _ in range(_CLIMBS):
            below, here, above = height(top - width), height(top), height(top + width)
            bend = 2 * here - below - above
            is_hill = (bend > 0) & (bend < np.inf)
            top = top + np.where(is_hill, width * np.clip((above - below) / (2 * bend), -2, 2), 0)
            width = width * np.where(is_hill, np.clip(bend**-0.5, 0.01, 4), 0.2 + (bend <= 0))
        terms = [height(top + width * np.sinh(t)) + np.log(np.cosh(t)) for t in _NODES]
        fine, coarse = (
            log_mean_exp(np.moveaxis(x, 0, -1)) + np.log(len(x) * step * width)
            for x, step in ((np.array(terms), _STEP), (np.array(terms[::2]), 2 * _STEP))
        )
        return np.where(np.abs(fine - coarse).mean(0) < _COARSE_ERROR, fine, np.nan)


def own_effects(rows: Rows) -> Iterator[OwnEffect]:
    """Each continuous unknown that some of these rows have to themselves."""
    for unknown in rows.joint.unknowns:
        support = unknown.distribution.support()
        if rows.axes and len(unknown.node.axes) == 1 and isinstance(support, Interval):
            yield from _if_owned(rows, unknown)


def _if_owned(rows: Rows, unknown: Variable) -> Iterator[OwnEffect]:
    joint, node = rows.joint, unknown.node
    others = [each for each in (*joint.unknowns, *joint.observed) if each is not unknown]
    readers = [each for each in others if node in g.inputs(*each.distribution.expressions())]
    if any(each not in joint.observed or each.plate != rows.axes for each in readers):
        return
    kept = [each for each in readers if each not in rows.outcomes]
    kept_term = sum((each.log_density() for each in kept), ZERO)
    uses = [x for x in g.ordered([rows.term + kept_term]) if node in x.args]
    law, places, by_row = unknown.distribution, rows.places, node
    if node.axes != rows.axes:
        if len(uses) != 1 or uses[0].op is not Op.GATHER or uses[0].axes != rows.axes:
            return
        by_row, index = uses[0], uses[0].args[1]
        if any(each not in joint.data for each in g.inputs(index)):
            return
        law = law.map(lambda expr: g.gather(expr, node.axes[0], index))
        codes = rows.column(index).astype(int)
        members = np.bincount(codes, np.any([rows.column(x.seen) for x in readers], axis=0))
        places = places[members[codes[places]] == 1]

    free, support = g.placeholder("#own effect", *rows.axes), law.support()
    assert isinstance(support, Interval)
    value, volume = constrain(free, support)
    prior = law.log_density(value) + volume
    left_out, kept_term = g.substitute([rows.term, kept_term], {by_row: value})
    with_row = prior + kept_term + left_out
    if len(places) and left_out is not rows.term and rows.is_separable(with_row):
        without_row = prior + kept_term if kept else None
        yield OwnEffect(rows, places, free, _unconstrained(by_row, support), with_row, without_row)


def _unconstrained(value: Expr, support: Interval) -> Expr:
    """The inverse of `constrain`, kept finite for a draw that has rounded onto a bound."""
    lower, upper = support
    if lower is None and upper is None:
        return value
    above = ZERO if lower is None else g.log(g.maximum(value - lower, 1e-300))
    return above if upper is None else above - g.log(g.maximum(upper - value, 1e-300))
