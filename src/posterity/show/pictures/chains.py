"""The draws themselves: in order, by rank, and two unknowns at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engines import Posterior
from ...graph import Array
from ..estimates import Asked
from .reading import element, evenly

_RANK_BINS = 20
_MAX_CHAINS = 8
_MAX_TRACED = 2_000
_MAX_SCATTERED = 4_000


class Element(NamedTuple):
    """One number's draws, shaped (chain, draw)."""

    name: str
    draws: Array
    note: str  # Its diagnostics, if it has any.


class Trace(NamedTuple):
    name: str
    note: str
    steps: Array
    draws: Array  # (chain, step).
    divergent: Array  # The steps at which any chain diverged.


class Ranks(NamedTuple):
    """How many of each chain's draws fall in each equal part of all the draws."""

    name: str
    note: str
    counts: Array  # (chain, bin).


class Pairs(NamedTuple):
    names: list[str]
    draws: Array  # (name, draw).
    divergent: Array  # The same, for the draws whose paths diverged.


def elements(
    group: Sequence[Asked], posterior: Posterior, most: int, *, worst: bool
) -> list[Element]:
    """Single numbers and then vectors in turn; or, for `worst`, those that mix worst.

    Half of the places are kept for single numbers, which long vectors would else crowd out.
    """
    ranked = []
    for number, asked in enumerate(group):
        found, count = asked.marginal.diagnostics(), math.prod(asked.marginal.shape)
        sizes = np.ravel(found.ess_bulk) if found and worst else np.arange(count)
        ranked += [(sizes[i], number, int(i)) for i in np.argsort(sizes, kind="stable")[:most]]
    ranked.sort()
    singles = [each for each in ranked if not group[each[1]].expr.axes]
    kept = list(dict.fromkeys([*singles[: most // 2 if worst else most], *ranked]))[:most]
    chosen = []
    for number, i in sorted(place[1:] for place in kept):
        asked, note = group[number], ""
        if found := asked.marginal.diagnostics():
            rhat, ess = np.ravel(found.rhat)[i], np.ravel(found.ess_bulk)[i]
            note = f"R-hat {rhat:.3f}, effective draws {ess:,.0f}"
        one = element(asked, i, asked.names()[i], posterior)
        chosen.append(Element(one.name, one.marginal.draws(), note))
    return chosen


def trace(element: Element, posterior: Posterior) -> Trace:
    steps = evenly(element.draws.shape[1], _MAX_TRACED)
    divergent = np.flatnonzero(_diverging(posterior).any(axis=0))
    draws = element.draws[:_MAX_CHAINS, steps]
    return Trace(element.name, element.note, steps + 1, draws, divergent + 1)


def ranks(element: Element) -> Ranks:
    """See Vehtari and others (2021). Ties are broken at random, but always in the same way."""
    draws = element.draws
    order = np.lexsort([np.random.default_rng(0).random(draws.size), draws.ravel()])
    bins = (np.argsort(order) * _RANK_BINS // draws.size).reshape(draws.shape)
    counts = [np.bincount(chain, minlength=_RANK_BINS) for chain in bins[:_MAX_CHAINS]]
    return Ranks(element.name, element.note, np.array(counts))


def pairs(chosen: Sequence[Element], posterior: Posterior) -> Pairs:
    draws = np.array([each.draws.ravel() for each in chosen])
    divergent = draws[:, _diverging(posterior).ravel()]
    kept = evenly(draws.shape[1], _MAX_SCATTERED)
    return Pairs([each.name for each in chosen], draws[:, kept], divergent)


def _diverging(posterior: Posterior) -> Array:
    if posterior.sampled is None:
        return np.zeros(posterior.batch, bool)
    return np.asarray(posterior.sampled.statistics["diverging"], bool)
