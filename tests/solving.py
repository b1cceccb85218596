"""Fits and marginals from the text of a model, with `;` between its statements."""

from binding import bound

from posterity import engines
from posterity.joint import query


def joint_of(text, data, purpose="fit"):
    return bound(text.replace("; ", " ; "), data, purpose=purpose)


def fit(text, data, seed=1, **options):
    return engines.fit(joint_of(text, data), seed=seed, **options)


def prior(text, data=None):
    return engines.prior(joint_of(text, data or {}, "prior"), 1)


def ask(posterior, expression):
    found = query(posterior.joint, expression)
    return posterior.marginal(found.expr, found.joint)
