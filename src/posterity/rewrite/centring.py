"""Coordinates in which group effects have no funnel.

An effect w with prior location m and scale s is sampled through z, where

    w = its conditional mean + z / sqrt(1 / s² + I)

and the data's pull on w is taken to be h - I w. That is the non-centred form where the data are
weak and the centred form where they are strong, element by element. Any I and h leave the
posterior unchanged, so they are run-time inputs, which warm-up measures.
"""

from collections.abc import Mapping
from typing import NamedTuple

from .. import distributions as d
from .. import graph as g
from ..graph import ZERO, Expr
from ..joint import Variable
from .processes import placed
from .unconstrain import constrain, free_node

Matrix = list[list[Expr]]
_NARROWEST = 1e-6  # A Beta or Gamma narrower than this has a density of pure rounding error.


class Pull(NamedTuple):
    """The gradient of the log likelihood by a group's effects w, as h - I w."""

    information: Matrix  # I, as its lower triangle.
    potential: list[Expr]  # h.


class Effect(NamedTuple):
    """The K effects of each group, and the inputs that say what the data hold on them."""

    free: list[Expr]
    latent: list[Expr]  # w, on the real line.
    nudges: list[Expr]  # Zeros added to w. The gradient by them is the data's pull.
    pull: Pull
    couplings: Mapping[Expr, list[Expr]] = {}  # By a leader's free node, how it shifts each h.

    def inputs(self) -> list[Expr]:
        rows = [*self.pull.information, self.pull.potential, *self.couplings.values()]
        return [node for row in rows for node in row]


class Coordinates(NamedTuple):
    """One unknown as a function of free placeholders, and their log prior density."""

    free: list[Expr]
    value: Expr
    log_density: Expr  # For each element of the variable's plate.
    effect: Effect | None = None


def coordinates(variable: Variable, is_tuned: bool, exact: Pull | None = None) -> Coordinates:
    """The expressions may still read the nodes of earlier unknowns."""
    prior = variable.distribution
    if isinstance(prior, d.Process):
        return _of_process(variable, prior, exact)
    if isinstance(prior, d.MVNormal):
        parts = _Parts(variable, prior.means(), prior.cholesky(), is_tuned, exact)
        density = sum((-0.5 * g.square(e) - g.LOG_ROOT_TWO_PI for e in parts.deviations), ZERO)
        return parts.coordinates(g.stack(parts.nudged, prior.axis), density)
    if standardised := prior.standardised():
        location, scale, standard = standardised
        parts = _Parts(variable, [location], [[scale]], is_tuned, exact)
        # A scale that is not positive must make the density vanish, as it would have.
        density = standard.log_density(parts.deviations[0]) + g.where(
            scale > 0, 0, g.MINUS_INFINITY
        )
        return parts.coordinates(parts.nudged[0], density)
    if rough := _rough_place(prior):
        parts = _Parts(variable, [rough[0]], [[rough[1]]], is_tuned)
        value, volume = constrain(parts.latent[0], prior.support())
        density = _density_at(variable, value) + volume + g.log(rough[1])
        if is_tuned and isinstance(prior, d.Beta | d.Gamma):
            density += g.where(rough[1] > _NARROWEST, 0, g.MINUS_INFINITY)
        return parts.coordinates(constrain(parts.nudged[0], prior.support())[0], density)
    z = free_node(variable)
    value, volume = constrain(z, prior.support())
    return Coordinates([z], value, _density_at(variable, value) + volume)


def _of_process(variable: Variable, prior: d.Process, exact: Pull | None) -> Coordinates:
    """Even a fixed prior is tuned, since the data correlate the noise behind its values."""
    z, information, potential, nudge = (
        g.placeholder(f"{role} {variable.node.detail}", prior.axis)
        for role in ("free", "information", "potential", "nudge")
    )
    if exact:
        return Coordinates([z], *placed(prior, z, exact.information[0][0], exact.potential[0]))
    w, density = placed(prior, z, information, potential)
    effect = Effect([z], [w], [nudge], Pull([[information]], [potential]))
    return Coordinates([z], w + nudge, density, effect)


def _density_at(variable: Variable, value: Expr) -> Expr:
    return g.substitute([variable.log_density()], {variable.node: value})[0]


def _rough_place(prior: d.Distribution) -> tuple[Expr, Expr] | None:
    """About where a bounded prior lies on the real line, and how widely."""
    if isinstance(prior, d.LogNormal):
        return prior.mu, prior.sigma
    if isinstance(prior, d.HalfNormal | d.HalfCauchy | d.HalfStudentT | d.Weibull):
        return g.log(prior.scale), g.ONE
    if isinstance(prior, d.Exponential):
        return -g.log(prior.rate), g.ONE
    if isinstance(prior, d.Gamma):
        return g.log(prior.shape) - g.log(prior.rate), g.sqrt(g.log1p(1 / prior.shape))
    if isinstance(prior, d.Beta):
        return g.log(prior.a) - g.log(prior.b), g.sqrt(g.log1p(1 / prior.a + 1 / prior.b))
    return None


class _Parts:
    """w = location + root × deviation, where `root` is lower triangular."""

    def __init__(
        self,
        variable: Variable,
        location: list[Expr],
        root: Matrix,
        is_tuned: bool,
        pull: Pull | None = None,
    ) -> None:
        size = range(len(location))

        def inputs(role: str, count: int = len(location)) -> list[Expr]:
            name = f"{role} {variable.node.detail}"
            return [g.placeholder(f"{name} {k}", *variable.plate) for k in range(count)]

        self.free = self.deviations = inputs("free")
        self.volume, self.effect = ZERO, None
        is_tuned = is_tuned and pull is None
        if is_tuned:
            pull = Pull([inputs(f"information {i}", i + 1) for i in size], inputs("potential"))
        if pull:
            self.deviations, self.volume = _deviations(self.free, location, root, *pull)
        self.latent = self.nudged = [location[i] + _dot(root[i], self.deviations) for i in size]
        if pull and is_tuned:
            self.effect = Effect(self.free, self.latent, inputs("nudge"), pull)
            self.nudged = [w + zero for w, zero in zip(self.latent, inputs("nudge"), strict=True)]

    def coordinates(self, value: Expr, density: Expr) -> Coordinates:
        return Coordinates(self.free, value, density + self.volume, self.effect)


def _deviations(
    z: list[Expr], location: list[Expr], root: Matrix, information: Matrix, potential: list[Expr]
) -> tuple[list[Expr], Expr]:
    """The prior's own standard coordinates, and the log Jacobian from z to them."""
    size = range(len(z))
    full = [[information[max(i, j)][min(i, j)] for j in size] for i in size]
    columns = [[root[i][j] for i in size[j:]] for j in size]

    def transposed_root_times(vector: list[Expr]) -> list[Expr]:
        return [_dot(columns[j], vector[j:]) for j in size]

    weighted = [transposed_root_times(row) for row in full]
    pull = transposed_root_times([potential[i] - _dot(full[i], location) for i in size])
    # Factor 1 + rootᵀ I root as C Cᵀ, solving with C as it is built. It is never singular.
    factor: Matrix = []
    inverse: list[Expr] = []
    solved: list[Expr] = []
    volume = ZERO
    for i in size:
        precision, row = transposed_root_times([each[i] for each in weighted]), list[Expr]()
        for j in size[:i]:
            row.append((precision[j] - _dot(row, factor[j])) * inverse[j])
        pivot = 1 + (precision[i] - _dot(row, row))
        volume -= 0.5 * g.log(pivot)
        factor.append(row)
        inverse.append(1 / g.sqrt(pivot))
        solved.append((pull[i] - _dot(row, solved)) * inverse[i])
    deviations: list[Expr] = []
    for i in reversed(size):
        later = _dot([factor[j][i] for j in size[i + 1 :]], deviations)
        deviations.insert(0, (solved[i] + z[i] - later) * inverse[i])
    return deviations, volume


def _dot(a: list[Expr], b: list[Expr]) -> Expr:
    """Over as many terms as the shorter list has."""
    return sum(map(Expr.__mul__, a, b), ZERO)
