"""The commands that put a model or a saved fit to use: predict, effect, decide and simulate."""

from collections.abc import Sequence

import click

from ..errors import ModelError
from .common import (
    OTHER_TABLES,
    assignments,
    data_options,
    emit,
    guard,
    json_option,
    mass_option,
    read_model,
    seed_option,
    sources,
)


def _csv_name(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path and path.lower().endswith(OTHER_TABLES):
        raise ModelError(path, "the rows are written as CSV", "End the file's name with .csv.")
    return path


out_option = click.option(
    "--out", metavar="FILE.csv", callback=_csv_name, help="Write every row to a CSV file."
)


@click.command()
@click.argument("saved", metavar="FIT")
@data_options
@click.option("--do", multiple=True, metavar="NAME=VALUE", help="Set a name by intervention.")
@mass_option
@out_option
@json_option
def predict(
    saved: str,
    data: Sequence[str],
    values: Sequence[str],
    sheet: str | None,
    do: Sequence[str],
    mass: float,
    out: str | None,
    as_json: bool,
) -> None:
    """Predict the outcomes of new rows, or of the fitted ones.

    The first interval is for a new outcome; the `expected` one is for its average.

    \b
    Examples:
      posterity predict heights.fit new.csv --out predicted.csv
      posterity predict trial.fit --do dose=2
    """
    from ..belief.saving import load

    guard([out], [saved, *data])
    setting = assignments("--do", do) or None
    prediction = load(saved).predict(sources(data, values), do=setting, mass=mass, sheet=sheet)
    if out is not None:
        prediction.to_csv(out)
    emit(prediction.record() if as_json else prediction, as_json)


@click.command()
@click.argument("saved", metavar="FIT")
@click.argument("cause")
@click.argument("data", nargs=-1)
@click.option("--on", metavar="NAME", help="The outcome, if there are several.")
@click.option("--start", metavar="VALUE", help="The value or label to move from.")
@click.option("--end", metavar="VALUE", help="The value or label to move to.")
@click.option("--by", metavar="COLUMN", help="Give the effect within each of its labels.")
@mass_option
@json_option
def effect(
    saved: str, cause: str, data: Sequence[str], mass: float, as_json: bool, **given: str | None
) -> None:
    """Print the average effect of changing one name on an outcome.

    Without --start and --end it is the average slope. The average is over the fitted rows, or
    those of DATA.

    \b
    Example:
      posterity effect trial.fit dose --on cured --start 0 --end 2 --by clinic
    """
    from ..belief.saving import load

    found = load(saved).effect(cause, data=sources(data, ()), **given)
    emit(found.record(mass) if as_json else found.describe(mass), as_json)


@click.command()
@click.argument("saved", metavar="FIT")
@click.option("--action", multiple=True, metavar='"NAME: LOSS"', help="An action and its loss.")
@click.option("--estimate", metavar="EXPR", help="Choose one value to report for this instead.")
@click.option(
    "--loss",
    metavar="LOSS",
    help="For --estimate: squared (the default), absolute, or an expression in guess and truth.",
)
@json_option
def decide(
    saved: str, action: Sequence[str], estimate: str | None, loss: str | None, as_json: bool
) -> None:
    """Choose the action or estimate with the least expected loss.

    \b
    Examples:
      posterity decide caps.fit --action "pull: 400" --action "keep: 5000 * pi"
      posterity decide globe.fit --estimate p --loss "abs(guess - truth) * if(guess < truth, 3, 1)"
    """
    import numpy as np

    from ..belief.saving import load
    from ..show.table import Table

    if bool(action) == (estimate is not None) or (action and loss):
        raise click.UsageError("Give either --action twice or more, or --estimate with its --loss.")
    if estimate is None:
        decision = load(saved).decide(_actions(action))
        emit(decision.record() if as_json else decision, as_json)
        return
    quantity = load(saved)[estimate]
    names, guesses = quantity.asked.names(), np.ravel(quantity.estimate(loss or "squared"))
    record = {"estimates": dict(zip(names, guesses, strict=True))}
    emit(record if as_json else Table({"quantity": names, "estimate": guesses}), as_json)


@click.command()
@click.argument("model")
@data_options
@click.option("--truth", multiple=True, metavar="NAME=VALUE", help="An unknown's known value.")
@click.option("--rows", type=int, metavar="N", help="How many rows, if DATA does not say.")
@seed_option
@out_option
@json_option
def simulate(
    model: str,
    data: Sequence[str],
    values: Sequence[str],
    sheet: str | None,
    truth: Sequence[str],
    rows: int | None,
    seed: int | None,
    out: str | None,
    as_json: bool,
) -> None:
    """Make fake data from known values of the unknowns.

    Unknowns that are not given are drawn from their priors. DATA holds the predictors.

    \b
    Example:
      posterity simulate globe.txt --set N=9 --truth p=0.7 --rows 20 --out fake.csv
    """
    guard([out], [model, *data])
    known = assignments("--truth", truth)
    fake = read_model(model).simulate(
        sources(data, values), known, rows=rows, seed=seed, sheet=sheet
    )
    if out is not None:
        fake.to_csv(out)
    emit(fake.record() if as_json else fake, as_json)


def _actions(pairs: Sequence[str]) -> dict[str, str]:
    losses: dict[str, str] = {}
    for pair in pairs:
        name, _, loss = (part.strip() for part in pair.partition(":"))
        if not (name and loss):
            mend = 'Write it like --action "keep: 5000 * p".'
            raise ModelError("--action", f"`{pair}` is not NAME: LOSS", mend)
        if name in losses:
            raise ModelError("--action", f"`{name}` is given twice")
        losses[name] = loss
    return losses
