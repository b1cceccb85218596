"""What the peers share: the workloads' data and names, and the record of one fit."""

import os
import re
import resource
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

WORKLOADS = (
    "globe",
    "howell",
    "kidiq",
    "eight_schools",
    "wells",
    "radon",
    "diamonds",
    "election88",
    "bangladesh",
    "trolley",
    "robust_growth",
    "large_logit",
)
PRIMER = "primer"  # A one-parameter model that pays each peer's one-time costs.
CHAINS = 4

Data = dict[str, Any]


@dataclass
class Workload:
    name: str
    data: Data  # A group column g holds codes from 0, and n_g counts its levels.
    parameters: dict[str, list[str]]  # Name in model.txt -> names of its elements.


@dataclass
class Fit:
    draws: dict[str, np.ndarray]  # (chain, draw[, element]) by parameter, or by element.
    sampling_cpu_s: float
    gradients: int | None
    divergences: int


def suite() -> Path:
    """The folder of workloads, which race.py names for the processes that it starts."""
    return Path(os.environ["RACE_SUITE"])


def load(name: str) -> Workload:
    if name == PRIMER:
        return Workload(name, {}, {"x": ["x"]})
    import pandas as pd  # Here, so that a runner with its own reader does not pay for it.

    table = pd.read_csv(suite() / name / "data.csv")
    data: Data = {"n": len(table)}
    parameters: dict[str, list[str]] = {}
    for statement in (suite() / name / "model.txt").read_text().splitlines()[1:]:
        prior = re.match(r"\(?([\w, ]+?)\)?(?:\[(\w+)\])? ~ (\w+)", statement)
        if prior is None:
            continue
        names, index, family = prior.groups()
        labels: list[Any] = []
        if index == "X":
            labels = [column for column in table if column.startswith("x")]
            data["X"] = np.column_stack([table.pop(column) for column in labels])
        elif index:
            data[index], levels = pd.factorize(table.pop(index), sort=True)
            labels = list(levels)
        elif family == "Ordered":
            labels = list(range(1, table["response"].max()))
        elif family == "LKJ":
            labels = ["a,b"]
        if index:
            data[f"n_{index}"] = len(labels)
        for each in names.split(", "):
            parameters[each] = [f"{each}[{label}]" for label in labels] or [each]
    data.update({column: table[column].to_numpy() for column in table})
    return Workload(name, data, parameters)


def cpu_seconds() -> float:
    """User and system time of this process and of the children it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
