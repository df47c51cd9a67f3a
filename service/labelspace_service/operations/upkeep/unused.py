"""Finding and removing what no version uses: spare datasets, and folders that no row names."""

import time
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from labelspace.errors import ConflictError, NotFoundError
from labelspace_service.operations.jobs import unfinished_jobs
from labelspace_service.operations.records import Page
from labelspace_service.operations.upkeep.housekeeping import sweep
from labelspace_service.store import tables
from labelspace_service.store.artefacts import Kind
from labelspace_service.store.store import Store

_SETTLED = 3600  # seconds; a younger folder may belong to a change that is about to commit
_NAMED_BY: dict[Kind, sa.Column[str]] = {
    "spaces": tables.spaces.c.id,
    "datasets": tables.datasets.c.id,
    "mappings": tables.mappings.c.id,
    "results": tables.jobs.c.files,
    "chunks": tables.jobs.c.id,
}


class Unused(BaseModel):
    id: str
    kind: Literal["dataset", "folder"]
    name: str
    """A dataset's name, or a folder's path in the store."""
    bytes: int


def list_unused(store: Store, offset: int = 0, limit: int | None = None) -> Page[Unused]:
    with store.database.read() as connection:
        spare, strays = _spare_datasets(connection), _stray_folders(store, connection)
    path = store.artefacts.path
    every = [
        *(
            Unused(id=key, kind="dataset", name=name, bytes=_size(path("datasets", key)))
            for key, name in spare.items()
        ),
        *(
            Unused(id=key, kind="folder", name=f"{kind}/{key}", bytes=_size(path(kind, key)))
            for key, kind in strays.items()
        ),
    ]
    return Page.cut(every, offset, limit)


def remove_unused(store: Store, key: str) -> None:
    """Only if it is still unused."""
    with store.database.write() as connection:
        kind: Kind | None = "datasets"
        if key in _spare_datasets(connection):
            connection.execute(tables.datasets.delete().where(tables.datasets.c.id == key))
        else:
            kind = _stray_folders(store, connection).get(key)
    if kind is None:
        raise NotFoundError(f"Nothing unused has the id {key[:80]!r}. List what is unused again.")
    store.artefacts.remove(kind, key)
    sweep(store)


def _spare_datasets(connection: sa.Connection) -> dict[str, str]:
    used = {key for job in unfinished_jobs(connection) for key in job["datasets"]}
    for column in (tables.mappings.c.dataset, tables.additions.c.dataset):
        used.update(connection.scalars(sa.select(column)))
    rows = connection.execute(tables.datasets.select().order_by(tables.datasets.c.created_at)).all()
    replacements = connection.execute(tables.replacements.select())
    used |= {row.replaced_by for row in replacements if row.dataset in used}  # for the next fit
    return {row.id: row.name for row in rows if row.id not in used}


def _stray_folders(store: Store, connection: sa.Connection) -> dict[str, Kind]:
    strays: dict[str, Kind] = {}
    for kind, column in _NAMED_BY.items():
        named = set(connection.scalars(sa.select(column)))
        for key in sorted(set(store.artefacts.keys(kind)) - named):
            folder = store.artefacts.path(kind, key)
            if folder.is_dir() and time.time() - folder.stat().st_mtime > _SETTLED:
                strays[key] = kind
    if "spaces" in strays.values() and not connection.execute(tables.space_names.select()).first():
        raise ConflictError(
            f"{store.artefacts.home} holds spaces, but the database has never had one. It may be "
            "the wrong database: check LABELSPACE_DATABASE_URL before clearing anything away."
        )
    return strays


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
