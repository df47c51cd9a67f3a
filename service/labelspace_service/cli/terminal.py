"""Text, tables and progress for people. A user's text is never read as markup or as escapes."""

import re
import shlex
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from labelspace.progress import Progress

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LOG_EVERY = 10  # seconds between two lines of progress, where there is no terminal to draw in


def _console(*, stderr: bool = False) -> Console:
    terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if terminal else 160
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, dict):
        return ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else _CONTROLS.sub("\ufffd", str(value))


def say(text: str = "", style: str | None = None) -> None:
    _console().print(_text(text), style=style, soft_wrap=True)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        _console(stderr=True).print(f"Warning: {_text(message)}", style="yellow", soft_wrap=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    rows = list(rows)
    columns = (
        Column(
            _text(name),
            overflow="fold",
            justify="right" if any(type(row[at]) in (int, float) for row in rows) else "left",
        )
        for at, name in enumerate(header)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, show_header=any(header))
    for row in rows:
        table.add_row(*map(_text, row))
    if title:
        say()
        say(title, "bold")
    _console().print(table)


def show_fields(fields: dict[str, object], title: str | None = None) -> None:
    given = [(name, _text(value)) for name, value in fields.items() if _text(value)]
    show_table(["", ""], given, title)


def show_next(*commands: Sequence[object]) -> None:
    say()
    say("Next:", "bold")
    for words in commands:
        say(f"  labelspace {shlex.join(map(str, words))}", "cyan")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar with the time left for each stage, on stderr."""
    console = _console(stderr=True)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left"),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )
    current, task, logged = "", bars.add_task("Starting", total=None), 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal current, task, logged
        if fresh := stage != current:
            bars.remove_task(task)
            current, task = stage, bars.add_task(_text(stage), total=total, completed=done)
        bars.update(task, completed=done, total=total)
        if bars.disable and (fresh or time.monotonic() - logged > _LOG_EVERY):
            logged, left = time.monotonic(), bars.tasks[-1].time_remaining
            state = f": {done / total:.0%}, {left:.0f} s left" if total and left else ""
            if fresh or state:
                console.print(f"{_text(stage)}{state}")

    with bars:
        yield report
