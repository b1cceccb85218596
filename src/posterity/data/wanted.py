"""What a model asks of its data."""

import unicodedata
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple


def fold(name: str) -> str:
    """A name without its case and outer spaces, for loose matching."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


class Wanted(NamedTuple):
    """The names and `columns("x*")` patterns in a model, whether or not they turn out as data.

    With `gaps`, an empty row inside a file's table is kept, as a gap in time.
    """

    names: Collection[str] = ()
    patterns: Collection[str] = ()
    gaps: bool = False

    def among(self, cells: Iterable[str]) -> set[str]:
        """Those of the cells that the model mentions, in any letter case."""
        names = {fold(name) for name in self.names}
        patterns = [fold(pattern) for pattern in self.patterns]
        return {
            cell
            for cell in cells
            if (folded := fold(cell))
            and (folded in names or any(fnmatchcase(folded, pattern) for pattern in patterns))
        }
