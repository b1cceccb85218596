"""Likelihoods with a row's own effect integrated out (Li and others, 2016).

An effect that only one row informs is fitted to that row. Importance weights cannot undo that, so
they flatter the model. Its population does not depend so much on any one row. The same mends a row
that sways the effect of a small group.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import graph as g
from ..distributions import At, Normal, Process
from ..distributions.support import Interval
from ..engines.question import candidates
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
_MOST_CANDIDATES = 1000
_MOST_MEMBERS = 1000  # Of a group whose effect is integrated out for one of them.
_NEVER = -1e7


class OwnEffect(NamedTuple):
    """A continuous unknown with an element for each row, or for each group of rows."""

    rows: Rows
    places: Array  # At first, the rows that have an element to themselves.
    free: Expr  # The effect on the real line, by row.
    start: Expr  # Its value in the draws.
    groups: Array  # Of every row.
    terms: list[Expr]  # The prior, the outcomes that are kept, and those left out.
    unknown: Variable

    def log_likelihoods(self, known: Values, count: int) -> Iterator[tuple[Array, Array]]:
        """A few places, and their (row, draw) array. A row is NaN if its integrals are in doubt."""
        node, law, joint = self.unknown.node, self.unknown.distribution, self.rows.joint
        if isinstance(law, Process):
            at = At({**joint.data, **known}, joint.sizes, node.axes, (count,))
            moments = law.given_the_rest(at, known[node])
            known = {**known, **dict(zip(_given_the_rest(node), moments, strict=True))}
        by_group = np.argsort(self.groups, kind="stable")
        starts, ends = (
            self.groups[by_group].searchsorted(self.groups[self.places], side)
            for side in ("left", "right")
        )
        lengths = ends - starts
        if not len(few := np.flatnonzero(lengths <= _MOST_MEMBERS)):
            return
        for part in np.split(few, _breaks(lengths[few], count)):
            counts, places = lengths[part], self.places[part]
            members = np.concatenate([by_group[starts[i] : ends[i]] for i in part])
            values, sizes = self.rows.taken({**self.rows.joint.data, **known}, members)
            with np.errstate(all="ignore"):
                block = self._integral(values, sizes, counts, np.ones(len(members), bool))
                if counts.max() > 1 or self.terms[1] is not ZERO:  # Or else it is the prior's 1.
                    block -= self._integral(values, sizes, counts, members != places.repeat(counts))
            yield places, block.T

    def _integral(self, values: Values, sizes: g.Sizes, counts: Array, is_in: Array) -> Array:
        """For each draw and each run of `counts` rows, of which those that `is_in` are seen.

        It is the trapezoid rule in t, where z = top + width × sinh(t).
        """
        moving = g.dependents(self.terms, [self.free])
        steady = list({arg for node in moving for arg in node.args} - moving)
        steady += [term for term in self.terms if term not in moving]
        top, *found = g.evaluate_all([self.start, *steady], values, sizes)
        given, firsts = dict(zip(steady, found, strict=True)), counts.cumsum() - counts
        top = top[:, firsts]

        def height(z: Array) -> Array:
            at = {**given, self.free: z.repeat(counts, 1)}
            prior, kept, own = g.evaluate_all(self.terms, at, sizes)
            outcomes = np.add.reduceat(kept + np.where(is_in, own, 0), firsts, -1)
            return np.asarray(np.fmax(prior[:, firsts] + outcomes, -np.inf))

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


class FiniteEffect(NamedTuple):
    """An unknown with a few possible values for each group, which is summed over.

    That is done however many rows a group has, since one row may rule a value out altogether.
    """

    rows: Rows
    places: Array
    by_row: Expr
    candidates: Array
    groups: Array  # Of every row.
    terms: list[Expr]  # The prior, the outcomes that are kept, and those left out.

    def log_likelihoods(self, known: Values, count: int) -> Iterator[tuple[Array, Array]]:
        """The places of a few groups, and their (row, draw) array."""
        members = np.argsort(self.groups, kind="stable")
        starts = np.flatnonzero(np.diff(self.groups[members], prepend=-1))
        lengths = np.diff(starts, append=len(members))
        for places in np.split(members, starts[_breaks(lengths, count)]):
            values, sizes = self.rows.taken({**self.rows.joint.data, **known}, places)
            _, firsts, owners = np.unique(
                self.groups[places], return_index=True, return_inverse=True
            )
            with_row = without_row = np.full((count, len(places)), -np.inf)
            for candidate in self.candidates:
                values[self.by_row] = np.full(len(places), candidate)
                found = g.evaluate_all(self.terms, values, sizes)
                # A finite stand-in for an impossible row can be taken out of a sum again.
                prior, kept, own = (
                    np.broadcast_to(np.fmax(x, _NEVER), with_row.shape) for x in found
                )
                whole = prior + np.add.reduceat(kept + own, firsts, axis=1)[:, owners]
                with_row = np.logaddexp(with_row, whole)
                without_row = np.logaddexp(without_row, whole - own)
            is_due = np.isin(places, self.places)
            yield places[is_due], (with_row - without_row).T[is_due]


def _breaks(lengths: Array, count: int) -> Array:
    """Where to split groups of these lengths into runs that stay in the cache at `count` draws."""
    run = (lengths.cumsum() - lengths) // max(_CELLS // count, 1)
    return np.flatnonzero(np.diff(run)) + 1


def own_effects(rows: Rows) -> Iterator[OwnEffect | FiniteEffect]:
    """Each unknown that can be taken out of the likelihood of some of these rows."""
    for unknown in rows.joint.unknowns:
        if rows.axes and len(unknown.node.axes) == 1 and (effect := _effect(rows, unknown)):
            yield effect


def _effect(rows: Rows, unknown: Variable) -> OwnEffect | FiniteEffect | None:
    joint, node = rows.joint, unknown.node
    others = [each for each in (*joint.unknowns, *joint.observed) if each is not unknown]
    readers = [each for each in others if node in g.inputs(*each.distribution.expressions())]
    kept = [each for each in readers if each not in rows.outcomes]
    if kept == readers or any(x not in joint.observed or x.plate != rows.axes for x in kept):
        return None
    kept_term = sum((each.log_density() for each in kept), ZERO)
    law, by_row, groups = unknown.distribution, node, np.arange(rows.size)
    is_used = np.ones(rows.size, bool)
    if isinstance(law, Process):
        law = Normal(*_given_the_rest(node))
    if law.event_axes():  # The elements of a vector have no prior of their own.
        return None
    if node.axes != rows.axes:
        by_row, *more = [x for x in g.ordered([rows.term + kept_term]) if node in x.args] or [node]
        if more or by_row.op is not Op.GATHER or by_row.axes != rows.axes:
            return None
        index = by_row.args[1]
        if any(each not in joint.data for each in g.inputs(index)):
            return None
        law = law.map(lambda expr: g.gather(expr, node.axes[0], index))
        is_used = _used_on(rows, by_row, rows.term + kept_term)
        alone = g.size_of(node.axes[0], joint.sizes) + groups
        groups = np.where(is_used, rows.column(index).astype(int), alone)
    terms = [law.log_density(by_row), kept_term, rows.term]
    if not rows.is_separable(*terms):
        return None
    if (values := candidates(unknown, joint, _MOST_CANDIDATES)) is not None:
        terms[0] = law.log_density_anywhere(by_row)
        return FiniteEffect(rows, rows.places, by_row, values, groups, terms)

    members = np.bincount(groups, is_used & np.any([rows.column(x.seen) for x in readers], axis=0))
    places, support = rows.places[members[groups[rows.places]] == 1], law.support()
    if not isinstance(support, Interval):
        return None
    free = g.placeholder("#own effect", *rows.axes)
    value, volume = constrain(free, support)
    # The prior is written afresh: its log(a[group]) has become log(a)[group], with no `by_row`.
    terms = [law.log_density(value) + volume, *g.substitute(terms[1:], {by_row: value})]
    return OwnEffect(rows, places, free, _unconstrained(by_row, support), groups, terms, unknown)


def _used_on(rows: Rows, by_row: Expr, term: Expr) -> Array:
    """The rows that read an effect. An imputed value is read only where its cell is empty."""
    user, *more = (x for x in g.ordered([term]) if by_row in x.args)
    is_chosen = user.op is Op.WHERE and user.args[1] is by_row and user.args[0] in rows.joint.data
    return rows.column(user.args[0] if is_chosen and not more else g.ONE).astype(bool)


def _given_the_rest(node: Expr) -> list[Expr]:
    """The mean and sd of each value of a process, given all its other values."""
    return [g.placeholder(name, *node.axes) for name in ("#own mean", "#own sd")]


def _unconstrained(value: Expr, support: Interval) -> Expr:
    """The inverse of `constrain`, kept finite for a draw that has rounded onto a bound."""
    lower, upper = support
    if lower is None and upper is None:
        return value
    above = ZERO if lower is None else g.log(g.maximum(value - lower, 1e-300))
    return above if upper is None else above - g.log(g.maximum(upper - value, 1e-300))
