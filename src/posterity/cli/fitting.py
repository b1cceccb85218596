"""The commands that print a belief: fit, prior, update and show; and formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ..errors import DataError
from .common import (
    data_options,
    emit,
    guard,
    json_option,
    mass_option,
    options,
    read_model,
    same_file,
    seed_option,
    sources,
)

if TYPE_CHECKING:
    from ..belief.belief import Belief

draw_options = options(
    seed_option,
    click.option("--draws", type=int, metavar="N", help="The least number of draws a chain."),
    click.option("--chains", type=int, metavar="N", help="The number of chains (4)."),
)
family_option = click.option(
    "--family",
    metavar="F",
    help="A formula's family: gaussian (the default), student, bernoulli, binomial, poisson, "
    "negative_binomial, ordinal.",
)
engine_options = options(
    click.option(
        "--method", metavar="M", help="auto (the default), enumerate, conjugate, grid, quap, nuts."
    ),
    click.option("--points", type=int, metavar="N", help="Use an even grid of N points."),
    click.option("--checks/--no-checks", default=None, help="Check the model (the default)."),
    draw_options,
)
output_options = options(
    click.option("--ask", multiple=True, metavar="EXPR", help="An expression or a condition."),
    click.option("--odds", multiple=True, metavar="COND", help="Show a condition's Bayes factor."),
    click.option("--work", is_flag=True, help="Show the arithmetic, as a table."),
    mass_option,
    click.option("--all", "unfolded", is_flag=True, help="Print every element of long vectors."),
    click.option("--save", metavar="FILE", help="Save the result for the other commands."),
    click.option("--report", metavar="FILE.html", help="Write one page that explains it all."),
    click.option(
        "--sensitivity/--no-sensitivity", default=True, help="Try other priors for the report."
    ),
    click.option("--draws-out", metavar="FILE", help="Write the draws as .csv or .parquet."),
    json_option,
)


class Output(NamedTuple):
    """What `output_options` ask to be done with a belief."""

    ask: Sequence[str]
    odds: Sequence[str]
    work: bool
    mass: float
    unfolded: bool
    save: str | None
    report: str | None
    sensitivity: bool
    draws_out: str | None
    as_json: bool

    @staticmethod
    def taken_from(given: dict[str, Any]) -> Output:
        """Move the output's options out of a command's, and drop any others that were not given."""
        output = Output(*(given.pop(name) for name in Output._fields))
        for name in [name for name, value in given.items() if value is None]:
            del given[name]
        return output

    def check(self, inputs: Sequence[str], earlier_fit: str | None = None) -> None:
        """Refuse now what would otherwise be refused after the fit."""
        from ..belief.archive import is_another_kind
        from ..belief.arguments import share

        share("--mass", self.mass)
        # A fit may be saved over the one that it came from, since it holds all that one did.
        if earlier_fit is not None and not (self.save and same_file(self.save, earlier_fit)):
            inputs = [*inputs, earlier_fit]
        guard([self.save, self.report, self.draws_out], inputs)
        if self.save is not None and is_another_kind(self.save):
            message = "this file is not a saved fit, and would be overwritten"
            raise DataError(self.save, message, "Choose another name, or delete the file first.")
        if self.draws_out is not None:
            from ..belief.exporting import draws_format

            draws_format(self.draws_out)

    def deliver(self, belief: Belief) -> None:
        """Write the files first, so that a mistaken question does not cost the fit."""
        if self.save is not None:
            belief.save(self.save)
        if self.draws_out is not None:
            belief.save_draws(self.draws_out)
        if self.report is not None:
            from ..belief.reporting import report
            from .plotting import repeated

            command = repeated(belief.seed)
            report(belief, self.report, self.ask, None, self.mass, self.sensitivity, command)
        work = belief.work() if self.work else None
        odds = {condition: belief.odds(condition) for condition in self.odds}
        if self.as_json:
            record = belief.to_dict(self.ask, mass=self.mass)
            if work is not None:
                record["work"] = work.to_dict()
            if odds:
                record["odds"] = {condition: each.record() for condition, each in odds.items()}
            emit(record, as_json=True)
        else:
            page = belief.describe(self.ask, mass=self.mass, folded=not self.unfolded)
            parts = [page, *([] if work is None else [work]), *odds.values()]
            emit("\n\n".join(map(str, parts)))


@click.command()
@click.argument("model", required=False)
@data_options
@click.option("--formula", metavar="TEXT", help="Like 'y ~ x + (1 | g)', in place of MODEL.")
@family_option
@engine_options
@output_options
def fit(model: str | None, data: Sequence[str], values: Sequence[str], **given: Any) -> None:
    """Fit a model to data, and print the posterior.

    DATA are CSV, Excel, Parquet or JSON files, or - for standard input.

    \b
    Examples:
      posterity fit heights.txt heights.csv --save heights.fit
      posterity fit globe.txt --set W=6 --set N=9 --ask "p > 0.5" --work
      posterity fit --formula "cured ~ dose + (1 | clinic)" --family bernoulli trial.csv
    """
    from ..belief.asking import understood
    from ..joint import bind
    from ..model import Model

    output = Output.taken_from(given)
    files = data if model is None else [model, *data]
    output.check(files)
    formula, family, sheet = (given.pop(name, None) for name in ("formula", "family", "sheet"))
    if formula is not None:
        parsed = Model.from_formula(formula, sources(files, values), family, sheet=sheet)
        dataset = parsed.data_for()
    elif family is not None:
        raise click.UsageError("--family goes with --formula.")
    elif model is None:
        raise click.UsageError("Give a model's file, or --formula.")
    else:
        parsed = read_model(model)
        dataset = parsed.data_for(sources(data, values), sheet)
    if output.ask or output.odds:  # A mistyped question must not have to wait for the fit.
        joint = bind(parsed.statements, dataset)
        for question in (*output.ask, *output.odds):
            understood(joint, question)
    if formula is not None:  # Before the fit, since any message about it cites these lines.
        click.echo(f"{parsed}\n", err=output.as_json)
    output.deliver(parsed.fit(dataset, **given))


@click.command()
@click.argument("text", metavar="FORMULA")
@data_options
@family_option
def formula(text: str, data: Sequence[str], values: Sequence[str], **given: Any) -> None:
    """Print a formula's model in the notation, to edit and fit.

    \b
    Example:
      posterity formula "score ~ hours + (1 | school)" scores.csv > model.txt
    """
    from ..model import Model

    guard([], data)
    emit(Model.from_formula(text, sources(data, values), **given))


@click.command()
@click.argument("model")
@data_options
@draw_options
@output_options
def prior(model: str, data: Sequence[str], values: Sequence[str], **given: Any) -> None:
    """Print what a model believes before it sees any outcome.

    \b
    Example:
      posterity prior globe.txt --set N=9 --ask W --ask "W >= 7"
    """
    output = Output.taken_from(given)
    output.check([model, *data])
    output.deliver(read_model(model).prior(sources(data, values), **given))


@click.command()
@click.argument("saved", metavar="FIT")
@data_options
@engine_options
@output_options
def update(saved: str, data: Sequence[str], values: Sequence[str], **given: Any) -> None:
    """Add new data to a saved fit.

    The result equals one fit on all the data. FIT stays as it is, unless --save names it.

    \b
    Example:
      posterity update monday.fit tuesday.csv --save tuesday.fit
    """
    from ..belief.saving import load

    if not (data or values):
        raise click.UsageError("Give the new data, as a file or with --set.")
    output = Output.taken_from(given)
    output.check(data, earlier_fit=saved)
    output.deliver(load(saved).update(sources(data, values), **given))


@click.command()
@click.argument("saved", metavar="FIT")
@click.option("--model", "model_only", is_flag=True, help="Print only the model's text.")
@output_options
def show(saved: str, model_only: bool, **given: Any) -> None:
    """Print a saved fit, and answer new questions about it.

    \b
    Example:
      posterity show heights.fit --ask "b > 0" --mass 0.95
    """
    from ..belief.saving import load
    from ..model import Model

    output = Output.taken_from(given)
    output.check([], earlier_fit=saved)
    belief = load(saved)
    if model_only:
        emit({"model": belief.text} if output.as_json else Model(belief.text), output.as_json)
    else:
        output.deliver(belief)
