"""Text, tables and progress for people. A user's text is never read as markup or as escapes."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from rich import box
from rich.console import Console
from rich.table import Column, Table

from labelspace.progress import Progress, progress_bar
from labelspace_service.cli.remedies import with_flags

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LOG_EVERY = 2  # seconds between two lines of progress, where there is no terminal to draw in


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
        text = f"Warning: {_text(with_flags(message))}"
        _console(stderr=True).print(text, style="yellow", soft_wrap=True)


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
def progress_bars() -> Iterator["Progress"]:
    """A bar with the time left for each stage, on stderr."""

    with progress_bar(_console(stderr=True), _LOG_EVERY) as report:
        yield lambda stage, done, total: report(_text(stage), done, total)
