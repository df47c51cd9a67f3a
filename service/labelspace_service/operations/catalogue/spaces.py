"""Stored spaces: naming, opening, listing, adding a version and deleting one."""

import re
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from labelspace.config.modality_names import ModalityName
from labelspace.errors import ConflictError, InputError, NotFoundError, suggest
from labelspace.labels.records import Grade
from labelspace.space.edits.taxonomies import Entry
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Edits, Taxonomy
from labelspace_service.operations.catalogue.revisions import (
    insert_entry,
    read_entries,
    read_revision,
    title,
)
from labelspace_service.operations.jobs import Kind, Order, unfinished_jobs
from labelspace_service.operations.records import Page, Time, read_page
from labelspace_service.store.store import Store
from labelspace_service.store.tables import additions, mappings, space_names, spaces

_NAME = re.compile(r"[^./\\@\x00-\x1f\ud800-\udfff][^/\\@\x00-\x1f\ud800-\udfff]{0,99}")


class SpaceSummary(BaseModel):
    name: str
    version: int
    revision: int
    modality: ModalityName
    verdict: Grade
    axes: dict[str, int]
    taxonomies: list[str]
    not_carried_over: list[str]
    """The taxonomies, calibrations and rules that the version before had, and this one lacks."""
    created_at: Time


@dataclass(frozen=True)
class StoredSpace:
    """One revision of one version, ready to use."""

    id: str
    space: FrozenSpace

    def order(self, kind: Kind, request: BaseModel, datasets: list[str]) -> Order:
        """A job on this very revision."""
        return Order(
            kind=kind,
            request=request.model_dump(mode="json", exclude_unset=True),
            space=self.space.name,
            space_id=self.id,
            version=self.space.version,
            revision=self.space.revision,
            datasets=datasets,
        )


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"A space cannot be called {name[:120]!r}. Use 1 to 100 characters, with no slash "
            "or `@`, and not `.` first."
        )


def find_space(connection: sa.Connection, reference: str) -> sa.RowMapping:
    """`name@3`, or `name` for the newest usable version, or else the newest."""
    name, at, number = reference.partition("@")
    query = spaces.select().where(spaces.c.name == name).order_by(spaces.c.version.desc())
    versions = connection.execute(query).mappings().all() if _NAME.fullmatch(name) else []
    if not versions:
        known = connection.scalars(sa.select(spaces.c.name).distinct().order_by(spaces.c.name))
        raise NotFoundError(f"There is no space {name[:120]!r}. {suggest(name[:120], known)}")
    if not at:
        return next((row for row in versions if row["verdict"] != "do-not-use"), versions[0])
    for row in versions:
        if str(row["version"]) == number:
            return row
    raise NotFoundError(
        f"Space {name!r} has no version {number[:20]!r}. "
        f"Its versions are {', '.join(str(row['version']) for row in reversed(versions))}."
    )


def require_space(connection: sa.Connection, space_id: str) -> sa.RowMapping:
    row = connection.execute(spaces.select().where(spaces.c.id == space_id)).mappings().first()
    if row is None:
        raise NotFoundError("The space was deleted in the meantime. Fit or import it again.")
    return row


def open_space(store: Store, reference: str, known: StoredSpace | None = None) -> StoredSpace:
    """The newest revision. `known` comes back as it is when it is still that."""
    with store.database.read() as connection:
        row = find_space(connection, reference)
    if known and (known.id, known.space.revision) == (row["id"], row["revision"]):
        return known
    return open_revision(store, row["id"], row["revision"])


def open_ordered(store: Store, order: Order) -> StoredSpace:
    """The revision that a job pinned."""
    return open_revision(store, order.space_id or "", order.revision or 0)


def open_revision(store: Store, space_id: str, revision: int) -> StoredSpace:
    with store.database.read() as connection:
        return _open(store, connection, space_id, revision)


def open_locked(store: Store, connection: sa.Connection, reference: str) -> StoredSpace:
    """The newest revision, which stays so for as long as `connection` holds the write lock."""
    row = find_space(connection, reference)
    return _open(store, connection, row["id"], row["revision"])


def _open(store: Store, connection: sa.Connection, space_id: str, revision: int) -> StoredSpace:
    row = require_space(connection, space_id)
    added, rules = read_revision(connection, space_id, revision)
    space = store.load_space(space_id).pinned(
        name=row["name"], version=row["version"], additions=added
    )
    return StoredSpace(space_id, space.with_edits(Edits(count=revision - len(added), rules=rules)))


def list_spaces(store: Store, offset: int = 0, limit: int | None = None) -> Page[SpaceSummary]:
    query = spaces.select().order_by(spaces.c.name, spaces.c.version.desc())
    return read_page(store, query, SpaceSummary, offset, limit)


def add_version(
    connection: sa.Connection,
    space_id: str,
    name: str,
    space: FrozenSpace,
    project: dict[str, Any] | None = None,
    lost: list[str] | None = None,
) -> SpaceSummary:
    """Record the artefact `space_id`, which holds `space`, as the next version of `name`.

    `lost` is what was not carried over. By default it is found beside the version before.
    """
    named = space_names.c.name == name
    last = connection.scalar(sa.select(space_names.c.last_version).where(named))
    if last is None:
        connection.execute(space_names.insert().values(name=name, last_version=1))
    else:
        connection.execute(space_names.update().where(named).values(last_version=last + 1))
    entries: list[Entry] = [*space.manifest.additions, *space.edits.rules]
    if lost is None:
        kept = {*map(title, entries), *map(title, space.taxonomies.values())}
        lost = [each for each in _titles(connection, name) if each not in kept]
    connection.execute(
        spaces.insert().values(
            id=space_id,
            name=name,
            version=(last or 0) + 1,
            revision=max(space.revision, len(entries)),
            modality=space.modality,
            verdict=space.manifest.verdict.grade,
            axes=space.axes,
            taxonomies=list(space.taxonomies),
            not_carried_over=lost,
            project=project,
        )
    )
    for revision, entry in enumerate(entries, 1):
        insert_entry(connection, space_id, revision, entry)
    return SpaceSummary.model_validate(require_space(connection, space_id))


def _titles(connection: sa.Connection, name: str) -> list[str]:
    """Of all that was added to the version that `name` means."""
    try:
        row = find_space(connection, name)
    except NotFoundError:
        return []
    added, rules = read_revision(connection, row["id"], row["revision"])
    return list(dict.fromkeys([*map(title, added), *map(title, rules)]))


def require_unedited(connection: sa.Connection, stored: StoredSpace) -> None:
    """What was worked out beside a space's taxonomies holds only while those stay as they were."""
    row, opened = require_space(connection, stored.id), stored.space.revision
    entries = read_entries(connection, stored.id, row["revision"])
    if any(later not in entries for later in range(opened + 1, row["revision"] + 1)):
        raise ConflictError(
            f"A taxonomy of {row['name']}@{row['version']} was removed or renamed in the "
            "meantime. Nothing was stored. Try again."
        )


def require_idle(connection: sa.Connection, space_ids: list[str], name: str) -> None:
    for job in unfinished_jobs(connection):
        if job["space_id"] in space_ids:
            raise ConflictError(
                f"Job {job['id']} is using space {name!r}. Wait for it or cancel it."
            )


def add_revision(connection: sa.Connection, space_id: str, addition: Entry) -> int:
    """Append a taxonomy, a calibration or a rule to a version, and return its new revision."""
    row = require_space(connection, space_id)
    names, revision = row["taxonomies"], int(row["revision"]) + 1
    if isinstance(addition, Taxonomy):
        check_unregistered(addition.name, names)
        names = [*names, addition.name]
    insert_entry(connection, space_id, revision, addition)
    connection.execute(
        spaces.update().where(spaces.c.id == space_id).values(revision=revision, taxonomies=names)
    )
    return revision


def regrade(connection: sa.Connection, space_id: str, grade: Grade) -> None:
    connection.execute(spaces.update().where(spaces.c.id == space_id).values(verdict=grade))


def check_unregistered(name: str, taxonomies: list[str]) -> None:
    if name in taxonomies:
        raise ConflictError(f"The space has a taxonomy {name!r} already. Choose another name.")


def versions_to_delete(
    connection: sa.Connection, reference: str, every_version: bool
) -> list[sa.RowMapping]:
    rows = [find_space(connection, reference)]
    name = rows[0]["name"]
    if "@" not in reference:
        query = spaces.select().where(spaces.c.name == name).order_by(spaces.c.version)
        rows = list(connection.execute(query).mappings())
    if len(rows) > 1 and not every_version:
        raise ConflictError(
            f"Space {name!r} has {len(rows)} versions. Name one, as in "
            f"{name}@{rows[0]['version']}, or ask for all (--all, or ?all=true)."
        )
    require_idle(connection, [row["id"] for row in rows], name)
    return rows


def delete_space(store: Store, reference: str, *, every_version: bool = False) -> list[str]:
    """Delete versions with their registrations and mappings, and return their references."""
    with store.database.write() as connection:
        rows = versions_to_delete(connection, reference, every_version)
        name, ids = rows[0]["name"], [row["id"] for row in rows]
        its_mappings = mappings.delete().where(mappings.c.space_id.in_(ids))
        mapping_ids = connection.scalars(its_mappings.returning(mappings.c.id)).all()
        connection.execute(additions.delete().where(additions.c.space_id.in_(ids)))
        connection.execute(spaces.delete().where(spaces.c.id.in_(ids)))
    for key in mapping_ids:
        store.artefacts.remove("mappings", key)
    for key in ids:
        store.artefacts.remove("spaces", key)
    return [f"{name}@{row['version']}" for row in rows]
