"""What to adjust for, so that an association is a total causal effect.

The valid sets are those of Shpitser, VanderWeele and Robins' adjustment criterion. The minimal
ones are the minimal separators of a moral graph (van der Zander, Liśkiewicz and Textor).
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

import networkx as nx

from ..belief.arguments import refusal, words
from ..errors import ModelError
from ..joint.wording import listing, nearest
from .diagram import read_diagram

MAX_SETS = 2_000


def adjustment_sets(
    graph: str, cause: str, effect: str, *, unobserved: str | Iterable[str] = ()
) -> list[set[str]]:
    """Every minimal set of variables that identifies the total effect of `cause`, smallest first.

    `graph` is text like `A -> M; A -> D; M -> D`. `A <-> B` is an unobserved common cause, and a
    name is unobserved if it is marked `U [unobserved]` or listed in `unobserved`.
    `[set()]` means that no adjustment is needed, and `[]` that none would do.
    """
    dag, names, hidden = read_diagram(words("graph", graph, "A -> M; M -> D"))
    if not isinstance(unobserved, Iterable):
        raise refusal("unobserved", "a name or a list of names", unobserved)
    listed = [unobserved] if isinstance(unobserved, str) else unobserved
    hidden |= {_known("unobserved", name, names) for name in listed}
    cause, effect = _known("cause", cause, names), _known("effect", effect, names)
    if cause == effect:
        raise ModelError(None, f"`{cause}` cannot be both the cause and the effect")
    for name in (cause, effect):
        if name in hidden:
            raise ModelError(None, f"`{name}` is unobserved, so no adjustment can show its part")

    on_paths = nx.descendants(dag, cause) & (nx.ancestors(dag, effect) | {effect})
    dag.remove_edges_from((cause, name) for name in on_paths)
    # Whatever else is forbidden is no ancestor of either end, and so is in no minimal set.
    allowed = set(names) - hidden - on_paths
    relevant = {cause, effect} | nx.ancestors(dag, cause) | nx.ancestors(dag, effect)
    moral = nx.moral_graph(dag.subgraph(relevant))
    links = _without({node: set(moral[node]) for node in moral}, allowed | {cause, effect})
    found = list(islice(_minimal_separators(links, cause, effect), MAX_SETS + 1))
    if len(found) > MAX_SETS:
        message = f"there are more than {MAX_SETS:,} minimal adjustment sets"
        raise ModelError(None, message, "Mark what you cannot measure as unobserved.")
    return [set(each) for each in sorted(found, key=lambda each: (len(each), sorted(each)))]


def _known(argument: str, value: object, names: list[str]) -> str:
    name = words(argument, value, "A")
    if name not in names:
        near = nearest(name, names)
        mend = f"Did you mean `{near}`?" if near else f"It has {listing(names)}."
        raise ModelError(None, f"`{name}` is not in the graph", mend)
    return name


def _without(links: dict[Hashable, set[Hashable]], kept: set[str]) -> dict[str, set[str]]:
    """The graph on some nodes. The others cannot block a path, so their neighbours are joined."""
    for node in [node for node in links if node not in kept]:
        neighbours = links.pop(node)
        for each in neighbours:
            links[each] |= neighbours
            links[each] -= {node, each}
    return {str(node): set(map(str, neighbours)) for node, neighbours in links.items()}


def _minimal_separators(
    links: dict[str, set[str]], one: str, other: str
) -> Iterator[frozenset[str]]:
    """Start from the separator nearest to `one`, and move past each of its members in turn."""

    def border(blocked: set[str]) -> frozenset[str]:
        reached, pending = {other}, [other]
        while pending:
            fresh = links[pending.pop()] - reached
            reached |= fresh
            pending += fresh - blocked
        return frozenset(reached & blocked)

    if other in links[one]:
        return
    pending = [border(links[one])]
    seen = set(pending)
    yield pending[0]
    while pending:
        separator = pending.pop()
        for member in separator - links[other]:
            if (moved := border(links[member] | separator)) not in seen:
                seen.add(moved)
                pending.append(moved)
                yield moved
