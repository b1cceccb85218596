"""A joint's posterior density in the sampler's coordinates, compiled with its gradient."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ... import graph as g
from ...graph import ZERO, Array, Expr
from ...joint import Joint
from ...native import Kernel, Packing
from ...rewrite import regroup, shrink
from ...rewrite.centring import Effect, coordinates
from ...rewrite.gaussian_effects import exact_effect

_MOST_NUMBERS = 1 << 20
_NUDGE = 1e-4
_COLOURS = 32  # Groups are nudged in this many turns, lest they disturb each other's pull.


class Density:
    """The kernel's outputs are the gradient, each effect's w and pull, and the unknowns' values."""

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        terms = (g.total(each.log_density(), *each.plate) for each in joint.observed)
        likelihood, data, sizes = shrink(sum(terms, ZERO), joint.data, joint.sizes)

        began = time.process_time()
        self.free: list[Expr] = []
        self.effects: list[Effect] = []
        values: dict[Expr, Expr] = {}
        prior = ZERO
        exact, pull = exact_effect(joint.unknowns, likelihood, sizes) or (None, None)
        centred: list[Expr] = []
        for variable in sorted(joint.unknowns, key=lambda each: each is exact):
            own = coordinates(variable, values.__contains__, pull if variable is exact else None)
            centred += own.free if own.effect or variable is exact else []
            latent = own.effect.latent if own.effect else []
            value, term, *latent = g.substitute([own.value, own.log_density, *latent], values)
            values[variable.node] = value
            prior += g.total(term, *variable.plate)
            self.free += own.free
            if own.effect:
                self.effects.append(own.effect._replace(latent=latent))
        values = {each.node: values[each.node] for each in joint.unknowns}
        prior, data, sizes = shrink(prior, data, sizes)
        kernel = self._compile(prior + g.substitute([likelihood], values)[0], values, sizes)
        self.compile_s = time.process_time() - began

        self.tuning = {
            node: np.zeros(g.shape_of(node.axes, sizes))
            for information, potential in (effect.pull for effect in self.effects)
            for node in [*potential, *(node for row in information for node in row)]
        }
        self.program = kernel.bind({**data, **self.tuning}, sizes)
        self.values = Packing([node.axes for node in values], sizes)
        self.values_at = self.program.outputs.size - self.values.size
        self._slices = dict(zip(self.free, self.program.free.slices, strict=True))
        self.is_effect = np.zeros(self.program.free.size, bool)
        owners = np.zeros(self.program.free.size)
        for node, place in self._slices.items():
            self.is_effect[place] = node in centred
            owners[place] = place.stop - place.start
        # Single unknowns come first, then the elements of short vectors.
        self.top_level = np.argsort(owners, kind="stable")[: (owners <= 25).sum()]

    def _compile(self, density: Expr, values: dict[Expr, Expr], sizes: g.Sizes) -> Kernel:
        nudges = [node for effect in self.effects for node in effect.nudges]
        latent = [node for effect in self.effects for node in effect.latent]
        varying = self.free + nudges
        density, *shown = regroup([density, *latent, *values.values()], varying)
        outputs = [density, *g.gradient(density, varying), *shown]
        density, *outputs = regroup(g.substitute(outputs, dict.fromkeys(nudges, ZERO)), self.free)
        axes = [node.axes for node in [*varying, *nudges, *values]]
        return Kernel(density, list(zip(outputs, axes, strict=True)), self.free, sizes)

    def unpack(self, values: Array) -> dict[Expr, Array]:
        """Each unknown's draws, from the last of the kernel's outputs."""
        nodes = [variable.node for variable in self.joint.unknowns]
        return dict(zip(nodes, self.values.unpack(values), strict=True))

    def retune(self, arrays: Sequence[Array]) -> None:
        self.tuning = dict(zip(self.tuning, arrays, strict=True))
        self.program.update(self.tuning)

    def recentre(
        self,
        points: Array,
        evaluate: Callable[[Array], tuple[Array, Array]],
        rng: np.random.Generator,
    ) -> None:
        """Measure the data's pull on each effect around these points, which then lose meaning."""
        middle = points.mean(0)
        base, found = evaluate(np.vstack([middle, points]))[1], dict(self.tuning)
        first, count = len(self.free), sum(len(effect.free) for effect in self.effects)
        slices = self.program.outputs.slices
        for effect in self.effects:
            size, places = len(effect.free), [self._slices[node] for node in effect.free]
            groups = np.arange(places[0].stop - places[0].start)
            colours = min(len(groups), _COLOURS, max(_MOST_NUMBERS // len(middle), 2))
            moved = np.tile(middle, (size, colours, 1))
            for part, place in zip(moved, places, strict=True):
                part[groups % colours, groups + place.start] += rng.choice(
                    [-_NUDGE, _NUDGE], len(groups)
                )
            change = (
                evaluate(moved.reshape(-1, len(middle)))[1].reshape(size, colours, -1) - base[0]
            )
            pulls, latents = (
                np.array([groups + place.start for place in slices[start : start + size]]).T
                for start in (first, first + count)
            )
            pull, w = base[1:, pulls], base[1:, latents]
            pull_change, w_change = (
                change[:, groups[:, None] % colours, x] for x in (pulls, latents)
            )
            information, potential = _quadratic(pull, w, pull_change, w_change)
            packing = Packing([effect.free[0].axes], self.program.sizes)
            for i, row in enumerate(effect.pull.information):
                found[effect.pull.potential[i]] = packing.unpack(potential[:, i])[0]
                found |= {x: packing.unpack(information[:, i, j])[0] for j, x in enumerate(row)}
            first += size
        self.retune(list(found.values()))


def _quadratic(pull: Array, w: Array, pull_change: Array, w_change: Array) -> tuple[Array, Array]:
    """I and h for each group, such that pull ≈ h - I w. Arrays are (point, group, effect)."""
    spread = np.einsum("pgi,pgj->gij", w_change, w_change)
    response = -np.einsum("pgi,pgj->gij", w_change, pull_change)
    if w.shape[-1] == 1:
        curvatures, directions = (response / spread)[..., 0], np.ones_like(spread)
    else:
        usable = (np.isfinite(response).all((1, 2)) & (np.linalg.det(spread) > 0))[:, None, None]
        slope = np.linalg.solve(
            np.where(usable, spread, np.eye(w.shape[-1])), np.where(usable, response, 0)
        )
        curvatures, directions = np.linalg.eigh((slope + slope.mT) / 2)
    # Where the likelihood is not concave, or could not be measured, the prior alone decides.
    concave = (curvatures > 0) & (curvatures < np.inf)
    directions = directions * concave[:, None]
    information = directions * np.where(concave, curvatures, 0)[:, None] @ directions.mT
    potential = (
        information @ w.mean(0)[..., None] + directions @ directions.mT @ pull.mean(0)[..., None]
    )
    return information, np.nan_to_num(potential[..., 0], posinf=0, neginf=0)
