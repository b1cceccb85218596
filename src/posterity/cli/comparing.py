"""The commands that weigh models and priors, most of them by making many fits."""

from collections.abc import Sequence
from typing import Any

import click

from ..errors import UnreliableFit
from .common import (
    data_options,
    emit,
    guard,
    json_option,
    mass_option,
    read_model,
    seed_option,
    sources,
)
from .using import out_option

method_option = click.option("--method", default="auto", metavar="NAME", help="As for `fit`.")
ask_option = click.option("--ask", multiple=True, metavar="EXPR", help="An expression to follow.")


@click.command()
@click.argument("saved", metavar="FIT...", nargs=-1, required=True)
@click.option("--on", metavar="NAME", help="The one outcome to score, if there are several.")
@click.option("--evidence", is_flag=True, help="Add the log evidence and Bayes factors.")
@click.option("--refits", type=int, metavar="N", help="The most rows that may need a refit.")
@json_option
def compare(saved: Sequence[str], as_json: bool, **options: Any) -> None:
    """Rank saved fits by how well they predict rows that they have not seen.

    \b
    Example:
      posterity compare linear.fit curved.fit
    """
    from ..belief import comparing
    from ..belief.saving import load

    found = comparing.compare({path: load(path) for path in saved}, **options)
    emit(found.record() if as_json else found, as_json)


@click.command()
@click.argument("saved", metavar="FIT")
@click.option("--prior", multiple=True, metavar='"NAME ~ ..."', help="A prior to try.")
@ask_option
@mass_option
@out_option
@json_option
def sensitivity(
    saved: str, prior: Sequence[str], out: str | None, as_json: bool, **options: Any
) -> None:
    """Fit the same data under other priors: by default, narrower and wider ones.

    \b
    Example:
      posterity sensitivity globe.fit --prior "p ~ Beta(2, 8)" --ask "p > 0.5"
    """
    from ..belief.saving import load

    guard([out], [saved])
    found = load(saved).sensitivity(prior or None, **options)
    if out is not None:
        found.to_csv(out)
    emit(found.record() if as_json else found, as_json)


@click.command()
@click.argument("model")
@data_options
@click.option("--replications", default=200, metavar="N", help="How many data sets (200).")
@click.option("--rows", type=int, metavar="N", help="How many rows, if DATA does not say.")
@method_option
@seed_option
@json_option
def calibrate(
    model: str, data: Sequence[str], values: Sequence[str], as_json: bool, **options: Any
) -> None:
    """Check that fits recover the truth from data simulated from the model itself.

    DATA holds the predictors. The exit status is 3 if the check fails.

    \b
    Example:
      posterity calibrate globe.txt --set N=9
    """
    guard([], [model, *data])
    found = read_model(model).calibrate(sources(data, values), **options)
    emit(found.record() if as_json else found, as_json)
    if not found.passed:
        raise UnreliableFit(None, "the calibration failed")


@click.command("fit-each")
@click.argument("model")
@data_options
@click.option("--by", multiple=True, required=True, metavar="COLUMN", help="Splits the rows.")
@ask_option
@method_option
@click.option("--draws", type=int, metavar="N", help="The least number of draws a chain.")
@click.option("--checks", is_flag=True, help="Check the model on each subset too.")
@seed_option
@mass_option
@out_option
@json_option
def fit_each(
    model: str,
    data: Sequence[str],
    values: Sequence[str],
    out: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit a model separately to each subset of the rows.

    If any subset has no answer, the others are still given, and the exit status is 3.

    \b
    Example:
      posterity fit-each demand.txt sales.csv --by store --out stores.csv
    """
    guard([out], [model, *data])
    found = read_model(model).fit_each(sources(data, values), **options)
    if out is not None:
        found.to_csv(out)
    emit(found.record() if as_json else found, as_json)
    if found.failures:
        lines = (f"\n  {label}: {reason}" for label, reason in found.failures.items())
        message = f"there is no answer for {len(found.failures):,} of the subsets:"
        raise UnreliableFit(None, message + "".join(lines))


@click.command()
@click.argument("family")
@click.option(
    "--between", nargs=2, type=float, required=True, metavar="LOW HIGH", help="The range."
)
@click.option("--mass", type=float, default=0.89, metavar="P", help="The chance within it (0.89).")
@click.option("--nu", type=float, metavar="N", help="The degrees of freedom, for a t.")
@json_option
def elicit(family: str, as_json: bool, **options: Any) -> None:
    """Print the prior that matches a stated range.

    \b
    Example:
      posterity elicit Beta --between 0.02 0.10 --mass 0.9
    """
    from ..belief import eliciting

    prior = eliciting.elicit(family, **options)
    emit({"prior": prior, "parameters": prior.parameters} if as_json else prior, as_json)
