"""Child processes that never outlive their parent, however it dies."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from labelspace_service.logs import logger

_TOLD_TO_STOP = (0, -signal.SIGTERM, -signal.SIGINT)  # exit statuses


def start_child(*arguments: str) -> "subprocess.Popen[bytes]":
    """Run `labelspace_service.jobs.child`. Its stdin is a pipe that closes when we die."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "labelspace_service.jobs.child", *arguments],
        stdin=subprocess.PIPE,
    )


def yield_to_requests() -> None:
    """Give servers the cores first. It holds for the threads and processes that start later."""
    if hasattr(os, "nice"):
        os.nice(10)


def when_parent_ends(action: Callable[[], object]) -> None:
    # On Windows, loading NumPy or torch touches stdin, and so hangs while a thread reads that.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        os.read(pipe, 1)
        action()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group: the parent acts
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def supervised_worker(delay: float) -> Iterator[None]:
    """Keep one worker process running beside a server, from `delay` seconds on."""
    stop = threading.Event()

    def supervise() -> None:
        while not stop.wait(delay):
            with start_child("worker") as child:  # leaving closes its stdin, and waits
                while child.poll() is None and not stop.wait(0.2):
                    pass
            # A service manager signals the whole group, and the worker goes before the server.
            if not stop.is_set() and child.returncode not in _TOLD_TO_STOP:
                logger.error("The worker ended with status %s. Starting another.", child.returncode)

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(10)
