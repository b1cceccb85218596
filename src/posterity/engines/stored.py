"""A posterior as a JSON header and plain arrays.

Draws from the sampler are kept whole. The other engines give the same answer every time, so only
their settings are kept, and nothing depends on how they arrange their work.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..diagnostics import Diagnostics
from ..errors import DataError
from ..graph import Array, shape_of
from ..joint import Joint
from .choice import fit, prior
from .posterior import Effort, Posterior, Sampled

_ABSURD = 1e300


def store(posterior: Posterior) -> tuple[dict[str, Any], dict[str, Array]]:
    """All that `restore` needs besides the joint. No key holds a name of the user's."""
    header = {
        "method": posterior.method,
        "seed": posterior.seed,
        "chains": posterior.batch[0],
        "draws": posterior.batch[1],
        "points": posterior.grid_points,
        "is_prior": posterior.is_prior,
        "effort": posterior.effort._asdict(),
    }
    arrays: dict[str, Array] = {}
    if sampled := posterior.sampled:
        groups: dict[str, Mapping[str, Any]] = {
            "unknowns": {each.name: sampled.draws[each.node] for each in sampled.joint.unknowns},
            "statistics": sampled.statistics,
            "tuning": sampled.tuning,
            **{
                field: {name: found[i] for name, found in sampled.diagnostics.items()}
                for i, field in enumerate(Diagnostics._fields)
            },
        }
        header["arrays"] = {group: list(members) for group, members in groups.items()}
        for group, members in groups.items():
            arrays |= {f"{group}.{i}": array for i, array in enumerate(members.values())}
    return header, arrays


def restore(joint: Joint, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Posterior:
    """The stored posterior of this joint. Nothing is sampled again."""
    seed, chains, draws = (int(header[name]) for name in ("seed", "chains", "draws"))
    method, effort = header["method"], Effort(**header["effort"])
    if header["is_prior"]:
        return replace(prior(joint, seed, draws, chains), effort=effort)
    if method != "nuts":
        points = header["points"]
        solved = fit(joint, method=method, seed=seed, draws=draws, chains=chains, points=points)
        return replace(solved, effort=effort)

    groups = {
        group: {name: arrays[f"{group}.{i}"] for i, name in enumerate(names)}
        for group, names in header["arrays"].items()
    }
    for each in joint.unknowns:
        found = groups["unknowns"].get(each.name)
        if found is None or found.shape != (chains, draws, *shape_of(each.node.axes, joint.sizes)):
            raise DataError(
                None, f"the saved draws of `{each.name}` do not match the model", "Fit it again."
            )
    for name in groups["rhat"]:
        shape = shape_of(joint.reported[name].axes, joint.sizes)
        figures = [groups[field][name] for field in Diagnostics._fields]
        if any(each.shape != shape or (each > _ABSURD).any() for each in figures):
            raise DataError(None, f"the saved diagnostics of `{name}` do not match the model")
    sampled = Sampled(
        joint,
        {each.node: groups["unknowns"][each.name] for each in joint.unknowns},
        {
            name: Diagnostics(*(groups[field][name] for field in Diagnostics._fields))
            for name in groups["rhat"]
        },
        groups["statistics"],
        groups["tuning"],
        effort,
    )
    return Posterior(method, joint, seed, sampled, (chains, draws), effort)
