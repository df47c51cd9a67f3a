"""What a deletion would take with it, to be shown before it is confirmed.

Where something stands in the deletion's way, each raises a `ConflictError` that names it.
"""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import BaseModel

from labelspace.errors import ConflictError
from labelspace.space.edits.unions import joint_removal, with_its_unions
from labelspace.space.manifest import Review
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.catalogue.revisions import read_revision, title
from labelspace_service.operations.records import find_row
from labelspace_service.store import tables
from labelspace_service.store.store import Store
from labelspace_service.store.tables import additions, mappings


class Dependents(BaseModel):
    dependents: list[str]


def of_space(store: Store, reference: str, *, every_version: bool = False) -> Dependents:
    found = []
    with store.database.read() as connection:
        for row in spaces.versions_to_delete(connection, reference, every_version):
            added, rules = read_revision(connection, row["id"], row["revision"])
            titles = [*map(title, added), *map(title, rules)]
            titles += [_coordinates(each) for each in _mappings(connection, row["id"])]
            found += [f"{each}, in {row['name']}@{row['version']}" for each in titles]
    return Dependents(dependents=found)


def of_taxonomy(store: Store, reference: str, name: str) -> Dependents:
    stored = spaces.open_space(store, reference)
    names = with_its_unions(stored.space, name)
    edit = joint_removal(stored.space, names)
    with store.database.read() as connection:
        spaces.require_idle(connection, [stored.id], stored.space.name)
        own = [
            f"its {each['rows']:,} rows, in later merges"
            for each in _mappings(connection, stored.id)
            if (each["origin"], each["taxonomy"]) == ("registration", name)
        ]
    rules = [rule.title for rule in stored.space.edits.rules if edit(rule) is None]
    unions = [f"the union {each!r}, which a later merge can make anew" for each in names[:-1]]
    answers: Counter[str] = Counter()
    for review in stored.space.reviews:
        kept = left.answers if isinstance(left := edit(review), Review) else []
        answers[review.to] += len(review.answers) - len(kept)
    lost = [f"{count:,} review answers, into {to}" for to, count in answers.items() if count]
    return Dependents(dependents=[*own, *unions, *rules, *lost])


def of_dataset(store: Store, key: str) -> Dependents:
    version = tables.spaces.c.name, tables.spaces.c.version
    mapped, rated = (
        sa.select(mappings.c.origin, *version),
        sa.select(additions.c.document, *version),
    )
    with store.database.read() as connection:
        name = find_row(connection, tables.datasets, key)["name"]
        users = connection.execute(
            mapped.join(tables.spaces).where(mappings.c.dataset == key)
        ).all()
        calibrations = connection.execute(
            rated.join(tables.spaces).where(additions.c.dataset == key)
        ).all()
    if needing := {f"{u.name}@{u.version}" for u in users if u.origin != "relabelling"}:
        raise ConflictError(
            f"The merges of {', '.join(sorted(needing))} need dataset {name!r}. Delete that first."
        )
    return Dependents(
        dependents=[
            *(f"its rows' coordinates, in {user.name}@{user.version}" for user in users),
            *(
                f"the means to carry the calibration of {row.document['attribute']} in "
                f"{row.name}@{row.version} over to a new fit"
                for row in calibrations
            ),
        ]
    )


def _mappings(connection: sa.Connection, space_id: str) -> Sequence[sa.RowMapping]:
    query = mappings.select().where(mappings.c.space_id == space_id)
    return connection.execute(query.order_by(mappings.c.created_at)).mappings().all()


def _coordinates(mapping: sa.RowMapping) -> str:
    return f"coordinates of the {mapping['rows']:,} rows of {mapping['name']}"
