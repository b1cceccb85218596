"""A joint's posterior density in the sampler's coordinates, compiled with its gradient."""

import time
from collections.abc import Mapping

import numpy as np

from ... import graph as g
from ...graph import ZERO, Array, Expr
from ...joint import Joint
from ...native import Kernel, Packing
from ...rewrite import Reparameterised, likelihood_of, regroup, reparameterise

_SHORT = 25  # The elements of a vector this short count as top-level unknowns.


class Density:
    """The kernel's outputs are the gradient, each effect's pull and w, and the unknowns' values."""

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        self.likelihood = likelihood_of(joint)
        began = time.process_time()
        model = reparameterise(self.likelihood)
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
    nudges = [node for effect in model.effects for node in effect.nudges]
    latent = [node for effect in model.effects for node in effect.latent]
    varying = model.free + nudges
    density, *shown = regroup([model.log_density, *latent, *model.values.values()], varying)
    outputs = [density, *g.gradient(density, varying), *shown]
    density, *outputs = regroup(g.substitute(outputs, dict.fromkeys(nudges, ZERO)), model.free)
    axes = [node.axes for node in [*varying, *nudges, *model.values]]
    return Kernel(density, list(zip(outputs, axes, strict=True)), model.free, model.sizes)
