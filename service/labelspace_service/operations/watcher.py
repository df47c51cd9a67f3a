"""How a long operation talks to whoever runs it: a terminal, a request or a job."""

from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import BaseModel

from labelspace.progress import Progress, silent


@dataclass(frozen=True)
class Watcher:
    progress: Progress = silent
    commit: Callable[[sa.Connection, BaseModel, str | None], None] = lambda *_: None
    """Called inside the transaction that stores the operation's effect, with its result and the
    key of its result files. A job succeeds in that same transaction, or raises to undo it, so a
    step that runs twice takes effect once."""


UNWATCHED = Watcher()
