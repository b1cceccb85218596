"""What goes into a belief's report, section by section."""

import platform
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import PurePath

from ..errors import ModelError, PosterityError
from ..show.digits import count, percent
from ..show.estimates import MASS
from ..show.files import PathLike, replacing, require_writable
from ..show.pictures.reading import size
from ..show.plots import Picture
from ..show.report import Block, Code, Folded, Gallery, Items, Section, render
from ..show.report.mathematics import equation
from ..show.report.sentences import answer, conditions
from ..show.summary import MAX_UNFOLDED, described, method_sentence
from ..version import __version__
from .arguments import questions, share, words
from .belief import Belief
from .plotting import Request
from .verdict_plots import sensitivity_pictures

_MOST_PICTURES = 8  # Of one kind.
_MOST_HEADLINES = 6
_MOST_LISTED = 500
_HEADINGS = {
    "prior_conflict": "The data conflict with a prior",
    "ruled_out": "A prior rules out what the data favour",
    "prior_sensitive": "An answer leans on its prior",
    "misfit": "The model misses a feature of the data",
    "not_identified": "The data cannot separate some unknowns",
    "approximation": "The approximation is rough",
    "data": "About the data",
}


def report(
    belief: Belief,
    path: PathLike,
    ask: object,
    title: object,
    mass: float,
    sensitivity: bool,
    command: str | None = None,
) -> None:
    """See `Belief.report`. `command` is the command line that makes the report again."""
    require_writable(path)
    asked, mass = questions(ask), share("mass", mass)
    posterior = belief.posterior
    given = {"ask": asked or None, "title": title, "mass": mass, "sensitivity": sensitivity}
    sections = [
        Section("answers", "Answers", _answers(belief, asked, mass)),
        Section("model", "The model", _model(belief)),
        Section("prior", "What the priors expect", _prior_check(belief, mass)),
        Section(
            "unknowns",
            "The prior" if posterior.is_prior else "The posterior",
            _unknowns(belief, mass),
        ),
    ]
    if not posterior.is_prior:
        tried = (
            _sensitivity(belief, asked, mass) if sensitivity else ["No other priors were tried."]
        )
        sections += [
            Section("fit", "Fit to the data", _fit(belief, mass)),
            Section("sensitivity", "Other priors", tried),
        ]
    sections += [
        Section("findings", "Findings", _findings(belief)),
        Section(
            "again", "Making this again", _provenance(belief, command or _script(belief, given))
        ),
    ]
    heading = _title(belief) if title is None else words("title", title, "Defect rates")
    page = render(heading, method_sentence(posterior), sections)
    with replacing(path) as file:
        file.write(page.encode())


def _title(belief: Belief) -> str:
    joint = belief.posterior.joint
    names = [each.name for each in joint.observed or joint.forecasts or joint.unknowns][:3]
    file = "" if belief.source.file.startswith("<") else f" ({PurePath(belief.source.file).name})"
    return f"A model of {', '.join(names)}{file}"


def _answers(belief: Belief, asked: list[str], mass: float) -> list[Block]:
    names = asked or _by_size(belief)[:_MOST_HEADLINES]
    blocks: list[Block] = [
        Items("answers", [(name, answer(belief[name].asked, mass)) for name in names]),
        conditions(belief.posterior),
    ]
    if found := belief.findings:
        kinds = dict.fromkeys(_HEADINGS[each.check].lower() for each in found)
        heading = f"Read the {count(len(found), 'finding')} below before you act"
        blocks.append(Items("findings", [(heading, f"{'; '.join(kinds).capitalize()}.")]))
    return [*blocks, *_quantities(belief, asked, mass)]


def _model(belief: Belief) -> list[Block]:
    joint = belief.posterior.joint
    outcomes = {
        name
        for each in [*joint.observed, *joint.forecasts]
        for name in (each.name, *each.parts, *each.columns)
    }
    return [
        "Read ∼ as “is distributed as”. Every prior is stated here.",
        [equation(each, outcomes) for each in joint.statements],
        Folded("As it was written", Code(belief.text.replace("\r", "").expandtabs(4).strip())),
    ]


def _prior_check(belief: Belief, mass: float) -> list[Block]:
    advice = (
        "Priors are sensible if they allow whatever could have happened, and little that could not."
    )
    return [
        f"Outcomes simulated from the priors alone. {advice}",
        *_shown("What the priors predict for", Request(belief, [], mass).prior_predictive),
    ]


def _unknowns(belief: Belief, mass: float) -> list[Block]:
    names = list(belief.posterior.joint.reported)
    if not names:
        return ["This model has no unknowns."]
    asked = [belief[name].asked for name in names]
    blocks: list[Block] = [
        f"Each unknown's mean and standard deviation, and the ends of its {percent(mass)} interval."
        + " `ess` is the effective number of draws; `rhat` is near 1 when the chains agree."
        * (belief.method == "nuts"),
        *described(asked, "unknown", mass, histograms=False),
    ]
    whole = (
        belief.summary(mass) if sum(size(x.expr, x.joint) for x in asked) <= _MOST_LISTED else ()
    )
    if whole and any(size(x.expr, x.joint) > MAX_UNFOLDED for x in asked):
        blocks.append(Folded(f"All {len(whole)} rows", whole))
    if belief.method in ("enumerate", "conjugate") and not belief.posterior.is_prior:
        blocks.append(Folded("The arithmetic", belief.work()))
    return [*blocks, *_quantities(belief, names, mass)]


def _quantities(belief: Belief, names: Sequence[str], mass: float) -> list[Block]:
    """A density for each of a few single numbers, and forests for the rest."""
    asked = {name: belief[name].asked for name in names}
    singles = [name for name, each in asked.items() if not each.expr.axes]
    if len(singles) > _MOST_PICTURES:
        singles = [name for name in singles if asked[name].levels][:_MOST_PICTURES]
    others = [name for name, each in asked.items() if name not in singles and not each.levels]
    blocks = []
    if singles:
        blocks += _shown("The distribution of", Request(belief, singles, mass).density)
    if others:
        blocks += _shown("Intervals for", Request(belief, others, mass).forest)
    return blocks


def _fit(belief: Belief, mass: float) -> list[Block]:
    request = Request(belief, [], mass)

    def pictures() -> list[Picture]:
        found = list(request.predictive())
        for kind in (request.curve, request.shrinkage):
            with suppress(ModelError):  # Not every model has a predictor, or groups.
                found += kind()
        return found

    return [
        "The observed outcomes, beside those that the fitted model simulates for the same rows. "
        "Where the data stray far from the simulations, the model is missing something.",
        *_shown("The model against the data for", pictures),
    ]


def _sensitivity(belief: Belief, asked: list[str], mass: float) -> list[Block]:
    followed = [name for name in asked if not belief[name].levels]
    try:
        found = belief.sensitivity(ask=followed, mass=mass)
    except PosterityError as error:
        return [f"No other priors were tried: {error.message}."]
    notes, found.notes, found.title = found.notes, (), ""
    return [
        "The same data under other priors. An answer that barely moves rests on the data.",
        *notes,
        *_shown("Under each prior,", lambda: sensitivity_pictures(found)),
        Folded("The figures", found),
    ]


def _findings(belief: Belief) -> list[Block]:
    items = [
        (_HEADINGS[each.check] + f" (line {each.line})" * bool(each.line), each.message)
        for each in belief.findings
    ]
    if belief.posterior.is_prior or not belief.settings.checks:
        return ["The checks on the model were not run.", Items("findings", items)]
    if not items:
        return ["The checks on the model found nothing. That does not prove it right."]
    return [Items("findings", items)]


def _provenance(belief: Belief, command: str) -> list[Block]:
    dataset = belief.posterior.joint.dataset
    libraries = [f"{name} {version(name)}" for name in ("numpy", "scipy", "llvmlite", "matplotlib")]
    facts = {
        "Seed": str(belief.seed),
        "Method": belief.method,
        "Columns": ", ".join(dataset) or "none",
        "Their SHA-256": dataset.digest(),
        "Versions": ", ".join(
            [f"posterity {__version__}", f"Python {platform.python_version()}", *libraries]
        ),
    }
    return [
        facts,
        "With the same data, versions and kind of processor, this gives the same page:",
        Code(command),
    ]


def _script(belief: Belief, given: dict[str, object]) -> str:
    settings = belief.settings._asdict()
    verb = "prior" if belief.posterior.is_prior else "fit"
    if verb == "prior":
        settings = {name: settings[name] for name in ("seed", "draws", "chains")}
    usual = {"method": "auto", "chains": 4, "checks": True, "mass": MASS, "sensitivity": True}

    def keywords(values: dict[str, object]) -> str:
        return "".join(f", {k}={v!r}" for k, v in values.items() if v not in (None, usual.get(k)))

    file = belief.source.file
    model = f"po.Model({belief.text!r})" if file.startswith("<") else f"po.Model.read({file!r})"
    return (
        f"import posterity as po\n\nmodel = {model}\n"
        f"belief = model.{verb}(data{keywords(settings)})\n"
        + "# If the data came in batches, fit the first and `update` with each of the rest.\n"
        * any(len(column.batches) > 1 for column in belief.posterior.joint.dataset.values())
        + f"belief.report('report.html'{keywords(given)})"
    )


def _by_size(belief: Belief) -> list[str]:
    reported = belief.posterior.joint.reported
    return sorted(reported, key=lambda name: bool(reported[name].axes))


def _shown(words: str, pictures: Callable[[], Sequence[Picture]]) -> list[Block]:
    """The pictures; or, since the rest of the report still stands, why there are none."""
    try:
        found = pictures()[:_MOST_PICTURES]
    except PosterityError as error:
        return [f"There is no picture here: {error.message}."]
    return [Gallery([(f"{words} {each.name or 'several quantities'}", each) for each in found])]
