"""Ending a `multiprocessing` child whose parent was killed."""

import multiprocessing
import threading
from collections.abc import Callable


def follow_parent(end: Callable[[], object]) -> None:
    """Call `end` once the parent process has gone, if this is a child."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            end()

        threading.Thread(target=watch, daemon=True).start()
