"""The steps that factor a precision or a covariance, and their derivatives.

A square matrix runs along an axis and that axis's `twin`. A vector runs along the axis itself.
"""

from .axis import Axis
from .elementwise import equal, square, where
from .expr import Expr, intern
from .op import Op
from .structure import gather, position, recur, shift, total


def continued(term: Expr, gain: Expr, damping: Expr, axis: Axis) -> Expr:
    """The continued fraction x[t] = term[t] + gain[t] x[t + 1] / (1 + damping[t] x[t + 1]).

    Past the axis's end, x is 0.
    """
    return intern(Op.CONTINUED, (term, gain, damping), axis, (axis,))


def twin(axis: Axis) -> Axis:
    """The axis of a square matrix's columns, which must be given the same size."""
    return axis._replace(name=f"{axis.name}`twin")


def across(vector: Expr, axis: Axis) -> Expr:
    """A vector, laid along the columns of a matrix."""
    return gather(vector, axis, position(twin(axis)))


def identity(axis: Axis) -> Expr:
    return equal(position(axis), position(twin(axis)))


def diagonal(matrix: Expr, axis: Axis) -> Expr:
    return total(where(identity(axis), matrix, 0), twin(axis))


def times(matrix: Expr, vector: Expr, axis: Axis, *, transposed: bool = False) -> Expr:
    """The product of a matrix, or of its transpose, and a vector."""
    if transposed:
        return gather(total(matrix * vector, axis), twin(axis), position(axis))
    return total(matrix * across(vector, axis), twin(axis))


def cholesky(matrix: Expr, axis: Axis) -> Expr:
    """The lower factor of a symmetric matrix. It holds NaN if that is not positive definite."""
    return intern(Op.CHOLESKY, (matrix,), axis, matrix.axes)


def solve(
    factor: Expr, vector: Expr, axis: Axis, *, transposed: bool = False, plus: float = 0
) -> Expr:
    """Solve with a `cholesky` factor, to whose diagonal `plus` is added."""
    return intern(Op.SOLVE, (factor, vector), (axis, transposed, plus), (axis,))


def adjoint_of(node: Expr, argument: int, g: Expr) -> Expr:
    """An argument's share of the adjoint `g` of one of these steps."""
    axis = node.detail
    if node.op is Op.CONTINUED:
        _, gain, damping = node.args
        later = shift(node, axis, -1)
        share = 1 / (1 + damping * later)
        carried = recur(shift(gain * square(share), axis, 1), g, axis)
        return [carried, carried * later * share, -carried * gain * square(later * share)][argument]
    if node.op is Op.CHOLESKY:
        # The symmetric S for which S L has the same lower half as g, halved.
        whole = g if g.axes == node.axes else g + 0 * identity(axis)
        return 0.5 * intern(Op.CHOLESKY_ADJOINT, (node, whole), axis, node.axes)
    if node.op is Op.SOLVE:
        axis, transposed, plus = axis
        back = solve(node.args[0], g, axis, transposed=not transposed, plus=plus)
        left, right = (node, back) if transposed else (back, node)
        # The upper half is left as it falls: that of a factor is constant.
        return back if argument else -left * across(right, axis)
    raise NotImplementedError("a Cholesky factor has no second derivative")
