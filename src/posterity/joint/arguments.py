"""Matching the arguments of a call to the names that it takes."""

from collections.abc import Collection, Sequence

from ..errors import ModelError
from ..notation import Call, Node
from .wording import counted, nearest


def matched(call: Call, names: Sequence[str], optional: Collection[str] = ()) -> dict[str, Node]:
    """The arguments by name, whether they were given by position or by name."""
    function = call.function.name
    usage = f"Write `{function}({', '.join(names)})`."
    if len(call.args) > len(names):
        most = f"{'at most ' * bool(optional)}{counted(len(names), 'argument')}"
        message = f"`{function}` takes {most}, but has {len(call.args)}"
        raise ModelError(call.args[len(names)].span, message, usage)
    given = dict(zip(names, call.args, strict=False))
    for keyword, value in call.keywords:
        if keyword.name not in names:
            near = nearest(keyword.name, names)
            message = f"`{function}` has no argument `{keyword.name}`"
            raise ModelError(keyword.span, message, f"Did you mean `{near}`?" if near else usage)
        if keyword.name in given:
            raise ModelError(keyword.span, f"`{keyword.name}` is given twice", usage)
        given[keyword.name] = value
    for name in names:
        if name not in given and name not in optional:
            raise ModelError(call.span, f"`{function}` needs its argument `{name}`", usage)
    return {name: given[name] for name in names if name in given}


def positional(call: Call, *names: str) -> list[Node]:
    """The arguments of a call that needs all of these."""
    return list(matched(call, names).values())
