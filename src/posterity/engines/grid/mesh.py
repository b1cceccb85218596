"""A density integrated one coordinate at a time.

Each point on the outer coordinate has its own line along the inner one, with its own panels. So
the points follow a ridge however thin or curved it is, and a bound wherever it moves.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...graph import Array, Values
from ..basis import Rule
from ..target import Unsure
from .panels import DOUBTS, LOWEST, POINTS, LogDensity, Panels, between, log_totals, places_within
from .refine import FARTHEST, HIDDEN_RISE, LOG_TOLERANCE, Integrals, integrate, with_breaks
from .space import Breaks, Columns, Space

MAX_ERROR = 1e-5
MAX_TILT = 700.0
_MOST_PANELS = {1: 50_000, 2: 500}
_MOST_SWITCHES = {1: 1000, 2: 32}
_LOG_SLIGHT = -60.0  # The share of a panel that is dropped.
_LINES_AT_ONCE = 4096
_ROUNDED_BEYOND = 36.0  # Where logistic(z) becomes 1.


class Budget(NamedTuple):
    """The most that one mesh may use."""

    points: float
    operations: float


class Lines(NamedTuple):
    """Panels along one coordinate, where each line fixes the state and any other coordinate."""

    panels: Panels
    coordinate: int
    states: Array
    others: Array
    log_weights: Array  # By which each line's density is multiplied.
    doubts: Array  # Of the outer rule, relative to those weights.

    def located(self, line: Array, place: Array) -> tuple[Array, list[Array]]:
        """The states and coordinates at these places."""
        return self.states[line], _ordered(self.coordinate, place, self.others[line])


def _ordered(coordinate: int, own: Array, other: Array) -> list[Array]:
    return [other, own] if coordinate else [own, other]


class Mesh:
    """The density of a space, times exp(`tilt`), with `first` as the outer coordinate."""

    def __init__(
        self,
        space: Space,
        first: int,
        breaks: Sequence[Breaks],
        budget: Budget,
        tilt: Callable[[Values, int], Array] | None = None,
        start: "Mesh | None" = None,
    ) -> None:
        self.space, self.first, self.budget, self.tilt = space, first, budget, tilt
        self.second = 1 - first if space.dimensions == 2 else None
        most = _MOST_SWITCHES[space.dimensions]
        self._switches = {first: [each.along(first, self.second, most) for each in breaks]}
        if self.second is not None:
            self._switches[self.second] = [each.along(self.second, None, most) for each in breaks]
        # A tilt may take all the weight away from the bulk, which the mean still needs.
        self._log_slight = LOWEST if tilt else _LOG_SLIGHT
        self._points, self._best = 0.0, LOWEST
        self._solved: dict[tuple[int, float], int] = {}
        self._inner: list[Integrals] = []

        states = np.arange(space.states.count)
        edges = start.outer.edges() if start else _on_each(states, space.first_edges[first])
        edges = self._broken(first, states, np.zeros(len(states)), *edges)
        found = integrate(self._outer_density, *edges, most_panels=_MOST_PANELS[space.dimensions])
        self.outer: Panels = found.panels
        self.log_masses = found.log_masses
        self.log_total = float(log_totals(0 * states, found.log_masses, 1)[0])
        if self.log_total == -np.inf:
            raise Nowhere("the density is zero wherever it looked")
        self.error = float(np.exp(found.log_masses - self.log_total) @ found.errors)
        if self.second is not None:
            weights = np.exp(self.outer.log_weights - self.log_total).ravel()
            errors = np.concatenate([each.errors for each in self._inner])
            self.error += float(weights @ errors[self._numbers(self.outer)])
        if not self.error < MAX_ERROR:
            raise Unsure("its points did not settle")
        self._refuse_cliffs()
        self._points = -np.inf  # Later questions limit their own work.

    def _density(self, state: Array, places: Sequence[Array]) -> Array:
        self._points += len(state)
        target, budget = self.space.target, self.budget
        if self._points > budget.points or self._points * target.cost > budget.operations:
            raise Unsure("it needs too many points")
        values = self.space.at(state, places)
        logs = target(values, len(state))
        return logs + self.tilt(values, len(state)).clip(0, MAX_TILT) if self.tilt else logs

    def _along(self, coordinate: int, states: Array, others: Array) -> LogDensity:
        return lambda line, x: self._density(states[line], _ordered(coordinate, x, others[line]))

    def _broken(
        self, coordinate: int, states: Array, others: Array, line: Array, edges: Array
    ) -> tuple[Array, Array]:
        """These edges, and more at each step and bump."""
        groups: list[Columns] = [each for each in self._switches[coordinate] if each]
        if not groups:
            return line, edges

        def switches(line: Array, x: Array) -> Array:
            self._points += len(line) * sum(each.count for each in groups) / 100
            if self._points > self.budget.points:
                raise Unsure("it has too many steps")
            values = self.space.at(states[line], _ordered(coordinate, x, others[line]))
            return np.concatenate([each(values, len(line)) for each in groups], axis=1)

        return with_breaks(switches, line, edges)

    def _outer_density(self, state: Array, place: Array) -> Array:
        if self.second is None:
            return self._density(state, [place])
        keys = list(zip(state.tolist(), place.tolist(), strict=True))
        fresh = [key for key in dict.fromkeys(keys) if key not in self._solved]
        for start in range(0, len(fresh), _LINES_AT_ONCE):
            some = fresh[start : start + _LINES_AT_ONCE]
            states, others = map(np.array, zip(*some, strict=True))
            edges = _on_each(np.arange(len(some)), self.space.first_edges[self.second])
            panels, masses, errors = self._integrate_inner(states, others, edges, LOG_TOLERANCE)
            self._best = max(self._best, masses.max())
            panels = panels.only(panels.log_masses > masses[panels.line] + 2 * self._log_slight)
            panels.line += len(self._solved)
            self._inner.append(Integrals(panels, masses, errors))
            self._solved.update({key: len(self._solved) + i for i, key in enumerate(some)})
        masses = np.concatenate([each.log_masses for each in self._inner])
        result: Array = masses[[self._solved[key] for key in keys]]
        return result

    def _integrate_inner(
        self, states: Array, others: Array, edges: tuple[Array, Array], log_tolerance: float
    ) -> Integrals:
        assert self.second is not None
        return integrate(
            self._along(self.second, states, others),
            *self._broken(self.second, states, others, *edges),
            most_panels=_MOST_PANELS[2],
            best=self._best,
            # Remote lines must be less rough than what the outer rule takes for a peak.
            hidden_rise=4 * HIDDEN_RISE,
            log_tolerance=log_tolerance,
        )

    def _numbers(self, outer: Panels) -> Array:
        """Which solved line stands at each point."""
        keys = zip(outer.line.repeat(POINTS).tolist(), outer.places.ravel().tolist(), strict=True)
        return np.array([self._solved[key] for key in keys])

    def _refuse_cliffs(self) -> None:
        """Far out on a log or logit scale, a density that ends abruptly has run out of digits."""
        outer = self.outer
        far = np.maximum(-outer.left, outer.right) > _ROUNDED_BEYOND
        ends = far & np.isinf(outer.logs).any(axis=1) & (outer.right - outer.left < 1)
        if self.space.is_bounded[self.first] and (outer.logs[ends] > self.log_total - 18).any():
            raise Unsure("mass lies nearer to a bound than numbers can tell apart")

    @cached_property
    def _weighty(self) -> Panels:
        return self.outer.only(self.outer.log_masses > self.log_total + self._log_slight)

    def outer_lines(self, parts: int = 1) -> Lines:
        """One line for each state, with any inner coordinate integrated out."""
        count = self.space.states.count
        panels, zeros = _divided(self._weighty, parts, self._outer_density), np.zeros(count)
        return Lines(panels, self.first, np.arange(count), zeros, zeros, zeros)

    def lines(self, parts: int = 1) -> Lines:
        """The innermost lines, with every panel divided into `parts`."""
        over = self.outer_lines(parts)
        if self.second is None:
            return over
        outer, numbers = over.panels, self._numbers(over.panels)
        stored = Panels(
            *map(np.concatenate, zip(*(x.panels.parts() for x in self._inner), strict=True))
        )
        line, rows = _ranges(
            stored.line.searchsorted(numbers), stored.line.searchsorted(numbers, "right")
        )
        panels = stored.only(rows)
        log_weights = outer.log_spans.ravel()
        kept = panels.log_masses + log_weights[line] > self.log_total + self._log_slight
        panels = Panels(line, panels.left, panels.right, panels.logs).only(kept)
        states, others = outer.line.repeat(POINTS), outer.places.ravel()
        panels = _divided(panels, parts, self._along(self.second, states, others))
        return Lines(panels, self.second, states, others, log_weights, np.tile(DOUBTS, len(outer)))

    def rule(self, lines: Lines) -> Rule:
        """The weighted points of the density itself, without any tilt."""
        panels = lines.panels
        logs = (panels.log_weights + lines.log_weights[panels.line, None]).ravel()
        doubts = (DOUBTS + lines.doubts[panels.line, None]).ravel()
        kept = logs > self.log_total + self._log_slight
        state, places = lines.located(panels.line.repeat(POINTS)[kept], panels.places.ravel()[kept])
        logs, values = logs[kept], self.space.unknowns_at(state, places)
        if self.tilt:
            tilts = self.tilt(self.space.at(state, places), len(state)).clip(0, MAX_TILT)
            sizes = [np.abs(x).reshape(len(x), -1).max(axis=1) for x in values.values()]
            is_vast = (tilts == MAX_TILT) | (np.max(sizes, axis=0) > FARTHEST)
            if np.exp(logs[is_vast] - self.log_total).sum() > 1e-9:
                raise Unsure("the tails are too heavy")
            logs = logs - tilts
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()
        counts = weights > 0
        values = {node: x[counts] for node, x in (self.space.at(state, places) | values).items()}
        return Rule(values, weights[counts], (weights * doubts[kept])[counts])

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, list[Array]]:
        """States and coordinates. Each draw of the outer coordinate gets a line of its own."""
        chances = np.exp(self.log_masses - self.log_total)
        states = rng.choice(len(chances), count, p=chances / chances.sum())
        places = self.outer.draw(states, rng)
        if self.second is None:
            return states, [places]
        known, inner = self.lines(), np.empty(count)
        totals = log_totals(known.panels.line, known.panels.log_masses, len(known.states))
        panels = known.panels.only(known.panels.log_masses > totals[known.panels.line] - 25)
        present = np.unique(panels.line)
        keys = known.states[present] + 1j * known.others[present]  # These sort as pairs do.
        for start in range(0, count, _LINES_AT_ONCE):
            part = slice(start, start + _LINES_AT_ONCE)
            near = present[
                keys.searchsorted(states[part] + 1j * places[part]).clip(max=len(keys) - 1)
            ]
            line, rows = _ranges(
                panels.line.searchsorted(near), panels.line.searchsorted(near, "right")
            )
            edges = np.tile(line, 2), np.concatenate([panels.left[rows], panels.right[rows]])
            found = self._integrate_inner(states[part], places[part], edges, np.log(1e-4))
            if (missed := np.flatnonzero(found.log_masses < totals[near] - 5)).size:
                more = _on_each(missed, self.space.first_edges[self.second])
                edges = np.concatenate([edges[0], more[0]]), np.concatenate([edges[1], more[1]])
                found = self._integrate_inner(states[part], places[part], edges, np.log(1e-4))
            inner[part] = found.panels.draw(np.arange(len(near)), rng)
        return states, _ordered(self.first, places, inner)


class Nowhere(Unsure):
    """No point had any density."""


def _on_each(lines: Array, edges: Array) -> tuple[Array, Array]:
    return lines.repeat(len(edges)), np.tile(edges, len(lines))


def _ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Each whole number in these ranges, after the number of its range."""
    counts = stops - starts
    which = np.arange(len(counts)).repeat(counts)
    return which, np.arange(len(which)) + (stops - counts.cumsum())[which]


def _divided(panels: Panels, parts: int, log_density: LogDensity) -> Panels:
    if parts == 1:
        return panels
    panel, left, right = between(np.arange(len(panels)).repeat(parts + 1), panels.edges(parts)[1])
    line = panels.line[panel]
    logs = log_density(line.repeat(POINTS), places_within(left, right).ravel())
    found = Panels(line, left, right, np.where(logs < np.inf, logs, -np.inf).reshape(-1, POINTS))
    return found.only(found.log_masses > -np.inf)  # Some parts may lie wholly beyond a bound.
