"""The names in a model and the arrows between them, before any data are seen."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ..data import Wanted
from ..distributions import SPELLINGS
from ..errors import ModelError, Span
from ..notation import (
    COMPARISONS,
    Binary,
    Bracket,
    Call,
    Definition,
    Draw,
    Index,
    Name,
    Node,
    Statement,
    Text,
    Unary,
    Vector,
    children,
    expressions,
    fingerprint,
    names_in,
    walk,
    written,
)


class Declaration(NamedTuple):
    """One target before `~`."""

    name: str
    subject: Node  # What is drawn: a name, a bracket of names, or a condition.
    indices: tuple[Name, ...]
    target: Node  # As written, with any index and any function around the subject.
    statement: Draw

    @property
    def span(self) -> Span:
        return self.target.span

    @property
    def parts(self) -> tuple[str, ...]:
        """The names in its bracket, if it is one."""
        bracket = isinstance(self.subject, Bracket | Vector)
        return tuple(name.name for name in names_in(self.subject)) if bracket else ()

    @property
    def keys(self) -> tuple[str, ...]:
        """What other statements call it."""
        return self.parts or (key_of(self.subject) or "",)

    @property
    def is_transformed(self) -> bool:
        """Whether a function is wrapped around it, as in `log(y) ~ ...`."""
        bare = self.target.target if isinstance(self.target, Index) else self.target
        return bare is not self.subject


def wanted(statements: Iterable[Statement]) -> Wanted:
    """What a model may ask of its data."""
    nodes = list(walk(*(node for each in statements for node in expressions(each))))
    patterns = [text.value for node in nodes for text in _patterns(node)]
    names = dict.fromkeys(node.name for node in nodes if isinstance(node, Name))
    return Wanted(tuple(names), patterns, any(is_call(node, "lag") for node in nodes))


def is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function.name in functions


def reads_observed(node: Node) -> bool:
    """Whether a call reads outcomes as their observed columns, and so draws no arrow from them."""
    if is_call(node, "mean", "sd", "min", "max"):
        return len(children(node)) == 1 and not isinstance(children(node)[0], Vector)
    return is_call(node, "lag")


def pattern_key(pattern: str) -> str:
    """What stands for the columns that match a pattern, among the names that a statement reads."""
    return f"`columns {pattern}"


def _patterns(node: Node) -> list[Text]:
    args = children(node) if is_call(node, "columns") else ()
    return [arg for arg in args if isinstance(arg, Text)]


def is_condition(node: Node) -> bool:
    return isinstance(node, Binary | Unary) and node.operator in (*COMPARISONS, "and", "or", "not")


def key_of(node: Node) -> str | None:
    """The key under which a name or a condition could be declared."""
    if isinstance(node, Name):
        return node.name
    is_plain = isinstance(node, Binary) and not any(map(is_condition, children(node)))
    return f"`{fingerprint(node)}" if is_plain and is_condition(node) else None


def _never(node: Node) -> bool:
    return False


class Outline:
    """Which statement gives each name its meaning."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = tuple(statements)
        self.definitions: dict[str, Definition] = {}
        self.declarations: dict[str, Declaration] = {}
        self.declared: dict[str, Declaration] = {}  # By each of a declaration's keys.
        for statement in statements:
            if isinstance(statement, Draw):
                for target in statement.targets:
                    self._declare(_declaration(target, statement))
            else:
                name = statement.name.name
                if name in self.definitions:
                    raise twice(name, statement.name.span, self.definitions[name].span)
                self.definitions[name] = statement
        self.definition_order = _sorted(
            self.definitions, self._definitions_in, lambda name: self.definitions[name].name.span
        )

    def reach(
        self, *roots: Node, outcomes: Collection[str] = (), skipped: Callable[[Node], bool] = _never
    ) -> dict[str, Node]:
        """The first mention of each name that these expressions read, through any definitions.

        Those of `outcomes` that are read only as observed columns are left out, and so is
        whatever lies within a `skipped` expression.
        """
        found: dict[str, Node] = {}
        entered: set[tuple[str, bool]] = set()
        stack = [(root, False) for root in reversed(roots)]
        while stack:
            node, passive = stack.pop()
            key = key_of(node)
            if key in self.declared:
                if not (passive and self.declared[key].name in outcomes):
                    found.setdefault(key, node)
            elif isinstance(node, Name):
                found.setdefault(node.name, node)
                if node.name in self.definitions and (node.name, passive) not in entered:
                    entered.add((node.name, passive))
                    stack.append((self.definitions[node.name].value, passive))
            elif not skipped(node):
                passive = passive or reads_observed(node)
                found |= {pattern_key(text.value): text for text in _patterns(node)}
                stack.extend((child, passive) for child in reversed(children(node)))
        return found

    def reads(self, declaration: Declaration, outcomes: Collection[str] = ()) -> dict[str, Node]:
        """The names that a declaration's distribution, index and function read. See `reach`."""
        around = [name for name in names_in(declaration.target) if name is not declaration.subject]
        roots = around if declaration.is_transformed else declaration.indices
        return self.reach(declaration.statement.distribution, *roots, outcomes=outcomes)

    def censoring(self) -> set[str]:
        """The names that say only which rows are censored, and nothing about the true values."""
        laws = [each.statement.distribution for each in self.declarations.values()]
        bases = [
            base
            for law in laws
            for base in (children(law) if is_call(law, "Censored") else [law])
            if is_call(base, *SPELLINGS)
        ]
        targets = [each.target for each in self.declarations.values()]
        sources = [key for each in self.declarations.values() for key in self.sources(each)]
        return self.reach(*laws).keys() - {*self.reach(*bases, *targets), *sources}

    def is_frozen(self, node: Node, outcomes: Collection[str]) -> bool:
        """Whether this is a statistic of columns, which keeps its value from the first fit."""
        if not reads_observed(node) or is_call(node, "lag"):
            return False
        drawn = (self.declared.get(key) for key in self.reach(node, outcomes=outcomes))
        return not any(drawn)

    def is_derived(self, declaration: Declaration) -> bool:
        """Whether it observes something worked out from columns: a condition or a defined name."""
        defined = any(key in self.definitions for key in declaration.keys)
        return defined or is_condition(declaration.subject)

    def sources(self, declaration: Declaration) -> list[str]:
        """The names, and patterns, of the columns that an outcome observes."""
        if not self.is_derived(declaration):
            return list(declaration.keys)
        definitions = (self.definitions.get(key) for key in declaration.keys)
        roots = [each.value for each in definitions if each] or children(declaration.subject)
        return [key for key in self.reach(*roots) if self.is_column(key)]

    def parents(self, declaration: Declaration, outcomes: Collection[str] = ()) -> list[str]:
        """The other declarations that one reads."""
        found = (self.declared.get(key) for key in self.reads(declaration, outcomes))
        return list(dict.fromkeys(each.name for each in found if each and each is not declaration))

    def in_order(self, outcomes: Collection[str]) -> list[Declaration]:
        """The declarations, each after those that it reads."""
        by_name = self.declarations
        names = _sorted(
            by_name, lambda name: self.parents(by_name[name], outcomes), lambda n: by_name[n].span
        )
        return [by_name[name] for name in names]

    def definitions_under(self, name: str) -> set[str]:
        """The definitions that one is worked out from, but for those read as observed columns."""
        found, pending = set(), [name]
        while pending:
            stack = [self.definitions[pending.pop()].value]
            while stack:
                node = stack.pop()
                if not isinstance(node, Name):
                    stack += () if reads_observed(node) else children(node)
                elif not self.is_column(node.name) and node.name not in found:
                    found.add(node.name)
                    pending += [node.name] * (node.name not in self.declared)
        return found

    def mentions(self) -> Iterator[Name]:
        """Every mention of a name, in the order written."""
        for statement in self.statements:
            yield from names_in(*expressions(statement))

    def is_column(self, name: str) -> bool:
        """Whether a definition leaves this name to the data: `g = levels(g, [...])` does."""
        definition = self.definitions.get(name)
        return definition is None or (
            is_call(definition.value, "levels")
            and any(each.name == name for each in names_in(definition.value))
        )

    def _definitions_in(self, name: str) -> list[str]:
        mentioned = (each.name for each in names_in(self.definitions[name].value))
        return [each for each in mentioned if not self.is_column(each)]

    def _declare(self, declaration: Declaration) -> None:
        for key in declaration.keys:
            if key in self.declared:
                name = key if declaration.parts else declaration.name
                raise twice(name, declaration.span, self.declared[key].span)
            self.declared[key] = declaration
        self.declarations[declaration.name] = declaration


def closure(start: Iterable[str], neighbours: Mapping[str, Iterable[str]]) -> frozenset[str]:
    """These names, and all that can be reached from them."""
    found, pending = set(), list(start)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += neighbours.get(name, ())
    return frozenset(found)


def twice(name: str, one: Span, other: Span) -> ModelError:
    """The error for a name that two statements give a meaning."""
    first, second = sorted([one, other])
    return ModelError(
        second,
        f"`{name}` is defined twice: here and on line {first.line}",
        "Remove one of them, or give it another name.",
    )


def _declaration(target: Node, statement: Draw) -> Declaration:
    if is_condition(target) and key_of(target):
        return Declaration(written(target), target, (), target, statement)
    if is_call(target, "levels", "columns") or is_condition(target):
        raise ModelError(
            target.span,
            "this needs a name before it can be observed",
            f"Write `y = {written(target)}` on a line of its own, and then `y ~ ...`.",
        )
    core = next((n for n in walk(target) if isinstance(n, Name | Index | Bracket | Vector)), target)
    subject, indices = (core.target, core.indices) if isinstance(core, Index) else (core, ())
    parts = children(subject) if isinstance(subject, Bracket | Vector) and core is target else ()
    names = [each for each in parts or [subject] if isinstance(each, Name) and each.name != "row"]
    if len(names) != max(len(parts), 1):
        raise ModelError(
            target.span,
            f"`{written(target)}` cannot come before `~`",
            "Write a name there, like `y`, `a[group]`, `(a, b)[group]` or `log(y)`.",
        )
    for index in indices:
        if not isinstance(index, Name):
            raise ModelError(
                index.span,
                "an index before `~` must be a name",
                "Index by a column of labels, like `a[group]`, or by `row`.",
            )
    name = f"({', '.join(each.name for each in names)})" if parts else names[0].name
    return Declaration(name, subject, tuple(names_in(*indices)), target, statement)


def _sorted(
    names: Iterable[str], parents: Callable[[str], Iterable[str]], span: Callable[[str], Span]
) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(names, ()))
    for name in names:
        sorter.add(name, *parents(name))
    try:
        return list(sorter.static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        chain = ", which reads ".join(f"`{name}`" for name in cycle[1:])
        raise ModelError(
            span(cycle[0]),
            f"`{cycle[0]}` depends on itself: it reads {chain}",
            "Break the circle: each name must be worked out from others.",
        ) from None
