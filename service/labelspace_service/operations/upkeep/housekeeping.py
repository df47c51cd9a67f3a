"""Removing what killed processes left in the store's files."""

import sqlalchemy as sa

from labelspace_service.store import tables
from labelspace_service.store.store import Store


def sweep(store: Store) -> None:
    """Remove abandoned scratch folders, and ended jobs' chunks.

    An artefact that no row names is left alone: the database may be the wrong one, or an
    older backup, and the files the only copy.
    """
    store.artefacts.sweep()
    found = store.artefacts.keys("chunks")
    with store.database.read() as connection:
        ended = tables.jobs.c.id.in_(found), tables.jobs.c.finished_at.is_not(None)
        keys = connection.scalars(sa.select(tables.jobs.c.id).where(*ended)).all()
    for key in keys:
        store.artefacts.remove("chunks", key)
