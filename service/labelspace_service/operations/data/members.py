"""The datasets that a fit or a registration brings into a space."""

from dataclasses import dataclass

import sqlalchemy as sa

from labelspace.progress import Progress
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.relabelling import BATCH_ROWS, Relabeller
from labelspace_service.operations.catalogue.mappings import NewMapping, Origin, add_mapping
from labelspace_service.operations.data.datasets import Source, record_copy
from labelspace_service.store.changes import Change
from labelspace_service.store.row_files import RowFileWriter


@dataclass(frozen=True)
class MappedMember:
    source: Source
    mapping: NewMapping

    def record(
        self, connection: sa.Connection, change: Change, space_id: str, revision: int
    ) -> None:
        dataset = record_copy(connection, change, self.source)
        mapping = self.mapping.model_copy(update={"dataset": dataset})
        add_mapping(connection, space_id, revision, mapping)


def map_member(
    change: Change,
    space: FrozenSpace,
    source: Source,
    taxonomy: str,
    origin: Origin,
    progress: Progress,
) -> MappedMember:
    """Write each row's coordinates, as a merge would give them."""
    key, folder = change.folder("mappings")
    relabeller, total = Relabeller(space, taxonomy=taxonomy), source.dataset.count()
    with RowFileWriter(folder, space.axes) as writer:
        for batch in space.aligned(source.dataset).batches(BATCH_ROWS):
            writer.add(relabeller(batch))
            progress(f"Mapping {source.name}", writer.rows, total)
    return MappedMember(source, source.mapping(key, origin, taxonomy, writer.rows))
