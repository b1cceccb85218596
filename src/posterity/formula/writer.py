"""The text of the model that a formula stands for."""

from collections.abc import Sequence

import numpy as np

from ..belief.arguments import words
from ..belief.fitting import read_for
from ..data import Dataset
from ..data.wanted import fold
from ..distributions.correlated import MOST_CORRELATED
from ..errors import DataError, ModelError, printable
from ..joint.outline import is_call
from ..notation import PRECEDENCE, Definition, Name, Node, children, names_in
from ..notation.formula import Formula, Varying, parse_formula
from ..notation.printer import spelt
from .design import Moments, Predictor, predictors, related, spreads
from .families import FAMILIES, WIDTH, Outcome, family_of, figure
from .sheet import Sheet

_LINE = 88


def write(
    text: object, data: object, family: object, sheet: str | int | None
) -> tuple[str, Dataset]:
    """A formula's model in the notation, and the data as they were read."""
    text = words("formula", text, "y ~ x")
    outline = parse_formula(text)
    name = family_of(outline, family)
    if data is None:
        raise DataError(None, "a formula needs data, since its priors are scaled to them")
    reading = [Definition(Name("", x.span), None, x, x.span) for x in outline.expressions()]
    dataset = read_for(reading, data, sheet)
    formula = parse_formula(text, dataset)
    _refuse_outcome_as_predictor(formula)
    try:
        with np.errstate(over="raise", invalid="ignore"):
            return _Writer(formula, Sheet(dataset, formula.expressions()), name).text(), dataset
    except (FloatingPointError, OverflowError):
        message = "the numbers in the formula are too large or too small to scale priors by"
        raise DataError(dataset.source, message, "Change their units.") from None


def _refuse_outcome_as_predictor(formula: Formula) -> None:
    observed = names_in(formula.outcome)
    if not observed or any(name.name == "row" for name in observed):
        raise ModelError(formula.outcome.span, "the outcome must be a column of the data")
    pending = formula.right_side() if len({x.name for x in observed}) == 1 else []
    while pending:
        node = pending.pop()
        if isinstance(node, Name) and fold(node.name) == fold(observed[0].name):
            message = f"`{node.name}` is the outcome, so it cannot be a predictor too"
            raise ModelError(node.span, message, f"Remove it, or write `lag({spelt(node)})`.")
        pending += () if is_call(node, "lag") else children(node)


class _Writer:
    """Gathers the terms of the linear predictor, and a paragraph of priors for each kind."""

    def __init__(self, formula: Formula, sheet: Sheet, family: str) -> None:
        self.formula, self.sheet, self.family = formula, sheet, family
        offset = sum(map(sheet.values, formula.offsets), np.zeros(sheet.rows))
        self.outcome: Outcome = FAMILIES[family](sheet, formula, offset)
        self.terms: list[str] = []
        self.varied: set[tuple[frozenset[str], frozenset[str]]] = set()

    def text(self) -> str:
        formula, outcome = self.formula, self.outcome
        priors = [*self._common(), *map(self._varying, formula.varying), list(outcome.priors)]
        self.terms += [spelt(node, PRECEDENCE["+"] + 1) for node in formula.offsets]
        listed = self.sheet.definitions()
        paragraphs = [
            [
                f"# {printable(formula.text)}",
                f"# The family is {self.family}. The priors are weak: edit them if you know more.",
            ],
            [*outcome.lines, _sum(outcome.linear, self.terms)],
            ["# Labels in order. Any other is refused.", *listed] if listed else [],
            *priors,
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"

    def _common(self) -> list[list[str]]:
        """The priors of the coefficients that all rows share."""
        sheet, outcome = self.sheet, self.outcome
        columns = predictors(sheet, self.formula.terms)
        levels = [each for each in columns if each.is_level]
        slopes = [each for each in columns if not each.is_level]
        moments = Moments.of(slopes, sheet.rows)
        if levels:
            unit, sizes = outcome.unit, spreads(moments.covariance, related(slopes))
        else:  # With no intercept, the slopes must account for the outcome's level as well.
            unit = float(np.hypot(outcome.unit, outcome.centre))
            sizes = spreads(moments.about_zero(), related(slopes))
        level_names = [] if outcome.cuts else [self._coefficient(each) for each in levels]
        lines, shifts = [], []
        for slope, size, mean in zip(slopes, sizes, moments.means, strict=True):
            name = self._coefficient(slope)
            remark = "" if size else "  # Its predictor never varies, so the data say nothing."
            lines.append(
                f"{name} ~ Normal(0, {figure(WIDTH * unit / (size or abs(mean) or 1))}){remark}"
            )
            if abs(mean) > 1e-9 * size:
                shifts.append(f"{name} * {slope.average()}")
        heading = f"# Slopes: {WIDTH} × {figure(unit)} over the spread of each predictor."
        if unit == 1:
            heading = f"# Slopes: {WIDTH} over the spread of each predictor."
        return [
            self._levels(level_names, shifts) if levels else [],
            [heading, *lines] if lines else [],
        ]

    def _coefficient(self, column: Predictor) -> str:
        name = self.sheet.fresh(*["b"] * bool(column.parts), *column.words)
        self.terms.append(column.times(name))
        return name

    def _levels(self, names: Sequence[str], shifts: Sequence[str]) -> list[str]:
        """The prior of the intercept, or of what stands in for it."""
        outcome, lines = self.outcome, []
        scale = WIDTH * outcome.unit
        centre = figure(outcome.centre, scale)
        if shifts:
            shift = self.sheet.fresh("shift")
            lines.append("# This prior is about a row with average predictors, not with all at 0.")
            lines.append(_sum(shift, shifts))
            moved = f"+ {shift}" if outcome.cuts else f"- {shift}"
            centre = f"{centre} {moved}" if centre != "0" else moved.replace(" ", "").lstrip("+")
        law = f"Normal({centre}, {figure(scale)})"
        if outcome.cuts:
            return [*lines, f"{outcome.cuts} ~ Ordered({law})"]
        return [*lines, *(f"{name} ~ {law}" for name in names)]

    def _varying(self, varying: Varying) -> list[str]:
        """The priors of the coefficients that differ by group, and of their population."""
        sheet = self.sheet
        ways = [self._way(node) for node in varying.group]
        group, index = [way.name for way in ways], ", ".join(map(spelt, ways))
        columns = predictors(sheet, varying.terms)
        for column in columns:
            key = (frozenset(map(fold, group)), frozenset(part.text for part in column.parts))
            if key in self.varied:
                message = f"{' × '.join(column.words)} varies by `{':'.join(group)}` twice"
                mend = "Merge the group terms, or start the second with `0 +`."
                raise ModelError(varying.node.span, message, mend)
            self.varied.add(key)
        sizes = spreads(Moments.of(columns, sheet.rows).about_zero(), [range(len(columns))])
        names = [sheet.fresh(*group, *column.words) for column in columns]
        sds = [sheet.fresh("sd", name) for name in names]
        self.terms += [x.times(f"{name}[{index}]") for x, name in zip(columns, names, strict=True)]
        lines = [f"# How each {printable(' and '.join(group))} departs from the average."]
        if varying.correlated and len(columns) > 1:
            if len(columns) > MOST_CORRELATED:
                message = f"at most {MOST_CORRELATED} effects can be correlated, not {len(columns)}"
                raise ModelError(varying.node.span, message, "Write `||` in place of `|`.")
            corr = sheet.fresh("R", *group)
            gap = "\n    " if len(", ".join(names + sds)) > _LINE - 40 else ""
            law = f"MVNormal({gap}0, sd=[{', '.join(sds)}], corr={corr})"
            lines += [f"({', '.join(names)})[{index}] ~ {law}", f"{corr} ~ LKJ(2)"]
        else:
            lines += [f"{x}[{index}] ~ Normal(0, {sd})" for x, sd in zip(names, sds, strict=True)]
        scales = (figure(WIDTH * self.outcome.unit / (size or 1)) for size in sizes)
        return lines + [f"{sd} ~ HalfNormal({x})" for sd, x in zip(sds, scales, strict=True)]

    def _way(self, node: Node) -> Name:
        """A column that groups the rows."""
        name = self.sheet.subject(node)
        if name.name != "row" and len(self.sheet.column(name).labels(case_matters=True).levels) < 2:
            message = f"`{name.name}` has fewer than two labels, so nothing can vary by it"
            raise ModelError(node.span, message, "Leave this group term out.")
        return name


def _sum(name: str, terms: Sequence[str]) -> str:
    """A definition, with a line for each term if it is long."""
    line = f"{name} = {' + '.join(terms) or 0}"
    if len(line) <= _LINE:
        return line
    return f"{name} = (\n    " + "\n    + ".join(terms) + "\n)"
