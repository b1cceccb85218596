"""From a bound model to a checked posterior."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import engines
from ..data import Dataset, read
from ..engines import Posterior
from ..findings import Finding
from ..graph import Array
from ..joint import Joint, wanted
from ..notation import Statement
from ..show.table import Table
from .arguments import chosen_seed, one_of, whole
from .progress import progress_bar

MAX_CHAINS = 256
MAX_DRAWS = 10_000_000
MAX_POINTS = 10_000_000


class Source(NamedTuple):
    """A model's text, and what messages call it."""

    text: str
    file: str


class Settings(NamedTuple):
    """How a fit was asked for. An update asks in the same way."""

    method: str
    seed: int
    draws: int | None
    chains: int
    points: int | None
    checks: bool

    @staticmethod
    def checked(
        method: object = "auto",
        seed: object = None,
        draws: object = None,
        chains: object = 4,
        points: object = None,
        checks: object = True,
    ) -> "Settings":
        """Settings from what a user gave, with a seed chosen if there is none."""
        return Settings(
            one_of("method", method, engines.METHODS),
            chosen_seed(seed),
            None if draws is None else whole("draws", draws, 1, MAX_DRAWS),
            whole("chains", chains, 1, MAX_CHAINS),
            None if points is None else whole("points", points, 2, MAX_POINTS),
            bool(checks),
        )


def read_for(
    statements: Sequence[Statement], data: object, sheet: str | int | None, also: Sequence[str] = ()
) -> Dataset:
    """Data, read with the knowledge of what a model wants from them, and what else is."""
    if isinstance(data, Table):
        data = data.columns
    needs = wanted(statements)
    return read(data, needs._replace(names=[*needs.names, *also]), sheet=sheet)


def solve(
    joint: Joint,
    settings: Settings,
    *,
    tuning: dict[str, Array] | None = None,
    progress: bool = True,
    threads: int | None = None,
) -> tuple[Posterior, tuple[Finding, ...]]:
    """The posterior, and all that the data, the engine and the checks have to say."""
    with progress_bar(progress) as report:
        posterior = engines.fit(
            joint,
            method=settings.method,
            seed=settings.seed,
            draws=settings.draws,
            chains=settings.chains,
            points=settings.points,
            tuning=tuning,
            progress=report,
            threads=None if threads is None else whole("threads", threads, 1, MAX_CHAINS),
        )
    findings = [*joint.findings, *posterior.findings]
    if settings.checks:
        from .. import checks

        findings += checks.run(posterior)
    return posterior, tuple(dict.fromkeys(findings))
