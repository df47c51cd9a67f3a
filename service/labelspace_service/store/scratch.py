"""Folders for work under way. Those of a process that was killed are found and removed."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_ABANDONED_AFTER = 7 * 24 * 3600  # seconds; longer than any fit


@contextmanager
def scratch_folder(root: Path) -> Iterator[Path]:
    """An empty folder below `root`. It may be moved away; whatever is left is removed."""
    outer = root / secrets.token_hex(8)
    outer.mkdir(parents=True)
    with ExitStack() as held:
        try:
            with suppress(OSError):  # no locks here, so only its age can tell
                held.enter_context(_locked(outer))
                outer = outer.rename(root / f"{_this_boot()}.{outer.name}")
            (outer / "work").mkdir()
            yield outer / "work"
        finally:
            shutil.rmtree(outer, ignore_errors=True)


def sweep_scratch(root: Path) -> None:
    """A lock shows that a folder's process lives, but only to the machine that it runs on."""
    for folder in root.glob("*"):
        with suppress(OSError):
            if folder.suffix and folder.stem == _this_boot():
                with _locked(folder):
                    shutil.rmtree(folder)
            elif time.time() - folder.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(folder)


@cache
def _this_boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform != "linux":
        raise OSError("Only Linux tells one boot from another.")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
