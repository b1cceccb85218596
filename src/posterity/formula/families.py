"""What each family writes for the outcome, and the scale that it sets for the priors."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..belief.arguments import one_of
from ..data.column import natural_order
from ..errors import DataError, ModelError
from ..graph import Array
from ..joint.factors import are_numerals
from ..joint.outline import is_call, is_condition, key_of
from ..joint.wording import listing
from ..notation import Name, Node, names_in, written
from ..notation.formula import Formula
from ..notation.printer import quote_label, spelt
from .sheet import Sheet

WIDTH = 2.5  # Of every prior, in the outcome's units. The figure is rstanarm's.


class Outcome(NamedTuple):
    """An outcome's statements, and where it lies on the scale of the linear predictor."""

    lines: list[str]
    linear: str  # What the terms add up to, like `logit(p)`.
    centre: float
    unit: float = 1.0
    priors: tuple[str, ...] = ()
    cuts: str | None = None  # The name of the cut points, which stand in for an intercept.


def figure(value: float, scale: float | None = None) -> str:
    """A number rounded to two digits of a scale, by default its own."""
    rounded = round(value, 1 - math.floor(math.log10(scale or abs(value))))
    return f"{rounded + 0.0:.15g}"


def family_of(formula: Formula, family: object) -> str:
    """The family's name, once it is seen to suit the formula."""
    if family is None:
        family = "binomial" if formula.trials else "gaussian"
    if isinstance(family, str):
        family = _OTHER_NAMES.get(family.lower(), family.lower())
    name = one_of("family", family, FAMILIES)
    if formula.trials and name != "binomial":
        message = f"trials belong to the family binomial, not {name}"
        raise ModelError(formula.trials.span, message, "For an exposure, add `offset(log(n))`.")
    return name


def _measured(sheet: Sheet, formula: Formula, offset: Array, *, robust: bool = False) -> Outcome:
    values = _filled(sheet, formula.outcome, _numbers(sheet, formula.outcome) - offset)
    centre, unit = float(values.mean()), float(values.std())
    if not unit > 1e-14 * abs(centre):
        message = f"`{written(formula.outcome)}` is the same on every row, so it gives no scale"
        raise ModelError(formula.outcome.span, message, "Write the model in the notation.")
    mu, sigma = sheet.fresh("mu"), sheet.fresh("sigma")
    law, priors = f"Normal({mu}, {sigma})", [f"{sigma} ~ HalfNormal({figure(WIDTH * unit)})"]
    if robust:
        nu = sheet.fresh("nu")
        law = f"StudentT({nu}, {mu}, {sigma})"
        priors.append(f"{nu} ~ Truncated(Gamma(2, 0.1), lower=1)")
    is_function = len(names_in(formula.outcome)) == 1
    lines = _observing(sheet, formula.outcome, law, as_it_is=is_function)
    return Outcome(lines, mu, centre, unit, tuple(priors))


def _student(sheet: Sheet, formula: Formula, offset: Array) -> Outcome:
    return _measured(sheet, formula, offset, robust=True)


def _successes(sheet: Sheet, formula: Formula, offset: Array) -> Outcome:
    node, p = formula.outcome, sheet.fresh("p")
    trials = np.ones(sheet.rows)
    if formula.trials:
        values, trials = _numbers(sheet, node), sheet.values(formula.trials)
        lines = _observing(sheet, node, f"Binomial({spelt(formula.trials)}, {p})")
    elif sheet.has_labels(node):
        name, labels, values = sheet.labels(node, na_is_empty=True)
        if len(labels) > 2:
            message = f"`{name.name}` has more than two labels: {listing(labels)}"
            mend = (
                f"Say which is a success, like `{spelt(name)} == {quote_label(labels[0])} ~ ...`."
            )
            raise ModelError(node.span, message, mend)
        lines = [f"{spelt(name)} == {quote_label(labels[1])} ~ Bernoulli({p})"]
    else:
        values = sheet.values(node)
        if not np.isin(_filled(sheet, node, values), (0, 1)).all():
            y = written(node)
            mend = f"For counts, write `{y} | trials(n)`. Or name the success, like `{y} == 2`."
            raise ModelError(node.span, f"`{y}` has values other than 0 and 1", mend)
        lines = _observing(sheet, node, f"Bernoulli({p})")
    hits, misses = (_filled(sheet, node, x).clip(0).sum() + 0.5 for x in (values, trials - values))
    centre = math.log(hits / misses) - float(_filled(sheet, node, offset).mean())
    return Outcome(lines, f"logit({p})", centre)


def _counted(sheet: Sheet, formula: Formula, offset: Array, *, spread: bool = False) -> Outcome:
    node, rate = formula.outcome, sheet.fresh("rate")
    values = _numbers(sheet, node)
    exposure = np.logaddexp.reduce(_filled(sheet, node, offset + 0 * values))
    centre = math.log(np.nansum(values.clip(0)) + 0.5) - float(exposure)
    law, priors = f"Poisson({rate})", []
    if spread:
        size = sheet.fresh("size")
        law, priors = f"NegativeBinomial({rate}, {size})", [f"{size} ~ LogNormal(1, 2)"]
    return Outcome(_observing(sheet, node, law), f"log({rate})", centre, priors=tuple(priors))


def _negative_binomial(sheet: Sheet, formula: Formula, offset: Array) -> Outcome:
    return _counted(sheet, formula, offset, spread=True)


def _ordinal(sheet: Sheet, formula: Formula, offset: Array) -> Outcome:
    node = formula.outcome
    name, labels, _ = sheet.labels(node, na_is_empty=True)
    is_chosen = is_call(node, "levels") or list(labels) != natural_order(labels)
    if not (is_chosen or are_numerals(labels)):
        example = f"levels({spelt(name)}, [{', '.join(map(quote_label, labels[:8]))}])"
        mend = f"List them from lowest to highest before `~`, in this form: `{example}`."
        raise ModelError(node.span, f"the order of the labels of `{name.name}` is not stated", mend)
    if () not in formula.terms:
        message = "an ordinal outcome has cut points, so there is no intercept to remove"
        raise ModelError(node.span, message, "Leave out the `0` or the `- 1`.")
    phi, cuts = sheet.fresh("phi"), sheet.fresh("cuts")
    centre = float(_filled(sheet, node, offset).mean())
    return Outcome([f"{spelt(name)} ~ OrderedLogit({phi}, {cuts})"], phi, centre, cuts=cuts)


def _numbers(sheet: Sheet, node: Node) -> Array:
    if is_call(node, "factor", "levels") or (
        sheet.has_labels(node) and sheet.column(sheet.subject(node)).kind == "text"
    ):
        message = f"`{written(node)}` holds labels, but this family needs numbers"
        raise ModelError(node.span, message, "Use the family bernoulli or ordinal.")
    return sheet.values(node)


def _filled(sheet: Sheet, node: Node, values: Array) -> Array:
    if np.isnan(values).all():
        raise DataError(sheet.dataset.source, f"no row has all that `{written(node)}` needs")
    return np.asarray(values[~np.isnan(values)])


def _observing(sheet: Sheet, node: Node, law: str, *, as_it_is: bool = False) -> list[str]:
    """The statement that observes an outcome, after one that names it if it is worked out."""
    if as_it_is or isinstance(node, Name) or (is_condition(node) and key_of(node)):
        return [f"{spelt(node)} ~ {law}"]
    name = sheet.fresh("outcome")
    return [f"{name} = {spelt(node)}", f"{name} ~ {law}"]


FAMILIES: dict[str, Callable[[Sheet, Formula, Array], Outcome]] = {
    "gaussian": _measured,
    "student": _student,
    "bernoulli": _successes,
    "binomial": _successes,
    "poisson": _counted,
    "negative_binomial": _negative_binomial,
    "ordinal": _ordinal,
}
_OTHER_NAMES = {
    **{"normal": "gaussian", "t": "student", "cumulative": "ordinal"},
    **dict.fromkeys(
        ["negbinomial", "negativebinomial", "negative binomial", "negative-binomial"],
        "negative_binomial",
    ),
}
