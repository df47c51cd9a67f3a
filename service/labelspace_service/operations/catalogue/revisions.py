"""The changes to one version: its additions and rules, each under the revision that made it."""

from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from labelspace.space.edits.taxonomies import Edit, Entry
from labelspace.space.manifest import Addition, Review, StoredRule, Taxonomy
from labelspace.space.translate.stored_rules import in_force
from labelspace_service.store.tables import additions

_ADDITION: TypeAdapter[Addition] = TypeAdapter(Addition)


def read_entries(connection: sa.Connection, space_id: str, revision: int) -> dict[int, Entry]:
    """By revision. One that removed or renamed something has no entry."""
    rows = connection.execute(
        sa.select(additions.c.revision, additions.c.document)
        .where(additions.c.space_id == space_id, additions.c.revision <= revision)
        .order_by(additions.c.revision)
    )
    return {row.revision: _entry(row.document) for row in rows}


def read_revision(
    connection: sa.Connection, space_id: str, revision: int
) -> tuple[list[Addition], list[StoredRule]]:
    entries = read_entries(connection, space_id, revision).values()
    return (
        [each for each in entries if not isinstance(each, StoredRule)],
        in_force(each for each in entries if isinstance(each, StoredRule)),
    )


def insert_entry(connection: sa.Connection, space_id: str, revision: int, entry: Entry) -> None:
    values = {"space_id": space_id, "revision": revision, "document": _document(entry)}
    connection.execute(additions.insert().values(**values))


def edit_entries(connection: sa.Connection, space_id: str, revision: int, edit: Edit) -> None:
    for number, entry in read_entries(connection, space_id, revision).items():
        own = additions.c.space_id == space_id, additions.c.revision == number
        if (changed := edit(entry)) is None:
            connection.execute(additions.delete().where(*own))
        elif changed != entry:
            connection.execute(additions.update().where(*own).values(document=_document(changed)))


def note_dataset(
    connection: sa.Connection,
    space_id: str,
    revision: int,
    dataset: str | None,
    options: dict[str, Any],
) -> None:
    """What a calibration was learned from, so that a new fit can learn it again."""
    own = additions.c.space_id == space_id, additions.c.revision == revision
    connection.execute(additions.update().where(*own).values(dataset=dataset, options=options))


def title(entry: Entry) -> str:
    if isinstance(entry, StoredRule):
        return entry.title
    if isinstance(entry, Taxonomy):
        return f"taxonomy {entry.name}"
    if isinstance(entry, Review):
        return f"review into {entry.to}"
    return f"calibration of {entry.attribute}"


def _entry(document: dict[str, Any]) -> Entry:
    if document["kind"] == "rule":
        return StoredRule.model_validate(document)
    return _ADDITION.validate_python(document)


def _document(entry: Entry) -> dict[str, Any]:
    return {"kind": "rule", **entry.model_dump(mode="json")}  # an addition has a kind of its own
