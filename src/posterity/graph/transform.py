"""New graphs from old ones."""

from collections.abc import Callable, Mapping, Sequence

from . import structure
from .elementwise import log, log1p, power, where
from .expr import Expr, add, apply, divide, intern, multiply, negate, ordered
from .op import Op, is_elementwise

_SIMPLIFYING: dict[Op, Callable[..., Expr]] = {
    Op.ADD: add,
    Op.NEG: negate,
    Op.MUL: multiply,
    Op.DIV: divide,
    Op.LOG: log,
    Op.LOG1P: log1p,
    Op.POWER: power,
    Op.WHERE: where,
}


def rebuild(node: Expr, args: Sequence[Expr]) -> Expr:
    """The same operation on other arguments, simplified afresh."""
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    if node.op in _SIMPLIFYING:
        return _SIMPLIFYING[node.op](*args)
    if is_elementwise(node.op):
        return apply(node.op, *args)
    match node.op:
        case Op.SUM:
            return structure.total(args[0], node.detail)
        case Op.DOT:
            return structure.total(args[0] * args[1], node.detail)
        case Op.LARGEST:
            return structure.largest(args[0], node.detail)
        case Op.GATHER:
            return structure.gather(args[0], node.detail, args[1])
        case Op.SCATTER:
            return structure.scatter(args[0], node.detail, args[1])
        case Op.STACK:
            return structure.stack(args, node.detail)
        case Op.PICK:
            return structure.pick(args[0], *node.detail)
        case Op.RECUR:
            return structure.recur(args[0], args[1], node.detail[0], backwards=node.detail[1])
    return intern(node.op, tuple(args), node.detail, node.axes)


def bottom_up(roots: Sequence[Expr], rule: Callable[[Expr], Expr]) -> list[Expr]:
    """Apply `rule` to every node, after its arguments."""
    new: dict[Expr, Expr] = {}
    for node in ordered(roots):
        new[node] = rule(rebuild(node, [new[arg] for arg in node.args]))
    return [new[root] for root in roots]


def substitute(roots: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    """Put each replacement where its node stood. Replacements are not searched again."""
    new = dict(replacements)
    for node in ordered(roots, replacements.__contains__):
        if node not in new:
            new[node] = rebuild(node, [new[arg] for arg in node.args])
    return [new[root] for root in roots]
