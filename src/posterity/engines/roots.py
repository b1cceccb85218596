"""Many roots at once, without SciPy's optimisers, which are slow to import."""

from collections.abc import Callable

import numpy as np

from ..graph import Array

EPSILON = float(np.finfo(float).eps)
LARGEST_ARCSINH = 710.0  # Of any float. A search on that scale needs finite ends.
_MAX_STEPS = 200


def solve(f: Callable[[Array], Array], a: Array, b: Array, tolerance: Array | float = 0.0) -> Array:
    """Where `f > 0` starts or stops holding between `a` and `b`, element by element.

    This is Chandrupatla's (1997) method: inverse quadratic interpolation where that is safe, and
    bisection elsewhere. Where there is no such place, it gives the end with `f` nearer to 0.
    """
    fa, fb = f(a), f(b)
    a, b, fa, fb = np.broadcast_arrays(a, b, fa, fb)
    with np.errstate(all="ignore"):
        done = (fa > 0) == (fb > 0)
        share = np.nan_to_num(fa / (fa - fb), nan=0.5).clip(0.01, 0.99)
        for _ in range(_MAX_STEPS):
            if done.all():
                break
            x = np.where(done, a, a + share * (b - a))
            fx = f(x)
            same = (fx > 0) == (fa > 0)
            c, fc = np.where(same, a, b), np.where(same, fa, fb)
            b, fb = np.where(same, b, a), np.where(same, fb, fa)
            a, fa = x, fx
            least = (2 * EPSILON * np.abs(a) + tolerance) / np.abs(b - a)
            done |= ~(least < 0.5)
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            quadratic = fa / (fb - fa) * fc / (fb - fc)
            quadratic += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
            safe = (phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi)
            share = np.minimum(np.maximum(np.where(safe, quadratic, 0.5), least), 1 - least)
    return np.where(np.abs(fb) < np.abs(fa), b, a)
