"""The data as a formula sees them, and the names that the written model may take."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data import Column, Dataset
from ..data.column import quoted
from ..data.numerals import is_missing, readings
from ..data.wanted import fold
from ..errors import DataError, ModelError
from ..graph import Array
from ..joint.expressions import Translator
from ..joint.factors import factor
from ..joint.outline import Outline, is_call
from ..joint.roles import Roles
from ..joint.validation import require_finite
from ..joint.wording import listing, nearest
from ..notation import Call, Definition, Name, Node, Vector, names_in, written
from ..notation.printer import quote_label, spelt


class Labelled(NamedTuple):
    """A column of labels. The first is the one that the others are compared with."""

    name: Name
    labels: tuple[str, ...]
    codes: Array  # Each row's place among the labels, from 0, or NaN if it is empty.


class Sheet:
    """Works out a formula's expressions on the rows of the data, as the binder will."""

    def __init__(self, dataset: Dataset, nodes: Sequence[Node]) -> None:
        self.dataset = dataset
        mentions = [n for n in names_in(*nodes) if n.name != "row"]
        found = {name.name: self._find(name) for name in mentions}
        tabled = [name for name in mentions if not found[name.name].single]
        if not tabled:
            raise DataError(dataset.source, "a formula needs a table of data, with several rows")
        self.rows = len(first := found[tabled[0].name])
        for name in tabled:
            if found[name.name].table != first.table:
                message = f"`{name.name}` and `{first.name}` are not columns of one table"
                raise ModelError(name.span, message, "Several tables need the notation.")
        self._taken = {fold(name) for name in (*dataset, *found)}
        self._roles = Roles(dict(found), frozenset(), frozenset(), frozenset())
        self._scope = self._translator(())
        self.labelled: dict[str, Labelled] = {}
        for node in nodes:
            if isinstance(node, Call) and is_call(node, "levels"):
                self._state(node)

    def fresh(self, *parts: str) -> str:
        """A plain name, made of these parts, that no column and no other name has."""
        text = unicodedata.normalize("NFC", "_".join(parts))
        stem = "_".join(re.findall(r"[^\W_]+(?:\.[^\W_]+)*", text))[:60]
        stem = stem if stem[:1].isalpha() else f"u_{stem}"
        name, copies = stem, 1
        while fold(name) in self._taken:
            copies += 1
            name = f"{stem}_{copies}"
        self._taken.add(fold(name))
        return name

    def column(self, name: Name) -> Column:
        return self._scope.column(name.name)

    def values(self, node: Node) -> Array:
        """An expression on each row, with NaN where it reads an empty cell."""
        expr = self._scope.value(node)
        if any(axis.size for axis in expr.axes):
            raise ModelError(node.span, f"`{written(node)}` is not one number a row")
        require_finite(self._scope, expr, node)
        return np.broadcast_to(self._scope.cells(expr), self.rows)

    def has_labels(self, node: Node) -> bool:
        """Whether a predictor is a column of labels, by its contents or by the formula's word."""
        if not isinstance(node, Name) or node.name == "row":
            return is_call(node, "factor", "levels")
        column = self.column(node)
        if column.has_categories or column.kind != "text":
            return column.has_categories
        labels = column.labels(case_matters=True).levels
        if node.name not in self.labelled and 2 * sum(
            bool(readings(label)) for label in labels
        ) > len(labels):
            try:  # One mistyped cell must not turn a measurement into a hundred categories.
                column.numbers()
            except DataError as error:
                mend = f"{error.mend} If they are labels, write `factor({written(node)})`."
                raise DataError(error.place, error.message, mend.strip()) from None
        return True

    def labels(self, node: Node, *, na_is_empty: bool = False) -> Labelled:
        """The labels of `x`, `factor(x)` or `levels(x, [...])`, which the model will list."""
        name = self.subject(node)
        if name.name not in self.labelled:
            self._list(name, self._scope, na_is_empty)
        found = self.labelled[name.name]
        if len(found.labels) < 2:
            seen = f"is always {quoted(found.labels[0])}" if found.labels else "is always empty"
            raise ModelError(node.span, f"`{name.name}` {seen}, so there is nothing to compare")
        return found

    def subject(self, node: Node) -> Name:
        """The column in `x`, `factor(x)` or `levels(x, [...])`."""
        match node:
            case Name():
                return node
            case Call(Name("factor"), [Name() as name], []):
                return name
            case Call(Name("levels"), [Name() as name, Vector()], []):
                return name
        mend = 'Write `x`, `factor(x)`, or `levels(x, ["first", "second"])`.'
        raise ModelError(node.span, f"`{written(node)}` is not a column of labels", mend)

    def definitions(self) -> list[str]:
        """A statement that lists the labels of each column that has them."""
        lines = []
        for name, labels, _ in self.labelled.values():
            column = spelt(name)
            lines += [f"# `{label}` is taken as a label." for label in labels if is_missing(label)]
            lines.append(f"{column} = levels({column}, [{', '.join(map(quote_label, labels))}])")
        return lines

    def _state(self, call: Call) -> None:
        name = self.subject(call)
        earlier = self.labelled.get(name.name)
        definition = Definition(name, None, call, call.span)
        self._list(name, self._translator([definition]), True)
        if earlier and earlier.labels != self.labelled[name.name].labels:
            raise ModelError(call.span, f"the labels of `{name.name}` are listed in two ways")

    def _list(self, name: Name, scope: Translator, na_is_empty: bool) -> None:
        found = factor(scope, name, na_is_empty=na_is_empty)
        (codes,) = found.codes.values()
        cells = np.broadcast_to(scope.cells(codes), self.rows)
        self.labelled[name.name] = Labelled(name, found.levels, cells)

    def _translator(self, statements: Sequence[Definition]) -> Translator:
        return Translator(Outline(statements), self._roles, self.dataset, None, "fit")

    def _find(self, name: Name) -> Column:
        if (column := self.dataset.find(name.name)) is not None:
            return column
        near = nearest(name.name, self.dataset)
        mend = f"Did you mean `{near}`?" if near else f"They have {listing(list(self.dataset))}."
        raise ModelError(name.span, f"the data have no column `{name.name}`", mend)
