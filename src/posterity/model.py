"""A model: text in the notation, ready to meet data."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import engines
from .belief.arguments import refusal, words
from .belief.belief import Belief
from .belief.fitting import Settings, Source, read_for, solve
from .data import Dataset, read_text
from .data.files import file_name
from .errors import ModelError, printable
from .joint import bind
from .notation import parse
from .show.estimates import MASS
from .show.files import PathLike
from .show.table import html_block, html_text

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .belief.calibrating import Calibration
    from .belief.faking import FakeData
    from .belief.steps import Steps
    from .belief.subsets import Fits


class Model:
    """A model in the notation of a statistics textbook. The text is parsed, never executed.

    Wherever data are taken, they may be a dict, a pandas, polars or Arrow frame, the path of a
    file, or a list of these. `sheet` picks a workbook's sheet.
    """

    _data: Dataset | None = None  # Those that a formula was written from.

    def __init__(self, text: str, *, file: str = "<model>") -> None:
        if isinstance(text, os.PathLike) or _looks_like_a_path(text):
            mend = "Use `Model.read(path)` for a model in a file."
            raise ModelError(None, f"`{text}` is a file's name, not the text of a model", mend)
        self.source = Source(words("a model", text, "p ~ Beta(1, 1)"), str(file))
        self.statements = parse(*self.source)

    @classmethod
    def read(cls, path: PathLike) -> Model:
        """The model in a text file."""
        if not isinstance(path, str | os.PathLike):
            raise refusal("path", "a file's name", path)
        return cls(read_text(path), file=file_name(path))

    @classmethod
    def from_formula(
        cls,
        formula: str,
        data: object,
        family: str | None = None,
        *,
        sheet: str | int | None = None,
    ) -> Model:
        """The notation for a formula like `y ~ x + (1 | g)`, with priors scaled to these data.

        `family` is gaussian, student, bernoulli, binomial, poisson, negative_binomial or ordinal.
        The model keeps the data, and uses them wherever it is given no others.
        """
        from .formula import write

        text, dataset = write(formula, data, family, sheet)
        model = cls(text, file="<formula's model>")
        model._data = dataset
        bind(model.statements, dataset)  # So that unusable data are refused now.
        return model

    @property
    def text(self) -> str:
        """The model as it was written."""
        return self.source.text

    def prior(
        self,
        data: object = None,
        *,
        seed: int | None = None,
        draws: int | None = None,
        chains: int = 4,
        sheet: str | int | None = None,
    ) -> Belief:
        """The belief before any outcome is seen. `data` gives predictors, labels and sizes."""
        settings = Settings.checked(seed=seed, draws=draws, chains=chains)
        joint = bind(self.statements, self.data_for(data, sheet), purpose="prior")
        prior = engines.prior(joint, settings.seed, settings.draws, settings.chains)
        return Belief(self.source, settings, prior, joint.findings)

    def fit(
        self,
        data: object = None,
        *,
        method: str = "auto",
        seed: int | None = None,
        draws: int | None = None,
        chains: int = 4,
        points: int | None = None,
        checks: bool = True,
        sheet: str | int | None = None,
        progress: bool = True,
        threads: int | None = None,
    ) -> Belief:
        """The belief after the data.

        `method` is auto, enumerate, conjugate, grid, quap or nuts; `points` asks for the textbook's
        even grid. `draws` is the least number a chain. Without a seed, one is chosen and recorded.
        `checks=False` skips the checks on the model, but never those on the computation.
        """
        settings = Settings.checked(method, seed, draws, chains, points, checks)
        joint = bind(self.statements, self.data_for(data, sheet))
        solved = solve(joint, settings, progress=progress, threads=threads)
        return Belief(self.source, settings, *solved)

    def steps(
        self,
        data: object,
        *,
        method: str = "auto",
        seed: int | None = None,
        points: int | None = None,
        sheet: str | int | None = None,
    ) -> Steps:
        """The belief after each row, with statistics such as `mean(x)` taken on the whole table."""
        from .belief.steps import Steps

        settings = Settings.checked(method, seed, points=points, checks=False)
        return Steps(self.source, settings, bind(self.statements, self.data_for(data, sheet)))

    def simulate(
        self,
        data: object = None,
        values: Mapping[str, Any] | None = None,
        *,
        rows: int | None = None,
        seed: int | None = None,
        sheet: str | int | None = None,
    ) -> FakeData:
        """Fake data from known `values` of the unknowns. Those left out come from their priors.

        `data` gives the predictors; a model with none can be asked for a number of `rows`.
        """
        from .belief.faking import fake_data

        return fake_data(self.statements, self.data_for(data, sheet), values, rows, seed)

    def calibrate(
        self,
        data: object = None,
        *,
        replications: int = 200,
        rows: int | None = None,
        method: str = "auto",
        seed: int | None = None,
        sheet: str | int | None = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> Calibration:
        """Fit many data sets simulated from the model, and test the ranks of the true values.

        `data` gives the predictors; a model with none can be asked for a number of `rows`.
        """
        from .belief.calibrating import calibrate

        settings, dataset = Settings.checked(method, seed), self.data_for(data, sheet)
        return calibrate(self.statements, dataset, settings, replications, rows, executor, progress)

    def fit_each(
        self,
        data: object,
        by: str | Iterable[str],
        ask: str | Iterable[str] = (),
        *,
        method: str = "auto",
        seed: int | None = None,
        draws: int | None = None,
        checks: bool = False,
        mass: float = MASS,
        sheet: str | int | None = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> Fits:
        """A separate fit for each label in the column `by`, or each mix of labels in several.

        A subset that cannot be fitted is named in `failures`, and loses none of the others.
        """
        from .belief.subsets import fit_each, split

        settings = Settings.checked(method, seed, draws, checks=checks)
        subsets = split(self.statements, data, by, sheet)
        return fit_each(self.source, settings, subsets, ask, mass, executor, progress)

    def graph(self, data: object = None, *, ax: Axes | None = None) -> Figure:
        """A matplotlib figure of the arrows between the model's names.

        `data` settle which names are observed. Without them, that is judged from the text.
        """
        from .causal.arrows import arrows
        from .show.plots.arrows import draw_arrows

        return draw_arrows(arrows(self.statements, self.data_for(data)), ax)

    def data_for(self, data: object = None, sheet: str | int | None = None) -> Dataset:
        """Data as this model reads them, which serve again without being read again."""
        return read_for(self.statements, self._data if data is None else data, sheet)

    def __repr__(self) -> str:
        import textwrap

        return printable(textwrap.dedent(self.text.replace("\r", "").expandtabs(4)).strip())

    def _repr_html_(self) -> str:
        return html_block(f"<pre>{html_text(repr(self))}</pre>")


def _looks_like_a_path(text: object) -> bool:
    return isinstance(text, str) and not set("~=\n") & set(text) and os.path.isfile(text)  # noqa: PTH113
