"""A few random valid models. `tools/random_models.py` takes as many as it is told."""

import numpy as np
import pytest
from robustness.agreement import check_density, check_fit
from robustness.random_models import random_model


@pytest.mark.parametrize("seed", range(20))
def test_compiled_and_rewritten_densities_equal_the_written_one(seed):
    check_density(*random_model(seed), straighten=seed % 4 == 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_can_be_used(seed):
    check_fit(*random_model(seed))


@pytest.mark.parametrize("left", ["standardize(y)", "y / x", "y - mean(x)"])
def test_a_left_side_that_reads_data_can_be_checked(left):
    data = {"x": np.linspace(1, 2, 100), "y": np.random.default_rng(0).normal(size=100)}
    check_fit(f"{left} ~ Normal(a, s)\na ~ Normal(0, 2)\ns ~ Exponential(1)", data)
