"""What a many-fit job brings back of each fit: a few figures, and no draws."""

from collections.abc import Sequence
from typing import NamedTuple

from ..show.estimates import Estimates
from .belief import Belief


class Figures(NamedTuple):
    """The estimates of some quantities, by the name of each element."""

    names: list[str]
    is_condition: list[bool]
    estimates: Estimates

    @staticmethod
    def of(belief: Belief, texts: Sequence[str], mass: float) -> "Figures":
        """Those of each expression. One whose values are labels gives the chance of each label."""
        answers = []
        for text in texts:
            asked = belief[text].asked
            quoted = (f"'{label}'" if '"' in label else f'"{label}"' for label in asked.levels)
            answers += [belief[f"{text} == {label}"].asked for label in quoted] or [asked]
        return Figures(
            [name for each in answers for name in each.names()],
            [each.is_condition for each in answers for _ in each.names()],
            Estimates.joined([Estimates.of(each.marginal, mass) for each in answers]),
        )
