"""Adding, renaming, replacing and deleting stored datasets.

A stored dataset's rows never change, because versions were fitted on them. New rows make a new
dataset, which takes over the old one's name, and its place in the next fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import sqlalchemy as sa
from pydantic import Field

from labelspace.config.documents import Document, Text
from labelspace.config.reader_options import FILE_OPTIONS, ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.data.stored_copy import load_dataset
from labelspace.errors import ConflictError, InputError
from labelspace.modalities.fingerprints import fingerprint
from labelspace.progress import Progress, silent
from labelspace_service.operations.data.datasets import (
    ListedDataset,
    Source,
    keep_copy,
    read_dataset,
    record_copy,
)
from labelspace_service.operations.jobs import unfinished_jobs
from labelspace_service.operations.records import find_row
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store
from labelspace_service.store.tables import datasets, mappings, replacements, spaces

_IS_MEMBER = mappings.c.origin != "relabelling"


class DatasetName(Document):
    name: Text = Field(min_length=1, max_length=200)


@dataclass(frozen=True)
class NewRows:
    path: Path
    options: ReaderOptions
    is_upload: bool = False
    """Then `path` is alone in its folder, and nothing outside that is read."""

    def open(self, defaults: ReaderOptions | None = None) -> Dataset:
        options = self.options.over(defaults or ReaderOptions())
        return open_dataset(self.path, options, confine=self.is_upload)


def add_dataset(
    store: Store, rows: NewRows, name: str | None, progress: Progress = silent
) -> ListedDataset:
    source = Source(name or rows.path.resolve().name.partition(".")[0], rows.open())
    return _store(store, source, None, progress)


def replace_dataset(
    store: Store, key: str, rows: NewRows, *, keep_rows: bool, progress: Progress = silent
) -> ListedDataset:
    """With `keep_rows`, the new rows follow those that the dataset has."""
    with store.database.read() as connection:
        name = _current(connection, key).name
    old = load_dataset(store.artefacts.path("datasets", key))
    meaning = old.sources[0].options.given().items()
    new = rows.open(ReaderOptions(**{k: v for k, v in meaning if k not in FILE_OPTIONS}))
    if keep_rows:
        added = set(_rows(new))
        if added and not added.difference(_rows(old)):
            raise ConflictError(
                f"The dataset {name!r} already has every row of {rows.path.name}, so none was "
                "added. Check that it is the file that you meant."
            )
        new = Dataset([*old.sources, *new.sources], old.modality)
    return _store(store, Source(name, new), key, progress)


def rename_dataset(store: Store, key: str, to: DatasetName) -> ListedDataset:
    """Its name in the store. A space keeps the name that it was fitted under."""
    with store.database.write() as connection:
        find_row(connection, datasets, key)
        connection.execute(datasets.update().where(_is_or_preceded(key)).values(name=to.name))
        return read_dataset(connection, key)


def delete_dataset(store: Store, key: str, *, with_mappings: bool = False) -> None:
    """If it had taken others' place, the newest of those has it back."""
    with store.database.write() as connection:
        name = find_row(connection, datasets, key)["name"]
        for job in unfinished_jobs(connection):
            if key in job["datasets"]:
                raise ConflictError(
                    f"Job {job['id']} is using dataset {name!r}. Wait for it or cancel it."
                )
        columns = mappings.c.id, mappings.c.origin, spaces.c.name, spaces.c.version
        its_own = mappings.c.dataset == key
        users = connection.execute(sa.select(*columns).join(spaces).where(its_own)).all()
        for user in users:
            if user.origin != "relabelling":
                raise ConflictError(
                    f"Dataset {name!r} is part of the space {user.name}@{user.version}, whose "
                    "merges need it. Delete that space first."
                )
        if users and not with_mappings:
            raise ConflictError(
                f"Dataset {name!r} has {len(users)} mappings from relabellings. "
                "Delete them with it: --mappings, or ?mappings=true."
            )
        line = sa.select(datasets.c.id).where(_is_or_preceded(key), datasets.c.id != key)
        earlier = connection.scalars(line.order_by(datasets.c.created_at.desc())).all()
        connection.execute(mappings.delete().where(its_own))
        connection.execute(datasets.delete().where(datasets.c.id == key))
        for older in earlier[1:]:
            connection.execute(replacements.insert().values(dataset=older, replaced_by=earlier[0]))
    for user in users:
        store.artefacts.remove("mappings", user.id)
    store.artefacts.remove("datasets", key)


def spaces_behind(store: Store, key: str) -> list[str]:
    """The names of those that were fitted on, or had registered, what `key` has replaced."""
    query = sa.select(spaces.c.name).select_from(mappings.join(spaces).join(datasets)).distinct()
    with store.database.read() as connection:
        return sorted(connection.scalars(query.where(_is_or_preceded(key), _IS_MEMBER)))


def _store(store: Store, source: Source, old: str | None, progress: Progress) -> ListedDataset:
    with Change(store) as change:
        copy = keep_copy(change, source, progress)
        if old:
            _check_successor(store, old, copy)
        with change.commit() as connection:
            key = record_copy(connection, change, copy) or ""
            if old and old != key:
                _current(connection, old)
                # It may be one that the store had before, and that is now the newest again.
                connection.execute(replacements.delete().where(replacements.c.dataset == key))
                earlier = replacements.update().where(replacements.c.replaced_by == old)
                connection.execute(earlier.values(replaced_by=key))
                connection.execute(replacements.insert().values(dataset=old, replaced_by=key))
            return read_dataset(connection, key)


def _current(connection: sa.Connection, key: str) -> ListedDataset:
    found = read_dataset(connection, key)
    if found.replaced_by:
        raise ConflictError(
            f"Dataset {key} has been replaced by {found.replaced_by}. Change that one instead."
        )
    return found


def _is_or_preceded(key: str) -> sa.ColumnElement[bool]:
    earlier = sa.select(replacements.c.dataset).where(replacements.c.replaced_by == key)
    return (datasets.c.id == key) | datasets.c.id.in_(earlier)


def _check_successor(store: Store, old: str, copy: Source) -> None:
    """Now, and not in the next fit, is the time to hear of a missing column or image."""
    if copy.dataset.content_hash() != copy.content_hash:
        raise InputError(
            f"Some images of {copy.name!r} could not be copied beside the new rows. "
            "Export the dataset, add the rows to that, and replace it."
        )
    uses = sa.select(mappings.c.options).join(datasets).where(_is_or_preceded(old), _IS_MEMBER)
    with store.database.read() as connection:
        readings = connection.scalars(uses).all()
    for reading in readings:
        options = ReaderOptions(**reading)
        Dataset([replace(s, options=options.over(s.options)) for s in copy.dataset.sources]).count()


def _rows(dataset: Dataset) -> Iterator[int]:
    """A hash of each one's filled cells, and of the image or sound that they name."""
    for batch in dataset.batches():
        for at, row in enumerate(batch.table.to_pylist()):
            cells = frozenset((k, str(cell)) for k, cell in row.items() if cell not in (None, ""))
            has_file = dataset.has_files and dataset.has_samples
            yield hash((cells, has_file and fingerprint(batch.samples[at])))
