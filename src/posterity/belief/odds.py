"""Bayes' rule in odds form, and as counts of people."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from .. import engines
from ..distributions import Bernoulli
from ..engines import Posterior
from ..engines.question import Question, elements
from ..errors import ModelError, UnreliableFit
from ..graph import Expr, Op, equal, inputs
from ..joint import Role
from ..show.digits import count, estimate, number, probability
from ..show.estimates import Asked
from ..show.page import Page
from ..show.table import Table
from .asking import ask_whether, require_single

POPULATION = 100_000
_FEWEST_DRAWS, _MOST_DRAWS = 1000, 10_000  # From the prior, a chain.
_PRIOR_VALUES = 5_000_000
_LARGEST_ERROR = 0.3  # In the logarithm of the odds, which is about ten draws on the rarer side.


class _Sides(NamedTuple):
    """The chances for and against, each found on its own so that neither is lost to rounding."""

    true: float
    false: float
    error: float

    @property
    def odds(self) -> float:
        return self.true / self.false if self.false else math.inf

    @property
    def relative_error(self) -> float:
        return self.error / (self.true * self.false) if self.error else 0.0


class Odds(Page):
    """`prior` odds × `bayes_factor` = `posterior` odds.

    `mcse` is the Bayes factor's Monte Carlo error. After one result that is yes or no, `counts`
    is the table of what would happen to 100,000 cases; otherwise it is None.
    """

    def __init__(self, condition: str, before: _Sides, after: _Sides, counts: Table | None) -> None:
        self.condition, self.counts = condition, counts
        self.prior, self.posterior = before.odds, after.odds
        self.bayes_factor = after.odds / before.odds
        spread = math.hypot(before.relative_error, after.relative_error)
        self.mcse = self.bayes_factor * spread if spread else 0.0
        first, last = (estimate(x.odds, x.odds * x.relative_error) for x in (before, after))
        factor = estimate(self.bayes_factor, self.mcse)
        was, now = (probability(x.true, x.error) for x in (before, after))
        super().__init__(
            [
                f"Odds on {condition}:\n"
                f"prior odds {first} × Bayes factor {factor} = posterior odds {last}\n"
                f"The probability goes from {was} to {now}.",
                "" if counts is None else counts,
            ]
        )

    def record(self) -> dict[str, Any]:
        """The odds, as `--json` prints them."""
        fields = {name: getattr(self, name) for name in ("prior", "bayes_factor", "posterior")}
        counts = None if self.counts is None else self.counts.to_dict()
        return fields | {"mcse": self.mcse, "counts": counts}


def odds(posterior: Posterior, condition: str) -> Odds:
    """See `Belief.odds`."""
    asked = ask_whether(posterior, condition)
    require_single(asked, "a condition with odds")
    read = set(inputs(asked.expr))
    if not posterior.is_prior and any(
        each.node in read and each.role is not Role.UNKNOWN for each in asked.joint.variables
    ):
        raise ModelError(
            None,
            f"`{condition}` is about a new outcome, but odds are weighed on the unknowns",
            "Ask for its probability instead.",
        )
    prior = posterior
    if not posterior.is_prior:
        prior = _prior_behind(asked.expr, posterior)
    before, after = _sides(prior, asked), _sides(posterior, asked)
    if not (before.true and before.false):
        raise ModelError(
            None,
            f"`{condition}` is {'certain' if before.true else 'impossible'} under the prior, "
            "so no data can change its odds",
            "Ask about a range of values, or list the values with `Candidates`.",
        )
    return Odds(condition, before, after, _counts(posterior, condition, before, after))


def _prior_behind(condition: Expr, posterior: Posterior) -> Posterior:
    """The prior of the unknowns that a condition rests on, without the others."""
    question = Question(condition, posterior.joint, replace(posterior.joint, variables=()))
    joint = replace(posterior.joint, variables=tuple(question.random))
    draws = _PRIOR_VALUES // max(elements(question.nodes, joint), 1)
    return engines.prior(joint, posterior.seed, min(max(draws, _FEWEST_DRAWS), _MOST_DRAWS))


def _sides(belief: Posterior, asked: Asked) -> _Sides:
    true, false = (belief.marginal(x, asked.joint) for x in (asked.expr, _opposite(asked.expr)))
    sides = _Sides(float(true.mean()), float(false.mean()), float(true.mcse_mean()))
    is_drawn = asked._replace(marginal=true).is_drawn
    if (is_drawn and not sides.true * sides.false) or sides.relative_error > _LARGEST_ERROR:
        raise UnreliableFit(
            None,
            f"`{asked.name}` is {'true' if sides.true > 0.5 else 'false'} in all or nearly all "
            f"draws from the {'prior' if belief.is_prior else 'posterior'}, so its odds cannot "
            "be measured",
            "Ask for its probability instead, or fit with more draws.",
        )
    return sides


def _opposite(condition: Expr) -> Expr:
    """A comparison is turned round, so that an exact engine measures its far tail directly."""
    match condition:
        case Expr(Op.LESS, (a, b)):
            return b <= a
        case Expr(Op.AT_MOST, (a, b)):
            return b < a
    return equal(condition, 0)


def _counts(posterior: Posterior, condition: str, before: _Sides, after: _Sides) -> Table | None:
    joint = posterior.joint
    if posterior.log_evidence is None or len(joint.observed) != 1:
        return None
    test = joint.observed[0]
    result = joint.data[test.node]
    if not isinstance(test.distribution, Bernoulli) or result.size != 1:
        return None
    alike = POPULATION * math.exp(posterior.log_evidence)
    totals = [POPULATION * before.true, POPULATION * before.false, POPULATION]
    seen = [alike * after.true, alike * after.false, alike]
    other = [max(total - part, 0) for total, part in zip(totals, seen, strict=True)]
    yes, no = (seen, other) if result.item() else (other, seen)
    cells = {f"{test.name}: yes": yes, f"{test.name}: no": no, "all": totals}
    return Table(
        {condition if condition not in cells else "": ["true", "false", "all"], **cells},
        title=f"Of {POPULATION:,} cases:",
        notes=[f"Of the {_people(alike)} with this result, it is true of {_people(seen[0])}."],
        formats={name: lambda row, x=x: _people(x[row]) for name, x in cells.items()},
    )


def _people(expected: float) -> str:
    return count(expected) if expected >= 10 else number(round(expected, 6), 2)
