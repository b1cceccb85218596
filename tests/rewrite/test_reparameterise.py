"""The sampler's coordinates leave the posterior unchanged, however they are tuned."""

import numpy as np
import pytest

from posterity import graph as g
from posterity.data import read
from posterity.joint import bind, wanted
from posterity.native import Packing
from posterity.notation import parse
from posterity.rewrite import likelihood_of, reparameterise

COUNTS = "k ~ Poisson(exp(eta))\n"
SCALES = "\ns, t ~ Exponential(1)\nm ~ Normal(0, 1)"
PAIRS = "\n(a, b)[g] ~ MVNormal([m, 0], sd=[s, t], corr=R)\nR ~ LKJ(2)"
MODELS = {
    "crossed": COUNTS + "eta = m + a[g] + b[h]\na[g] ~ Normal(0, s)\nb[h] ~ StudentT(4, 0, t)",
    "nested": COUNTS + "eta = a[g]\na[g] ~ Normal(b[outer], s)\nb[outer] ~ Normal(m, t)",
    "side by side": COUNTS + "eta = a[g] + b[g] * x\na[g] ~ Normal(m, s)\nb[g] ~ Normal(0, t)",
    "correlated": COUNTS + "eta = a[g] + b[g] * x" + PAIRS,
    "three correlated": COUNTS + "eta = a[g] + b[g] * x + c[g] * x^2\nR ~ LKJ(2)\n"
    "(a, b, c)[g] ~ MVNormal([m, 0, 0], sd=[s, t, 1], corr=R)",
    "gamma": "k ~ Poisson(a[g] * exp(m))\na[g] ~ Gamma(s, t)",
    "beta": "k ~ Binomial(20, p[g] * logistic(m))\np[g] ~ Beta(s, t)",
    "ordered": "y ~ Normal(c[1] + c[3] * x, t)\nc ~ Ordered(Normal(m, s), 3)",
    "moving bounds": "y ~ Normal(a, t)\na ~ Uniform(m, m + s)",
    "gaussian": "y ~ Normal(a[g] + m * x, t)\na[g] ~ Normal(0, s)",
    "gaussian pairs": "y ~ Normal(a[g] + b[g] * x, t)" + PAIRS,
}


def prepare(name):
    rng = np.random.default_rng(0)
    group = np.arange(60) % 4
    data = {"g": group, "outer": group // 2, "h": np.arange(60) % 3, "k": rng.poisson(2, 60)}
    statements = parse(MODELS[name] + SCALES, "model.txt")
    data |= {"x": rng.normal(size=60), "y": rng.normal(size=60)}
    joint = bind(statements, read(data, wanted(statements)))
    model = reparameterise(likelihood_of(joint))
    known = dict(model.data)
    for effect in model.effects:
        known |= {x: 0.1 * rng.random(g.shape_of(x.axes, model.sizes)) for x in effect.inputs()}
        known |= {row[-1]: known[row[-1]] + 2 for row in effect.pull.information}
        known |= {x: np.zeros(g.shape_of(x.axes, model.sizes)) for x in effect.nudges}
    return joint, model, known, Packing([x.axes for x in model.free], model.sizes)


@pytest.mark.parametrize("name", MODELS)
def test_the_density_is_the_joint_times_the_jacobian(name):
    joint, model, known, free = prepare(name)
    z = np.random.default_rng(1).normal(size=free.size) * 0.5
    steps = 1e-6 * np.eye(free.size)
    points = np.vstack([z, z + steps, z - steps])
    known |= dict(zip(model.free, free.unpack(points), strict=True))
    density, *values = g.evaluate_all(
        [model.log_density, *model.values.values()], known, model.sizes
    )

    flat = np.hstack([value.reshape(len(points), -1) for value in values])
    jacobian = (flat[1 : free.size + 1] - flat[free.size + 1 :]) / 2e-6
    at = {**joint.data, **{node: x[0] for node, x in zip(model.values, values, strict=True)}}
    plain = sum(g.evaluate(x.log_density(), at, joint.sizes).sum() for x in joint.variables)
    assert density[0] == pytest.approx(plain + np.linalg.slogdet(jacobian).logabsdet, abs=1e-6)


@pytest.mark.parametrize("name", ["gaussian", "gaussian pairs"])
def test_gaussian_effects_become_an_independent_standard_normal(name):
    _, model, known, free = prepare(name)
    point = np.random.default_rng(1).normal(size=free.size)
    known |= dict(zip(model.free, free.unpack(point), strict=True))
    slopes = g.evaluate_all(g.gradient(model.log_density, model.centred), known, model.sizes)
    assert slopes
    for node, slope in zip(model.centred, slopes, strict=True):
        np.testing.assert_allclose(slope, -known[node], atol=1e-9)
