"""Merging every dataset that was fitted or registered in a space."""

from pathlib import Path

from labelspace.data.documents import validate
from labelspace.data.source import ReaderOptions
from labelspace.errors import ConflictError
from labelspace.overwriting import with_companions
from labelspace.progress import Progress
from labelspace.space import merging
from labelspace.space.relabelling import Relabeller
from labelspace_service.operations.datasets import open_stored
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.mappings import member_mappings
from labelspace_service.operations.output import Format, Translation, by_name
from labelspace_service.operations.overwriting import check_outputs
from labelspace_service.operations.spaces import StoredSpace, open_ordered, open_space
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store


class MergeRequest(Translation):
    format: Format = "csv"


def merge(
    store: Store, stored: StoredSpace, output: Path, translation: Translation, progress: Progress
) -> merging.MergeManifest:
    check_outputs(store, with_companions(output), stored.space)
    return merging.merge(
        stored.space,
        open_members(store, stored),
        output,
        exact=translation.exact,
        progress=progress,
        **translation.with_rules_of(stored.space).arguments(),
    )


def order_merge(store: Store, reference: str, request: MergeRequest) -> Order:
    stored = open_space(store, reference)
    arguments = request.with_rules_of(stored.space).arguments()
    for member in open_members(store, stored):  # which checks the target and the rules
        Relabeller(stored.space, taxonomy=member.taxonomy, **arguments)
    return stored.order("merge", request, [])


def run_merge(store: Store, order: Order, watcher: Watcher) -> None:
    request = validate(MergeRequest, order.request, "The request")
    with Change(store) as change:
        key, folder = change.folder("results")
        output = folder / f"merged.{request.format}"
        manifest = merge(store, open_ordered(store, order), output, request, watcher.progress)
        (folder / f"{output.name}.manifest.json").unlink()  # the job's result is the manifest
        with change.commit() as connection:
            watcher.commit(connection, by_name(manifest), key)


def open_members(store: Store, stored: StoredSpace) -> list[merging.Member]:
    space, members = stored.space, dict[str, merging.Member]()
    for row in member_mappings(store, stored.id, space.revision):
        source = open_stored(store, row["dataset"], ReaderOptions(**row["options"]), space.modality)
        name = row["name"] if row["name"] not in members else f"{row['name']}-{row['revision']}"
        members[name] = merging.Member(name, row["taxonomy"], source.dataset)
    if not members:
        raise ConflictError(
            f"The store has no datasets of {space.name}@{space.version}, which was imported. "
            "Use `relabel` on each file, or register them as taxonomies."
        )
    return list(members.values())
