"""Looking families up, building them, and the mistakes that they report."""

import pickle

import numpy as np
import pytest
from families import PAIRS, THREE, TWO, V, X

import posterity.distributions as d
from posterity.distributions import Domain
from posterity.graph import Axis, Kind, evaluate, lift, log, sin, stack

NORMAL, POISSON = d.Normal(0, 1), d.Poisson(1)
HALVES = stack([0.5, 0.5], TWO)


def test_r_names_keep_r_order_and_keywords():
    assert d.SPELLINGS["dbinom"][0] == (d.Binomial, {"size": "n", "prob": "p"})
    assert [list(each.keywords) for each in d.SPELLINGS["Beta"]] == [["a", "b"], ["mean", "size"]]


def test_nested_arguments_are_listed_and_mapped():
    family = d.Mixture(HALVES, [d.Truncated(d.Normal(V, 2), lower=V), NORMAL], TWO)
    assert [each.name for each in family.walk()] == ["Mixture", "Truncated", "Normal", "Normal"]
    assert family.expressions().count(V) == 2
    changed = family.map(lambda each: X if each is V else each)
    assert repr(changed.components[0]) == "Truncated(base=Normal(mean=x, sd=2.0), lower=x)"
    assert pickle.loads(pickle.dumps(changed)).log_density(X) is changed.log_density(X)


def test_fields_are_checked_and_fixed():
    for args, named in [((0,), {}), ((0, 1, 2), {}), ((0, 1), {"mean": 0}), ((0,), {"s": 1})]:
        with pytest.raises(TypeError, match="Normal takes mean, sd"):
            d.Normal(*args, **named)
    with pytest.raises(AttributeError):
        NORMAL.sd = lift(2)


def test_candidates_can_be_scored_all_at_once():
    family = d.Candidates(stack([3, 1], TWO), stack([1, 3], TWO), TWO)
    assert np.exp(evaluate(family.log_density(family.values), {}, {})).tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("domain", "good", "bad"),
    [
        (Domain.REAL, [-1], [np.inf]),
        (Domain.POSITIVE, [0.1], [0]),
        (Domain.NON_NEGATIVE, [0], [-0.1]),
        (Domain.UNIT, [0, 1], [1.1]),
        (Domain.OPEN_UNIT, [0.5], [1]),
        (Domain.COUNT, [0, 3], [2.5]),
        (Domain.FLAG, [0, 1], [2]),
        (Domain.BOUND, [np.inf], [np.nan]),
        (Domain.WEIGHTS, [0, 2], [0, 0]),
        (Domain.SIMPLEX, [0.333333] * 3, [0.3] * 3),
        (Domain.INCREASING, [-1, 2], [2, 2]),
        (Domain.CORRELATIONS, [-0.9], [1]),
    ],
)
def test_domains(domain, good, bad):
    assert domain.holds(np.array(good, float)).all()
    assert not domain.holds(np.array(bad, float)).all()


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (d.Truncated(NORMAL), "`Truncated` needs `lower=`, `upper=` or both"),
        (d.Censored(NORMAL), "`Censored` needs `is_right=`, `is_left=` or `until=`"),
        (
            d.Truncated(d.BetaBinomial(5, 0.5, 2), 1),
            "`Truncated` cannot be applied to `BetaBinomial`",
        ),
        (d.Censored(d.Dirichlet(1, TWO), 1), "`Censored` cannot be applied to `Dirichlet`"),
        (
            d.Ordered(POISSON, TWO),
            "`Ordered` needs a distribution of one continuous value, not `Poisson`",
        ),
        (
            d.Ordered(d.Normal(HALVES, 1), TWO),
            "`Ordered` needs the same distribution for every element",
        ),
        (
            d.ZeroInflated(0.5, NORMAL),
            "`ZeroInflated` needs counts or positive amounts, not `Normal`",
        ),
        (d.Mixture(HALVES, [NORMAL] * 3, TWO), "`Mixture` has 2 weights for 3 components"),
        (
            d.Mixture(HALVES, [NORMAL, POISSON], TWO),
            "the components of `Mixture` must be all continuous or all counts",
        ),
        (
            d.Mixture(HALVES, [NORMAL, d.Dirichlet(1, THREE)], TWO),
            "`Dirichlet` cannot be a component of `Mixture`",
        ),
        (d.MVNormal(0, 1, 0, TWO, PAIRS), "2 values have 1 correlations, not 3"),
        (
            d.MVNormal(0, 1, 0, Axis(Kind.ELEMENTS, "many", 33), d.correlation_axis("r", 33)),
            "from 2 to 32 values can be correlated, not 33",
        ),
        (
            d.Density(V * X, 0, 1, V),
            "`Density` needs one shape and one pair of bounds, not one for each row or group",
        ),
        *(
            (
                d.Transformed(NORMAL, function, V),
                "the left side must use its column once, in a function that can be undone",
            )
            for function in (sin(V), V + log(V))
        ),
        (
            d.Transformed(POISSON, log(V), V),
            "a function of a column needs a continuous distribution, not `Poisson`",
        ),
    ],
)
def test_faults(family, message):
    assert family.fault() == message


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (d.Uniform(2, 1), "`lower` must be below `upper`"),
        (d.Geometric(0), "`p` must be above 0"),
        (d.Candidates(HALVES, axis=TWO), "each value must be listed once"),
        (d.Truncated(NORMAL, 2, 1), "the bounds must leave some values that `Normal` can take"),
        (d.Censored(NORMAL, 1, 1), "a value cannot be censored on both sides"),
        (d.ZeroInflated(0.5, d.Uniform(-1, 1)), "`Uniform` must have no values below 0"),
        (d.MVNormal(0, 1, -0.9, THREE, PAIRS), "`corr` must be positive definite"),
        (d.Density(V, -1, 1, V), "the shape must be 0 or more everywhere between the bounds"),
        (d.Density(V > 2, 0, 1, V), "the shape must be above 0 somewhere between the bounds"),
        (
            d.Density(1 / V, 0, 1, V),
            "the shape must have a finite area, and no peak far narrower than the bounds",
        ),
        (
            d.Transformed(NORMAL, 0 * V, V),
            "the factors and powers on the left side must be above 0",
        ),
    ],
)
def test_conditions(family, message):
    failed = (wording for holds, wording in family.conditions() if not evaluate(holds, {}, {}))
    assert next(failed) == message
