"""A fit gives the same answer whatever befalls the code cache, and whatever runs beside it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pictured import LINE, POOLED, fit, people, sites
from random_graphs import GROUPS, ROWS

from posterity import graph as g
from posterity.cli import run
from posterity.native import Kernel

DEMO = Path(__file__).parents[2] / "examples" / "demo"
FIT = ["fit", str(DEMO / "model.txt"), str(DEMO / "data.csv"), "--seed", "1", "--json"]
FIT += ["--method", "nuts", "--no-checks"]


def start(cache, before=""):
    script = f"{before}\nfrom posterity.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-B", "-c", script, *FIT],
        env=os.environ | {"POSTERITY_CACHE": str(cache)},
        stdout=subprocess.PIPE,
    )


def answer(process):
    printed = process.communicate()[0]
    assert process.returncode == 0
    return json.loads(printed)["parameters"]


@pytest.fixture
def usual(capsys):
    assert run(FIT) == 0
    return json.loads(capsys.readouterr().out)["parameters"]


def test_two_first_fits_at_once_and_then_a_damaged_cache(tmp_path, usual):
    both = [start(tmp_path), start(tmp_path)]
    assert [answer(each) for each in both] == [usual, usual]
    whole = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert whole
    for path, code in whole.items():
        path.write_bytes(code[:200] + bytes(len(code) - 200))
    assert answer(start(tmp_path)) == usual
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == whole


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_cache_on_a_full_disk(tmp_path, usual):
    full = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert answer(start(tmp_path, full)) == usual
    assert {path.stat().st_size for path in tmp_path.iterdir()} == {100}


def test_fits_and_questions_from_several_threads():
    models = [(LINE, people()), (POOLED, sites(list("abcdef")))]

    def job(number):
        post = fit(*models[number % 2], seed=number, checks=True)
        return str(post), str(post.predict())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(8))) == list(map(job, range(8)))


def test_threads_that_share_compiled_code_do_not_share_its_working_memory():
    effects, group = g.placeholder("effects", GROUPS), g.placeholder("group", ROWS)
    result = g.total(g.softplus(g.gather(g.exp(effects), GROUPS, group)), ROWS)
    sizes = {ROWS: 5000, GROUPS: 300}
    program = Kernel(result, [], [effects], sizes).bind({group: np.arange(5000) % 300}, sizes)
    batches = np.random.default_rng(0).normal(size=(8, 1000, 300))
    with ThreadPoolExecutor(4) as pool:
        for batch, (found, _) in zip(batches, list(pool.map(program, batches)), strict=True):
            assert np.array_equal(found, program(batch)[0])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(capsys):
    assert run([*FIT, "--save", "/dev/full"]) == 2
    assert "cannot be written: no space left on device" in capsys.readouterr().err
