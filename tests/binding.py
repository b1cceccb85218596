"""Short ways to bind a model and to read it back."""

import numpy as np

from posterity.data import read
from posterity.graph import evaluate
from posterity.joint import bind, query, wanted
from posterity.notation import parse


def bound(text, data=None, **options):
    """The joint of a model whose lines are parted by ` ; `."""
    statements = parse(text.replace(" ; ", "\n"), "m.txt")
    return bind(statements, read(data, wanted(statements)), **options)


def by_node(joint, **values):
    """Values by unknowns' names, as values by their nodes."""
    nodes = {variable.name: variable.node for variable in joint.unknowns}
    return {nodes[name]: np.asarray(value, float) for name, value in values.items()}


def log_likelihood(joint, **values):
    known = {**joint.data, **by_node(joint, **values)}
    return sum(evaluate(each.log_density(), known, joint.sizes).sum() for each in joint.observed)


def value_of(joint, text, **values):
    expr, wider, _ = query(joint, text)
    return evaluate(expr, {**wider.data, **by_node(joint, **values)}, wider.sizes)


def names(joint):
    return [
        each for name, expr in joint.reported.items() for each in joint.element_names(name, expr)
    ]
