"""Mathematical functions as branch-free IR of any vector width, with no tables or library calls."""

from collections.abc import Callable

from ...graph import Op
from ..builder import Value
from .elementary import exp, exp_non_positive, expm1, log, log1p, log1p_unit, logistic, softplus
from .special import digamma, lgamma, log_normal_cdf, normal_cdf

FUNCTIONS: dict[Op, Callable[[Value], Value]] = {
    Op.EXP: exp,
    Op.EXPM1: expm1,
    Op.LOG: log,
    Op.LOG1P: log1p,
    Op.LOGISTIC: logistic,
    Op.SOFTPLUS: softplus,
    Op.LGAMMA: lgamma,
    Op.DIGAMMA: digamma,
    Op.NORMAL_CDF: normal_cdf,
    Op.LOG_NORMAL_CDF: log_normal_cdf,
}

__all__ = ["FUNCTIONS", "exp", "exp_non_positive", "log", "log1p", "log1p_unit"]
