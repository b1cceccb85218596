"""From the text of a question to its distribution."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ..engines import Posterior
from ..errors import ModelError
from ..graph import Array, Expr, shape_of
from ..joint import Joint, Query, query
from ..notation import COMPARISONS, Binary, Unary, parse_expression, quote
from ..show.estimates import Asked
from .arguments import words

_LOGICAL = {*COMPARISONS, "and", "or", "not"}


def reported(posterior: Posterior) -> dict[str, Asked]:
    """Each unknown, under the name that the model gives it."""
    joint = posterior.joint
    levels = {each.node: each.levels for each in joint.unknowns}
    return {
        name: Asked(name, expr, joint, posterior.marginal(expr), levels.get(expr, ()))
        for name, expr in joint.reported.items()
    }


def ask(posterior: Posterior, text: str, joint: Joint | None = None) -> Asked:
    """The distribution of an expression. An earlier question's `joint` shares its new outcomes."""
    found, is_condition = understood(joint or posterior.joint, text)
    marginal = posterior.marginal(found.expr, found.joint)
    return Asked(text, found.expr, found.joint, marginal, found.levels, is_condition)


def understood(joint: Joint, text: str) -> tuple[Query, bool]:
    """What a question means, and whether it is a condition.

    Besides the notation, a name is understood just as the summary prints it: `a[St Louis]`.
    """
    try:
        found = query(joint, words("an expression", text, "a + b"))
    except ModelError:
        if (spelt := _in_notation(joint, str(text))) is None:
            raise
        return query(joint, spelt), False
    syntax = parse_expression(text)
    return found, isinstance(syntax, Binary | Unary) and syntax.operator in _LOGICAL


def ask_whether(posterior: Posterior, text: str) -> Asked:
    """Like `ask`, for something that is either true or false."""
    asked = ask(posterior, words("a condition", text, "p > 0.5"))
    if not asked.is_condition:
        weighted = asked.marginal.weights()
        if asked.levels or weighted is None or not set(weighted[0].tolist()) <= {0, 1}:
            example = f'{text} == "{asked.levels[0]}"' if asked.levels else f"{text} > 0"
            raise ModelError(
                None, f"`{text}` is not a condition", f"Compare it with something: `{example}`."
            )
    return asked._replace(is_condition=True)


def _in_notation(joint: Joint, printed: str) -> str | None:
    if printed in joint.reported:
        return quote(printed)
    name = printed.partition("[")[0]
    expr = joint.reported.get(name)
    if expr is None or printed not in (names := joint.element_names(name, expr)):
        return None
    place = np.unravel_index(names.index(printed), shape_of(expr.axes, joint.sizes))
    labels = [joint.axis_labels(axis)[i] for axis, i in zip(expr.axes, place, strict=True)]
    quoted = (f"'{label}'" if '"' in label else f'"{label}"' for label in labels)
    return f"{quote(name)}[{', '.join(quoted)}]"


def require_single(asked: Asked, what: str) -> None:
    """Refuse a vector where one number is needed."""
    if asked.expr.axes:
        label = asked.joint.element_labels(asked.expr)[0]
        raise ModelError(
            None,
            f"{what} must be one number, but `{asked.name}` has one for each of several labels",
            f'Pick one with an index such as `["{label}"]`, or add them up with `sum(...)`.',
        )


class NamedDraws(Mapping[str, Array]):
    """Draws shaped (chain, draw), under each name in the summary, such as `a[Aitkin]`."""

    def __init__(self, unknowns: Mapping[str, Asked]) -> None:
        self._unknowns = unknowns
        self._made: dict[Expr, Array] = {}

    @cached_property
    def _places(self) -> dict[str, tuple[Asked, int]]:
        return {
            name: (asked, position)
            for asked in self._unknowns.values()
            for position, name in enumerate(asked.names())
        }

    def __getitem__(self, name: str) -> Array:
        asked, position = self._places[name]
        if asked.expr not in self._made:
            self._made[asked.expr] = flat_draws(asked)
        return self._made[asked.expr][..., position]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<draws of {', '.join(self._unknowns) or 'nothing'}>"


def flat_draws(asked: Asked) -> Array:
    """Draws shaped (chain, draw, element). They are read-only, as every answer shares them."""
    draws = asked.marginal.draws()
    flat = draws.reshape(*draws.shape[:2], -1)
    flat.flags.writeable = False
    return flat
