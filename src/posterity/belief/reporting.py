"""What goes into a belief's report, section by section."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePath

from ..errors import ModelError, PosterityError
from ..graph import Kind
from ..show.digits import percent
from ..show.estimates import Asked
from ..show.files import PathLike, replacing, require_writable
from ..show.pictures.reading import is_series, size, unknown_at
from ..show.plots import Picture
from ..show.report import Block, Code, Folded, Gallery, Items, Section, render
from ..show.report.mathematics import equation
from ..show.report.sentences import answer, conditions
from ..show.summary import MAX_UNFOLDED, described, estimates_table, method_sentence
from .arguments import questions, share, words
from .belief import Belief
from .plotting import Request
from .provenance import facts, script
from .sensitivity import quick_sensitivity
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
    heading = _title(belief) if title is None else words("title", title, "Defect rates")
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
        Section("again", "Making this again", _provenance(belief, command, given)),
    ]
    page = render(heading, method_sentence(posterior), sections)
    with replacing(path) as file:
        file.write(page.encode())


def _title(belief: Belief) -> str:
    joint = belief.posterior.joint
    names = [each.name for each in joint.observed or joint.forecasts or joint.unknowns][:3]
    file = "" if belief.source.file.startswith("<") else f" ({PurePath(belief.source.file).name})"
    return f"A model of {', '.join(names)}{file}"


def _answers(belief: Belief, asked: list[str], mass: float) -> list[Block]:
    names = asked or _headlines(belief)
    blocks: list[Block] = [
        Items("answers", [(name, answer(belief[name].asked, mass)) for name in names]),
        conditions(belief.posterior),
    ]
    if found := belief.findings:
        kinds = dict.fromkeys(_HEADINGS[each.check].lower() for each in found)
        heading = "Read the findings below before you act"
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
    listed = [each for each in asked if not _follows_rows(each)]
    blocks: list[Block] = []
    if listed:
        blocks += [
            f"Each unknown's mean and standard deviation, and its {percent(mass)} interval."
            + " `ess` is the effective number of draws; `rhat` is near 1 when the chains agree."
            * (belief.method == "nuts"),
            *described(listed, "unknown", mass, histograms=False),
        ]
    numeric = [each for each in listed if not each.levels]
    sizes = [size(each.expr, each.joint) for each in numeric]
    if sizes and max(sizes) > MAX_UNFOLDED and sum(sizes) <= _MOST_LISTED:
        whole = estimates_table(numeric, "unknown", mass, False, False)
        blocks.append(Folded(f"All {len(whole)} of them", whole))
    if belief.method in ("enumerate", "conjugate") and not belief.posterior.is_prior:
        blocks.append(Folded("The arithmetic", belief.work()))
    return [*blocks, *_quantities(belief, names, mass)]


def _follows_rows(asked: Asked) -> bool:
    """Whether a table of this would have a line for each row of the data, or nearly so."""
    variable = unknown_at(asked.expr, asked.joint)
    by_row = any(axis.kind is Kind.ROWS for axis in asked.expr.axes)
    return by_row or (variable is not None and is_series(variable))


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
        found: list[Picture] = list(request.predictive())
        with suppress(ModelError):  # Not every model has a predictor, or groups.
            found += request.curve(hides_rows=True)
        with suppress(ModelError):
            found += [x for x in request.shrinkage() if x.groups != "row"]
        return found

    return [
        "The observed outcomes, beside those that the fitted model simulates for the same rows. "
        "Where the data stray far from the simulations, the model is missing something.",
        *_shown("The model against the data for", pictures),
    ]


def _sensitivity(belief: Belief, asked: list[str], mass: float) -> list[Block]:
    followed = [name for name in asked if not belief[name].levels]
    try:
        found = quick_sensitivity(belief, followed, mass)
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


def _provenance(belief: Belief, command: str | None, given: dict[str, object]) -> list[Block]:
    return [
        facts(belief),
        "With the same data, versions and kind of processor, this gives the same page:",
        Code(command or script(belief, given)),
    ]


def _headlines(belief: Belief) -> list[str]:
    """What is answered when nothing was asked: single numbers first."""
    reported = belief.posterior.joint.reported
    names = [name for name in reported if not _follows_rows(belief[name].asked)]
    return sorted(names, key=lambda name: bool(reported[name].axes))[:_MOST_HEADLINES]


def _shown(words: str, pictures: Callable[[], Sequence[Picture]]) -> list[Block]:
    """The pictures; or, since the rest of the report still stands, why there are none."""
    try:
        found = pictures()[:_MOST_PICTURES]
    except PosterityError as error:
        return [f"There is no picture here: {error.message}."]
    names = (getattr(each, "name", "") or "several quantities" for each in found)
    return [Gallery([(f"{words} {name}", each) for name, each in zip(names, found, strict=True)])]
