"""Decide which loop computes each node, with as few passes over the rows as possible.

A loop runs along the first axis of its nodes, a vector at a time. Values stay in registers
within it; only those that another loop needs go to memory.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..graph import Axes, Axis, Expr, Op, ordered, union

REDUCTIONS = (Op.SUM, Op.DOT, Op.LARGEST, Op.LOG_PRODUCT)
# These read and write memory in a step of their own.
WHOLE_ARRAY = {Op.RECUR, Op.CONTINUED, Op.CHOLESKY, Op.CHOLESKY_ADJOINT, Op.SOLVE}


class Pass(NamedTuple):
    """One loop. With no axis, the roots are whole-array operations."""

    axis: Axis | None
    roots: list[Expr]


class Schedule(NamedTuple):
    passes: list[Pass]
    stored: set[Expr]  # Computed in one loop and read from memory afterwards.


def span(node: Expr) -> Axes:
    """The axes that computing this node runs over."""
    if node.op in REDUCTIONS or node.op is Op.SCATTER:
        return union(*(arg.axes for arg in node.args))
    return node.axes


def accumulates(node: Expr) -> bool:
    """Whether the node is complete only when its loop has ended."""
    return node.op is Op.SCATTER or (node.op in REDUCTIONS and span(node)[0] == node.detail)


def read_from_memory(node: Expr, position: int) -> bool:
    """Whether `node` needs the whole of this argument before it can start."""
    arg = node.args[position]
    if node.op in WHOLE_ARRAY or (node.op is Op.GATHER and position == 0):
        return True
    return arg.axes[:1] != span(node)[:1] or accumulates(arg) or arg.op in WHOLE_ARRAY


def schedule(outputs: Sequence[Expr], given: set[Expr]) -> Schedule:
    """Plan the loops for `outputs`. The `given` nodes are in memory from the start."""
    nodes = [node for node in ordered(outputs, given.__contains__) if node not in given]
    wanted = {node for node in outputs if node.axes}
    needs: dict[Expr, set[Expr]] = {}  # What must be complete before a node's loop starts.
    stored: set[Expr] = set()
    # A value computed twice may round in two ways, and then never equal its own maximum.
    sought = {n.args[1] for n in nodes if n.op is Op.EQUAL and n.args[1].op is Op.LARGEST}
    for node in nodes:
        needs[node] = set()
        for position, arg in enumerate(node.args):
            if arg in given:
                continue
            if span(arg) and (node in sought or read_from_memory(node, position)):
                needs[node].add(arg)
                stored.add(arg)
            else:
                needs[node] |= needs[arg]
    roots = [node for node in nodes if node in stored or node in wanted]
    roots += [node for node in outputs if node not in given and not node.axes and span(node)]
    passes = list(_in_order(list(dict.fromkeys(roots)), needs))

    computed: set[Expr] = set()

    def is_known(node: Expr) -> bool:
        return node in given or node in computed

    for each in passes:
        body = ordered(each.roots, is_known)
        for node in body:
            if node in computed and node.axes:
                stored.add(node)
        # Values with inner axes are recomputed: storing them could take rows × columns.
        computed |= {n for n in body if n not in given and (len(n.axes) < 2 or n in stored)}
    return Schedule(passes, stored)


def _in_order(pending: list[Expr], needs: dict[Expr, set[Expr]]) -> Iterator[Pass]:
    done: set[Expr] = set()
    while pending:
        ready = [node for node in pending if needs[node] <= done]
        chosen = [node for node in ready if node.op in WHOLE_ARRAY]
        axis = None
        if not chosen:
            # Short axes go first, so that the rows wait until all their work can be fused.
            axis = max(span(node)[0] for node in ready)
            chosen = [node for node in ready if span(node)[0] == axis]
        yield Pass(axis, chosen)
        done.update(chosen)
        pending = [node for node in pending if node not in done]
