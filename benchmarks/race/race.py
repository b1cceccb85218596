"""Time the peers on the suite's workloads, each run in a fresh process. See docs/performance.md."""

import argparse
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from workloads import PRIMER, WORKLOADS, Fit, load, suite

OURS = "posterity"
PEERS = {
    OURS: ("posterity_models", "defaults"),
    "stanli": ("stanli_models", "diag_e"),
    "stanli_dense": ("stanli_models", "dense_e"),
    "nutpie": ("pymc_models", "diag"),
    "nutpie_low_rank": ("pymc_models", "low_rank"),
    "stan": ("stan_models", "diag_e"),
    "stan_dense": ("stan_models", "dense_e"),
    "numpyro": ("numpyro_models", "diag"),
}
TOO_WIDE_FOR_DENSE = {"radon", "bangladesh", "large_logit"}
LONG_VECTOR = 50  # Of a longer vector, a reference keeps ten evenly spaced elements.
COLUMNS = [
    "workload",
    "peer",
    "status",
    "first_answer_s",
    "repeat_answer_s",
    "sampling_cpu_s",
    "min_ess_bulk",
    "ess_per_cpu_s",
    "us_per_gradient",
    "divergences",
    "max_rhat",
    "max_z",
]

Row = dict[str, Any]


class RunFailed(Exception):
    """A run gave no answer; the message becomes its status."""


def environment(cache: Path) -> dict[str, str]:
    dropped = ("OPENBLAS_", "PYTHONDONTWRITEBYTECODE")
    return {k: v for k, v in os.environ.items() if not k.startswith(dropped)} | {
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "RACE_CACHE": str(cache),
        "XDG_CACHE_HOME": str(cache / "xdg"),
        "PYTENSOR_FLAGS": f"base_compiledir={cache / 'pytensor'}",
        "NUMBA_CACHE_DIR": str(cache / "numba"),
        "JAX_PLATFORMS": "cpu",
        "JAX_COMPILATION_CACHE_DIR": str(cache / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }


def run(peer: str, name: str, args: argparse.Namespace) -> tuple[Fit, float, float]:
    """Fit in a new process; return the fit and the wall and CPU seconds to its answer."""
    out, log = args.work / "fit.pickle", args.work / f"{name}.{peer}.log"
    script = Path(__file__).with_name("fit_once.py")
    command = [sys.executable, script, *PEERS[peer], name, str(args.draws), str(args.seed), out]
    env = environment(args.work / "cache")
    with log.open("w") as sink:
        started_at = time.time()
        child = subprocess.Popen(command, env=env, stdout=sink, stderr=sink, process_group=0)
        try:
            child.wait(None if name == PRIMER else args.cap)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"over {args.cap:g} s") from None
        finally:
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
    if child.returncode:
        print(log.read_text()[-2000:], file=sys.stderr)
        raise RunFailed("failed")
    fit, answered_at, cpu_s = pickle.loads(out.read_bytes())
    return fit, answered_at - started_at, cpu_s


def reset_cache(peer: str, args: argparse.Namespace) -> None:
    """Leave in the compile cache only what fitting the primer model puts there."""
    cache, primed = args.work / "cache", args.work / f"primed_{PEERS[peer][0]}"
    shutil.rmtree(cache, ignore_errors=True)
    if primed.exists():
        shutil.copytree(primed, cache)
    else:
        cache.mkdir(parents=True)
        run(peer, PRIMER, args)
        shutil.copytree(cache, primed)


def summarise(fit: Fit, name: str) -> tuple[pd.DataFrame, list[str]]:
    """Return statistics for every parameter, and the names that a reference keeps."""
    names: list[str] = []
    kept: list[str] = []
    blocks = []
    for parameter, elements in load(name).parameters.items():
        keys = [parameter] if parameter in fit.draws else elements
        blocks += [np.atleast_3d(fit.draws[key]) for key in keys]
        names += elements
        count = len(elements) if len(elements) <= LONG_VECTOR else 10
        kept += [elements[i] for i in np.linspace(0, len(elements) - 1, count).round().astype(int)]
    draws = np.concatenate(blocks, axis=2).transpose(2, 0, 1)
    statistics = {
        "mean": draws.mean(axis=(1, 2)),
        "sd": draws.std(axis=(1, 2), ddof=1),
        "mcse_mean": array_stats.mcse(draws, method="mean"),
        "ess_bulk": array_stats.ess(draws, method="bulk"),
        "rhat": array_stats.rhat(draws),
    }
    return pd.DataFrame(statistics, index=names), kept


def max_z(summary: pd.DataFrame, name: str) -> float | None:
    """The largest gap from a reference mean, in Monte Carlo standard errors."""
    path = suite() / name / "reference.json"
    if not path.exists():
        return None
    reference = pd.DataFrame(json.loads(path.read_text())["parameters"]).T
    ours = summary.loc[reference.index]
    error = np.hypot(ours["mcse_mean"], reference["mcse_mean"])
    return float(((ours["mean"] - reference["mean"]).abs() / error).max())


def write_json(path: Path, value: Any) -> None:
    rounded = json.loads(json.dumps(value), parse_float=lambda x: float(f"{float(x):.7g}"))
    path.write_text(json.dumps(rounded, indent=1) + "\n")


def measure(peer: str, name: str, args: argparse.Namespace) -> Row:
    row: Row = {"workload": name, "peer": peer, "status": "ok"}
    try:
        reset_cache(peer, args)
        fit, row["first_answer_s"], row["first_answer_cpu_s"] = run(peer, name, args)
        if row["first_answer_s"] < args.repeat_under:
            _, row["repeat_answer_s"], row["repeat_answer_cpu_s"] = run(peer, name, args)
    except RunFailed as failure:
        return row | {"status": str(failure)}

    summary, kept = summarise(fit, name)
    ess, rhat = float(summary["ess_bulk"].min()), float(summary["rhat"].max())
    source = (
        f"{peer}, 4 chains x {args.draws} draws, seed {args.seed}: min bulk ESS {ess:.0f}, "
        f"max R-hat {rhat:.3f}, {fit.divergences} divergences"
    )
    parameters = summary.loc[kept, ["mean", "sd", "mcse_mean"]].to_dict("index")
    write_json(args.work / f"{name}.{peer}.json", {"source": source, "parameters": parameters})
    return row | {
        "sampling_cpu_s": fit.sampling_cpu_s,
        "min_ess_bulk": ess,
        "ess_per_cpu_s": ess / fit.sampling_cpu_s,
        "gradients": fit.gradients,
        "us_per_gradient": fit.gradients and 1e6 * fit.sampling_cpu_s / fit.gradients,
        "divergences": fit.divergences,
        "max_rhat": rhat,
        "max_z": max_z(summary, name),
    }


def standings(table: pd.DataFrame) -> pd.DataFrame:
    """How many times better we are than the best peer, by workload; above 1 is ahead."""
    ours = table[table["peer"] == OURS].set_index("workload")
    peers = table[table["peer"] != OURS].groupby("workload")
    ratios = pd.DataFrame(
        {
            "ess_per_cpu_s": ours["ess_per_cpu_s"] / peers["ess_per_cpu_s"].max(),
            "first_answer_s": peers["first_answer_s"].min() / ours["first_answer_s"],
        }
    ).astype(float)
    logs = np.log(ratios)
    sampled = logs.drop("globe", errors="ignore")  # Exact draws are free and would flatter us.
    means = [sampled["ess_per_cpu_s"].mean(skipna=False), logs["first_answer_s"].mean(skipna=False)]
    ratios.loc["geometric mean"] = np.exp(means)
    return ratios


def race(args: argparse.Namespace) -> None:
    results = json.loads(args.out.read_text()) if args.out.exists() else {"runs": []}
    rows = {(row["workload"], row["peer"]): row for row in results["runs"]}
    for name in args.workloads:
        for peer in args.peers:
            if peer.endswith("_dense") and name in TOO_WIDE_FOR_DENSE:
                continue
            rows[name, peer] = measure(peer, name, args)
            print(name, peer, rows[name, peer]["status"], file=sys.stderr, flush=True)
            write_json(args.out, results | {"runs": list(rows.values())})
    table = pd.DataFrame(list(rows.values()), columns=COLUMNS)
    print(table.to_string(index=False, na_rep="-", float_format="{:.5g}".format))
    if OURS in args.peers:
        print(standings(table).to_string(float_format="{:.3g}".format))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suite", type=Path, help="holds NAME/model.txt, data.csv and reference.json for each")
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    add("--out", type=Path, default=Path("results.json"), help="created, or updated run by run")
    add("--work", type=Path, help="keep caches, logs and posterior summaries in this folder")
    add("--draws", type=int, default=1000, help="per chain")
    add("--seed", type=int, default=1)
    add("--cap", type=float, default=200, help="seconds after which a run is stopped")
    add("--repeat-under", type=float, default=200, help="repeat only runs quicker than this")
    args = parser.parse_args()
    os.environ["RACE_SUITE"] = str(args.suite.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        args.work = (args.work or Path(scratch)).resolve()
        race(args)


if __name__ == "__main__":
    main()
