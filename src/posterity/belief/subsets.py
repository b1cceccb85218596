"""One model, fitted separately to each of many subsets of the rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..data import Column, Dataset
from ..data.numerals import number_label
from ..errors import DataError, ModelError
from ..findings import Finding
from ..graph import Array
from ..joint import bind, wanted
from ..joint.wording import listing
from ..notation import Statement, parse, parse_expression
from ..show.digits import count
from ..show.estimates import Estimates, strict
from ..show.table import Cells, Table
from .arguments import questions, share, words
from .belief import Belief
from .figures import Figures
from .fitting import Settings, Source, read_for, solve
from .jobs import failure_notes, own_seed, run_all, sorted_out

MAX_SUBSETS = 1_000_000
Label = str | tuple[str, ...]  # A tuple where the rows are split by several columns.
Answer = tuple[Figures, tuple[Finding, ...]]


class Subsets(Sequence[tuple[Label, Dataset]]):
    """Each label with its rows, which are cut out only when they are wanted."""

    def __init__(self, dataset: Dataset, by: list[Column]) -> None:
        self.by, self._table = [column.name for column in by], by[0].table
        self._dataset, self.findings = dataset, list(dataset.findings)
        found = [column.labels() for column in by]
        for column, labels in zip(by, found, strict=True):
            self.findings += labels.findings
            if (labels.codes < 0).any():
                place, mend = (
                    column.place(int(labels.codes.argmin())),
                    "Fill it in, or remove the row.",
                )
                raise DataError(
                    place, f"`{column.name}` is empty, so the row is in no subset", mend
                )
        codes = np.array([labels.codes for labels in found])
        order = np.lexsort(codes[::-1])
        starts = np.flatnonzero(np.diff(codes[:, order], prepend=-1).any(0))
        if not 0 < len(starts) <= MAX_SUBSETS:
            message = f"there are {len(starts):,} subsets; there may be from 1 to {MAX_SUBSETS:,}"
            raise DataError(dataset.source, message)
        self._rows: list[Array] = np.split(order, starts[1:])
        each = ([x.levels[code] for code in x.codes[order[starts]]] for x in found)
        self.labels: list[Label] = [x if len(by) > 1 else x[0] for x in zip(*each, strict=True)]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Any:
        rows, columns = self._rows[index], self._dataset.values()
        cut = (each.take(rows) if each.table == self._table else each for each in columns)
        return self.labels[index], Dataset(cut, self._dataset.source)


class Fits(Table):
    """A row for each subset and quantity. Draws are not kept, but `belief` makes them again.

    `failures` has the reason for each subset with no answer, and `findings` what the fits noticed.
    """

    def __init__(
        self,
        fit: "partial[Belief]",
        subsets: Subsets,
        answers: Mapping[Label, Answer],
        failures: dict[Label, str],
        mass: float,
        seed: int,
    ) -> None:
        self._fit, self._subsets, self._answers = fit, subsets, answers
        self.labels, self.failures, self.seed = subsets.labels, failures, seed
        self.findings = {label: findings for label, (_, findings) in answers.items() if findings}
        figures = [each for each, _ in answers.values()]
        columns, formats = Estimates.joined([each.estimates for each in figures]).columns(mass)
        owners = [_parts(label) for label, (each, _) in answers.items() for _ in each.names]
        heads: dict[str, Cells] = {
            f"by {name}" if name in (*columns, "quantity") else name: [x[i] for x in owners]
            for i, name in enumerate(subsets.by)
        }
        heads["quantity"] = [name for each in figures for name in each.names]
        notes = [*(each.message for each in subsets.findings), *failure_notes(failures)]
        if self.findings:
            label, (first, *_) = next(iter(self.findings.items()))
            some = count(len(self.findings), "subset has", "subsets have")
            notes.append(f"{some} findings. The first, for {label}: {first.message}")
        title = f"{len(answers):,} of {count(len(subsets), 'subset')} fitted (seed {seed})"
        super().__init__(heads | columns, title=title, notes=notes, formats=formats)

    def belief(self, *label: object) -> Belief:
        """One subset's whole fit, with the draws that its figures came from."""
        given = label[0] if label and isinstance(label[0], tuple) else label
        parts = tuple(number_label(str(each), None) for each in given)
        if (key := parts[0] if len(parts) == 1 else parts) not in self.labels:
            mend = f"The subsets are {listing([str(each) for each in self.labels])}."
            raise ModelError(None, f"there is no subset `{key}`", mend)
        return self._fit(self._subsets[self.labels.index(key)], None)

    def record(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        subsets = []
        for label in self.labels:
            record: dict[str, Any] = {"by": dict(zip(self._subsets.by, _parts(label), strict=True))}
            if label in self.failures:
                record["failure"] = self.failures[label]
            else:
                (names, _, estimates), findings = self._answers[label]
                record["quantities"] = dict(zip(names, estimates.records(), strict=True))
                record["findings"] = [each._asdict() for each in findings]
            subsets.append(record)
        return dict(strict({"seed": self.seed, "subsets": subsets}))


def fit_each(
    source: Source,
    settings: Settings,
    subsets: Subsets,
    ask: object,
    mass: object,
    executor: object,
    progress: bool,
) -> Fits:
    """See `Model.fit_each`."""
    texts, held = questions(ask), share("mass", mass)
    for text in texts:
        parse_expression(text)
    fit = partial(_fit, source, parse(*source), settings)
    results = run_all(partial(_answer, fit, texts, held), subsets, executor, "fitting", progress)
    return Fits(fit, subsets, *sorted_out(subsets.labels, results), held, settings.seed)


def split(
    statements: Sequence[Statement], data: object, by: object, sheet: str | int | None
) -> Subsets:
    """The data, read and divided by the labels in one column or several."""
    many = by if isinstance(by, Iterable) and not isinstance(by, str) else [by]
    names = list(dict.fromkeys(words("by", each, "store") for each in many))
    dataset = read_for(statements, data, sheet, names)
    columns = []
    for name in names:
        if (column := dataset.find(name)) is None or column.single:
            mend = f"The data have {listing(list(dataset)) or 'no columns'}."
            raise DataError(dataset.source, f"there is no column `{name}` to split by", mend)
        columns.append(column)
    if len({column.table for column in columns}) != 1:
        raise ModelError(None, "`by` must name one or more columns of the same table")
    used = dataset.keep(wanted(statements).among(dataset)).values()
    return Subsets(Dataset(map(_loaded, used), dataset.source, dataset.findings), columns)


def _loaded(column: Column) -> Column:
    """Rows taken from a frame that is still unread would carry all of it to their worker."""
    try:
        batches = [batch._replace(cells=batch.cells.plain()) for batch in column.batches]
    except DataError:  # It matters only if the model turns out to use the column.
        return column
    return Column(column.name, batches, column.table)


def _parts(label: Label) -> tuple[str, ...]:
    return (label,) if isinstance(label, str) else label


def _fit(
    source: Source,
    statements: Sequence[Statement],
    settings: Settings,
    subset: tuple[Label, Dataset],
    threads: int | None,
) -> Belief:
    label, dataset = subset
    settings = settings._replace(seed=own_seed(settings.seed, label))
    solved = solve(bind(statements, dataset), settings, progress=False, threads=threads)
    return Belief(source, settings, *solved)


def _answer(
    fit: "partial[Belief]",
    texts: list[str],
    mass: float,
    subset: tuple[Label, Dataset],
    threads: int | None,
) -> Answer:
    belief = fit(subset, threads)
    asked = list(dict.fromkeys([*belief.posterior.joint.reported, *texts]))
    return Figures.of(belief, asked, mass), belief.findings
