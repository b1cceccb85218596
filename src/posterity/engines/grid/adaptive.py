"""The adaptive grid, and exact answers from it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from ...graph import ZERO, Array, Expr, Op, dependents, gradient, ordered, pick
from ...joint import Joint
from ..basis import Basis, Listed, Rule, through, weighted_law
from ..drawn import Drawn
from ..enumeration import refuse_impossible
from ..exact import Exact, with_more_draws
from ..laws import Law
from ..marginal import Marginal
from ..posterior import Draws, Points, Solution
from ..question import Question, elements, has_steps
from ..target import Target, Unsuited, Unsure
from .mesh import MAX_ERROR, Budget, Lines, Mesh, Nowhere
from .sections import Function, Sections, SideBySide, along_one_line
from .space import Breaks, Columns, Space

# About a second for each mesh. Asked for by name, the grid may take thirty times as long.
QUICK = Budget(points=5e6, operations=2e9)
PATIENT = Budget(points=3e7, operations=6e10)
_USUAL_POINTS = {1: 400, 2: 100_000}
_PARTS = {1: (1, 2, 4, 8, 16, 32, 64), 2: (1, 2, 4)}
_QUESTION_POINTS = 1e6
_MOST_STEPS = 150  # Of arithmetic, in an expression whose quantiles are found on a plane.
_FAR = np.array([[1e-9], [1 - 1e-9]])
_MOST_ELEMENTS = 12  # That get exact quantiles one at a time.


class Grid(Solution):
    """One or two continuous unknowns, and any finite ones. Meshes are made as they are needed."""

    method = "grid"

    def __init__(self, joint: Joint, budget: Budget = QUICK) -> None:
        self.space, self.budget = Space(joint), budget
        space, target = self.space, self.space.target
        points = _USUAL_POINTS[space.dimensions] * space.states.count
        if points > budget.points or points * target.cost > budget.operations:
            raise Unsuited("there are too many distinct rows or finite values")
        self.breaks = Breaks(space, target.root, target.data, target.sizes)
        self._meshes: dict[int, Mesh] = {}

    def verified(self) -> "Grid":
        """With two unknowns, the integral is found twice, with each as the outer one."""
        try:
            meshes = [self.mesh(first) for first in range(self.space.dimensions)]
        except Nowhere:
            self._refuse_if_impossible()
            raise
        totals = [each.log_total for each in meshes]
        self.log_evidence = totals[0]
        self.error = max(max(totals) - min(totals), *(each.error for each in meshes))
        if self.error > MAX_ERROR:
            raise Unsure("integrating in the two orders gave different answers")
        return self

    def mesh(self, first: int) -> Mesh:
        if first not in self._meshes:
            with np.errstate(all="ignore"):
                self._meshes[first] = Mesh(self.space, first, [self.breaks], self.budget)
        return self._meshes[first]

    def draw(self, batch: tuple[int, ...], rng: np.random.Generator) -> Draws:
        with np.errstate(all="ignore"):
            drawn = self.space.unknowns_at(*self.mesh(0).draw(math.prod(batch), rng))
        return {node: x.reshape(batch + x.shape[1:]) for node, x in drawn.items()}

    def points(self) -> Points:
        mesh = self.mesh(0)
        with np.errstate(all="ignore"):
            values, weights, _ = mesh.rule(mesh.lines())
        kept = weights > 1e-14
        unknowns = {each.node: values[each.node][kept] for each in self.space.joint.unknowns}
        return Points(unknowns, weights[kept] / weights[kept].sum())

    def marginal(self, question: Question, drawn: Drawn) -> Marginal:
        rough = with_more_draws(question, self, drawn) if self.space.dimensions == 1 else drawn
        return Exact(question, lambda: self.basis(question), drawn, rough)

    def basis(self, question: Question) -> Basis:
        read = self.space.reads(*question.roots)
        mesh = self.mesh(min(read, default=0))
        if read:
            return OnMesh(self, mesh, is_outer_enough=len(read) == 1)
        return Listed(self.space.states.values, np.exp(mesh.log_masses - mesh.log_total))

    def _refuse_if_impossible(self) -> None:
        """With one coordinate and its steps all found, no density anywhere means none at all."""
        space = self.space
        if space.dimensions == 1:
            state = np.arange(space.states.count)
            middle = space.unknowns_at(state, [np.zeros(len(state))])
            refuse_impossible(space.joint, middle, len(state), "value")


class OnMesh(Basis):
    """Quadrature on a mesh, or on its outer coordinate alone."""

    def __init__(self, grid: Grid, mesh: Mesh, *, is_outer_enough: bool = False) -> None:
        self.grid, self.space, self.mesh = grid, grid.space, mesh
        self.is_outer_enough = is_outer_enough

    def rules(self) -> Iterator[Rule]:
        return map(self.mesh.rule, self._lines())

    def precise(self, expr: Expr) -> Expr:
        """log(exp(z)) is z, even where exp(z) rounds to 0."""
        return self.space.in_coordinates(expr)

    def _lines(self) -> Iterator[Lines]:
        lines = self.mesh.outer_lines if self.is_outer_enough else self.mesh.lines
        return map(lines, _PARTS[self.space.dimensions])

    def adapted(self, question: Question, tilt: Expr, turns: Sequence[Expr] = ()) -> "OnMesh":
        space, sizes = self.space, question.joint.sizes
        data = {**space.joint.data, **question.joint.data}
        lifted = space.in_coordinates(tilt)
        stepped = lifted + space.in_coordinates(question.expr) if tilt is ZERO else lifted
        breaks = [self.grid.breaks, Breaks(space, stepped, data, sizes, turns)]
        target = None if tilt is ZERO else Target(lifted, space.free, data, sizes)
        budget = self.grid.budget
        if target:
            budget = budget._replace(points=min(_QUESTION_POINTS, budget.operations / target.cost))
        mesh = Mesh(space, self.mesh.first, breaks, budget, target, self.mesh)
        return OnMesh(self.grid, mesh, is_outer_enough=self.is_outer_enough and not target)

    def law(self, question: Question) -> Law:
        expr = question.expr
        if question.is_discrete:
            return weighted_law(question, next(self.adapted(question, ZERO).rules()))
        if (node := self._only_coordinate(question)) is not None:
            with suppress(Unsuited):
                value = self._function(question.about(node))
                rising = along_one_line(self.mesh.outer_lines(), value)
                if node is expr:
                    return rising
                if not question.loses_a_logarithm({node: rising.quantile(_FAR).ravel()}):
                    return through(question, node, rising)
        live = dependents([expr], question.nodes)
        if self.space.dimensions > 1 and elements(live, question.joint) > _MOST_STEPS:
            raise Unsuited("too much arithmetic at each point")
        if expr.axes:
            if math.prod(question.shape) > _MOST_ELEMENTS or len(expr.axes) > 1:
                raise Unsuited("too many elements")
            each = (question.about(pick(expr, expr.axes[0], i)) for i in range(question.shape[0]))
            return SideBySide([self.grid.basis(one).law(one) for one in each])

        if self.is_outer_enough:
            return self._sections(question)
        # A level that runs along one order's lines cuts cleanly across the other's.
        value = self._function(question)
        bases = [OnMesh(self.grid, self.grid.mesh(first)) for first in (0, 1)]
        best = min(bases, key=lambda each: Sections(each.mesh.lines(), value).error())
        return best._sections(question)

    def _sections(self, question: Question) -> Law:
        expr, space, value, basis = question.expr, self.space, self._function(question), self
        if np.isnan((law := Sections(next(self._lines()), value)).values).any():
            raise Unsuited("the expression is not always a number")
        if law.turns_back() or has_steps(expr, space.values):
            lifted = space.in_coordinates(expr)
            slopes = [each for each in gradient(lifted, list(space.columns)) if each is not ZERO]
            poles = [each.args[1] for each in ordered([lifted]) if each.op is Op.DIV]
            basis = self.adapted(question, ZERO, [*slopes, *poles])
        for lines in basis._lines():
            law = Sections(lines, value)
            if not 1e-6 < (error := law.error()) < 5e-3:
                break
        if not error < 5e-4:  # Draws would do about as well.
            raise Unsuited("no rule was fine enough")
        return law

    def _only_coordinate(self, question: Question) -> Expr | None:
        """The unknown that rises along the only line, if the question reads no other."""
        if not self.is_outer_enough or self.space.states.count > 1:
            return None
        node, expr = question.unknowns[0].node, question.expr
        if not node.axes:
            return node
        return expr if expr.op is Op.PICK and expr.args[0] is node else None

    def _function(self, question: Question) -> Function:
        data = {**self.space.joint.data, **question.joint.data}
        column = Columns([self.space.in_coordinates(question.expr)], data, question.joint.sizes)

        def value(state: Array, places: list[Array]) -> Array:
            return column(self.space.at(state, places), len(state))[:, 0]

        return value
