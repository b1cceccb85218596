"""The `posterity` command. It exits with 0 for an answer, 2 for a bad model, data or call, and 3
where no trustworthy answer could be had.
"""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from .. import __version__
from ..errors import PosterityError, UnreliableFit, printable

BUG, MISTAKE, UNRELIABLE, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141

# Each command's module in this package, in the order of the help.
_COMMANDS = {
    "fit": "fitting",
    "prior": "fitting",
    "update": "fitting",
    "show": "fitting",
    "formula": "fitting",
    "predict": "using",
    "effect": "using",
    "decide": "using",
    "simulate": "using",
    "plot": "plotting",
    "compare": "comparing",
    "sensitivity": "comparing",
    "calibrate": "comparing",
    "fit-each": "comparing",
    "elicit": "comparing",
}
_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f".{_COMMANDS[cmd_name]}", __name__)
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # Click suggests only those that have been imported.
            raise click.NoSuchCommand(args[0], possibilities=_COMMANDS, ctx=ctx) from None


@click.group(cls=_Commands, context_settings=_HELP)
@click.version_option(__version__, message="posterity %(version)s")
def posterity() -> None:
    """Bayesian inference from textbook notation.

    \b
    Example, where globe.txt holds the lines `W ~ Binomial(N, p)` and `p ~ Uniform(0, 1)`:
      posterity fit globe.txt --set W=6 --set N=9 --ask "p > 0.5"
    """


def run(args: Sequence[str]) -> int:
    """Carry out one command line, and give its exit status."""
    try:
        posterity.main(list(args), "posterity", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return MISTAKE
    except SystemExit as ending:  # With status 1, if the reader has gone, as after `| head`.
        return PIPE_CLOSED if ending.code else 0
    except (click.Abort, KeyboardInterrupt):
        return _complain("Interrupted.", INTERRUPTED)
    except PosterityError as error:
        return _complain(str(error), UNRELIABLE if isinstance(error, UnreliableFit) else MISTAKE)
    except MemoryError:
        return _complain("There is not enough memory. Try fewer rows or draws.", UNRELIABLE)
    except Exception as error:
        if os.environ.get("POSTERITY_DEBUG"):
            raise
        return _complain(
            printable(f"posterity has met a fault of its own: {type(error).__name__}: {error}\n")
            + "  Please report it. Set POSTERITY_DEBUG=1 to see where it happened.",
            BUG,
        )
    return 0


def main() -> NoReturn:
    """The entry point."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


def _complain(message: str, status: int) -> int:
    with suppress(OSError):  # The status still tells, if standard error is full or closed.
        click.echo(message, err=True)
    return status
