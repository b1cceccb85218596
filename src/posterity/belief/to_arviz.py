"""A belief as ArviZ's tree of labelled arrays."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import engines
from ..engines import Posterior
from ..engines.question import MAX_DRAWN_VALUES, elements
from ..errors import ModelError, UnreliableFit
from ..graph import ONE, Array, Axes, Axis, Expr, Kind, evaluate, shape_of, spread
from ..joint import Joint, Variable, is_discrete
from ..simulate import by_draws
from ..version import __version__
from .arguments import one_of

if TYPE_CHECKING:
    import xarray

_BEFORE = ("prior", "prior_predictive")
_AFTER = ("posterior", "posterior_predictive", "log_likelihood", "log_prior", "observed_data")
GROUPS = (*_AFTER, "sample_stats", *_BEFORE)
_SAMPLES = ("chain", "draw")
_MOST_PRIOR_DRAWS = 1_000
_BY_ROW = ("posterior_predictive", "log_likelihood", "prior_predictive")
_MOST_UNASKED = 25_000_000  # Values in a group of rows × draws: 200 MB.


class _Field(NamedTuple):
    """One array of a group. An outcome's keeps only the rows that count."""

    expr: Expr
    axes: Axes
    variable: Variable | None = None
    is_value: bool = True  # And not a log density.


def to_arviz(posterior: Posterior, groups: object) -> xarray.DataTree:
    """See `Belief.to_arviz`."""
    try:
        import xarray
    except ImportError:
        mend = "Install posterity with its `arviz` extra, or run `pip install xarray`."
        raise ModelError(None, "`to_arviz` needs xarray", mend) from None
    many = groups if isinstance(groups, Iterable) and not isinstance(groups, str) else [groups]
    wanted = list(GROUPS) if groups is None else [one_of("groups", name, GROUPS) for name in many]
    export = _Export(posterior)
    fields = {name: export.fields(name) for name in wanted}
    sizes = {name: export.size(name, group) for name, group in fields.items()}
    if groups is None and (large := [x for x in _BY_ROW if sizes[x] > _MOST_UNASKED]):
        wanted = [name for name in wanted if name not in large]
        warnings.warn(
            f"{', '.join(large)} would take {sum(sizes[x] for x in large) * 8e-9:.1f} GB, so "
            "to_arviz left them out. Name any that you need in `groups`.",
            stacklevel=3,
        )
    total = sum(sizes[name] for name in wanted)
    if total > MAX_DRAWN_VALUES:
        message = f"these groups would hold {total:,} values, and the limit is {MAX_DRAWN_VALUES:,}"
        raise ModelError(
            None, message, 'Ask for fewer, like `groups=["posterior", "sample_stats"]`.'
        )
    about = {"inference_library": "posterity", "inference_library_version": __version__}
    about |= {"method": posterior.method, "seed": str(posterior.seed)}
    tree = {}
    for name in wanted:
        try:
            arrays = export.arrays(name, fields[name])
        except UnreliableFit as error:
            mend = f"{error.mend} Or leave `{name}` out of `groups`."
            raise UnreliableFit(error.place, error.message, mend) from None
        if arrays:
            tree[name] = xarray.Dataset(
                {k: xarray.DataArray(**x) for k, x in arrays.items()}, attrs=about
            )
    return xarray.DataTree.from_dict(tree)


class _Export:
    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.joint = posterior, posterior.joint

    @cached_property
    def prior(self) -> Posterior:
        if self.posterior.is_prior:
            return self.posterior
        draws = min(math.prod(self.posterior.batch), _MOST_PRIOR_DRAWS)
        return engines.prior(self.joint, self.posterior.seed, draws, 1)

    def fields(self, group: str) -> dict[str, _Field]:
        """What a group holds, by name."""
        joint = self.joint
        if group == "sample_stats" or (self.posterior.is_prior and group in _AFTER):
            return {}
        if group in ("posterior", "prior"):
            unknowns = {each.node: each for each in joint.unknowns}
            return {name: _Field(x, x.axes, unknowns.get(x)) for name, x in joint.reported.items()}
        if group in ("log_prior", "log_likelihood"):
            variables = joint.unknowns if group == "log_prior" else joint.observed
            return {x.name: _Field(x.log_density(), x.plate, x, False) for x in variables}
        variables = joint.observed + joint.forecasts * (group != "observed_data")
        return {each.name: _Field(each.node, each.node.axes, each) for each in variables}

    def size(self, group: str, fields: Mapping[str, _Field]) -> int:
        """How many values a group holds."""
        draws = 1 if group == "observed_data" else math.prod(self.posterior.batch)
        if group in _BEFORE and not self.posterior.is_prior:
            draws = min(draws, _MOST_PRIOR_DRAWS)
        return draws * elements([each.expr for each in fields.values()], self.joint)

    def arrays(self, group: str, fields: Mapping[str, _Field]) -> dict[str, dict[str, Any]]:
        """The arguments of each `DataArray`."""
        if group == "sample_stats":
            statistics = self.posterior.sampled.statistics if self.posterior.sampled else {}
            return {
                name: _array(x.astype(bool) if name == "diverging" else x, _counted(x.shape))
                for name, x in statistics.items()
            }
        if group == "observed_data":
            values = [np.array(self.joint.data[each.expr]) for each in fields.values()]
        else:
            belief = self.prior if group in _BEFORE and fields else self.posterior
            values = _drawn(belief, list(fields.values()), group.endswith("predictive"))
        # A tree takes a slash for a path.
        return {
            name.replace("/", "∕"): self._labelled(name, field, array)
            for (name, field), array in zip(fields.items(), values, strict=True)
        }

    def _labelled(self, name: str, field: _Field, values: Array) -> dict[str, Any]:
        joint, variable = self.joint, field.variable
        batch = values.ndim - len(field.axes)
        coords = _counted(values.shape[:batch])
        coords |= {self._dimension(axis): _labels(axis, joint) for axis in field.axes}
        if variable is not None and variable.seen is not ONE:
            # Outcomes may lack different rows, so each has a dimension of its own.
            seen, rows = joint.data[variable.seen] > 0, self._dimension(field.axes[0])
            values = values.compress(seen, axis=batch)
            own = f"{name}_{rows}".replace("/", "∕")
            coords = {
                own if k == rows else k: x[seen] if k == rows else x for k, x in coords.items()
            }
        elif variable in joint.observed and not variable.plate:  # ArviZ wants rows to leave out.
            values, items = np.expand_dims(values, batch), list(coords.items())
            coords = dict([*items[:batch], ("single_row", np.array([1])), *items[batch:]])
        attrs = {}
        if variable is not None and field.is_value:
            attrs = {"levels": list(variable.levels)} if variable.levels else {}
            if is_discrete(variable) and (np.abs(values) < 2**53).all() and not (values % 1).any():
                values = values.astype(np.int64)  # ArviZ picks its plots by the type.
        return _array(values, coords) | {"attrs": attrs}

    def _dimension(self, axis: Axis) -> str:
        name = axis.name.replace("rows", "row") if axis.kind is Kind.ROWS else axis.name
        name = re.sub(r"\W+", "_", name).strip("_")
        twins = sorted({x for x in self._axes if x.name == axis.name})
        name += f"_{twins.index(axis) + 1}" * (len(twins) > 1)
        taken = {*_SAMPLES, "sample", *self.joint.reported, *(x.name for x in self.joint.variables)}
        while name in taken:
            name += "_dim"
        return name

    @cached_property
    def _axes(self) -> set[Axis]:
        return {axis for each in self.joint.variables for axis in each.node.axes}


def _drawn(belief: Posterior, fields: Sequence[_Field], redraws: bool) -> list[Array]:
    """Each field at every draw, shaped (chain, draw, *axes)."""
    if not fields:
        return []
    joint, count = belief.joint, math.prod(belief.batch)
    known = belief.flat_draws
    results = [np.empty((count, *shape_of(each.axes, joint.sizes))) for each in fields]
    rng = np.random.default_rng([belief.seed, 10])
    redraw, needed = joint.observed * redraws, [each.expr for each in fields]
    for part, values in by_draws(joint, known, count, rng, redraw=redraw, needed=needed):
        for each, result in zip(fields, results, strict=True):
            found = evaluate(each.expr, values, joint.sizes)
            result[part] = spread(found, each.expr.axes, each.axes, joint.sizes)
    return [result.reshape(belief.batch + result.shape[1:]) for result in results]


def _labels(axis: Axis, joint: Joint) -> Array:
    if axis in joint.labels:
        return np.array(joint.labels[axis])
    return np.arange(1, shape_of((axis,), joint.sizes)[0] + 1)


def _counted(batch: tuple[int, ...]) -> dict[str, Array]:
    return dict(zip(_SAMPLES, map(np.arange, batch), strict=False))


def _array(values: Array, coords: Mapping[str, Array]) -> dict[str, Any]:
    return {"data": values, "coords": coords, "dims": list(coords)}
