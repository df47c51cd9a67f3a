"""Which stored dataset a name means, now that a newer one can take an older one's place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.errors import InputError, NotFoundError, suggest
from labelspace_service.operations.data.datasets import (
    Source,
    list_datasets,
    open_stored,
    show_dataset,
)
from labelspace_service.settings import load_settings
from labelspace_service.store.store import Store


def id_for(store: Store, reference: str) -> str:
    """The id of the dataset that has this id, or alone has this name."""
    every = list_datasets(store).items
    found = [each.id for each in every if reference in (each.id, each.name)]
    if not found:
        names = dict.fromkeys(each.name for each in every)
        raise NotFoundError(f"There is no dataset {reference!r}. {suggest(reference, names)}")
    if len(found) > 1:
        raise InputError(
            f"Several datasets are named {reference!r}. Give an id: {', '.join(found)}."
        )
    return found[0]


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
