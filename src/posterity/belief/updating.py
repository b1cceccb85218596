"""Updating: one fit on all the data, never an approximation made from the last fit's draws."""

from collections.abc import Mapping
from typing import Any

from ..data import read
from ..errors import ModelError
from ..joint import bind, extended
from .belief import Belief
from .fitting import Settings, read_for, solve


def update(
    belief: Belief,
    data: object,
    changes: Mapping[str, Any],
    sheet: str | int | None,
    progress: bool,
) -> Belief:
    """See `Belief.update`."""
    settings = _changed(belief.settings, changes)
    old = belief.posterior.joint
    new = read_for(old.statements, data, sheet)
    if belief.posterior.is_prior:
        # What the prior was given, such as a number of trials, holds unless it is given again.
        kept = [name for name, c in old.dataset.items() if c.single and new.find(name) is None]
        joint = bind(old.statements, read([new, old.dataset.keep(kept)]))
    else:
        joint = bind(old.statements, extended(old, new), frozen=old.frozen)
    sampled = belief.posterior.sampled
    solved = solve(joint, settings, tuning=sampled.tuning if sampled else None, progress=progress)
    return Belief(belief.source, settings, *solved)


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    for name in changes:
        if name not in Settings._fields:
            known = ", ".join(Settings._fields)
            raise ModelError(None, f"`update` has no setting `{name}`", f"It has {known}.")
    if changes.get("method", "grid") != "grid":
        settings = settings._replace(points=None)
    return Settings.checked(**settings._asdict() | dict(changes))
