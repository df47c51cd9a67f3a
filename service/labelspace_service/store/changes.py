"""A change to files and rows that takes effect whole or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from labelspace_service.store.artefacts import Kind, new_id
from labelspace_service.store.store import Store


class Change(ExitStack):
    """Files are written to scratch folders, made durable, and only then named by rows.

    So a crash at any moment leaves at worst a folder that nothing names.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        store.artefacts.sweep()
        self.store = store
        self._folders: list[tuple[Path, Kind, str]] = []

    def folder(self, kind: Kind) -> tuple[str, Path]:
        """The key of a new artefact, and the empty folder in which to write it."""
        key, folder = new_id(), self.enter_context(self.store.artefacts.scratch())
        self._folders.append((folder, kind, key))
        return key, folder

    def discard(self, kind: Kind, key: str) -> None:
        """Drop an artefact of this change that no row will name after all."""
        self.callback(self.store.artefacts.remove, kind, key)

    @contextmanager
    def commit(self) -> Iterator[sa.Connection]:
        committing = False
        try:
            for folder, kind, key in self._folders:
                self.store.artefacts.keep(folder, kind, key)
            with self.store.database.write() as connection:
                yield connection
                committing = True
        except BaseException:
            if not committing:  # a commit whose reply was lost may still have taken effect
                for _, kind, key in self._folders:
                    self.store.artefacts.remove(kind, key)
            raise
