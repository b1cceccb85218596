"""From a formula's terms to the columns that get a coefficient each."""

import re
from collections.abc import Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from ..graph import Array
from ..notation import PRECEDENCE, Node, fingerprint, names_in, written
from ..notation.formula import Term
from ..notation.printer import quote_label, spelt
from .sheet import Labelled, Sheet

MAX_COEFFICIENTS = 500
_MAX_CROSSED = 9  # Columns of labels in one term, which has 2^9 parts to account for.
_ROWS_AT_ONCE = 20_000
_FACTOR = PRECEDENCE["*"]  # An expression that binds more loosely needs brackets in a product.
_SIGNS = {
    **{">=": "from", "<=": "to", ">": "over", "<": "under", "!=": "not"},
    **{r"\+$": "plus", "^-|-$": "minus"},
}


class Part(NamedTuple):
    """One of the things that are multiplied to make a predictor."""

    text: str
    word: str  # For the coefficient's name.
    cells: Array
    place: int | None = None  # With one, the part is 1 where `cells` equal it, and otherwise 0.

    def values(self, rows: slice) -> Array:
        cells = self.cells[rows]
        if self.place is None:
            return cells
        return np.where(np.isnan(cells), np.nan, cells == self.place)


class Predictor(NamedTuple):
    """A column of the design. The intercept has no parts."""

    parts: tuple[Part, ...]
    columns: frozenset[str]  # Those of the data that it is made from.
    is_level: bool  # Whether it is the intercept, or one of the groups' means that replace it.

    @property
    def words(self) -> list[str]:
        return [part.word for part in self.parts] or ["intercept"]

    def times(self, coefficient: str) -> str:
        """Its term in the model."""
        return " * ".join([coefficient, *(part.text for part in self.parts)])

    def average(self) -> str:
        """Its mean over the rows, in the notation."""
        text = " * ".join(part.text for part in self.parts)
        is_lone_label = len(self.parts) == 1 and self.parts[0].place is not None
        return f"mean{text}" if is_lone_label else f"mean({text})"


def predictors(sheet: Sheet, terms: Sequence[Term]) -> list[Predictor]:
    """The columns for these terms. Labels are compared with the first, unless nothing else would
    give that one a value of its own.
    """
    found: list[Predictor] = []
    spanned: set[tuple[frozenset[str], frozenset[str]]] = set()
    for term in terms:
        factors = {x.name.name: x for x in map(sheet.labels, filter(sheet.has_labels, term))}
        numbers = [node for node in term if not sheet.has_labels(node)]
        if len(factors) > _MAX_CROSSED:
            raise _too_many(term)
        key = frozenset(map(fingerprint, numbers))
        subsets = [s for n in range(len(factors) + 1) for s in combinations(factors, n)]
        missing = [subset for subset in subsets if (key, frozenset(subset)) not in spanned]
        spanned |= {(key, frozenset(subset)) for subset in missing}
        measured = [[_number(sheet, node)] for node in numbers]
        for coding in _codings(missing):
            choices = [_indicators(factors[name], whole) for name, whole in coding.items()]
            if len(found) + prod(map(len, choices)) > MAX_COEFFICIENTS:
                raise _too_many(term)
            columns = frozenset(name.name for name in names_in(*term))
            is_level = not numbers and all(coding.values())
            found += [Predictor(x, columns, is_level) for x in product(*measured, *choices)]
    return found


def _codings(subsets: list[tuple[str, ...]]) -> list[dict[str, bool]]:
    """The fewest sets of indicators that span the contrasts of these subsets of factors.

    A factor's contrasts and the same thing without that factor together make all its labels,
    which is marked True. The idea is patsy's.
    """
    codings: list[dict[str, bool]] = []
    for subset in subsets:
        coding = dict.fromkeys(subset, False)
        for name in subset[::-1] * len(subset):  # One merger may open the way to another.
            rest = {other: whole for other, whole in coding.items() if other != name}
            if not coding[name] and rest in codings:
                codings.remove(rest)
                coding[name] = True
        codings.append(coding)
    return codings


def _number(sheet: Sheet, node: Node) -> Part:
    return Part(spelt(node, _FACTOR), _in_words(spelt(node)), sheet.values(node))


def _in_words(text: str) -> str:
    """Spell out the signs that tell `<25` from `>25`, or `A+` from `A-`, within a name."""
    for sign, word in _SIGNS.items():
        text = re.sub(sign, f" {word} ", text)
    return text


def _indicators(factor: Labelled, whole: bool) -> list[Part]:
    name = spelt(factor.name)
    return [
        Part(f"({name} == {quote_label(label)})", f"{name} {_in_words(label)}", factor.codes, place)
        for place, label in enumerate(factor.labels)
        if place or whole
    ]


def _too_many(term: Term) -> ModelError:
    return ModelError(
        term[-1].span,
        f"with `{':'.join(map(written, term))}`, there are over {MAX_COEFFICIENTS} coefficients",
        "Give a column of many labels a group term, like `(1 | g)`.",
    )


class Moments(NamedTuple):
    """The means and covariances of some predictors, over the rows where none is empty."""

    means: Array
    covariance: Array

    @staticmethod
    def of(columns: Sequence[Predictor], rows: int) -> "Moments":
        count, origin = 0, None
        sums, products = np.zeros(len(columns)), np.zeros((len(columns),) * 2)
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = slice(start, min(start + _ROWS_AT_ONCE, rows))
            block = np.ones((part.stop - start, len(columns)))
            for i, column in enumerate(columns):
                for each in column.parts:
                    block[:, i] *= each.values(part)
            block = block[~np.isnan(block).any(1)]
            if len(block):  # Measured from one row, so that large means cost no digits.
                origin = block[0].copy() if origin is None else origin
                block -= origin
                count, sums, products = (
                    count + len(block),
                    sums + block.sum(0),
                    products + block.T @ block,
                )
        offset = sums / max(count, 1)
        covariance = products / max(count, 1) - np.outer(offset, offset)
        return Moments(offset + (0 if origin is None else origin), covariance)

    def about_zero(self) -> Array:
        return np.asarray(self.covariance + np.outer(self.means, self.means))


def spreads(squares: Array, related: Sequence[Sequence[int]]) -> Array:
    """Each predictor's spread with those related to it held fixed, or 0 if it has none.

    `year` explains nearly all of `year^2` and of `year * dose`, so their coefficients can be far
    larger than their plain spreads suggest.
    """
    found = np.sqrt(np.diag(squares).clip(0))
    for members in related:
        if varying := [i for i in members if found[i] > 0]:
            scaled = squares[np.ix_(varying, varying)] / found[varying] / found[varying, None]
            inflation = np.diag(np.linalg.pinv(scaled, rcond=1e-13, hermitian=True))
            found[varying] /= np.sqrt(inflation.clip(1))
    return np.asarray(found)


def related(columns: Sequence[Predictor]) -> list[list[int]]:
    """The predictors in sets, so that any two made from one column of the data are together."""
    sets: list[tuple[frozenset[str], list[int]]] = []
    for i, column in enumerate(columns):
        joined = [each for each in sets if each[0] & column.columns]
        sets = [each for each in sets if not each[0] & column.columns]
        names = column.columns.union(*(names for names, _ in joined))
        sets.append((names, [*(j for _, members in joined for j in members), i]))
    return [members for _, members in sets]
