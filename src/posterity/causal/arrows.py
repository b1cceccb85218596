"""The arrows between a model's names."""

from collections.abc import Collection, Iterator, Sequence

from ..data import Dataset
from ..errors import ModelError
from ..joint.outline import Outline, closure, is_call, key_of
from ..joint.roles import assign
from ..notation import Index, Name, Node, Statement, Text, children, names_in, written
from ..show.pictures.arrows import Arrows, Kind

MAX_NAMES = 150


def arrows(statements: Sequence[Statement], dataset: Dataset) -> Arrows:
    """Each name of a model, and an arrow to it from each name that its statement reads."""
    outline = Outline(statements)
    outcomes = (
        assign(outline, dataset, "prior", first=True).outcomes if dataset else _outcomes(outline)
    )
    kinds: dict[str, Kind] = {}
    sources: dict[str, list[Node]] = {}
    for name, each in outline.declarations.items():
        label = _label(outline, each.keys[0])
        kinds[label] = "observed" if name in outcomes else "unknown"
        sources[label] = [each.statement.distribution]
    for name, definition in outline.definitions.items():
        if name not in outline.declared and not is_call(definition.value, "levels"):
            kinds[name], sources[name] = "defined", [definition.value]
    parents = {
        name: list(dict.fromkeys(_read(outline, roots, outcomes)))
        for name, roots in sources.items()
    }
    for name, read in parents.items():  # An outcome in its own arguments is only its column.
        parents[name] = [
            each
            for each in read
            if kinds.get(each) != "observed" or name not in closure([each], parents)
        ]
    edges = [(parent, name) for name, read in parents.items() for parent in read if parent != name]
    kinds |= {parent: "given" for parent, _ in edges if parent not in kinds}
    if len(kinds) > MAX_NAMES:
        message = f"the model has {len(kinds):,} names, and a graph can show {MAX_NAMES}"
        raise ModelError(None, message, "Write many predictors as `X @ b`.")
    return Arrows(kinds, edges)


def _outcomes(outline: Outline) -> set[str]:
    """Without data: the names with no index that nothing reads, or that vary by row."""
    read = {parent for each in outline.declarations.values() for parent in outline.parents(each)}
    found: set[str] = set()
    for each in outline.in_order(outline.declarations):
        if each.indices or each.statement.forecast:
            continue
        law = each.statement.distribution
        keys = outline.reach(
            law,
            skipped=lambda node: (
                outline.is_frozen(node, outline.declarations) or is_call(node, "Candidates")
            ),
        )
        on_rows = any(
            outline.declared[key].name in found
            if key in outline.declared
            else outline.is_column(key)
            for key in keys
        )
        is_last = each.name not in read and bool(outline.parents(each))
        if on_rows or is_last or outline.is_derived(each) or each.is_transformed:
            found.add(each.name)
    return found


def _label(outline: Outline, key: str) -> str:
    declaration = outline.declared.get(key)
    if declaration is None:
        return key
    index = ", ".join(name.name for name in declaration.indices)
    return declaration.name + f"[{index}]" * bool(index)


def _read(outline: Outline, roots: list[Node], outcomes: Collection[str]) -> Iterator[str]:
    """The names that some expressions read directly. Frozen statistics draw no arrow."""
    pending = roots[::-1]
    while pending:
        node = pending.pop()
        key = key_of(node)
        if key is not None and (key in outline.declared or isinstance(node, Name)):
            yield _label(outline, key)
        elif is_call(node, "lag"):
            yield written(node)
        elif isinstance(node, Index):
            own = outline.declared.get(key_of(node.target) or "")
            shown = {"row", *(name.name for name in names_in(*own.indices))} if own else {"row"}
            pending += [each for each in node.indices if key_of(each) not in shown]
            pending.append(node.target)
        elif not outline.is_frozen(node, outcomes):
            if is_call(node, "columns"):
                yield from (each.value for each in children(node) if isinstance(each, Text))
            pending += reversed(children(node))
