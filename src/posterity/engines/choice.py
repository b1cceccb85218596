"""The choice of an engine."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

from ..errors import ModelError, UnreliableFit
from ..graph import Array
from ..joint import Joint, Role, is_discrete
from .closed import Conjugate, direct
from .enumeration import Enumerated, enumerate_all
from .forward import Forward
from .posterior import Effort, Posterior, Solution
from .question import elements
from .states import States
from .target import MAX_COORDINATES, Unsuited, Unsure

METHODS = ("auto", "enumerate", "conjugate", "grid", "quap", "nuts")
DRAWS = 1000
_FEW_STATES = 5000
_AUTO = "Leave the method as `auto`, and `points` unset."
_FEWER = "Give the unknowns fewer values, or continuous priors."


def fit(
    joint: Joint,
    *,
    method: str = "auto",
    seed: int,
    draws: int | None = None,
    chains: int = 4,
    points: int | None = None,
    tuning: dict[str, Array] | None = None,
    progress: Callable[[str, float], None] | None = None,
    threads: int | None = None,
) -> Posterior:
    """The posterior, by the cheapest engine that can vouch for its answer, or by the one named."""
    _check_call(method, points)
    start = time.process_time()
    if method == "auto" and points is None:
        solution = _automatic(joint)
    elif method == "nuts" and joint.unknowns:
        solution = None
    else:
        solution = _named(joint, "grid" if points else method, points)
    effort = Effort(time.process_time() - start)
    if solution:
        batch = chains, draws or DRAWS
        return Posterior(solution.method, joint, seed, solution, batch, effort, grid_points=points)

    from .nuts import sample

    sampled = sample(
        joint,
        seed=seed,
        draws=draws,
        chains=chains,
        tuning=tuning,
        progress=progress,
        threads=threads,
    )
    shape = next(iter(sampled.draws.values())).shape
    effort = sampled.effort._replace(cpu_s=sampled.effort.cpu_s + effort.cpu_s)
    return Posterior("nuts", joint, seed, sampled, (shape[0], shape[1]), effort)


def prior(joint: Joint, seed: int, draws: int | None = None, chains: int = 4) -> Posterior:
    """The belief before the data: any observed outcomes are ignored.

    Its method is `enumerate`, `grid`, `direct` (independent priors, in closed form) or `simulate`.
    """
    start = time.process_time()
    bare = replace(joint, variables=tuple(v for v in joint.variables if v.role is Role.UNKNOWN))
    solution = _first(bare, _finite, direct, enumerate_all, _quick_grid) or Forward(joint)
    effort = Effort(time.process_time() - start)
    batch = chains, draws or DRAWS
    return Posterior(solution.method, joint, seed, solution, batch, effort, is_prior=True)


def _automatic(joint: Joint) -> Solution | None:
    if all(map(is_discrete, joint.unknowns)):
        return _named(joint, "enumerate", None)
    return _first(joint, Conjugate, _quick_grid)


def _first(joint: Joint, *engines: Callable[[Joint], Solution]) -> Solution | None:
    for engine in engines:
        with suppress(Unsuited):
            return engine(joint)
    return None


def _named(joint: Joint, method: str, points: int | None) -> Solution:
    try:
        if method == "enumerate" or not joint.unknowns:
            return _enumerated(joint)
        if method == "conjugate":
            return Conjugate(joint)
        if method == "quap":
            from .quap import Quadratic

            return Quadratic(joint)
        if points:
            from .even import Even

            return Even(joint, points)
        return _patient_grid(joint)
    except Unsure as reason:
        message = f"the `{method}` method cannot vouch for an answer: {reason}"
        names = [each.name for each in joint.unknowns]
        raise UnreliableFit(None, message, _AUTO, unknowns=names) from None
    except Unsuited as reason:
        is_only_way = all(map(is_discrete, joint.unknowns)) and method == "enumerate"
        message = f"the `{method}` method does not suit this model: {reason}"
        raise ModelError(None, message, _FEWER if is_only_way else _AUTO) from None


def _finite(joint: Joint) -> Solution:
    return Enumerated(States(joint, _FEW_STATES).add_finite(joint.unknowns))


def _enumerated(joint: Joint) -> Solution:
    """One table of all the combinations is the easiest to follow, while it is short."""
    return _first(joint, _finite, _separate) or enumerate_all(joint)


def _separate(joint: Joint) -> Solution:
    from .separate import Separate

    return Separate(joint)


def _quick_grid(joint: Joint) -> Solution:
    smooth = [each.node for each in joint.unknowns if not is_discrete(each)]
    if elements(smooth, joint) > MAX_COORDINATES:  # Asked here to spare most fits the import.
        raise Unsuited("there are too many unknowns")
    from .grid import Grid

    return Grid(joint).verified()


def _patient_grid(joint: Joint) -> Solution:
    from .grid import PATIENT, Grid

    return Grid(joint, PATIENT).verified()


def _check_call(method: str, points: int | None) -> None:
    if method not in METHODS:
        raise ModelError(
            None, f"there is no method {method!r}", f"Use one of {', '.join(METHODS)}."
        )
    if points is None:
        return
    if method not in ("auto", "grid"):
        message = f"`points` sets the size of an even grid, so it cannot go with `{method}`"
        raise ModelError(None, message, "Use the method `grid`, or leave out `points`.")
    if not isinstance(points, Integral) or points < 2:
        raise ModelError(None, f"`points` must be a whole number from 2 up, not {points!r}")
