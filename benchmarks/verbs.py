"""Every public verb, through Python and the command line: seconds and peak memory.

python benchmarks/verbs.py [--inputs NAME...] [--verbs NAME...] [--tenfold]

Each figure comes from a new process. In Python the verb has first been run on another, tiny fit, so
imports are paid for; the command line pays for everything but compiling.
"""

import argparse
import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import posterity as po

INPUTS = {"small": (200, 8), "rows": (100_000, 8), "groups": (25_000, 5_000)}  # Rows, groups.
TINY = (60, 4)
MODELS = {
    "nuts": """
        y ~ Poisson(rate)
        log(rate) = a[g] + b * x + c * treated
        a[g] ~ Normal(a_bar, tau)
        a_bar, b, c ~ Normal(0, 1)
        tau ~ Exponential(1)
    """,
    "quap": "y ~ Poisson(exp(a + b * x + c * treated))\na, b, c ~ Normal(0, 1)",
    "grid": "x ~ Normal(mu, sigma)\nmu ~ Normal(0, 1)\nsigma ~ Exponential(1)",
    "conjugate": "y ~ Poisson(rate[g])\nrate[g] ~ Gamma(2, 1)",
    "enumerate": "treated ~ Bernoulli(p)\np ~ Candidates([0.3, 0.4, 0.5, 0.6])",
}
PLOTS = ["auto", "density", "forest", "prior_predictive", "predictive", "curve", "shrinkage"]
PLOTS += ["pairs", "trace", "rank"]


def model(engine="nuts"):
    return po.Model.read(f"{engine}.txt")


def fitting(engine):
    return (
        lambda _: str(model(engine).fit("data.csv", method=engine, seed=1)),
        f"fit {engine}.txt data.csv --method {engine} --seed 1",
    )


def plotting(kind):
    names = ["a_bar", "b", "c", "tau"] * (kind == "density")  # It refuses thousands of panels.
    return (
        lambda post: post.plot(names or None, kind=kind).savefig(io.BytesIO()),
        f"plot nuts.fit {' '.join(f'--ask {x}' for x in names)} --kind {kind} --out plot.png",
    )


def reading(_):
    return [column.numbers() for column in po.data.read("data.csv").values()]


# What Python does with the fitted belief, and the command that does the same.
VERBS = {
    "read": (reading, None),
    **{f"fit:{engine}": fitting(engine) for engine in MODELS},
    "prior": (lambda _: str(model().prior("data.csv", seed=1)), "prior nuts.txt data.csv"),
    "summary": (lambda post: str(post.summary()), "show nuts.fit --all"),
    "query": (
        lambda post: post["exp(a - a_bar)"].interval(),
        "show nuts.fit --ask 'exp(a - a_bar)'",
    ),
    "odds": (lambda post: str(post.odds("b > 0.3")), "show nuts.fit --odds 'b > 0.3'"),
    "decide": (
        lambda post: str(post.decide({"treat": "exp(c)", "wait": "1"})),
        "decide nuts.fit --action 'treat: exp(c)' --action 'wait: 1'",
    ),
    "predict": (lambda post: str(post.predict()), "predict nuts.fit --out predicted.csv"),
    "effect": (lambda post: str(post.effect("treated")), "effect nuts.fit treated"),
    "slope": (lambda post: str(post.effect("x")), "effect nuts.fit x"),
    "update": (lambda post: str(post.update("more.csv")), "update nuts.fit more.csv"),
    "checks": (lambda post: po.checks.run(post.posterior), None),
    "loo": (lambda post: str(post.loo()), None),
    "compare": (
        lambda post: str(po.compare({"nuts": post, "quap": po.load("quap.fit")})),
        "compare nuts.fit quap.fit",
    ),
    "evidence": (lambda post: str(post.log_evidence()), None),
    "sensitivity": (lambda post: str(post.sensitivity()), "sensitivity nuts.fit"),
    "calibrate": (lambda _: str(model().calibrate("data.csv")), "calibrate nuts.txt data.csv"),
    "save": (lambda post: post.save("again.fit"), "show nuts.fit --save again.fit"),
    "load": (lambda _: po.load("nuts.fit"), "show nuts.fit"),
    **{f"plot:{kind}": plotting(kind) for kind in PLOTS},
    "report": (lambda post: post.report("report.html"), "show nuts.fit --report report.html"),
    "to_arviz": (lambda post: post.to_arviz(["posterior", "sample_stats"]), None),
}
SMALL_ONLY = {"calibrate"}  # Hundreds of fits.


def write_rows(path, rows, groups, rng):
    group, x, treated = np.arange(rows) % groups, rng.normal(size=rows), rng.integers(2, size=rows)
    level = np.random.default_rng(0).normal(0.5, 0.5, groups)
    y = rng.poisson(np.exp(level[group] + 0.3 * x - 0.2 * treated))
    table = np.column_stack([group, x, treated, y])
    np.savetxt(path, table, "%d,%.5f,%d,%d", header="g,x,treated,y", comments="")


def prepare(folder, rows, groups):
    folder.mkdir()
    rng = np.random.default_rng(1)
    write_rows(folder / "data.csv", rows, groups, rng)
    write_rows(folder / "more.csv", rows // 10, groups, rng)
    for engine, text in MODELS.items():
        (folder / f"{engine}.txt").write_text(text)
    for engine in ("nuts", "quap"):
        spawn(
            ["-m", "posterity", *shlex.split(fitting(engine)[1]), "--save", f"{engine}.fit"], folder
        )


def spawn(arguments, folder):
    """What a new Python process printed, its wall seconds and its peak gigabytes."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE
    ) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    return printed, np.nan if status else time.perf_counter() - began, usage.ru_maxrss / 1e6


def time_in_python(verb):
    import posterity.checks  # noqa: F401

    for folder in (Path.cwd().with_name("tiny"), Path.cwd()):
        os.chdir(folder)
        post = po.load("nuts.fit")
        began = time.perf_counter()
        try:
            VERBS[verb][0](post)
        except po.UnreliableFit as refusal:
            print(f"Refused: {refusal.message}", file=sys.stderr)
    print(time.perf_counter() - began)


def measure(name, verb, folder):
    printed, _, peak = spawn([Path(__file__).resolve(), "--one", verb], folder)
    line = f"{name:10} {verb:22} {float(printed or 'nan'):9.3f} {peak:8.2f}"
    if command := VERBS[verb][1]:
        _, seconds, peak = spawn(["-m", "posterity", *shlex.split(command)], folder)
        line += f" {seconds:10.3f} {peak:8.2f}"
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--verbs", nargs="+", choices=VERBS, default=list(VERBS))
    parser.add_argument("--tenfold", action="store_true", help="ten times the rows")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        return time_in_python(args.one)
    print("input      verb                    python_s  peak_GB  command_s  peak_GB")
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch, "tiny"), *TINY)
        for name in args.inputs:
            rows, groups = INPUTS[name]
            if args.tenfold:
                rows, groups = 10 * rows, 10 * groups if name == "groups" else groups
            prepare(Path(scratch, name), rows, groups)
            for verb in args.verbs:
                if name == "small" or verb not in SMALL_ONLY:
                    measure(name, verb, Path(scratch, name))
    return None


if __name__ == "__main__":
    main()
