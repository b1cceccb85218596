"""The quadratic approximation: a normal distribution from the mode and the curvature there."""

import math
from statistics import NormalDist

import numpy as np

from ..distributions import Increasing, Interval, Simplex, contains
from ..errors import UnreliableFit
from ..graph import (
    ZERO,
    Array,
    Expr,
    Op,
    Values,
    evaluate,
    evaluate_all,
    gradient,
    position,
    shift,
    square,
    substitute,
    total,
    where,
)
from ..joint import Joint, Variable, is_discrete
from ..native import Kernel, Packing
from ..rewrite import shrink, unconstrain
from .drawn import Drawn
from .forward import Forward
from .marginal import Marginal
from .peaks import Peak, climb
from .posterior import Draws, Solution
from .question import Question, elements, fixed_bounds
from .target import Unsuited, log_joint

MAX_QUAP_UNKNOWNS = 500
LEAST_SHARE = 0.01  # Of the mass at a second mode, or of the draws within the support.
_AT_BOUND = 300  # A standard deviation on a log or logit scale that no inner mode has.
_PROBE = 1e-4
_SAMPLER = "Leave the method as `auto`, which needs no single smooth peak."


class Quadratic(Solution):
    """On the unknowns' own scale, with no Jacobian, so that the centre is the posterior's mode."""

    method = "quap"

    def __init__(self, joint: Joint) -> None:
        self.joint, self.nodes = joint, [each.node for each in joint.unknowns]
        for each in filter(is_discrete, joint.unknowns):
            raise Unsuited(f"`{each.name}` is not continuous")
        if (size := elements(self.nodes, joint)) > MAX_QUAP_UNKNOWNS:
            raise Unsuited(f"it takes {MAX_QUAP_UNKNOWNS} unknowns at most, not {size:,}")
        self._free = unconstrain(joint.unknowns)
        self._packing = Packing([node.axes for node in self.nodes], joint.sizes)
        pairs = zip(self._free.nodes, self._free.values.values(), self._packing.shapes, strict=True)
        self._is_bounded = self._packing.pack([np.full(s, z is not x) for z, x, s in pairs]) > 0
        with np.errstate(all="ignore"):
            peak = self._only_peak()
        # The transform's slopes carry the curvature back, since the gradient is zero at a mode.
        ahead, behind = (self._values(peak.place + h * peak.root.T) for h in (_PROBE, -_PROBE))
        self.mode, self._factor = self._values(peak.place[None])[0], (ahead - behind) / (2 * _PROBE)
        self.sd = np.sqrt((self._factor**2).sum(axis=0))
        if self._inside(self._proposed(1000, np.random.default_rng(0))).mean() < LEAST_SHARE:
            raise UnreliableFit(None, "the normal approximation lies outside the support", _SAMPLER)

    def draw(self, batch: tuple[int, ...], rng: np.random.Generator) -> Draws:
        """Truncated to the support."""
        count = math.prod(batch)
        kept = np.empty((0, len(self.mode)))
        while len(kept) < count:
            proposed = self._proposed(count + 100, rng)
            kept = np.concatenate([kept, proposed[self._inside(proposed)]])
        return self._unpacked(kept[:count].reshape(*batch, -1))

    def log_density(self, draws: Values) -> Array:
        """That of the approximation, up to a constant."""
        first = draws[self.nodes[0]]
        batch = first.shape[: first.ndim - len(self.nodes[0].axes)]
        offsets = (self._packing.pack([draws[n] for n in self.nodes], batch) - self.mode) / self.sd
        white = offsets @ np.linalg.pinv(self._factor / self.sd, rtol=1e-7)
        return np.asarray(-0.5 * (white**2).sum(axis=-1))

    def marginal(self, question: Question, drawn: Drawn) -> Marginal:
        expr = question.expr
        # An unknown that is reported may be one part of a bracket, such as `a` in `(a, b)[cafe]`.
        is_unknown = expr in self.nodes or (expr.op is Op.PICK and expr.args[0] in self.nodes)
        if not is_unknown or question.simulated:
            return drawn
        variable, sizes = question.unknowns[0], self.joint.sizes
        own = [self._unpacked(x)[variable.node] for x in (self.mode, self.sd)]
        own += fixed_bounds(variable, self.joint)
        mode, sd, *limits = (evaluate(expr, {variable.node: x}, sizes) for x in own)
        return _Normal(drawn, mode, sd, limits)

    def _unpacked(self, vectors: Array) -> Draws:
        return dict(zip(self.nodes, self._packing.unpack(vectors), strict=True))

    def _values(self, places: Array) -> Array:
        free = dict(zip(self._free.nodes, self._packing.unpack(places), strict=True))
        values = list(self._free.values.values())
        found = evaluate_all(values, {**self.joint.data, **free}, self.joint.sizes)
        return self._packing.pack(found, (len(places),))

    def _proposed(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(self.mode + rng.standard_normal((count, len(self.mode))) @ self._factor)

    def _inside(self, vectors: Array) -> Array:
        tests = [test for each in self.joint.unknowns for test in _support_tests(each)]
        values = {**self.joint.data, **self._unpacked(vectors)}
        failures = sum((total(1 - test, *test.axes) for test in tests), ZERO)
        return np.broadcast_to(evaluate(failures, values, self.joint.sizes) == 0, len(vectors))

    def _only_peak(self) -> Peak:
        joint, free = self.joint, self._free
        density = substitute([log_joint(joint)], free.values)[0]
        for each, z in zip(joint.unknowns, free.nodes, strict=True):
            if isinstance(support := each.distribution.support(), Simplex):
                # Shares ignore the mean of z, which would otherwise have no mode.
                density -= total(square(total(z, support.axis)), *each.plate)
        root, data, sizes = shrink(density, joint.data, joint.sizes)
        slopes = list(zip(gradient(root, free.nodes), (z.axes for z in free.nodes), strict=True))
        landscape = Kernel(root, slopes, free.nodes, sizes).bind(data, sizes)

        starts, scales = self._starts()
        usable = starts[np.isfinite(landscape(starts)[0])][: 12 if len(scales) <= 50 else 3]
        if not len(usable):
            raise UnreliableFit(
                None, "the data are impossible at every start that was tried", _SAMPLER
            )
        peaks = [climb(landscape, start, scales) for start in usable]
        best = max(peaks, key=lambda peak: peak.height + 0.01 * peak.is_settled)
        at_bound = self._is_bounded & ~(np.hypot.reduce(best.root, axis=1) < _AT_BOUND)
        if at_bound.any():
            raise self._refusal(
                "the mode of {} lies on a bound, where it has no curvature", at_bound
            )
        if not best.is_settled:
            raise UnreliableFit(None, "the posterior has no smooth peak to approximate", _SAMPLER)
        for other in peaks:
            is_heavy = other.is_settled and other.log_mass > best.log_mass + math.log(LEAST_SHARE)
            widths = np.hypot.reduce(other.root, axis=1)
            if (
                is_heavy
                and not best.is_at(other.place)
                and (widths < _AT_BOUND)[self._is_bounded].all()
            ):
                gaps = np.abs(other.place - best.place) / widths
                raise self._refusal(
                    "there are several modes, which differ in {}", gaps > gaps.max() / 3
                )
        return best

    def _starts(self) -> tuple[Array, Array]:
        """Points ever farther from the priors' centre, which owe nothing to the fit's seed."""
        rng = np.random.default_rng(0)
        drawn = Forward(self.joint).draw((400,), rng)
        lower, middle, upper = np.quantile(
            self._packing.pack([drawn[node] for node in self.nodes], (400,)), [0.25, 0.5, 0.75], 0
        )
        is_known = ~self._is_bounded & np.isfinite(upper - lower) & (upper > lower)
        centre, scales = np.where(is_known, middle, 0), np.where(is_known, upper - lower, 1)
        half = (
            rng.standard_normal((100, len(centre)))
            * np.resize([0.01, 0.3, 1, 1, 2, 3], 100)[:, None]
        )
        return centre + scales * np.stack([half, -half], axis=1).reshape(200, -1), scales

    def _refusal(self, message: str, chosen: Array) -> UnreliableFit:
        parts = zip(self.joint.unknowns, self._packing.slices, strict=True)
        named = [each for each, part in parts if chosen[part].any()]
        listed = ", ".join(f"`{each.name}`" for each in named)
        names = [each.name for each in named]
        return UnreliableFit(named[0].span, message.format(listed), _SAMPLER, unknowns=names)


class _Normal(Drawn):
    """An unknown's summary is the normal's own, as in the textbook, but kept within its bounds."""

    def __init__(self, drawn: Drawn, centre: Array, width: Array, limits: list[Array]) -> None:
        super().__init__(drawn.question, drawn.unknowns, drawn.batch, drawn.seed)
        self._centre, self._width, self._limits = centre, width, limits

    def mean(self) -> Array:
        return self._centre

    def mode(self) -> Array:
        return self._centre

    def sd(self) -> Array:
        return self._width

    def mcse_mean(self) -> Array:
        return np.zeros(self.shape)

    def hdi(self, mass: float) -> Array:
        return self.quantile([(1 - mass) / 2, (1 + mass) / 2])

    def _quantiles(self, chances: Array) -> Array:
        z = [NormalDist().inv_cdf(q) if 0 < q < 1 else (q - 0.5) * np.inf for q in chances]
        return np.asarray((self._centre + np.multiply.outer(z, self._width)).clip(*self._limits))


def _support_tests(variable: Variable) -> list[Expr]:
    x = variable.node
    match variable.distribution.support():
        case Interval() as support:
            tests = [contains(support, x, bounds=False)]
        case Increasing(axis, within):
            tests = [contains(within, x), where(position(axis) > 0, x > shift(x, axis, 1), 1)]
        case Simplex():
            tests = [x > 0]
        case _:
            tests = []
    return [*tests, variable.log_density() > -math.inf]
