"""Comparing two stored versions."""

from pathlib import Path

from pydantic import BaseModel, Field

from labelspace.config.documents import Document, Text, validate
from labelspace.labels.records import Grade
from labelspace.outputs.comparison import (
    ChangedCounterpart,
    ChangedLabels,
    ChangedRows,
    changed_counterparts,
    changed_labels,
    changed_rows,
    shared_targets,
)
from labelspace.overwriting import with_companions
from labelspace.progress import Progress
from labelspace_service.operations.catalogue.mappings import member_mappings
from labelspace_service.operations.catalogue.spaces import StoredSpace, open_ordered, open_space
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.records import Format
from labelspace_service.operations.rows.merging import open_members
from labelspace_service.operations.rows.overwriting import check_outputs
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store


class ComparisonRequest(Document):
    before: Text = Field(description="The earlier version, as `name@1`")
    to: Text | None = Field(
        default=None, description="By default, the first that is not a dataset's own"
    )
    format: Format = Field(default="csv", description="Of the list of changed rows")


class Comparison(BaseModel):
    before: str
    after: str
    verdicts: tuple[Grade, Grade]
    labels: list[ChangedLabels]
    counterparts: list[ChangedCounterpart]
    to: str
    rows: list[ChangedRows]
    """Of the later version's datasets, each relabelled by both."""
    output: str | None


def compare(
    store: Store,
    after: StoredSpace,
    request: ComparisonRequest,
    output: Path | None,
    progress: Progress,
) -> Comparison:
    before = open_space(store, request.before)
    old, new = before.space, after.space
    had = {row["name"]: row["rows"] for row in member_mappings(store, before.id, old.revision)}
    targets, members = shared_targets(old, new, request.to), open_members(store, after)
    check_outputs(store, with_companions(output) if output else [], new)
    with store.artefacts.scratch() as scratch:
        path = output or scratch / "changed.parquet"
        rows = changed_rows(old, new, members, targets, had, path, progress)
    return Comparison(
        before=f"{old.name}@{old.version}",
        after=f"{new.name}@{new.version}",
        verdicts=(old.verdict.grade, new.verdict.grade),
        labels=changed_labels(old, new),
        counterparts=changed_counterparts(old, new),
        to=targets[0],
        rows=rows,
        output=str(output) if output else None,
    )


def order_comparison(store: Store, reference: str, request: ComparisonRequest) -> Order:
    after, old = open_space(store, reference), open_space(store, request.before).space
    shared_targets(old, after.space, request.to)
    open_members(store, after)
    pinned = request.model_copy(update={"before": f"{old.name}@{old.version}"})
    return after.order("comparison", pinned, [])


def run_comparison(store: Store, order: Order, watcher: Watcher) -> None:
    request = validate(ComparisonRequest, order.request, "The request")
    with Change(store) as change:
        key, folder = change.folder("results")
        output = folder / f"changed.{request.format}"
        done = compare(store, open_ordered(store, order), request, output, watcher.progress)
        with change.commit() as connection:
            watcher.commit(connection, done.model_copy(update={"output": output.name}), key)
