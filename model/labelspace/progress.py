"""How long operations report progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done and its total, if known. It may raise to cancel."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of a caller that wants none."""


@contextmanager
def progress_bar(console: "Console | None" = None, log_every: float = 0) -> Iterator[Progress]:
    """A bar for the current stage, with the time left, in a terminal or a notebook.

    Where there is neither, it prints a line every `log_every` seconds, if that is given.
    """
    from rich import progress
    from rich.console import Console

    screen = console or Console(stderr=True)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left"),
        console=screen,
        transient=True,
        refresh_per_second=4,
        disable=not (screen.is_terminal or screen.is_jupyter),
    )
    current, task, logged = "", bars.add_task("Starting", total=None), 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal current, task, logged
        if fresh := stage != current:
            bars.remove_task(task)
            current, task = stage, bars.add_task(stage, total=total, completed=done)
        bars.update(task, completed=done, total=total)
        if log_every and bars.disable and (fresh or time.monotonic() - logged > log_every):
            logged, left = time.monotonic(), bars.tasks[-1].time_remaining
            state = f": {done / total:.0%}, {left:.0f} s left" if total and left else ""
            if fresh or state:
                screen.print(stage + state)

    with bars:
        yield report
