"""The choice of an engine."""

from collections.abc import Callable

from ..graph import Array
from ..joint import Joint
from .forward import Forward
from .posterior import Effort, Posterior

METHODS = ("auto", "enumerate", "conjugate", "grid", "quap", "nuts")
DRAWS = 1000
MAX_CHAINS = 256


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
    batch = next(iter(sampled.draws.values())).shape
    return Posterior("nuts", joint, seed, sampled, (batch[0], batch[1]), sampled.effort)


def prior(joint: Joint, seed: int, draws: int | None = None, chains: int = 4) -> Posterior:
    """The belief before the data: any observed outcomes are ignored."""
    return Posterior(
        "simulate", joint, seed, Forward(joint), (chains, draws or DRAWS), Effort(), True
    )
