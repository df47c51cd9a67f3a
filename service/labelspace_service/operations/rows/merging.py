"""Merging every dataset that was fitted or registered in a space."""

from pathlib import Path

from pydantic import Field

from labelspace.backend import (
    Member,
    MergeManifest,
    MergeOptions,
    Progress,
    ReaderOptions,
    Relabeller,
    by_target,
    chosen_members,
    validate,
    write_merge,
)
from labelspace.errors import ConflictError, InputError
from labelspace_service.operations.data.datasets import open_stored
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.rows.mappings import member_mappings
from labelspace_service.operations.rows.output import Format, Translation, by_name
from labelspace_service.operations.rows.overwriting import check_outputs
from labelspace_service.operations.versions.spaces import (
    StoredSpace,
    add_revision,
    open_ordered,
    open_revision,
    open_space,
    require_unedited,
)
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store


class MergeRequest(Translation, MergeOptions):
    format: Format = Field(default="csv", description="With `samples`, the result is a zip")
    union: bool = Field(default=False, description="In place of `to`: all the datasets' labels")


def with_union(store: Store, stored: StoredSpace, asked: Translation) -> tuple[StoredSpace, str]:
    """The revision that has the union of the datasets' taxonomies, which is added if need be."""
    from labelspace.backend import union_of  # SciPy

    if asked.to:
        raise InputError("A merge goes into one taxonomy or into the union. Ask for one of them.")
    space, joined = stored.space, [member.taxonomy for member in open_members(store, stored)]
    union = union_of(space, joined, by_target(space.edits.rules))
    if union.name in space.taxonomies:
        return stored, union.name
    grown = space.with_addition(union)
    for taxonomy in joined:  # bad rules must not leave it behind
        Relabeller(grown, taxonomy=taxonomy, to=union.name, **asked.arguments())
    with store.database.write() as connection:
        require_unedited(connection, stored)
        revision = add_revision(connection, stored.id, union)
    return open_revision(store, stored.id, revision), union.name


def merge(
    store: Store,
    stored: StoredSpace,
    output: Path,
    translation: Translation,
    progress: Progress,
    *,
    union: bool = False,
    options: MergeOptions | None = None,
) -> MergeManifest:
    options = options or MergeOptions()
    check_outputs(store, options.replaced_files(output), stored.space)
    if union:
        chosen_members(open_members(store, stored), options)  # before the union is stored
        stored, to = with_union(store, stored, translation)
        translation = translation.model_copy(update={"to": to})
    return write_merge(
        stored.space,
        open_members(store, stored),
        output,
        options,
        exact=translation.exact,
        progress=progress,
        **translation.with_rules_of(stored.space).arguments(),
    )


def order_merge(store: Store, reference: str, request: MergeRequest) -> Order:
    stored = open_space(store, reference)
    members = chosen_members(open_members(store, stored), request)
    if request.union:
        stored, to = with_union(store, stored, request)
        request = request.model_copy(update={"to": to, "union": False})
    arguments = request.with_rules_of(stored.space).arguments()
    for member in members:  # which checks the target and the rules
        Relabeller(stored.space, taxonomy=member.taxonomy, **arguments)
    return stored.order("merge", request, [])


def run_merge(store: Store, order: Order, watcher: Watcher) -> None:
    request = validate(MergeRequest, order.request, "The request")
    with Change(store) as change:
        key, folder = change.folder("results")
        output = folder / f"merged.{'zip' if request.samples else request.format}"
        stored = open_ordered(store, order)
        manifest = merge(store, stored, output, request, watcher.progress, options=request)
        # The job's result is the manifest.
        (folder / f"{output.name}.manifest.json").unlink(missing_ok=True)
        with change.commit() as connection:
            watcher.commit(connection, by_name(manifest), key)


def open_members(store: Store, stored: StoredSpace) -> list[Member]:
    space, members = stored.space, dict[str, Member]()
    for row in member_mappings(store, stored.id, space.revision):
        source = open_stored(store, row["dataset"], ReaderOptions(**row["options"]), space.modality)
        name = row["name"] if row["name"] not in members else f"{row['name']}-{row['revision']}"
        members[name] = Member(name, row["taxonomy"], source.dataset)
    if not members:
        raise ConflictError(
            f"The store has no datasets of {space.name}@{space.version}, which was imported. "
            "Use `relabel` on each file, or register them as taxonomies."
        )
    return list(members.values())
