"""Stored datasets: the store's own copy of whatever it is sent, fits or registers."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from labelspace.config.modality_names import ModalityName
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.data.stored_copy import is_current, load_dataset, save_dataset
from labelspace.errors import InputError
from labelspace.progress import Progress
from labelspace_service.operations.catalogue.mappings import NewMapping, Origin
from labelspace_service.operations.records import Page, Time, find_row, read_page
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store
from labelspace_service.store.tables import datasets, replacements

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')


class ListedDataset(BaseModel):
    id: str
    name: str
    filename: str | None
    """Of an upload."""
    modality: ModalityName | None
    rows: int
    columns: list[str]
    content_hash: str
    created_at: Time
    replaced_by: str | None
    """The dataset that has taken its name, and its place in the next fit."""


@dataclass(frozen=True)
class Source:
    """A dataset that is open, and what the store knows of it."""

    name: str
    dataset: Dataset
    id: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Those that it is read with, over those that it was stored with."""
    content_hash: str | None = None
    is_new: bool = False
    """A copy that no row names yet."""

    def mapping(self, key: str, origin: Origin, taxonomy: str | None, rows: int) -> NewMapping:
        return NewMapping(
            id=key,
            dataset=self.id,
            name=self.name,
            origin=origin,
            taxonomy=taxonomy,
            content_hash=self.content_hash or self.dataset.content_hash(),
            options=self.options,
            rows=rows,
        )


def safe_filename(filename: str | None, options: ReaderOptions) -> str:
    """The last part of a client's file name, in a form that any file system takes."""
    name = _UNSAFE.sub("_", re.split(r"[/\\]", filename or "")[-1]).lstrip(". ")
    return name.encode()[-200:].decode(errors="ignore") or f"upload.{options.format or 'data'}"


def add_upload(store: Store, path: Path, name: str | None, options: ReaderOptions) -> ListedDataset:
    """`path` must be alone in its folder: nothing outside that is read."""
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Send the file as the request's body.")
    with Change(store) as change:
        opened = Source(
            name or path.name.partition(".")[0], open_dataset(path, options, confine=True)
        )
        copy = keep_copy(change, opened)
        record = _record(copy) | {"filename": path.name}
        with change.commit() as connection:
            connection.execute(datasets.insert().values(**record))
            return read_dataset(connection, record["id"])


def keep_copy(change: Change, source: Source, progress: Progress | None = None) -> Source:
    """From here on the copy is read, so that what is stored is what was used."""
    if source.id:
        return source
    if progress:
        progress(f"Storing {source.name}", 0, None)
    if source.dataset.has_files:  # a fault in the labels is found before they are all copied
        source.dataset.count()
    key, folder = change.folder("datasets")
    save_dataset(source.dataset, folder)
    copy = load_dataset(folder, modality=source.dataset.modality)
    copy.count()  # remembered, for once the folder has moved
    digest = source.dataset.content_hash()
    return replace(source, dataset=copy, id=key, content_hash=digest, is_new=True)


def record_copy(connection: sa.Connection, change: Change, source: Source) -> str | None:
    """Record a new copy, unless the store has the very same. Returns the id to refer to."""
    if not source.is_new:
        return source.id
    record = _record(source)
    alike = datasets.select().where(datasets.c.content_hash == source.content_hash)
    for row in connection.execute(alike).mappings().all():
        same = all(row[key] == record[key] for key in ("name", "modality", "options"))
        if same and is_current(change.store.artefacts.path("datasets", row["id"])):
            change.discard("datasets", record["id"])
            return str(row["id"])
    connection.execute(datasets.insert().values(**record))
    return source.id


def _record(copy: Source) -> dict[str, Any]:
    dataset = copy.dataset
    return {
        "id": copy.id,
        "name": copy.name,
        "modality": dataset.modality,
        "rows": dataset.count(),
        "columns": dataset.schema.names,
        "content_hash": copy.content_hash,
        "options": [[part.name, part.split, part.options.given()] for part in dataset.sources],
    }


def open_stored(
    store: Store,
    key: str,
    options: ReaderOptions,
    modality: str | None,
    name: str | None = None,
) -> Source:
    stored = show_dataset(store, key)
    dataset = load_dataset(store.artefacts.path("datasets", key), options, modality=modality)
    same_files = not dataset.has_files or dataset.modality == stored.modality
    digest = stored.content_hash if same_files else None
    return Source(name or stored.name, dataset, key, options.given(), digest)


def list_datasets(store: Store, offset: int = 0, limit: int | None = None) -> Page[ListedDataset]:
    query = sa.select(datasets, replacements.c.replaced_by).outerjoin(
        replacements, replacements.c.dataset == datasets.c.id
    )
    query = query.order_by(datasets.c.created_at.desc(), datasets.c.id)
    return read_page(store, query, ListedDataset, offset, limit)


def show_dataset(store: Store, key: str) -> ListedDataset:
    with store.database.read() as connection:
        return read_dataset(connection, key)


def read_dataset(connection: sa.Connection, key: str) -> ListedDataset:
    row = find_row(connection, datasets, key)
    newer = sa.select(replacements.c.replaced_by).where(replacements.c.dataset == key)
    return ListedDataset.model_validate({**row, "replaced_by": connection.scalar(newer)})
