"""Where a rising condition first holds, for many conditions at once."""

from collections.abc import Callable

import numpy as np

from ..graph import Array


def first_float(reached: Callable[[Array], Array]) -> Array:
    """The least float at which a rising condition holds, by bisection on its 64 bits."""
    sign = np.uint64(1 << 63)

    def number(rank: Array) -> Array:
        return np.where(rank & sign, rank ^ sign, ~rank).view(float)

    short: Array = np.zeros((), np.uint64)
    with np.errstate(all="ignore"):
        for bit in reversed(range(64)):
            trial = short | np.uint64(1 << bit)
            x = number(trial)
            short = np.where(np.where(np.isnan(x), trial >= sign, reached(x)), short, trial)
    found = number(short + np.uint64(1))
    return np.asarray(np.where(np.isnan(found), np.inf, found) + 0.0)


def first_count(reached: Callable[[Array], Array]) -> Array:
    """The least whole number from 0 at which it holds: double, then bisect."""
    steps = [1.0]
    while not (found := reached(np.asarray(steps[-1] - 1))).all() and steps[-1] < 2**63:
        steps.append(2 * steps[-1])
    short = np.full(found.shape, -1.0)
    for step in reversed(steps[:-1]):
        short = np.where(reached(short + step), short, short + step)
    return np.where(found, short + 1, np.inf)
