"""Relabelling a dataset into an output file and a stored mapping."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from labelspace.config.documents import Text, validate
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.batch import Batch
from labelspace.outputs.options import picked
from labelspace.outputs.relabelling import Labelling, LabelOptions, Written
from labelspace.overwriting import check_relabelling, with_companions
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.relabelling import (
    Relabelled,
)
from labelspace_service.operations.catalogue.mappings import add_mapping
from labelspace_service.operations.catalogue.spaces import StoredSpace, open_ordered, open_space
from labelspace_service.operations.data.datasets import Source, open_stored
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.records import Format, Pinned, pins
from labelspace_service.operations.rows.output import Translation, by_name
from labelspace_service.operations.rows.overwriting import check_outputs
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.changes import Change
from labelspace_service.store.row_files import RowFileWriter
from labelspace_service.store.store import Store

Runner = Callable[["Plan", Iterable[Batch]], Iterator[Relabelled]]
"""Applies the one chunk function to every batch, wherever it likes, and keeps their order."""


class RelabelOptions(Translation):
    taxonomy: Text | None = Field(default=None, description="Whose labels the rows have")
    prefix: str = Field(default="", max_length=100, description="For the new columns' names")

    def labelling(self, space: FrozenSpace) -> Labelling:
        options = picked(LabelOptions, self)
        return Labelling(space, options, self.rules, taxonomy=self.taxonomy, prefix=self.prefix)


class RelabelRequest(ReaderOptions, RelabelOptions):
    dataset: Text
    format: Format = Field(default="csv", description="Of the result")


class Relabelling(Pinned, Written):
    mapping: str


class Reading(NamedTuple):
    """What the process that read the dataset found."""

    rows: int
    warnings: Callable[[], list[str]]  # complete once every chunk has been taken


class Plan:
    """All that is fixed about one relabelling, before any row is read."""

    def __init__(self, stored: StoredSpace, source: Source, options: RelabelOptions) -> None:
        self.stored, self.source, self.options = stored, source, options
        self.labelling = options.labelling(stored.space)
        self.relabeller = self.labelling.relabeller
        self.dataset = stored.space.aligned(source.dataset)

    def batches(self, size: int) -> Iterator[Batch]:
        """A stored dataset remembers its label columns. They count only with a taxonomy."""
        unasked = self.source.id and not (self.options.taxonomy or "labels" in self.source.options)
        for batch in self.dataset.batches(size):
            yield replace(batch, labels={}) if unasked else batch

    @classmethod
    def of_request(cls, store: Store, stored: StoredSpace, request: RelabelRequest) -> "Plan":
        reading = {key: value for key, value in request.given().items() if key != "format"}
        source = open_stored(
            store, request.dataset, ReaderOptions(**reading), stored.space.modality
        )
        return cls(stored, source, request)

    @classmethod
    def of_order(cls, store: Store, order: Order) -> "Plan":
        # Its verdict was judged when the job was accepted.
        request = validate(RelabelRequest, order.request | {"force": True}, "The request")
        return cls.of_request(store, open_ordered(store, order), request)


def relabel(
    store: Store, plan: Plan, output: Path, runner: Runner, watcher: Watcher
) -> Relabelling:
    dataset = plan.dataset
    check_outputs(store, with_companions(output), plan.stored.space)
    in_place = check_relabelling(output, dataset)

    def chunks() -> Iterator[Relabelled]:
        yield from runner(plan, plan.batches(store.settings.chunk_rows))
        # Now, because the output may be about to take the table's place.
        plan.source = replace(plan.source, content_hash=dataset.content_hash())

    reading = Reading(dataset.count(), lambda: dataset.warnings)
    return store_relabelled(store, plan, chunks(), output, reading, watcher, in_place=in_place)


def store_relabelled(
    store: Store,
    plan: Plan,
    chunks: Iterable[Relabelled],
    output: Path | Format,
    reading: Reading,
    watcher: Watcher,
    *,
    in_place: bool = False,
) -> Relabelling:
    """Write the rows to a path, or in a format to the store, and record their mapping."""
    space, options = plan.stored.space, plan.options
    with Change(store) as change:
        result = None
        if not isinstance(output, Path):
            result, results = change.folder("results")
            output = results / f"relabelled.{output}"
        key, folder = change.folder("mappings")
        with RowFileWriter(folder, space.axes, options.prefix) as rows:
            summary = plan.labelling.write(
                chunks,
                output,
                total=reading.rows,
                in_place=in_place,
                progress=watcher.progress,
                on_chunk=rows.add,
            )
        mapping = plan.source.mapping(key, "relabelling", options.taxonomy, rows.rows)
        done = Relabelling(
            **dict(by_name(summary) if result else summary) | {"warnings": reading.warnings()},
            **pins(space),
            mapping=key,
        )
        with change.commit() as connection:
            add_mapping(connection, plan.stored.id, space.revision, mapping)
            watcher.commit(connection, done, result)
    return done


def order_relabelling(store: Store, reference: str, request: RelabelRequest) -> Order:
    """Try the first row, so that a mistake is refused and not queued."""
    plan = Plan.of_request(store, open_space(store, reference), request)
    if (first := next(plan.batches(1), None)) is not None:
        plan.relabeller(first).table  # noqa: B018  # which checks for a clash of columns
    return plan.stored.order("relabelling", request, [request.dataset])
