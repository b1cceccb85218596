"""Derivatives the slow way, to judge the exact ones by."""

import numpy as np

from posterity.graph import evaluate, spread


def finite_differences(output, node, values, sizes, step=1e-6):
    """The derivative of the sum of `output` by each element of `node`, in one batch."""
    at = np.asarray(values[node], dtype=float)
    nudges = step * np.eye(at.size).reshape(at.size, *at.shape)
    moved = evaluate(output, {**values, node: at + np.stack([nudges, -nudges])}, sizes)
    moved = np.broadcast_to(moved, (2, at.size, *moved.shape[moved.ndim - len(output.axes) :]))
    return (moved[0] - moved[1]).reshape(at.size, -1).sum(-1).reshape(at.shape) / (2 * step)


def evaluate_on(expr, axes, values, sizes):
    return spread(evaluate(expr, values, sizes), expr.axes, axes, sizes)
