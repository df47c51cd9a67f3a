"""Removing and renaming a registered taxonomy. Each is a revision of the same version."""

from collections.abc import Sequence

import sqlalchemy as sa

from labelspace.config.documents import Document
from labelspace.config.project import Name
from labelspace.space.edits.taxonomies import Edit, renaming, require_registered
from labelspace.space.edits.unions import joint_removal, with_its_unions
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.catalogue.revisions import edit_entries
from labelspace_service.store import tables
from labelspace_service.store.store import Store
from labelspace_service.store.tables import mappings


class Renaming(Document):
    name: Name


def delete_taxonomy(store: Store, reference: str, name: str) -> spaces.SpaceSummary:
    """With its rules, its unions and its rows' part in merges. Its dataset stays in the store."""
    with store.database.write() as connection:
        stored = spaces.open_locked(store, connection, reference)
        spaces.require_idle(connection, [stored.id], stored.space.name)
        orphans = take_out(connection, stored, with_its_unions(stored.space, name))
        summary = spaces.SpaceSummary.model_validate(spaces.require_space(connection, stored.id))
    for key in orphans:
        store.artefacts.remove("mappings", key)
    return summary


def take_out(
    connection: sa.Connection, stored: spaces.StoredSpace, names: Sequence[str]
) -> list[str]:
    """Returns the mappings whose files are to be removed, once the transaction has committed."""
    _revise(connection, stored, joint_removal(stored.space, names), dict.fromkeys(names))
    orphans = []
    for row in _mappings_of(connection, stored.id, names):
        own = mappings.c.id == row["id"]
        if row["origin"] == "relabelling":  # its coordinates still hold
            connection.execute(mappings.update().where(own).values(taxonomy=None))
        else:
            connection.execute(mappings.delete().where(own))
            orphans.append(row["id"])
    return orphans


def rename_taxonomy(store: Store, reference: str, old: str, to: Renaming) -> spaces.SpaceSummary:
    with store.database.write() as connection:
        stored = spaces.open_locked(store, connection, reference)
        spaces.require_idle(connection, [stored.id], stored.space.name)
        require_registered(stored.space, old, "under the new name")
        spaces.check_unregistered(to.name, list(stored.space.taxonomies))
        _revise(connection, stored, renaming(old, to.name), {old: to.name})
        for row in _mappings_of(connection, stored.id, [old]):
            name = to.name if row["origin"] == "registration" else row["name"]
            change = mappings.update().where(mappings.c.id == row["id"])
            connection.execute(change.values(taxonomy=to.name, name=name))
        return spaces.SpaceSummary.model_validate(spaces.require_space(connection, stored.id))


def _revise(
    connection: sa.Connection, stored: spaces.StoredSpace, edit: Edit, new: dict[str, str | None]
) -> None:
    row = spaces.require_space(connection, stored.id)
    edit_entries(connection, stored.id, row["revision"], edit)
    names = [name for each in row["taxonomies"] if (name := new.get(each, each))]
    change = tables.spaces.update().where(tables.spaces.c.id == stored.id)
    connection.execute(change.values(revision=row["revision"] + 1, taxonomies=names))


def _mappings_of(
    connection: sa.Connection, space_id: str, names: Sequence[str]
) -> Sequence[sa.RowMapping]:
    rows = connection.execute(mappings.select().where(mappings.c.space_id == space_id)).mappings()
    return [row for row in rows if row["taxonomy"] in names]
