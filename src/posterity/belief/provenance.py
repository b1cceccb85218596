"""What it takes to make a belief's report again."""

import platform
import re
from collections.abc import Mapping
from importlib.metadata import version

from ..data import Dataset
from ..show.estimates import MASS
from ..version import __version__
from .belief import Belief

_LIBRARIES = ("numpy", "scipy", "llvmlite", "matplotlib")
_USUAL = {"method": "auto", "chains": 4, "checks": True, "mass": MASS, "sensitivity": True}
_ONE_TABLE = re.compile(r"(.+\.(?:csv|tsv|parquet))(?::|, row )", re.IGNORECASE)


def facts(belief: Belief) -> dict[str, str]:
    """The seed, a hash of the data, and the versions."""
    dataset = belief.posterior.joint.dataset
    versions = [f"posterity {__version__}", f"Python {platform.python_version()}"]
    return {
        "Seed": str(belief.seed),
        "Method": belief.method,
        "Columns": ", ".join(dataset) or "none",
        "Their SHA-256": dataset.digest(),
        "Versions": ", ".join([*versions, *(f"{x} {version(x)}" for x in _LIBRARIES)]),
    }


def script(belief: Belief, given: Mapping[str, object]) -> str:
    """Python that fits the model and writes a report with the `given` arguments."""
    settings, dataset = belief.settings._asdict(), belief.posterior.joint.dataset
    file, text = belief.source.file, belief.text
    model = f"po.Model({_literal(text)})" if file.startswith("<") else f"po.Model.read({file!r})"
    lines = ["import posterity as po", "", f"model = {model}"]
    if belief.posterior.is_prior:
        chosen = {name: settings[name] for name in ("seed", "draws", "chains")}
        lines.append(f"belief = model.prior({_data(dataset)}{_keywords(chosen)})")
    elif any(len(column.batches) > 1 for column in dataset.values()):
        lines += [
            "# The data came in batches. Give each the settings that it had then.",
            f"belief = model.fit(batches[0]{_keywords(settings)})",
            "for batch in batches[1:]:",
            "    belief = belief.update(batch)",
        ]
    else:
        lines.append(f"belief = model.fit({_data(dataset)}{_keywords(settings)})")
    return "\n".join([*lines, f"belief.report('report.html'{_keywords(given)})"])


def _data(dataset: Dataset) -> str:
    """The name of the one file that holds the data; or else `data`, for the reader to supply."""
    origins = {batch.origin.prefix for column in dataset.values() for batch in column.batches}
    if len(origins) == 1 and (found := _ONE_TABLE.fullmatch(min(origins))):
        return repr(found[1])
    return "data" if origins else "None"


def _literal(text: str) -> str:
    """Python for some text: on several lines, where nothing in it needs an escape."""
    is_plain = text.replace("\n", "").isprintable() and not re.search(r'\\|"""|"$', text)
    return f'"""{text}"""' if is_plain else repr(text)


def _keywords(values: Mapping[str, object]) -> str:
    return "".join(f", {k}={v!r}" for k, v in values.items() if v not in (None, _USUAL.get(k)))
