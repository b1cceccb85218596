"""A prior with no exact form, drawn forwards through the model."""

import numpy as np

from ..joint import Joint
from .posterior import Draws, Solution


class Forward(Solution):
    """Independent draws from the priors, each given those before it."""

    method = "simulate"

    def __init__(self, joint: Joint) -> None:
        self.joint = joint

    def draw(self, batch: tuple[int, ...], rng: np.random.Generator) -> Draws:
        from ..simulate import simulate

        nodes = [each.node for each in self.joint.unknowns]
        drawn = simulate(self.joint, {}, batch, rng, needed=nodes)
        return {node: drawn[node] for node in nodes}
