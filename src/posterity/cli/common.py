"""Options, inputs and outputs that several commands share. Nothing here loads NumPy on import."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..errors import DataError, ModelError

if TYPE_CHECKING:
    from ..model import Model

F = TypeVar("F", bound=Callable[..., Any])

OTHER_TABLES = (".xlsx", ".xls", ".ods", ".parquet", ".arrow", ".json", ".tsv")


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator, in the order of the help."""

    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


data_options = options(
    click.argument("data", nargs=-1),
    click.option(
        "--set",
        "values",
        multiple=True,
        metavar="NAME=VALUE",
        help="A single value, or a list like y=[1,0,1], as data.",
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number."),
)
seed_option = click.option("--seed", type=int, metavar="N", help="Gives the same draws again.")
mass_option = click.option(
    "--mass", type=float, default=0.89, metavar="P", help="What intervals hold (0.89)."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def assignments(option: str, pairs: Iterable[str]) -> dict[str, Any]:
    """`NAME=VALUE` pairs as a dict. Values stay text, so that a label such as `007` is kept."""
    found: dict[str, Any] = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not (name and value):
            raise ModelError(option, f"`{pair}` is not NAME=VALUE", f"Write it like {option} N=9.")
        name = name.strip("`")
        if name in found:
            raise ModelError(option, f"`{name}` is given twice")
        is_list = value.startswith("[") and value.endswith("]")
        found[name] = [item.strip(" \"'") for item in value[1:-1].split(",")] if is_list else value
    return found


def read_model(path: str) -> Model:
    """The model in a file. If there is none, the file's name may show what went wrong."""
    from ..model import Model

    try:
        return Model.read(path)
    except (ModelError, DataError):
        if "~" in path[1:] and not os.path.exists(path):  # noqa: PTH110
            mend = "Put the model in a file. A formula goes after `fit --formula`."
            raise DataError(path, "there is no such file", mend) from None
        if path.lower().endswith((".csv", ".fit", *OTHER_TABLES)) and Path(path).is_file():
            mend = "The model's file comes first, and the data after it."
            raise ModelError(path, "this is not a model", mend) from None
        raise


def sources(files: Sequence[str], values: Iterable[str]) -> list[Any] | None:
    """The data of a command line: its files, and then what `--set` gives."""
    for path in files:
        if "=" in path and not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111
            raise DataError(path, "there is no such file", f"For a value, write `--set {path}`.")
    given = assignments("--set", values)
    return [*files, *([given] if given else [])] or None


def guard(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Before any work, refuse an output that cannot be written or would replace another file."""
    from ..show.files import require_writable

    taken = [(path, "read") for path in inputs]
    if [path for path, _ in taken].count("-") > 1:
        raise ModelError(None, "standard input (`-`) can be read only once")
    for output in outputs:
        if output is None:
            continue
        if output.startswith("-"):  # Such as the next option, where the name was forgotten.
            raise ModelError(None, f"`{output}` cannot be an output", "Give a file's name.")
        require_writable(output)
        for path, verb in taken:
            if same_file(output, path):
                message = f"this file is also {verb} by the command, and would be overwritten"
                raise DataError(output, message, "Choose another name for the output.")
        taken.append((output, "written"))


def emit(result: object, as_json: bool = False) -> None:
    """Print a result as text, or a dict as one strict JSON object."""
    if as_json:
        import json

        from ..show.estimates import strict

        result = json.dumps(strict(result), allow_nan=False)
    try:
        print(result, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError("<stdout>", f"cannot be written: {error.strerror}".lower()) from None


def same_file(one: str, other: str) -> bool:
    """Whether two paths lead to one file, which need not exist yet. `other` may be `-`."""
    is_input = other == "-"
    one, other = (os.path.realpath(os.path.expanduser(path)) for path in (one, other))  # noqa: PTH111
    try:
        return os.path.samestat(Path(one).stat(), os.fstat(0) if is_input else Path(other).stat())
    except OSError:
        return one == other
