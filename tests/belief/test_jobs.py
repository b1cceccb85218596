"""Many fits give the same answers wherever they run, and one failure loses no others."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import posterity as po
from posterity.belief import jobs, subsets

LINE = po.Model("y ~ Normal(a + b * x, s)\na, b ~ Normal(0, 3)\ns ~ Exponential(1)")
COIN = po.Model("W ~ Binomial(N, p)\np ~ Beta(1, 1)")


def stores(count):
    x, noise = np.random.default_rng(1).normal(size=(2, 12 * count))
    return {"store": np.tile(np.arange(count), 12), "x": x, "y": 1 + x + noise}


@pytest.fixture
def workers(monkeypatch):
    """Local workers take over after the first item."""
    monkeypatch.setattr(jobs, "WORTH_WORKERS_S", -1)
    monkeypatch.setattr(jobs, "_workers", lambda: 2)


def test_each_subset_is_its_own_fit():
    data = {"shop": list("bab"), "day": [1, 1, 2], "W": [6, 1, 2], "N": 9}
    fits = COIN.fit_each(data, "shop", ask="p > 0.5")
    assert fits["shop"] == ["a", "a", "b", "b"]
    assert fits["quantity"] == ["p", "p > 0.5"] * 2
    assert fits["mean"][::2] == pytest.approx([2 / 11, 9 / 20])
    both = COIN.fit_each(data, ["shop", "day"])
    assert both.labels == [("a", "1"), ("b", "1"), ("b", "2")]
    assert both.belief("b", 2)["p"].mean() == pytest.approx(3 / 11)
    assert both.belief("b", 2.0)["p"].mean() == pytest.approx(3 / 11)


def test_a_failed_subset_is_named():
    fits = COIN.fit_each({"shop": list("abc"), "W": [6, 12, 2], "N": 9}, "shop")
    assert fits["shop"] == ["a", "c"]
    assert fits.failures["b"].startswith("row 2: `W` is")
    assert "No answer for b: row 2" in repr(fits)


def test_a_subset_of_a_frame_travels_without_the_other_rows():
    first, *_ = subsets.split(LINE.statements, pl.DataFrame(stores(500)), "store", None)
    assert len(pickle.dumps(first)) < 3000


def test_checks_run_only_if_asked():
    model, data = po.Model("W ~ Binomial(90, p)\np ~ Beta(1, 99)"), {"g": [1, 2], "W": [1, 80]}
    assert not model.fit_each(data, "g").findings
    assert list(model.fit_each(data, "g", checks=True, seed=1).findings) == ["2"]


def test_bad_calls():
    data = {"shop": ["a", None], "W": [6, 1], "N": 9}
    with pytest.raises(po.DataError, match="no column `store` to split by"):
        COIN.fit_each(data, "store")
    with pytest.raises(po.DataError, match="row 2: `shop` is empty"):
        COIN.fit_each(data, "shop")
    with pytest.raises(po.ModelError, match="`q` is not defined"):
        COIN.fit_each(data, "W", ask="q")
    with pytest.raises(po.ModelError, match="there is no subset `7`"):
        COIN.fit_each(data, "W").belief(7)
    with ThreadPoolExecutor() as closed:
        pass
    with pytest.raises(po.ModelError, match="the executor takes no work"):
        COIN.fit_each(data, "W", executor=closed)


def test_a_seed_gives_the_same_figures_however_they_are_made(request):
    here = LINE.fit_each(stores(6), "store", seed=1)
    assert here.belief(4)["b"].mean() == here["mean"][13]
    fewer = {name: column[stores(6)["store"] > 2] for name, column in stores(6).items()}
    assert list(LINE.fit_each(fewer, "store", seed=1)) == list(here)[9:]
    with ThreadPoolExecutor(3) as threads:
        assert list(LINE.fit_each(stores(6), "store", seed=1, executor=threads)) == list(here)
    request.getfixturevalue("workers")
    assert list(LINE.fit_each(stores(6), "store", seed=1)) == list(here)


def test_refits_are_the_same_in_another_process():
    data = stores(1)
    data["y"][0] = 40
    post = LINE.fit(pl.DataFrame(data), seed=1, checks=False)
    with jobs._pool(1) as pool:
        loo, priors = post.loo(executor=pool), post.sensitivity(executor=pool)
    assert loo.methods[0] == "refitted"
    assert (loo.pointwise == post.loo().pointwise).all()
    assert (priors.mean == post.sensitivity().mean).all()


def test_an_item_that_kills_its_worker_loses_no_others(workers):
    def job(item, threads):
        return os._exit(1) if item == 3 else (item, threads)

    results = jobs.run_all(job, range(40), None, "testing")
    assert "its worker failed or was killed" in str(results.pop(3))
    assert results == [(0, None), *((i, 1) for i in range(1, 40) if i != 3)]


def test_local_workers_finish_what_a_broken_executor_cannot():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(os._exit, 1).exception()
        assert jobs.run_all(max, [5], pool, "testing") == [5]


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import posterity as po\n"
        "from posterity.belief import jobs\n"
        "jobs.WORTH_WORKERS_S, jobs._workers = -1, lambda: 2\n"
        f"model = po.Model({COIN.text!r})\n"
        "print(model.calibrate(dict(N=9), seed=1, replications=20).ranks.sum())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    expected = COIN.calibrate({"N": 9}, seed=1, replications=20).ranks.sum()
    assert (done.stdout, done.stderr) == (f"{expected}\n", "")


def test_workers_end_with_a_parent_that_is_killed():
    script = (
        "import os, time\n"
        "from posterity.belief import jobs\n"
        "with jobs._pool(1) as pool:\n"
        "    pool.submit(time.sleep, 0).result()\n"
        "    os._exit(7)\n"
    )
    # The worker shares the output, which therefore ends only when the worker does.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == 7


class Killing(Executor):
    """Passes work on, and kills a worker as soon as the first piece is done."""

    def __init__(self, executor, victim):
        self.executor, self.victims, self.futures, self.unfinished = executor, [victim], [], 0

    def submit(self, function):
        self.futures.append(self.executor.submit(function))
        self.futures[-1].add_done_callback(self.kill)
        return self.futures[-1]

    def kill(self, _):
        if self.victims:
            os.kill(self.victims.pop(), signal.SIGTERM)
            self.unfinished = sum(not each.done() for each in self.futures)


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_figures():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        cluster.get_client() as client,
    ):
        executor = Killing(client.get_executor(), min(client.run(os.getpid).values()))
        there = LINE.fit_each(stores(24), "store", seed=1, executor=executor)
        ranks = COIN.calibrate({"N": 9}, seed=1, replications=20, executor=executor).ranks
    assert executor.unfinished > 0
    assert list(there) == list(LINE.fit_each(stores(24), "store", seed=1))
    assert (ranks == COIN.calibrate({"N": 9}, seed=1, replications=20).ranks).all()
