"""A short, seeded run of each fuzz target. `tools/fuzz.py` is the long one."""

import random

import pytest
from robustness.targets import TARGETS

from posterity import PosterityError

TRIES = {"notation": 250, "formula": 300, "tables": 400, "saved": 100}


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_answered_or_refused(name):
    target, rng = TARGETS[name](), random.Random(0)
    seeds, refused = target.seeds(), 0
    for _ in range(TRIES[name]):
        content = rng.choice(seeds)
        for _ in range(rng.choice([1, 1, 2, 4])):
            content = target.mutate(content, rng)
        try:
            target.run(content)
        except PosterityError as error:
            assert str(error)
            refused += 1
        except BaseException as error:
            error.add_note(f"The input was {content!r:.2000}")
            raise
    # Damage that is always or never refused would reach little of the code.
    assert 0.05 < refused / TRIES[name] < 0.95
