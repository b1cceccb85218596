"""The single guess that has the least expected loss."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..data import Dataset
from ..engines import Marginal
from ..errors import ModelError
from ..graph import Array, evaluate
from ..joint import bind, query
from ..notation import parse
from .arguments import refusal

Loss = Callable[[Any, Any], Any]

_SLICES = 8_000  # Of equal probability, which stand for a continuous distribution.
_GUESSES = 65
_ROUNDS = 6  # Each narrows the search by a factor of 32.


def point_estimate(marginal: Marginal, loss: object) -> Array:
    """See `Quantity.estimate`."""
    if isinstance(loss, str):
        if loss in ("squared", "absolute"):
            return marginal.mean() if loss == "squared" else marginal.quantile(0.5)
        loss = _from_notation(loss)
    if not callable(loss):
        raise refusal("loss", '"squared", "absolute", an expression or a function', loss)
    if weighted := marginal.weights():
        truths, chances = np.broadcast_arrays(
            weighted[0], weighted[1].reshape(len(weighted[0]), -1).T
        )
    else:
        truths = marginal.quantile((np.arange(_SLICES) + 0.5) / _SLICES).reshape(_SLICES, -1).T
        chances = np.full_like(truths, 1 / _SLICES)
    found = [_least(loss, x[p > 0], p[p > 0]) for x, p in zip(truths, chances, strict=True)]
    return np.reshape(found, marginal.shape)


def _from_notation(text: str) -> Loss:
    """An expression in `guess` and `truth`, read as a query on a model of just those two."""
    joint = bind(parse("guess, truth ~ Normal(0, 1)"), Dataset(), purpose="prior")
    guess, truth = (query(joint, name).expr for name in ("guess", "truth"))
    try:
        found = query(joint, text, "<loss>")
    except ModelError as error:
        mend = 'Use "squared", "absolute", or an expression in `guess` and `truth`.'
        raise ModelError(error.place, error.message, mend) from None
    data, sizes = found.joint.data, found.joint.sizes
    return lambda x, y: evaluate(found.expr, {**data, guess: x, truth: y}, sizes)


def _least(loss: Loss, truths: Array, chances: Array) -> float:
    def expected(guesses: Array) -> Array:
        with np.errstate(all="ignore"):
            losses = loss(guesses[:, None], truths)
            result: Array = np.broadcast_to(losses, (len(guesses), len(truths))) @ chances
        return np.where(np.isnan(result), np.inf, result)

    # The values themselves are tried first: a loss may reward only a guess that is exactly right.
    ordered, span = np.sort(truths), np.ptp(truths) or 1.0
    likely = np.append(ordered[:: -(-len(ordered) // 500)], truths[chances.argmax()])
    wide = np.linspace(ordered[0] - span, ordered[-1] + span, _GUESSES)
    guesses = np.union1d(likely, wide)
    losses = expected(guesses)
    if not losses.min() < min(losses[0], losses[-1]) or np.isinf(losses.min()):
        raise ModelError(
            None,
            "this loss has no least value near the values that are believed",
            "It should be finite, and grow as the guess moves away from the truth.",
        )
    for _ in range(_ROUNDS):
        best = int(losses.argmin())
        low, high = guesses[max(best - 1, 0)], guesses[min(best + 1, len(guesses) - 1)]
        finer = np.linspace(low, high, _GUESSES)
        if not (tried := expected(finer)).min() < losses[best]:
            break
        guesses, losses = finer, tried
    return float(guesses[losses.argmin()])
