"""The operations that an expression is made of."""

from enum import IntEnum, auto


class Op(IntEnum):
    """See `elementwise` and `structure` for what each means."""

    # Leaves.
    CONSTANT = auto()
    INPUT = auto()
    POSITION = auto()
    LENGTH = auto()

    # Element by element. Truth is 1 and falsehood 0.
    ADD = auto()
    MUL = auto()
    DIV = auto()
    NEG = auto()
    SQUARE = auto()
    POWER = auto()
    SQRT = auto()
    ABS = auto()
    FLOOR = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    LESS = auto()
    AT_MOST = auto()
    EQUAL = auto()
    WHERE = auto()
    EXP = auto()
    EXPM1 = auto()
    LOG = auto()
    LOG1P = auto()
    LOGISTIC = auto()
    SOFTPLUS = auto()
    SIN = auto()
    COS = auto()
    TANH = auto()
    LGAMMA = auto()
    DIGAMMA = auto()
    TRIGAMMA = auto()
    NORMAL_CDF = auto()
    LOG_NORMAL_CDF = auto()
    DETACH = auto()

    # Along an axis.
    SUM = auto()
    DOT = auto()
    LARGEST = auto()
    LOG_PRODUCT = auto()
    GATHER = auto()
    SCATTER = auto()
    STACK = auto()
    PICK = auto()
    RECUR = auto()

    # Factoring. See `factors`.
    CONTINUED = auto()
    CHOLESKY = auto()
    CHOLESKY_ADJOINT = auto()
    SOLVE = auto()


def is_elementwise(op: Op) -> bool:
    return Op.ADD <= op <= Op.DETACH
