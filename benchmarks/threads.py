"""Two threads against one: `python benchmarks/threads.py SUITE NAME...`.

Each figure is the least wall time of five warm fits, with their diagnostics and checks.
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import posterity as po

if __name__ == "__main__":
    print("workload        one_s   two_s   ratio")
    for name in sys.argv[2:]:
        model = po.Model.read(Path(sys.argv[1], name, "model.txt"))
        data = model.data_for(Path(sys.argv[1], name, "data.csv"))
        fits = (partial(model.fit, data, seed=1, threads=count, progress=False) for count in (1, 2))
        one, two = (min(timeit.repeat(fit, number=1, repeat=5)) for fit in fits)
        print(f"{name:14}{one:7.2f} {two:7.2f} {one / two:7.2f}")
