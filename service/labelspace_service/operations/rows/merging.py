"""Merging every dataset that was fitted or registered in a space."""

from pathlib import Path
from typing import get_args

from pydantic import Field

from labelspace.config.documents import validate
from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import ConflictError
from labelspace.formats.regions.writers import WRITERS, RegionFormat
from labelspace.outputs.merging import Merge, MergeOptions
from labelspace.outputs.options import model_of, picked
from labelspace.outputs.records import MergeManifest
from labelspace.outputs.writing import replaced_files, write_merge
from labelspace.progress import Progress
from labelspace.space.members import Member
from labelspace.space.translate.rules import Rules
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.catalogue.mappings import member_mappings
from labelspace_service.operations.catalogue.spaces import StoredSpace
from labelspace_service.operations.catalogue.taxonomies import take_out
from labelspace_service.operations.data.datasets import open_stored
from labelspace_service.operations.jobs import Order, unfinished_jobs
from labelspace_service.operations.records import Format
from labelspace_service.operations.rows.output import Translation, by_name
from labelspace_service.operations.rows.overwriting import check_outputs
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store


class MergeRequest(model_of(MergeOptions), Translation):  # type: ignore[misc]
    format: Format | RegionFormat = Field(
        default="csv", description="With `samples` the result is a zip, of regions in this format"
    )

    def options(self, modality: str) -> MergeOptions:
        of_rows = self.format in get_args(Format) and not (self.samples and modality in WRITERS)
        stated = None if of_rows or self.format not in get_args(RegionFormat) else self.format
        return picked(MergeOptions, self.model_copy(update={"format": stated}))


def merge(
    store: Store,
    stored: StoredSpace,
    output: Path,
    options: MergeOptions,
    rules: Rules | None,
    progress: Progress,
) -> MergeManifest:
    replaced = replaced_files(output, samples=options.get("samples", False))
    check_outputs(store, replaced, stored.space)
    return write_merge(_prepare(store, stored, options, rules), output, progress)


def order_merge(store: Store, reference: str, request: MergeRequest) -> Order:
    stored = spaces.open_space(store, reference)
    ready = _prepare(store, stored, request.options(stored.space.modality), request.rules)
    if ready.union:
        request = request.model_copy(update={"to": ready.union.name, "union": False})
    return StoredSpace(stored.id, ready.space).order("merge", request, [])


def run_merge(store: Store, order: Order, watcher: Watcher) -> None:
    # Its verdict was judged when the job was accepted.
    request = validate(MergeRequest, order.request | {"force": True}, "The request")
    with Change(store) as change:
        key, folder = change.folder("results")
        output = folder / f"merged.{'zip' if request.samples else request.format}"
        stored = spaces.open_ordered(store, order)
        options = request.options(stored.space.modality)
        manifest = merge(store, stored, output, options, request.rules, watcher.progress)
        # The job's result is the manifest.
        (folder / f"{output.name}.manifest.json").unlink(missing_ok=True)
        with change.commit() as connection:
            watcher.commit(connection, by_name(manifest), key)


def _prepare(
    store: Store, stored: StoredSpace, options: MergeOptions, rules: Rules | None
) -> Merge:
    """Check all that was asked, and only then store a union that is new."""
    with store.database.read() as connection:  # a job may still need the union that it pinned
        idle = all(job["space_id"] != stored.id for job in unfinished_jobs(connection))
    ready = Merge(stored.space, open_members(store, stored), options, rules, replace_union=idle)
    if not (ready.union and ready.union.added):
        return ready
    with store.database.write() as connection:
        if spaces.require_space(connection, stored.id)["revision"] == stored.space.revision:
            if ready.union.removed:
                spaces.require_idle(connection, [stored.id], stored.space.name)
                take_out(connection, stored, ready.union.removed)
            for entry in ready.union.added:
                spaces.add_revision(connection, stored.id, entry)
            return ready
    newest = spaces.open_space(store, f"{stored.space.name}@{stored.space.version}")
    return _prepare(store, newest, options, rules)  # the space changed in the meantime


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
