"""The store's files. Each artefact is a folder, complete before a database row names it."""

import os
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from labelspace_service.errors import StorageError
from labelspace_service.store.scratch import scratch_folder, sweep_scratch

Kind = Literal["spaces", "datasets", "mappings", "results", "chunks"]


def new_id() -> str:
    return secrets.token_hex(8)


class Artefacts:
    def __init__(self, home: Path) -> None:
        self.home = home
        try:
            (home / "scratch").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(
                f"Cannot create the store in {home}: {error.strerror}. "
                "Set LABELSPACE_HOME to a folder that you can write to."
            ) from error

    def path(self, kind: Kind, key: str) -> Path:
        return self.home / kind / key

    def keys(self, kind: Kind) -> list[str]:
        return [folder.name for folder in (self.home / kind).glob("*")]

    def scratch(self) -> AbstractContextManager[Path]:
        """An empty folder on the store's file system, removed afterwards unless it was kept."""
        return scratch_folder(self.home / "scratch")

    def keep(self, folder: Path, kind: Kind, key: str) -> Path:
        """Make a scratch folder an artefact, durably. Of two with one key, the first stays."""
        target = self.path(kind, key)
        target.parent.mkdir(exist_ok=True)
        os.utime(folder)  # its age tells a clearing-up that a row may be about to name it
        _flush_all(folder)
        try:
            folder.rename(target)
        except OSError:
            if not target.is_dir():
                raise
        _flush(target.parent)
        return target

    def remove(self, kind: Kind, key: str) -> None:
        shutil.rmtree(self.path(kind, key), ignore_errors=True)

    def sweep(self) -> None:
        """Remove the scratch folders that killed processes left behind."""
        sweep_scratch(self.home / "scratch")


def _flush_all(folder: Path) -> None:
    """Many at once, so that the disk commits them together: thirty times as fast for images."""
    entries = chain(folder.rglob("*"), [folder])
    with ThreadPoolExecutor(16) as threads:
        while some := list(islice(entries, 4096)):
            list(threads.map(_flush, some))


def _flush(path: Path) -> None:
    if os.name != "posix":  # Windows cannot open a folder, or flush a file opened to read
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
