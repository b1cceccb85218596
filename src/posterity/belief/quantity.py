"""One uncertain number, or a labelled vector of them."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..graph import Array
from ..show.estimates import MASS, Asked, tails
from ..show.page import Page
from ..show.summary import chance_sentence, described, estimates_table
from ..show.table import Table
from .arguments import refusal, share
from .asking import flat_draws
from .progress import is_watched


class Quantity:
    """What is believed about an expression.

    For a single number each summary is a float. For a vector it is an array, in the order of
    `labels`. Where the engine is exact the summaries are too; `draws` are there all the same.
    """

    def __init__(self, asked: Asked) -> None:
        self.asked = asked

    @property
    def name(self) -> str:
        """The expression, as it was written."""
        return self.asked.name

    @property
    def labels(self) -> tuple[str, ...]:
        """A label for each element of a vector; none for a single number."""
        return self.asked.joint.element_labels(self.asked.expr)

    @property
    def levels(self) -> tuple[str, ...]:
        """If the values are words, the draw k stands for `levels[k - 1]`."""
        return self.asked.levels

    @property
    def draws(self) -> Array:
        """Draws shaped (chain, draw), or (chain, draw, element) for a vector."""
        draws = flat_draws(self.asked)
        return draws if self.asked.expr.axes else draws[..., 0]

    def mean(self) -> Any:
        """The expected value; of a condition, its probability."""
        return self._plain(self.asked.marginal.mean())

    def sd(self) -> Any:
        """The standard deviation."""
        return self._plain(self.asked.marginal.sd())

    def median(self) -> Any:
        """The value with half of the probability on each side."""
        return self.quantile(0.5)

    def mode(self) -> Any:
        """The most probable value or word, or the point of highest density."""
        mode = self.asked.marginal.mode()
        return self._plain(np.array(self.levels)[mode.astype(int) - 1] if self.levels else mode)

    def quantile(self, q: ArrayLike) -> Any:
        """The value with a share `q` of the probability at or below it. `q` may be a list."""
        chances = np.asarray(q)
        if chances.dtype.kind not in "iuf" or not (
            chances.size and np.all(abs(chances - 0.5) <= 0.5)
        ):
            raise refusal("q", "from 0 to 1", q, "Write the 90th percentile as 0.9.")
        return self._plain(self.asked.marginal.quantile(chances))

    def interval(self, mass: float = MASS) -> tuple[Any, Any]:
        """The ends of the interval that holds `mass` and leaves as much on each side."""
        lower, upper = self.asked.marginal.quantile(tails(share("mass", mass)))
        return self._plain(lower), self._plain(upper)

    def hdi(self, mass: float = MASS) -> tuple[Any, Any]:
        """The ends of the shortest interval that holds `mass`."""
        lower, upper = self.asked.marginal.hdi(share("mass", mass))
        return self._plain(lower), self._plain(upper)

    def mcse(self) -> Any:
        """The Monte Carlo error of the mean, which is 0 where it is exact."""
        return self._plain(self.asked.marginal.mcse_mean())

    def weights(self) -> dict[Any, Any]:
        """The probability of each value of a discrete quantity, in the order of its candidates."""
        weighted = self.asked.marginal.weights()
        if weighted is None:
            raise ModelError(
                None,
                f"`{self.name}` has too many possible values to list their weights",
                "Ask for an interval, or for the probability of a condition.",
            )
        weights: dict[Any, Any] = {}
        for value, chance in zip(self.asked.labelled(weighted[0]), weighted[1], strict=True):
            weights[value] = weights.get(value, 0) + self._plain(chance)
        return weights

    def estimate(self, loss: str | Callable[[Any, Any], Any] = "squared") -> Any:
        """The guess with the least expected loss.

        `loss` is "squared" (the mean), "absolute" (the median), an expression in `guess` and
        `truth`, or a function of those two that takes arrays.
        """
        from .point import point_estimate

        return self._plain(point_estimate(self.asked.marginal, loss))

    def summary(self, mass: float = MASS) -> Table:
        """A table with the mean, sd and interval of every element."""
        return estimates_table([self.asked], "quantity", share("mass", mass), False, False)

    def __bool__(self) -> bool:
        raise ModelError(
            None,
            f"`{self.name}` is uncertain, so it is neither true nor false",
            "Use `probability(...)`, or a summary such as `mean()`.",
        )

    def __repr__(self) -> str:
        return repr(self._page(histograms=is_watched(sys.stdout)))

    def _repr_html_(self) -> str:
        return self._page(histograms=True)._repr_html_()

    def _page(self, histograms: bool) -> Page:
        if self.asked.is_condition and not self.asked.expr.axes:
            return Page([chance_sentence(self.asked)])
        return Page(described([self.asked], "quantity", MASS, histograms=histograms))

    def _plain(self, result: Array) -> Any:
        """A Python number, or a fresh array whose last dimension runs over the labels."""
        result = np.array(result)
        if axes := len(self.asked.expr.axes):
            return result.reshape(*result.shape[:-axes], -1)
        return result if result.ndim else result.item()
