"""Which stored dataset a name means, now that a newer one can take an older one's place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.errors import NotFoundError
from labelspace_service.operations.data.datasets import Source, StoredDataset, id_for, open_stored
from labelspace_service.operations.records import Page, find_row, read_page
from labelspace_service.settings import load_settings
from labelspace_service.store.store import Store
from labelspace_service.store.tables import datasets, replacements

_WITH_SUCCESSOR = sa.select(datasets, replacements.c.replaced_by).outerjoin(
    replacements, replacements.c.dataset == datasets.c.id
)


class ListedDataset(StoredDataset):
    replaced_by: str | None
    """The dataset that has taken its name, and its place in the next fit."""


def list_datasets(store: Store, offset: int = 0, limit: int | None = None) -> Page[ListedDataset]:
    query = _WITH_SUCCESSOR.order_by(datasets.c.created_at.desc(), datasets.c.id)
    return read_page(store, query, ListedDataset, offset, limit)


def show_dataset(store: Store, key: str) -> ListedDataset:
    with store.database.read() as connection:
        return read_dataset(connection, key)


def read_dataset(connection: sa.Connection, key: str) -> ListedDataset:
    row = find_row(connection, datasets, key)
    newer = sa.select(replacements.c.replaced_by).where(replacements.c.dataset == key)
    return ListedDataset.model_validate({**row, "replaced_by": connection.scalar(newer)})


def resolve(store: Store, reference: str) -> str:
    """An id is itself. A name means the one dataset of that name that has not been replaced."""
    every = list_datasets(store).items
    current = [each.id for each in every if each.name == reference and not each.replaced_by]
    return current[0] if len(current) == 1 else id_for(store, reference)


def open_named(
    store: Store, path: Path, options: ReaderOptions, modality: str | None, name: str
) -> Source:
    """The file or folder at `path`, or where there is none, the stored dataset of that name."""
    if key := stored_at(store, path):
        return open_stored(store, key, options, modality, name)
    return Source(name, open_dataset(path, options, modality=modality))


def stored_at(store: Store, path: Path) -> str | None:
    try:
        return None if path.exists() else resolve(store, str(path))
    except NotFoundError:
        return None  # the reader then says that there is no such file


@dataclass(frozen=True)
class Named:
    """A stored dataset that was given in place of a path."""

    store: Store
    id: str
    name: str

    def open(self, options: ReaderOptions) -> Dataset:
        return open_stored(self.store, self.id, options, None).dataset


def find_stored(paths: Sequence[Path]) -> dict[Path, Named]:
    """Those that name a stored dataset and no file. Where there is no store, none is created."""
    settings = load_settings()
    if not (settings.database_url or settings.home.expanduser().is_dir()):
        return {}
    store = Store(settings)
    keys = {path: key for path in paths if (key := stored_at(store, path))}
    return {path: Named(store, key, show_dataset(store, key).name) for path, key in keys.items()}


def open_newest(store: Store, use: sa.RowMapping, modality: str, name: str) -> Source:
    """The dataset of a mapping or a calibration, or what has replaced it, read as it was there."""
    key = use["dataset"] or ""
    newest = show_dataset(store, key).replaced_by or key
    return open_stored(store, newest, ReaderOptions(**use["options"]), modality, name)
