"""Time the reading of a million rows by 20 columns, with every column converted.

Run as `python benchmarks/read_speed.py`. Each reading is timed in a new process, with its imports.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROWS = 1_000_000
LABELS = ["region", "shop"]
NUMBERS = [f"x{i}" for i in range(14)] + [f"n{i}" for i in range(4)]


def write_files(folder: Path) -> list[Path]:
    import polars as pl

    rng = np.random.default_rng(1)
    columns = {name: rng.normal(size=ROWS).round(4) for name in NUMBERS[:14]}
    columns |= {name: rng.poisson(30, ROWS) for name in NUMBERS[14:]}
    columns |= {name: pl.Series(rng.integers(500, size=ROWS)).cast(str) + "a" for name in LABELS}
    frame = pl.DataFrame(columns)
    frame.write_csv(folder / "plain.csv")
    accented = frame.with_columns(pl.col("region") + "é")
    accented.write_csv(folder / "accents.csv")
    accented.write_csv(folder / "semicolons.csv", separator=";", decimal_comma=True)
    frame.write_parquet(folder / "table.parquet")
    return sorted(folder.iterdir())


def time_reading(path: Path) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    from posterity.data import Wanted, read

    data = read(path, Wanted(NUMBERS + LABELS))
    assert all(len(data[name].numbers()) == ROWS for name in NUMBERS)
    assert all(len(data[name].labels().levels) == 500 for name in LABELS)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{path.name:16}{path.stat().st_size / 1e6:4.0f} MB {wall:5.2f} s ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        time_reading(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            for path in write_files(Path(folder)):
                subprocess.run([sys.executable, __file__, path], check=True)
