"""A causal diagram, from text like `A -> M -> D; A -> D`."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import networkx as nx

from ..errors import ModelError, Span

MAX_NODES = 300
MAX_CHARACTERS = 100_000

_TOKEN = re.compile(
    r"""
    (?P<space> \s+ | \#.* )
    | (?P<arrow> <-> | -> | <- | [→←↔] )
    | (?P<name> [\w.]+ | `[^`]+` )
    | (?P<hidden> \[ \s* (?: unobserved | latent ) \s* \] )
    | (?P<comma> , )
    | (?P<end> ; )
    | (?P<stray> . )
    """,
    re.VERBOSE,
)
_EXAMPLE = "Write arrows like `A -> B; C -> A, B; A <-> B; C [unobserved]`."


class _Token(NamedTuple):
    kind: str
    value: str
    span: Span


class Diagram(NamedTuple):
    """The unnamed cause behind `A <-> B` is the pair of their names, and is unobserved."""

    graph: "nx.DiGraph"
    names: list[str]
    unobserved: set[str]


def read_diagram(text: str) -> Diagram:
    """The diagram that some text describes. Statements end at `;` or with the line."""
    if len(text) > MAX_CHARACTERS:
        raise ModelError("<graph>", f"a graph may have at most {MAX_CHARACTERS:,} characters")
    graph, hidden = nx.DiGraph(), set()
    names: dict[str, None] = {}
    before: list[str] = []
    current: list[str] = []
    arrow, last = None, _Token("end", "", Span("<graph>", 1, 1, 1, ""))
    for token in _tokens(text):
        wants_name = last.kind in ("arrow", "comma", "end")
        if (token.kind == "name") != wants_name and not token.kind == last.kind == "end":
            expected = "a name" if wants_name else "an arrow or `;`"
            raise ModelError(token.span, f"{expected} is expected here", _EXAMPLE)
        if token.kind == "name":
            current += [token.value] * (token.value not in current)
            names[token.value] = None
            if len(names) > MAX_NODES:
                raise ModelError(token.span, f"a graph may have at most {MAX_NODES} names")
        elif token.kind == "hidden":
            hidden.update(current)
        elif token.kind != "comma":
            if arrow is not None:
                _join(graph, before, arrow, current)
            before, current, arrow = current, [], token if token.kind == "arrow" else None
        last = token
    if not names:
        raise ModelError("<graph>", "the graph is empty", _EXAMPLE)
    graph.add_nodes_from(names)
    _refuse_cycles(graph)
    return Diagram(graph, list(names), hidden)


def _tokens(text: str) -> Iterator[_Token]:
    for number, line in enumerate(text.splitlines(), 1):
        for found in _TOKEN.finditer(line):
            span = Span("<graph>", number, found.start() + 1, len(found[0]), line)
            if found.lastgroup == "stray":
                raise ModelError(span, f"`{found[0]}` has no meaning here", _EXAMPLE)
            if found.lastgroup != "space":
                yield _Token(str(found.lastgroup), found[0].strip("`"), span)
        yield _Token("end", "", Span("<graph>", number, len(line) + 1, 1, line))


def _join(graph: "nx.DiGraph", left: list[str], arrow: _Token, right: list[str]) -> None:
    for pair in product(left, right):
        if arrow.value in ("<->", "↔"):
            graph.add_edges_from((pair, name) for name in pair)
        else:
            graph.add_edge(*(pair if arrow.value in ("->", "→") else pair[::-1]), span=arrow.span)


def _refuse_cycles(graph: "nx.DiGraph") -> None:
    if not nx.is_directed_acyclic_graph(graph):
        cycle = nx.find_cycle(graph)
        path = " -> ".join([*(start for start, _ in cycle), cycle[0][0]])
        raise ModelError(
            max(graph.edges[edge]["span"] for edge in cycle),
            f"the arrows go round in a circle: {path}",
            "For feedback, give each time its own name, like `A1 -> B1 -> A2`.",
        )
