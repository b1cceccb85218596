"""A joint's posterior density in the sampler's coordinates, compiled with its gradient."""

import time
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ... import graph as g
from ...graph import ZERO, Array, Expr
from ...joint import Joint
from ...native import Kernel, Packing
from ...rewrite import Reparameterised, likelihood_of, regroup, reparameterise

_SHORT = 25  # The elements of a vector this short count as top-level unknowns.


class Density:
    """The kernel's outputs are the gradient, each effect's pull and w, and the unknowns' values."""

    def __init__(self, joint: Joint, *, straighten: bool = False) -> None:
        self.joint = joint
        self.likelihood = likelihood_of(joint)
        began = time.process_time()
        model = reparameterise(self.likelihood, straighten=straighten)
        kernel = _compile(model)
        self.compile_s = time.process_time() - began

        self.effects = model.effects
        self.tuning = {
            node: np.zeros(g.shape_of(node.axes, model.sizes))
            for effect in model.effects
            for node in effect.inputs()
        }
        self.program = kernel.bind({**model.data, **self.tuning}, model.sizes)
        self.values = Packing([node.axes for node in model.values], model.sizes)
        self.values_at = self.program.outputs.size - self.values.size

        # Where things are, by free node: in a position, and among the outputs.
        self.places = dict(zip(model.free, self.program.free.slices, strict=True))
        tuned = [node for effect in model.effects for node in effect.free]
        outputs = iter(self.program.outputs.slices[len(model.free) :])
        self.pulls, self.latents = ({node: next(outputs) for node in tuned} for _ in range(2))
        values = dict(zip(model.values, outputs, strict=True))
        self.latents |= {free: values[node] for free, node in model.by_value.items()}
        lengths = [place.stop - place.start for place in self.places.values()]
        self.is_effect = np.repeat([node in model.centred for node in model.free], lengths)
        owners = np.repeat(lengths, lengths)
        self.top_level = np.argsort(owners, kind="stable")[: (owners <= _SHORT).sum()]

    def unpack(self, values: Array) -> dict[Expr, Array]:
        """Each continuous unknown's draws, from the last of the kernel's outputs."""
        nodes = [variable.node for variable in self.likelihood.unknowns]
        return dict(zip(nodes, self.values.unpack(values), strict=True))

    def retune(self, changes: Mapping[Expr, Array]) -> None:
        self.tuning = {**self.tuning, **changes}
        self.program.update(changes)


def _compile(model: Reparameterised) -> Kernel:
    nudges = tuple(node for effect in model.effects for node in effect.nudges)
    latent = [node for effect in model.effects for node in effect.latent]
    roots = (model.log_density, *latent, *model.values.values())
    axes = tuple(node.axes for node in [*model.free, *nudges, *nudges, *model.values])
    used = g.union(*axes, *(node.axes for node in g.ordered(roots)))
    sizes = tuple((axis, g.size_of(axis, model.sizes)) for axis in used)
    return _kernel(roots, tuple(model.free), nudges, axes, sizes)


@lru_cache(maxsize=32)  # Many fits of one model would otherwise spend a third of their time here.
def _kernel(
    roots: tuple[Expr, ...],
    free: tuple[Expr, ...],
    nudges: tuple[Expr, ...],
    axes: tuple[g.Axes, ...],
    sizes: tuple[tuple[g.Axis, int], ...],
) -> Kernel:
    varying = [*free, *nudges]
    density, *shown = regroup(roots, varying)
    outputs = [density, *g.gradient(density, varying), *shown]
    density, *outputs = regroup(g.substitute(outputs, dict.fromkeys(nudges, ZERO)), free)
    return Kernel(density, list(zip(outputs, axes, strict=True)), free, dict(sizes))
