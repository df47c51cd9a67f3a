"""Keeping a dataset's line of successors sound, as rows are added and additions deleted."""

from collections.abc import Iterator

import sqlalchemy as sa

from labelspace.config.reader_options import FILE_OPTIONS, ReaderOptions
from labelspace.data.dataset import Dataset
from labelspace.errors import ConflictError
from labelspace.modalities.fingerprints import fingerprint
from labelspace_service.operations.data import datasets
from labelspace_service.operations.data.dataset_changes import NewRows
from labelspace_service.store import tables
from labelspace_service.store.store import Store
from labelspace_service.store.tables import replacements


def require_new_rows(store: Store, key: str, rows: NewRows) -> None:
    """Refuse to add a file of which the dataset has every row already."""
    old = datasets.open_stored(store, key, ReaderOptions(), None)
    meaning = old.dataset.sources[0].options.given().items()
    new = rows.open(ReaderOptions(**{k: v for k, v in meaning if k not in FILE_OPTIONS}))
    added = set(_rows(new))
    if added and not added.difference(_rows(old.dataset)):
        raise ConflictError(
            f"The dataset {old.name!r} already has every row of {rows.path.name}, so none was "
            "added. Check that it is the file that you meant."
        )


def delete_dataset(store: Store, key: str, *, with_mappings: bool = False) -> None:
    """If it had taken others' place, the newest of those has it back."""
    earlier = sa.select(tables.datasets.c.id).order_by(tables.datasets.c.created_at.desc())
    its_own = sa.select(replacements.c.dataset).where(replacements.c.replaced_by == key)
    with store.database.read() as connection:
        replaced = connection.scalars(its_own).all()
    datasets.delete_dataset(store, key, with_mappings=with_mappings)
    with store.database.write() as connection:
        left = connection.scalars(earlier.where(tables.datasets.c.id.in_(replaced))).all()
        for older in left[1:]:
            connection.execute(replacements.insert().values(dataset=older, replaced_by=left[0]))


def _rows(dataset: Dataset) -> Iterator[int]:
    """A hash of each one's filled cells, and of the image or sound that they name."""
    for batch in dataset.batches():
        for at, row in enumerate(batch.table.to_pylist()):
            cells = frozenset((k, str(cell)) for k, cell in row.items() if cell not in (None, ""))
            has_file = dataset.has_files and dataset.has_samples
            yield hash((cells, has_file and fingerprint(batch.samples[at])))
