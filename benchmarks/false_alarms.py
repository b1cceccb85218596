"""How often the default checks cry wolf on sound models, and how often they catch planted faults.

    python benchmarks/false_alarms.py [--sets 200] [--only WORD] [--show]

A sound data set is simulated from the model that is then fitted, with its unknowns drawn from
their priors. The simulators are NumPy and SciPy, and share no code with the library.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

import posterity as po

ALARMS = {"prior_conflict", "ruled_out", "misfit"}
CHECKS = ["prior_conflict", "ruled_out", "misfit", "prior_sensitive", "not_identified"]


class Case(NamedTuple):
    model: str
    simulate: Callable[[np.random.Generator], dict]
    is_caught: Callable[[po.Belief | None], bool] | None = None  # None is a refusal.


def logistic(x):
    return 1 / (1 + np.exp(-x))


def defects(rng):
    chance = rng.choice([0.02, 0.05, 0.1, 0.2], p=[0.3, 0.4, 0.2, 0.1])
    return {"y": rng.binomial(40, chance, 3), "n": [40] * 3}


def heights(rng):
    return {"y": rng.normal(rng.normal(170, 20), rng.uniform(0, 50), 40)}


def regression(rng, slope=None, rows=60):
    x1, x2 = rng.normal(size=(2, rows))
    a, b1, b2 = rng.normal(size=3)
    mean = a + (b1 if slope is None else slope) * x1 + b2 * x2
    return {"y": rng.normal(mean, rng.exponential()), "x1": x1, "x2": x2}


def counts(rng, dispersion=1):
    x = rng.normal(size=60)
    rate = np.exp(rng.normal(1.5, 0.5) + rng.normal(0, 0.5) * x)
    if dispersion > 1:  # The variance of the counts becomes `dispersion` times their mean.
        rate = rng.gamma(rate / (dispersion - 1), dispersion - 1)
    return {"y": rng.poisson(rate), "x": x}


def tanks(rng):
    group, x = np.repeat(np.arange(12), 4), rng.normal(size=48)
    effects = rng.normal(rng.normal(0, 1.5), rng.exponential(), 12)
    chance = logistic(effects[group] + rng.normal() * x)
    return {"y": rng.binomial(10, chance), "g": group, "x": x}


def waits(rng):
    x = rng.normal(size=80)
    mean = np.exp(rng.normal(2, 0.5) + rng.normal(0, 0.5) * x)
    days, limit = mean * rng.weibull(rng.lognormal(0, 0.3), 80), rng.uniform(5, 30, 80)
    return {"days": np.minimum(days, limit), "waiting": (days > limit).astype(int), "x": x}


def duplicated(rng):
    data = regression(rng)
    b1, b2 = rng.normal(size=2)
    x = data["x1"]
    return {"y": rng.normal(rng.normal() + (b1 + b2) * x, 1), "x1": x, "x2": x}


def mirrored(rng):
    """theta = ±2 fit alike, and the prior's odds of 4 to 1 leave 20% at -2."""
    return {**regression(rng, rows=30), "z": rng.normal(4, 0.1, 30)}


def narrow(rng):
    """A mode at a random place below 0 holds 20%, and is 250 times narrower than its prior."""
    place = rng.uniform(-4, -1)
    densities = stats.norm.pdf([place, 2], 0, np.hypot(5, [0.02, 0.5]))
    share = 1 / (1 + 4 * densities[0] / densities[1])
    return {**regression(rng, rows=30), "z": 0, "place": place, "share": share}


def raises(check):
    return lambda fit: fit is not None and any(each.check == check for each in fit.findings)


def weighed_or_refused(fit):
    return fit is None or abs(fit.probability("theta < 0") - 0.2) < 0.05


REGRESSION = (
    "y ~ Normal(a + b1 * x1 + b2 * x2, sigma); a, b1, b2 ~ Normal(0, 1); sigma ~ Exponential(1)"
)
COUNTS = "y ~ Poisson(exp(a + b * x)); a ~ Normal(1.5, 0.5); b ~ Normal(0, 0.5)"
SOUND = {
    "candidate rates": Case(
        "y ~ Binomial(n, p); p ~ Candidates([0.02, 0.05, 0.1, 0.2], [0.3, 0.4, 0.2, 0.1])", defects
    ),
    "mean and bounded sd": Case(
        "y ~ Normal(mu, sigma); mu ~ Normal(170, 20); sigma ~ Uniform(0, 50)", heights
    ),
    "linear regression": Case(REGRESSION, regression),
    "Poisson regression": Case(COUNTS, counts),
    "multilevel binomial": Case(
        "y ~ Binomial(10, logistic(a[g] + b * x)); a[g] ~ Normal(a_bar, tau);"
        "a_bar ~ Normal(0, 1.5); b ~ Normal(0, 1); tau ~ Exponential(1)",
        tanks,
    ),
    "censored Weibull": Case(
        "days ~ Censored(Weibull(k, exp(a + b * x)), is_right=waiting);"
        "a ~ Normal(2, 0.5); b ~ Normal(0, 0.5); k ~ LogNormal(0, 0.3)",
        waits,
    ),
}
FAULTS = {
    "prior five sd off": Case(REGRESSION, lambda rng: regression(rng, 5), raises("prior_conflict")),
    "threefold overdispersion": Case(COUNTS, lambda rng: counts(rng, 3), raises("misfit")),
    "duplicated predictor": Case(REGRESSION, duplicated, raises("not_identified")),
    "second mode holding 20%": Case(
        f"{REGRESSION}; z ~ Normal(theta ^ 2, 0.1); theta ~ Normal({np.log(4):.4f}, 2)",
        mirrored,
        weighed_or_refused,
    ),
    "narrow second mode holding 20%": Case(
        f"{REGRESSION}; theta ~ Normal(0, 5); z ~ Mixture([share, 1 - share], "
        "[Normal(theta - place, 0.02), Normal(theta - 2, 0.5)])",
        narrow,
        weighed_or_refused,
    ),
}


def measure(case: Case, sets: int, show: bool) -> Counter:
    """How many data sets had each outcome."""
    model, tally = po.Model(case.model.replace(";", "\n")), Counter()
    for seed in range(sets):
        try:
            fit = model.fit(case.simulate(np.random.default_rng(seed)), seed=seed)
        except po.UnreliableFit as refusal:
            fit, remarks = None, [f"refused: {refusal.message}"]
            tally["refused"] += 1
        else:
            raised = {each.check for each in fit.findings}
            remarks = [f"{each.check}: {each.message}" for each in fit.findings]
            tally.update([*raised, fit.method, *["alarm"] * bool(raised & ALARMS)])
        caught = bool(case.is_caught and case.is_caught(fit))
        tally["caught"] += caught
        if show and not caught and (remarks or case.is_caught):
            print(f"  seed {seed}:", *remarks or ["missed"])
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=200, help="data sets for each model")
    parser.add_argument("--only", default="", help="only the cases whose name has this word")
    parser.add_argument("--show", action="store_true", help="print each false alarm and miss")
    options = parser.parse_args()
    for cases, columns in ((SOUND, ["alarm", "refused", *CHECKS]), (FAULTS, ["caught", "refused"])):
        print("\n| case | engine |", " | ".join(columns), "| CPU s |")
        for name, case in cases.items():
            if options.only in name:
                start = time.process_time()
                tally = measure(case, options.sets, options.show)
                engines = [
                    each for each in ("enumerate", "conjugate", "grid", "nuts") if tally[each]
                ]
                shares = " | ".join(f"{tally[each] / options.sets:.1%}" for each in columns)
                seconds = time.process_time() - start
                print(f"| {name} | {', '.join(engines)} | {shares} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
