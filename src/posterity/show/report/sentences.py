"""Answers in plain words."""

import math

import numpy as np

from ...engines import Posterior
from ...engines.drawn import Drawn
from ..digits import count, estimate, number, percent, probability
from ..estimates import Asked, Estimates

_FEW_VALUES = 12


def answer(asked: Asked, mass: float) -> str:
    """What is believed about a question, in a sentence or two."""
    if asked.expr.axes:
        return _of_vector(asked)
    if asked.is_condition:
        return _of_condition(asked)
    weighted = asked.marginal.weights()
    if weighted and (asked.levels or len(weighted[0]) <= _FEW_VALUES):
        best = weighted[1].argmax()
        value = asked.labelled(weighted[0])[best]
        chance = _chance(float(weighted[1][best]), asked)
        shown = value if asked.levels else number(value)
        return f"The most probable value is {shown}, with probability {chance}."
    columns, formats = Estimates.of(asked.marginal, mass, diagnosed=False).columns(mass)
    mean, _, low, high = (formats[name](0) for name in columns)
    centre = f"The mean is {mean}"
    if not math.isfinite(columns["mean"][0]):
        centre = f"The median is {number(float(asked.marginal.quantile(0.5)))}"
    return f"{centre}. With probability {percent(mass)}, the value is from {low} to {high}."


def conditions(posterior: Posterior) -> str:
    """What every answer rests on."""
    if posterior.is_prior:
        return "These answers follow from the model and its priors alone: no outcome has been seen."
    joint = posterior.joint
    seen = [f"`{each.name}` on {count(joint.count(each), 'row')}" for each in joint.observed]
    return (
        f"These answers are conditional on the data ({', '.join(seen) or 'none'}) and on the model "
        "below, with its priors. They do not allow for the model being wrong, or for the data "
        "being unlike the cases that you care about."
    )


def _of_condition(asked: Asked) -> str:
    marginal = asked.marginal
    chance, error = float(marginal.mean()), float(marginal.mcse_mean())
    if isinstance(marginal, Drawn) and chance in (0, 1):
        return (
            f"This holds in {'all' if chance else 'none'} of the {marginal.count:,} draws, so its "
            f"probability is {chance:.0f} or too near it to measure."
        )
    margin = f", with a numerical error near {number(error, 1)}" if error else ""
    return f"The probability that this holds is {probability(chance, error)}{margin}."


def _chance(chance: float, asked: Asked) -> str:
    return f"{chance:.2f}" if isinstance(asked.marginal, Drawn) else probability(chance)


def _of_vector(asked: Asked) -> str:
    labels = asked.joint.element_labels(asked.expr)
    start = f"This has {count(len(labels), 'element')}."
    figures = Estimates.of(asked.marginal, 0.5, diagnosed=False)
    if asked.levels or not np.isfinite(figures.mean).all():
        return start
    low, high = (
        f"{estimate(figures.mean[i], figures.mcse_mean[i], figures.sd[i])} ({labels[i]})"
        for i in (figures.mean.argmin(), figures.mean.argmax())
    )
    what = "probabilities" if asked.is_condition else "means"
    return f"{start} Their {what} run from {low} to {high}."
