"""The `plot` command, and the command line that a report gives for making it again."""

import shlex
from collections.abc import Sequence
from pathlib import PurePath

import click

from ..errors import ModelError
from .common import guard, mass_option

_NOT_REPEATED = {"report", "save", "draws_out", "as_json", "work", "unfolded", "odds"}


@click.command()
@click.argument("saved", metavar="FIT", nargs=-1, required=True)
@click.option(
    "--kind",
    default="auto",
    metavar="KIND",
    help="auto (the default), density, forest, steps, garden, prior_predictive, predictive, curve, "
    "shrinkage, pairs, trace, rank, sensitivity, loo, calibration; or comparison, of several fits.",
)
@click.option("--ask", multiple=True, metavar="EXPR", help="What to draw. A condition is shaded.")
@click.option("--x", metavar="COLUMN", help="For a curve: the predictor along the axis.")
@click.option(
    "--by", metavar="COLUMN", help="For each of its labels, a line or a predictive panel."
)
@mass_option
@click.option("--out", required=True, metavar="FILE", help="A .png, .svg or .pdf file to write.")
def plot(
    saved: Sequence[str],
    kind: str,
    ask: Sequence[str],
    x: str | None,
    by: str | None,
    mass: float,
    out: str,
) -> None:
    """Draw a saved fit.

    \b
    Examples:
      posterity plot globe.fit --ask "p > 0.5" --out globe.png
      posterity plot heights.fit --kind curve --x weight --by sex --out heights.svg
      posterity plot line.fit bend.fit --kind comparison --out scores.pdf
    """
    from .. import compare, load
    from ..show.files import replacing
    from ..show.plots import FORMATS, image, own_style

    guard([out], saved)
    if (form := PurePath(out).suffix.lower().removeprefix(".")) not in FORMATS:
        raise ModelError(out, "a plot is PNG, SVG or PDF", "End its name with .png, .svg or .pdf.")
    with own_style():
        if kind == "comparison" or (kind == "auto" and len(saved) > 1):
            figure = compare({path: load(path) for path in saved}).plot()
        elif len(saved) > 1:
            raise click.UsageError("Only --kind comparison takes several fits.")
        else:
            figure = load(saved[0]).plot(ask, kind=kind, x=x, by=by, mass=mass)
        drawn = image(figure, form)
    with replacing(out) as file:
        file.write(drawn)


def repeated(seed: int) -> str:
    """The command now running, with its seed, and with no other output than a report."""
    context = click.get_current_context()
    name, given = context.command.name or "", dict(context.params)
    if name == "update" and given["save"] is not None:
        # The fit may have been saved over the earlier one, whose update would count rows twice.
        kept = {key: given[key] for key in ("ask", "mass", "sensitivity")}
        name, given = "show", kept | {"saved": given["save"]}
    elif name != "show":
        given["seed"] = seed
    words = ["posterity", name]
    for parameter in context.command.params:
        value = given.get(parameter.name or "")
        if parameter.name in _NOT_REPEATED or value is None or value == parameter.default:
            continue
        for item in value if isinstance(value, tuple) else [value]:
            if isinstance(parameter, click.Argument):
                words.append(item)
            elif isinstance(item, bool):
                words += parameter.opts if item else parameter.secondary_opts
            else:
                words += [parameter.opts[0], str(item)]
    return shlex.join([*words, "--report", "report.html"])
