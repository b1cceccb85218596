"""Choosing among actions by their expected loss."""

import math
import numbers
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from ..engines import Marginal, Posterior
from ..errors import ModelError
from ..graph import ONE, minimum
from ..show.digits import estimate, probability
from ..show.estimates import Asked
from ..show.table import Table
from .arguments import named, refusal
from .asking import ask, require_single

MAX_ACTIONS = 200
_CLEAR_LEAD = 3  # Monte Carlo errors.


class Decision(Table):
    """A table of actions, with the `best` one and each action's `expected_loss`.

    `chance_best` is the probability that no other action would turn out better than `best`.
    `value_of_information` is how much less one would expect to lose by first learning everything
    that the losses depend on. `too_close` names actions that the draws cannot tell from the best.
    """

    def __init__(
        self,
        losses: Mapping[str, Marginal],
        chances: Mapping[str, Marginal],
        best: str,
        regret: Marginal,
        too_close: list[str],
    ) -> None:
        self.best, self.too_close = best, too_close
        self.expected_loss = {name: float(loss.mean()) for name, loss in losses.items()}
        self.chance_best = float(chances[best].mean())
        self.value_of_information = max(float(regret.mean()), 0.0)
        worth = estimate(self.value_of_information, float(regret.mcse_mean()))
        notes = [f"Best: {best}. Perfect information would be worth {worth}."]
        if too_close:
            notes.append(f"Its lead over {', '.join(too_close)} is within the Monte Carlo error.")
        loss, chance = list(losses.values()), list(chances.values())
        super().__init__(
            {
                "action": list(losses),
                "expected loss": list(self.expected_loss.values()),
                "chance best": [float(each.mean()) for each in chance],
            },
            notes=notes,
            formats={
                "expected loss": lambda row: estimate(*_with_error(loss[row])),
                "chance best": lambda row: probability(*_with_error(chance[row])),
            },
        )

    def record(self) -> dict[str, Any]:
        """The decision, as `--json` prints it."""
        fields = "best", "expected_loss", "chance_best", "value_of_information", "too_close"
        return {field: getattr(self, field) for field in fields}


def decide(posterior: Posterior, actions: object) -> Decision:
    """See `Belief.decide`."""
    asked = _losses(posterior, actions)
    joint = list(asked.values())[-1].joint  # It holds the new outcomes of all the losses.
    losses = {name: posterior.marginal(each.expr, joint) for name, each in asked.items()}
    for name, loss in losses.items():
        if not np.isfinite(loss.mean()):
            raise ModelError(
                None,
                f"the loss of `{name}`, `{asked[name].name}`, has no finite expected value",
                "Make it finite for every value of the unknowns, or cap it with `min(...)`.",
            )
    best = min(losses, key=lambda name: float(losses[name].mean()))
    chosen, exprs = asked[best].expr, [each.expr for each in asked.values()]
    least = reduce(minimum, exprs)

    def is_close(name: str) -> bool:
        lead, error = _with_error(posterior.marginal(asked[name].expr - chosen, joint))
        return lead < _CLEAR_LEAD * error

    chances = {
        name: posterior.marginal(
            reduce(minimum, [a.expr <= other for other in exprs if other is not a.expr] or [ONE]),
            joint,
        )
        for name, a in asked.items()
    }
    too_close = [name for name in asked if name != best and is_close(name)]
    return Decision(losses, chances, best, posterior.marginal(chosen - least, joint), too_close)


def _losses(posterior: Posterior, actions: object) -> dict[str, Asked]:
    given = named("losses", actions, '{"pull": "200", "keep": "5000 * p"}')
    if not 2 <= len(given) <= MAX_ACTIONS:
        raise ModelError(
            None,
            f"a decision needs from 2 to {MAX_ACTIONS:,} actions, not {len(given):,}",
            "Give each action a name and its loss.",
        )
    joint, found = posterior.joint, {}
    for name, loss in given.items():
        if isinstance(loss, numbers.Real) and math.isfinite(loss):
            loss = repr(float(loss))
        if not isinstance(loss, str):
            raise refusal(name, "a loss: a finite number, or an expression as text", loss)
        found[name] = ask(posterior, loss, joint)
        require_single(found[name], "a loss")
        joint = found[name].joint
    return found


def _with_error(marginal: Marginal) -> tuple[float, float]:
    return float(marginal.mean()), float(marginal.mcse_mean())
