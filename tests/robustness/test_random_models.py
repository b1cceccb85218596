"""A few random valid models. `tools/random_models.py` takes as many as it is told."""

import pytest
from robustness.agreement import check_density, check_fit
from robustness.random_models import random_model


@pytest.mark.parametrize("seed", range(20))
def test_compiled_and_rewritten_densities_equal_the_written_one(seed):
    check_density(*random_model(seed), straighten=seed % 4 == 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_can_be_used(seed):
    check_fit(*random_model(seed))
