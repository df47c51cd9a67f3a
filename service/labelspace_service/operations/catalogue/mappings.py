"""Mappings: the stored link from a dataset to a version of a space."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel

from labelspace.errors import ConflictError
from labelspace_service.operations.catalogue.spaces import find_space, require_space
from labelspace_service.operations.records import Page, Time, find_row, read_page
from labelspace_service.store.store import Store
from labelspace_service.store.tables import datasets, mappings, spaces

Origin = Literal["fit", "registration", "relabelling"]

_WITH_SPACE = sa.select(mappings, spaces.c.name.label("space"), spaces.c.version).join(spaces)
_IN_ORDER = mappings.c.created_at, mappings.c.id


class Mapping(BaseModel):
    id: str
    space: str
    version: int
    revision: int
    dataset: str | None
    """The stored dataset's id. Null for a file that the command line relabelled."""
    name: str
    origin: Origin
    taxonomy: str | None
    content_hash: str
    rows: int
    created_at: Time


class NewMapping(BaseModel):
    """The record of a mapping whose rows have been written."""

    id: str
    dataset: str | None
    name: str
    origin: Origin
    taxonomy: str | None
    content_hash: str
    options: dict[str, Any]
    rows: int


def add_mapping(connection: sa.Connection, space_id: str, revision: int, new: NewMapping) -> None:
    require_space(connection, space_id)
    if new.dataset:
        find_row(connection, datasets, new.dataset)
    values = new.model_dump()
    connection.execute(mappings.insert().values(space_id=space_id, revision=revision, **values))


def list_mappings(
    store: Store, reference: str, offset: int = 0, limit: int | None = None
) -> Page[Mapping]:
    with store.database.read() as connection:
        space_id = find_space(connection, reference)["id"]
    query = _WITH_SPACE.where(mappings.c.space_id == space_id).order_by(*_IN_ORDER)
    return read_page(store, query, Mapping, offset, limit)


def find_mapping(store: Store, key: str) -> sa.RowMapping:
    with store.database.read() as connection:
        return find_row(connection, mappings, key)


def show_mapping(store: Store, key: str) -> Mapping:
    with store.database.read() as connection:
        row = find_row(connection, mappings, key)
        space = require_space(connection, row["space_id"])
    return Mapping.model_validate({**row, "space": space["name"], "version": space["version"]})


def member_mappings(store: Store, space_id: str, revision: int) -> Sequence[sa.RowMapping]:
    """Those of the datasets that had been fitted or registered by `revision`."""
    query = mappings.select().where(
        mappings.c.space_id == space_id,
        mappings.c.revision <= revision,
        mappings.c.origin != "relabelling",
    )
    with store.database.read() as connection:
        ordered = query.order_by(mappings.c.revision, *_IN_ORDER)
        return connection.execute(ordered).mappings().all()


def delete_mapping(store: Store, key: str) -> None:
    with store.database.write() as connection:
        if (origin := find_row(connection, mappings, key)["origin"]) != "relabelling":
            raise ConflictError(
                f"Mapping {key} comes from a {origin}, and merges need it. "
                "It goes when its space is deleted."
            )
        connection.execute(mappings.delete().where(mappings.c.id == key))
    store.artefacts.remove("mappings", key)
