"""The values of the steps in `factors`, in NumPy and LAPACK."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def continued(term: Floats, gain: Floats, damping: Floats) -> Floats:
    term, gain, damping = np.broadcast_arrays(term, gain, damping)
    result = term.copy()
    for t in reversed(range(result.shape[-1] - 1)):
        later = result[..., t + 1]
        result[..., t] += gain[..., t] * later / (1 + damping[..., t] * later)
    return result


def cholesky(matrices: Floats) -> Floats:
    result = np.empty(matrices.shape)
    for each in np.ndindex(matrices.shape[:-2]):
        try:
            result[each] = np.linalg.cholesky(matrices[each])
        except np.linalg.LinAlgError:
            result[each] = np.nan
    return result


def cholesky_adjoint(factor: Floats, adjoint: Floats) -> Floats:
    """By Murray's formula, in "Differentiation of the Cholesky decomposition" (2016)."""
    inner = np.tril(factor.mT @ np.tril(adjoint))
    inverse = np.linalg.inv(factor)
    return np.asarray(inverse.mT @ (inner + np.tril(inner, -1).mT) @ inverse)


def solve(factor: Floats, vector: Floats, transposed: bool, plus: float) -> Floats:
    """By substitution, for all draws at once."""
    size = vector.shape[-1]
    matrix = factor.mT if transposed else factor
    result = np.zeros(np.broadcast_shapes(factor.shape[:-1], vector.shape))
    for i in range(size)[:: -1 if transposed else 1]:
        rest = vector[..., i] - np.vecdot(matrix[..., i, :], result)
        result[..., i] = rest / (matrix[..., i, i] + plus)
    return result
