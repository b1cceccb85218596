"""Named columns, in one or more tables."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.data.cells import unusable
from posterity.data.column import Batch, Column
from posterity.data.wanted import fold
from posterity.errors import DataError
from posterity.findings import Finding


class Dataset(Mapping[str, Column]):
    """A mapping from each name in the data to its `Column`, in the order of the source.

    `source` names the files, for messages, and `findings` says what reading them turned up.
    """

    def __init__(
        self, columns: Iterable[Column] = (), source: str = "", findings: Iterable[Finding] = ()
    ) -> None:
        self._columns: dict[str, Column] = {}
        for column in columns:
            earlier = self._columns.get(column.name)
            self._columns[column.name] = column if earlier is None else _repeated(earlier, source)
        self.source, self.findings = source, tuple(findings)

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Dataset of {', '.join(self) or 'nothing'}>"

    @property
    def tables(self) -> dict[int, int]:
        """The number of rows in each table."""
        return {c.table: len(c) for c in self.values() if c.table is not None}

    def find(self, name: str) -> Column | None:
        """The column with this name, or else the one with it in another letter case."""
        if name in self:
            return self[name]
        found = [column for column in self.values() if fold(column.name) == fold(name)]
        if len(found) > 1:
            raise DataError(
                self.source,
                f"`{name}` could be the column `{found[0].name}` or `{found[1].name}`",
                "Spell it in the model as it is in the data.",
            )
        return found[0] if found else None

    def matching(self, pattern: str) -> list[Column]:
        """The columns that a pattern like `x*` matches: in any case, if none does exactly."""
        exact = [column for name, column in self.items() if fnmatchcase(name, pattern)]
        return exact or [c for name, c in self.items() if fnmatchcase(fold(name), fold(pattern))]

    def keep(self, names: Iterable[str]) -> "Dataset":
        """Only the columns with these names."""
        names = set(names)
        return Dataset((c for c in self.values() if c.name in names), self.source, self.findings)

    def take(self, rows: ArrayLike | slice, table: int | None = None) -> "Dataset":
        """Some rows (indices, a mask or a slice) of one table, by default the longest.

        Rows keep their places. Other tables and single values stay whole.
        """
        tables = self.tables
        if not tables:
            return self
        if table is None:
            table = max(tables, key=tables.__getitem__)
        index: Any = rows if isinstance(rows, slice) else np.asarray(rows)
        chosen = np.arange(tables[table])[index if np.size(index) else slice(0)]
        columns = (c.take(chosen) if c.table == table else c for c in self.values())
        return Dataset(columns, self.source, self.findings)

    def append(
        self, new: "Dataset", outcomes: Mapping[str, Collection[str]] | None = None
    ) -> "Dataset":
        """These rows and then the new ones, for the columns that this dataset has.

        `outcomes` maps each observed name to the names that its distribution reads. With it, a
        single value that has not changed stays single, and one that has follows its outcome's rows.
        """
        from posterity.data.batches import append

        return append(self, new, outcomes)

    def store(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A header that JSON can hold, and arrays that `np.savez` can hold without pickling."""
        from posterity.data.stored import store

        return store(self)

    @staticmethod
    def restore(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "Dataset":
        """The dataset that `store` took apart."""
        from posterity.data.stored import restore

        return restore(header, arrays)

    def digest(self) -> str:
        """A SHA-256 of the names and cells, whatever the file was called."""
        from posterity.data.stored import digest

        return digest(self)


def _repeated(column: Column, source: str) -> Column:
    """In place of two columns with one name, one that is refused if it is used."""
    mend = "Rename or remove one of them. To add rows from another file, use `update`."
    error = DataError(source, f"the column `{column.name}` appears twice", mend)
    batches = [Batch(unusable(cells.shape[0], error), origin) for cells, origin in column.batches]
    return Column(column.name, batches, column.table)
