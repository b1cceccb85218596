"""A finite unknown with one value for each group or row, where each is weighed on its own."""

from dataclasses import replace

import numpy as np

from ..distributions import Candidates
from ..errors import ModelError
from ..graph import ONE, ZERO, evaluate, placeholder, spread, total
from ..joint import Joint
from ..rewrite.finite import sum_out
from .closed import Closed
from .enumeration import impossible
from .target import Unsuited


class Separate(Closed):
    """A thousand patients, each sick or not, make 2,000 states here and not 2^1000."""

    method = "enumerate"

    def __init__(self, joint: Joint) -> None:
        variable, *others = joint.unknowns
        if others or not variable.node.axes:
            raise Unsuited("the unknowns cannot be weighed one at a time")
        terms = [each.log_density() for each in joint.observed]
        try:
            factors, ((node, axis, listed, logs),), data = sum_out([variable], terms, joint)
        except ModelError as error:
            raise Unsuited(error.message) from None
        if listed.ndim > 1:
            raise Unsuited("the elements act together")
        whole = sum((total(each, *each.axes) for each in factors), ZERO)
        self.log_evidence = float(evaluate(whole, data, joint.sizes))
        if not np.isfinite(self.log_evidence):
            raise impossible(joint, joint.observed[0], "candidate")

        axes = (*node.axes, axis)
        table = spread(evaluate(logs, data, joint.sizes), logs.axes, axes, joint.sizes)
        weights = np.exp(table - table.max(axis=-1, keepdims=True))
        values, chances = placeholder("#values", axis), placeholder("#chances", *axes)
        variable = replace(variable, distribution=Candidates(values, chances, axis), seen=ONE)
        solved = joint.with_data({values: listed, chances: weights})
        super().__init__(replace(solved, variables=(variable,)))
