"""Past each limit there is a refusal, and it comes before the memory is asked for."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from robustness.past_limits import cases

SCRIPT = Path(__file__).with_name("past_limits.py")
# Thread pools reserve address space for each core, which has nothing to do with the request.
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "MALLOC_ARENA_MAX"], "1")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")
def test_every_limit_is_kept_within_two_gigabytes(tmp_path):
    command = ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh", sys.executable, SCRIPT]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line[:22].strip() for line in done.stdout.splitlines()] == list(cases(tmp_path))
