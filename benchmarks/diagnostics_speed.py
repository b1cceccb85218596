"""Time the diagnostics on 4 chains of 1,000 draws: `python benchmarks/diagnostics_speed.py`."""

import time

import numpy as np

from posterity.diagnostics import diagnose, mcse_mean, psis

ELEMENTS = 3000

if __name__ == "__main__":
    draws = np.random.default_rng(1).normal(size=(4, 1000, ELEMENTS))
    log_weights = draws.reshape(ELEMENTS, -1)
    for function, argument in (diagnose, draws), (mcse_mean, draws), (psis, log_weights):
        start = time.process_time()
        function(argument)
        each = (time.process_time() - start) / ELEMENTS
        print(f"{function.__name__:10}{each * 1000:.3f} ms of CPU an element")
