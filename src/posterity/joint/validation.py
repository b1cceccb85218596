"""Checks of arguments against their domains, and of observations against their supports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data import Column
from ..data.column import quoted
from ..distributions import (
    Censored,
    Counts,
    Distribution,
    Domain,
    Finite,
    Increasing,
    Integers,
    Interval,
    Simplex,
    contains,
)
from ..errors import DataError, ModelError, PosterityError, Span
from ..graph import (
    ONE,
    ZERO,
    Array,
    Axes,
    Expr,
    Kind,
    Op,
    absolute,
    equal,
    floor,
    inputs,
    lift,
    ordered,
    spread,
    total,
    where,
)
from ..notation import Index, Name, Node, names_in, written
from .ranges import Range, hull, is_whole, probe
from .scope import Scope, along
from .wording import numeral

_ROUNDING = 1e-7  # How far a probe may stray from a domain before it counts.
_POSITIVE = (
    Domain.POSITIVE,
    Domain.NON_NEGATIVE,
    Domain.POSITIVE_VECTOR,
    Domain.WEIGHTS,
    Domain.COUNT,
)
_LIMITS: dict[Domain, Range] = {
    **dict.fromkeys(_POSITIVE, (0, np.inf)),
    **dict.fromkeys([Domain.UNIT, Domain.OPEN_UNIT, Domain.FLAG, Domain.SIMPLEX], (0, 1)),
    **dict.fromkeys([Domain.CORRELATIONS, Domain.SIGNED_UNIT], (-1, 1)),
    Domain.INCREASING: (-np.inf, np.inf),
}


class Argument(NamedTuple):
    """One argument of a distribution, and where it was written."""

    family: str
    keyword: str
    domain: Domain
    expr: Expr
    node: Node

    @property
    def rule(self) -> str:
        return f"`{self.keyword}` of `{self.family}` must be {self.domain.value}"


class Mask(NamedTuple):
    """The rows that count."""

    axes: Axes
    where: Array


EVERY_ROW = Mask((), np.array(True))


def is_fixed(scope: Scope, expr: Expr) -> bool:
    """Whether the data settle an expression, observed outcomes included."""
    return all(node in scope.data for node in inputs(expr))


def first_wrong(scope: Scope, expr: Expr, wrong: Array, counts: Mask) -> tuple[int, ...] | None:
    """The first cell that is wrong, is not a filler, and is on a row that counts."""
    if not wrong.any():
        return None
    masks = [counts, *(Mask(blank.axes, ~blank.where) for blank in scope.blanks_in(expr))]
    for axes, rows in masks:
        if set(axes) <= set(expr.axes):
            wrong = wrong & spread(rows, axes, expr.axes, scope.sizes)
    return tuple(map(int, np.argwhere(wrong)[0])) if wrong.any() else None


def _error(
    scope: Scope, expr: Expr, cell: tuple[int, ...], span: Span, message: str, mend: str = ""
) -> PosterityError:
    """An error at the cell of the data that an expression reads, or else in the model."""
    columns = [scope.sources[node] for node in inputs(expr) if node in scope.sources]
    if along(Kind.ROWS, expr.axes):
        return DataError(scope.place(expr.axes, cell[0]), f"{message} (line {span.line})", mend)
    if columns:
        return DataError(columns[0].place(0), f"{message} (line {span.line})", mend)
    return ModelError(span, message, mend)


def _unguarded(root: Expr) -> list[Expr]:
    """The nodes of an expression that are sure to be used: those outside any `if`."""
    return ordered([root], lambda node: node.op is Op.WHERE)


def require_finite(scope: Scope, root: Expr, node: Node, counts: Mask = EVERY_ROW) -> None:
    """Refuse data for which a part of an expression, such as `log(x)`, has no finite value."""
    fixed: set[Expr] = set()
    for each in ordered([root]):
        if each in scope.data if each.op is Op.INPUT else fixed.issuperset(each.args):
            fixed.add(each)
    for part in ordered([root], lambda each: each in fixed or each.op is Op.WHERE):
        if part in fixed and part.op is not Op.INPUT:
            cell = first_wrong(scope, part, ~np.isfinite(scope.array(part)), counts)
            if cell is not None:
                raise _not_finite(scope, part, cell, node)


def _not_finite(scope: Scope, part: Expr, cell: tuple[int, ...], node: Node) -> PosterityError:
    row = cell[0] if along(Kind.ROWS, part.axes) else 0
    columns = {c.name: c for each in inputs(part) if (c := scope.sources.get(each)) is not None}
    cells = " and ".join(f"`{name}` is {quoted(c.text(row))}" for name, c in columns.items())
    message = f"`{written(node)}` has no finite value" + (f" where {cells}" if cells else "")
    mend = "Look for a logarithm or root of a number that is too small, or a division by 0."
    return _error(scope, part, cell, node.span, message, mend)


def check_arguments(scope: Scope, arguments: Sequence[Argument], counts: Mask = EVERY_ROW) -> None:
    """Refuse arguments that are outside their domains, or can be."""
    for argument in arguments:
        expr, node = argument.expr, argument.node
        if argument.domain is not Domain.BOUND:
            require_finite(scope, expr, node, counts)
        if argument.domain is Domain.SHAPE:
            continue
        if is_fixed(scope, expr):
            values = scope.array(expr)
            cell = first_wrong(scope, expr, ~argument.domain.holds(values), counts)
            if cell is not None:
                found = _shown(values[cell[:-1]] if argument.domain.is_vector else values[cell])
                subject = f"`{written(node)}`" if names_in(node) else "it"
                message = f"{argument.rule}, but {subject} is {found}"
                raise _error(scope, expr, cell, node.span, message)
        elif scope.purpose != "predict":
            _check_reach(scope, argument)


def _shown(values: Array) -> str:
    if not np.ndim(values):
        return numeral(float(values))
    return f"[{', '.join(f'{value:.6g}' for value in values[:8])}{', ...' * (len(values) > 8)}]"


def _check_reach(scope: Scope, argument: Argument) -> None:
    """Refuse an argument that some values of the unknowns would put outside its domain."""
    text = written(argument.node)
    for part in _unguarded(argument.expr):
        if part.op in (Op.LOG, Op.SQRT) and _escape(scope, part.args[0], Domain.NON_NEGATIVE):
            function = "logarithm" if part.op is Op.LOG else "square root"
            message = f"`{text}` takes the {function} of something that can be negative"
            raise ModelError(argument.node.span, message, _POSITIVE_PRIOR.format("that unknown"))
    if problem := _escape(scope, argument.expr, argument.domain):
        message = f"{argument.rule}, but `{text}` {problem}"
        raise ModelError(argument.node.span, message, _mend(scope, argument))


def _escape(scope: Scope, expr: Expr, domain: Domain) -> str | None:
    """How an expression can leave a domain, if it can."""
    if domain not in _LIMITS or is_fixed(scope, expr):
        return None
    (least, most), (low, high) = _LIMITS[domain], hull(scope, expr)
    must_be_whole = domain in (Domain.COUNT, Domain.FLAG) and not is_whole(scope, expr)
    supports = (each.distribution.support() for each in scope.variables if each.node is expr)
    proper = {Domain.SIMPLEX: Simplex, Domain.INCREASING: Increasing}.get(domain)
    jointly = proper is not None and not isinstance(next(supports, None), proper)
    if least <= low and high <= most and not (must_be_whole or jointly):
        return None
    for x in probe(scope, expr):
        with np.errstate(all="ignore"):
            if (x < least - _ROUNDING).any():
                return "can be negative" if least == 0 else f"can be below {least}"
            if (x > most + _ROUNDING).any():
                return f"can be above {most}"
            if must_be_whole and (abs(x - np.round(x)) > _ROUNDING).any():
                return "can be a fraction"
            if domain is Domain.SIMPLEX and (abs(x.sum(-1) - 1) > 1e-4).any():
                return "can have another total"
            if domain is Domain.INCREASING and (np.diff(x) < -_ROUNDING).any():
                return "can be out of order"
    return None


_POSITIVE_PRIOR = "Give {} a prior on positive numbers, like `HalfNormal(1)` or `Exponential(1)`."


def _mend(scope: Scope, argument: Argument) -> str:
    node, domain = argument.node, argument.domain
    name = node.name if isinstance(node, Name) else argument.keyword
    core = node.target if isinstance(node, Index) else node
    is_drawn = isinstance(core, Name) and core.name in scope.outline.declared
    match domain:
        case Domain.SIMPLEX:
            return "Use `softmax(...)`, an unknown with a `Dirichlet` prior, or `[w, 1 - w]`."
        case Domain.INCREASING:
            return "Give the cutpoints one prior: `cuts ~ Ordered(Normal(0, 1.5))`."
        case Domain.CORRELATIONS:
            return "Give the correlations a prior like `R ~ LKJ(2)`."
        case Domain.SIGNED_UNIT:
            return "Give it a prior like `Uniform(-1, 1)` or `Beta(2, 2)`."
        case Domain.COUNT | Domain.FLAG:
            return "Give it a prior on whole numbers, like `Candidates([10, 20, 30])`."
        case Domain.UNIT | Domain.OPEN_UNIT if is_drawn:
            return f"Give `{written(core)}` a prior between 0 and 1, like `Beta(2, 2)`."
        case Domain.UNIT | Domain.OPEN_UNIT:
            return f"Define it through a link: `logit({name}) = ...`."
    if is_drawn:
        return _POSITIVE_PRIOR.format(f"`{written(core)}`")
    link = f"Define it through a link, `log({name}) = ...`, or give"
    return f"{link} its unknowns priors on positive numbers, like `HalfNormal(1)`."


def check_conditions(scope: Scope, distribution: Distribution, span: Span, counts: Mask) -> None:
    """Refuse arguments that cannot go together."""
    for each in distribution.walk():
        for condition, wording in each.conditions():
            if is_fixed(scope, condition):
                cell = first_wrong(scope, condition, scope.array(condition) == 0, counts)
                if cell is not None:
                    raise _error(scope, condition, cell, span, f"in `{each.name}`, {wording}")


def check_observed(
    scope: Scope, name: str, x: Expr, distribution: Distribution, span: Span, counts: Mask
) -> None:
    """Refuse observations that the distribution could not give, whatever the unknowns."""
    family = f"its distribution on line {span.line}"
    for holds, bound, wording in _requirements(scope, x, distribution):
        cell = first_wrong(scope, holds, scope.array(holds) == 0, counts)
        if cell is None:
            continue
        row = cell[:1] if along(Kind.ROWS, holds.axes) else ()
        column, values = scope.sources.get(x), scope.array(x)
        own = values[row] if along(Kind.ROWS, x.axes) else values
        limit = scope.array(bound)[row if along(Kind.ROWS, bound.axes) else ()]
        found = _cell_text(column, x, row) or _shown(own)
        place = column.place(*row or [0]) if column else scope.place(holds.axes, *row or [0])
        message = f"`{name}` is {found}, but {family} gives {wording.format(_shown(limit))}"
        raise DataError(place, message, _observed_mend(distribution, name, own))


def _cell_text(column: Column | None, x: Expr, row: tuple[int, ...]) -> str | None:
    is_plain = column is not None and not along(Kind.ELEMENTS, x.axes) and x.op is Op.INPUT
    return quoted(column.text(*row or [0])) if column is not None and is_plain else None


def _requirements(
    scope: Scope, x: Expr, distribution: Distribution
) -> list[tuple[Expr, Expr, str]]:
    """What must be true of `x`, each with the bound that its wording quotes."""
    found = []
    whole = (equal(floor(x), x), ZERO, "only whole numbers")
    lower: Expr | None = None
    upper: Expr | None = None
    match support := distribution.support():
        case Interval(lower, upper) | Increasing(_, Interval(lower, upper)):
            pass
        case Integers(lower, upper):
            found.append(whole)
        case Finite(values) if is_fixed(scope, values):
            found.append((contains(support, x), values, "only {}"))
        case Counts(axis, size):
            lower = ZERO
            found.append(whole)
            if is_fixed(scope, size):
                found.append((equal(total(x, axis), size), size, "counts that add up to {}"))
        case Simplex(axis):
            found.append((x > 0, ZERO, "only shares above {}"))
            found.append((absolute(total(x, axis) - 1) <= 1e-5, ONE, "shares that add up to {}"))
    closed = distribution.includes_bounds or not isinstance(support, Interval)
    for each in distribution.walk():
        if isinstance(each, Censored) and each.until is not None and is_fixed(scope, each.until):
            end = each.until if each is distribution else x
            found.append((x <= end, end, "nothing above its `until`, which is {}"))
    exact = distribution.has_density_at(x)  # A censored value may sit on a bound.
    exact = exact if is_fixed(scope, exact) else ONE
    if lower is not None:
        lower = lower if is_fixed(scope, lower) else lift(hull(scope, lower)[0])
        rule = (
            (x >= lower, "nothing below {}")
            if closed
            else (where(exact, x > lower, x >= lower), "only values above {}")
        )
        found.append((rule[0], lower, rule[1]))
    if upper is not None:
        upper = upper if is_fixed(scope, upper) else lift(hull(scope, upper)[1])
        rule = (
            (x <= upper, "nothing above {}")
            if closed
            else (where(exact, x < upper, x <= upper), "only values below {}")
        )
        found.append((rule[0], upper, rule[1]))
    return found


def _observed_mend(distribution: Distribution, name: str, value: Array) -> str:
    if distribution.name in ("OrderedLogit", "Categorical"):
        return f"Categories count from 1. To list others, write `{name} = levels({name}, [...])`."
    if isinstance(distribution.support(), Integers) and ((value > 0) & (value < 1)).all():
        return "Give the count itself, not a share."
    return "Correct the cell, or choose a distribution that allows this value."
