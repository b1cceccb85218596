"""A model's statements with other priors in them: those that a user states, or rescaled ones."""

from collections.abc import Sequence

from ..distributions import SPELLINGS, Distribution, Uniform
from ..engines.question import constant
from ..errors import ModelError
from ..graph import inputs
from ..joint import Joint
from ..joint.outline import Declaration, Outline
from ..joint.wording import listing, numeral
from ..notation import (
    Binary,
    Call,
    Definition,
    Draw,
    Name,
    Node,
    Number,
    Statement,
    Vector,
    parse,
    written,
)

Statements = tuple[Statement, ...]

FACTOR = 2
MOST_ONE_AT_A_TIME = 8

# For a prior about k times as wide, each of these arguments is multiplied by a power of k.
_POWERS: dict[str, dict[str, int]] = {
    **{name: {"sd": 1} for name in ("Normal", "MVNormal")},
    **{name: {"scale": 1} for name in ("StudentT", "Cauchy", "Laplace", "Logistic")},
    **{name: {"scale": 1} for name in ("HalfNormal", "HalfStudentT", "HalfCauchy")},
    "Exponential": {"rate": -1},
    "Gamma": {"shape": -2, "rate": -2},
    "InverseGamma": {"shape": -1, "scale": -1},
    "LogNormal": {"sigma": 1},
    "Weibull": {"shape": -1},
    "Pareto": {"alpha": -1},
    "Beta": {"a": -2, "b": -2, "size": -2},
    "Dirichlet": {"alpha": -2},
    "LKJ": {"eta": -2},
}


def with_stated(joint: Joint, text: str) -> Statements:
    """The model with the priors in `text`, which may define an unknown by others of their own."""
    new = parse(text, "<prior>")
    old, outline = Outline(joint.statements).declarations, Outline(new)
    stated: dict[str, Declaration | Definition] = {**outline.declarations, **outline.definitions}
    unknowns = [each.name for each in joint.unknowns]
    mend = f"Give a prior to any of {listing(unknowns)}."
    replaced = [name for name in stated if name in old]
    for name in replaced:
        if name in [each.name for each in joint.observed]:
            raise ModelError(stated[name].span, f"`{name}` is observed, so it has no prior", mend)
        indices = outline.declarations[name].indices if name in outline.declarations else ()
        if [x.name for x in indices] != [x.name for x in old[name].indices]:
            message = f"the model has `{written(old[name].target)}`, with another index"
            raise ModelError(stated[name].span, message, "Write it as the model does.")
    if not replaced:
        span = next((each.span for each in stated.values()), None)
        raise ModelError(span, "this is not a prior for any unknown of the model", mend)
    return _swapped(joint.statements, [old[name] for name in replaced], new)


def with_rescaled(joint: Joint) -> dict[str, Statements]:
    """By label, the model with each top-level prior narrower and wider, and then with them all."""
    declared = Outline(joint.statements).declarations
    nodes = {each.node for each in joint.variables}
    lines: dict[Draw, list[Declaration]] = {}
    laws: dict[Draw, Distribution] = {}
    for each in joint.unknowns:
        is_imputed = any(each.name == outcome.name for outcome in joint.observed)
        if not is_imputed and nodes.isdisjoint(inputs(*each.distribution.expressions())):
            lines.setdefault(declared[each.name].statement, []).append(declared[each.name])
            laws[declared[each.name].statement] = each.distribution

    singly: dict[str, Statements] = {}
    together: dict[str, dict[Draw, Draw]] = {"all narrower": {}, "all wider": {}}
    for line, members in lines.items():
        for changes, factor in zip(together.values(), (1 / FACTOR, FACTOR), strict=True):
            call = _rescaled(line.distribution, laws[line], factor, joint)
            if _spelt(call) != _spelt(line.distribution):
                targets = tuple(each.target for each in members)
                changes[line] = line._replace(targets=targets, distribution=call)
                label = f"{', '.join(map(written, targets))} ~ {_spelt(call)}"
                singly[label] = _swapped(joint.statements, members, [changes[line]])
    if not singly:
        mend = 'State the priors to try, like `priors=["p ~ Beta(2, 2)"]` (`--prior`).'
        raise ModelError(None, "no prior of this model has a width that can be changed", mend)
    return (singly if len(singly) <= 2 * MOST_ONE_AT_A_TIME else {}) | {
        label: _swapped(
            joint.statements, [x for k in changes for x in lines[k]], [*changes.values()]
        )
        for label, changes in together.items()
        if len(changes) > 1
    }


def _swapped(
    statements: Statements, old: Sequence[Declaration], new: Sequence[Statement]
) -> Statements:
    """`new` comes where the first of `old` was, so that the unknowns mostly keep their order."""
    result: list[Statement] = []
    for statement in statements:
        gone = [each.target for each in old if each.statement == statement]
        if not (gone and isinstance(statement, Draw)):
            result.append(statement)
            continue
        if targets := tuple(each for each in statement.targets if each not in gone):
            result.append(statement._replace(targets=targets))
        result, new = [*result, *new], ()
    return tuple(result)


def _rescaled(call: Call, law: Distribution, factor: float, joint: Joint) -> Call:
    """The same family about `factor` times as wide, where that has a meaning."""
    if isinstance(law, Uniform):
        return _rescaled_uniform(call, law, factor, joint)
    spellings = SPELLINGS.get(call.function.name)
    if spellings is None:
        return call
    in_order = [*spellings[0].keywords.values(), "length"]  # Which only `Ordered` has.
    typed = {key: name for each in spellings for key, name in each.keywords.items()}
    powers = _POWERS.get(spellings[0].family.__name__, {})

    def changed(name: str, node: Node) -> Node:
        inner = law.arguments().get(name)
        if isinstance(inner, Distribution) and isinstance(node, Call):
            return _rescaled(node, inner, factor, joint)
        if law.name == "Candidates" and name == "weights" and isinstance(node, Vector):
            return _tempered(node, 1 / factor)
        return _times(node, factor ** powers[name]) if name in powers else node

    return call._replace(
        args=tuple(map(changed, in_order, call.args)),
        keywords=tuple(
            (key, changed(typed.get(key.name, ""), node)) for key, node in call.keywords
        ),
    )


def _rescaled_uniform(call: Call, law: Uniform, factor: float, joint: Joint) -> Call:
    """A bound of 0, and those of a probability, are taken to be nature's, and are not crossed."""
    lower, upper = constant(law.lower, joint), constant(law.upper, joint)
    if lower is None or upper is None or lower.ndim or upper.ndim:
        return call
    name, fixed = "Uniform", 0 if lower * upper == 0 else (lower + upper) / 2
    numbers = [fixed + factor * (bound - fixed) for bound in (lower, upper)]
    if lower >= 0:
        numbers = [max(numbers[0], 0), min(numbers[1], 1) if upper <= 1 else numbers[1]]
    if lower == 0 and upper == 1:
        name, numbers = "Beta", [factor**-2] * 2
    args = tuple(Number(float(each), call.span) for each in numbers)
    return Call(Name(name, call.function.span), args, (), call.span)


def _times(node: Node, factor: float) -> Node:
    match node:
        case Number(value, span):
            return Number(value * factor, span)
        case Vector(items, span):
            return Vector(tuple(_times(each, factor) for each in items), span)
    return Binary("*", Number(factor, node.span), node, node.span)


def _tempered(weights: Vector, power: float) -> Vector:
    raised = [each.value**power for each in weights.items if isinstance(each, Number)]
    if len(raised) < len(weights.items) or len(set(raised)) == 1:
        return weights
    shares = (float(f"{each / sum(raised):.3g}") for each in raised)
    return weights._replace(items=tuple(Number(each, weights.span) for each in shares))


def _spelt(node: Node) -> str:
    """Notation for a tree in which some numbers are no longer those that were written."""
    match node:
        case Number(value):
            return numeral(value)
        case Vector(items):
            return f"[{', '.join(map(_spelt, items))}]"
        case Call(function, args, keywords):
            named = (f"{key.name}={_spelt(value)}" for key, value in keywords)
            return f"{function.name}({', '.join([*map(_spelt, args), *named])})"
        case Binary("*", Number(value, span), right) if span == right.span:
            return f"{numeral(value)} * ({_spelt(right)})"
    return written(node)
