"""The right side of `~`, as a distribution. Each argument is read as its domain demands."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..distributions import (
    KERNELS,
    PROCESSES,
    SPELLINGS,
    Censored,
    Distribution,
    Domain,
    Spelling,
    Transformed,
)
from ..distributions.correlated import MOST_CORRELATED
from ..errors import ModelError
from ..findings import Finding
from ..graph import Axis, Expr, Kind, inputs, placeholder, stack
from ..notation import Call, Name, Node, Text, Vector, written
from .arguments import matched
from .factors import labels_in
from .functions import FUNCTIONS
from .lengths import axis_from_use, own_axis, pairs_axis
from .outline import Declaration
from .scope import Scope, along, tagged
from .validation import Argument
from .vectors import MAX_ELEMENTS, check_plates, elements, moved, out_of_place
from .wording import counted, nearest

# These stay constants in a prior, because supports are read from them.
_BOUNDS = ("lower", "upper", "minimum", "values", "n")
# These families draw a vector whose length may be given as a last argument.
_SIZED = {"Ordered": "length", "Dirichlet": "length", "LKJ": "size"}
_OTHER_SPELLINGS = {
    **{"N": "Normal", "Gaussian": "Normal", "T": "StudentT", "Exp": "Exponential"},
    **{"MvNormal": "MVNormal", "multi_normal": "MVNormal", "dmvnorm": "MVNormal"},
    **{"dordlogit": "OrderedLogit", "dstudent": "StudentT", "dgampois": "NegativeBinomial"},
}


class Built(NamedTuple):
    """A distribution, with what its variable needs to know of how it was written."""

    distribution: Distribution
    arguments: list[Argument]
    constants: tuple[Expr, ...]
    levels: tuple[str, ...]


def build(scope: Scope, declaration: Declaration, *, is_prior: bool) -> Built:
    """A declaration's distribution, with its arguments on whatever rows they read."""
    builder = Builder(scope, declaration, is_prior)
    distribution = builder.distribution(declaration.statement.distribution)
    if declaration.is_transformed:
        distribution = builder.transformed(distribution)
    arguments = builder.arguments
    check_plates(scope, [each.expr for each in arguments], [each.node for each in arguments])
    return Built(distribution, arguments, tuple(builder.constants), builder.levels)


def check_family(scope: Scope, declaration: Declaration, distribution: Distribution) -> None:
    """Refuse a distribution that does not suit the left side, or the kind of its arguments."""
    if declaration.parts and not distribution.event_axes():
        raise ModelError(
            declaration.span,
            f"names in a bracket are drawn together, but `{distribution.name}` draws one number",
            f"To give each the same distribution, write `{', '.join(declaration.parts)} ~ ...`.",
        )
    for each in distribution.walk():
        if each.fixed_arguments and not all(map(scope.is_data, each.expressions())):
            raise ModelError(
                declaration.statement.distribution.span,
                f"`{each.name}` can read only `{declaration.name}` itself and fixed numbers",
                "Use a named distribution where the shape depends on other unknowns.",
            )


def uncensored(distribution: Distribution) -> Distribution:
    """The distribution of the true value, which is what a prediction is about."""
    if isinstance(distribution, Transformed):
        return distribution.replace(base=uncensored(distribution.base))
    return distribution.base if isinstance(distribution, Censored) else distribution


def check_spelling(call: Call) -> None:
    """Refuse a call that is to no known distribution."""
    name = call.function.name
    if name in SPELLINGS:
        return
    if name in FUNCTIONS:
        message, mend = f"`{name}` is not a distribution", "To define a name, write `=`, not `~`."
    elif name in KERNELS:
        message, mend = f"`{name}` is a kernel", f"Put it in a process: `GP({written(call)})`."
    else:
        near = _OTHER_SPELLINGS.get(name) or nearest(name, SPELLINGS)
        known = ", ".join(each for each in SPELLINGS if each[0].isupper())
        message = f"there is no distribution `{name}`"
        mend = f"Did you mean `{near}`?" if near else f"The distributions are {known}."
    raise ModelError(call.function.span, message, mend)


class Builder:
    """Builds one declaration's distribution, and any that are nested in it."""

    def __init__(self, scope: Scope, declaration: Declaration, is_prior: bool) -> None:
        self.scope, self.declaration, self.is_prior = scope, declaration, is_prior
        self.arguments: list[Argument] = []
        self.constants: list[Expr] = []
        self.levels: tuple[str, ...] = ()
        self.own = placeholder(f"#{declaration.name}")  # The variable, within a function of it.

    def distribution(self, call: Node) -> Distribution:
        if not isinstance(call, Call):
            message = f"a distribution is needed here, but `{written(call)}` is not one"
            raise ModelError(call.span, message, "Write one like `Normal(0, 1)`.")
        check_spelling(call)
        if call.function.name in PROCESSES:
            raise self.misplaced_process(call)
        family, keywords = _spelling(call)
        length = [_SIZED[family.__name__]] if family.__name__ in _SIZED else []
        optional = [key for key, name in keywords.items() if not family.fields[name].required]
        nodes = matched(call, [*keywords, *length], [*optional, *length])
        stated = nodes.pop(length[0], None) if length else None
        domains = {key: family.parameters[keywords[key]] for key in nodes}
        values = {key: self._argument(call, key, domains[key], nodes[key]) for key in nodes}

        settings: dict[str, Any] = {"variable": self.own} if "variable" in family.fields else {}
        if "axis" in family.fields:
            axis = settings["axis"] = self._axis(call, family.__name__, values, domains, stated)
            for key, domain in domains.items():
                if domain.is_vector:
                    values[key] = self._along(values[key], axis, domain, nodes[key])
                elif domain is Domain.CORRELATIONS:
                    pairs = settings["pairs"] = self._pairs(values[key], axis, nodes[key])
                    values[key] = self._along(values[key], pairs, domain, nodes[key])
        for key, value in values.items():
            if isinstance(value, Expr):
                values[key] = self.noted(call, key, keywords[key], domains[key], value, nodes[key])
        built = family(**{keywords[key]: value for key, value in values.items()}, **settings)
        if fault := built.fault():
            raise ModelError(call.span, fault)
        return built

    def noted(
        self, call: Call, key: str, parameter: str, domain: Domain, value: Expr, node: Node
    ) -> Expr:
        """An argument as its family is to have it, once it is listed for checking."""
        self.arguments.append(Argument(call.function.name, key, domain, value, node))
        return self._adjustable(self.arguments[-1], parameter)

    @staticmethod
    def misplaced_process(call: Call) -> ModelError:
        name = call.function.name
        return ModelError(
            call.span,
            f"`{name}` can only be the whole prior of an unknown that has an index",
            f"Write `f[t] ~ {name}(...)`, where `t` is a column, and use it: "
            "`y ~ Normal(f[t], sigma)`.",
        )

    def transformed(self, base: Distribution) -> Distribution:
        """The distribution of `y`, where a function of it has the distribution `base`."""
        target = self.declaration.target
        if self.declaration.indices:
            raise ModelError(
                target.span,
                "a function cannot wrap an unknown that has an index",
                "Give the prior to a name of its own, and define this one from it with `=`.",
            )
        with self._own_name_free():
            function = self.scope.value(target)
        self._require_number(function, target)
        if {each.node for each in self.scope.unknowns} & set(inputs(function)):
            message = "a function on the left side cannot read other unknowns"
            raise ModelError(target.span, message, "Move them to the right side.")
        self.arguments.append(Argument(base.name, "x", Domain.SHAPE, function, target))
        built = Transformed(base, function, self.own)
        if fault := built.fault():
            mend = f"Define it on a line of its own, `z = {written(target)}`, and observe `z`."
            raise ModelError(target.span, fault, mend)
        return built

    @contextmanager
    def _own_name_free(self) -> Iterator[None]:
        """Within this, the declared name means the argument of a function."""
        scope, name = self.scope, self.declaration.name
        before = scope.meanings, scope.defined, scope.held
        scope.meanings = {**scope.meanings, name: self.own}
        scope.defined, scope.held = {}, scope.held - {name}
        try:
            yield
        finally:
            scope.meanings, scope.defined, scope.held = before

    def _argument(self, call: Call, key: str, domain: Domain, node: Node) -> Any:
        if domain is Domain.DISTRIBUTION:
            return self.distribution(node)
        if domain is Domain.DISTRIBUTIONS:
            if not isinstance(node, Vector):
                mend = "Write one like `[Normal(a, 1), Normal(b, 1)]`."
                raise ModelError(node.span, f"`{key}` must be {domain.value}", mend)
            return tuple(map(self.distribution, node.items))
        if domain is Domain.SHAPE:
            with self._own_name_free():
                value = self.scope.value(node)
        elif call.function.name == "Candidates" and key == "values":
            return self._candidates(node)
        else:
            value = self.scope.value(node)
        if call.function.name == "Censored":
            self._require_recorded(value, key, node)
        if key == "until":
            self._require_same_scale(node)
            value = self._or_no_end(value)
        if not (domain.is_vector or domain is Domain.CORRELATIONS):
            self._require_number(value, node)
        return value

    def _require_number(self, value: Expr, node: Node) -> None:
        """One number for each draw: the only vector allowed is one that the index runs along."""
        axis = elements(value)
        if axis and not (
            self.declaration.indices and axis == own_axis(self.scope, self.declaration)
        ):
            raise out_of_place(self.scope, node, axis, None)

    def _require_recorded(self, value: Expr, key: str, node: Node) -> None:
        """An unknown that chose between a density and a chance would be judged by the units."""
        if self.scope.purpose == "fit" and any(
            x.node in inputs(value) for x in self.scope.unknowns
        ):
            message = f"`{key}` says what was recorded, so it cannot depend on an unknown"
            raise ModelError(node.span, message, "Give a column, or a condition on columns.")

    def _require_same_scale(self, end: Node) -> None:
        """An interval from `log(y)` to a plain column would mix two scales."""
        declaration = self.declaration
        if declaration.is_transformed and isinstance(end, Name) and self.scope.is_column(end):
            start = written(declaration.target)
            message = f"the interval starts at `{start}`, so its end must be on that scale too"
            raise ModelError(end.span, message, f"Put `{end.name}` through the same function.")

    def _or_no_end(self, value: Expr) -> Expr:
        """An empty cell of `until` says that the row is no interval: it ends where it starts."""
        scope, name = self.scope, self.declaration.name
        if not (scope.is_data(value) and scope.blanks_in(value) and name in scope.roles.outcomes):
            return value
        start = scope.observed_value(self.declaration.target)
        if start.axes != value.axes or not scope.is_data(start):
            return value
        cells = scope.cells(value)
        cells = np.where(np.isnan(cells), scope.array(start), cells)
        return scope.store(tagged(name, "until"), value.axes, cells)

    def _candidates(self, node: Node) -> Expr:
        """Numbers, labels (which count from 1), or the distinct values in a column."""
        scope, name = self.scope, self.declaration.name
        if isinstance(node, Vector) and any(isinstance(item, Text) for item in node.items):
            self.levels = labels_in(node)
            values = list(range(1, len(self.levels) + 1))
        else:
            value = scope.value(node)
            if not scope.is_data(value) or len(value.axes) != 1:
                mend = "Write `[0.1, 0.2]`, `seq(0, 1, 0.1)`, or the name of a column."
                raise ModelError(node.span, "candidates must be a list of fixed values", mend)
            cells = scope.cells(value)
            if along(Kind.ROWS, value.axes):
                distinct = np.unique(cells[~np.isnan(cells)])
                values = scope.freeze(f"candidates {name}", distinct.tolist)
                if scope.purpose == "fit" and (new := len(np.setdiff1d(distinct, values))):
                    message = (
                        f"The candidates for `{name}` are those of the first fit, without "
                        f"{counted(new, 'later value')} of `{written(node)}`. To allow for them, "
                        "list the candidates with `seq`, or fit all the rows afresh."
                    )
                    scope.note(Finding("data", message, new, node.span.line))
            else:
                values = cells.tolist()
        if not 0 < len(values) <= MAX_ELEMENTS:
            raise ModelError(node.span, f"there must be from 1 to {MAX_ELEMENTS:,} candidates")
        if len(set(values)) < len(values):
            raise ModelError(node.span, "a candidate is listed twice", "Add up its weights.")
        return stack(values, Axis(Kind.ELEMENTS, tagged(name, "candidates"), len(values)))

    def _axis(
        self,
        call: Call,
        family: str,
        values: dict[str, Any],
        domains: dict[str, Domain],
        stated: Node | None,
    ) -> Axis:
        """The axis along which a family's vectors run."""
        scope, declaration = self.scope, self.declaration
        vectors = [elements(values[key]) for key, domain in domains.items() if domain.is_vector]
        given = next(filter(None, vectors), None)
        if family == "Mixture":
            size = len(values["components"])
            return given if given and given.size == size else Axis(Kind.ELEMENTS, "parts", size)
        if family in ("Candidates", "Categorical", "OrderedLogit"):
            return given or Axis(Kind.ELEMENTS, "cuts", 1)
        if family == "LKJ" and stated is not None:
            size = scope.whole_number(stated, "`size`", 2, MOST_CORRELATED)
            found = axis_from_use(scope, declaration, family)
            fits = found and found.size == math.comb(size, 2)
            return found if found and fits else pairs_axis(scope, declaration.name, size, (), call)
        size = given.size if given else 0
        if stated is not None:
            size = scope.whole_number(stated, "`length`", 1, MAX_ELEMENTS)
        if axis := own_axis(scope, declaration):
            if stated is not None and size != axis.size:
                raise ModelError(stated.span, f"the left side has {axis.size} elements, not {size}")
            return axis
        if family == "Multinomial" and given:
            return given
        if size and family != "Dirichlet":
            return Axis(Kind.ELEMENTS, declaration.name, size)
        axis = axis_from_use(scope, declaration, family, stated=size)
        if axis and size in (0, axis.size):
            return axis
        if size:
            return Axis(Kind.ELEMENTS, declaration.name, size)
        if family in _SIZED:
            mend = f"Give its {_SIZED[family]} as a last argument: `{written(call)[:-1]}, 3)`."
        else:
            mend = "Name its elements in a bracket before `~`, or give its arguments as lists."
        raise ModelError(
            call.span, f"nothing says how many elements `{declaration.name}` has", mend
        )

    def _pairs(self, value: Expr, axis: Axis, node: Node) -> Axis:
        own = elements(value)
        if own and own.size == math.comb(axis.size, 2):
            return own
        return pairs_axis(self.scope, tagged(axis.name, "pairs"), axis.size, (), node)

    @staticmethod
    def _along(value: Expr, axis: Axis, domain: Domain, node: Node) -> Expr:
        """A vector argument on the family's axis. One number may serve for every element."""
        if elements(value):
            return moved(value, axis, node)
        if domain is Domain.SIMPLEX:
            mend = "Write a list like `[w, 1 - w]`, or use `softmax`."
            raise ModelError(node.span, f"`{written(node)}` must be {domain.value}", mend)
        return stack([value] * axis.size, axis)

    def _adjustable(self, argument: Argument, parameter: str) -> Expr:
        """A prior's number as a placeholder, so that changing it needs no new machine code."""
        expr = argument.expr
        if not self.is_prior or parameter in _BOUNDS or inputs(expr):
            return expr
        name = tagged(self.declaration.name, f"{len(self.constants)} {parameter}")
        self.constants.append(self.scope.store(name, expr.axes, self.scope.array(expr)))
        return self.constants[-1]


def _spelling(call: Call) -> Spelling:
    """The way of calling a family that fits the keywords used."""
    spellings = SPELLINGS[call.function.name]
    used = {keyword.name for keyword, _ in call.keywords}
    if call.args and len({each.family for each in spellings}) > 1:
        return spellings[0]
    return max(spellings, key=lambda each: len(used & each.keywords.keys()))
