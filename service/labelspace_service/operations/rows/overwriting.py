"""Recognising the files that stored datasets came from, so that no output replaces one.

The store does not know where they lie. It has a copy of each, and compares with that.
"""

import filecmp
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.stored_copy import load_dataset
from labelspace.errors import InputError
from labelspace.formats.writing import OUTPUT_SUFFIXES
from labelspace.modalities import modality_of_file
from labelspace.overwriting import check_replaceable, reads, refusal
from labelspace.space.loaded import FrozenSpace
from labelspace_service.operations.data.datasets import list_datasets
from labelspace_service.store.store import Store


def check_outputs(store: Store, paths: Iterable[Path], space: FrozenSpace) -> None:
    """Refuse a project file, rules, or the source of any dataset in the store."""
    existing = [path for path in paths if path.is_file() and path.stat().st_size]
    check_replaceable(existing, space=space)
    for path in existing:
        for dataset in list_datasets(store).items:
            if _is_source(path, store.artefacts.path("datasets", dataset.id)):
                raise refusal(path, f"the source of the dataset {dataset.name!r}")


def _is_source(path: Path, saved: Path) -> bool:
    names, size = {path.name, path.resolve().name}, path.stat().st_size
    is_table = path.suffix.lower() in OUTPUT_SUFFIXES
    for copy in _files(saved, images=bool(modality_of_file(path.name))):
        # A table that was edited after the fit still has its name.
        if is_table and copy.name in names and not _is_output(path):
            return True
        same = copy.stat().st_size == size and filecmp.cmp(path, copy, shallow=False)
        # A folder is copied with all that lies in it, an earlier output included.
        if same and reads(load_dataset(saved), copy):
            return True
    return False


def _files(folder: Path, *, images: bool) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names if images or not modality_of_file(name))


def _is_output(path: Path) -> bool:
    """Every relabelling and merge has this column, after any prefix."""
    try:
        columns = open_dataset(path, ReaderOptions(sample=[])).schema.names
    except InputError:
        return False
    return any(name.endswith("space_revision") for name in columns)
