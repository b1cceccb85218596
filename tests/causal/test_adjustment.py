"""Adjustment sets, against the textbook cases and against a search of every path and subset."""

import random
from itertools import combinations, pairwise

import networkx as nx
import pytest

import posterity as po


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        ("Z -> X; Z -> Y; X -> Y", [{"Z"}]),
        ("X -> Z -> Y", [set()]),
        ("X -> Y; X -> Z <- Y", [set()]),
        ("X -> Y; X <- A -> M <- B -> Y", [set()]),
        ("X -> Y; X <-> Y; Z -> X", []),
        ("Y -> X", []),
        ("X -> Y; X <- U <- A -> C -> Y; U -> B <- C\nU [unobserved]", [{"A"}, {"C"}]),
        ("X -> Y; Z -> X, Y; A -> X, Z; B -> Z, Y", [{"A", "Z"}, {"B", "Z"}]),
        ("X → Y  # the effect\n\n`old age` → X, Y;", [{"old age"}]),
    ],
)
def test_textbook_cases(graph, expected):
    assert po.adjustment_sets(graph, "X", "Y") == expected


def is_open(dag, path, given):
    for before, node, after in zip(path, path[1:], path[2:], strict=False):
        if dag.has_edge(before, node) and dag.has_edge(after, node):
            if given.isdisjoint({node} | nx.descendants(dag, node)):
                return False
        elif node in given:
            return False
    return True


def by_brute_force(dag, cause, effect, hidden):
    paths = list(nx.all_simple_paths(dag.to_undirected(), cause, effect))
    causal = [path for path in paths if all(dag.has_edge(*edge) for edge in pairwise(path))]
    forbidden = {x for path in causal for n in path[1:] for x in {n} | nx.descendants(dag, n)}
    allowed = sorted(set(dag) - forbidden - hidden - {cause, effect})
    found = []
    for size in range(len(allowed) + 1):
        for given in map(set, combinations(allowed, size)):
            if not any(each <= given for each in found) and not any(
                is_open(dag, path, given) for path in paths if path not in causal
            ):
                found.append(given)
    return found


def test_random_graphs_agree_with_brute_force():
    rng, counts = random.Random(1), set()
    for _ in range(400):
        names = rng.sample("ABCDEFGHI", rng.randint(4, 9))
        dag = nx.DiGraph([edge for edge in combinations(names, 2) if rng.random() < 0.35])
        dag.add_nodes_from(names)
        cause, effect = rng.sample(names[-4:], 2)
        hidden = {name for name in names if rng.random() < 0.2} - {cause, effect}
        text = "; ".join([*names, *(f"{a} -> {b}" for a, b in dag.edges)])
        found = po.adjustment_sets(text, cause, effect, unobserved=hidden)
        assert found == by_brute_force(dag, cause, effect, hidden), (text, cause, effect, hidden)
        counts.add(len(found))
    assert counts >= {0, 1, 2, 3}


def back_doors(count):
    return "X -> Y;" + ";".join(f"X <- A{i} -> B{i} -> Y" for i in range(count))


def test_large_graphs():
    assert len(po.adjustment_sets(back_doors(10), "X", "Y")) == 2**10
    with pytest.raises(po.ModelError, match="more than 2,000 minimal adjustment sets"):
        po.adjustment_sets(back_doors(40), "X", "Y")


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        ("X -> Y -> Z -> X", "1:13: the arrows go round in a circle: X -> Y -> Z -> X"),
        ("X -> Y; Z ->", "1:13: a name is expected here"),
        ("X -> old age", "1:10: an arrow or `;` is expected here"),
        ("X -- Y", "1:3: `-` has no meaning here"),
        ("x -> Y", "`X` is not in the graph\n  Did you mean `x`?"),
        ("X [latent] -> Y", "`X` is unobserved"),
        (" ", "the graph is empty"),
        (None, "`graph` must be text"),
    ],
)
def test_mistakes(graph, words):
    with pytest.raises(po.ModelError) as caught:
        po.adjustment_sets(graph, "X", "Y")
    assert words in str(caught.value)
