"""Hold many random valid models against the slow ways of working them out.

python tools/random_models.py density 0 3000
python tools/random_models.py fit 0 500
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from posterity import UnreliableFit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def main() -> None:
    from robustness.agreement import check_density, check_fit
    from robustness.random_models import random_model

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["density", "fit"])
    parser.add_argument("first", type=int, help="seed")
    parser.add_argument("end", type=int, help="seed, which is left out")
    options, outcomes = parser.parse_args(), Counter[str]()
    for seed in range(options.first, options.end):
        text, data = random_model(seed)
        try:
            if options.check == "fit":
                check_fit(text, data)
            else:
                check_density(text, data, straighten=seed % 4 == 0)
            outcomes["passed"] += 1
        except Exception as error:
            outcomes["unsure" if isinstance(error, UnreliableFit) else "failed"] += 1
            print(f"seed {seed}: {type(error).__name__}: {error}\n{text}\n", flush=True)
    print(dict(outcomes))
    sys.exit(outcomes["failed"] > 0)


if __name__ == "__main__":
    main()
