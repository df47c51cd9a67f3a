"""How long operations report progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done and its total, if known. It may raise to cancel."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of a caller that wants none."""


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for the current stage, with the time left, in a terminal or a notebook."""
    from rich import console, markup, progress

    screen = console.Console(stderr=True)
    hidden = not (screen.is_terminal or screen.is_jupyter)
    with progress.Progress(console=screen, transient=True, disable=hidden) as bar:
        task, current = bar.add_task("", total=None), ""

        def show(stage: str, done: int, total: int | None) -> None:
            nonlocal current
            if stage != current:
                bar.reset(task, description=markup.escape(current := stage))
            bar.update(task, completed=done, total=total)

        yield show
