"""A request past each limit in docs/limits.md. Run as a script, this prints each one's refusal:

(ulimit -v 2000000; python tests/robustness/past_limits.py)
"""

import io
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

import posterity as po

GLOBE = "W ~ Binomial(9, p)\np ~ Uniform(0, 1)"
LINE = "y ~ Normal(a + b * x, s)\na, b ~ Normal(0, 1)\ns ~ Exponential(1)"
GROUPS = "y ~ Normal(a[x], s)\na[x] ~ Normal(0, t)\ns, t ~ Exponential(1)"


def rows(count):
    return {"x": np.arange(count), "y": np.arange(count) % 2}


def fit(text, count=4, **options):
    return po.Model(text).fit(rows(count), seed=1, checks=False, **options)


def mean_of(expression, *lines, count=4):
    return fit("\n".join([f"y ~ Normal({expression}, 1)", "a ~ Normal(0, 1)", *lines]), count)


def numbered(template, count, separator=", "):
    return separator.join(template.format(i, i + 1) for i in range(count))


def sparse_file(folder):
    with Path(folder, "vast.csv").open("wb") as file:
        file.truncate(5 << 30)
    return file.name


def claiming(folder, sizes):
    """A saved fit whose members say that they unpack to these sizes."""
    with zipfile.ZipFile(Path(folder, "vast.fit"), "w") as archive:
        for name, size in sizes.items():
            archive.writestr(name, b"{}")
            archive.getinfo(name).file_size = size
    return archive.filename


def vast_sheet():
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["W", 6])
        sheet.write(1_000_000, 16_000, "stray")
    return io.BytesIO(file.getvalue())


def cases(folder):
    """By name, a call that must be refused."""
    globe, six = po.Model(GLOBE), {"W": 6}
    many = numbered("u{}", 40)
    return {
        "characters": lambda: po.Model("#" * 200_001),
        "statements": lambda: po.Model(numbered("v{} = 1", 2001, "\n")),
        "terms": lambda: mean_of("a" + " + a" * 1001),
        "brackets": lambda: mean_of("(" * 10_000 + "a" + ")" * 10_000),
        "signs": lambda: mean_of("-" * 10_000 + "a"),
        "powers": lambda: mean_of("a" + "^a" * 900),
        "elements": lambda: mean_of("a + sum(seq(1, 1e12))"),
        "vector length": lambda: mean_of("a + sum(v)", "v ~ Ordered(Normal(0, 1), 1e9)"),
        "spliced lists": lambda: mean_of(
            "a + sum(v40)", "v0 = [1, 2]", numbered("v{1} = [v{0}, v{0}]", 40, "\n")
        ),
        "categories": lambda: po.Model("k ~ Categorical(p)\np ~ Dirichlet(1)").fit({"k": [1e9]}),
        "spline terms": lambda: mean_of("a + X @ b", "X = spline(x, 1e9)", "b[X] ~ Normal(0, 1)"),
        "cells": lambda: mean_of(
            "a + X @ b[x]", "X = spline(x, 1000)", "b[x, X] ~ Normal(0, 1)", count=2_100_000
        ),
        "correlated": lambda: mean_of("a + u0[x]", f"({many})[x] ~ MVNormal(0, 1, R)\nR ~ LKJ(2)"),
        "lag": lambda: mean_of("a * lag(x, 1e9)"),
        "GP points": lambda: mean_of("a + f[x]", "f[x] ~ GP(ExpQuad(1, 1))", count=50_000),
        "formula terms": lambda: po.Model.from_formula("y ~ " + numbered("u{}", 40, "*"), rows(4)),
        "coefficients": lambda: po.Model.from_formula("y ~ factor(x)", rows(50_000)),
        "states": lambda: fit(
            f"y ~ Normal({numbered('u{}', 40, '+')}, 1)\n{many} ~ Bernoulli(0.5)"
        ),
        "states of a count": lambda: fit("y ~ Binomial(n, 1e-12)\nn ~ Binomial(1e12, 0.5)"),
        "states by rows": lambda: mean_of(
            "a + (x > k)", "k ~ Candidates(seq(1, 4000))", count=10**5
        ),
        "states summed out": lambda: mean_of("a + sum(k)", "k[x] ~ Bernoulli(0.5)", count=200),
        "grid points": lambda: globe.fit(six, points=10**10),
        "grid points in all": lambda: fit(LINE, points=10_000),
        "grid points by rows": lambda: fit(
            "y ~ Cauchy(a * x, 1)\na ~ Uniform(0, 1)", 10**6, points=4 * 10**6
        ),
        "quap unknowns": lambda: fit(GROUPS, 50_000, method="quap"),
        "draws": lambda: fit(LINE, draws=10**9),
        "chains": lambda: fit(LINE, chains=10**6),
        "unknowns by draws": lambda: fit(GROUPS, 50_000, draws=10**6),
        "few unknowns by draws": lambda: fit(LINE, draws=10**7, chains=256),
        "exact draws": lambda: globe.fit(six, draws=10**7, chains=256).draws["p"],
        "prior draws": lambda: str(po.Model(GROUPS).prior(rows(50_000), draws=10**6)),
        "predicted draws": lambda: (
            fit("y ~ Normal(a * x, 1)\na ~ Normal(0, 1)")
            .predict({"x": np.arange(600_000)})["y"]
            .draws
        ),
        "simulated rows": lambda: globe.simulate(rows=10**12),
        "replications": lambda: globe.calibrate(replications=10**9),
        "file size": lambda: globe.fit(sparse_file(folder)),
        "sheet cells": lambda: globe.fit(vast_sheet()),
        "saved header": lambda: po.load(claiming(folder, {"fit.json": 1 << 30})),
        "saved size": lambda: po.load(claiming(folder, {"fit.json": 2, "a.npy": 1 << 40})),
    }


def main():
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, call in cases(folder).items():
            if sys.argv[1:] and name not in sys.argv:
                continue
            began = time.process_time()
            try:
                call()
                outcome = "FAILED: not refused"
            except po.PosterityError as error:
                outcome = error.message
            except Exception as error:
                outcome = f"FAILED: {error!r}"
            failures += outcome.startswith("FAILED")
            print(f"{name:22}{time.process_time() - began:5.2f} s  {outcome[:150]}", flush=True)
    sys.exit(failures)


if __name__ == "__main__":
    main()
