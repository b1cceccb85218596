"""The fast ways through a model, each held against a slow and obvious one."""

import itertools
import math

import numpy as np
from differences import evaluate_on
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity as po
from posterity import graph as g
from posterity.distributions.support import Finite, Simplex
from posterity.engines.nuts.density import Density
from posterity.joint import bind, is_discrete
from posterity.rewrite import reparameterise

_STEP = 1e-6


def check_density(text, data, straighten=False):
    """Machine code equals the NumPy evaluator, and the rewritten density the one written down."""
    model = po.Model(text)
    joint = bind(model.statements, model.data_for(data))
    if all(map(is_discrete, joint.unknowns)):
        return
    rng, density = np.random.default_rng(0), Density(joint, straighten=straighten)
    tuning = {node: 0.1 * rng.random(zeros.shape) for node, zeros in density.tuning.items()}
    for effect in density.effects:
        tuning |= {row[-1]: tuning[row[-1]] + 2 for row in effect.pull.information}
    density.retune(tuning)
    rewritten, free = (
        reparameterise(density.likelihood, straighten=straighten),
        density.program.free,
    )
    z = 0.3 * rng.normal(size=free.size)
    points = z + _STEP * np.vstack([0 * z, np.eye(free.size), -np.eye(free.size)])
    results, outputs = density.program(points)

    known = {**rewritten.data, **tuning, **dict(zip(rewritten.free, free.unpack(z), strict=True))}
    for effect in rewritten.effects:
        known |= {x: np.zeros(g.shape_of(x.axes, rewritten.sizes)) for x in effect.nudges}
    slopes = zip(g.gradient(rewritten.log_density, rewritten.free), rewritten.free, strict=True)
    gradient = free.pack([evaluate_on(by, x.axes, known, rewritten.sizes) for by, x in slopes])
    assert_allclose(results[0], g.evaluate(rewritten.log_density, known, rewritten.sizes), 1e-9)
    assert_allclose(outputs[0, : free.size], gradient, 1e-7, 1e-8)
    assert_allclose(gradient, _differences(results), 1e-4, 1e-6 * (1 + abs(results[0])))

    values = density.unpack(outputs[:, density.values_at :])
    plain = _as_written(joint, {node: each[0] for node, each in values.items()})
    for variable in density.likelihood.unknowns:
        if isinstance(variable.distribution.support(), Simplex):
            # Its last share says nothing more, and its spare coordinate is a standard normal.
            place = density.places[
                g.placeholder(f"free {variable.node.detail}", *variable.node.axes)
            ]
            spare = points[:, place].sum(1) / math.sqrt(place.stop - place.start)
            values[variable.node][:, -1] = spare
            plain += stats.norm.logpdf(spare[0])
    flat = np.hstack([each.reshape(len(points), -1) for each in values.values()])
    assert_allclose(results[0], plain + np.linalg.slogdet(_differences(flat)).logabsdet, 1e-6, 1e-5)


def check_fit(text, data):
    """A fit can be used, and an exact one agrees with the sampler. It may be refused as unsure."""
    model = po.Model(text)
    post = model.fit(data, seed=1, progress=False, threads=1)
    assert all(np.isfinite(draws).all() for draws in post.draws.values())
    assert str(post) and str(post.predict())
    if post.method not in ("nuts", "enumerate"):
        sampled = model.fit(data, method="nuts", seed=1, checks=False, progress=False, threads=1)
        for name, draws in post.draws.items():
            middle = np.median(draws) + 1e-9
            assert abs((sampled.draws[name] < middle).mean() - (draws < middle).mean()) < 0.1, name


def _differences(values):
    ahead, behind = np.split(values[1:], 2)
    return (ahead - behind) / (2 * _STEP)


def _as_written(joint, values):
    """The log joint density, summed over every combination of the finite unknowns."""
    finite = {x.node: _states(x, joint) for x in joint.unknowns if is_discrete(x)}
    totals = []
    for state in itertools.product(*finite.values()):
        known = {**joint.data, **values, **dict(zip(finite, map(np.array, state), strict=True))}
        terms = (evaluate_on(x.log_density(), x.plate, known, joint.sizes) for x in joint.variables)
        totals.append(sum(map(np.sum, terms)))
    return special.logsumexp(totals)


def _states(variable, joint):
    support = variable.distribution.support()
    return (
        g.evaluate(support.values, joint.data, joint.sizes)
        if isinstance(support, Finite)
        else [0.0, 1.0]
    )
