"""What a fit prints: how it was done, its unknowns, the answers asked for, and the findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engines import Posterior
from ..findings import Finding
from ..graph import Array
from .digits import count, number, probability
from .estimates import Asked, Estimates, records, strict
from .page import Page, Part
from .sparks import sparks
from .table import Cells, Format, Table

MAX_UNFOLDED = 12  # Elements of one vector.
_AT_EACH_END = 4
_MAX_LISTED_VALUES = 20
_METHODS = {
    "enumerate": "exact, by weighing every candidate",
    "conjugate": "exact, in closed form",
    "direct": "exact, in closed form",
    "quap": "approximate, from the curvature at the mode",
}


def summary_page(
    posterior: Posterior,
    unknowns: Sequence[Asked],
    answers: Sequence[Asked],
    findings: Sequence[Finding],
    mass: float,
    *,
    histograms: bool,
    folded: bool = True,
) -> Page:
    """The whole summary of a belief."""
    chances = [each for each in answers if each.is_condition and not each.expr.axes]
    values = [each for each in answers if not (each.is_condition and not each.expr.axes)]
    return Page(
        [
            f"{method_sentence(posterior)}\n{data_sentence(posterior)}".strip(),
            *described(unknowns, "unknown", mass, histograms=histograms, folded=folded),
            *described(values, "asked", mass, histograms=histograms, folded=folded),
            "\n".join(map(chance_sentence, chances)),
            "\n".join(["Findings:", *map(finding_sentence, findings)]) if findings else "",
        ]
    )


def summary_record(
    posterior: Posterior,
    unknowns: Sequence[Asked],
    answers: Sequence[Asked],
    findings: Sequence[Finding],
    mass: float,
) -> dict[str, Any]:
    """The same, as one object of strict JSON."""

    def by_name(group: Sequence[Asked]) -> dict[str, Any]:
        return {
            name: record
            for each in group
            for name, record in zip(each.names(), records(each, mass), strict=True)
        }

    joint = posterior.joint
    record = {
        "method": posterior.method,
        "seed": posterior.seed,
        "observed": {each.name: joint.count(each) for each in joint.observed},
        "mass": mass,
        "parameters": by_name(unknowns),
        "answers": by_name(answers),
        "findings": [finding._asdict() for finding in findings],
        "log_evidence": posterior.log_evidence,
        "effort": posterior.effort._asdict(),
    }
    return dict(strict(record))


def method_sentence(posterior: Posterior) -> str:
    """Which engine answered, and how far it can be trusted."""
    chains, draws = posterior.batch
    if posterior.method == "nuts":
        divergences = count(posterior.effort.divergences, "divergence")
        how = f"{count(chains, 'chain')} of {draws:,} draws, {divergences}, seed {posterior.seed}"
    elif posterior.method == "simulate":
        how = f"{count(chains * draws, 'independent draw')}, seed {posterior.seed}"
    elif posterior.grid_points:
        how = f"approximate, on {posterior.grid_points:,} even points for each unknown"
    elif posterior.method == "grid":
        how = f"numerical integration, with an error near {max(posterior.error or 0, 1e-15):.0e}"
    else:
        how = _METHODS[posterior.method]
    return f"{'Prior' if posterior.is_prior else 'Posterior'} ({posterior.method}): {how}."


def data_sentence(posterior: Posterior) -> str:
    """Which names were observed, on how many rows."""
    if posterior.is_prior:
        return "Nothing is observed yet."
    joint = posterior.joint
    seen = [f"{each.name} on {count(joint.count(each), 'row')}" for each in joint.observed]
    evidence = posterior.log_evidence
    tail = "" if evidence is None else f" Log evidence: {number(evidence, 5)}."
    return f"Observed: {', '.join(seen) or 'nothing'}.{tail}"


def chance_sentence(asked: Asked) -> str:
    """`P(p > 0.5) = 0.83`, with the Monte Carlo error where there is one."""
    chance, error = float(asked.marginal.mean()), float(asked.marginal.mcse_mean())
    if error > 0:
        error = float(f"{error:.1g}")
        return f"P({asked.name}) = {probability(chance, error / 2)} ± {number(error)}"
    if asked.is_drawn:  # Draws cannot show that something is certain.
        return f"P({asked.name}) ≈ {chance:.0f} ({'true' if chance else 'false'} in every draw)"
    return f"P({asked.name}) = {probability(chance)}"


def finding_sentence(finding: Finding) -> str:
    """A finding as an item of a list."""
    line = f", line {finding.line}" if finding.line else ""
    return f"- ({finding.check}{line}) {finding.message}"


def described(
    group: Sequence[Asked], heading: str, mass: float, *, histograms: bool, folded: bool = True
) -> list[Part]:
    """One table of figures for those that are numbers, and one of chances for each short list."""
    numeric = [each for each in group if not each.levels]
    tables = [weights_table(each, folded=folded) for each in group]
    if numeric:
        tables.insert(0, estimates_table(numeric, heading, mass, histograms, folded))
    return [table for table in tables if table is not None]


def estimates_table(
    group: Sequence[Asked], heading: str, mass: float, histograms: bool, folded: bool
) -> Table:
    """A row for each element. `folded`, a long vector keeps only its ends."""
    names: list[str] = []
    shapes: list[str] = []
    parts, notes = [], []
    for each in group:
        labels = each.names()
        rows = _kept(len(labels), folded)
        figures = Estimates.of(each.marginal, mass).take(rows)
        if np.isnan([figures.mean, figures.sd]).any():
            notes = ["A blank figure does not exist, as when the tails are too heavy for a mean."]
        shown = [labels[row] for row in rows.tolist()]
        bars = sparks(each.marginal, rows) if histograms else [""] * len(rows)
        if len(rows) < len(labels):
            figures = Estimates(*np.insert(np.array(figures), _AT_EACH_END, np.nan, axis=1))
            shown.insert(_AT_EACH_END, f"… {len(labels) - len(rows):,} more")
            bars.insert(_AT_EACH_END, "")
        names += shown
        shapes += bars
        parts.append(figures)
    columns, formats = Estimates.joined(parts).columns(mass)
    if histograms:
        columns[""] = shapes
    return Table({heading: names, **columns}, notes=notes, formats=formats, max_rows=None)


def weights_table(asked: Asked, *, folded: bool = True) -> Table | None:
    """The chance of each value, for labels and for a single quantity with a few values."""
    if asked.is_condition or (asked.expr.axes and not asked.levels):
        return None
    weighted = asked.marginal.weights()
    if weighted is None or (len(weighted[0]) > _MAX_LISTED_VALUES and not asked.levels):
        return None
    values, chances = asked.labelled(weighted[0]), weighted[1]
    columns: dict[str, Cells]
    if asked.expr.axes:
        by_value = {f"P({value})": row.ravel() for value, row in zip(values, chances, strict=True)}
        columns = {"": asked.names(), **by_value}
    else:
        by_value = {"probability": chances}
        columns = {asked.name + " " * (asked.name == "probability"): values, **by_value}
    formats = {name: chance_format(column, asked.is_drawn) for name, column in by_value.items()}
    return Table(columns, formats=formats, max_rows=_MAX_LISTED_VALUES if folded else None)


def chance_format(chances: Cells, is_drawn: bool) -> Format:
    """How to show a column of probabilities. Those counted from draws get three decimals."""
    if is_drawn:
        return lambda row: f"{chances[row]:.3f}".replace("nan", "")
    return lambda row: probability(chances[row])


def _kept(length: int, folded: bool) -> Array:
    rows = np.arange(length)
    if folded and length > MAX_UNFOLDED:
        return np.concatenate([rows[:_AT_EACH_END], rows[-_AT_EACH_END:]])
    return rows
