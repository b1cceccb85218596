"""A progress bar that appears only when someone is kept waiting."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

PATIENCE_S = 1.0

Report = Callable[[str, float], None]  # A phase, and the share of it that is done.


def is_watched(stream: Any) -> bool:
    """Whether a person sees this stream as it is written: a terminal or a notebook."""
    return stream is not None and (
        type(stream).__module__.startswith("ipykernel") or stream.isatty()
    )


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Report | None]:
    """A function to report progress to, or None if nobody would see it."""
    if not (wanted and is_watched(sys.stderr)):
        yield None
        return
    started, show = time.monotonic(), None

    def report(phase: str, done: float) -> None:
        nonlocal show
        if time.monotonic() - started > PATIENCE_S:
            show = show or stack.enter_context(_bar())
            show(phase, done)

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    # A notebook is treated as a terminal, since rich's own way needs widgets.
    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda phase, done: bar.update(task, description=phase, completed=done)
