"""How long operations report progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done and its total, if known. It may raise to cancel."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of a caller that wants none."""
