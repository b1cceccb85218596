"""A graph of names, laid out in layers with few crossings, after Sugiyama, Tagawa and Toda."""

from collections.abc import Callable
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["observed", "given", "unknown", "defined"]
Place = str | tuple[str, str, int]  # A name, or where an arrow passes through a layer.

_SWEEPS = 12
_GAP = 0.22  # Inches between neighbours.


class Arrows(NamedTuple):
    """Names, and arrows from causes to effects."""

    kinds: dict[str, Kind]
    edges: list[tuple[str, str]]

    def laid_out(
        self, width: Callable[[str], float]
    ) -> tuple[dict[Place, tuple[float, int]], list[list[Place]]]:
        """Each place's distance across and its layer, from the bottom; and each arrow's path."""
        height = self._heights()
        paths: list[list[Place]] = [
            [a, *((a, b, h) for h in range(height[a] - 1, height[b], -1)), b] for a, b in self.edges
        ]
        layers: list[list[Place]] = [[] for _ in range(max(height.values()) + 1)]
        for place in dict.fromkeys([*(place for path in paths for place in path), *self.kinds]):
            layers[height[place] if isinstance(place, str) else place[2]].append(place)
        above: dict[Place, list[Place]] = {place: [] for layer in layers for place in layer}
        below: dict[Place, list[Place]] = {place: [] for place in above}
        for upper, lower in (pair for path in paths for pair in pairwise(path)):
            above[lower].append(upper)
            below[upper].append(lower)
        widths = {place: width(place) if isinstance(place, str) else 0.0 for place in above}
        across = dict.fromkeys(above, 0.0)
        for sweep in range(_SWEEPS + 1):
            toward = above if sweep % 2 else below
            for layer in layers[::-1] if sweep % 2 else layers:
                wished = {x: fmean([across[n] for n in toward[x]] or [across[x]]) for x in layer}
                layer.sort(key=wished.__getitem__)
                spaced = _spaced([wished[x] for x in layer], [widths[x] for x in layer])
                across |= zip(layer, spaced, strict=True)
        return {x: (across[x], h) for h, layer in enumerate(layers) for x in layer}, paths

    def _heights(self) -> dict[str, int]:
        """Each name lies just above the highest of those that read it."""
        readers: dict[str, list[str]] = {name: [] for name in self.kinds}
        for parent, child in self.edges:
            readers[parent].append(child)
        height: dict[str, int] = {}
        for name in TopologicalSorter(readers).static_order():
            height[name] = max((height[child] + 1 for child in readers[name]), default=0)
        return height


def _spaced(wished: list[float], widths: list[float]) -> list[float]:
    """The centres nearest to those wished for, in the same order and with no overlap."""
    from scipy.optimize import isotonic_regression

    packed = np.cumsum(np.add(widths, _GAP)) - np.divide(widths, 2)
    return list(isotonic_regression(wished - packed).x + packed)
