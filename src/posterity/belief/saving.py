"""Saving a belief, and opening it again without sampling."""

import math
import os
import sys
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from .. import engines
from ..data import Dataset
from ..errors import PosterityError
from ..findings import Check, Finding
from ..graph import Array
from ..joint import bind
from ..notation import parse
from ..show.estimates import MASS, records, strict
from ..show.files import PathLike
from ..version import __version__
from .archive import damaged, pack, unpack
from .arguments import refusal
from .asking import reported
from .belief import Belief
from .fitting import Settings, Source

_MAX_LISTED_ELEMENTS = 1_000


def save(belief: Belief, path: PathLike) -> None:
    """See `Belief.save`."""
    joint = belief.posterior.joint
    data, data_arrays = joint.dataset.store()
    posterior, posterior_arrays = engines.store(belief.posterior)
    header = {
        "versions": {
            "posterity": __version__,
            "numpy": np.__version__,
            "python": sys.version.split()[0],
        },
        "model": belief.source._asdict(),
        "settings": belief.settings._asdict(),
        "results": _results(belief),
        "findings": [strict(finding._asdict()) for finding in belief.findings],
        "frozen": joint.frozen,
        "posterior": posterior,
        "data": data,
    }
    arrays = {f"data/{key}": array for key, array in data_arrays.items()}
    pack(path, header, arrays | {f"posterior/{key}": x for key, x in posterior_arrays.items()})


def load(path: PathLike) -> Belief:
    """The belief that `Belief.save` wrote. Nothing in the file is executed."""
    if not isinstance(path, str | os.PathLike):
        raise refusal("path", "a file's name", path)
    header, arrays = unpack(path)
    try:
        return _restored(header, arrays)
    except (
        PosterityError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
    ) as error:
        raise damaged(os.fspath(path)) from error


def _results(belief: Belief) -> dict[str, Any]:
    """The summary, for whoever reads the file without posterity. Long vectors are left out."""
    return {
        name: strict(record)
        for each in reported(belief.posterior).values()
        if np.prod(each.marginal.shape) <= _MAX_LISTED_ELEMENTS
        for name, record in zip(each.names(), records(each, MASS), strict=True)
    }


def _restored(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Belief:
    def within(folder: str) -> dict[str, Array]:
        return {k.removeprefix(folder): x for k, x in arrays.items() if k.startswith(folder)}

    source = Source(header["model"]["text"], str(header["model"]["file"]))
    stored = header["posterior"]
    Settings.checked(**{name: stored[name] for name in ("seed", "draws", "chains", "points")})
    if not all(0 <= cost < math.inf for cost in stored["effort"].values()):
        raise ValueError("the effort is not made of costs")
    joint = bind(
        parse(*source),
        Dataset.restore(header["data"], within("data/")),
        frozen=header["frozen"],
        purpose="prior" if stored["is_prior"] else "fit",
    )
    return Belief(
        source,
        Settings.checked(**header["settings"]),
        engines.restore(joint, stored, within("posterior/")),
        tuple(_finding(**each) for each in header["findings"]),
    )


def _finding(check: Check, message: str, value: float | None, line: int | None) -> Finding:
    if check not in get_args(Check):
        raise ValueError(f"there is no check {check!r}")
    return Finding(check, str(message), value and float(value), line and int(line))
