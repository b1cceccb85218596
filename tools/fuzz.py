"""Fuzz one target with atheris (`pip install atheris`), which follows coverage.

    python tools/fuzz.py notation --minutes 10

The first input to fail at each place in the code is kept in `--out`, and the search goes on.
"""

import argparse
import random
import sys
import traceback
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def main() -> None:
    from robustness.targets import TARGETS

    from posterity import PosterityError

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"))
    options = parser.parse_args()
    target, out = TARGETS[options.target](), options.out / options.target
    (corpus := out / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)

    def attempt(content: bytes) -> None:
        try:
            target.run(content)
        except PosterityError as error:
            str(error)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Rust is not an Exception.
            frames = traceback.extract_tb(error.__traceback__)
            last = [frames[-1], *(each for each in frames if "posterity" in each.filename)][-1]
            find = out / f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if not find.exists():
                find.write_bytes(content)
                print(f"FOUND {find}: {error!s:.200}", flush=True)

    def mutate(content: bytes, most: int, seed: int) -> bytes:
        rng = random.Random(seed)
        if rng.random() < 0.25:
            return atheris.Mutate(content, most)
        return target.mutate(content, rng)[:most]

    flags = [f"-max_total_time={options.minutes * 60:.0f}", f"-artifact_prefix={out}/"]
    flags += ["-timeout=120", "-rss_limit_mb=6000", "-len_control=0", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    with atheris.instrument_imports(include=["posterity"]):  # Many imports come late.
        main()
