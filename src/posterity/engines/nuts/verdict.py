"""When draws can be trusted, how many more are needed, and what to say when they cannot be."""

import numpy as np

from ...diagnostics import Diagnostics, diagnose
from ...errors import UnreliableFit
from ...graph import Array, Expr, absolute, evaluate, evaluate_all, inputs
from ...joint import Joint

MOST_RHAT = 1.01
LEAST_ESS = 1000
DIVERGENT_SHARE = 1e-3
_NAMED = 5
_ROUNDING = 3e-15  # Of the outcome: noise this small is the arithmetic's own.
_NOTHING = 1e-100  # For an outcome of 0, which has no size.


def require_noise(joint: Joint, draws: dict[Expr, Array]) -> None:
    """Refuse an outcome that is fitted exactly, since its posterior has no finite total."""
    values = {**joint.data, **{node: x[:, -1] for node, x in draws.items()}}
    for outcome in joint.observed:
        if not (parts := outcome.distribution.standardised()):
            continue
        read, is_lost = inputs(parts[1]), parts[1] < _ROUNDING * absolute(outcome.node) + _NOTHING
        if draws.keys().isdisjoint(read) or not values.keys() >= set(read):
            continue
        lost, seen = evaluate_all([is_lost * outcome.seen, outcome.seen], values, joint.sizes)
        if lost.mean() > 0.2 * seen.mean():
            raise UnreliableFit(
                outcome.span,
                f"the model fits `{outcome.name}` exactly, so its noise shrinks to 0",
                "Check that no predictor or group was worked out from the outcome, or the reverse. "
                "If it varies only in its last digits, subtract a constant from it.",
                unknowns=[each.name for each in joint.unknowns if each.node in read],
            )


class Verdict:
    """The diagnostics of every unknown that the chains move: finite ones are drawn exactly."""

    def __init__(self, joint: Joint, draws: dict[Expr, Array], threads: int = 1) -> None:
        self._joint = joint
        values = {**joint.data, **draws}
        self._reported = {
            k: x for k, x in joint.reported.items() if values.keys() >= set(inputs(x))
        }
        self._draws = {k: evaluate(x, values, joint.sizes) for k, x in self._reported.items()}
        self.diagnostics = {name: diagnose(each, threads) for name, each in self._draws.items()}
        joined = (
            np.concatenate([np.ravel(x) for x in field])
            for field in zip(*self.diagnostics.values(), strict=True)
        )
        self._all = Diagnostics(*joined)
        self._ess = np.minimum(self._all.ess_bulk, self._all.ess_tail)
        # R-hat² - 1 and 1 / ESS both fall in proportion to the number of draws.
        need = np.maximum(LEAST_ESS / self._ess, (self._all.rhat**2 - 1) / (MOST_RHAT**2 - 1))
        # Draws that never change look perfect to the diagnostics, but the chains are stuck.
        self._need = np.where(np.isnan(need) | (self._all.mcse_mean == 0), np.inf, need)

    @property
    def shortfall(self) -> float:
        """How many times as many draws seem to be needed. Under 1, there are enough."""
        return float(self._need.max())

    @property
    def rhat(self) -> float:
        return float(self._all.rhat.max())

    def unconverged(self, draws: int) -> UnreliableFit:
        worst = int(self._need.argmax())
        return self._refusal(
            self._need,
            1,
            f"after {draws:,} draws a chain, {{}} had not converged (R-hat "
            f"{self._all.rhat[worst]:.3f} where under {MOST_RHAT} is needed; "
            f"{self._ess[worst]:,.0f} effective draws where {LEAST_ESS:,} are needed)",
            "The data may say too little about these unknowns: give them firmer priors, or "
            "simplify the model.",
        )

    def require_visit(self, mode: dict[Expr, Array]) -> None:
        """Refuse if these values of the unknowns lie beyond all the draws."""
        joint, gaps = self._joint, []
        for name, draws in self._draws.items():
            value = evaluate(self._reported[name], {**joint.data, **mode}, joint.sizes)
            low, high = draws.min((0, 1)), draws.max((0, 1))
            gaps.append(np.ravel(np.maximum(low - value, value - high) / (high - low)))
        if (gap := np.concatenate(gaps)).max() > 0:
            raise self._separate(gap, gap.max() / 10)

    def separate_modes(self) -> UnreliableFit:
        return self._separate(self._all.rhat, 1.1)

    def _separate(self, fault: Array, limit: float) -> UnreliableFit:
        return self._refusal(
            fault,
            limit,
            "the posterior has separate modes, which differ in {}, and chains do not move "
            "between them, so their weights are not known",
            "If labels can swap, as in a mixture, put the unknowns in order with `Ordered`. "
            "Otherwise give a prior that says which mode is meant, such as a sign.",
        )

    def divergent(self, diverging: Array) -> UnreliableFit:
        """Blames the unknowns whose values at the divergences are most unlike the rest."""
        where = diverging.astype(bool)
        shifts = []
        for draws in self._draws.values():
            middle = np.median(draws, axis=(0, 1))
            shifts.append(np.ravel(np.abs((draws[where] > middle).mean(0) - 0.5)))
        shift = np.concatenate(shifts)
        return self._refusal(
            shift,
            0.8 * shift.max(),
            f"{where.sum():,} of {where.size:,} draws diverged, even with very small steps; "
            "they gather at extreme values of {}",
            "Give these unknowns firmer priors, with lighter tails or less weight near a bound.",
        )

    def _refusal(self, fault: Array, limit: float, message: str, mend: str) -> UnreliableFit:
        joint = self._joint
        elements = [
            (name, element)
            for name, expr in self._reported.items()
            for element in joint.element_names(name, expr)
        ]
        order = np.argsort(-fault, kind="stable")[: max(int((fault >= limit).sum()), 1)]
        names = [elements[i][1] for i in order]
        listed = ", ".join(f"`{name}`" for name in names[:_NAMED])
        listed += f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        worst = elements[order[0]][0]
        spans = [each.span for each in joint.variables if worst in (each.name, *each.parts)]
        columns = (
            column
            for x in self._draws.values()
            for column in np.moveaxis(x.reshape(*x.shape[:2], -1), -1, 0)
        )
        draws = {element: column for (_, element), column in zip(elements, columns, strict=True)}
        return UnreliableFit(
            spans[0] if spans else None, message.format(listed), mend, unknowns=names, draws=draws
        )
