"""How long operations report progress."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done and its total, if known. It may raise to cancel."""
_QUIET, _USUAL_WAIT = 0.7, 20.0  # seconds
_FIRST_STEP = 0.3  # of a stage
_ESTIMATE = 999_983  # the total of a report that is one, and says nothing of the time left


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of a caller that wants none."""


@contextmanager
def kept_moving(progress: Progress) -> Iterator[Progress]:
    """`progress`, which also hears each second from a step that cannot report, such as an export.

    Such a report is an estimate: as time passes it nears the next one due, but stays short.
    """
    lock, ended = threading.Lock(), threading.Event()
    stage, share, step, shown, since = "", 0.0, 0.0, 0.0, 0.0

    def report(name: str, done: int, total: int | None) -> None:
        nonlocal stage, share, step, shown, since
        with lock:
            before, share = share * (name == stage), done / total if total else 0.0
            step = min(1 - share, (share - before or _FIRST_STEP) if total else 1)
            stage, shown, since = name, max(share, shown * (name == stage)), time.monotonic()
            estimated = round(shown * _ESTIMATE), _ESTIMATE
            progress(name, *(estimated if shown > share else (done, total)))

    def creep() -> None:
        nonlocal shown
        while not ended.wait(_QUIET):
            with lock, suppress(Exception):  # a cancellation is raised again by the next report
                if stage and (waited := time.monotonic() - since) > _QUIET:
                    shown = max(shown, share + step * waited / (waited + _USUAL_WAIT))
                    progress(stage, round(shown * _ESTIMATE), _ESTIMATE)

    (thread := threading.Thread(target=creep, daemon=True)).start()
    try:
        yield report
    finally:
        ended.set()
        thread.join()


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
        progress.TextColumn("{task.fields[time]}"),
        console=screen,
        transient=True,
        refresh_per_second=4,
        disable=not (screen.is_terminal or screen.is_jupyter),
    )
    current, task = "", bars.add_task("Starting", total=None, time="")
    began = logged = 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal current, task, began, logged
        now = time.monotonic()
        if fresh := stage != current:
            bars.remove_task(task)
            current, task, began = stage, bars.add_task(stage, total=None, time=""), now
        taken = f"{now - began:.0f} s so far"
        if done and total and total != _ESTIMATE and not fresh:
            taken = f"{(now - began) * (total - done) / done:.0f} s left"
        bars.update(task, completed=done, total=total, time=taken)
        if log_every and bars.disable and (fresh or now - logged > log_every):
            logged, share = now, f"{done / total:.0%}, " if total else ""
            screen.print(stage if fresh else f"{stage}: {share}{taken}")

    with bars:
        yield report
